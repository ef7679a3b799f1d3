"""The temperature at which runs reach each conversion."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import KELVIN

LEVELS = np.linspace(0, 1, 201)
_STEP_C = 0.25


@dataclass(frozen=True)
class Conversions:
    """One material at m heating rates."""

    rates_c_min: Floats
    """(m,), rising."""
    temperature_k: Floats
    """(m, len(LEVELS)), rising along each row."""

    def at(self, conversion: Floats) -> Floats:
        """Return the (m, n) temperatures in kelvin at n conversions."""
        return np.array([np.interp(conversion, LEVELS, row) for row in self.temperature_k])

    def neighbours(self) -> list["Conversions"]:
        """Return each pair of neighbouring rates."""
        pairs = (slice(n, n + 2) for n in range(len(self.rates_c_min) - 1))
        return [Conversions(self.rates_c_min[pair], self.temperature_k[pair]) for pair in pairs]


def temperatures_k(temperature_c: Floats, conversion: Floats) -> Floats:
    """Return the temperature at each of `LEVELS` in one run.

    It is the start plus the degrees spent below the level, which noise cannot make ambiguous.
    """
    even_c = np.arange(temperature_c[0], temperature_c[-1], _STEP_C)
    rising = np.sort(np.interp(even_c, temperature_c, conversion))
    return np.interp(LEVELS, rising, even_c) + KELVIN + 1e-4 * LEVELS
