"""The paper's inputs: nine oxides, two ratios and the cooling rate."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.vocabulary import OXIDES

PAPER_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3")
INPUTS = (*PAPER_OXIDES, "A/B", "S/A", "cooling rate")
# Twice the largest ratio in the paper's Table 1. Without bases or alumina they are infinite.
_LARGEST_RATIO = 15.0
_LEAST_SCALE = np.array([2.0] * len(PAPER_OXIDES) + [0.2, 0.2])


def composition_inputs(ashes: Ashes) -> Floats:
    """Return (n, 11): wt% with all iron as Fe2O3, then A/B and S/A as Table 1 defines them."""
    pct = ashes.with_total_iron().normalised()[:, [OXIDES.index(oxide) for oxide in PAPER_OXIDES]]
    silica, alumina, iron, lime, magnesia, titania, soda, potash, _ = pct.T
    ratios = [
        (silica + alumina + titania) / np.maximum(iron + lime + magnesia + soda + potash, 1e-9),
        silica / np.maximum(alumina, 1e-9),
    ]
    return np.column_stack([pct, *np.minimum(ratios, _LARGEST_RATIO)])


def composition_scale(inputs: Floats) -> Floats:
    """Return standard deviations, with a floor, so as not to magnify what barely varied."""
    return np.maximum(inputs.std(axis=0), _LEAST_SCALE)


def usual_cooling_rate(cooling_rate_c_min: Floats) -> float:
    """Return the rate that stands in where none is given."""
    given = cooling_rate_c_min[~np.isnan(cooling_rate_c_min)]
    return float(np.median(given)) if len(given) else 0.0


_DISTINGUISHING = 0.5


def relational_grades(reference: Floats, comparisons: Floats) -> Floats:
    """Return Deng's grade of each column of (n, m) against (n,), which share one scale."""
    gaps = np.abs(comparisons - reference[:, None])
    slack = _DISTINGUISHING * max(gaps.max(), 1e-12)
    return ((gaps.min() + slack) / (gaps + slack)).mean(axis=0)


def by_mean(values: Floats) -> Floats:
    """Return each column as a multiple of its mean."""
    return values / np.maximum(np.abs(values).mean(axis=0), 1e-12)


def principal_components(inputs: Floats) -> tuple[Floats, Floats]:
    """Return the correlation matrix's eigenvalues, largest first, and loadings of those above 1."""
    standard = (inputs - inputs.mean(axis=0)) / np.maximum(inputs.std(axis=0), 1e-6)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(inputs))
    return values[::-1], vectors[:, ::-1][:, : max(1, int((values > 1).sum()))]
