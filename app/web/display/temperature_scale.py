"""A card's melting range and tapping window, on one scale of temperature."""

import math
from dataclasses import dataclass

from app.services.reports.dashboard import Card
from app.vocabulary import MELTING_POINTS

_SPANS = (("melting", "melts", MELTING_POINTS), ("viscosity", "taps", ("tap_c", "t25_c", "t2_5_c")))
# Most slags fit this scale, so that cards can be compared down the page.
_USUAL_C = (1000, 1800)
_STEP_C, _MOST_STEPS = 200, 4


@dataclass(frozen=True)
class Span:
    model: str
    title: str
    low_c: float
    first_c: float
    last_c: float
    high_c: float
    limits_c: list[float]


@dataclass(frozen=True)
class Ruler:
    spans: list[Span]
    ticks_c: range

    def at(self, temperature_c: float) -> float:
        """Return a place in per cent of the width. What lies beyond the scale is at its end."""
        first, last = self.ticks_c[0], self.ticks_c[-1]
        return round(100 * min(max((temperature_c - first) / (last - first), 0), 1), 1)


def ruler_of(card: Card) -> Ruler | None:
    """Return the scale on which a card draws its temperatures."""
    known = {row["quantity"]: row for row in card.rows if row["value"] is not None}
    spans = [
        Span(
            model,
            title,
            first["low"],
            first["value"],
            max(first["value"], last["value"]),
            max(first["high"], last["high"]),
            [each.limit.bound for each in card.verdicts if each.limit.quantity in quantities],
        )
        for model, title, quantities in _SPANS
        if (first := known.get(quantities[0])) and (last := known.get(quantities[-1]))
    ]
    if not spans:
        return None
    ends_c = [*_USUAL_C, *(end for span in spans for end in (span.first_c, span.last_c))]
    start = math.floor(min(ends_c) / _STEP_C) * _STEP_C
    step = math.ceil((max(ends_c) - start) / _MOST_STEPS / _STEP_C) * _STEP_C
    return Ruler(spans, range(start, math.ceil(max(ends_c)) + step, step))
