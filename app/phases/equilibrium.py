"""Follow melts down from the liquidus, in equilibrium with their solids.

The unknown is the temperature at a given solid share, not the reverse: the share jumps at a
eutectic, while the temperature is continuous in both share and composition.

Each share is solved from the one before by a smoothing Newton method (Chen and Harker 1993). A
phase's amount times its undersaturation is held at a small barrier, in place of zero.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from app.arrays import Bools, Floats
from app.ash.melt import CATION_MASS_G_MOL
from app.phases.system import System

SOLID_SHARES = np.array([0, 2, 6, 12, 20, 30, 40, 50, 62, 75, 90], dtype=np.float32) / 100
"""By mass."""

_BARRIER = 4e-4
_TOLERANCE = 0.01
_MOST_STEPS = 40
# How far one step may carry an amount or an undersaturation past zero, and change 1/T.
_OVERSHOOT, _MOST_COOLING = 0.03, 0.15
# At 400 °C, cooling stops: the liquid that is left is a glass.
_MOST_COLDNESS = np.float32(1 / 0.673)
_LEAST_AMOUNT, _LEAST_SCARCITY, _LEAST_FREEZING = 1e-20, 0.3, 0.01


@dataclass(frozen=True)
class Path:
    """n melts at each of `SOLID_SHARES`. Amounts are moles of cations in one mole of the whole."""

    temperature: Floats
    """(n, shares), in kK."""
    liquid: Floats
    """(n, shares, components)"""
    solids: Floats
    """(n, shares, end-members)"""


@dataclass
class _State:
    """The melts that are still being solved."""

    bulk: Floats
    capacity: Floats
    """The most of each phase that the melt could yield, roughly. It scales the barrier."""
    liquid: Floats
    coldness: Floats
    """1/T."""
    amount: Floats
    undersaturation: Floats

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))


def follow(system: System, x: Floats, liquidus: Floats) -> Path:
    """Return the paths of melts with these cation fractions. The liquid must be convex."""
    solver = _Solver(system)
    state = solver.start(x, liquidus)
    count, shares = len(x), len(SOLID_SHARES)
    path = Path(
        np.repeat(liquidus[:, None], shares, axis=1),
        np.repeat(x[:, None], shares, axis=1),
        np.zeros((count, shares, len(system.enthalpy)), np.float32),
    )
    rows, node, steps = np.arange(count), np.ones(count, np.intp), np.zeros(count, np.intp)
    while len(rows):
        error, mixture = solver.step(state, SOLID_SHARES[node])
        steps += 1
        done = (error < _TOLERANCE) | (steps >= _MOST_STEPS)
        if not done.any():
            continue
        at = rows[done], node[done]
        path.temperature[at] = 1 / state.coldness[done]
        path.liquid[at] = state.liquid[done]
        path.solids[at] = system.phases.shared_out(state.amount[done], mixture[done])
        node += done
        steps[done] = 0
        if not (going := node < shares).all():
            state, rows, node, steps = state[going], rows[going], node[going], steps[going]
    return path


class _Solver:
    def __init__(self, system: System) -> None:
        self._system, self._phases = system, system.phases
        cations = system.phases.cations
        self._mass = CATION_MASS_G_MOL[system.phases.components].astype(np.float32)
        # An end-member's driving force is this times (potentials over T, 1/T), plus its entropy.
        self._content = np.column_stack([cations, -system.enthalpy])
        self._products = _row_products(cations, self._content)
        self._by_solution = _row_products(
            system.phases.membership, self._content[: system.phases.mixed]
        )

    def start(self, x: Floats, liquidus: Floats) -> _State:
        """Return a first guess, at the liquidus."""
        capacity = self._phases.totals(1 / ((1 / x) @ self._phases.cations.T))
        coldness = np.minimum(1 / liquidus, _MOST_COLDNESS)
        under = np.maximum(-self._drives(x, coldness)[0], 0) + _BARRIER
        amount = _BARRIER * SOLID_SHARES[1] * capacity / under
        return _State(x, capacity, x.copy(), coldness, amount, under)

    def step(self, state: _State, solid_share: Floats) -> tuple[Floats, Floats]:
        """Take one Newton step in place. Return its size, and the make-up of the solutions."""
        phases, size = self._phases, len(self._mass)
        x = state.liquid / state.liquid.sum(axis=1, keepdims=True)
        drive, mixture, enthalpy = self._drives(x, state.coldness)
        barrier = _BARRIER * solid_share[:, None]
        stiffness = state.amount / state.undersaturation
        # The amounts that the phases would take if the liquid and the temperature stood still.
        standing = state.amount + barrier * state.capacity / state.undersaturation
        standing += stiffness * drive

        # Balance each component: at this temperature, and for a unit rise in 1/T.
        curvature = self._system.liquid.curvature(x, state.coldness)
        uptake = self._uptake(state.amount, stiffness, mixture)
        matrix = uptake[:, :, :size] @ curvature
        matrix.reshape(len(x), -1)[:, :: size + 1] += state.liquid
        lacking = state.bulk - state.liquid - phases.shared_out(standing, mixture) @ phases.cations
        released = -np.matvec(uptake[:, :, :size], enthalpy) - uptake[:, :, size]
        both = np.linalg.solve(matrix, np.stack([lacking, released], axis=2))
        # Cool while too much is liquid, even where a reaction melts some solid on cooling.
        gained, per_cooling = np.vecmat(state.liquid * self._mass, both).T
        excess = (state.liquid - (1 - solid_share[:, None]) * state.bulk) @ self._mass + gained
        cooling = excess / np.maximum(np.abs(per_cooling), _LEAST_FREEZING)
        cooling = np.minimum(cooling, _MOST_COLDNESS - state.coldness)
        logs = both[:, :, 0] + cooling[:, None] * both[:, :, 1]

        potentials = np.matvec(curvature, logs) + cooling[:, None] * enthalpy
        gain = np.column_stack([potentials, cooling]) @ self._content.T
        favoured = gain[:, : phases.mixed].copy()
        gain[:, : phases.mixed] *= mixture
        gain = phases.totals(gain)
        favoured -= gain[:, : phases.solutions] @ phases.membership.T
        mixture *= np.maximum(1 + favoured / phases.member_sites, 0)
        less_solid = state.amount - standing - stiffness * gain
        nearer = state.undersaturation + drive + gain
        return _advance(state, logs, cooling, less_solid, nearer, barrier), mixture

    def _drives(self, x: Floats, coldness: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the phases' driving forces, the solutions' make-up and the partial enthalpies."""
        enthalpy, log_activity = self._system.liquid.potentials(x)
        potentials = np.column_stack([log_activity + coldness[:, None] * enthalpy, coldness])
        drive = potentials @ self._content.T + self._system.entropy
        of_solutions, mixture = self._phases.mix(drive[:, : self._phases.mixed])
        return np.hstack([of_solutions, drive[:, self._phases.mixed :]]), mixture, enthalpy

    def _uptake(self, amount: Floats, stiffness: Floats, mixture: Floats) -> Floats:
        """Return how the solids' hold on each component grows with each potential and with 1/T."""
        solutions, size = self._phases.solutions, len(self._mass)
        exchange = amount[:, :solutions] / self._phases.sites
        weights = self._phases.shared_out(np.hstack([exchange, stiffness[:, solutions:]]), mixture)
        uptake = (weights @ self._products).reshape(-1, size, size + 1)
        content = (mixture @ self._by_solution).reshape(-1, solutions, size + 1)
        growth = content * (stiffness[:, :solutions] - exchange)[:, :, None]
        uptake += growth[:, :, :size].mT @ content
        return uptake


def _advance(
    state: _State,
    logs: Floats,
    cooling: Floats,
    less_solid: Floats,
    nearer: Floats,
    barrier: Floats,
) -> Floats:
    """Apply as much of a Newton step as is safe, and return how far from solved it leaves each."""
    cooling = cooling / state.coldness
    filled, less_filled = state.amount / state.capacity, less_solid / state.capacity
    too_far = np.maximum(
        nearer / (state.undersaturation + _OVERSHOOT), less_filled / (filled + _OVERSHOOT)
    ).max(axis=1)
    # A component that the solids have nearly used up may change by a greater factor.
    scarcity = np.clip(np.sqrt(state.liquid / state.bulk), _LEAST_SCARCITY, 1)
    liquid_step = np.maximum(np.abs(logs * scarcity).max(axis=1), np.abs(cooling) / _MOST_COOLING)
    part = 1 / np.maximum(np.maximum(too_far, liquid_step), 1)[:, None]
    filled -= part * less_filled

    # Return to the curve on which filled · undersaturation = barrier, keeping their difference.
    difference = filled - (state.undersaturation - part * nearer)
    larger = (np.abs(difference) + np.sqrt(difference * difference + 4 * barrier)) / 2
    on_curve = barrier / larger + np.maximum(difference, 0)
    off_curve = np.abs(on_curve - filled).max(axis=1)
    state.amount, state.undersaturation = on_curve * state.capacity, barrier / on_curve
    state.liquid *= np.exp(np.minimum(part * logs, 0)) + np.maximum(part * logs, 0)
    state.liquid = np.maximum(state.liquid, _LEAST_AMOUNT)
    state.coldness = state.coldness * (1 + part[:, 0] * cooling)
    return np.maximum(np.maximum(liquid_step / 3, 20 * off_curve), 1 - part[:, 0])


def _row_products(a: Floats, b: Floats) -> Floats:
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
