"""The paper's two ways to sift its inputs: grey relational analysis and principal components."""

import numpy as np

from app.arrays import Floats

_DISTINGUISHING = 0.5


def relational_grades(reference: Floats, comparisons: Floats) -> Floats:
    """Deng's grade of each column of (n, m) against (n,). All must be on one scale already."""
    gaps = np.abs(comparisons - reference[:, None])
    slack = _DISTINGUISHING * max(gaps.max(), 1e-12)
    return ((gaps.min() + slack) / (gaps + slack)).mean(axis=0)


def by_mean(values: Floats) -> Floats:
    """Each column as a multiple of its mean."""
    return values / np.maximum(np.abs(values).mean(axis=0), 1e-12)


def principal_components(inputs: Floats) -> tuple[Floats, Floats]:
    """The correlation matrix's eigenvalues, largest first, and loadings for those above 1."""
    standard = (inputs - inputs.mean(axis=0)) / np.maximum(inputs.std(axis=0), 1e-6)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(inputs))
    return values[::-1], vectors[:, ::-1][:, : max(1, int((values > 1).sum()))]
