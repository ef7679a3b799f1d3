"""The paper's comparisons on a lab's own slags, with random points and whole slags held out."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.learning.folds import grouped_folds
from app.learning.method import Parameters, Progress, no_progress
from app.learning.report import Report
from app.viscosity import estimates, fingerprints
from app.viscosity.data import ViscosityData
from app.viscosity.direct import slag_groups
from app.viscosity.estimates import ViscosityMethod
from app.viscosity.four_parameter import fit_shapes, ln_viscosity, paper_parameters
from app.viscosity.indirect import INDIRECT_METHODS, predicted_shapes
from app.viscosity.input_reports import components_report, ranking_report
from app.viscosity.model import MODEL, fit
from app.viscosity.runs import Runs

Row = dict[str, str | float | None]

_LEAST_SLAGS = 20
_MOST_PA_S = 200.0
_PROTOCOLS = ("random points", "whole slags")


@dataclass(frozen=True)
class _Trial:
    """One method under one protocol."""

    tests: list[Ints]
    """The rows held out in each fold."""
    fits: list[Parameters]
    predicted_pa_s: Floats
    """For every row; NaN where it was never held out."""


def reproduce(data: ViscosityData, seed: int = 0, progress: Progress = no_progress) -> list[Report]:
    data = estimates.glassy(data)
    data = data[data.viscosity_pa_s < _MOST_PA_S]
    slag = fingerprints.of_compositions(data.ashes).astype(str)
    if (slags := len(np.unique(slag))) < _LEAST_SLAGS:
        raise RefusedError(
            f"The paper's comparisons need at least {_LEAST_SLAGS} slags of different composition "
            f"with readings below {_MOST_PA_S:g} Pa·s, and there are {slags}. Import more "
            "viscosity curves with their ash analyses. The paper has 124."
        )
    # A fifth of the readings, but never a slag's last one.
    shuffled = np.random.default_rng(seed).permutation(len(data))
    spare = np.delete(shuffled, np.unique(slag[shuffled], return_index=True)[1])
    random_points = np.random.default_rng(seed + 1).permutation(spare)[: len(data) // 5]
    whole_slags = [test for _, test in grouped_folds(slag)]
    if not len(random_points) or not whole_slags:
        raise RefusedError(
            "The paper's comparisons need curves: several readings of each slag, and no slag with "
            "most of all readings. Measure more slags at several temperatures."
        )
    trials: dict[str, list[_Trial]] = {}
    for done, method in enumerate(MODEL.methods, 1):
        trials[method.name] = [
            _trial(method, data, tests, seed) for tests in ([random_points], whole_slags)
        ]
        progress("viscosity comparisons", done, len(MODEL.methods))
    runs = Runs.of(data)
    shapes = fit_shapes(data, runs)
    return [
        *(_methods_report(data, trials, number) for number in range(len(_PROTOCOLS))),
        _groups_report(data, trials),
        _parameters_report(data, runs, shapes, trials),
        ranking_report(data[runs.first].query(), paper_parameters(shapes)),
        components_report(data[runs.first].query()),
    ]


def _trial(method: ViscosityMethod, data: ViscosityData, tests: list[Ints], seed: int) -> _Trial:
    fits, predicted_pa_s = [], np.full(len(data), np.nan)
    for test in tests:
        train = data[np.setdiff1d(np.arange(len(data)), test)]
        fits.append(fit(method, train, seed, held_out=True))
        predicted_pa_s[test] = 10 ** estimates.at_points(method, fits[-1], data[test]).value
    return _Trial(tests, fits, predicted_pa_s)


def _methods_report(data: ViscosityData, trials: dict[str, list[_Trial]], protocol: int) -> Report:
    rows: list[Row] = []
    for name, both in trials.items():
        held = ~np.isnan(both[protocol].predicted_pa_s)
        predicted, measured = both[protocol].predicted_pa_s[held], data.viscosity_pa_s[held]
        rows.append(
            {
                "method": name,
                "mean_error_pa_s": float(np.abs(predicted - measured).mean()),
                "largest_error_pa_s": float(np.abs(predicted - measured).max()),
                "mean_error_log10": float(np.abs(np.log10(predicted / measured)).mean()),
            }
        )
    notes = (
        "The paper's protocol: a slag's other points stay in training, so this shows how well a "
        "measured curve is filled in. The paper's one network: mean 0.86, largest 8.65 Pa·s.",
        "Five folds. This is the error to expect of a slag that was never measured.",
    )
    title = f"Errors with {_PROTOCOLS[protocol]} held out ({held.sum()} readings)"
    return Report(title, rows, notes[protocol])


def _groups_report(data: ViscosityData, trials: dict[str, list[_Trial]]) -> Report:
    def row(label: str, members: Bools, divided: str) -> Row:
        cells: Row = {"group": label, "slags": len(np.unique(data.sample[members]))}
        for number, protocol in enumerate(_PROTOCOLS):
            for kind, name in (("divided", divided), ("undivided", "single_network")):
                errors = np.abs(trials[name][number].predicted_pa_s - data.viscosity_pa_s)[members]
                errors = errors[~np.isnan(errors)]
                column = f"{protocol.split()[-1]}_{kind}_pa_s"
                cells[column] = float(errors.mean()) if len(errors) else None
        return cells

    centres = trials["competitive_networks"][0].fits[0]["centres"]
    alkali, categories = slag_groups(data.ashes, centres)
    rows = [row(f"{name} alkali", alkali == name, "alkali_networks") for name in ("low", "high")]
    rows += [
        row(f"category {number + 1}", categories == str(number), "competitive_networks")
        for number in range(len(centres))
    ]
    return Report(
        "Mean error by group: its own network against the one for all (the paper's Figures 1 to 3)",
        rows,
        "With random points, then whole slags held out. The paper, with random points: 0.48 and "
        "0.75 Pa·s for low and high alkali, 0.24 to 0.62 for its categories. A group with too few "
        "slags takes the network for all.",
    )


def _parameters_report(
    data: ViscosityData, runs: Runs, shapes: Floats, trials: dict[str, list[_Trial]]
) -> Report:
    def comparable(shapes: Floats) -> Floats:
        a, b, c, d = paper_parameters(shapes).T
        return np.column_stack([a, np.log10(b), c, d])

    rows: list[Row] = []
    for method in INDIRECT_METHODS:
        trial, predicted = trials[method.name][1], np.empty_like(shapes)
        for test, parameters in zip(trial.tests, trial.fits, strict=True):
            predicted[runs.of_point[test]] = predicted_shapes(parameters, data[test].query())
        squares = ((comparable(predicted) - comparable(shapes)) ** 2).mean(axis=0).tolist()
        columns = ("mse_a", "mse_log10_b", "mse_c", "mse_d")
        rows.append({"method": method.name, **dict(zip(columns, squares, strict=True))})
    fitted = np.exp(ln_viscosity(shapes[runs.of_point], data.temperature_c))
    left, whole = (
        runs.sum(part**2)
        for part in (data.viscosity_pa_s - fitted, runs.centred(data.viscosity_pa_s))
    )
    note = "b spans decades at equal fit, so its logarithm is compared."
    if (telling := (runs.sizes > 4) & (whole > 0)).any():
        note += (
            f" The curve itself fits the {telling.sum()} runs of five or more readings with a "
            f"median R² of {np.median(1 - left[telling] / whole[telling]):.4f}; the paper has 0.99."
        )
    title = "Mean square error of a, b, c and d with whole slags held out (the paper's Table 4)"
    return Report(title, rows, note)
