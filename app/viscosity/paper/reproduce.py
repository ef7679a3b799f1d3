"""The paper's comparisons on a lab's own slags, with random points and whole slags held out."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.learning.cross_fitting import composition_hashes
from app.learning.folds import grouped_folds
from app.learning.method import Parameters, Progress, no_progress
from app.learning.report import Report
from app.viscosity import curves
from app.viscosity.adapted_prior import PRIOR_METHODS
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL
from app.viscosity.paper.direct import slag_groups
from app.viscosity.paper.four_parameter import fit_shapes, ln_viscosity, paper_parameters
from app.viscosity.paper.indirect import INDIRECT_METHODS, predicted_shapes, twelve_inputs
from app.viscosity.paper.inputs import (
    INPUTS,
    by_mean,
    principal_components,
    relational_grades,
    usual_cooling_rate,
)
from app.viscosity.runs import Runs

_PAPER_RANKING = (
    "SiO2", "A/B", "Al2O3", "S/A", "CaO", "Fe2O3", "MgO", "TiO2", "cooling rate", "Na2O", "K2O",
    "SO3",
)  # fmt: skip


def _inputs(slags: ViscosityQuery) -> tuple[Floats, Bools]:
    """(n, 12), and which of them vary. Estimates of an oxide that was not measured count too."""
    inputs = twelve_inputs(slags, usual_cooling_rate(slags.cooling_rate_c_min))
    return inputs, inputs.std(axis=0) > 1e-6


def ranking_report(slags: ViscosityQuery, parameters: Floats) -> Report:
    """Rank the inputs, from each slag's (a, b, c, d)."""
    from scipy.stats import rankdata  # Slow to import, and predicting needs none.

    inputs, varies = _inputs(slags)
    names, inputs = np.array(INPUTS)[varies].tolist(), inputs[:, varies]
    grades = np.array([relational_grades(p, by_mean(inputs)) for p in by_mean(parameters).T]).T
    correlations = np.corrcoef(rankdata(np.c_[parameters[:, 0], inputs], axis=0).T)[0, 1:]
    rows: list[dict[str, str | float | None]] = [
        {
            "rank": rank,
            "input": names[column],
            **{f"grade_{p}": float(grade) for p, grade in zip("abcd", grades[column], strict=True)},
            "mean_grade": float(grades[column].mean()),
            "paper_rank": _PAPER_RANKING.index(names[column]) + 1,
            "spearman_a": float(correlations[column]),
        }
        for rank, column in enumerate(np.argsort(-grades.mean(axis=1), kind="stable").tolist(), 1)
    ]
    note = (
        "One outlying value lifts every grade, and an input that varies little ranks high whether "
        "or not it matters. So the rank correlation with a, the curve's floor, stands beside it."
    )
    if not varies.all():
        note += (
            f" Not ranked, as not given or always alike: {', '.join(np.array(INPUTS)[~varies])}."
        )
    return Report("Grey relational ranking of the inputs (the paper's Figure 6)", rows, note)


def components_report(slags: ViscosityQuery) -> Report:
    """Report the principal components of the inputs."""
    values, loadings = principal_components(_inputs(slags)[0])
    explained_pct = 100 * np.cumsum(values) / values.sum()
    rows: list[dict[str, str | float | None]] = [
        {
            "component": number + 1,
            "eigenvalue": float(values[number]),
            "cumulative_pct": float(explained_pct[number]),
            **dict(zip(INPUTS, (loading.round(2) + 0.0).tolist(), strict=True)),
        }
        for number, loading in enumerate(loadings.T)
    ]
    return Report(
        "Principal components with an eigenvalue above 1, and loadings (the paper's Figure 7)",
        rows,
        "The paper keeps six, which hold 82% of the variance.",
    )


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
    """Run the paper's comparisons on the lab's slags."""
    data = curves.liquid_readings(data)
    data = data[data.viscosity_pa_s < _MOST_PA_S]
    slag = composition_hashes(data.ashes).astype(str)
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
    """The paper's methods stay as it describes them: only the others use a slag's own curve."""
    fits, predicted_pa_s = [], np.full(len(data), np.nan)
    remembering = any(each.name == method.name for each in PRIOR_METHODS)
    for test in tests:
        train = data[np.setdiff1d(np.arange(len(data)), test)]
        parameters = method.fit(replace(train, for_scoring=True), seed)
        if remembering:
            parameters |= curves.remember_runs(
                method, parameters, train, Runs.of(train), train.sample, held_out=True
            )[0]
        fits.append(parameters)
        estimate = curves.at_points(method, parameters, data[test], remembering=remembering)
        predicted_pa_s[test] = 10**estimate.value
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
