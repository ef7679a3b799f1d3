"""What the digitizer is told, and what it returns. Light to import."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from app.errors import RefusedError

Method = Literal["auto", "paper"]
Span = tuple[float, float]

MAX_CLICKS = 100
MAX_MENDS = 40
KINDS = ("TG", "DTG", "other")
TEMPERATURE_UNITS = ("degC", "K", "degF")
SECONDS_IN = {"s": 1.0, "min": 60.0, "h": 3600.0}
X_UNITS = (*TEMPERATURE_UNITS, *SECONDS_IN)
MASS_UNITS = ("%", "fraction", "mg", "ug", "g")
RATE_UNITS = tuple(
    f"{mass}/{per}".replace("fraction", "1") for mass in MASS_UNITS for per in X_UNITS
)
Y_UNITS = (*MASS_UNITS, *RATE_UNITS, *TEMPERATURE_UNITS)


@dataclass(frozen=True)
class Mend:
    """Points that a person clicked along a curve, which is redrawn from the first to the last."""

    curve: int
    """Its number, from 1."""
    points: tuple[tuple[float, float], ...]
    """Shares of the picture's width and height, from the top left."""
    is_new: bool = False
    """Whether they lie on a curve that was missed, and that has this one's axes."""

    def __post_init__(self) -> None:
        if not 2 <= len(self.points) <= MAX_CLICKS:
            raise RefusedError(f"Click from 2 to {MAX_CLICKS} points along the curve.")
        if not all(0 <= share <= 1 for point in self.points for share in point):
            raise RefusedError("A point lies outside the picture.")
        if max(x for x, _ in self.points) - min(x for x, _ in self.points) < 0.01:
            raise RefusedError("The points lie above each other. Click further along the curve.")


@dataclass(frozen=True)
class Hints:
    """What a user supplies to correct a reading. Each overrides what the picture seems to say."""

    x_axis: Span | None = None
    """Values at the leftmost and rightmost tick labels; with no labels, at the frame's ends."""
    y_axis: Span | None = None
    """Likewise, at the bottom and the top."""
    y2_axis: Span | None = None
    colour: str | None = None
    """#rrggbb: read only the curves of this colour."""
    region: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom in pixels: read only this part of the picture."""
    kind: str | None = None
    """What the first y axis shows."""
    y2_kind: str | None = None
    x_unit: str | None = None
    y_unit: str | None = None
    y2_unit: str | None = None
    mends: tuple[Mend, ...] = ()

    def __post_init__(self) -> None:
        faults = [
            f'"{value}" is not a known {name}. Use one of: {", ".join(known)}.'
            for name, value, known in (
                ("curve kind", self.kind, KINDS),
                ("curve kind", self.y2_kind, KINDS),
                ("x unit", self.x_unit, X_UNITS),
                ("y unit", self.y_unit, Y_UNITS),
                ("y unit", self.y2_unit, Y_UNITS),
            )
            if value is not None and value not in known
        ]
        faults += [
            f"The {name} axis needs two different, finite values."
            for name, span in (("x", self.x_axis), ("y", self.y_axis), ("second y", self.y2_axis))
            if span and (span[0] == span[1] or not all(map(math.isfinite, span)))
        ]
        if self.colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            faults.append(f'"{self.colour}" is not a colour. Write it like #1f77b4.')
        if self.region:
            left, top, right, bottom = self.region
            if not (0 <= left < right and 0 <= top < bottom):
                faults.append("A region is left, top, right and bottom, in pixels from top left.")
        if len(self.mends) > MAX_MENDS:
            faults.append(
                f"A picture takes up to {MAX_MENDS} mends. Undo some, and use more points."
            )
        if faults:
            raise RefusedError(*faults)

    def to_json(self) -> dict[str, Any]:
        """Return plain values that JSON can hold."""
        mends = [[m.curve, [list(point) for point in m.points], m.is_new] for m in self.mends]
        plain = _to_plain(self) | {"mends": mends or None}
        return {name: value for name, value in plain.items() if value is not None}

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> "Hints":
        mends = [
            Mend(curve, tuple((x, y) for x, y in points), is_new)
            for curve, points, is_new in plain.get("mends", ())
        ]
        return cls(**_from_plain(plain | {"mends": mends}))

    def with_mends_of(self, earlier: "Hints") -> "Hints":
        """Return these hints with earlier mends, unless they choose other curves to read."""
        same = (self.region, self.colour) == (earlier.region, earlier.colour)
        return replace(self, mends=earlier.mends if same else ())


@dataclass(frozen=True)
class Curve:
    """Values are in the units and signs printed on the axes, with any multiplier applied."""

    label: str | None
    kind: str
    x_unit: str | None
    y_unit: str | None
    x: tuple[float, ...]
    """Strictly rising."""
    y: tuple[float, ...]
    colour: str = "#000000"
    y_title: str = ""
    panel: int = 0
    to_pixels: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    """a to f of (column, row) = (a·x + b·y + c, d·x + e·y + f), in the original picture."""
    page: int | None = None
    """Of a PDF, from 1."""


@dataclass(frozen=True)
class Digitized:
    needs_review: bool
    reasons: tuple[str, ...]
    curves: tuple[Curve, ...]
    codes: tuple[str, ...] = ()
    """The code of each reason."""

    @classmethod
    def of_pages(cls, figures: Sequence[tuple[int, "Digitized"]]) -> "Digitized":
        """Return the readings of a PDF's figures, each given with its page, as one."""
        curves: list[Curve] = []
        for page, each in figures:
            first = max((curve.panel + 1 for curve in curves), default=0)
            curves += [replace(c, page=page, panel=first + c.panel) for c in each.curves]
        reasons = tuple(
            f"Figure {number}, page {page}: {reason}"
            for number, (page, each) in enumerate(figures, 1)
            for reason in each.reasons
        )
        codes = tuple(code for _, each in figures for code in each.codes)
        return cls(bool(reasons), reasons, tuple(curves), codes)

    def to_json(self) -> dict[str, Any]:
        """Return plain values that JSON can hold."""
        return {
            "needs_review": self.needs_review,
            "reasons": list(self.reasons),
            "codes": list(self.codes),
            "curves": [_to_plain(curve) for curve in self.curves],
        }

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> "Digitized":
        curves = tuple(Curve(**_from_plain(curve)) for curve in plain["curves"])
        codes = tuple(plain.get("codes", ()))
        return cls(plain["needs_review"], tuple(plain["reasons"]), curves, codes)


def _to_plain(record: Hints | Curve) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def _from_plain(plain: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
