"""Warnings and notes on predicted blends, in plain words."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats
from app.kinetics.arrhenius import LEAST_RATES
from app.kinetics.rate_series import RateSeries
from app.learning.intervals import UNSCORED
from app.learning.method import Fitted, Parameters
from app.notice_arrays import Warnings, filled, joined, where
from app.notices import NONE, Message, Notices, Severity
from app.readable import counted
from app.thermal.averaged_runs import usable_blends
from app.thermal.characteristics import OF_THE_TAIL, Burning
from app.thermal.curves import STEP_C, blurred, smoothed_tg
from app.thermal.data import BlendData
from app.thermal.heating_rates import AtRate, log_distance
from app.thermal.intervals import Band, PredictedBlends
from app.thermal.mislabelled import as_recipe
from app.thermal.self_heating import may_burn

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
_CONTRADICTED = Message(
    "blends_contradict",
    "The model cannot reconcile a run of {recipe} with the others, and it may have moved this "
    "prediction. Check its name and recipe, or run it again.",
    Severity.UNRELIABLE,
)
UNFINISHED = Message(
    "run_unfinished",
    "Mass is still being lost at {last_c:.0f} °C, where the curve ends: burnout may be later.",
    Severity.EXTRAPOLATION,
)
CUT_SHORT = Message(
    "run_cut_short",
    "Mass is still being lost at {last_c:.0f} °C, where the steady ramp ends, so there is no "
    "burnout or combustion index. Run the fuel at one rate to 900 °C.",
)
_NO_OXYGEN = Message(
    "no_oxygen",
    "The gas is {atmosphere}, so nothing burns: ignition and burnout mark the start and end "
    "of decomposition.",
)
_IN_STAGES = Message(
    "ignites_in_stages",
    "It ignites in stages that lie far apart. The interval spans them, and the value moves towards "
    "the first as that stage grows.",
)
_STAGES_APART_C = 40.0
_ENERGY_ASSUMED = Message(
    "activation_energy_assumed",
    "The newest delivery of {fuel} was run only at {rates} °C/min, so its curve is moved with an "
    "assumed activation energy. Run it at two more rates.",
    Severity.EXTRAPOLATION,
)
_RATE_OUTSIDE = Message(
    "rate_outside_data",
    "The heating rate is outside those at which {fuel} was run ({rates} °C/min).",
    Severity.EXTRAPOLATION,
)
_RATE_TOO_FAR = Message(
    "rate_too_far",
    "The heating rate is too far from those at which {fuel} was run ({rates} °C/min). Run it at "
    "a nearer rate.",
)
_INTERACTION_CARRIED = Message(
    "interaction_from_other_rate", "How the fuels interact was measured at another heating rate."
)
_SELF_HEATING = Message(
    "self_heating",
    "The runs of {fuel} show signs of self-heating, so its temperatures may not follow the heating "
    "rate as they should. Run smaller specimens.",
    Severity.EXTRAPOLATION,
)
_DELAYED_TOO_LITTLE = Message(
    "delayed_too_little",
    "Faster heating delays the runs of {fuel} less than it should. The cause may be self-heating, "
    "or runs that are not of one material.",
    Severity.EXTRAPOLATION,
)
_TWO_SAMPLES = Message(
    "two_samples_two_rates",
    "The runs of {fuel} at {rates} °C/min are of two samples, and two rates cannot show that they "
    "are alike. Run a third rate, or import both runs under one sample.",
    Severity.EXTRAPOLATION,
)
_SAMPLES_OUT_OF_LINE = Message(
    "samples_out_of_line",
    "The runs of {fuel} at {rates} °C/min are of separate samples that do not line up, so one may "
    "be another delivery. The interval allows for that. Run one sample at all rates.",
    Severity.EXTRAPOLATION,
)
_OTHER_DELIVERY = Message(
    "moved_as_other_delivery",
    "The run of {fuel} at {rate:g} °C/min counts as another delivery than those at {rates} °C/min, "
    "and its curve is moved as theirs are.",
)


def context_of(data: BlendData, grid_c: Floats) -> Parameters:
    """Return what a version keeps for its warnings."""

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
    """Return (n,): what applies to every quantity of a blend."""
    parameters = fitted.parameters
    names, measured = parameters["components"], parameters["shares"]
    mixed = shares.max(axis=1) < 1
    few_rates = parameters["series.counts"][: len(names)] < LEAST_RATES
    single = shares @ ((parameters["pure_runs"] == 1) & few_rates) == 1
    unscored = (mixed & (fitted.interval_scale is None)) | (~mixed & single)
    warnings = where(unscored, UNSCORED())
    if unused := int(parameters["unused_blends"]):
        notice = _BLENDS_UNUSED(blends=counted(unused, "measured blend"))
        warnings = joined(warnings, where(mixed, notice))
    if not len(measured):
        how = "measured in full" if unused else "measured"
        return joined(where(mixed, _LINEAR_MIX(how=how)), warnings)
    for odd in measured[parameters["residual.contradicted"]]:
        alike = ((shares > 0) & (odd > 0)).sum(axis=1) > 1
        warnings = joined(warnings, where(alike, _CONTRADICTED(recipe=as_recipe(names, odd))))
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


def _listed(rates_c_min: Floats) -> str:
    return ", ".join(f"{rate:g}" for rate in rates_c_min)


def series_warnings(series: RateSeries, fuel: str) -> Notices:
    """Return why a material's runs may not show how it answers to the heating rate."""
    notices, rates = NONE, series.rates_c_min
    if series.self_heating:
        notices += (_SELF_HEATING if series.shows_self_heating else _DELAYED_TOO_LITTLE)(fuel=fuel)
    if series.unconfirmed:
        message = _TWO_SAMPLES if len(rates) < LEAST_RATES else _SAMPLES_OUT_OF_LINE
        notices += message(fuel=fuel, rates=_listed(rates))
    return notices


def rate_warnings(at_rate: AtRate) -> Warnings:
    """Return (n,): what comes of runs that were made at other rates."""
    warnings, rate, version = filled(len(at_rate.shares)), at_rate.rate_c_min, at_rate.version
    if at_rate.all_measured:
        return warnings
    for n in np.flatnonzero(~at_rate.fuels_measured):
        name, series, notices = str(version["components"][n]), at_rate.fuels[n], NONE
        rates, borrowed = series.rates_c_min, version["series.borrowed"][n]
        if not rates[0] <= rate <= rates[-1]:
            message = _RATE_OUTSIDE if len(rates) > 1 else _ENERGY_ASSUMED
            notices += message(fuel=name, rates=_listed(rates))
        if borrowed:
            run_at_c_min = version["series.run_at_c_min"][n]
            notices += _OTHER_DELIVERY(fuel=name, rate=run_at_c_min, rates=_listed(rates))
        if borrowed or series.unconfirmed or log_distance(series, rate):
            notices += series_warnings(series, name)
        warnings = joined(warnings, where(at_rate.shares[:, n] > 0, notices))
    elsewhere = np.array([log_distance(series, rate) > 0 for series in at_rate.blends], float)
    warnings = joined(warnings, where(at_rate.reliance @ elsewhere > 0.1, _INTERACTION_CARRIED()))
    for series, reliance in zip(at_rate.blends, (at_rate.reliance * elsewhere).T, strict=True):
        if (reliance > 0.1).any():
            warnings = joined(warnings, where(reliance > 0.1, series_warnings(series, "the blend")))
    return warnings


def too_far(at_rate: AtRate) -> Warnings:
    """Return (n,): why a blend has no numbers at this rate; no notice where it has."""
    reasons = filled(len(at_rate.shares))
    for n in np.flatnonzero(~at_rate.in_reach) if not at_rate.all_measured else ():
        name, rates = str(at_rate.version["components"][n]), _listed(at_rate.fuels[n].rates_c_min)
        reasons = joined(
            reasons, where(at_rate.shares[:, n] > 0, _RATE_TOO_FAR(fuel=name, rates=rates))
        )
    return reasons


def value_warnings(blends: PredictedBlends, quantity: str, band: Band) -> Warnings:
    """Return (n,): what applies to one characteristic value."""
    parameters, burning = blends.at_rate.version, blends.burning
    warnings = burning.reasons()
    if quantity == "ignition_c":
        warnings = joined(
            warnings, where(band.highest - band.lowest > _STAGES_APART_C, _IN_STAGES())
        )
    if quantity in OF_THE_TAIL:
        notice = UNFINISHED(last_c=burning.grid_c[-1])
        warnings = joined(warnings, where(blends.unfinished, notice))
    if quantity in ("ignition_c", "burnout_c", "combustion_index"):
        warnings = joined(warnings, no_oxygen(str(parameters["atmosphere"])))
    return warnings


def no_oxygen(atmosphere: str) -> Notices:
    """Return the warning for a gas in which nothing burns."""
    return NONE if may_burn(atmosphere) else Notices(_NO_OXYGEN(atmosphere=atmosphere))


def synergy_notes(burning: Burning, synergy_pct_min: Floats) -> NDArray[np.object_]:
    """Return for each blend where it loses mass faster or slower than the linear mix."""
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
