"""A liquid with its solids, and the temperature at which each solid saturates it.

Energies are per cation and in units of R, temperatures are in kK, and numbers are single precision.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.phases.liquid import Liquid
from app.phases.solids import FORMULA_CATIONS, MIXING_SITES, PHASE_OF_END_MEMBER

_TRACE = 1e-6
_NEWTON_STEPS = 3
# An end-member that no cooling would saturate is given a saturation near absolute zero.
_LEAST_HEAT = 0.02


class Phases:
    """The phases that some components can form: first the solutions, then the compounds."""

    def __init__(self, components: Bools) -> None:
        self.components = components
        self.members: Ints = np.flatnonzero(~FORMULA_CATIONS[:, ~components].any(axis=1))
        """Places in `END_MEMBERS`."""
        self.places, first, self.of_member = np.unique(
            PHASE_OF_END_MEMBER[self.members], return_index=True, return_inverse=True
        )
        cations = FORMULA_CATIONS[self.members][:, components]
        self.cations = (cations / cations.sum(axis=1, keepdims=True)).astype(np.float32)
        self.solutions = int((np.bincount(PHASE_OF_END_MEMBER)[self.places] > 1).sum())
        self.mixed = int((self.of_member < self.solutions).sum())
        """How many end-members belong to solutions."""
        self.starts = first[: self.solutions]
        self.membership = np.eye(self.solutions, dtype=np.float32)[self.of_member[: self.mixed]]
        self.sites = MIXING_SITES[self.places[: self.solutions]].astype(np.float32)
        self.member_sites = self.membership @ self.sites

    def totals(self, of_members: Floats) -> Floats:
        """Return, for each phase, the sum over its end-members."""
        summed = of_members[:, : self.mixed] @ self.membership
        return np.concatenate([summed, of_members[:, self.mixed :]], axis=1)

    def shared_out(self, of_phases: Floats, shares: Floats) -> Floats:
        """Return each end-member's part of its phase's value, given the shares in the solutions."""
        parts = (of_phases[:, : self.solutions] @ self.membership.T) * shares
        return np.concatenate([parts, of_phases[:, self.solutions :]], axis=1)

    def mix(self, drive: Floats) -> tuple[Floats, Floats]:
        """Return each solution's driving force and its end-members' shares, from their own."""
        activity = np.exp(np.clip(drive / self.member_sites, -40, 40))
        total = activity @ self.membership
        return self.sites * np.log(total), activity / (total @ self.membership.T)


@cache
def phases_of(components: tuple[bool, ...]) -> Phases:
    """Return the phases of the components that are marked."""
    return Phases(np.array(components))


ALL_PHASES = phases_of((True,) * FORMULA_CATIONS.shape[1])


@dataclass(frozen=True)
class Saturation:
    """Where each phase would first form in n melts, if no other did."""

    temperature: Floats
    """(n, phases)"""
    shares: Floats
    """(n, end-members of solutions): the make-up of the first crystal."""
    heat: Floats
    """(n, end-members): the heat that each takes to dissolve in the melt."""


@dataclass(frozen=True)
class System:
    """One fit of the thermodynamic model. An end-member's Gibbs energy is enthalpy − T·entropy."""

    liquid: Liquid
    enthalpy: Floats
    entropy: Floats
    phases: Phases = ALL_PHASES

    def only(self, phases: Phases) -> Self:
        """Return the part of the whole system that these phases and their components make."""
        liquid, members = self.liquid.only(phases.components), phases.members
        return type(self)(liquid, self.enthalpy[members], self.entropy[members], phases)

    def saturation(self, x: Floats) -> Saturation:
        """Return where each phase saturates melts of these cation fractions."""
        phases, mixed = self.phases, self.phases.mixed
        enthalpy, log_activity = self.liquid.potentials(x)
        heat = np.maximum(enthalpy @ phases.cations.T - self.enthalpy, _LEAST_HEAT)
        entropy = -self.entropy - log_activity @ phases.cations.T
        alone = heat / entropy
        # A solution forms before any of its end-members would. Its driving force is convex in 1/T.
        coldness = 1 / np.maximum.reduceat(alone[:, :mixed], phases.starts, axis=1)
        for _ in range(_NEWTON_STEPS):
            drive = (coldness @ phases.membership.T) * heat[:, :mixed] - entropy[:, :mixed]
            excess, shares = phases.mix(drive)
            coldness -= excess / ((shares * heat[:, :mixed]) @ phases.membership)
        return Saturation(np.concatenate([1 / coldness, alone[:, mixed:]], axis=1), shares, heat)


def with_traces(cations: Floats) -> Floats:
    """Return cation fractions with a trace of every component, so that each has a logarithm."""
    traced = cations + _TRACE
    return (traced / traced.sum(axis=1, keepdims=True)).astype(np.float32)


def kilokelvin(temperature_c: Floats) -> Floats:
    """Convert from °C."""
    return (temperature_c + 273.15) / 1000


def celsius(temperature_kk: Floats) -> Floats:
    """Convert from kK, to double precision."""
    return 1000 * temperature_kk.astype(float) - 273.15
