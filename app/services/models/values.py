"""One quantity for many feeds, as it travels from a model to the plant."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints
from app.curves import read_curve
from app.learning.method import Predicted
from app.notice_arrays import Warnings, filled, flagged, joined
from app.notices import Message, Notices
from app.vocabulary import DECIMALS, LOGARITHMIC

OUTSIDE_CURVE = Message("outside_curve", "The curve runs only from {first:g} to {last:g} °C.")

# Curves are most of the history's size, so they keep no digits that mean nothing.
_DIGITS = {"Pa·s": 4}
_NUMBERS = ("value", "low", "high", "read_at_least", "read_at_most")


@dataclass(frozen=True)
class Values:
    """(n, k) arrays: n feeds at the k points of a curve. A single value has k = 1.

    Gaps are as in `Predicted`.
    """

    quantity: str
    unit: str
    value: Floats
    low: Floats
    high: Floats
    warning: Warnings
    read_at_least: Floats
    read_at_most: Floats
    """The bounds that the feed's newest measurement sets; NaN where there is none."""
    note: NDArray[np.object_]
    """(n,)."""
    temperature_c: Floats | None = None
    """(k,), or (n, k) for each feed's own."""

    @classmethod
    def of(cls, predicted: Predicted) -> Self:
        """Take a model's prediction."""
        n = len(predicted.value)
        value, low, high = (
            each.reshape(n, -1) for each in (predicted.value, predicted.low, predicted.high)
        )
        warning = np.broadcast_to(predicted.warning.reshape(n, -1), value.shape)
        unread = np.full(value.shape, np.nan)
        note = np.full(n, "", object) if predicted.note is None else predicted.note
        return cls(
            predicted.quantity, predicted.unit, value, low, high, warning, unread, unread, note,
            predicted.temperature_c,
        )  # fmt: skip

    @classmethod
    def certain(cls, quantity: str, unit: str, values: Floats, reasons: Warnings) -> Self:
        """Return (n,) figures that have no interval, with the reason where one is not finite."""
        known = np.isfinite(values)
        values = np.where(known, values, np.nan)
        warning = np.where(known, filled(()), reasons)
        return cls.of(Predicted(quantity, unit, values, values, values, warning))

    @classmethod
    def none(cls, quantity: str, unit: str, reasons: Warnings) -> Self:
        """Return no number, for these (n,) reasons."""
        return cls.certain(quantity, unit, np.full(len(reasons), np.nan), reasons)

    @classmethod
    def gathered(cls, count: int, parts: Iterable[tuple[Ints, Self]], absent: Self) -> Self:
        """Put single values into their rows. Other rows repeat the one row of `absent`."""
        whole = absent[np.zeros(count, np.intp)]
        for rows, part in parts:
            for name in (*_NUMBERS, "warning", "note"):
                getattr(whole, name)[rows] = getattr(part, name)
        return whole

    def __getitem__(self, rows: Ints | Bools | list[int]) -> Self:
        along_c = self.temperature_c
        own_c = along_c[rows] if along_c is not None and along_c.ndim == 2 else along_c
        return replace(self._map(lambda a: a[rows]), note=self.note[rows], temperature_c=own_c)

    def _map(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        arrays: dict = {name: change(getattr(self, name)) for name in (*_NUMBERS, "warning")}
        return replace(self, **arrays)

    def warned(self, warnings: Warnings) -> Self:
        """Return the values with (n,) warnings before their own."""
        if not flagged(warnings).any():
            return self
        # A gap with no reason is a quantity that does not apply, and nothing is said of it.
        applies = ~np.isnan(self.value) | flagged(self.warning)
        warning = np.where(applies, joined(warnings[:, None], self.warning), self.warning)
        return replace(self, warning=warning)

    def rounded(self) -> Self:
        """Return the values as they are published."""
        arrays: dict = {name: rounded(getattr(self, name), self.unit) for name in _NUMBERS}
        return replace(self, **arrays)

    def at(self, temperature_c: float | None) -> Self:
        """Return one point of each curve. Outside the curve there is no number."""
        along_c = self.temperature_c
        if temperature_c is None or along_c is None:
            return self
        at_c, logarithmic = np.array([temperature_c]), self.quantity in LOGARITHMIC
        arrays: dict = {
            name: read_curve(along_c, getattr(self, name), at_c, logarithmic=logarithmic)
            for name in _NUMBERS
        }
        if along_c[0] <= temperature_c <= along_c[-1]:
            before = np.searchsorted(along_c, at_c, "right") - 1
            after = np.searchsorted(along_c, at_c)
            warning = joined(self.warning[:, before], self.warning[:, after])
        else:
            reason = Notices(OUTSIDE_CURVE(first=along_c[0], last=along_c[-1]))
            warning = filled((len(self.value), 1), reason)
        return replace(self, **arrays, warning=warning, temperature_c=at_c)

    def including(self, temperature_c: float | None) -> Self:
        """Return the curves with a point at this temperature."""
        along_c = self.temperature_c
        if temperature_c is None or along_c is None or temperature_c in along_c:
            return self
        point, place = self.at(temperature_c), np.searchsorted(along_c, [temperature_c])
        arrays: dict = {
            name: np.insert(getattr(self, name), place, getattr(point, name), axis=1)
            for name in (*_NUMBERS, "warning")
        }
        return replace(self, **arrays, temperature_c=np.insert(along_c, place, temperature_c))


def rounded(values: Floats, unit: str = "") -> Floats:
    """Round to six significant digits, unless the unit needs fewer."""
    with np.errstate(divide="ignore", invalid="ignore"):
        decimals = _DIGITS.get(unit, 6) - 1 - np.floor(np.log10(np.abs(values)))
    decimals = np.where(np.isfinite(decimals), decimals, 0)
    scale = 10.0 ** np.clip(decimals, 0, DECIMALS.get(unit, 22))
    return np.round(values * scale) / scale + 0.0


def or_none(values: Floats) -> list:
    """Return plain numbers, with None for those that are not finite."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def plain(values: Floats, unit: str = "") -> list[float | None]:
    """Round as published, with None for no number."""
    return or_none(rounded(values, unit))
