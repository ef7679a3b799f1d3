"""Warnings for many numbers at once: arrays that hold one `Notices` for each."""

import operator
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools
from app.notices import NONE, Notice, Notices, Severity

Warnings = NDArray[np.object_]

_is_not, _NOTHING = np.frompyfunc(operator.is_not, 2, 1), np.array(NONE, object)


def filled(shape: int | tuple[int, ...], notices: Notice | Notices = NONE) -> Warnings:
    """Return an array with the same notices everywhere."""
    return np.full(shape, NONE + notices, dtype=object)


def where(applies: Bools | np.bool_, notices: Notice | Notices) -> Warnings:
    """Return the notices where they apply, and none elsewhere."""
    warnings = filled(applies.shape)
    warnings[applies] = NONE + notices
    return warnings


def flagged(warnings: Warnings, severity: Severity = Severity.NOTE) -> Bools:
    """Return where there is a notice that is this severe or more."""
    if severity == Severity.NOTE:
        return np.asarray(_is_not(warnings, _NOTHING), bool)
    return mapped(warnings, lambda notices: notices.at_least(severity)).astype(bool)


def mapped(warnings: Warnings, function: Callable[[Notices], object]) -> NDArray[np.object_]:
    """Apply a function to every element, calling it once for each distinct one."""
    return np.asarray(np.frompyfunc(cache(function), 1, 1)(warnings), dtype=object)


def joined(first: Warnings, *others: Warnings | Notice | Notices) -> Warnings:
    """Join notices element by element, with NumPy's broadcasting."""
    add = np.frompyfunc(cache(Notices.__add__), 2, 1)
    for other in others:
        more = other if isinstance(other, np.ndarray) else filled((), other)
        shape = np.broadcast_shapes(first.shape, more.shape)
        adds = np.broadcast_to(flagged(more), shape)
        first = np.array(np.broadcast_to(first, shape))
        if adds.any():
            first[adds] = add(first[adds], np.broadcast_to(more, shape)[adds])
    return first
