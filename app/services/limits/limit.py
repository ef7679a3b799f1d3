"""A limit: how it is written, and which limits make sense."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import permutations
from typing import Self

from app.errors import RefusedError
from app.services.limits.subject import NUMBER, Subject
from app.vocabulary import AGE, LOGARITHMIC, RATIOS

_WRITTEN = re.compile(rf"(\w+(?:@{NUMBER})?)(<=?|>=?|≤|≥)({NUMBER})")
_ASH_C, _BURNING_C = (400.0, 3000.0), (20.0, 3000.0)
_BY_UNIT = {"%": (0.0, 120.0), "wt%": (0.0, 100.0), "Pa·s": (1e-4, 1e15), "MJ/kg": (-3.0, 60.0)}


@dataclass(frozen=True)
class Limit:
    quantity: str
    temperature_c: float | None
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a limit such as ft_c<=1300, and refuse one that no material could be near."""
        match = _WRITTEN.fullmatch(re.sub(r"\s*([<>=≤≥@])\s*", r"\1", text.strip()))
        if not match or not abs(float(match[3])) < 1e30:
            raise RefusedError(
                f'"{text}" is no limit. Write it like "ft_c<=1300" or "viscosity_pa_s@1400<=25".'
            )
        subject = Subject.parse(match[1])
        limit = cls(*subject, "<=" if match[2][0] in "<≤" else ">=", float(match[3]))
        least, most = _sensible_range(subject)
        if not least <= limit.bound <= most:
            span = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
            raise RefusedError(
                f"{limit} makes no sense. Give a value {span} {subject.unit}".strip() + "."
            )
        if subject.quantity == AGE and limit.sign < 0:
            raise RefusedError(f"An analysis has only a longest age. Write {AGE}<={limit.bound:g}.")
        return limit

    @property
    def subject(self) -> Subject:
        return Subject(self.quantity, self.temperature_c)

    @property
    def unit(self) -> str:
        return self.subject.unit

    @property
    def side(self) -> tuple[Subject, str]:
        """A material has one limit on each side of a subject."""
        return self.subject, self.relation

    @property
    def sign(self) -> int:
        """1 for an upper limit, -1 for a lower one."""
        return 1 if self.relation == "<=" else -1

    def __str__(self) -> str:
        return f"{self.subject}{self.relation}{self.bound:.12g}"


def check_compatible(limits: Collection[Limit]) -> None:
    """Refuse a lower limit that is above the upper one."""
    for lower, upper in permutations(limits, 2):
        opposed = lower.subject == upper.subject and lower.sign < 0 < upper.sign
        if opposed and lower.bound > upper.bound:
            raise RefusedError(f"Nothing can meet both {lower} and {upper}. Change one of them.")


def _sensible_range(subject: Subject) -> tuple[float, float]:
    if subject.unit == "°C":
        return _BURNING_C if subject.model == "dtg" else _ASH_C
    if subject.quantity == AGE:
        return 1.0, 36_500.0
    never_negative = subject.quantity in (*LOGARITHMIC, *RATIOS)
    return _BY_UNIT.get(subject.unit, (0.0 if never_negative else -math.inf, math.inf))
