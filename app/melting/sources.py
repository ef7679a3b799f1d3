"""The scales of the labs that made the melting tests, and their offsets from one another."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Names
from app.learning.method import Fitted, Parameters

_MOST_LISTED = 40


@dataclass(frozen=True)
class SourceOffset:
    """How much higher one lab reads than the reference does, on the same ash."""

    source: str
    tests: int
    """Those that the version kept."""
    offset_c: Floats
    """(4,): IT, ST, HT, FT."""
    std_c: Floats


def membership(tested_by: Names, asked: str) -> Floats:
    """Return, for each test, the weight that its lab has in the scale of the source asked for.

    A source that is empty, or made none of the tests, stands for the consensus: the mean of the
    labs, each weighted by its share of the tests.
    """
    if asked and (same := tested_by == asked).any():
        return same.astype(float)
    _, which, counts = np.unique(tested_by, return_inverse=True, return_counts=True)
    return counts[which] / len(tested_by)


def record_levels(tested_by: Names, level_c: Floats, covariance: Floats) -> Parameters:
    """Return the arrays for `source_offsets`.

    `level_c` is (labs, 4) and `covariance` (4, labs, labs), for the labs in alphabetical order.
    """
    names, counts = np.unique(tested_by, return_counts=True)
    listed = np.argsort(-counts, kind="stable")[:_MOST_LISTED]
    scales = np.vstack([np.eye(len(names))[listed], counts / counts.sum()])  # The consensus last.
    return {
        "sources.names": names[listed],
        "sources.tests": counts[listed],
        "sources.level_c": scales @ level_c,
        "sources.covariance": (scales @ covariance @ scales.T).astype(np.float32),
    }


def _row_of(parameters: Parameters, source: str) -> int:
    names = parameters["sources.names"].tolist()
    return int(names.index(source)) if source and source in names else -1


def level_of(parameters: Parameters, asked: Names) -> Floats:
    """Return (n, 4) recorded levels of the sources asked for, or of the consensus."""
    names, which = np.unique(asked, return_inverse=True)
    return parameters["sources.level_c"][[_row_of(parameters, n) for n in names.tolist()]][which]


def source_offsets(fitted: Fitted, reference: str = "") -> list[SourceOffset]:
    """Return each lab's offset from the reference lab, or else from the consensus.

    The lab with most tests comes first. A version that learned from no test knows no lab.
    """
    if "sources.names" not in fitted.parameters:
        return []
    names, tests, level_c, covariance = (
        fitted.parameters[f"sources.{name}"] for name in ("names", "tests", "level_c", "covariance")
    )
    base = _row_of(fitted.parameters, reference)
    variance = covariance.diagonal(axis1=1, axis2=2).astype(float)
    std_c = np.sqrt(np.maximum(variance + variance[:, [base]] - 2 * covariance[:, base], 0))
    return [
        SourceOffset(name, int(tests[lab]), level_c[lab] - level_c[base], std_c[:, lab])
        for lab, name in enumerate(names.tolist())
    ]
