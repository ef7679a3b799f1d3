"""What an ash's melt holds at each temperature: how much is solid, which solids, which liquid."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.ash.melt import CATION_MASS_G_MOL, COMPONENTS, cation_fractions, melt_pct, pct_of_cations
from app.phases.batches import batches
from app.phases.equilibrium import SOLID_SHARES, follow
from app.phases.liquidus import Liquidus, aligned_c, liquidus
from app.phases.model import PhaseModel, shipped_model
from app.phases.solids import END_MEMBERS, PHASE_OF_END_MEMBER, SOLID_OF_PHASE, SOLIDS
from app.phases.system import ALL_PHASES, celsius

# Partial molar volumes per cation near 1400 °C, in the order of `COMPONENTS`. Lange and
# Carmichael (1987), with round figures for P, Mn, B and F.
_LIQUID_CM3_MOL = np.array(
    [26.9, 18.6, 21.1, 13.7, 16.6, 11.5, 23.2, 14.4, 22.9, 32.0, 15.0, 22.0, 7.0, 8.4]
)
_MEMBER_G_MOL = ALL_PHASES.cations @ CATION_MASS_G_MOL
_MEMBER_CM3_MOL = _MEMBER_G_MOL / [member.density_g_cm3 for member in END_MEMBERS]
_SOLID_G_MOL = (
    np.eye(len(SOLIDS))[SOLID_OF_PHASE[PHASE_OF_END_MEMBER]] * _MEMBER_G_MOL[:, None]
).astype(np.float32)
# Even a pure compound freezes over a hair's breadth, so that each temperature has one answer.
_LEAST_STEP_C = 0.01
_MOST_LAST_DROP_C = 200.0


@dataclass(frozen=True)
class Equilibrium:
    """n melts at k temperatures."""

    solid_pct: Floats
    """(n, k), by mass."""
    solid_volume_pct: Floats
    """(n, k)"""
    liquid_pct: Floats
    """(n, k, len(COMPONENTS)): the liquid that remains; where none does, the last there was."""


@dataclass(frozen=True)
class Cooling:
    """n melts at m solid shares from 0 to 100%. Between these, every quantity is linear."""

    liquidus: Liquidus
    solid_pct: Floats
    """(m,), by mass."""
    temperature_c: Floats
    """(n, m), falling from the liquidus. The last, at 100%, is extrapolated."""
    solid_volume_pct: Floats
    """(n, m)"""
    liquid_pct: Floats
    """(n, m, len(COMPONENTS))"""
    solids_pct: Floats
    """(n, m, len(SOLIDS)): each solid's share of the whole mass. The last tenth to freeze is in
    none, nor is liquid that outlasts 400 °C and counts as solid glass."""

    def temperature_at(self, solid_pct: Floats | list[float]) -> Floats:
        """Return (n, k) °C at which the melts hold these k shares of solids, by mass."""
        weights = [np.interp(solid_pct, self.solid_pct, one) for one in np.eye(len(self.solid_pct))]
        return self.temperature_c @ np.array(weights)

    def at(self, temperatures_c: Floats | list[float]) -> Equilibrium:
        """Return the melts at k temperatures: (k,) for all alike, or (n, k)."""
        weights = self._weights(temperatures_c)
        solid_pct = weights @ self.solid_pct
        volume_pct = np.matvec(weights, self.solid_volume_pct)
        # The amounts of the liquid's components are linear, so that mass is conserved.
        weights *= np.maximum(100 - self.solid_pct, 1e-9)
        weights /= weights.sum(axis=2, keepdims=True)
        return Equilibrium(solid_pct, volume_pct, weights @ self.liquid_pct)

    def solids_at(self, temperatures_c: Floats | list[float]) -> Floats:
        """Return (n, k, len(SOLIDS)): each solid's share of the whole mass, in %."""
        return self._weights(temperatures_c) @ self.solids_pct

    def _weights(self, temperatures_c: Floats | list[float]) -> Floats:
        """Return (n, k, m): the weights of linear interpolation between the solid shares."""
        hotter = self.temperature_c[:, None, :-1]
        gaps = hotter - self.temperature_c[:, None, 1:]
        passed = np.clip((hotter - np.asarray(temperatures_c)[..., None]) / gaps, 0, 1)
        return np.abs(np.diff(passed, axis=2, prepend=1, append=0))


def cool(ashes: Ashes, atmosphere: Names | str, model: PhaseModel | None = None) -> Cooling:
    """Cool each ash's melt in equilibrium, in one atmosphere or in one for each."""
    model = model or shipped_model()
    top = liquidus(ashes, atmosphere, model)
    shape = len(ashes), len(SOLID_SHARES) + 1
    temperature_c, volume_pct = np.zeros(shape), np.full(shape, 100.0)
    liquid = np.zeros((*shape, len(COMPONENTS)))
    solids_pct = np.zeros((*shape, len(SOLIDS)), np.float32)
    for rows, phases, x in batches(cation_fractions(melt_pct(ashes, atmosphere))):
        system = model.systems[0].only(phases)
        path = follow(system, x, system.saturation(x).temperature.max(axis=1))
        temperature_c[rows, :-1] = celsius(path.temperature)
        liquid[rows, :-1] = path.liquid @ np.eye(len(COMPONENTS))[phases.components]
        whole_g = x @ CATION_MASS_G_MOL[phases.components, None]
        solids = path.solids @ _SOLID_G_MOL[phases.members]
        solids_pct[rows, :-1] = solids * (100 / whole_g)[:, :, None]
        crystals_cm3 = path.solids @ _MEMBER_CM3_MOL[phases.members].astype(np.float32)
        rest_cm3, rest_g = np.tensordot(
            [_LIQUID_CM3_MOL, CATION_MASS_G_MOL], liquid[rows, :-1].T, 1
        ).mT
        liquid_cm3 = rest_cm3 * np.minimum((1 - SOLID_SHARES) * whole_g / rest_g, 1)
        volume_pct[rows, :-1] = 100 * (1 - liquid_cm3 / (rest_cm3 + crystals_cm3))

    # The last liquid is taken to freeze as fast as that before it.
    solid_pct = np.append(np.round(100 * SOLID_SHARES.astype(float)), 100)
    last_gap, gap_before = np.diff(solid_pct)[[-1, -2]]
    last_drop_c = (temperature_c[:, -3] - temperature_c[:, -2]) * last_gap / gap_before
    temperature_c[:, -1] = temperature_c[:, -2] - np.minimum(last_drop_c, _MOST_LAST_DROP_C)
    liquid[:, -1], solids_pct[:, -1] = liquid[:, -2], solids_pct[:, -2]
    temperature_c[:] = aligned_c(np.minimum.accumulate(temperature_c, axis=1), top.temperature_c)
    temperature_c -= _LEAST_STEP_C * np.arange(shape[1])
    return Cooling(top, solid_pct, temperature_c, volume_pct, pct_of_cations(liquid), solids_pct)
