"""Undoes the swaps that tracing makes where two curves of one colour touch."""

from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise, product

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.digitizer.page.prepare import stretches
from app.digitizer.tracing.chains import Chain
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.trace import Trace, resampled

_MAX_TRACES = 30
_MAX_PARTS = 7


def uncrossed(traces: list[Trace], canvas: Canvas, *, one_style: bool = False) -> list[Trace]:
    """Return the curves with their parts swapped back where style or slope shows a swap."""
    traces = list(traces)
    for swaps in (
        (partial(_swaps_by_slope, expected=True),)
        if one_style
        else (_swaps_by_style, _swaps_by_slope)
    ):
        for i, j in combinations(range(min(len(traces), _MAX_TRACES)), 2):
            one, other = traces[i], traces[j]
            if one.hue is other.hue and (swap := swaps(one, other, canvas)).any():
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


def _parts(touching: Bools) -> list[slice]:
    cuts = [0, *stretches(touching).mean(axis=1).astype(int).tolist(), len(touching)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def _swaps_by_slope(one: Trace, other: Trace, canvas: Canvas, *, expected: bool = False) -> Bools:
    """The columns to swap so that one curve becomes the slope of the other, if any do that.

    Where that is `expected`, as of two curves in one style, a rougher fit will do.
    """
    best = np.zeros(len(one.y), bool)
    shared = np.isfinite(one.y + other.y)
    if shared.sum() < 0.6 * max(len(one.columns), len(other.columns), 50):
        return best
    parts = _widest(_parts(_touches(one, other)), np.nan_to_num(np.abs(one.y - other.y)))
    misfit = _slope_misfit(one.y[shared], other.y[shared])
    least = min(0.05, 0.8 * misfit) if expected else min(0.015, 0.4 * misfit)
    for choice in product((False, True), repeat=len(parts) - 1):
        swap = np.repeat([False, *choice], [part.stop - part.start for part in parts])
        pair = np.where(swap, (other.y, one.y), (one.y, other.y))[:, shared]
        if (misfit := _slope_misfit(*pair)) < least:
            best, least = swap, misfit
    return best


def _widest(parts: list[slice], apart: Floats) -> list[slice]:
    """The parts with the most area between two curves, each grown over the slighter ones."""
    widest = sorted(parts, key=lambda part: -apart[part].sum())[:_MAX_PARTS]
    cuts = sorted(part.start for part in widest)[1:]
    return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(apart)])]


def _slope_misfit(one: Floats, other: Floats) -> float:
    """How far either curve is from the other's integral, at best, as a share of its range."""
    misfits = []
    for step, peaks in ((one, other), (other, one)):
        terms = np.column_stack([peaks.cumsum(), np.arange(len(step)), np.ones(len(step))])
        fitted = terms @ np.linalg.lstsq(terms, step)[0]
        misfits.append(np.percentile(np.abs(fitted - step), 97) / max(np.ptp(step), 1))
    return float(min(misfits))


def _swaps_by_style(one: Trace, other: Trace, canvas: Canvas) -> Bools:
    """The columns to swap so that each curve keeps its dashes, or else its shade."""
    touching = _touches(one, other)
    parts = _parts(touching)
    evidence = _style_evidence(one, other, touching, canvas)
    swap = np.zeros(len(touching), bool)
    sure = np.flatnonzero(evidence)
    for k, part in enumerate(parts if len(sure) > 1 else []):
        nearest = sure[np.abs(sure - k).argmin()]
        swap[part] = evidence[nearest] * evidence.sum() < 0
    return swap


def may_be_swapped(one: Trace, other: Trace, canvas: Canvas) -> bool:
    """Tell whether two curves of one hue run together and part, and their looks do not say how."""
    if one.hue is not other.hue:
        return False
    touching = _touches(one, other)
    evidence = _style_evidence(one, other, touching, canvas)
    apart = np.nan_to_num(np.abs(one.y - other.y)) > 0.025 * len(canvas.cover)
    parts = _parts(touching)
    wide = [k for k, part in enumerate(parts) if apart[part].sum() > 0.02 * len(apart)]
    marked = any(t.is_dashed(canvas) or t.chain.has_markers for t in (one, other))
    for before, after in pairwise(wide):
        between = touching[sum(parts[before].indices(len(apart))[:2]) // 2 : parts[after].stop]
        merged = np.diff(stretches(between)).max(initial=0) > 2 * canvas.dash_gap_px
        agreement = evidence[before] * evidence[after]
        if agreement < 0 or (agreement == 0 and (marked or merged)):
            return True
    return False


def _style_evidence(one: Trace, other: Trace, touching: Bools, canvas: Canvas) -> Floats:
    """For each part between touches, the length over which the first is more dashed, or paler.

    It is negative where the second is, and 0 where that is unclear.
    """
    dashes, shades = [], []
    for part in _parts(touching):
        apart = np.flatnonzero(~touching[part]) + part.start
        signs = [_dashedness(trace, apart, canvas) for trace in (one, other)]
        dashes.append((signs[0] - signs[1]) * (signs[0] * signs[1] <= 0))
        paler = np.log(_shade(other, apart, canvas) / _shade(one, apart, canvas))
        shades.append(2 * len(apart) * np.sign(paler) if abs(paler) > 0.22 else 0)
    sure = np.array([dashes, shades], float)
    sure[np.abs(sure) <= 3 * canvas.dash_gap_px] = 0
    return sure[np.abs(sure).sum(axis=1).argmax()]


def _shade(trace: Trace, columns: Ints, canvas: Canvas) -> float:
    """The strength of a part of a curve; NaN if a line that thin may never reach its colour."""
    columns = columns[trace.seen[columns]]
    if len(columns) < 3 or trace.chain.width < 1.8:
        return np.nan
    return float(np.percentile(sample(canvas.strength, columns * 1.0, trace.y[columns]), 80)) + 1


def _dashedness(trace: Trace, columns: Ints, canvas: Canvas) -> float:
    """The length of a part of a curve: negative if it is solid, and 0 if that is unclear."""
    columns = columns[np.isfinite(trace.y[columns])]
    if len(columns) < 3:
        return 0.0
    line = resampled(np.column_stack([columns, trace.y[columns]]), 0.7)
    ink = sample(canvas.smoothed, line[:, :1], line[:, 1:] + (-1, 0, 1)).max(axis=1)
    gaps, length = len(stretches(ink < 0.55 * np.percentile(ink, 75))), 0.7 * len(line)
    if gaps < length / (8 * canvas.dash_gap_px):
        return -length
    return length if gaps > max(1, length / (3 * canvas.dash_gap_px)) else 0.0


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
