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
from app.digitizer.tracing.by_style import StyledTrace, trace_styles
from app.digitizer.tracing.ink import Canvas
from app.digitizer.tracing.style_evidence import StyleGroup, style_groups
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
    styled = [
        each
        for group in style_groups(listed, canvas)
        for each in trace_styles(group, canvas, len(axes), falling=_has_tg_twins(group, axes))
    ]
    rest = canvas
    for each in styled:
        rest = rest.without(each.trace.chain.points, each.band_px, each.trace.hue)
    unused = [entry for entry in listed if not any(entry in each.entries for each in styled)]
    tracing = trace_curves(rest, [entry.colour for entry in unused])
    selection = select_curves(tracing, unused, rest, [each.trace for each in styled])
    matched = match_entries(selection.curves, unused, canvas)
    by_hue = [FoundCurve(*pair) for pair in zip(selection.curves, matched, strict=True)]
    return _finished(styled, selection.curves, canvas) + by_hue, selection


def _finished(styled: list[StyledTrace], others: list[Trace], canvas: Canvas) -> list[FoundCurve]:
    """The curves with their hidden parts, each with one of the entries that show its style."""
    whole = completed([each.trace for each in styled], canvas, others)
    found = []
    for entries in dict.fromkeys(each.entries for each in styled):
        own = [i for i, each in enumerate(styled) if each.entries == entries]
        traces = uncrossed([whole[i] for i in own], canvas, one_style=True)
        matched = match_entries(traces, list(entries), canvas)
        # Nothing but the words TG and DTG can tell two entries of one style apart.
        guessed = len({kind_in_label(entry.label) for entry in entries}) < len(entries)
        found += [
            FoundCurve(trace, entry or entries[0], True, styled[i].ambiguous or guessed)
            for i, trace, entry in zip(own, traces, matched, strict=True)
        ]
    return found


def _has_tg_twins(group: StyleGroup, axes: Sequence[Axis]) -> bool:
    """Whether each style names a specimen whose mass falls, beside a curve on a second axis."""
    masses = [axis for axis in axes if axis.kind == "TG" and "loss" not in axis.title.lower()]
    quantities = any(kind_in_label(entry.label) for each in group.entries for entry in each)
    return len(axes) > 1 and bool(masses) and not quantities
