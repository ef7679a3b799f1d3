"""Traces every curve of a panel, in pixels, and follows each where others hide it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from app.arrays import Bools, Floats
from app.digitizer.canvas import Canvas, sample
from app.digitizer.chains import Chain, best_route, link
from app.digitizer.colours import Layer, split_by_hue
from app.digitizer.page import Pixels, stretches
from app.digitizer.strokes import find_strokes

MAX_CURVES_OF_A_HUE = 12


@dataclass(frozen=True)
class Trace:
    chain: Chain
    hue: Floats
    y: Floats
    """The row in each column of the canvas; NaN beyond its ends."""
    seen: Bools
    """The columns in which its own ink shows."""

    @cached_property
    def columns(self) -> Floats:
        return np.flatnonzero(np.isfinite(self.y)).astype(float)

    @cached_property
    def rows(self) -> Floats:
        return self.y[np.isfinite(self.y)]

    @property
    def stain(self) -> Floats:
        return self.hue * self.chain.strength

    def distances(self, points: Floats) -> Floats:
        """From each point to this curve."""
        line = resampled(np.column_stack([self.columns, self.rows]), 1.5).astype(np.float32)
        nearest, _ = cv2.batchDistance(points.astype(np.float32), line, cv2.CV_32F, K=1)
        return nearest[:, 0].astype(float)


@dataclass(frozen=True)
class Tracing:
    traces: list[Trace]
    strays: list[Chain]
    """Lines that no curve explains, and that are neither straight nor text."""


def resampled(points: Floats, step: float) -> Floats:
    arc = np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    at = np.linspace(0, arc[-1], int(arc[-1] / step) + 2)
    return np.column_stack([np.interp(at, arc, values) for values in points.T])


def trace_curves(canvas: Canvas) -> Tracing:
    traces: list[Trace] = []
    strays: list[Chain] = []
    for layer in split_by_hue(canvas):
        found, left = _trace_layer(layer, canvas)
        traces += found
        strays += left
    traces.sort(key=lambda trace: -trace.seen.sum())
    for _ in range(2):
        for i, trace in enumerate(traces):
            traces[i] = _completed(trace, traces[:i] + traces[i + 1 :], canvas)
    return Tracing(traces, strays)


def _trace_layer(layer: Layer, canvas: Canvas) -> tuple[list[Trace], list[Chain]]:
    chains = link(find_strokes(layer, canvas), canvas)
    traces: list[Trace] = []
    strays: list[Chain] = []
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
            strays.append(whole)
            continue
        traces.append(_as_trace(whole, layer.hue, canvas))
        chains = _unexplained(chains, traces[-1])
    return traces, strays + chains


def _unexplained(chains: list[Chain], trace: Trace) -> list[Chain]:
    """Without the spurs and stray dashes that belong to a traced curve."""
    if not chains:
        return []
    distances = trace.distances(np.concatenate([chain.points for chain in chains]))
    each = np.split(distances, np.cumsum([len(chain.points) for chain in chains])[:-1])
    reach = 1.5 + 0.7 * trace.chain.width
    return [chain for chain, away in zip(chains, each, strict=True) if np.median(away) > reach]


def _as_trace(chain: Chain, hue: Floats, canvas: Canvas) -> Trace:
    x, y = chain.points.T
    # Where strokes overlap in x, as on a cliff, the order along the chain is the true one.
    x = (np.maximum.accumulate(x) + np.minimum.accumulate(x[::-1])[::-1]) / 2
    x += 1e-6 * np.arange(len(x))
    columns = np.arange(canvas.cover.shape[1])
    seen = np.zeros(len(columns), bool)
    for stroke in chain.strokes:
        seen[max(round(stroke.points[0, 0]), 0) : round(stroke.points[-1, 0]) + 1] = True
    rows = np.where(
        (columns > x[0] - 0.5) & (columns < x[-1] + 0.5), np.interp(columns, x, y), np.nan
    )
    return Trace(chain, hue, rows, seen & np.isfinite(rows))


def _completed(trace: Trace, others: list[Trace], canvas: Canvas) -> Trace:
    """Carries a curve through its gaps, and on from its ends, along whatever hides it."""
    y = trace.y.copy()
    guides = [other.y for other in others]
    for start, stop in stretches(~trace.seen).tolist():
        if start == 0 and stop < len(y):
            y[:stop] = _onward(trace, stop, -1, others, canvas)[:stop]
        elif stop == len(y) and start > 0:
            y[start:] = _onward(trace, start - 1, 1, others, canvas)[start:]
        elif stop - start > 2 and start > 0:
            span = slice(start - 1, stop + 1)
            y[span] = _bridge(y[span], [guide[span] for guide in guides], start - 1, canvas)
    return replace(trace, y=y)


def _bridge(y: Floats, guides: list[Floats], first: int, canvas: Canvas) -> Floats:
    """The straight line across a gap, or the parallel of another curve if that stays on ink."""
    columns = first + np.arange(len(y), dtype=float)
    options = [np.linspace(y[0], y[-1], len(y))]
    if np.hypot(len(y), y[-1] - y[0]) > canvas.dash_gap_px:
        options += [
            guide + np.linspace(y[0] - guide[0], y[-1] - guide[-1], len(y))
            for guide in guides
            if np.isfinite(guide).all()
        ]
    return min(options, key=lambda rows: round(sample(canvas.clearance, columns, rows).mean(), 1))


def _onward(trace: Trace, end: int, way: int, others: list[Trace], canvas: Canvas) -> Floats:
    """The curve that this one has merged into at an end, if any."""
    tip = np.array([[end, trace.y[end]]])
    nothing = np.full(len(trace.y), np.nan)
    options = []
    for other in others:
        away = other.distances(tip)[0] - (trace.chain.width + other.chain.width) / 2
        if away < 2.5 and np.isfinite(other.y[end]):
            further = int(other.seen[end::way].sum())
            options.append((away - 2 * (further > canvas.dash_gap_px), other.y))
    options += [
        (away + 1, np.where(np.isfinite(_reach(others, trace)), row, np.nan))
        for row in canvas.rules
        if (away := abs(row - trace.y[end]) - trace.chain.width) < 2
    ]
    if not options:
        return nothing
    guide = min(options, key=lambda option: option[0])[1]
    fading = np.exp(-np.abs(np.arange(len(guide)) - end) / canvas.dash_gap_px)
    return guide + (trace.y[end] - guide[end]) * fading


def _reach(others: list[Trace], trace: Trace) -> Pixels:
    """Finite in the columns from the first ink of any curve to the last."""
    seen = np.flatnonzero(np.any([t.seen for t in (trace, *others)], axis=0))
    reach = np.full(len(trace.y), np.nan)
    reach[seen[0] : seen[-1] + 1] = 0
    return reach
