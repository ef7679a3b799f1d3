"""The digitizer's checks on its own work. Each yields reasons for a review."""

from collections.abc import Iterator

import numpy as np

from app.digitizer.canvas import Canvas, sample
from app.digitizer.chains import Chain
from app.digitizer.lettering import Entry
from app.digitizer.page import stretches
from app.digitizer.series import Series, colour_gap
from app.digitizer.tracing import Trace, resampled


def check_trace(series: Series, widest: int, canvas: Canvas) -> Iterator[str]:
    trace, height = series.trace, len(canvas.cover)
    line = resampled(np.column_stack([trace.columns, trace.rows]), 1.0)
    blank = sample(canvas.clearance, *line.T) > 2
    longest = np.diff(stretches(blank)).max(initial=0)
    if longest > max(
        2.2 * canvas.dash_gap_px, 3 * np.median(np.diff(stretches(blank))) if blank.any() else 0
    ):
        yield f"{series.name} jumps across blank paper."
    if len(trace.columns) < 0.7 * widest or len(trace.columns) < 0.3 * len(trace.y):
        yield f"{series.name} covers only a part of the x axis."
    for start, stop in stretches(~trace.seen & np.isfinite(trace.y)).tolist():
        rows = trace.y[start:stop]
        if stop - start > 0.06 * len(trace.y) and np.ptp(rows) > 0.2 * height:
            yield f"{series.name} is hidden where it changes fast."


def check_ink(strays: list[Chain], traces: list[Trace], canvas: Canvas) -> Iterator[str]:
    """Lines left over mean a curve that was missed, or a part of one."""
    lines = [
        chain for chain in strays if not chain.is_straight() or chain.length < canvas.dash_gap_px
    ]
    if not lines or not traces:
        return
    points = np.concatenate([chain.points for chain in lines])
    shares = np.concatenate([np.full(len(c.points), c.length / len(c.points)) for c in lines])
    away = np.min([t.distances(points) - t.chain.width / 2 for t in traces], axis=0)
    if shares[away > 2 + 0.006 * canvas.size].sum() > 0.12 * canvas.size:
        yield "Some lines belong to no curve that was read. Give a colour or a region."


def check_legend(
    entries: list[Entry], matched: list[Entry | None], guides: list[Trace], canvas: Canvas
) -> Iterator[str]:
    for entry in entries:
        is_guide = any(colour_gap(guide, entry.colour, canvas) < 1.2 for guide in guides)
        if not is_guide and not any(entry is other for other in matched):
            yield f'No curve was found for "{entry.label}" in the legend.'
