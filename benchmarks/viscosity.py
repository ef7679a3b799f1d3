"""How well viscosity is predicted: python -m benchmarks.viscosity [DATA_FOLDER]

The prior is rebuilt each time without the sources or slags that are scored.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from app.arrays import Bools, Floats
from app.cli.output import Format, print_rows
from app.learning.contest import run_contest
from app.learning.cross_fitting import composition_hashes
from app.learning.folds import grouped_folds
from app.learning.method import Fitted, Model, Predicted
from app.learning.network import Network, Scaling
from app.learning.network import train as train_network
from app.viscosity.adapted_prior import PRIOR_METHODS, prior_methods
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL
from app.viscosity.paper.direct import LAYERS
from app.viscosity.paper.inputs import composition_scale
from app.viscosity.physics import inverse_temperature
from app.viscosity.prior.build import build_prior
from app.viscosity.prior.ensemble import melt_features
from app.viscosity.solids import phase_parameters
from tests.support.needs import SHARED_DATA
from tests.support.public_melts import FLUXED, PLAIN, melts, paper_inputs, paper_protocol

ViscosityModel = Model[ViscosityData, ViscosityQuery]

LOCAL_SLAGS = 20
LARGE_ENOUGH = 25
DRAWS = 5


@dataclass(frozen=True)
class Misses:
    log10: Floats
    pa_s: Floats
    covered: Bools


def with_prior_from(data: ViscosityData) -> ViscosityModel:
    prior = build_prior(data, 0)
    others = MODEL.methods[len(PRIOR_METHODS) :]
    return replace(MODEL, methods=[*prior_methods(lambda: prior), *others])


def fitted(model: ViscosityModel, name: str, data: ViscosityData, seed: int = 0) -> Fitted:
    return Fitted(name, model.fit(model.method(name), data, seed))


def as_in_paper(model: ViscosityModel, name: str, data: ViscosityData, seed: int = 0) -> Fitted:
    """The method alone, without the measured curves that the service adds to every method."""
    alone = fitted(model, name, replace(data, for_scoring=True), seed).parameters
    return Fitted(name, alone | phase_parameters())


def live(model: ViscosityModel, data: ViscosityData) -> Fitted:
    """What the service would serve: the contest's winner, with the contest's interval."""
    contest = run_contest(model, data, 0)
    assert contest is not None
    entry = next(entry for entry in contest.entries if entry.method == contest.winner)
    return replace(fitted(model, entry.method, data), interval_scale=entry.interval_scale)


def published(version: Fitted, test: ViscosityData, quantity: str) -> Predicted:
    return next(p for p in MODEL.predict(version, test.query()) if p.quantity == quantity)


def misses(version: Fitted, test: ViscosityData) -> Misses:
    """Of every reading, crystallised or not, against the liquid's curve as it is published."""
    curve, measured = published(version, test, "liquid_viscosity_pa_s"), test.viscosity_pa_s
    value, low, high = curve.value[:, 0], curve.low[:, 0], curve.high[:, 0]
    covered = (low <= measured) & (measured <= high)
    return Misses(np.abs(np.log10(value / measured)), np.abs(value - measured), covered)


def called_stiff(version: Fitted, test: ViscosityData) -> Bools:
    """Of the readings under 15 Pa·s, those put above 50 Pa·s with solids, or said not to flow."""
    thin = test[test.viscosity_pa_s < 15]
    return ~(published(version, thin, "viscosity_pa_s").value[:, 0] <= 50)


def by_source(folder: Path) -> None:
    everything = melts(folder, PLAIN, FLUXED)
    for name in (PLAIN, FLUXED):
        data = melts(folder, name)
        found: dict[str, list[Misses]] = {}
        stiff = []
        for train, test in grouped_folds(data.source):
            model = with_prior_from(everything[~np.isin(everything.source, data.source[test])])
            versions = {"new database": fitted(model, model.default_method, data[:0])}
            stiff.append(called_stiff(versions["new database"], data[test]))
            if name == PLAIN:
                versions["live, training folds imported"] = live(model, data[train])
                for method in model.methods[len(PRIOR_METHODS) :]:
                    versions[method.name] = as_in_paper(model, method.name, data[train])
            for label, version in versions.items():
                found.setdefault(label, []).append(misses(version, data[test]))
        rows = [
            {
                "method": label,
                "error, log10 Pa·s": float(np.concatenate([m.log10 for m in folds]).mean()),
                "covered, %": float(100 * np.concatenate([m.covered for m in folds]).mean())
                if number < 2
                else None,
            }
            for number, (label, folds) in enumerate(found.items())
        ]
        note = f"Readings under 15 Pa·s that are called stiff: {np.concatenate(stiff).mean():.1%}."
        print_rows(rows, Format.table, title=f"\nFive folds by source, {name}", note=note)


def as_printed(known: ViscosityData, test: ViscosityData, seed: int) -> float:
    """The network as the paper trains it: on Pa·s, without decay, stopped by a validation set."""
    x, y = paper_inputs(known), known.viscosity_pa_s
    aside = np.random.default_rng(seed).random(len(y)) < 0.15
    network = train_network(
        x[~aside],
        y[~aside],
        LAYERS["all"],
        seed,
        decay=0,
        epochs=1000,
        validation=(x[aside], y[aside]),
    )
    return float(np.abs(network.predict(paper_inputs(test)) - test.viscosity_pa_s).mean())


def fitted_closely(known: ViscosityData, test: ViscosityData, seed: int) -> float:
    """The same network trained to suit this protocol, though it then does worse on new slags."""
    x, y = paper_inputs(known), np.log10(known.viscosity_pa_s)
    inputs = Scaling(x.mean(axis=0), 2 * np.append(composition_scale(x[:, :-1]), 0.5))
    start = Network.untrained(x, y, LAYERS["all"], seed, inputs)
    network = train_network(x, y, LAYERS["all"], seed, decay=0.01, epochs=40, start=start)
    return float(np.abs(10 ** network.predict(paper_inputs(test)) - test.viscosity_pa_s).mean())


def random_points(folder: Path) -> None:
    everything, (data, held_out) = melts(folder, PLAIN, FLUXED), paper_protocol(folder)
    known = np.isin(composition_hashes(everything.ashes), composition_hashes(data.ashes))
    model = with_prior_from(everything[~known])
    train, test = data[~held_out], data[held_out]
    served = misses(live(model, train), test)
    errors_pa_s = {
        "live": [served.pa_s.mean()],
        "the paper's network, as printed": [as_printed(train, test, s) for s in range(DRAWS)],
        "the same, fitted closely to logs": [fitted_closely(train, test, s) for s in range(DRAWS)],
    }
    for name in ("single_network", "category_networks", "pca_pso_bp"):
        versions = (as_in_paper(model, name, train, seed) for seed in range(DRAWS))
        errors_pa_s[name] = [misses(version, test).pa_s.mean() for version in versions]
    rows = [
        {
            "method": name,
            "error, Pa·s": float(np.mean(seeds)),
            "best seed": float(np.min(seeds)),
            "live / this": float(served.pa_s.mean() / np.mean(seeds)),
        }
        for name, seeds in errors_pa_s.items()
    ]
    note = f"The live intervals cover {served.covered.mean():.1%}."
    print_rows(rows, Format.table, title="\nRandom points of 124 slags held out", note=note)


def trees_error(train: ViscosityData, test: ViscosityData) -> float:
    known, asked = (
        np.column_stack(
            [melt_features(part.ashes, part.atmosphere), inverse_temperature(part.temperature_c)]
        )
        for part in (train, test)
    )
    trees = ExtraTreesRegressor(300, random_state=0).fit(known, np.log10(train.viscosity_pa_s))
    return float(np.abs(trees.predict(asked) - np.log10(test.viscosity_pa_s)).mean())


def one_lab(folder: Path) -> None:
    data, rng = melts(folder), np.random.default_rng(0)
    everything = melts(folder, PLAIN, FLUXED)
    columns = ("live", "prior alone", "ExtraTrees", "live covers, %")
    table: dict[str, Floats] = {}
    for source in np.unique(data.source).tolist():
        lab = data[data.source == source]
        if len(slags := np.unique(lab.sample)) < LARGE_ENOUGH:
            continue
        model, draws = with_prior_from(everything[everything.source != source]), []
        for _ in range(DRAWS):
            measured = np.isin(lab.sample, rng.choice(slags, LOCAL_SLAGS, replace=False))
            train, test = lab[measured], lab[~measured]
            served = misses(live(model, train), test)
            alone = misses(fitted(model, "prior_alone", data[:0]), test)
            errors = [served.log10.mean(), alone.log10.mean(), trees_error(train, test)]
            draws.append([*errors, 100 * served.covered.mean()])
        table[source] = np.mean(draws, axis=0)
    table["mean"] = np.mean(list(table.values()), axis=0)
    rows = [
        {"source": source, **dict(zip(columns, values.tolist(), strict=True))}
        for source, values in table.items()
    ]
    print_rows(rows, Format.table, title=f"\n{LOCAL_SLAGS} slags of one source, log10 Pa·s")


if __name__ == "__main__":
    for part in (random_points, one_lab, by_source):
        part(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
