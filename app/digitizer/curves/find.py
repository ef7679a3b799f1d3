"""Finds a panel's curves: by the legend's styles where hues are shared, and the rest by hue."""

from dataclasses import dataclass

from app.digitizer.axes.panels import Panel
from app.digitizer.axes.titles import is_conversion, kind_in_label
from app.digitizer.curves.assign import match_entries
from app.digitizer.curves.fill_gaps import completed
from app.digitizer.curves.select import Selection, select_curves
from app.digitizer.curves.uncross import uncrossed
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.tracing.by_style import StyledTrace, trace_styles
from app.digitizer.tracing.ink import Canvas
from app.digitizer.tracing.style_evidence import StyleGroup, style_groups
from app.digitizer.tracing.trace import Trace, trace_curves
from app.digitizer.tracing.twins import Twins


@dataclass(frozen=True)
class FoundCurve:
    trace: Trace
    entry: LegendEntry | None
    by_style: bool = False
    ambiguous: bool = False
    """Whether another course would fit its style nearly as well."""


def find_curves(
    canvas: Canvas, listed: list[LegendEntry], panel: Panel
) -> tuple[list[FoundCurve], Selection]:
    """Return the curves, and how the ink that no style explains was sorted."""
    styled = [
        each
        for group in style_groups(listed, canvas)
        for each in trace_styles(group, canvas, len(panel.ys), _twins(group, panel))
    ]
    rest = canvas
    for each in styled:
        rest = rest.without(each.trace.chain.points, each.band_px, each.trace.hue)
    unused = [entry for entry in listed if not any(entry in each.entries for each in styled)]
    tracing = trace_curves(rest, [entry.colour for entry in unused])
    selection = select_curves(tracing, unused, rest, [each.trace for each in styled])
    matched = match_entries(selection.curves, unused, canvas)
    by_hue: list[FoundCurve] = []
    for trace, entry in zip(selection.curves, matched, strict=True):
        # JPEG may split one line's colour in two.
        if not (entry and any(c.entry is entry and trace.lies_along(c.trace) for c in by_hue)):
            by_hue.append(FoundCurve(trace, entry))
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


def _twins(group: StyleGroup, panel: Panel) -> Twins | None:
    """What the axes say, if each style names a specimen with a mass and a second curve."""
    axes = {axis.kind: axis for axis in panel.ys}
    quantities = any(kind_in_label(entry.label) for each in group.entries for entry in each)
    if len(panel.ys) < 2 or "TG" not in axes or quantities:
        return None
    title, rate = axes["TG"].title, axes.get("DTG") if len(panel.ys) == 2 else None
    zero_row = -rate.origin / rate.per_px - panel.frame.top if rate else None
    return Twins("loss" in title.lower() or is_conversion(title), zero_row)
