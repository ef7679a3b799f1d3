"""Activation energies against pkynetics and picnik: python -m benchmarks.kinetics [DATA_FOLDER]

It needs the `benchmarks` extra. picnik asks for pandas 2 and works with 3, so add it with
`pip install --no-deps picnik picnik_integrator rxnmodel`. All get the same conversion curves.
"""

import contextlib
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.cli.output import Format, print_rows
from app.kinetics import isoconversional as ours
from app.kinetics.conversion import LEVELS, Conversions
from app.thermal.kinetic_analysis import KineticAnalysis
from benchmarks.dtg import cpu_ms
from tests.support.needs import SHARED_DATA
from tests.support.tg_runs import CHAR, REAL_SERIES, reacting, real_series

_COMPARED = np.linspace(0.1, 0.7, 16)
_BOUNDS_KJ_MOL = (1, 600)


def _picnik(runs: Conversions, levels: Floats) -> Any:
    from picnik import ActivationEnergy

    kelvin, rates, first_k = runs.at(levels), runs.rates_c_min[:, None], runs.temperature_k[:, 0]
    per_min = 0.01 * rates / (runs.at(levels + 0.005) - runs.at(levels - 0.005))
    tables = (kelvin, (kelvin - first_k[:, None]) / rates, per_min)
    return ActivationEnergy(runs.rates_c_min, first_k, [pd.DataFrame(t.T, levels) for t in tables])


def compare(name: str, runs: Conversions) -> list[dict[str, object]]:
    from pkynetics.model_free_methods import friedman_method, kas_method, ofw_method

    def pkynetics(method: Any) -> Floats:
        curves = list(runs.temperature_k), [LEVELS] * len(runs.rates_c_min)
        joules, _, levels, _ = method(*curves, runs.rates_c_min.tolist())
        return np.interp(_COMPARED, levels, joules / 1000)

    at_levels, at_edges = _picnik(runs, _COMPARED), _picnik(runs, np.linspace(0.08, 0.72, 17))
    peers = {
        ("friedman", "pkynetics"): lambda: pkynetics(friedman_method),
        ("kas", "pkynetics"): lambda: pkynetics(kas_method),
        ("flynn_wall_ozawa", "pkynetics"): lambda: pkynetics(ofw_method),
        ("friedman", "picnik"): lambda: at_levels.Fr()[2],
        ("kas", "picnik"): lambda: at_levels.KAS()[2],
        ("flynn_wall_ozawa", "picnik"): lambda: at_levels.OFW()[2],
        ("vyazovkin", "picnik"): lambda: at_levels.Vy(_BOUNDS_KJ_MOL)[2],
        ("advanced_vyazovkin", "picnik"): lambda: at_edges.aVy(_BOUNDS_KJ_MOL)[2],
    }
    rows: list[dict[str, object]] = []
    for (method, peer), theirs in peers.items():

        def own(method: str = method) -> Floats:
            return ours.METHODS[method](runs, _COMPARED).kj_mol

        with contextlib.redirect_stdout(io.StringIO()):
            apart_pct = 100 * np.abs(own() / theirs() - 1)
            times = cpu_ms(theirs, repeats=1) / cpu_ms(own)
        found = {
            "median apart, %": np.median(apart_pct),
            "most": apart_pct.max(),
            "times as fast": times,
        }
        rows.append(
            {"series": name, "method": method, "peer": peer}
            | {k: float(v) for k, v in found.items()}
        )
    return rows


def main(folder: Path) -> None:
    series = {name: real_series(name, folder) for name in REAL_SERIES[:3]}
    series["simulated"] = tuple(reacting(CHAR, rate) for rate in (5, 10, 20, 40))
    rows = [
        row
        for n, runs in series.items()
        for row in compare(n, KineticAnalysis(n, runs).conversions)
    ]
    print_rows(rows, Format.table)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
