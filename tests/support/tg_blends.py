"""Simulated blends of real fuels, at the seven shares of the paper.

The interactions are written as kinetics and as fixed bumps, not in the terms of any method.
The model is given one replicate of each fuel, and each blend is made from one of the others.
"""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.intake.tg.read import read_tg_run
from app.thermal.data import BlendData, MeasuredBlend, Ramp
from tests.support.needs import SHARED_DATA

SHARES = (0.05, 0.07, 0.10, 0.15, 0.20, 0.30, 0.50)
PAIRS = (("cellulose", "dig"), ("wood_umet", "dig"), ("dig", "wood_uq"), ("wood_uq", "cellulose"))
"""The main fuel, and the one added to it."""
RATE_C_MIN = 10.0
_AXIS_C = np.arange(20, 950, 0.5)
_KELVIN = 273.15

Interaction = Callable[[Floats, Floats, float], Floats]
"""From the masses of the main and the added fuel, and the added share, to the blend's mass."""


@cache
def real_run(name: str, folder: Path = SHARED_DATA) -> Ramp:
    return read_tg_run(name, (folder / "tg_runs" / f"{name}.csv").read_bytes()).ramp


def _slowed(mass: Floats, shift_c: float) -> Floats:
    """Scale every activation energy above drying, so that a peak at 350 °C moves by `shift_c`."""
    factor = 1 + shift_c / (350 + _KELVIN) / (1 + np.exp((150 - _AXIS_C) / 25))
    return np.interp(_AXIS_C, (_AXIS_C + _KELVIN) * factor - _KELVIN, mass)


def _spread(mass: Floats, width_c: float) -> Floats:
    """Give the particles a skewed distribution of delays, as uneven contact would."""
    delays_c = np.random.default_rng(0).gamma(3, width_c / np.sqrt(3), 400) - width_c
    return np.mean([np.interp(_AXIS_C - delay, _AXIS_C, mass) for delay in delays_c], axis=0)


def _none(main: Floats, added: Floats, p: float) -> Floats:
    return (1 - p) * main + p * added


def _additive(main: Floats, added: Floats, p: float) -> Floats:
    """Part of the char burns early, in a bump of its own at 390 °C."""
    char = main[_AXIS_C == 420] - main[-1]
    left = ((main - main[-1]) / char).clip(0, 1)
    bump = 1 / (1 + np.exp((_AXIS_C - 390) / 12))
    return _none(main, added, p) + 1.6 * p**0.7 * (1 - p) * char * (bump - left)


def _shift(main: Floats, added: Floats, p: float) -> Floats:
    """The main fuel is delayed, by 55 °C at 50%, and the added one is hastened."""
    return _none(_slowed(main, 55 * (2 * p) ** 0.75), _slowed(added, -20 * (1 - p)), p)


def _broadening(main: Floats, added: Floats, p: float) -> Floats:
    return _spread(_none(main, added, p), 40 * np.sqrt(p * (1 - p)))


def _saturating(main: Floats, added: Floats, p: float) -> Floats:
    """Most of the effect is there at 5%, as in the paper's Table 3."""
    covered = 1 - np.exp(-p / 0.05)
    return _none(_spread(_slowed(main, 35 * covered), 8 * covered), added, p)


def _turning(main: Floats, added: Floats, p: float) -> Floats:
    """The delay is largest at 25%, and then falls again."""
    return _slowed(_none(main, added, p), 40 * np.sin(np.pi * np.sqrt(p)))


INTERACTIONS: dict[str, Interaction] = {
    "none": _none,
    "additive": _additive,
    "peak shift": _shift,
    "peak broadening": _broadening,
    "saturating": _saturating,
    "shift that turns back": _turning,
}


def simulated(
    pair: tuple[str, str],
    kind: str,
    seed: int = 0,
    shares: Iterable[float] = SHARES,
    folder: Path = SHARED_DATA,
) -> BlendData:
    rng = np.random.default_rng([seed, *"".join(pair).encode()])
    orders = [[real_run(f"{fuel}_r{n + 1}", folder) for n in rng.permutation(3)] for fuel in pair]
    pure = tuple((order[0],) for order in orders)
    blends = []
    for p in shares:
        parts = [order[rng.integers(1, 3)] for order in orders]
        masses = [np.interp(_AXIS_C, part.temperature_c, part.mass_pct) for part in parts]
        covered = (max(part.temperature_c[0] for part in parts) <= _AXIS_C) & (
            min(part.temperature_c[-1] for part in parts) >= _AXIS_C
        )
        mass = INTERACTIONS[kind](masses[0], masses[1], p)
        run = Ramp(_AXIS_C[covered], mass[covered], RATE_C_MIN)
        blends.append(MeasuredBlend(np.array([1 - p, p]), (run,), pure))
    return BlendData(pair, pure, tuple(blends), "oxidizing", RATE_C_MIN)
