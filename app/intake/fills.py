"""Indices that let a row take a value from another row."""

import numpy as np

from app.arrays import Bools, Ints


def last_where(rows: Bools) -> Ints:
    """For each row, the nearest of `rows` at or above it; failing that, the first row."""
    return np.maximum.accumulate(np.where(rows, np.arange(len(rows)), 0))


def first_of_each(codes: Ints, rows: Bools) -> Ints:
    """For each row, the first of `rows` that has its code; failing that, itself."""
    first = np.full(len(codes) + 1, -1)
    chosen = np.flatnonzero(rows)[::-1]
    first[codes[chosen]] = chosen
    return np.where(first[codes] < 0, np.arange(len(codes)), first[codes])
