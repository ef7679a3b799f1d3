"""What a limit or an aim may name: a predicted quantity, or a figure of the feed itself."""

import re
from typing import NamedTuple

from app.errors import RefusedError
from app.readable import suggestion
from app.vocabulary import AGE, CURVES, FEED_UNITS, UNITS

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

MODEL_OF = {quantity: model for model, units in UNITS.items() for quantity in units}
FEED_CARRIER = "melting"
"""The model beside whose predictions the feed's figures are published."""


class Subject(NamedTuple):
    """A single value, or one point of a curve."""

    quantity: str
    temperature_c: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Subject":
        """Read a name such as ft_c, or a point of a curve such as viscosity_pa_s@1400."""
        typed, _, at = text.replace(" ", "").lower().partition("@")
        known = [*MODEL_OF, *FEED_UNITS, AGE]
        if (name := {each.lower(): each for each in known}.get(typed)) is None:
            raise RefusedError(
                f'"{typed}" is no quantity.{suggestion(typed, known)}'
                f" Choose from {', '.join(known)}."
            )
        if name in CURVES and not (re.fullmatch(NUMBER, at) and 0 < float(at) < 3000):
            raise RefusedError(f"{name} is a curve. Give a temperature in °C: {name}@1400.")
        if at and name not in CURVES:
            raise RefusedError(f"{name} is a single value, so it takes no @temperature.")
        return cls(name, float(at) if at else None)

    def __str__(self) -> str:
        return self.quantity + ("" if self.temperature_c is None else f"@{self.temperature_c:g}")

    @property
    def model(self) -> str | None:
        """The model that predicts it; None for a figure of the feed."""
        return MODEL_OF.get(self.quantity)

    @property
    def unit(self) -> str:
        return UNITS[self.model][self.quantity] if self.model else FEED_UNITS.get(self.quantity, "")
