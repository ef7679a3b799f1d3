"""Tells the curves among the traces from guide lines, arrows, brackets and fringes."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.canvas import Canvas
from app.digitizer.chains import Chain
from app.digitizer.colours import angle_deg
from app.digitizer.lettering import Entry
from app.digitizer.series import colour_gap
from app.digitizer.tracing import Trace, Tracing


@dataclass
class Sifted:
    curves: list[Trace] = field(default_factory=list)
    guides: list[Trace] = field(default_factory=list)
    strays: list[Chain] = field(default_factory=list)


def sift(tracing: Tracing, entries: list[Entry], canvas: Canvas) -> Sifted:
    sifted = Sifted(strays=list(tracing.strays))
    traces = sorted(tracing.traces, key=lambda trace: -trace.seen.sum())
    widest = max((len(t.columns) for t in traces if not t.chain.is_level), default=0)
    for trace in traces:
        short = len(trace.columns) < 0.5 * widest
        if trace.chain.is_level or (short and trace.chain.is_straight()) or _is_bracket(trace):
            (sifted.curves if _is_hidden(trace, sifted, entries, canvas) else sifted.guides).append(
                trace
            )
        elif _claims_entry(trace, sifted.curves, entries, canvas):
            sifted.curves.append(trace)
        elif _is_echo(trace, sifted.curves, canvas) or _is_scrap(trace, widest, sifted, canvas):
            sifted.strays += [Chain((stroke,)) for stroke in trace.chain.strokes]
        else:
            sifted.curves.append(trace)
    return sifted


def _is_hidden(trace: Trace, sifted: Sifted, entries: list[Entry], canvas: Canvas) -> bool:
    """Whether a straight line is the visible end of a listed curve that lies under another."""
    ends = trace.chain.points[[0, -1]]
    return (
        len(trace.columns) < 0.7 * len(trace.y)
        and _claims_entry(trace, sifted.curves, entries, canvas)
        and any(curve.distances(ends).min() < 3 + trace.chain.width for curve in sifted.curves)
    )


def _is_bracket(trace: Trace) -> bool:
    """Whether it is short, and drawn in level and upright lines."""
    if len(trace.columns) > 0.5 * len(trace.y):
        return False
    corners = cv2.approxPolyDP(trace.chain.points.astype(np.float32), 2.0, closed=False)[:, 0]
    steps = np.abs(np.diff(corners, axis=0))
    square = steps.min(axis=1) < 2.5 + 0.02 * steps.max(axis=1)
    lengths = np.hypot(*steps.T)
    return bool(lengths[square & (lengths > 10)].sum() > 0.85 * lengths.sum() and len(steps) < 9)


def _claims_entry(trace: Trace, earlier: list[Trace], entries: list[Entry], canvas: Canvas) -> bool:
    """Whether the legend lists its colour, and no other curve has that colour."""
    return any(
        colour_gap(trace, entry.colour, canvas) < 1.0
        and all(
            colour_gap(other, entry.colour, canvas) > _rival(trace, entry, canvas)
            for other in earlier
        )
        for entry in entries
    )


def _rival(trace: Trace, entry: Entry, canvas: Canvas) -> float:
    return max(colour_gap(trace, entry.colour, canvas) + 0.3, 0.6)


def _apart_px(trace: Trace, others: list[Trace], margin: float) -> float:
    """The length of its ink that lies clear of other curves."""
    strokes = trace.chain.strokes
    shares: Floats = np.concatenate(
        [np.full(len(s.points), s.length / len(s.points)) for s in strokes]
    )
    away = np.min([t.distances(trace.chain.points) - t.chain.width / 2 for t in others], axis=0)
    return float(shares[away > margin + trace.chain.width / 2].sum())


def _is_echo(trace: Trace, earlier: list[Trace], canvas: Canvas) -> bool:
    """Whether a trace is only the fringe or the markers of others, or a blend of their colours."""
    if not earlier:
        return False
    if _apart_px(trace, earlier, 2) < 0.05 * canvas.size:
        return True
    return _apart_px(trace, earlier, 3) < min(0.3 * trace.chain.length, 0.15 * canvas.size)


def _is_scrap(trace: Trace, widest: int, sifted: Sifted, canvas: Canvas) -> bool:
    """Whether it has too little ink of its own for a curve, and no colour of its own either."""
    if not sifted.curves:
        return False
    coloured = angle_deg(trace.hue, np.ones(3)) > 12
    own_colour = coloured and all(angle_deg(trace.hue, t.hue) > 15 for t in sifted.curves)
    return not own_colour and _apart_px(trace, sifted.curves, 2) < 0.3 * widest
