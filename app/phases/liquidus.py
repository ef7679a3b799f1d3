"""The liquidus of an ash's melt, its first solid, and how well it is known."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints, Names
from app.ash.composition import Ashes, spread_from_doubt
from app.ash.melt import IGNORED, cation_fractions, ignored_pct, melt_pct
from app.phases.batches import batches
from app.phases.model import PhaseModel, shipped_model
from app.phases.solids import SOLID_OF_PHASE, SOLIDS
from app.phases.system import System, celsius

_LOWEST_SATURATION_C = 0.0
# Chosen so that 90% intervals hold 90% of the melts of held-out sources; see benchmarks/phases.py.
_LEAST_STD_C, _STD_PER_DISAGREEMENT = 25.0, 1.9
# Judged, not fitted: what one wt% that the melt lacks may do. Some oxides form solids of their own.
_STD_C_PER_PCT = {"SO3": 2.0, "Cl": 3.0, "Cr2O3": 60.0, "ZrO2": 20.0, "SnO2": 20.0, "NiO": 20.0}
_STD_C_PER_IGNORED_PCT = np.array([_STD_C_PER_PCT.get(name, 8.0) for name in IGNORED])
_STD_C_PER_UNREPORTED_PCT = 1.5
_FIRST_PHASE_OF_SOLID = np.searchsorted(SOLID_OF_PHASE, np.arange(len(SOLIDS)))


@dataclass(frozen=True)
class Liquidus:
    """Where the last solid of each of n melts dissolves."""

    temperature_c: Floats
    std_c: Floats
    """With what unmeasured oxides, ignored ones and an unknown atmosphere add."""
    saturation_c: Floats
    """(n, len(SOLIDS)): where each solid would form if no other did; at least 0 °C."""

    @property
    def first_solid(self) -> Names:
        """Return the name of the solid that forms first on cooling."""
        return np.array(SOLIDS)[self.saturation_c.argmax(axis=1)]


def liquidus(ashes: Ashes, atmosphere: Names | str, model: PhaseModel | None = None) -> Liquidus:
    """Return the liquidus of each ash, in one atmosphere or in one for each."""
    systems = (model or shipped_model()).systems
    atmospheres = np.broadcast_to(atmosphere, len(ashes))
    cations = cation_fractions(melt_pct(ashes, atmospheres))
    saturation = np.array([_saturation(system, cations) for system in systems])
    each_c = celsius(saturation.max(axis=2))
    own_c, mean_c = each_c[0], each_c.mean(axis=0)

    def altered_c(altered: Ashes, rows: Ints, gas: Names | str | None = None) -> Floats:
        melts = melt_pct(altered, atmospheres[rows] if gas is None else gas)
        return celsius(_saturation(systems[0], cation_fractions(melts)).max(axis=1))

    # Ferric iron in an unknown atmosphere may as well be ferrous.
    unknown, by_iron = np.flatnonzero(atmospheres == "unknown"), np.zeros(len(ashes))
    by_iron[unknown] = (altered_c(ashes[unknown], unknown, "reducing") - own_c[unknown]) / 2
    variance = (
        (_LEAST_STD_C + _STD_PER_DISAGREEMENT * each_c.std(axis=0)) ** 2
        + spread_from_doubt(ashes, own_c, altered_c) ** 2
        + by_iron**2
        + (ignored_pct(ashes) @ _STD_C_PER_IGNORED_PCT) ** 2
        + (ashes.unreported_pct * _STD_C_PER_UNREPORTED_PCT) ** 2
    )
    by_solid = np.maximum.reduceat(celsius(saturation.mean(axis=0)), _FIRST_PHASE_OF_SOLID, axis=1)
    by_solid = np.maximum(aligned_c(by_solid, mean_c), _LOWEST_SATURATION_C)
    return Liquidus(mean_c, np.sqrt(variance), by_solid)


def aligned_c(temperatures_c: Floats, liquidus_c: Floats) -> Floats:
    """Return the temperatures, moved so that each row's highest is the given liquidus.

    The move fades below the liquidus, slowly enough to keep the temperatures in order.
    """
    highest = temperatures_c.max(axis=1, keepdims=True)
    move = liquidus_c[:, None] - highest
    return temperatures_c + move * np.exp((temperatures_c - highest) / (300 + np.abs(move)))


def _saturation(system: System, cations: Floats) -> Floats:
    """Return (n, phases) in kK. A phase that lacks a component stands at absolute zero."""
    saturation = np.zeros((len(cations), len(SOLID_OF_PHASE)), np.float32)
    for rows, phases, x in batches(cations):
        saturation[rows[:, None], phases.places] = system.only(phases).saturation(x).temperature
    return saturation
