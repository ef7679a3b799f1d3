"""Undoes the swaps that tracing makes where two curves of one colour touch."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from app.arrays import Bools, Floats
from app.digitizer.canvas import Canvas, sample
from app.digitizer.chains import Chain
from app.digitizer.page import stretches
from app.digitizer.tracing import Trace, resampled


def uncrossed(traces: list[Trace], canvas: Canvas) -> list[Trace]:
    """Between one touch and the next, a solid curve stays solid and a dashed one dashed."""
    traces = list(traces)
    for i, j in combinations(range(len(traces)), 2):
        one, other = traces[i], traces[j]
        if one.hue is other.hue and (swap := _swaps(one, other, canvas)).any():
            traces[i], traces[j] = _mixed(one, other, swap), _mixed(other, one, swap)
    return traces


def _touches(one: Trace, other: Trace) -> Bools:
    """The columns in which two curves meet or pass each other."""
    near = 1.5 + (one.chain.width + other.chain.width) / 2
    touching = np.zeros(len(one.y), bool)
    for a, b in ((one, other), (other, one)):
        close = b.distances(np.column_stack([a.columns, a.rows])) < near
        touching[a.columns[close].astype(int)] = True
    gap = one.y - other.y
    touching[1:] |= gap[1:] * gap[:-1] < 0
    return touching


def _swaps(one: Trace, other: Trace, canvas: Canvas) -> Bools:
    """The columns in which the first trace follows the curve that is mostly the other's."""
    touching = _touches(one, other)
    cuts = [0, *stretches(touching).mean(axis=1).astype(int).tolist(), len(touching)]
    parts = [slice(start, stop) for start, stop in pairwise(cuts)]
    evidence = np.zeros(len(parts))
    for k, part in enumerate(parts):
        apart = np.flatnonzero(~touching[part]) + part.start
        signs = [_dashedness(trace, apart, canvas) for trace in (one, other)]
        if signs[0] * signs[1] <= 0:
            evidence[k] = signs[0] - signs[1]
    swap = np.zeros(len(touching), bool)
    sure = np.flatnonzero(np.abs(evidence) > 2 * canvas.dash_gap_px)
    for k, part in enumerate(parts if len(sure) > 1 else []):
        nearest = sure[np.abs(sure - k).argmin()]
        swap[part] = evidence[nearest] * evidence.sum() < 0
    return swap


def _dashedness(trace: Trace, columns: Floats, canvas: Canvas) -> float:
    """The length of a part of a curve: negative if it is solid, and 0 if that is unclear."""
    columns = columns[np.isfinite(trace.y[columns])]
    if len(columns) < 3:
        return 0.0
    line = resampled(np.column_stack([columns, trace.y[columns]]), 0.7)
    blank = sample(canvas.clearance, *line.T) > 0
    gaps, length = len(stretches(blank)), 0.7 * len(line)
    if blank.mean() < 0.03 or gaps < length / (8 * canvas.dash_gap_px):
        return -length
    return length if blank.mean() > 0.07 and gaps > 1 else 0.0


def _mixed(kept: Trace, taken: Trace, swap: Bools) -> Trace:
    strokes = [
        stroke
        for trace, wanted in ((kept, False), (taken, True))
        for stroke in trace.chain.strokes
        if swap[int(np.clip(stroke.points[:, 0].mean(), 0, len(swap) - 1))] == wanted
    ]
    y, seen = np.where(swap, taken.y, kept.y), np.where(swap, taken.seen, kept.seen)
    if not strokes or seen.sum() < 2:
        return kept
    known = np.flatnonzero(seen)
    y = np.interp(np.arange(len(y)), known, y[known], np.nan, np.nan)
    strokes.sort(key=lambda stroke: stroke.points[0, 0])
    return replace(kept, chain=Chain(tuple(strokes)), y=y, seen=seen)
