"""The digitizer's checks on its own work. Each yields reasons for a review."""

from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer import reasons
from app.digitizer.axes.calibrate import Axis
from app.digitizer.axes.panels import Panel
from app.digitizer.curves.assign import PlottedCurve, colour_gap, is_step_like
from app.digitizer.curves.uncross import may_be_swapped
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.page.prepare import square, stretches
from app.digitizer.tracing.chains import Chain
from app.digitizer.tracing.colours import direction
from app.digitizer.tracing.ink import FAINT, Canvas, sample, strength_of
from app.digitizer.tracing.trace import Trace, resampled
from app.notices import Notice


def check_trace(
    series: PlottedCurve, every: list[PlottedCurve], panel: Panel, canvas: Canvas
) -> Iterator[Notice]:
    """Yield the signs that one curve was traced wrongly."""
    trace, height = series.trace, len(canvas.cover)
    widest = max(len(one.trace.columns) for one in every)
    late = trace.columns[0] - min(one.trace.columns[0] for one in every)
    line = resampled(np.column_stack([trace.columns, trace.rows]), 1.0)
    blank = sample(canvas.clearance, *line.T) > 2
    longest = np.diff(stretches(blank)).max(initial=0)
    if (fold := _fold(trace, canvas)) is not None:
        yield reasons.DOUBLES_BACK(curve=series.name, x=panel.x.value(fold + panel.frame.left)[0])
    on_page = (line + panel.frame[:2]).astype(int)
    for inset in panel.insets:
        if ((on_page >= inset[:2]) & (on_page < inset[2:])).all(
            axis=1
        ).sum() > 2 * canvas.dash_gap_px:
            yield reasons.INSET(curve=series.name)
    if series.entry and not series.entry.label:
        yield reasons.UNREADABLE_LABEL()
    if series.ambiguous:
        yield reasons.AMBIGUOUS_COURSE(curve=series.name)
    scatter = series.by_style and series.entry and series.entry.has_marker
    if not scatter and longest > max(
        2.2 * canvas.dash_gap_px, 3 * np.median(np.diff(stretches(blank))) if blank.any() else 0
    ):
        yield reasons.JUMP(curve=series.name)
    if trace.roughness > (0.0075 if trace.is_dashed(canvas) else 0.011) * height:
        yield reasons.TOO_NOISY(curve=series.name)
    if trace.chain.strength < 3.5 * FAINT:
        yield reasons.TOO_FAINT(curve=series.name)
    if trace.chain.is_level and not series.entry:
        yield reasons.LEVEL_CURVE(curve=series.name)
    if series.axis.kind == "DTG" and is_step_like(trace.rows) and np.ptp(trace.rows) > height / 3:
        yield reasons.NO_PEAK(curve=series.name)
    # A listed run may simply have been stopped sooner than the others.
    least = max((0.5 if series.entry else 0.7) * widest, 0.3 * len(trace.y))
    if len(trace.columns) < least or late > 0.1 * widest:
        yield reasons.PARTIAL_CURVE(curve=series.name)
    elif len(trace.columns) < 0.85 * widest and abs(trace.rows[-1] - trace.rows[-6]) > 4:
        yield reasons.STOPS_SHORT(curve=series.name)
    elif any(_carries_on(trace, line[::way], way, canvas) for way in (1, -1)):
        yield reasons.ENDS_EARLY(curve=series.name)
    for start, stop in stretches(~trace.seen & np.isfinite(trace.y)).tolist():
        rows = trace.y[start:stop]
        if _is_clipped(trace, start, stop, canvas):
            yield reasons.CLIPPED_CURVE(curve=series.name)
        steep = stop - start > 0.06 * len(trace.y) and np.ptp(rows) > 0.2 * height
        if steep or _turns_unseen(trace, start, stop, canvas):
            yield reasons.HIDDEN_CHANGE(curve=series.name)


def _fold(trace: Trace, canvas: Canvas) -> Floats | None:
    """The column of an upright drop that stands for a line that in truth runs backwards."""
    width, steps = trace.chain.width, np.nan_to_num(np.abs(np.diff(trace.y)))
    for start, stop in stretches(steps > 3).tolist():
        if steps[start:stop].max() < 0.045 * len(canvas.cover):
            continue
        way = 1 if trace.y[stop] > trace.y[start] else -1
        course = [float(start)]
        for row in range(round(trace.y[start]), round(trace.y[stop]), way):
            runs = stretches(canvas.strength[row] > 0.5 * trace.chain.strength)
            near = runs[
                (runs[:, 0] < course[-1] + width + 2) & (runs[:, 1] > course[-1] - width - 1)
            ]
            if len(near) != 1 or (len(course) > 1 and np.ptp(near) > 4 * width + 4):
                break
            course.append(near.mean() - 0.5)
        else:
            back = np.maximum.accumulate(course) - course
            if back.max() > max(4, 0.01 * len(trace.y)) and abs(course[-1] - stop) < 3 * width + 3:
                return np.array([(start + stop) / 2])
    return None


def _carries_on(trace: Trace, line: Floats, way: int, canvas: Canvas) -> bool:
    """Whether ink lies ahead of the line's last point, or a legend that would hide a change."""
    room = len(trace.y) - line[-1, 0] if way > 0 else line[-1, 0]
    heading = line[-1] - line[-min(len(line), round(canvas.dash_gap_px))]
    heading /= max(np.hypot(*heading), 1)
    if room < 0.09 * len(trace.y):
        return False
    steps = trace.chain.width + np.arange(4, 4 + 3 * canvas.dash_gap_px)
    x, y = (line[-1] + steps[:, None] * heading).T
    around = x[:, None], y[:, None] + np.arange(-4, 5)
    inked = sample(canvas.strength, *around).max(axis=1) > 0.4 * trace.chain.strength
    hidden = sample(canvas.hidden, x, y).mean() > 0.7 or not 0 < y[5] < len(canvas.cover)
    return bool(inked.mean() > 0.35 or (hidden and abs(heading[1]) > 0.1))


def _turns_unseen(trace: Trace, start: int, stop: int, canvas: Canvas) -> bool:
    """Whether a peak or valley lies in a wide gap: it goes in one way and comes out the other."""
    span = stop - start
    if span < max(1.5 * canvas.dash_gap_px, 0.035 * len(trace.y)):
        return False
    at = np.array([start - 1 - span // 2, start - 1, stop, stop + span // 2])
    before, _, after = np.diff(trace.y[at.clip(0, len(trace.y) - 1)]) / (span // 2)
    shallow = np.ptp(trace.y[start:stop]) < 0.25 * span
    return bool(before * after < 0 and min(abs(before), abs(after)) > 1 and shallow)


def _is_clipped(trace: Trace, start: int, stop: int, canvas: Canvas) -> bool:
    """Whether it meets the top or bottom of the frame steeply on both sides of a gap."""
    if start < 5 or stop > len(trace.y) - 5 or stop - start < max(6, 0.01 * len(trace.y)):
        return False
    ends = trace.y[[start - 1, stop]]
    at_edge = np.minimum(ends, len(canvas.cover) - ends).max() < 6 + trace.chain.width
    return bool(at_edge and np.abs(trace.y[[start - 5, stop + 4]] - ends).min() > 5)


def check_ink(leftovers: list[Chain], traces: list[Trace], canvas: Canvas) -> Iterator[Notice]:
    """Yield a warning if lines are left over: a curve was missed, or a part of one."""
    lines = [chain for chain in leftovers if not chain.is_ruled or _is_dash(chain, canvas)]
    if not lines or not traces:
        return
    points = np.concatenate([chain.points for chain in lines])
    shares = np.concatenate([np.full(len(c.points), c.length / len(c.points)) for c in lines])
    strengths = np.concatenate([np.full(len(c.points), c.strength) for c in lines])
    clear = np.ones(len(points), bool)
    for trace in traces:
        # A band of uncertainty is pale, and lies wider of its curve than a fringe does.
        band = 0.03 * canvas.size * (strengths < 0.6 * trace.chain.strength)
        clear &= trace.distances(points) > 2 + trace.chain.width / 2 + 0.006 * canvas.size + band
    # Ink that piles up in a few columns is an upright line, however it was dashed.
    by_column = np.bincount(points[clear, 0].clip(0).astype(int) // 3, shares[clear])
    if by_column.clip(max=0.025 * canvas.size).sum() > 0.12 * canvas.size:
        yield reasons.UNREAD_LINES()


def _is_dash(chain: Chain, canvas: Canvas) -> bool:
    """Short, and not upright like a tick mark or the dashes down a cliff."""
    across, down = np.ptp(chain.points, axis=0)
    return bool(chain.length < canvas.dash_gap_px and down <= 2 + 10 * across)


def check_legend(
    entries: list[LegendEntry],
    matched: list[LegendEntry | None],
    guides: list[Trace],
    canvas: Canvas,
) -> Iterator[Notice]:
    """Yield a warning for each legend entry that has no curve."""
    for entry in entries:
        if any(entry is other for other in matched) or _is_a_rule(entry, canvas):
            continue
        if not any(colour_gap(guide, entry.colour, canvas) < 1.2 for guide in guides):
            yield reasons.ENTRY_WITHOUT_CURVE(label=entry.label)


def _is_a_rule(entry: LegendEntry, canvas: Canvas) -> bool:
    """Whether the ink of an entry's colour lies in one row or one column."""
    strength = strength_of(canvas.unerased)
    alike = canvas.unerased @ direction(canvas.paper - entry.colour) > 0.99 * strength
    alike &= strength > FAINT
    lines = [np.convolve(alike.sum(axis=axis), np.ones(5)).max() for axis in (0, 1)]
    return bool(max(lines) > max(0.7 * alike.sum(), 0.1 * canvas.size))


def check_pixels(lines: list[Chain], traces: list[Trace], canvas: Canvas) -> Iterator[Notice]:
    """Yield a warning for ink that was not even traced: too thin, or of too mixed a colour."""
    left = (canvas.strength > 2.5 * FAINT).astype(np.uint8)
    margin = 6 + 0.025 * canvas.size
    paths = [np.column_stack([t.columns, t.rows]) for t in traces] + [c.points for c in lines]
    for path, chain in zip(paths, [t.chain for t in traces] + lines, strict=True):
        path = np.vstack([path, path[-1]]).round().astype(np.int32)
        cv2.polylines(left, [path], False, 0, round(margin + 2 * chain.width))
    for shape in ((1, round(0.15 * canvas.size) | 1), (round(0.15 * canvas.size) | 1, 1)):
        ruled = cv2.morphologyEx(left, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        left[cv2.dilate(ruled, square(3)) > 0] = 0
    reach = square(0.6 * canvas.dash_gap_px)
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(left, reach))
    sweeping = stats[1:, 2:4].min(axis=1) > len(reach) + 0.04 * canvas.size
    if np.hypot(*stats[1:, 2:4].T)[sweeping].sum() > 0.35 * canvas.size:
        yield reasons.UNREAD_LINES()


def check_swaps(series: list[PlottedCurve], canvas: Canvas) -> Iterator[Notice]:
    """Yield a warning if two curves may be swapped. Physics checks a TG curve against a DTG."""
    for one, other in combinations((each for each in series if not each.by_style), 2):
        unchecked = {one.axis.kind, other.axis.kind} not in ({"TG", "DTG"}, {"other"})
        if unchecked and may_be_swapped(one.trace, other.trace, canvas):
            yield reasons.POSSIBLE_SWAP()


def check_together(series: list[PlottedCurve], axes: list[Axis]) -> Iterator[Notice]:
    """Yield the faults of the curves as a set: axes or entries that do not match."""
    for axis in axes:
        if axis.kind in ("TG", "DTG") and not any(one.axis is axis for one in series):
            yield reasons.AXIS_WITHOUT_CURVE(title=axis.title)
    for i, one in enumerate(series):
        for other in (other for other in series[:i] if other.axis is one.axis):
            if not (one.entry or other.entry) and one.trace.lies_along(other.trace):
                yield reasons.DUPLICATE_CURVE()
            elif (one.entry is None) != (other.entry is None):
                yield reasons.CURVE_WITHOUT_ENTRY()
            elif one.entry and other.entry and one.entry.label == other.entry.label != "":
                yield reasons.SHARED_ENTRY(label=one.entry.label)
            elif (
                one.entry and other.entry and not one.by_style and one.entry.looks_like(other.entry)
            ):
                yield reasons.ALIKE_ENTRIES(one=one.entry.label, other=other.entry.label)
