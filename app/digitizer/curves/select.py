"""Tells the curves among the traces from guide lines, arrows, brackets and fringes."""

from dataclasses import dataclass, field

import numpy as np

from app.arrays import Floats
from app.digitizer.curves.assign import colour_gap
from app.digitizer.curves.fill_gaps import completed
from app.digitizer.curves.join import joined, with_branches
from app.digitizer.curves.steep_parts import sharpened
from app.digitizer.curves.uncross import uncrossed
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.tracing.chains import Chain, link
from app.digitizer.tracing.colours import angle_deg
from app.digitizer.tracing.ink import Canvas
from app.digitizer.tracing.strokes import arc_lengths
from app.digitizer.tracing.trace import Trace, Tracing


@dataclass
class Selection:
    curves: list[Trace] = field(default_factory=list)
    guides: list[Trace] = field(default_factory=list)
    leftovers: list[Chain] = field(default_factory=list)


def select_curves(
    tracing: Tracing, entries: list[LegendEntry], canvas: Canvas, known: list[Trace]
) -> Selection:
    """Sort the traces into curves, guide lines and leftovers, and complete the curves.

    `known` holds the curves that were traced by style, and erased from the canvas.
    """
    selection = Selection(leftovers=list(tracing.leftovers))
    traces = joined(uncrossed(tracing.traces, canvas), canvas)
    widest = max((len(t.columns) for t in traces + known if not t.chain.is_level), default=0)
    for trace in traces:
        if _is_guide(trace, widest) or _is_frame(trace, canvas):
            wanted = _is_hidden(trace, selection, entries, canvas) or _is_constant_mass(
                trace, traces, canvas
            )
            (selection.curves if wanted else selection.guides).append(trace)
        elif _claims_entry(trace, selection.curves, entries, canvas):
            selection.curves.append(trace)
        elif (
            _is_bracket(trace, traces, canvas)
            or _is_fringe(trace, selection.curves + known, canvas)
            or _is_fragment(trace, widest, selection.curves + known)
        ):
            selection.leftovers += link(list(trace.chain.strokes), canvas)
        else:
            selection.curves.append(trace)
    whole = completed(selection.curves, canvas, known)
    loose = [*selection.leftovers, *(guide.chain for guide in selection.guides)]
    curves, left = with_branches(list(zip(selection.curves, whole, strict=True)), loose, canvas)
    leftovers = [chain for chain in left if all(chain is not g.chain for g in selection.guides)]
    if len(left) < len(loose):
        whole = completed(uncrossed(curves, canvas), canvas, known)
    return Selection(sharpened(whole, canvas), selection.guides, leftovers)


def _is_hidden(
    trace: Trace, selection: Selection, entries: list[LegendEntry], canvas: Canvas
) -> bool:
    """Whether a straight line is the visible end of a listed curve that lies under another."""
    ends = trace.chain.points[[0, -1]]
    return (
        len(trace.columns) < 0.7 * len(trace.y)
        and _claims_entry(trace, selection.curves, entries, canvas)
        and any(curve.distances(ends).min() < 3 + trace.chain.width for curve in selection.curves)
    )


def _is_constant_mass(trace: Trace, traces: list[Trace], canvas: Canvas) -> bool:
    """Whether a level line is a specimen that loses nothing: it starts and ends with a curve."""
    return (
        trace.chain.is_level
        and not trace.is_dashed(canvas)
        and any(
            not other.chain.is_ruled
            and len(other.columns) > 0.5 * len(other.y)
            and trace.chain.width > 0.8 * other.chain.width
            and trace.seen.sum() > 0.7 * len(other.columns)
            and max(trace.columns[0] - other.columns[0], abs(trace.columns[-1] - other.columns[-1]))
            < 2 * canvas.dash_gap_px
            and abs(trace.rows[0] - other.rows[0]) < 2 + 2 * trace.chain.width
            for other in traces
        )
    )


def _is_guide(trace: Trace, widest: int) -> bool:
    rows = trace.y[trace.seen]
    level = (np.abs(rows - np.median(rows)) < 0.7).mean()
    if len(trace.columns) < 0.5 * widest:
        return trace.chain.is_ruled or bool(level > 0.85)
    return trace.chain.is_level or bool(level > 0.95)


def _is_frame(trace: Trace, canvas: Canvas) -> bool:
    """Whether it is what a skewed scan leaves of the frame."""
    points = trace.chain.points
    inside = np.minimum(points, canvas.cover.shape[::-1] - points).min(axis=1)
    return bool(np.percentile(inside, 97) < 3 + 0.008 * canvas.size)


def _is_bracket(trace: Trace, traces: list[Trace], canvas: Canvas) -> bool:
    """Whether it is a fine line that runs level and then drops upright, to measure a step."""
    rows, run = trace.rows, round(0.06 * canvas.size)
    if trace.chain.width > 0.8 * max(other.chain.width for other in traces) or len(rows) < 2 * run:
        return False
    drops = np.flatnonzero(np.abs(rows[4:] - rows[:-4]) > 0.08 * canvas.size)
    return any(
        len(side) == run and np.ptp(side) < 1
        for at in drops.tolist()
        if abs(rows[min(at + run, len(rows) - 1)] - rows[max(at - run, 0)]) > 0.08 * canvas.size
        for side in (rows[max(at - run, 0) : at], rows[at + 4 : at + 4 + run])
    )


def _claims_entry(
    trace: Trace, earlier: list[Trace], entries: list[LegendEntry], canvas: Canvas
) -> bool:
    """Whether the legend lists its colour, and no other curve has that colour."""
    return any(
        colour_gap(trace, entry.colour, canvas) < 1.0
        and all(
            colour_gap(other, entry.colour, canvas) > _rival(trace, entry, canvas)
            for other in earlier
        )
        for entry in entries
    )


def _rival(trace: Trace, entry: LegendEntry, canvas: Canvas) -> float:
    return max(colour_gap(trace, entry.colour, canvas) + 0.3, 0.6)


def _apart_px(trace: Trace, others: list[Trace], margin: float) -> float:
    """The length of its ink that lies clear of other curves."""
    strokes = trace.chain.strokes
    shares: Floats = np.concatenate(
        [np.full(len(s.points), s.length / len(s.points)) for s in strokes]
    )
    away = np.min([t.distances(trace.chain.points) - t.chain.width / 2 for t in others], axis=0)
    filled = trace.chain.length / max(arc_lengths(trace.chain.points)[-1], 1)
    dashes = 1 / np.clip(filled, 0.45, 1) if trace.chain.free_ends > 12 else 1
    return float(shares[away > margin + trace.chain.width / 2].sum() * dashes)


def _is_fringe(trace: Trace, earlier: list[Trace], canvas: Canvas) -> bool:
    """Whether a trace is only the fringe or the markers of others, or a blend of their colours."""
    if not earlier:
        return False
    bolder = [other for other in earlier if other.chain.strength > 2 * trace.chain.strength]
    if bolder and _apart_px(trace, bolder, 0.03 * canvas.size) < 0.05 * canvas.size:
        return True  # The rim of a band of uncertainty.
    if _apart_px(trace, earlier, 2) < 0.05 * canvas.size:
        return True
    return _apart_px(trace, earlier, 3) < min(0.3 * trace.chain.length, 0.15 * canvas.size)


def _is_fragment(trace: Trace, widest: int, earlier: list[Trace]) -> bool:
    """Whether it has too little ink of its own for a curve, and no colour of its own either."""
    if not earlier:
        return False
    coloured = angle_deg(trace.hue, np.ones(3)) > 12
    own_colour = coloured and all(angle_deg(trace.hue, t.hue) > 15 for t in earlier)
    return not own_colour and _apart_px(trace, earlier, 2) < 0.3 * widest
