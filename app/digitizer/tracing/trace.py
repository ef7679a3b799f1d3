"""Traces the lines of a panel, in pixels, wherever their own ink shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from app.arrays import Bools, Floats
from app.digitizer.page.prepare import Pixels, square
from app.digitizer.tracing.chains import Chain, best_route, link
from app.digitizer.tracing.colours import Layer, split_by_hue
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.strokes import Stroke, arc_lengths, find_strokes

MAX_CURVES_OF_A_HUE = 12
ROUGH_PX = 0.55


@dataclass(frozen=True)
class Trace:
    chain: Chain
    hue: Floats
    y: Floats
    """The row in each column of the canvas; NaN beyond its ends."""
    seen: Bools
    """The columns in which its own ink shows."""
    marker_px: float = 0.0
    """The size of the markers by which it was traced."""

    @cached_property
    def columns(self) -> Floats:
        return np.flatnonzero(np.isfinite(self.y)).astype(float)

    @cached_property
    def rows(self) -> Floats:
        return self.y[np.isfinite(self.y)]

    @property
    def contrast(self) -> Floats:
        return self.hue * self.chain.strength

    @cached_property
    def roughness(self) -> float:
        """The usual distance, in pixels, between the curve and a smoothed copy of it."""
        rows = self.rows
        if len(rows) < 5:
            return 0.0
        reach = max(4, len(self.y) / 130)
        smooth = cv2.GaussianBlur(rows[None], (0, 0), reach, borderType=cv2.BORDER_REPLICATE)[0]
        across = np.abs(rows - smooth) / np.hypot(1, np.gradient(smooth))
        return float(np.percentile(across[self.seen[np.isfinite(self.y)]], 70))

    def is_dashed(self, canvas: Canvas) -> bool:
        """Tell whether it is drawn in many short pieces."""
        return self.chain.free_ends >= 6 and self.chain.piece_px < 4 * canvas.dash_gap_px

    @cached_property
    def _line(self) -> Pixels:
        return resampled(np.column_stack([self.columns, self.rows]), 1.5).astype(np.float32)

    def distances(self, points: Floats) -> Floats:
        """Return the distance from each point to this curve."""
        nearest, _ = cv2.batchDistance(points.astype(np.float32), self._line, cv2.CV_32F, K=1)
        return nearest[:, 0].astype(float)

    def lies_along(self, other: "Trace") -> bool:
        """Tell whether nearly all of this curve is on another's line."""
        points = np.column_stack([self.columns, self.rows])
        return bool(np.percentile(other.distances(points), 95) < 3 + other.chain.width)


@dataclass(frozen=True)
class Tracing:
    traces: list[Trace]
    leftovers: list[Chain]
    """Lines that no curve explains, and that are neither straight nor text."""


def resampled(points: Floats, step: float) -> Floats:
    """Return points at even steps along a line."""
    arc = arc_lengths(points)
    at = np.linspace(0, arc[-1], int(arc[-1] / step) + 2)
    return np.column_stack([np.interp(at, arc, values) for values in points.T])


def trace_curves(canvas: Canvas, listed: list[Floats]) -> Tracing:
    """Trace the lines of each hue. `listed` holds the colours in the legend."""
    traces: list[Trace] = []
    leftovers: list[Chain] = []
    for layer in split_by_hue(canvas, listed):
        found, left = _trace_layer(layer, canvas)
        traces += found
        leftovers += left
    return Tracing(traces, leftovers)


def trace_through(line: Floats, ink: Pixels, width: float, hue: Floats, strength: float) -> Trace:
    """Return the smooth curve through some points, from left to right. Full `ink` is 1."""
    points = spline(line)
    strokes = tuple(
        Stroke(part, 1.5 * len(part), width, strength, (False, False))
        for part in np.array_split(points, len(points) // 30 + 1)
    )
    trace = _as_trace(Chain(strokes), hue, ink.shape[1])
    near = cv2.dilate(ink, square(7))
    inked = sample(near, np.arange(len(trace.y), dtype=float), np.nan_to_num(trace.y)) > 0.3
    inked[trace.columns[[0, -1]].astype(int)] = True
    return replace(trace, seen=trace.seen & inked)


def spline(points: Floats) -> Floats:
    """Return a cubic Hermite spline in chord length, with a point about every 1.5 pixels."""
    arc = arc_lengths(points)
    slopes = np.gradient(points, arc, axis=0)
    at = np.linspace(0, arc[-1], int(arc[-1] / 1.5) + 2)
    i = np.minimum(np.searchsorted(arc, at, "right") - 1, len(arc) - 2)
    span = np.diff(arc)[i, None]
    t = (at - arc[i])[:, None] / span
    chord = points[i + 1] - points[i]
    bow = (1 - t) * (slopes[i] * span - chord) - t * (slopes[i + 1] * span - chord)
    return points[i] + t * chord + t * (1 - t) * bow


def _trace_layer(layer: Layer, canvas: Canvas) -> tuple[list[Trace], list[Chain]]:
    chains = link(_without_blends(find_strokes(layer, canvas), canvas), canvas)
    traces: list[Trace] = []
    leftovers: list[Chain] = []
    for _ in range(MAX_CURVES_OF_A_HUE):
        if not chains:
            break
        route = best_route(chains, canvas)
        whole = Chain(tuple(stroke for chain in route for stroke in chain.strokes))
        extent = np.ptp(whole.points, axis=0)
        if extent.max() < 0.08 * canvas.size or whole.length < 0.04 * canvas.size:
            break
        used = {id(chain) for chain in route}
        chains = [chain for chain in chains if id(chain) not in used]
        if extent[0] < 0.05 * canvas.cover.shape[1] or whole.length < 0.09 * canvas.size:
            leftovers.append(whole)
            continue
        trace, chains = _gathered(
            _as_trace(whole, layer.hue, canvas.cover.shape[1]), chains, canvas
        )
        traces.append(trace)
    return traces, leftovers + chains


def _without_blends(strokes: list[Stroke], canvas: Canvas) -> list[Stroke]:
    """JPEG blends lines that touch into a sliver of a third hue, thinner than that hue's line."""
    if not canvas.noisy or not strokes:
        return strokes
    line = max(strokes, key=lambda stroke: stroke.length * stroke.width)
    crowded = cv2.erode(canvas.strength, square(line.width)) > 0.25 * line.strength
    return [
        stroke
        for stroke in strokes
        if stroke.width > 0.6 * line.width or sample(crowded, *stroke.points.T).mean() < 0.5
    ]


def _gathered(trace: Trace, chains: list[Chain], canvas: Canvas) -> tuple[Trace, list[Chain]]:
    """Takes in the spurs of a curve, and the dashes or dots that its noise scattered."""
    if not chains:
        return trace, []
    distances = trace.distances(np.concatenate([chain.points for chain in chains]))
    each = np.split(distances, np.cumsum([len(chain.points) for chain in chains])[:-1])
    scattered = trace.is_dashed(canvas) and trace.roughness > ROUGH_PX
    reach = 1.5 + 0.7 * trace.chain.width + 2.5 * trace.roughness * scattered
    near = [bool(np.median(away) <= reach) for away in each]
    left = [chain for chain, is_near in zip(chains, near, strict=True) if not is_near]
    taken = [
        stroke
        for chain in compress(chains, near)
        for stroke in chain.strokes
        if any(stroke.free) and stroke.length < 2 * canvas.dash_gap_px
    ]
    return pooled(trace, taken) if scattered and taken else trace, left


def pooled(trace: Trace, strokes: Sequence[Stroke]) -> Trace:
    """Return a trace with more strokes. Where several share a column, it takes their mean."""
    strokes = sorted([*trace.chain.strokes, *strokes], key=lambda stroke: stroke.points[0, 0])
    total, count = np.zeros((2, len(trace.y)))
    for stroke in strokes:
        x, y = stroke.points.T
        columns = np.arange(max(round(x[0]), 0), min(round(x[-1]) + 1, len(total)))
        total[columns] += np.interp(columns, x, y) if len(columns) > 1 else y.mean()
        count[columns] += 1
    known = np.flatnonzero(count)
    y = np.interp(np.arange(len(total)), known, total[known] / count[known], np.nan, np.nan)
    return Trace(Chain(tuple(strokes)), trace.hue, y, count > 0)


def _as_trace(chain: Chain, hue: Floats, width_px: int) -> Trace:
    x, y = chain.points.T
    # Where strokes overlap in x, as on a cliff, the order along the chain is the true one.
    x = (np.maximum.accumulate(x) + np.minimum.accumulate(x[::-1])[::-1]) / 2
    x += 1e-6 * np.arange(len(x))
    columns = np.arange(width_px)
    seen = np.zeros(len(columns), bool)
    for stroke in chain.strokes:
        seen[max(round(stroke.points[0, 0]), 0) : round(stroke.points[-1, 0]) + 1] = True
    rows = np.where(
        (columns > x[0] - 0.5) & (columns < x[-1] + 0.5), np.interp(columns, x, y), np.nan
    )
    return Trace(chain, hue, rows, seen & np.isfinite(rows))
