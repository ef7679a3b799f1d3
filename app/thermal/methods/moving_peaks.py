"""Move and stretch each fuel's curve along the temperature axis, then correct what is left.

A partner that catalyses or smothers a fuel moves its peaks, which no added curve can follow.
Each measured blend is fitted as a mix of warped pure curves. The warps and the remainders are
then interpolated over the shares.
"""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal import interpolation
from app.thermal.characteristics import DRYING_ENDS_C
from app.thermal.curves import STEP_C, blurred
from app.thermal.methods.base import blend_method, compact
from app.thermal.physics import blend_weights
from app.thermal.series import Series

# Expected sizes: of a shift, of a stretch of the whole curve, and of a stretch of one part.
_SHIFT_C, _STRETCH, _LOCAL_STRETCH = 30.0, 0.25, 0.12
_PARTS = np.array([0.05, 0.3, 0.55, 0.8, 0.95])
"""The centres of those parts, as fractions of the fuel's loss."""
_DRYING_STAYS_C = (60.0, 240.0)
# Blurred curves overlap even when their peaks are far apart, so the fit starts from them.
_BLURS_C = (40.0, 15.0, 6.0, 2.5)
_STEPS_PER_BLUR = 3
_MISFIT = 0.02
"""What a warp of the expected size must explain, as a part of the DTG curve's energy."""
_FAINT_SHARE = 0.2
"""Below this share a fuel's own peaks are too faint to place well."""


def _modes(grid_c: Floats, pure: Floats) -> Floats:
    """(m, T): the displacements in °C of which a fuel's warps are made."""
    losses = -np.diff(pure, prepend=pure[0]) * (grid_c > DRYING_ENDS_C[0])
    progress = np.cumsum(losses.clip(min=0) + 1e-9)
    centres_c = np.interp(_PARTS, progress / progress[-1], grid_c)
    knots_c = np.r_[centres_c[0] - 60, centres_c, centres_c[-1] + 60]
    parts = np.array([np.interp(grid_c, knots_c, row) for row in np.eye(len(knots_c))[1:-1]])
    stretches = np.cumsum(np.vstack([_STRETCH * parts.sum(0), _LOCAL_STRETCH * parts]), 1) * STEP_C
    stretches -= stretches[:, [np.abs(grid_c - np.median(centres_c)).argmin()]]
    free = np.interp(grid_c, _DRYING_STAYS_C, [0, 1])
    return np.vstack([np.full(len(grid_c), _SHIFT_C), stretches]) * free


def _halved(curves: Floats) -> Floats:
    """Add cubic midpoints: straight lines between grid points would blunt a sharp peak."""
    wide = np.pad(curves, [(0, 0)] * (curves.ndim - 1) + [(1, 1)], "reflect", reflect_type="odd")
    fine = np.repeat(curves, 2, axis=-1)[..., :-1]
    fine[..., 1::2] = (
        9 * (wide[..., 1:-2] + wide[..., 2:-1]) - wide[..., :-3] - wide[..., 3:]
    ) / 16
    return fine


def _origins(grid_c: Floats, displacements_c: Floats) -> Floats:
    """(n, T): the temperatures from which displacements bring a curve to the grid."""
    spacing = np.diff(grid_c + displacements_c, axis=1).clip(min=0.2 * STEP_C)
    moved = np.cumsum(np.c_[grid_c[0] + displacements_c[:, 0], spacing], axis=1)
    return np.array([np.interp(grid_c, row, grid_c) for row in moved]).reshape(moved.shape)


def _read(grid_c: Floats, curves: Floats, at_c: Floats) -> Floats:
    """Evenly spaced (n or 1, points) curves that span the grid, at (n, T) temperatures."""
    position = (at_c - grid_c[0]) / (grid_c[-1] - grid_c[0]) * (curves.shape[1] - 1)
    left = position.astype(int).clip(0, curves.shape[1] - 2)
    below, above = (np.take_along_axis(curves, left + side, axis=1) for side in (0, 1))
    return below + (position - left) * (above - below)


def _warped_mix(
    grid_c: Floats, pure: Floats, modes: Floats, warps: Floats, shares: Floats
) -> Floats:
    """(n, T) masses from (n or 1, k, T) pure curves and (n, k, m) warps."""
    fine = _halved(_halved(pure))
    mix = np.zeros((len(shares), len(grid_c)))
    for fuel, own in enumerate(modes):
        origins_c = _origins(grid_c, warps[:, fuel] @ own)
        mix += shares[:, [fuel]] * _read(grid_c, fine[:, fuel], origins_c)
    return mix


def _fit_warps(series: Series, modes: Floats) -> Floats:
    """(b, k, m) warps, by damped Gauss–Newton steps on all blends at once."""
    grid_c, measured = series.grid_c, series.linear + series.excess
    warps = np.zeros((*series.shares.shape, modes.shape[1]))
    identity = np.eye(warps[0].size)
    for blur_c in _BLURS_C:
        # Row t of this matrix takes a TG curve to its blurred slope, at every few temperatures.
        slope = blurred(np.gradient(np.eye(len(grid_c)), axis=1), blur_c)
        slope = slope[:, :: max(1, int(blur_c / STEP_C))]
        size = np.sqrt(_MISFIT**2 * ((measured @ slope) ** 2).sum(axis=1, keepdims=True) + 1e-12)

        def misfit(warps: Floats, slope: Floats = slope, size: Floats = size) -> Floats:
            mix = _warped_mix(grid_c, series.blend_pure, modes, warps, series.shares)
            return np.c_[(measured - mix) @ slope / size, -warps.reshape(len(warps), -1)]

        errors, damping = misfit(warps), np.ones(len(warps))
        for _ in range(_STEPS_PER_BLUR):
            jacobian = _jacobian(series, modes, warps) @ slope / size[:, None]
            jacobian = np.concatenate([jacobian, np.tile(identity, (len(warps), 1, 1))], axis=2)
            normal = jacobian @ jacobian.transpose(0, 2, 1) + damping[:, None, None] * identity
            step = np.linalg.solve(normal, jacobian @ errors[:, :, None]).reshape(warps.shape)
            tried = misfit(warps + step)
            better = (tried**2).sum(axis=1) < (errors**2).sum(axis=1)
            warps[better] += step[better]
            errors[better] = tried[better]
            damping *= np.where(better, 0.3, 30)
    return warps


def _jacobian(series: Series, modes: Floats, warps: Floats) -> Floats:
    """(b, k·m, T): how each blend's mass changes with each of its warps."""
    grid_c, columns = series.grid_c, []
    for fuel, own in enumerate(modes):
        origins_c = _origins(grid_c, warps[:, fuel] @ own)
        mass = series.shares[:, [fuel]] * _read(grid_c, series.blend_pure[:, fuel], origins_c)
        loss_per_c = -np.gradient(mass, STEP_C, axis=1)
        columns += [loss_per_c * np.interp(origins_c, grid_c, mode) for mode in own]
    return np.stack(columns, axis=1)


def _evidence(shares: Floats, replicates: Floats, fuel: int) -> tuple[Floats, Floats]:
    """The shares of a fuel's partners, and how noisy each blend's warp of that fuel is."""
    faintness = (_FAINT_SHARE / np.maximum(shares[:, fuel], 1e-6)) ** 2
    return np.delete(shares, fuel, axis=1), (1 + faintness) / replicates


def _warps_at(parameters: Parameters, shares: Floats) -> Floats:
    warps = []
    for fuel, setting in enumerate(parameters["warp_settings"]):
        partners, noisiness = _evidence(parameters["shares"], parameters["replicates"], fuel)
        asked = np.delete(shares, fuel, axis=1)
        share = interpolation.weights(
            interpolation.from_partners, setting, partners, noisiness, asked
        )
        warps.append(share @ parameters["warps"][:, fuel])
    return np.stack(warps, axis=1)


def _all_modes(grid_c: Floats, pure: Floats) -> Floats:
    return np.array([_modes(grid_c, curve) for curve in pure])


def _learn(series: Series, seed: int) -> Parameters:
    modes = _all_modes(series.grid_c, series.pure)
    warps = _fit_warps(series, modes)
    settings = [
        interpolation.best_setting(
            interpolation.from_partners,
            *_evidence(series.shares, series.replicates, fuel),
            # Warps are compared by how far they move the mass that is lost.
            (warps[:, fuel] @ own) * np.sqrt(np.abs(np.gradient(series.pure[fuel]))),
        )
        for fuel, own in enumerate(modes)
    ]
    learned = {"warps": warps, "warp_settings": np.array(settings)}
    known = {"shares": series.shares, "replicates": series.replicates, **learned}
    smooth_warps = _warps_at(known, series.shares)
    mix = _warped_mix(series.grid_c, series.blend_pure, modes, smooth_warps, series.shares)
    remainders = series.linear + series.excess - mix
    setting = interpolation.best_setting(
        interpolation.between_pure_fuels,
        series.shares,
        1 / series.replicates,
        np.gradient(remainders, axis=1),
    )
    return {**learned, "remainders": compact(remainders), "remainder_setting": setting}


def _tg_pct(parameters: Parameters, shares: Floats) -> Floats:
    grid_c, pure = parameters["grid_c"], parameters["pure"]
    warps = _warps_at(parameters, shares)
    mix = _warped_mix(grid_c, pure[None], _all_modes(grid_c, pure), warps, shares)
    share = blend_weights(parameters, parameters["remainder_setting"], shares)
    return mix + share @ parameters["remainders"]


MOVING_PEAKS = blend_method(
    "moving_peaks",
    "Each fuel's peaks are moved and reshaped, and what is left is interpolated between blends.",
    _learn,
    _tg_pct,
)
