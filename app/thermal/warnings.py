"""Warnings and notes on predicted blends, in plain words."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats
from app.learning.intervals import UNSCORED
from app.learning.method import Fitted, Parameters
from app.notice_arrays import Warnings, joined, where
from app.notices import NONE, Message, Notices, Severity
from app.readable import counted
from app.thermal.averaged_runs import usable_blends
from app.thermal.characteristics import BURNT_OUT, NO_BURNING, Burning
from app.thermal.curves import STEP_C, blurred, smoothed_tg
from app.thermal.data import BlendData

_SHARE_TOLERANCE = 0.005
# Synergy is named where it is this part of the peak rate, and moves this much of the mass.
_NOTABLE_RATE, _NOTABLE_MASS_PCT = 0.05, 0.75

_BLENDS_UNUSED = Message("blends_unused", "Not used, as too old or not run to burnout: {blends}.")
_LINEAR_MIX = Message(
    "no_blend_measured",
    "No blend of these fuels has been {how}: this is the linear mix.",
    Severity.EXTRAPOLATION,
)
_PAIR_UNMEASURED = Message(
    "pair_unmeasured",
    "No blend of {first} with {second} has been measured: that pair is taken to mix linearly.",
    Severity.EXTRAPOLATION,
)
_SHARE_OUTSIDE = Message(
    "share_outside_data",
    "The share of {second} in its mix with {first} is outside those measured ({span}).",
    Severity.EXTRAPOLATION,
)
UNFINISHED = Message(
    "run_unfinished",
    "Mass is still being lost at {last_c:.0f} °C, where the curve ends: burnout may be later.",
    Severity.EXTRAPOLATION,
)
_NO_OXYGEN = Message(
    "no_oxygen",
    "The gas is {atmosphere}, so nothing burns: ignition and burnout mark the start and end "
    "of decomposition.",
)


def context_of(data: BlendData, grid_c: Floats) -> Parameters:
    """What a version keeps for its warnings."""

    def later_loss_pct(curve_c: Floats, tg_pct: Floats) -> float:
        return float(np.interp(grid_c[-1], curve_c, tg_pct) - tg_pct[-1])

    return {
        "components": np.array(data.components),
        "atmosphere": np.array(data.atmosphere),
        "pure_runs": np.array([len(runs) for runs in data.pure]),
        "unused_blends": np.array(len(data.blends) - len(usable_blends(data))),
        "later_loss_pct": np.array(
            [max(later_loss_pct(*smoothed_tg(run)) for run in runs) for runs in data.pure]
        ),
    }


def share_warnings(fitted: Fitted, shares: Floats) -> Warnings:
    """(n,): what applies to every quantity of a blend."""
    parameters = fitted.parameters
    names, measured = parameters["components"], parameters["shares"]
    mixed = shares.max(axis=1) < 1
    single = shares @ (parameters["pure_runs"] == 1) == 1
    unscored = (mixed & (fitted.interval_scale is None)) | (~mixed & single)
    warnings = where(unscored, UNSCORED())
    if unused := int(parameters["unused_blends"]):
        notice = _BLENDS_UNUSED(blends=counted(unused, "measured blend"))
        warnings = joined(warnings, where(mixed, notice))
    if not len(measured):
        how = "measured in full" if unused else "measured"
        return joined(where(mixed, _LINEAR_MIX(how=how)), warnings)
    for i, j in combinations(range(len(names)), 2):
        warnings = joined(
            _pair_warning(names[[i, j]], measured[:, [i, j]], shares[:, [i, j]]), warnings
        )
    return warnings


def _pair_warning(names: np.ndarray, measured: Floats, asked: Floats) -> Warnings:
    present = asked.min(axis=1) > 0
    measured = measured[measured.min(axis=1) > 0]
    if not len(measured):
        return where(present, _PAIR_UNMEASURED(first=names[0], second=names[1]))
    seen = measured[:, 1] / measured.sum(axis=1)
    share = asked[:, 1] / np.maximum(asked.sum(axis=1), 1e-12)
    outside = (share < seen.min() - _SHARE_TOLERANCE) | (share > seen.max() + _SHARE_TOLERANCE)
    span = " to ".join(dict.fromkeys(f"{100 * end:.3g}%" for end in (seen.min(), seen.max())))
    return where(present & outside, _SHARE_OUTSIDE(first=names[0], second=names[1], span=span))


def value_warnings(
    parameters: Parameters, shares: Floats, burning: Burning, quantity: str
) -> Warnings:
    """(n,): what applies to one characteristic value."""
    warnings = where(~burning.burns, NO_BURNING())
    if quantity in ("burnout_c", "combustion_index"):
        left_over_pct = (1 - BURNT_OUT) * (burning.dry_pct - burning.residue_pct)
        cut_short = burning.unfinished | (shares @ parameters["later_loss_pct"] > left_over_pct)
        warnings = joined(warnings, where(cut_short, UNFINISHED(last_c=burning.grid_c[-1])))
    if quantity in ("ignition_c", "burnout_c", "combustion_index"):
        warnings = joined(warnings, no_oxygen(str(parameters["atmosphere"])))
    return warnings


def no_oxygen(atmosphere: str) -> Notices:
    """Return the warning for a gas in which nothing burns."""
    burns = atmosphere not in ("inert", "reducing")
    return NONE if burns else Notices(_NO_OXYGEN(atmosphere=atmosphere))


def synergy_notes(burning: Burning, synergy_pct_min: Floats) -> NDArray[np.object_]:
    """(n,): the ranges in which each blend loses mass faster or slower than the linear mix."""
    smooth = blurred(synergy_pct_min, 2 * STEP_C)
    smooth[np.arange(len(burning.grid_c)) < burning.dried[:, None]] = 0
    notable = _NOTABLE_RATE * burning.peaks_pct_min.max(axis=1, keepdims=True)
    moved_pct = np.abs(smooth) * STEP_C / burning.heating_rate_c_min
    helps = _ranges(burning.grid_c, smooth > notable, moved_pct, "Helps burning (faster")
    hinders = _ranges(burning.grid_c, smooth < -notable, moved_pct, "Hinders burning (slower")
    notes = (f"{a} {b}".strip() for a, b in zip(helps, hinders, strict=True))
    return np.array([n or "No notable difference from the linear mix." for n in notes], object)


def _ranges(grid_c: Floats, applies: Bools, moved_pct: Floats, effect: str) -> NDArray[np.object_]:
    edges = np.diff(applies.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    so_far = np.cumsum(np.pad(moved_pct, [(0, 0), (1, 0)]), axis=1)
    large = so_far[rows, ends] - so_far[rows, starts] >= _NOTABLE_MASS_PCT
    spans: dict[int, list[str]] = {}
    for row, first_c, last_c in zip(
        rows[large], grid_c[starts[large]], grid_c[ends[large] - 1], strict=True
    ):
        spans.setdefault(row, []).append(f"{first_c:.0f}–{last_c:.0f}")
    sentences = np.full(len(applies), "", dtype=object)
    for row, found in spans.items():
        sentences[row] = f"{effect} than the linear mix) at {', '.join(found)} °C."
    return sentences
