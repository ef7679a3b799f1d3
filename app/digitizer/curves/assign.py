"""Decides which traces are curves, and gives each its legend entry and its y axis."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Floats
from app.digitizer import reasons
from app.digitizer.axes.calibrate import Axis
from app.digitizer.axes.panels import Panel
from app.digitizer.axes.titles import kind_in_label
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.tracing.colours import angle_deg
from app.digitizer.tracing.ink import Canvas, strength_of
from app.digitizer.tracing.trace import Trace
from app.notices import Notice


@dataclass(frozen=True)
class PlottedCurve:
    trace: Trace
    entry: LegendEntry | None
    axis: Axis
    warnings: tuple[Notice, ...] = ()
    by_style: bool = False
    ambiguous: bool = False

    @property
    def name(self) -> str:
        return f'The curve "{self.entry.label}"' if self.entry and self.entry.label else "A curve"


def is_step_like(rows: Floats) -> bool:
    """Tell whether a curve ends far from where it starts without doubling back, as TG does."""
    parts = min(40, len(rows))
    even = np.linspace(0, len(rows) - 1, parts * (len(rows) // parts)).astype(int)
    coarse = np.median(rows[even].reshape(parts, -1), axis=1)
    return bool(abs(coarse[-1] - coarse[0]) > 0.72 * np.abs(np.diff(coarse)).sum())


def colour_gap(trace: Trace, colour: Floats, canvas: Canvas) -> float:
    """Return a distance that is under 1 if a trace may be drawn in this colour."""
    contrast = canvas.contrast_of(colour)
    paler = abs(np.log(max(float(strength_of(contrast)), 1) / trace.chain.strength))
    slack_deg = 17 if canvas.noisy else 7
    return float(max(angle_deg(contrast, trace.hue) / slack_deg, paler / 0.9) + 0.25 * paler)


def match_entries(
    traces: list[Trace], entries: list[LegendEntry], canvas: Canvas
) -> list[LegendEntry | None]:
    """Return each trace's legend entry. Curves on two axes may share one."""

    def unlike(trace: Trace, entry: LegendEntry) -> float:
        longest = 4 * canvas.dash_gap_px
        pieces = min(trace.chain.piece_px, longest) / min(entry.piece_px, longest)
        style = 0.3 * abs(np.log(pieces)) + 0.25 * (trace.chain.has_markers != entry.has_marker)
        said = kind_in_label(entry.label)
        style += 0.6 * (said is not None and (said == "TG") != is_step_like(trace.rows))
        return colour_gap(trace, entry.colour, canvas) + style - 0.3 * trace.seen.mean()

    pairs = sorted(
        (unlike(trace, entry), i, j)
        for i, trace in enumerate(traces)
        for j, entry in enumerate(entries)
        if colour_gap(trace, entry.colour, canvas) < 1.2
    )
    chosen: dict[int, int] = {}
    for may_share in (False, True):
        for _, i, j in pairs:
            if i not in chosen and (may_share or j not in chosen.values()):
                chosen[i] = j
    return [entries[chosen[i]] if i in chosen else None for i in range(len(traces))]


def on_axis(trace: Trace, entry: LegendEntry | None, panel: Panel, canvas: Canvas) -> PlottedCurve:
    """Choose among twin axes by the curve's shape, its colour and its label."""
    if len(panel.ys) == 1:
        return _as_labelled(PlottedCurve(trace, entry, panel.ys[0]))
    tinted = [
        axis
        for axis in panel.ys
        if axis.colour is not None and colour_gap(trace, axis.colour, canvas) < 1.2
    ]
    colours = [axis.colour for axis in panel.ys if axis.colour is not None]
    coded = len(colours) > 1 and np.ptp(colours, axis=0).max() > 70
    said = kind_in_label(entry.label) if entry else None

    def merit(axis: Axis) -> float:
        return (
            2 * _suits(trace, axis, panel)
            + 1.5 * (coded and len(tinted) == 1 and axis is tinted[0])
            + 1.5 * (said is not None and said == (axis.kind or "other"))
        )

    best, second = sorted(panel.ys, key=merit, reverse=True)[:2]
    series = PlottedCurve(trace, entry, best)
    if merit(best) - merit(second) < 1 and {best.kind, second.kind} != {"other"}:
        return replace(series, warnings=(reasons.AMBIGUOUS_AXIS(curve=series.name),))
    return series


def _as_labelled(series: PlottedCurve) -> PlottedCurve:
    """One axis may serve two quantities. Where label and shape agree, they overrule its title."""
    said = kind_in_label(series.entry.label) if series.entry else None
    rows, axis = series.trace.rows, series.axis
    falls = is_step_like(rows) and rows[-1] > rows[0]
    if said is None or axis.kind in (None, said, "other") or falls != (said == "TG"):
        return series
    warning = reasons.SHARED_AXIS(curve=series.name, title=axis.title)
    return replace(series, axis=replace(axis, kind=said, unit=None), warnings=(warning,))


def without_products(series: list[PlottedCurve], panel: Panel) -> list[PlottedCurve]:
    """Mark as "other" each named curve that rises from nothing beside a mass that falls."""

    def start(one: PlottedCurve) -> float:
        return float(one.axis.value(one.trace.rows[:1] + panel.frame.top)[0])

    masses = [one for one in series if one.axis.kind == "TG"]
    most = max(map(start, masses), default=0)
    whole = [one.entry for one in masses if start(one) > 0.9 * most]
    if len(whole) == len(masses) or most < 0.5 * abs(masses[0].axis.per_px) * panel.frame.height:
        return series
    return [
        replace(one, axis=replace(one.axis, kind="other"))
        if one.axis.kind == "TG"
        and abs(start(one)) < 0.01 * most
        and one.entry
        and kind_in_label(one.entry.label) is None
        and not any(one.entry is entry for entry in whole)
        else one
        for one in series
    ]


def _suits(trace: Trace, axis: Axis, panel: Panel) -> float:
    """From 0 to 1, how well a curve's shape suits what an axis shows."""
    values = axis.value(trace.rows + panel.frame.top)
    step_like = is_step_like(trace.rows) and not trace.chain.is_straight(3)
    if axis.kind == "TG":
        rises = values[-1] > values[0]
        from_nothing = abs(values[0]) < 0.08 * np.ptp(values)
        losing = "loss" in axis.title.lower() or "conver" in axis.title.lower()
        return float(step_like and (not rises or (from_nothing and losing))) or 0.4 * (
            step_like and from_nothing
        )
    if axis.kind == "DTG":
        near_zero = np.abs(values) < 0.12 * np.ptp(values)
        rests = near_zero.mean() > 0.1 and (near_zero[0] or near_zero[-1])
        return 0.0 if step_like or trace.chain.is_straight(3) else 0.5 + 0.5 * rests
    # Peaks that would not rest at zero on the DTG axis are heat flow.
    return 1.0 if any(a.kind == "DTG" and _suits(trace, a, panel) == 0.5 for a in panel.ys) else 0.5


def with_kind(axis: Axis, traces: list[Trace]) -> Axis:
    """Give an axis whose title was not understood the kind that its curves' shapes suggest."""
    if axis.kind is not None or not traces:
        return axis
    if all(trace.chain.is_straight(3) for trace in traces):
        return replace(axis, kind="other")
    steps = sum(is_step_like(trace.rows) for trace in traces)
    kind = "TG" if 2 * steps >= len(traces) else "DTG"
    warning = reasons.UNKNOWN_TITLE(title=axis.title, kind=kind)
    return replace(axis, kind=kind, warnings=(*axis.warnings, warning))
