"""Tells which of the curves that were traced by style might have taken another course."""

from itertools import combinations

import cv2
import numpy as np

from app.arrays import Bools, Floats, Ints
from app.digitizer.page.prepare import square, stretches
from app.digitizer.tracing.style_evidence import Evidence
from app.digitizer.tracing.style_paths import CurveKey, borrowed, is_scant
from app.digitizer.tracing.trace import Trace

TOLERANCE = 0.025
"""The share of the plot's height by which two readings of a curve must differ to matter."""

_FAR_SHARE, _LONG_SHARE = 0.035, 0.045
"""A rival path must be this far off, as a share of the height, over this share of the width."""

_CROWD = 6
"""With this many curves on twin axes, over half of simulated figures have a wrong one."""


def ambiguous_curves(
    paths: dict[CurveKey, Ints],
    gains: dict[CurveKey, Floats],
    traces: dict[CurveKey, Trace],
    evidence: Evidence,
) -> set[CurveKey]:
    """Return the curves whose course their style does not settle."""
    is_crowded = len(paths) >= _CROWD and len({which for _, which in paths}) > 1
    if is_crowded or _leaves_a_line(list(paths.values()), list(traces.values()), evidence):
        return set(paths)
    ambiguous = {
        key
        for key, path in paths.items()
        if is_scant(key, path, evidence)
        or _misses_markers(key[0], traces, evidence)
        or _misses_a_peak(key[0], traces, evidence)
        or _is_unseen(key, paths, traces, evidence)
        or _is_lost_in_a_band(key, traces, evidence)
        or _has_rival(gains[key], traces[key], evidence)
    }
    for one, other in combinations(paths, 2):
        if one[0] != other[0] and _may_swap((one, other), paths, traces, evidence):
            ambiguous |= {one, other}
    return ambiguous


def _has_rival(gain: Floats, trace: Trace, evidence: Evidence) -> bool:
    """Whether a path that is nearly as good runs well apart from the best one."""
    graph = evidence.graph
    close = graph.regrets(gain) < 11 * evidence.scale
    x, y = graph.middle[close].T
    apart = np.abs(np.interp(x, trace.columns, trace.rows) - y) > _FAR_SHARE * len(evidence.ink)
    apart &= (
        trace.distances(graph.middle[close]) > 1.5 + evidence.width / 2 + evidence.marker_px / 3
    )
    columns = np.zeros(len(trace.y) + 1, bool)
    for left, right in graph.points[[graph.tail[close][apart], graph.head[close][apart]], 0].T:
        columns[max(round(left), 0) : round(right)] = True
    return bool(columns.sum() > _LONG_SHARE * len(trace.columns))


def _is_unseen(
    key: CurveKey, paths: dict[CurveKey, Ints], traces: dict[CurveKey, Trace], evidence: Evidence
) -> bool:
    """Whether a curve rises or falls far under one other, when a third might as well hide it."""
    graph, path, (height, width) = evidence.graph, paths[key], evidence.ink.shape
    others = [other for other in paths if other[0] != key[0] and other[1] == key[1]]
    if len(others) < 2:
        return False
    own = evidence.support[key[0]] - borrowed(key, paths, evidence)
    shown = own[path] > 0.3 * graph.length[path]
    shown |= evidence.unclaimed([paths[other] for other in others])[path] > 0.5
    seldom = np.convolve(shown, np.ones(9) / 9)[4:-4] < 0.35
    for start, stop in stretches(seldom).tolist():
        x, y = graph.middle[path[start:stop]].T
        if np.ptp(x) > 0.1 * width and np.ptp(y) > 0.08 * height:
            apart = [np.interp(x, traces[k].columns, traces[k].rows) - y for k in others]
            if np.abs(apart).mean(axis=1).max() > 2 * TOLERANCE * height:
                return True
    return False


def _is_lost_in_a_band(key: CurveKey, traces: dict[CurveKey, Trace], evidence: Evidence) -> bool:
    """Whether a curve takes another's course through solid ink that could hide it well apart.

    Where filled markers run together, only those at the band's edges show, and their outlines
    may pass for another style's.
    """
    marker, trace, size = evidence.styles[key[0]].marker, traces[key], evidence.marker_px
    others = [other for k, other in traces.items() if k != key]
    if marker is None or not others:
        return False
    shape = (marker > 0.5).astype(np.float32)
    fits = cv2.filter2D(evidence.ink, -1, shape) > 0.9 * shape.sum()
    room = cv2.morphologyEx(fits.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, size | 1), np.uint8))
    solid = cv2.morphologyEx((evidence.ink > 0.5).view(np.uint8), cv2.MORPH_CLOSE, square(3))
    points = np.column_stack([trace.columns, trace.rows])
    shared = points[np.min([other.distances(points) for other in others], axis=0) < 0.4 * size]
    columns, rows = np.rint(shared).astype(int).clip(0, np.subtract(solid.shape[::-1], 1)).T
    paper_above = (1 - solid[:, columns]).cumsum(axis=0)
    in_band = paper_above == paper_above[rows, np.arange(len(rows))]
    far = np.abs(np.arange(len(solid))[:, None] - rows) > 0.03 * len(solid)
    row, at = np.nonzero(room[:, columns] & in_band & far)
    if not len(at):
        return False
    apart = trace.distances(np.column_stack([columns[at], row])) > 0.6 * size
    return len(np.unique(at[apart])) > _LONG_SHARE * len(trace.columns)


def _leaves_a_line(paths: list[Ints], traces: list[Trace], evidence: Evidence) -> bool:
    """Whether a line that no curve took parts from the curves and joins them again."""
    graph = evidence.graph
    left = evidence.ink_left(paths)
    path = graph.best_path(graph.length * (1.6 * left - 0.6))
    line = graph.line(path)
    ends = np.min([trace.distances(line[[0, -1]]) for trace in traces], axis=0)
    if ends.max() > evidence.marker_px + 8 * evidence.scale or np.ptp(line[:, 0]) < 2:
        return False
    x, y = graph.middle[path].T
    apart = np.min([np.abs(np.interp(x, t.columns, t.rows) - y) for t in traces], axis=0)
    far = apart > _FAR_SHARE * len(evidence.ink)
    return bool((left * graph.length)[path] @ far > 30 * evidence.scale)


def _misses_markers(style: int, traces: dict[CurveKey, Trace], evidence: Evidence) -> bool:
    """Whether plain markers of a style lie far from its curves."""
    if style not in evidence.marked:
        return False
    centres = evidence.markers.centres[
        evidence.markers.belief[:, evidence.marked.index(style)] > 0.9
    ]
    if not len(centres):
        return False
    reach = max(TOLERANCE * len(evidence.ink), 0.9 * evidence.marker_px)
    far = {key: t.distances(centres) > reach for key, t in traces.items()}
    astray = np.all([each for key, each in far.items() if key[0] == style], axis=0).sum()
    # Crowded markers of other styles pass for this one more often than blank paper does.
    unexplained = np.all(list(far.values()), axis=0).sum()
    return bool(astray > 2 + 0.12 * len(centres) or unexplained > 1 + 0.02 * len(centres))


def _misses_a_peak(style: int, traces: dict[CurveKey, Trace], evidence: Evidence) -> bool:
    """Whether an unmistakable marker of a style lies above or below all that its curves reach.

    A narrow peak may bear only one marker, and stand on the flank of another curve's peak.
    """
    if style not in evidence.marked:
        return False
    belief = evidence.markers.belief
    sure = (belief[:, evidence.marked.index(style)] > 0.9) & ((belief > 0.5).sum(axis=1) == 1)
    rows = np.concatenate([trace.rows for key, trace in traces.items() if key[0] == style])
    y = evidence.markers.centres[sure, 1]
    beyond = np.maximum(rows.min() - y, y - rows.max())
    return bool((beyond > max(2 * TOLERANCE * len(evidence.ink), evidence.marker_px)).any())


def _may_swap(
    keys: tuple[CurveKey, CurveKey],
    paths: dict[CurveKey, Ints],
    traces: dict[CurveKey, Trace],
    evidence: Evidence,
) -> bool:
    """Whether two curves part, and their styles would fit there nearly as well if swapped."""
    one, other = (traces[key] for key in keys)
    apart: Bools = np.abs(one.y - other.y) > TOLERANCE * len(evidence.ink)
    lead = np.zeros(len(apart))
    for key, rival in (keys, keys[::-1]):
        merit = evidence.support[:, paths[key]] - evidence.against[:, paths[key]]
        columns = evidence.graph.middle[paths[key], 0].astype(int).clip(0, len(apart) - 1)
        lead += np.bincount(columns, merit[key[0]] - merit[rival[0]], len(apart))
    separate = np.zeros(len(apart), bool)
    points = np.column_stack([one.columns, one.rows])
    separate[one.columns.astype(int)] = other.distances(points) > 1 + evidence.width
    unsure = sum(
        apart[start:stop].sum()
        for start, stop in stretches(separate).tolist()
        if lead[start:stop].sum() < 10 * evidence.scale
    )
    return bool(unsure > 0.03 * len(one.columns))
