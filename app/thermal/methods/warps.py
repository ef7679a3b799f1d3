"""Move, stretch and blur each fuel's curve along the temperature axis, and fit that to blends.

A fuel's warp is a row of numbers, each in units of its expected size: a shift, a stretch of the
whole curve, stretches of its parts, and last a blur.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from app.arrays import Floats
from app.kinetics.rate_series import halved
from app.thermal.characteristics import DRYING_ENDS_C
from app.thermal.curves import STEP_C, blurred

_SHIFT_C, _STRETCH, _LOCAL_STRETCH, _BLUR_C = 30.0, 0.2, 0.12, 12.0
_PARTS = np.array([0.05, 0.3, 0.55, 0.8, 0.95])
"""The centres of the parts that stretch, as fractions of the fuel's loss."""
_DRYING_STAYS_C = (60.0, 240.0)
_BLUR_LADDER_C = np.array([0.0, 3.0, 6.0, 10.0, 15.0, 22.0, 32.0, 48.0])
_TRIED_SHIFTS = np.linspace(-3, 3, 25)
# The fit compares blurred curves first, which overlap even when their peaks are apart.
_VIEWS_C = (10.0, 10.0, 10.0, 5.0, 5.0, 2.5, 2.5, 2.5)
_MISFIT = 0.03
"""What a warp of the expected size must explain, as a part of the DTG curve."""


@dataclass(frozen=True)
class WarpableFuels:
    """k pure curves, ready to be warped: the same for every blend, or its own for each of n."""

    grid_c: Floats
    ladders: Floats
    """(n or 1, k, blurs, points): each curve ever more blurred, on a finer grid."""
    modes: Floats
    """(k, m, T): the displacements in °C that a warp's numbers stand for."""

    @classmethod
    def of(cls, grid_c: Floats, pure: Floats, curves: Floats) -> "WarpableFuels":
        """Prepare (n or 1, k, T) curves, with the modes of the (k, T) current ones."""
        if (curves == curves[:1]).all():
            curves = curves[:1]
        ladders = np.stack([curves, *(blurred(curves, c) for c in _BLUR_LADDER_C[1:])], axis=2)
        modes = np.array([_modes(grid_c, curve) for curve in pure])
        return cls(grid_c, halved(halved(ladders)), modes)

    def mix(self, shares: Floats, warps: Floats) -> Floats:
        """Return (n, T) masses for (n, k) shares and (n, k, m + 1) warps."""
        curves = [self.warped(fuel, warps[:, fuel])[0] for fuel in range(len(self.modes))]
        return np.einsum("nk,knt->nt", shares, curves)

    def warped(self, fuel: int, warps: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the (n, T) mass, its change with more blur, and where each point came from."""
        grid_c, ladders = self.grid_c, self.ladders[:, fuel]
        displaced_c = grid_c + warps[:, :-1] @ self.modes[fuel]
        spacing_c = np.diff(displaced_c, axis=1).clip(min=0.2 * STEP_C)
        moved_c = np.cumsum(np.c_[displaced_c[:, 0], spacing_c], axis=1)
        origins_c = np.array([np.interp(grid_c, row, grid_c) for row in moved_c])

        blur_c = (warps[:, -1] * _BLUR_C).clip(0, _BLUR_LADDER_C[-1])
        rung = np.searchsorted(_BLUR_LADDER_C[1:-1], blur_c, side="right")
        position = (origins_c - grid_c[0]) / np.ptp(grid_c) * (ladders.shape[-1] - 1)
        left = position.astype(int).clip(0, ladders.shape[-1] - 2)
        rows = np.arange(len(warps)) % len(ladders)

        def at(rung: np.ndarray) -> Floats:
            flat = left + ((rows * ladders.shape[1] + rung) * ladders.shape[2])[:, None]
            below = ladders.take(flat)
            return below + (position - left) * (ladders.take(flat + 1) - below)

        sharper = at(rung)
        per_c = (at(rung + 1) - sharper) / np.diff(_BLUR_LADDER_C)[rung, None]
        return (
            sharper + (blur_c - _BLUR_LADDER_C[rung])[:, None] * per_c,
            per_c * _BLUR_C,
            origins_c,
        )

    def reach_c(self, fuel: int, warps: Floats) -> Floats:
        """Return how far each warp moves the fuel's loss, in columns whose squares add up."""
        losses = np.abs(np.gradient(self.ladders[0, fuel, 0, ::4])) + 1e-12
        moves_c = (warps[:, :-1] @ self.modes[fuel]) * np.sqrt(losses / losses.sum())
        return np.c_[moves_c, warps[:, -1] * _BLUR_C]


def _modes(grid_c: Floats, pure: Floats) -> Floats:
    losses = -np.diff(pure, prepend=pure[0]) * (grid_c > DRYING_ENDS_C[0])
    progress = np.cumsum(losses.clip(min=0) + 1e-9)
    centres_c = np.interp(_PARTS, progress / progress[-1], grid_c)
    knots_c = np.r_[centres_c[0] - 60, centres_c, centres_c[-1] + 60]
    parts = np.array([np.interp(grid_c, knots_c, row) for row in np.eye(len(knots_c))[1:-1]])
    stretches = np.cumsum(np.vstack([_STRETCH * parts.sum(0), _LOCAL_STRETCH * parts]), 1) * STEP_C
    stretches -= stretches[:, [np.abs(grid_c - np.median(centres_c)).argmin()]]
    free = np.interp(grid_c, _DRYING_STAYS_C, [0, 1])
    return np.vstack([np.full(len(grid_c), _SHIFT_C), stretches]) * free


def _seen(tg_pct: Floats, view_c: float) -> Floats:
    """The blurred slope of curves, at as many temperatures as it has detail."""
    return blurred(np.diff(tg_pct, axis=-1), view_c)[..., :: int(view_c / STEP_C)]


def fit_warps(fuels: WarpableFuels, shares: Floats, measured: Floats) -> Floats:
    """Fit (b, k, m + 1) warps to (b, T) blends, by damped Gauss–Newton steps on all at once."""
    warps = np.zeros((*shares.shape, fuels.modes.shape[1] + 1))
    warps[:, :, 0] = _best_shifts(fuels, shares, measured)
    identity, damping = np.eye(warps[0].size), np.ones(len(warps))
    mix, jacobian = _linearised(fuels, shares, warps)
    for view_c in _VIEWS_C:
        size = _tolerance(_seen(measured, view_c))
        errors = _seen(measured - mix, view_c) / size
        slopes = _seen(jacobian, view_c) / size[:, None]
        normal = slopes @ slopes.transpose(0, 2, 1) + (1 + damping)[:, None, None] * identity
        pull = slopes @ errors[:, :, None] - warps.reshape(len(warps), -1, 1)
        tried = warps + np.linalg.solve(normal, pull).reshape(warps.shape)
        tried[:, :, -1] = tried[:, :, -1].clip(min=0)
        new_mix, new_jacobian = _linearised(fuels, shares, tried)
        better = _cost(_seen(measured - new_mix, view_c) / size, tried) < _cost(errors, warps)
        for old, new in ((warps, tried), (mix, new_mix), (jacobian, new_jacobian)):
            old[better] = new[better]
        damping *= np.where(better, 0.3, 30)
    return warps


def _tolerance(seen: Floats) -> Floats:
    return _MISFIT * np.linalg.norm(seen, axis=1, keepdims=True) + 1e-9


def _cost(errors: Floats, warps: Floats) -> Floats:
    return (errors**2).sum(axis=1) + (warps**2).sum(axis=(1, 2))


def _best_shifts(fuels: WarpableFuels, shares: Floats, measured: Floats) -> Floats:
    """(b, k): try every pair of shifts, as a descent can take one fuel's peak for another's."""
    count, kinds = shares.shape
    plain = np.zeros((len(_TRIED_SHIFTS), len(fuels.ladders), fuels.modes.shape[1] + 1))
    plain[:, :, 0] = _TRIED_SHIFTS[:, None]
    target = _seen(measured, _VIEWS_C[0])
    size = _tolerance(target)
    options = []  # For each fuel: (b, shifts, points).
    for fuel in range(kinds):
        shifted = _seen(fuels.warped(fuel, plain.reshape(-1, plain.shape[2]))[0], _VIEWS_C[0])
        shifted = shifted.reshape(*plain.shape[:2], -1).transpose(1, 0, 2)
        options.append((shares[:, [fuel]] / size)[:, None] * shifted)
    rows, chosen = np.arange(count), np.full(shares.shape, np.abs(_TRIED_SHIFTS).argmin())
    for i, j in combinations(range(kinds), 2):
        others = sum(options[f][rows, chosen[:, f]] for f in range(kinds) if f not in (i, j))
        left = (target / size - others)[:, None] - options[i]
        cost = ((left**2).sum(axis=2) + _TRIED_SHIFTS**2)[:, :, None]
        cost = cost + ((options[j] ** 2).sum(axis=2) + _TRIED_SHIFTS**2)[:, None]
        cost -= 2 * left @ options[j].transpose(0, 2, 1)
        chosen[:, i], chosen[:, j] = divmod(cost.reshape(count, -1).argmin(1), len(_TRIED_SHIFTS))
    return _TRIED_SHIFTS[chosen]


def _linearised(fuels: WarpableFuels, shares: Floats, warps: Floats) -> tuple[Floats, Floats]:
    """The (b, T) mix, and its (b, k·(m + 1), T) change with each number of the warps."""
    mix, columns = np.zeros((len(shares), len(fuels.grid_c))), []
    for fuel, modes in enumerate(fuels.modes):
        mass, per_blur, origins_c = fuels.warped(fuel, warps[:, fuel])
        share = shares[:, [fuel]]
        mix += share * mass
        loss_per_c = -share * np.gradient(mass, STEP_C, axis=1)
        nearest = ((origins_c - fuels.grid_c[0]) / STEP_C).round().astype(int)
        columns += [*(loss_per_c * mode[nearest] for mode in modes), share * per_blur]
    return mix, np.stack(columns, axis=1)
