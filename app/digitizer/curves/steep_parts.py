"""Rereads the steep parts of a curve row by row, since columns hardly see them."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.arrays import Floats
from app.digitizer.page.prepare import Pixels, stretches
from app.digitizer.tracing.ink import Canvas
from app.digitizer.tracing.trace import Trace

_STEEP = 2.5
"""In rows a column."""


def sharpened(traces: list[Trace], canvas: Canvas) -> list[Trace]:
    """Return the curves with their narrow peaks and steep flanks read row by row."""
    sharp = []
    for trace in traces:
        ink = canvas.ink_of(trace.hue) / trace.chain.strength
        rivals = [other for other in traces if other is not trace and other.hue is trace.hue]
        sharp.append(_centred(_with_tips(trace, ink, rivals, canvas), ink))
    return sharp


def _with_tips(trace: Trace, ink: Pixels, rivals: list[Trace], canvas: Canvas) -> Trace:
    """Out to the end of each narrow peak, whose flanks merge or whose dashes were not linked."""
    width, y = trace.chain.width, trace.y.copy()
    reach = round(2 * width + 0.012 * len(y))
    for way in (1, -1) if not trace.chain.has_markers else ():
        height = np.pad(np.nan_to_num(way * trace.y, nan=np.inf), reach, constant_values=np.inf)
        near = sliding_window_view(height, 2 * reach + 1)
        peaks = np.flatnonzero((near.argmax(axis=1) == reach) & np.isfinite(near).all(axis=1))
        for peak in peaks.tolist():
            if near[peak, reach] - near[peak, [0, -1]].max() > 2 * reach:
                for row, span in _tip(trace, peak, way, ink, rivals, canvas):
                    y[span] = way * np.maximum(way * y[span], way * row)
    return replace(trace, y=y)


def _tip(
    trace: Trace, peak: int, way: int, ink: Pixels, rivals: list[Trace], canvas: Canvas
) -> list[tuple[float, slice]]:
    """Each row of ink beyond a peak, with the columns between its flanks."""
    width = trace.chain.width
    gap = 0.7 * canvas.dash_gap_px if trace.is_dashed(canvas) else 2
    left, right = max(round(peak - 3 * width - 2), 0), round(peak + 3 * width + 3)
    start = round(trace.y[peak])
    last = way * round((way * trace.y[peak - round(width) : peak + round(width) + 1]).min())
    rows: list[tuple[int, float, float]] = []
    flanked = 0
    for row in range(last, len(ink) if way > 0 else -1, way):
        if min(way * (row - last), way * (row - start)) > gap:
            break
        # A line that only points at the peak is thinner or paler than the curve.
        across = ink[row, left:right]
        flanks = len(stretches(across > 0.5)) == 2
        flanked += flanks and way * (row - start) > 0
        if flanks or (across.sum() > 0.75 * width and across.max() > 0.7):
            first, final = left + np.flatnonzero(across > 0.5)[[0, -1]]
            rows.append((last := row, first, final))
    if way * (last - start) < 2 + width or not 3 + width < last < len(ink) - 3 - width:
        return []
    _, first, final = np.array(rows).T
    spans, tip = final - first + 1, np.array([[(first[-1] + final[-1]) / 2, last]])
    third = len(rows) // 3 + 1
    narrows = spans[:third].mean() > spans[-third:].mean() + 0.3 and spans.max() > 1.3 * width
    # A marker or an arrow widens the tip, but two flanks lead up to it.
    is_tip = narrows or flanked > max(4, 0.3 * way * (last - start))
    if not is_tip or any(rival.distances(tip)[0] < 2 + width for rival in rivals):
        return []
    half = np.maximum((np.minimum.accumulate(spans) - width) / 2, 0.5)
    return [
        (way * min(way * row, way * last - width / 2), slice(int(a), int(b) + 1))
        for (row, _, _), a, b in zip(
            rows, np.ceil((first + final) / 2 - half), (first + final) / 2 + half, strict=True
        )
    ]


def _centred(trace: Trace, ink: Pixels) -> Trace:
    y = trace.y.copy()
    for way in (1, -1):
        for start, stop in stretches(way * np.diff(trace.y) > _STEEP).tolist():
            columns = np.arange(start, stop + 1)
            heights = way * trace.y[columns]
            rows = np.arange(np.ceil(heights[0]), heights[-1])
            if len(rows) < 4 * trace.chain.width + 6:
                continue
            x = np.interp(rows, heights, columns)
            shifts = _shifts(ink[(way * rows).astype(int)], x, trace.chain.width)
            if (found := np.isfinite(shifts)).mean() > 0.3:
                x += np.interp(rows, rows[found], shifts[found])
                x = (np.maximum.accumulate(x) + np.minimum.accumulate(x[::-1])[::-1]) / 2
                inner = columns[(columns > max(x[0], start)) & (columns < min(x[-1], stop))]
                y[inner] = way * np.interp(inner, x + 1e-6 * rows, rows)
    return replace(trace, y=y)


def _shifts(ink: Pixels, x: Floats, width: float) -> Floats:
    """From x to the middle of the one whole line near it, in each row; else NaN."""
    reach = round(1.2 * width + 2)
    columns = np.rint(x).astype(int)[:, None] + np.arange(-reach, reach + 1)
    profile = np.take_along_axis(ink, columns.clip(0, ink.shape[1] - 1), axis=1)
    total, solid = profile.sum(axis=1), profile > 0.3
    whole = (np.diff(solid, axis=1).sum(axis=1) == 2) & ~solid[:, 0]
    whole &= (total > 0.7 * width) & (total < 1.4 * width + 0.5)
    return np.where(whole, (profile * columns).sum(axis=1) / np.maximum(total, 1e-6) - x, np.nan)
