"""Which of a material's samples or recipes was in force at a time."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from app.arrays import Bools, Ints

Times = NDArray[np.int64]
"""Microseconds since 1970."""

UNDATED = np.iinfo(np.int64).min
LATEST = np.iinfo(np.int64).max
DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def as_times(dates: pd.Series) -> Times:
    """Convert dates to times. A missing date becomes `UNDATED`."""
    return dates.dt.as_unit("us").dt.tz_localize(None).to_numpy().view(np.int64)


def as_time(date: datetime) -> int:
    """Return a date as microseconds since the epoch."""
    return (date - _EPOCH) // timedelta(microseconds=1)


def as_date(time: int) -> datetime | None:
    """Return the date of a time, or None for an undated one."""
    return None if time == UNDATED else _EPOCH + timedelta(microseconds=int(time))


def sequence(owners: pd.Series, dates: Times) -> Ints:
    """Return ranks in time order, for rows given in the order recorded.

    An undated row comes after every row of its owner that was recorded before it.
    """
    so_far = pd.Series(dates).groupby(owners.to_numpy()).cummax().to_numpy()
    return np.argsort(np.argsort(np.where(dates == UNDATED, so_far, dates), kind="stable"))


def is_ahead(dates: Times, now: int) -> Bools:
    """Later than any time zone can explain."""
    return dates > now + 2 * DAY


class Timeline:
    """Rows of several owners, each with a `rank` in its sequence and a time it is `known_at`."""

    def __init__(self, owners: pd.Series, known_at: Times, rank: Ints) -> None:
        codes, names = pd.factorize(owners)
        self._codes = {name: code for code, name in enumerate(names)}
        self._moments = np.unique(known_at)
        self._by_sequence = np.lexsort((rank, codes))
        self._first = np.searchsorted(codes[self._by_sequence], np.arange(len(names)))
        by_time = np.lexsort((known_at, codes))
        self._keys = self._key(codes, known_at)[by_time]
        self._newest = np.maximum.accumulate(np.argsort(self._by_sequence)[by_time])

    def _key(self, codes: Ints, times: Times) -> Times:
        return codes * (len(self._moments) + 1) + np.searchsorted(self._moments, times, "right")

    def at(self, owners: NDArray[np.object_], times: Times) -> Ints:
        """Return each owner's newest row known by then, else its earliest; -1 if it has none."""
        codes = np.array([self._codes.get(owner, -1) for owner in owners], dtype=np.intp)
        if not self._codes:
            return codes
        place = np.searchsorted(self._keys, self._key(codes, times), "right") - 1
        newest = np.maximum(np.where(place >= 0, self._newest[place], 0), self._first[codes])
        return np.where(codes >= 0, self._by_sequence[newest], -1)
