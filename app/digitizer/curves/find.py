"""Finds a panel's curves: by the legend's styles where hues are shared, and the rest by hue."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.digitizer.axes.calibrate import Axis
from app.digitizer.axes.titles import kind_in_label
from app.digitizer.curves.assign import match_entries
from app.digitizer.curves.fill_gaps import completed
from app.digitizer.curves.select import Selection, select_curves
from app.digitizer.curves.uncross import uncrossed
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.tracing.by_style import StyleGroup, style_groups, trace_styles
from app.digitizer.tracing.ink import Canvas
from app.digitizer.tracing.trace import Trace, trace_curves


@dataclass(frozen=True)
class FoundCurve:
    trace: Trace
    entry: LegendEntry | None
    by_style: bool = False
    ambiguous: bool = False
    """Whether another course would fit its style nearly as well."""


def find_curves(
    canvas: Canvas, listed: list[LegendEntry], axes: Sequence[Axis]
) -> tuple[list[FoundCurve], Selection]:
    """Return the curves, and how the ink that no style explains was sorted."""
    found: list[FoundCurve] = []
    rest = canvas
    for group in style_groups(listed, canvas):
        styled = trace_styles(group, canvas, len(axes), _way_of_mass(group, axes))
        whole = completed([each.trace for each in styled], canvas)
        for entries in group.entries:
            own = [i for i, each in enumerate(styled) if each.entries is entries]
            traces = uncrossed([whole[i] for i in own], canvas, one_style=True)
            matched = match_entries(traces, entries, canvas)
            found += [
                FoundCurve(trace, entry or entries[0], True, styled[i].ambiguous)
                for i, trace, entry in zip(own, traces, matched, strict=True)
            ]
        for each in styled:
            rest = rest.without(each.trace.chain.points, each.band_px, group.hue)
    unused = [entry for entry in listed if all(entry is not curve.entry for curve in found)]
    tracing = trace_curves(rest, [entry.colour for entry in unused])
    selection = select_curves(tracing, unused, rest, [curve.trace for curve in found])
    matched = match_entries(selection.curves, unused, canvas)
    found += [FoundCurve(*pair) for pair in zip(selection.curves, matched, strict=True)]
    return found, selection


def _way_of_mass(group: StyleGroup, axes: Sequence[Axis]) -> int:
    """1 if each style names a specimen whose mass falls, beside a curve on a second axis."""
    masses = [axis for axis in axes if axis.kind == "TG" and "loss" not in axis.title.lower()]
    quantities = any(kind_in_label(entry.label) for each in group.entries for entry in each)
    return int(len(axes) > 1 and bool(masses) and not quantities)
