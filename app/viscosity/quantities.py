"""The slag as the plant reads it: solids, viscosity and the tapping window, with their warnings."""

from itertools import compress

import numpy as np

from app.arrays import Bools, Floats
from app.ash.ignored import ignored_warnings
from app.learning.intervals import Z90
from app.learning.method import Estimate, Parameters, Predicted
from app.notice_arrays import Warnings, filled, flagged, joined
from app.notices import Message, Notice, Notices, Severity, WordedText, notices_in
from app.phases.cooling import Cooling
from app.viscosity import coverage, physics
from app.viscosity.data import ViscosityQuery
from app.viscosity.inputs import MAIN_OXIDES, missing_main_oxides
from app.viscosity.measured_solids import Solidification
from app.viscosity.paper import direct
from app.viscosity.solids import stiffening_at

LEVELS_PA_S = {"t25_c": 25.0, "t2_5_c": 2.5}
_NOTES = {
    "t25_c": "The cold end of the tapping window: 25 Pa·s (250 poise).",
    "t2_5_c": "The hot end of the tapping window: 2.5 Pa·s.",
}
_CRYSTALLINE = "A crystalline slag: it stiffens sharply below its critical temperature."
_GLASSY = "A glassy slag: it stiffens gradually, and has no critical temperature."
_TAP_REASONS = np.array(
    ["Set by 25 Pa·s.", "Set by the critical temperature.", "Set by the fluid temperature."], object
)

NO_FLOW = Message("no_flow", "The slag does not flow at this temperature: too much of it is solid.")
GLASSY = Message("glassy_slag", _GLASSY, Severity.NOTE)
FIRST_SOLID = Message("first_solid", "First solid: {solid}.", Severity.NOTE)
BELOW_FLUID = Message(
    "below_fluid_temperature",
    "Below its fluid temperature the ash has not melted, and may be much stiffer.",
    Severity.UNRELIABLE,
)
_NOT_FLUID = Message(
    "not_fluid_above_liquidus",
    "A melting test puts the fluid temperature above the predicted liquidus. This is raised to"
    " match, but the slag may hold still more solids. Check that test, and the analysis.",
    Severity.UNRELIABLE,
)
_CROSSING_BELOW_FLUID = Message(
    "crossing_below_fluid_temperature",
    "This is below the fluid temperature, and the interval reaches up to that.",
)
_BELOW_CRITICAL = Message(
    "below_critical_temperature",
    "This is below the critical temperature, where a few degrees make the slag much stiffer.",
)
_NOT_LIQUID = Message(
    "not_all_liquid", "Where the real slag holds solids, it is stiffer than this.", Severity.NOTE
)
_NO_CROSSING = Message("no_crossing", "The slag is {state} even at {temperature_c:.0f} °C.")
_LACKS_OXIDES = Message(
    "lacks_oxides",
    "Viscosity needs {oxides}: the analysis lacks it, and leaves room for much of it. "
    "Measure it, or enter 0 if there is none.",
)

# A slag that is this stiff before solids tell, in log10 Pa·s, has long left the tapping window.
_GLASSY_LOG = 2.0
# The upper end of an interval that reaches to where the slag does not flow. It goes on rising,
# so that a plan's search knows which way is better.
_SOLID_LOG, _SOLID_DECADE_C = 6.0, 200.0
# Far beyond any slag, and still a finite number in Pa·s.
_LOG_LIMIT = 100.0


def publish(
    parameters: Parameters,
    query: ViscosityQuery,
    curves: Estimate,
    cooling: Cooling,
    slag: Solidification,
    remark: Notices,
) -> list[Predicted]:
    """Return every quantity, from the liquid's (n, knots) curves with calibrated spreads."""
    edges = np.array([curves.value, *physics.band(curves.value, Z90 * curves.spread)])
    ignored = ignored_warnings(query.ashes, "slag")
    general = joined(
        coverage.composition_warnings(parameters, query.ashes),
        ignored,
        direct.fallback_warnings(parameters, query.ashes),
        remark,
    )
    # A glassy slag passes every limit on its critical temperature, so it must be so even if its
    # solids come as early as their interval allows.
    at_critical = _slag_logs(edges[0], slag.stiffening_c[2], slag.critical_c[2][:, None])[:, 0]
    glassy = (at_critical > _GLASSY_LOG) & (slag.seen_to_crystallise < 0.5)
    of_slag, of_liquid = _viscosities(parameters, query, edges, slag, glassy, general)
    results = [
        of_slag,
        *_temperatures(parameters, edges, slag, glassy, general, ignored),
        *_solids(query, cooling, slag, ignored),
        of_liquid,
    ]
    refusals = _refusals(query)
    refused = flagged(refusals)
    for result in results:
        result.value[refused] = result.low[refused] = result.high[refused] = np.nan
        result.warning.T[..., refused] = refusals[refused]
        if result.note is not None:
            result.note[refused] = ""
    return results


def first_solid(note: str | None) -> str:
    """Return the solid that a liquidus's note names; "" for a note that was read back as text."""
    return next((n.argument("solid") for n in notices_in(note) if n.message == FIRST_SOLID), "")


def _viscosities(
    parameters: Parameters,
    query: ViscosityQuery,
    edges: Floats,
    slag: Solidification,
    glassy: Bools,
    general: Warnings,
) -> list[Predicted]:
    at_c = query.grid_c()
    liquid = np.array([physics.interpolate(edge, query.temperature_c) for edge in edges])
    logs = liquid + [stiffening_at(edge_c, at_c) for edge_c in slag.stiffening_c]
    stopped = at_c < slag.stiffening_c[:, :, -1:]
    solid = _SOLID_LOG + (slag.stiffening_c[2, :, -1:] - at_c) / _SOLID_DECADE_C
    logs[2] = np.where(stopped[2], np.maximum(logs[2], solid), logs[2])
    below_critical = at_c < slag.critical_c[0][:, None]
    outside = coverage.temperatures_outside(parameters, at_c)
    warning = _warnings(
        general,
        (at_c < slag.fluid_c[:, None], BELOW_FLUID()),
        (below_critical & ~glassy[:, None], _BELOW_CRITICAL()),
        outside,
    )
    of_slag = _predicted("viscosity_pa_s", "Pa·s", _pa_s(logs), warning, query.temperature_c)
    _blank(of_slag, stopped[0], NO_FLOW(), above=True)
    warning = _warnings(general, (below_critical, _NOT_LIQUID()), outside)
    return [
        of_slag,
        _predicted("liquid_viscosity_pa_s", "Pa·s", _pa_s(liquid), warning, query.temperature_c),
    ]


def _temperatures(
    parameters: Parameters,
    edges: Floats,
    slag: Solidification,
    glassy: Bools,
    general: Warnings,
    ignored: Warnings,
) -> list[Predicted]:
    results, crossings = [], {}
    for quantity, level_pa_s in LEVELS_PA_S.items():
        level = float(np.log10(level_pa_s))
        at_c = np.array(
            [_crossing_c(*e, level) for e in zip(edges, slag.stiffening_c, strict=True)]
        )
        at_c[1], at_c[2] = at_c[:2].min(axis=0), np.fmax(at_c.max(axis=0), slag.fluid_c)
        warning = _warnings(
            general,
            (at_c[0] < slag.fluid_c, _CROSSING_BELOW_FLUID()),
            ((at_c[0] < slag.critical_c[0] - 1) & ~glassy, _BELOW_CRITICAL()),
            coverage.temperatures_outside(parameters, at_c[0]),
        )
        note = np.full(len(glassy), _NOTES[quantity], object)
        results.append(_predicted(quantity, "°C", at_c.copy(), warning, note=note))
        reason = _NO_CROSSING(
            state=f"stiffer than {level_pa_s:g} Pa·s", temperature_c=physics.KNOTS_C[-1]
        )
        crossings[quantity] = at_c, edges[0][:, -1] > level, reason
        _blank(results[-1], *crossings[quantity][1:], above=True)

    critical = _predicted("critical_c", "°C", slag.critical_c.copy(), ignored.copy())
    _blank(critical, glassy, GLASSY(), above=False)
    t25_c, never_thin, reason = crossings["t25_c"]
    bounds_c = np.array([t25_c, slag.critical_c, np.broadcast_to(slag.fluid_c, t25_c.shape)])
    tap_c = np.nanmax(bounds_c, axis=0)
    tap_c[1] = bounds_c[:2, 1].max(axis=0)
    kind = np.array([_CRYSTALLINE, _GLASSY], object)[glassy.astype(int)]
    note = _TAP_REASONS[np.nanargmax(bounds_c[:, 0], axis=0)] + " " + kind
    warning = _warnings(general, coverage.temperatures_outside(parameters, tap_c[0]))
    tap = _predicted("tap_c", "°C", tap_c, warning, note=note)
    _blank(tap, never_thin, reason, above=True)
    return [*results, critical, tap]


def _solids(
    query: ViscosityQuery, cooling: Cooling, slag: Solidification, ignored: Warnings
) -> list[Predicted]:
    names, which = np.unique(cooling.liquidus.first_solid, return_inverse=True)
    notes = [WordedText.of(FIRST_SOLID(solid=name)) for name in names.tolist()]
    at_c, note = query.grid_c(), np.array(notes, object)[which]
    solid_pct = [physics.interpolate_rows(-at_c, -e, cooling.solid_pct) for e in slag.equilibrium_c]
    along = _warnings(ignored, (at_c < slag.unexplained_c[:, None], _NOT_FLUID()))
    warning = _warnings(ignored, (~np.isnan(slag.unexplained_c), _NOT_FLUID()))
    return [
        _predicted("liquidus_c", "°C", slag.equilibrium_c[..., 0].copy(), warning, note=note),
        _predicted("solid_pct", "%", np.array(solid_pct), along, query.temperature_c),
    ]


def _warnings(general: Warnings, *marks: tuple[Bools, Notice]) -> Warnings:
    """Return each notice where it is marked, and then its slag's, building each mixture once."""
    kinds: dict[Notices, int] = {}
    codes = np.array([kinds.setdefault(notices, len(kinds)) for notices in general], int)
    for marked, _ in marks:
        codes = (2 * codes.T + marked.T).T
    distinct, table = [*kinds], filled(len(kinds) * 2 ** len(marks))
    for code in np.unique(codes).tolist():
        kind, *applies = np.unravel_index(code, (len(kinds), *[2] * len(marks)))
        own = compress((notice for _, notice in marks), applies)
        table[code] = Notices(*own) + distinct[kind]
    return table[codes]


def _slag_logs(liquid: Floats, levels_c: Floats, at_c: Floats) -> Floats:
    return physics.interpolate(liquid, at_c) + stiffening_at(levels_c, at_c)


def _crossing_c(liquid: Floats, levels_c: Floats, level: float) -> Floats:
    """Return (n,): where the slag passes a viscosity on cooling, or stops flowing if that is first.

    Between the knots and the temperatures of `STIFFENING` the curve is all but straight.
    """
    knots_c = np.broadcast_to(physics.KNOTS_C, liquid.shape)
    at_c = -np.sort(-np.hstack([np.maximum(knots_c, levels_c[:, -1:]), levels_c]), axis=1)
    logs = _slag_logs(liquid, levels_c, at_c) + 1e-9 * np.arange(at_c.shape[1])
    inverse = physics.inverse_temperature(at_c)
    return physics.to_celsius(physics.interpolate_rows(np.array([level]), logs, inverse)[:, 0])


def _pa_s(logs: Floats) -> Floats:
    return 10 ** np.clip(logs, -_LOG_LIMIT, _LOG_LIMIT)


def _predicted(
    quantity: str,
    unit: str,
    numbers: Floats,
    warning: Warnings,
    temperature_c: Floats | None = None,
    note: Warnings | None = None,
) -> Predicted:
    value, low, high = numbers
    low, high = np.minimum(low, value), np.maximum(high, value)
    return Predicted(quantity, unit, value, low, high, warning, temperature_c, note)


def _blank(result: Predicted, gaps: Bools, reason: Notice, *, above: bool) -> None:
    """Take out numbers whose truth is above every limit, or below."""
    result.value[gaps], result.warning[gaps] = np.nan, Notices(reason)
    result.low[gaps], result.high[gaps] = (np.inf, np.nan) if above else (np.nan, -np.inf)


def _refusals(query: ViscosityQuery) -> Warnings:
    missing = missing_main_oxides(query.ashes)
    refusals = filled(len(query))
    for row in np.flatnonzero(missing.any(axis=1)):
        oxides = " and ".join(np.array(MAIN_OXIDES)[missing[row]])
        refusals[row] = Notices(_LACKS_OXIDES(oxides=oxides))
    return refusals
