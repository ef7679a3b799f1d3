"""Joins the pieces into which one curve was traced."""

import numpy as np

from app.digitizer.tracing.chains import Chain
from app.digitizer.tracing.colours import angle_deg
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.trace import ROUGH_PX, Trace, pooled


def joined(traces: list[Trace], canvas: Canvas) -> list[Trace]:
    """Return the traces with the pieces of each curve joined."""
    whole: list[Trace] = []
    for trace in sorted(traces, key=lambda trace: -trace.seen.sum()):
        gaps = [_gap_px(other, trace, canvas) for other in whole]
        if gaps and min(gaps) < 2 * canvas.dash_gap_px:
            best = int(np.argmin(gaps))
            whole[best] = pooled(whole[best], trace.chain.strokes)
        else:
            whole.append(trace)
    return whole if len(whole) == len(traces) else joined(whole, canvas)


def with_branches(
    curves: list[tuple[Trace, Trace]], leftovers: list[Chain], canvas: Canvas
) -> tuple[list[Trace], list[Chain]]:
    """Give each curve the leftovers in which it comes out from under another.

    Each curve comes as it was traced, and as it was completed.
    """
    traces, left = [traced for traced, _ in curves], []
    for chain in leftovers:
        gaps = [_branch_px(whole, chain, canvas) for _, whole in curves]
        if gaps and min(gaps) < 1.5 * canvas.dash_gap_px:
            best = int(np.argmin(gaps))
            traces[best] = pooled(traces[best], chain.strokes)
        else:
            left.append(chain)
    return traces, left


def _branch_px(whole: Trace, chain: Chain, canvas: Canvas) -> float:
    """How far from a hidden stretch of a curve a leftover of its look starts; else infinite."""
    first, last = np.rint(chain.points[[0, -1], 0]).astype(int).clip(0, len(whole.y) - 1)
    if last - first < 2 * canvas.dash_gap_px or chain.length < 1.5 * canvas.dash_gap_px:
        return np.inf
    # A mass may well stay level to the end of the run, but no other part is ever straight.
    is_tail = chain.is_level and chain.free_ends < 4 and abs(last - whole.columns[-1]) < 3
    hue = sample(canvas.contrast, *chain.points.T).sum(axis=0)
    if (
        (chain.is_straight(0.5) and not is_tail)
        or whole.seen[first : last + 1].mean() > 0.3
        or angle_deg(whole.hue, hue) > (12 if canvas.noisy else 6)
        or abs(np.log(whole.chain.strength / chain.strength)) > 0.3
        or abs(np.log((whole.chain.width + 0.5) / (chain.width + 0.5))) > 0.35
    ):
        return np.inf
    ends = whole.distances(chain.points[[0, -1]])
    # At the start or end of the run, it need not come back.
    inner = np.array([first - whole.columns[0], whole.columns[-1] - last]) > 2 * canvas.dash_gap_px
    return float(ends[inner].max(initial=0))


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
    dashed, other = sorted((main, piece), key=lambda trace: not trace.is_dashed(canvas))
    # Among other lines, dashes show few gaps on blank paper, but they still cover few columns.
    solid = not other.is_dashed(canvas) and other.seen.sum() > 0.75 * len(other.columns)
    long = two.length > 4 * canvas.dash_gap_px
    return bool(
        angle_deg(main.hue, piece.hue) < (20 if canvas.noisy else 12)
        and abs(np.log(one.strength / two.strength)) < 0.35
        and abs(np.log((one.width + 0.5) / (two.width + 0.5))) < (0.3 if two.is_straight() else 0.6)
        and not (long and solid and dashed.is_dashed(canvas))
    )
