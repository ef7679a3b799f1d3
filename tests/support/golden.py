"""Golden versions: each method fitted to one small simulated lab, with what it predicts.

    python -m tests.support.golden MODEL...

rewrites a model's, and raises the revision of each method whose numbers have changed.
"""

import copy
import io
import json
import sys
from contextlib import closing, redirect_stdout
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from app.learning import revisions
from app.learning.method import PRIOR_PREFIX, Fitted
from app.services.models.registry import binding_of
from app.services.training.scopes import read_scene, scopes_of
from app.store.database import Database
from app.thermal.data import BlendQuery
from app.thermal.model import MODEL as DTG
from app.vocabulary import MODELS
from jobs.console import execute

FOLDER = Path(__file__).parents[1] / "data" / "golden"
# But for the series, none of these was measured, so that only the model speaks of them.
_ASKED = ("trial ash", "limy ash", "trial blend", "line")
_POINTS_OF_A_CURVE = 8
# The first fuel is run at 10, 20 and 40 °C/min, and all else at 20.
_UNMEASURED_C_MIN = (14, 60)
_SHARES = {"first fuel": (1.0, 0.0), "blend": (0.8, 0.2)}
# Of an interval's width. Rounding and other processors stay well inside it.
_TOLERANCE = 0.005


def _command(database, *arguments):
    with redirect_stdout(io.StringIO()) as printed:
        assert execute([*map(str, arguments), "--db", database.address]) == 0, arguments
    return printed.getvalue()


def record_lab(database):
    for path in sorted((FOLDER / "lab").iterdir(), key=lambda path: (path.stem == "recipes", path)):
        _command(database, "import", path)


class GoldenModel:
    def __init__(self, database, model):
        self.database, self.model = database, model
        binding = binding_of(model)
        with database.reading() as connection:
            scene = read_scene(database, connection, binding, "reducing")
        self.scope = max(scopes_of(binding, scene).values(), key=lambda scope: scope.n_samples)
        if model == "dtg":
            self.scope = replace(self.scope, data=_with_rate_study(self.scope.data))
        self.methods = [method.name for method in binding.model.methods]
        self.files = [FOLDER / f"{model}.{ending}" for ending in ("json", "npz")]
        self.kept, self.arrays = {}, {}
        if self.files[0].exists():
            self.kept = json.loads(self.files[0].read_text("utf-8"))
            with np.load(self.files[1]) as archive:
                self.arrays = dict(archive)

    def fit(self, method, data=None):
        scope = self.scope if data is None else replace(self.scope, data=data)
        assert not scope.needs(method), f"{method}: {scope.needs(method)} Add to {FOLDER}/lab."
        return scope.fit(method, 0).fitted.parameters

    def numbers(self, method, parameters):
        """Value and interval by row, as `ashcast history --predict` gives them."""
        version = self.scope.version(method, parameters, 0, None, None)
        with self.database.writing() as connection:
            number = version.store(connection)
        asked = [word for name in _ASKED for word in ("--material", name)]
        arguments = ("history", "--version", number, "--predict", "--format", "json", *asked)
        rows, found = json.loads(_command(self.database, *arguments)), {}
        for key, own in groupby(rows, lambda row: f"{row['material']}, {row['quantity']}"):
            found |= _some_of(key, [[row["value"], row["low"], row["high"]] for row in own])
        return found | (_at_other_rates(method, parameters) if self.model == "dtg" else {})

    def change_in(self, method):
        """How the method differs from its golden version, or None."""
        if method not in self.kept:
            return "it has no golden version"
        kept, fresh = self.kept[method], self.fit(method)
        stored = {n: a for n, a in fresh.items() if n.startswith(PRIOR_PREFIX)} | {
            name.removeprefix(f"{method}/"): array
            for name, array in self.arrays.items()
            if name.startswith(f"{method}/")
        }
        if stored.keys() != fresh.keys():
            return "it stores other arrays"
        if row := _first_difference(kept["numbers"], self.numbers(method, stored)):
            return f"its stored version now predicts otherwise ({row})"
        if kept["refits_alike"] and (
            row := _first_difference(kept["numbers"], self.numbers(method, fresh))
        ):
            return f"a new fit predicts otherwise ({row})"
        return None

    def rewrite(self):
        listed = json.loads(revisions.FILE.read_text())
        own = listed.setdefault(self.model, {})
        # A method that has gone stays listed, under a revision that no version has.
        for method in self.kept.keys() - set(self.methods):
            own[method] += 1
            self._forget(method)
        for method in self.methods:
            try:
                change = self.change_in(method)
            except Exception as error:
                change = f"its stored version no longer works ({error!r})"
            if change:
                own[method] = own.get(method, 0) + 1
                self._keep(method, own[method])
                print(f"{self.model} {method} is now revision {own[method]}: {change}.")
        revisions.FILE.write_text(json.dumps(listed, indent=1, sort_keys=True) + "\n")
        lines = (f"{json.dumps(m)}: {json.dumps(self.kept[m])}" for m in sorted(self.kept))
        self.files[0].write_text("{\n" + ",\n".join(lines) + "\n}\n")
        np.savez_compressed(self.files[1], **dict(sorted(self.arrays.items())))

    def _forget(self, method):
        self.kept.pop(method, None)
        self.arrays = {n: a for n, a in self.arrays.items() if not n.startswith(f"{method}/")}

    def _keep(self, method, revision):
        """A fit that magnifies rounding errors would not repeat on another processor."""
        self._forget(method)
        fitted = self.fit(method)
        numbers = self.numbers(method, fitted)
        nudged = self.numbers(method, self.fit(method, _nudged(copy.deepcopy(self.scope.data))))
        alike = not _first_difference(numbers, nudged, _TOLERANCE / 20)
        self.kept[method] = {"revision": revision, "refits_alike": alike, "numbers": numbers}
        self.arrays |= {
            f"{method}/{name}": array
            for name, array in fitted.items()
            if not name.startswith(PRIOR_PREFIX)
        }


def _some_of(key, points):
    step = -(-len(points) // _POINTS_OF_A_CURVE)
    return {f"{key}, {i}": points[i] for i in range(step // 2, len(points), step)}


def _with_rate_study(data):
    """The first fuel at half and twice its rate too, as an energy of 150 kJ/mol would move it."""
    (run,), *others = data.pure

    def at(factor):
        inverse_k = 1 / (run.temperature_c + 273.15) - 8.314e-3 / 150 * np.log(factor)
        mass_pct = np.interp(run.temperature_c, 1 / inverse_k - 273.15, run.mass_pct)
        return replace(run, mass_pct=mass_pct, heating_rate_c_min=factor * run.heating_rate_c_min)

    return replace(data, rate_runs=((at(0.5), run, at(2)), *others))


def _at_other_rates(method, parameters):
    """`history --predict` asks only for the rates that were measured."""
    found = {}
    for rate in _UNMEASURED_C_MIN:
        query = BlendQuery(np.array([*_SHARES.values()]), rate)
        for each in DTG.predict(Fitted(method, parameters), query):
            for name, *ends in zip(_SHARES, each.value, each.low, each.high, strict=True):
                points = [[float(f"{n:.6g}") for n in row] for row in np.column_stack(ends)]
                found |= _some_of(f"{name} at {rate} °C/min, {each.quantity}", points)
    return found


def _first_difference(kept, found, tolerance=_TOLERANCE):
    for row in dict.fromkeys([*kept, *found]):
        old, new = (np.array(each.get(row, [np.inf] * 3), float) for each in (kept, found))
        slack = np.nan_to_num(tolerance * (old[2] - old[1])) if row in kept else 0
        # The points of a curve are stored with few digits.
        slack += 0 if row.endswith(", 0") else 1.5e-3
        if not np.allclose(old, new, rtol=2e-5, atol=slack, equal_nan=True):
            return f"{row}: {kept.get(row)} became {found.get(row)}"
    return None


def _nudged(data, random=None):
    random = random or np.random.default_rng(0)
    if isinstance(data, np.ndarray) and data.dtype == float:
        data *= 1 + 1e-12 * random.standard_normal(data.shape)
    elif isinstance(data, tuple | list) or hasattr(data, "__dict__"):
        for part in data if isinstance(data, tuple | list) else vars(data).values():
            _nudged(part, random)
    return data


if __name__ == "__main__":
    with (
        threadpool_limits(1),
        TemporaryDirectory() as folder,
        closing(Database(f"{folder}/golden.db")) as golden_lab,
    ):
        record_lab(golden_lab)
        for name in sys.argv[1:] or MODELS:
            GoldenModel(golden_lab, name).rewrite()
