"""Traces curves of one colour by the markers or dashes that the legend gives each."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from app.digitizer.axes.titles import kind_in_label
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.page.prepare import Pixels, square
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.style_checks import TOLERANCE, ambiguous_curves
from app.digitizer.tracing.style_evidence import Evidence, StyleGroup
from app.digitizer.tracing.style_paths import best_paths, is_scant
from app.digitizer.tracing.trace import Trace, trace_through
from app.digitizer.tracing.twins import Twins


@dataclass(frozen=True)
class StyledTrace:
    trace: Trace
    entries: tuple[LegendEntry, ...]
    """Those that show its style."""
    band_px: float
    """The width of the band in which its ink lies."""
    ambiguous: bool
    """Whether another course would fit its style nearly as well."""


def trace_styles(
    group: StyleGroup, canvas: Canvas, axes: int, twins: Twins | None
) -> list[StyledTrace]:
    """Trace a curve for each style, or one on each of the y axes if the ink shows as many.

    With `twins`, the first curve of each style is a mass.
    """
    evidence = Evidence(group, canvas, twins)
    if not len(evidence.graph.length):
        return []
    counts = [
        len(entries) if kind_in_label(entries[0].label) else max(axes, len(entries))
        for entries in group.entries
    ]
    paths, gains = best_paths(evidence, counts)
    scant = all(is_scant(key, path, evidence) for key, path in paths.items())
    if not paths or (scant and len(group.styles) == 1):
        return []  # Its hue says more than its markers do.
    traces = {
        key: trace_through(
            evidence.line(path), evidence.body, evidence.width, group.hue, group.strength
        )
        for key, path in paths.items()
    }
    ambiguous = ambiguous_curves(paths, gains, traces, evidence)
    for key, trace in traces.items():
        if group.styles[key[0]].width:  # Markers alone have no line to be put back on.
            clear = evidence.clear_of([paths[other] for other in paths if other != key])
            trace = _on_ink(trace, evidence.body, evidence.ink * cv2.erode(clear, square(5)))
        traces[key] = replace(trace, marker_px=evidence.marker_px)
    band_px = max(1.5 * evidence.marker_px, 2 * evidence.width) + 4 + 2 * evidence.scale
    band_px = max(band_px, 2 * TOLERANCE * len(evidence.ink))
    return [
        StyledTrace(traces[key], tuple(group.entries[key[0]]), band_px, key in ambiguous)
        for key in paths
    ]


def _on_ink(trace: Trace, body: Pixels, free: Pixels) -> Trace:
    """A smooth path cuts through a line's noise. Put it back on the ink that no other claims."""
    columns, rows = trace.columns, trace.rows
    offsets = np.arange(-round(0.03 * len(free)), round(0.03 * len(free)) + 1)
    strip = sample(free, columns[:, None], rows[:, None] + offsets) > 0.5
    off = (sample(body, columns, rows) < 0.3) & strip.any(axis=1) & (np.abs(np.gradient(rows)) < 2)
    nearest = offsets[np.where(strip, np.abs(offsets), np.inf).argmin(axis=1)]
    y = trace.y.copy()
    shift = off * (nearest + np.sign(nearest) * trace.chain.width / 2)
    y[np.isfinite(y)] += cv2.medianBlur(shift.astype(np.float32)[None], 5)[0]
    return replace(trace, y=y)
