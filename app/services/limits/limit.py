"""Limits on predicted quantities: how they are written, and how a prediction stands to one."""

import math
import re
from dataclasses import dataclass
from typing import Self

from app.errors import RefusedError
from app.readable import readable, suggestion
from app.vocabulary import CURVES, RATIOS, UNITS

MODEL_OF = {quantity: model for model, units in UNITS.items() for quantity in units}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WRITTEN = re.compile(rf"(\w+)(?:@({_NUMBER}))?(<=?|>=?|≤|≥)({_NUMBER})")


def parse_quantity(text: str, also: tuple[str, ...] = ()) -> tuple[str, float | None]:
    """A name such as ft_c, or a point of a curve such as viscosity_pa_s@1400."""
    name, _, at = text.replace(" ", "").lower().partition("@")
    known = [*MODEL_OF, *RATIOS, *also]
    if name not in known:
        raise RefusedError(
            f'"{name}" is no quantity.{suggestion(name, known)} Choose from {", ".join(known)}.'
        )
    if name in CURVES and not (re.fullmatch(_NUMBER, at) and 0 < float(at) < 3000):
        raise RefusedError(f"{name} is a curve. Give a temperature in °C: {name}@1400.")
    if at and name not in CURVES:
        raise RefusedError(f"{name} is a single value, so it takes no @temperature.")
    return name, float(at) if at else None


@dataclass(frozen=True)
class Limit:
    quantity: str
    temperature_c: float | None
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str, also: tuple[str, ...] = ()) -> Self:
        match = _WRITTEN.fullmatch(re.sub(r"\s*([<>=≤≥@])\s*", r"\1", text.strip()))
        if not match or not abs(float(match[4])) < 1e30:
            raise RefusedError(
                f'"{text}" is no limit. Write it like "ft_c<=1300" or "viscosity_pa_s@1400<=25".'
            )
        quantity = parse_quantity("@".join(filter(None, match.group(1, 2))), also)
        return cls(*quantity, "<=" if match[3][0] in "<≤" else ">=", float(match[4]))

    @property
    def subject(self) -> str:
        return self.quantity + ("" if self.temperature_c is None else f"@{self.temperature_c:g}")

    @property
    def sign(self) -> int:
        """1 for an upper limit, -1 for a lower one."""
        return 1 if self.relation == "<=" else -1

    def __str__(self) -> str:
        return f"{self.subject}{self.relation}{self.bound:g}"

    def status(self, value: float | None, low: float | None, high: float | None) -> str:
        """With no number, nothing shows that the limit holds."""
        if value is None or low is None or high is None or math.isnan(value):
            return "may_break"
        if self.sign * (value - self.bound) > 0:
            return "breaks"
        worst = high if self.sign > 0 else low
        return "may_break" if self.sign * (worst - self.bound) > 0 else "within"

    def sentence(self, status: str) -> str:
        verb = {"breaks": "Breaks", "may_break": "May break"}.get(status)
        bound = f"{'at most' if self.sign > 0 else 'at least'} {readable(self.bound)}"
        return f"{verb} the plant's limit: {self.subject} {bound}." if verb else ""
