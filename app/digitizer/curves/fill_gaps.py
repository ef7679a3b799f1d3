"""Follows each curve through its gaps, and on from its ends, where other lines hide it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.arrays import Floats
from app.digitizer.page.prepare import stretches
from app.digitizer.tracing.ink import FAINT, Canvas, sample
from app.digitizer.tracing.trace import Trace


def completed(traces: list[Trace], canvas: Canvas, known: Sequence[Trace] = ()) -> list[Trace]:
    """Return the curves with their hidden parts filled in, along each other or `known` ones."""
    traces = [each if each.marker_px else _without_spikes(each, canvas) for each in traces]
    for _ in range(2):  # A curve may hide under one that is itself hidden.
        for i, trace in enumerate(traces):
            traces[i] = _completed(trace, [*traces[:i], *traces[i + 1 :], *known], canvas)
    return [_along_ink(trace, canvas) for trace in traces]


def _without_spikes(trace: Trace, canvas: Canvas) -> Trace:
    """An upright line of the curve's colour that ends on it drags a few columns aside."""
    rows, reach = trace.rows, 4 + round(1.5 * trace.chain.width)
    windows = sliding_window_view(np.pad(rows, reach, mode="edge"), 2 * reach + 1)
    usual = np.median(windows, axis=1)
    slope = np.percentile(np.abs(np.diff(windows, axis=1)), 40, axis=1)
    spike = np.abs(rows - usual) > 2 + trace.chain.width + reach * slope
    for start, stop in stretches(spike).tolist():
        at = (start + stop) // 2
        across = trace.columns[at] + np.arange(-reach, reach + 1)
        ink = sample(canvas.contrast, across, np.full(len(across), rows[at])) @ trace.hue
        # A true spike has two flanks, and so more ink than the curve's own line.
        if ink.sum() > 1.4 * trace.chain.width * trace.chain.strength and trace.chain.width > 1.5:
            spike[start:stop] = False
    y = trace.y.copy()
    y[np.isfinite(y)] = np.where(spike, usual, rows)
    return replace(trace, y=y)


def _along_ink(trace: Trace, canvas: Canvas) -> Trace:
    """On from each end along an unbroken line of any colour: merged curves blend theirs."""
    y, width = trace.y.copy(), trace.chain.width
    inked = canvas.strength > 0.5 * trace.chain.strength
    for end, way in ((int(trace.columns[0]), -1), (int(trace.columns[-1]), 1)):
        for column in range(end + way, len(y) if way > 0 else -1, way):
            runs = stretches(inked[:, column])
            middles, heights = runs.mean(axis=1) - 0.5, runs[:, 1] - runs[:, 0]
            fits = np.abs(middles - y[column - way]) < 1.5 + width / 2
            fits &= (heights > 0.7 * width) & (heights < 3 + 3 * width)
            if not fits.any():
                if abs(column - end) < canvas.dash_gap_px:  # Only the line's cap, or a marker.
                    y[end + way : column : way] = np.nan
                break
            y[column] = middles[fits][0]
    return replace(trace, y=y)


def _completed(trace: Trace, others: list[Trace], canvas: Canvas) -> Trace:
    y = trace.y.copy()
    for start, stop in stretches(~trace.seen).tolist():
        if start == 0 and stop < len(y):
            y[:stop] = _onward(trace, stop, -1, others, canvas)[:stop]
        elif stop == len(y) and start > 0:
            y[start:] = _onward(trace, start - 1, 1, others, canvas)[start:]
        elif stop - start > 2 and start > 0:
            span = slice(start - 1, stop + 1)
            y[span] = _bridge(y[span], [other.y[span] for other in others], start - 1, canvas)
    return replace(trace, y=y.clip(0, len(canvas.cover) - 1))


def _bridge(y: Floats, guides: list[Floats], first: int, canvas: Canvas) -> Floats:
    """The straight line across a gap, or the parallel of another curve if that stays on ink."""
    columns = first + np.arange(len(y), dtype=float)
    options = [np.linspace(y[0], y[-1], len(y))]
    if np.hypot(len(y), y[-1] - y[0]) > canvas.dash_gap_px:
        for guide in (guide for guide in guides if np.isfinite(guide).all()):
            offsets = y[0] - guide[0], y[-1] - guide[-1]
            # A curve comes out from under another within a short way, however long it was hidden.
            along = np.concatenate([[0], np.hypot(1, np.diff(guide)).cumsum()])
            fading = np.exp(-np.array([along, along[-1] - along]) / canvas.dash_gap_px)
            if along[-1] > 5 * canvas.dash_gap_px and np.abs(offsets).max() < canvas.dash_gap_px:
                options.append(guide + offsets @ fading)
            options.insert(1, guide + np.linspace(*offsets, len(y)))

    def exposure(rows: Floats) -> float:
        outside = (rows < -1) | (rows > len(canvas.cover))
        return round(float((sample(canvas.clearance, columns, rows) + 10 * outside).mean()), 1)

    return min(options, key=exposure)


def _onward(trace: Trace, end: int, way: int, others: list[Trace], canvas: Canvas) -> Floats:
    """The curve or the level line that this one has merged into at an end, if any."""
    tip = np.array([[end, trace.y[end]]])
    gap = canvas.dash_gap_px
    # The last dash may stop short of the line that hides the next.
    slack = 2.5 + 0.5 * gap * trace.is_dashed(canvas)
    if abs(trace.y[end] - trace.y[np.clip(end - 3 * way, 0, len(trace.y) - 1)]) > 2:
        slack = max(slack, 0.8 * gap)  # A steep end is cut short where it nears another line.
    options = []
    for other in others:
        away = other.distances(tip)[0] - (trace.chain.width + other.chain.width) / 2
        away -= (trace.marker_px + other.marker_px) / 2
        # A line that was traced by its hue ends at a marker, whose size is not known.
        marked = not trace.marker_px and (trace.chain.has_markers or other.chain.has_markers)
        if away < slack + gap * max(0.25 * other.is_dashed(canvas), 0.5 * marked):
            further = int(np.isfinite(other.y[end::way]).sum())
            merit = (further > gap) + (other.seen[end::way].sum() > gap)
            start = other.y[int(np.clip(end, other.columns[0], other.columns[-1]))]
            options.append((away - 2 * merit + 20 * (further < 2), other.y, start))
    seen = np.flatnonzero(np.any([t.seen for t in (trace, *others)], axis=0))
    for row in canvas.rules:
        if (away := abs(row - trace.y[end]) - trace.chain.width) < slack - 0.5:
            level = np.full(len(trace.y), np.nan)
            # A curve that lies along the line leaves a trace of its colour beside it.
            beside = canvas.strength[max(round(row) - 2, 0) : round(row) + 3].max(axis=0) > FAINT
            runs = [run for run in stretches(beside).tolist() if run[0] <= end < run[1]]
            first, last = runs[0] if runs else (end, end)
            level[min(seen[0], first) : max(seen[-1] + 1, last)] = row
            options.append((away - 1, level, row))
    if not options:
        return np.full(len(trace.y), np.nan)
    _, guide, start = min(options, key=lambda option: option[0])
    along = np.hypot(1, np.nan_to_num(np.diff(guide, prepend=np.nan))).cumsum()
    return guide + (trace.y[end] - start) * np.exp(-np.abs(along - along[end]) / gap)
