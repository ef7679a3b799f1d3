"""The paper's Figures 6 and 7: how its twelve inputs rank, and their principal components."""

import numpy as np

from app.arrays import Bools, Floats
from app.learning.report import Report
from app.viscosity.data import ViscosityQuery
from app.viscosity.indirect import twelve_inputs
from app.viscosity.inputs import INPUTS, usual_cooling_rate
from app.viscosity.screening import by_mean, principal_components, relational_grades

_PAPER_RANKING = (
    "SiO2", "A/B", "Al2O3", "S/A", "CaO", "Fe2O3", "MgO", "TiO2", "cooling rate", "Na2O", "K2O",
    "SO3",
)  # fmt: skip


def _inputs(slags: ViscosityQuery) -> tuple[Floats, Bools]:
    """(n, 12), and which of them vary. Estimates of an oxide that was not measured count too."""
    inputs = twelve_inputs(slags, usual_cooling_rate(slags.cooling_rate_c_min))
    return inputs, inputs.std(axis=0) > 1e-6


def ranking_report(slags: ViscosityQuery, parameters: Floats) -> Report:
    """From each slag's (a, b, c, d)."""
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
