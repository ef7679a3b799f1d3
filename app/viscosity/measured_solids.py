"""Correct the predicted solids by what the lab has seen: sharp turns, and slags that flowed.

A version stores, for each slag that crystallised, the temperatures of its stiffening, and for each
that did not, the coldest reading at which it flowed. They act in two steps. A Gaussian process on
the model's errors moves a whole family of ashes. Then the measurements themselves take the place
of the prediction, for the same slag and less with distance.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Bools, Floats, Names
from app.learning.intervals import Z90
from app.learning.kernels import kernel
from app.learning.method import Parameters
from app.phases.cooling import Cooling
from app.viscosity import physics, solids
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.inputs import comparable_pct
from app.viscosity.neighbours import SAME_PCT, MeasuredSlags, Neighbours, smoothstep
from app.viscosity.runs import Runs
from app.viscosity.solids import CRITICAL_STIFFENING, STIFFENING

# The columns of every array of temperatures here: the critical one, then those of `STIFFENING`.
_COLUMNS = np.append(CRITICAL_STIFFENING, STIFFENING)
_CRITICAL = int(np.searchsorted(STIFFENING, CRITICAL_STIFFENING))
# The rows of each: the value, and the low and high ends of its interval.
_SIDES = np.array([0.0, -1.0, 1.0])[:, None, None]

# Judged, not fitted. Below the last that is known of a slag, it stiffens tenfold in so many °C.
_DECADE_C = np.array([30.0, 90.0, 10.0])[:, None, None]
_CURVE_C, _READING_C = 3.0, 10.0
"""Half the interval of a point of a measured curve, and of a `tcv_c` reading."""
_C_PER_PCT = 15.0
"""How far a slag's critical temperature may differ for each wt% of distance."""
_MOST_FLOWING_PA_S = 1e4
# Judged too. At its measured fluid temperature a slag has at least this log10 Pa·s, which is less
# than a cone needs to stand. Two labs' fluid temperatures may differ by so many °C (ASTM D1857).
_CONE_LOG, _CONE_C = float(np.log10(25.0)), 55.0
# A liquid that is a decade stiffer than that holds up a cone without solids, down this many °C.
_GLASSY_CONE_C, _QUICK_DECADES = 1000.0, 0.5
# The Gaussian process: its length in wt%, and the variance of one slag's own error over the rest.
_LENGTH_PCT, _NUGGET, _MOST_SLAGS = 12.0, 0.25, 200


@dataclass(frozen=True)
class Solidification:
    """n slags as they cool. The first axis holds a value, then its interval's low and high ends."""

    critical_c: Floats
    """(3, n)."""
    stiffening_c: Floats
    """(3, n, len(STIFFENING))."""
    equilibrium_c: Floats
    """(3, n, m): where the slag holds each of the cooling's shares of solids."""
    fluid_c: Floats
    """(n,): the fluid temperature, or where a like slag was seen to flow if that is colder."""
    seen_to_crystallise: Floats
    """(n,): 1 for a slag whose critical temperature was measured, falling to 0 with distance."""
    unexplained_c: Floats
    """(n,): where a cone was seen to stand, if that is above the predicted liquidus; else NaN."""


def coldest_flowing_c(data: ViscosityData, runs: Runs) -> Floats:
    """Return (runs,): the coldest reading at which each run flowed; infinite if at none."""
    coldest_c = np.full(len(runs), np.inf)
    flowing = data.viscosity_pa_s <= _MOST_FLOWING_PA_S
    np.minimum.at(coldest_c, runs.of_point[flowing], data.temperature_c[flowing])
    return coldest_c


def turn_c(run: ViscosityData, critical_c: Floats, liquid: Floats) -> Floats:
    """Return (3, 1, columns) °C of a run that turned, given its liquid's curve at the knots."""
    below_c, which = np.unique(-run.temperature_c, return_inverse=True)
    logs = np.bincount(which, np.log10(run.viscosity_pa_s)) / np.bincount(which)
    colder = -below_c < critical_c[0] - 1e-6
    at_c = np.append(critical_c[0], -below_c[colder])
    excess = np.append(0, logs[colder] - physics.interpolate(liquid[None], at_c[1:])[0])
    excess = np.maximum.accumulate(excess) + 1e-6 * np.arange(len(excess))
    beyond = np.maximum(STIFFENING - excess[-1], 0)
    measured_decade_c = (at_c[0] - at_c[-1]) / excess[-1]
    decade_c = _DECADE_C[:, 0] * min(measured_decade_c / _DECADE_C[0].item(), 1)
    levels_c = np.interp(STIFFENING, excess, at_c) - decade_c * beyond
    return np.column_stack([critical_c, levels_c + _SIDES[:, 0] * _CURVE_C])[:, None]


def reading_c(critical_c: Floats) -> Floats:
    """Return (3, n, columns) temperatures of slags of which only the critical one was read."""
    drop_c = _DECADE_C * np.append(0, STIFFENING)
    return critical_c[:, None] + _SIDES * _READING_C - drop_c


def remember_criticals(
    slags: ViscosityData, temperatures_c: Floats, flowing_c: Floats, samples: Names
) -> Parameters:
    """Return what a version stores of slags that crystallised, with their (3, n, columns) °C."""
    return MeasuredSlags.of(slags, samples).to_parameters("criticals.") | {
        "criticals.temperatures_c": temperatures_c.round(1).astype(np.float32),
        "criticals.flowing_c": flowing_c.astype(np.float32),
    }


def with_criticals(parameters: Parameters, slags: ViscosityData) -> Parameters:
    """Return a version's parameters with newer `tcv_c` readings, as it would have stored them."""
    read_c = slags.temperature_c
    newer = remember_criticals(slags, reading_c(read_c), read_c, slags.sample)
    for name in parameters.keys() & {"runs.sequence", "criticals.sequence"}:
        newer["criticals.sequence"] += parameters[name].max() + 1
    if "criticals.temperatures_c" not in parameters:
        return parameters | newer
    older, added = (MeasuredSlags.from_parameters(p, "criticals.") for p in (parameters, newer))
    has_twin = (older.composition[:, None] == added.composition).all(axis=2).any(axis=1)
    stored = parameters | replace(older, superseded=older.superseded + has_twin).to_parameters(
        "criticals."
    )
    return parameters | {
        name: np.concatenate([stored[name], array], axis=int(array.ndim == 3))
        for name, array in newer.items()
    }


def fit_shift(
    parameters: Parameters, slags: ViscosityData, critical_c: Floats, is_bound: Bools
) -> Parameters:
    """Fit the errors of the predicted critical temperatures, on the slags that show one.

    A slag that flowed gives an upper bound. It shows an error only if it was predicted to
    crystallise, and no more than the model's interval: beyond that it was more likely supercooled.
    """
    last = slice(-_MOST_SLAGS, None)
    slags, is_bound = slags[last], is_bound[last]
    cooling = solids.cooled(parameters, slags.query())
    error_c = critical_c[last] - solids.stiffening_c(cooling)[:, _CRITICAL]
    error_c[is_bound] = np.maximum(error_c, -Z90 * cooling.liquidus.std_c)[is_bound]
    telling = ~is_bound | (error_c < 0)
    pct = comparable_pct(slags.ashes[telling]).astype(np.float32)
    covariance = kernel(pct.astype(float), pct.astype(float), _LENGTH_PCT)
    weights_c = np.linalg.solve(covariance + _NUGGET * np.eye(len(pct)), error_c[telling])
    return {"shift.composition": pct, "shift.weights_c": weights_c}


def solidify(
    parameters: Parameters,
    query: ViscosityQuery,
    liquid: Floats,
    cooling: Cooling,
    runs: Neighbours | None,
) -> Solidification:
    """Return the cooling as the lab's readings, and the fluid temperature, correct it.

    `liquid` is the (n, knots) log viscosity without solids.
    """
    levels_c = solids.stiffening_c(cooling)
    predicted_c = np.column_stack([levels_c[:, _CRITICAL], levels_c])
    half_width_c = Z90 * cooling.liquidus.std_c[:, None]
    at_c = predicted_c + _shift_c(parameters, query) + _SIDES * half_width_c
    unmelted_c = np.full(len(query), np.nan) if query.unmelted_c is None else query.unmelted_c
    unexplained_c = np.where(unmelted_c > at_c[2, :, 1], unmelted_c, np.nan)
    if len(rows := np.flatnonzero(~np.isnan(unmelted_c))):
        at_c[:, rows] = np.maximum(at_c[:, rows], _standing_c(unmelted_c[rows], liquid[rows]))
    # A slag may be stiff wherever its cone may still stand.
    below_c = _DECADE_C[2] * (_COLUMNS - CRITICAL_STIFFENING)
    at_c[2] = np.fmax(at_c[2], query.fluid_high_c[:, None] - below_c)
    at_c[2] = np.fmax(at_c[2], query.fluid_c[:, None])
    fluid_c, seen = query.fluid_c.copy(), np.zeros(len(query))
    criticals = None
    if "criticals.temperatures_c" in parameters:
        criticals = MeasuredSlags.from_parameters(parameters, "criticals.").nearest(query)
        seen[criticals.rows] = criticals.similarity.max(axis=1)
        rows = criticals.rows
        at_c[:, rows] += seen[rows, None] * (_measured_c(parameters, criticals) - at_c[:, rows])
        flowing_c = _flowing_c(parameters["criticals.flowing_c"], criticals)
        fluid_c[rows] = _capped(fluid_c[rows, None], flowing_c[2], criticals.similarity)[:, 0]
    if runs is not None:
        rows, flowing_c = runs.rows, _flowing_c(parameters["runs.flowing_c"], runs)
        share = runs.similarity * _uncontradicted(parameters, runs, criticals)
        caps_c = flowing_c - _DECADE_C[..., None] * _COLUMNS
        at_c[:, rows] = _capped(at_c[:, rows], caps_c, share)
        fluid_c[rows] = _capped(fluid_c[rows, None], flowing_c[2], share)[:, 0]
    at_c[1], at_c[2] = np.minimum(at_c[1], at_c[0]), np.maximum(at_c[2], at_c[0])
    at_c = np.maximum(at_c, 0)
    stiffening_c = np.minimum.accumulate(at_c[..., 1:], axis=2) - 1e-3 * STIFFENING
    # Readings that disagree must not leave the critical temperature where the slag has set.
    at_c[..., 0] = np.maximum(at_c[..., 0], stiffening_c[..., _CRITICAL])

    # The solids move with the stiffening. But they may be there before they tell, and a melt can
    # be supercooled, so they move down only with the critical temperature, and within the interval.
    moves_c = at_c[0] - predicted_c
    least_c = np.clip(moves_c[:, :1], -half_width_c, 0)
    path_c = cooling.temperature_c
    moved_c = physics.interpolate_rows(-path_c, -levels_c, moves_c[:, 1:])
    path_c = np.minimum.accumulate(path_c + np.maximum(moved_c, least_c), axis=1)
    equilibrium_c = path_c + _SIDES * half_width_c
    equilibrium_c[1] += np.maximum(stiffening_c[1, :, :1] - equilibrium_c[1, :, :1], 0)
    return Solidification(at_c[..., 0], stiffening_c, equilibrium_c, fluid_c, seen, unexplained_c)


def _standing_c(unmelted_c: Floats, liquid: Floats) -> Floats:
    """Return (3, n, columns): the least temperatures of slags whose cones stood up to `unmelted_c`.

    Solids make up what the liquid lacks of a cone's stiffness there. They come as quickly as any
    slag's do until just below that temperature, and then as slowly.
    """
    at_c = unmelted_c[:, None]
    lacking = _CONE_LOG - physics.interpolate(liquid, at_c)
    beyond = _COLUMNS - np.maximum(lacking, 0)
    slowly = np.maximum(beyond - _QUICK_DECADES, 0)
    at_c = at_c - _DECADE_C[2] * (beyond - slowly) - _DECADE_C[1] * slowly
    return at_c + _GLASSY_CONE_C * np.minimum(lacking, 0) + _SIDES * _CONE_C * (_SIDES < 0)


def _shift_c(parameters: Parameters, query: ViscosityQuery) -> Floats | float:
    if "shift.weights_c" not in parameters:
        return 0.0
    measured = parameters["shift.composition"].astype(float)
    covariance = kernel(comparable_pct(query.ashes), measured, _LENGTH_PCT)
    return (covariance @ parameters["shift.weights_c"])[:, None]


def _measured_c(parameters: Parameters, near: Neighbours) -> Floats:
    """Return (3, r, columns): the neighbours' mean, in an interval that holds their scatter."""
    each_c = parameters["criticals.temperatures_c"][:, near.entries].astype(float).round(1)
    weights = near.weights(((each_c[2] - each_c[1]) / 2) ** 2, _C_PER_PCT)
    mean_c = (weights * each_c).sum(axis=2)
    scatter_c = np.sqrt((weights * (each_c[0] - mean_c[0, :, None]) ** 2).sum(axis=1))
    distance_pct = (weights * near.distance_pct[..., None]).sum(axis=1)
    return mean_c + _SIDES * np.hypot(Z90 * scatter_c, _C_PER_PCT * distance_pct)


def _flowing_c(stored_c: Floats, near: Neighbours) -> Floats:
    """Return (3, r, k, 1): down to where each neighbour shows the slag to flow."""
    doubt_c = _C_PER_PCT * np.maximum(near.distance_pct - SAME_PCT, 0)
    return (stored_c[near.entries].astype(float).round(2) + _SIDES * doubt_c)[..., None]


def _capped(temperatures_c: Floats, caps_c: Floats, share: Floats) -> Floats:
    """Return (..., r, j) temperatures, drawn by (r, k) shares towards (..., r, k, j) caps."""
    over_c = np.maximum(temperatures_c[..., None, :] - caps_c, 0)
    return temperatures_c - (share[..., None] * over_c).max(axis=-2)


def _uncontradicted(
    parameters: Parameters, runs: Neighbours, criticals: Neighbours | None
) -> Floats:
    """Return (r, k): 0 for a run that gives way to a slag that crystallised.

    It does if that slag is nearer, or is as near and no older.
    """
    share = np.ones_like(runs.distance_pct)
    if criticals is None:
        return share
    _, own, other = np.intersect1d(runs.rows, criticals.rows, return_indices=True)
    run_sequence = parameters["runs.sequence"][runs.entries[own]][:, :, None]
    is_older = run_sequence <= parameters["criticals.sequence"][criticals.entries[other]][:, None]
    farther_pct = runs.distance_pct[own][:, :, None] - criticals.distance_pct[other][:, None]
    gives_way = smoothstep(farther_pct / SAME_PCT + 2 * is_older)
    share[own] = 1 - (gives_way * criticals.similarity[other][:, None]).max(axis=2)
    return share
