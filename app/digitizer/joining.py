"""Joins the pieces into which one curve was traced."""

import numpy as np

from app.digitizer.canvas import Canvas, sample
from app.digitizer.colours import angle_deg
from app.digitizer.tracing import ROUGH_PX, Trace, pooled


def joined(traces: list[Trace], canvas: Canvas) -> list[Trace]:
    whole: list[Trace] = []
    for trace in sorted(traces, key=lambda trace: -trace.seen.sum()):
        gaps = [_gap_px(other, trace, canvas) for other in whole]
        if gaps and min(gaps) < 2 * canvas.dash_gap_px:
            best = int(np.argmin(gaps))
            whole[best] = pooled(whole[best], trace.chain.strokes)
        else:
            whole.append(trace)
    return whole if len(whole) == len(traces) else joined(whole, canvas)


def _gap_px(main: Trace, piece: Trace, canvas: Canvas) -> float:
    """The widest step between the two, were they one curve; infinite if they cannot be."""
    if not _look_alike(main, piece, canvas):
        return np.inf
    both = main.seen & piece.seen
    noise = max(main.roughness, piece.roughness)
    if both.sum() > min(0.25 * piece.seen.sum(), 2 * canvas.dash_gap_px):
        apart = np.percentile(np.abs(main.y - piece.y)[both], 80)
        scattered = noise > ROUGH_PX and main.is_dashed(canvas) and apart < 4 + 5 * noise
        return 0.0 if scattered else np.inf
    columns = np.flatnonzero(main.seen ^ piece.seen)
    owner = main.seen[columns]
    points = np.column_stack([columns, np.where(owner, main.y[columns], piece.y[columns])])
    turns = np.flatnonzero(np.diff(owner))
    if not len(turns):
        return np.inf
    steps = points[turns + 1] - points[turns]
    way = points[turns, None] + steps[:, None] * np.linspace(0, 1, 9)[:, None]
    blank = (sample(canvas.clearance, way[..., 0], way[..., 1]) > 1.5).mean(axis=1)
    gaps = np.hypot(*steps.T) * (0.3 + 0.7 * blank)
    solid = not (main.is_dashed(canvas) or piece.is_dashed(canvas))
    return float(np.percentile(gaps, 90)) * (2 if solid else 1)


def _look_alike(main: Trace, piece: Trace, canvas: Canvas) -> bool:
    """Shading and JPEG shift a hue a little. A guide line is thinner, or otherwise dashed."""
    one, two = main.chain, piece.chain
    long = two.length > 4 * canvas.dash_gap_px
    return bool(
        angle_deg(main.hue, piece.hue) < (20 if canvas.noisy else 12)
        and abs(np.log(one.strength / two.strength)) < 0.35
        and abs(np.log((one.width + 0.5) / (two.width + 0.5))) < (0.3 if two.is_straight() else 0.6)
        and not (long and main.is_dashed(canvas) != piece.is_dashed(canvas))
    )
