"""Cuts one hue's ink into strokes: stretches that neither fork nor join."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.page.prepare import Pixels, square, stretches
from app.digitizer.tracing.colours import Layer
from app.digitizer.tracing.ink import Canvas, sample


@dataclass(frozen=True)
class Stroke:
    points: Floats
    """(n, 2) x and y of its middle, from left to right."""
    length: float
    width: float
    strength: float
    free: tuple[bool, bool]
    """Whether it starts, and whether it ends, on blank paper."""
    has_markers: bool = False


@dataclass(frozen=True)
class _ColumnRuns:
    """The unbroken vertical runs of ink, column by column."""

    x: Ints
    top: Ints
    bottom: Ints
    of_pixel: Pixels
    """The run that each pixel is in, or -1."""


def arc_lengths(points: Floats) -> Floats:
    """Return the distance along a line to each of its points."""
    return np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def find_strokes(layer: Layer, canvas: Canvas) -> list[Stroke]:
    """Cut a layer's ink into strokes."""
    mask = without_holes(layer.mask, 1.4 * canvas.letter_px)
    runs = _runs(mask)
    if not len(runs.x):
        return []
    before, after = _neighbours(runs)
    entering, leaving = (np.bincount(ends, minlength=len(runs.x)) for ends in (after, before))
    single = (leaving[before] == 1) & (entering[after] == 1)
    head = np.arange(len(runs.x))
    head[after[single]] = before[single]
    while (head[head] != head).any():
        head = head[head]

    rows, columns = np.nonzero(mask)
    owner = runs.of_pixel[rows, columns]

    def highest(image: Pixels) -> Floats:
        most = np.zeros(len(runs.x), np.float32)
        np.maximum.at(most, owner, image[rows, columns].astype(np.float32))
        return most.astype(float)

    own = mask.view(np.uint8)
    foreign = (canvas.cover & (cv2.dilate(own, square(3)) == 0)).view(np.uint8)
    touched = highest(cv2.dilate(foreign, square(5))) > 0
    radius = highest(cv2.distanceTransform(own, cv2.DIST_L2, 5))
    peak, middle = highest(layer.strength), _middles(runs, layer.strength)
    order = np.argsort(head, kind="stable")
    strokes = []
    for ids in np.split(order, np.flatnonzero(np.diff(head[order])) + 1):
        first, last = ids[0], ids[-1]
        heights = runs.bottom[ids] - runs.top[ids]
        crossing = entering[first] > 1 and leaving[last] > 1 and len(ids) < canvas.dash_gap_px
        if crossing or heights.sum() < 2:
            continue
        points, has_markers = _centre_line(runs, ids, middle[ids], radius[ids])
        length = float(arc_lengths(points)[-1]) + 1
        width = min(heights.sum() / length, 2 * radius[ids].max())
        free = not (entering[first] or touched[first]), not (leaving[last] or touched[last])
        strength = float(np.sort(peak[ids])[3 * len(ids) // 4])
        strokes.append(Stroke(points, max(length, width), width, strength, free, has_markers))
    return strokes


def without_holes(mask: Pixels, size_px: float) -> Pixels:
    """Fill the holes under a size, such as those of hollow markers."""
    outlines, family = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    holes = [
        outline
        for number, outline in enumerate(outlines)
        if family[0, number, 3] >= 0 and max(cv2.boundingRect(outline)[2:]) < size_px
    ]
    return cv2.drawContours(mask.astype(np.uint8), holes, -1, 1, cv2.FILLED).view(bool)


def _runs(mask: Pixels) -> _ColumnRuns:
    x, edge = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    top, bottom = edge[::2], edge[1::2]
    of_pixel = np.full(mask.T.shape, -1, np.int32)
    of_pixel[mask.T] = np.repeat(np.arange(len(top)), bottom - top)
    return _ColumnRuns(x[::2], top, bottom, of_pixel.T)


def _neighbours(runs: _ColumnRuns) -> tuple[Ints, Ints]:
    """Each pair of runs that touch, the left one first."""
    rows, columns = np.nonzero(runs.of_pixel[:, :-1] >= 0)
    here = runs.of_pixel[rows, columns].astype(np.intp)
    pairs = []
    for shift in (-1, 0, 1):
        there = sample(runs.of_pixel, columns + 1.0, rows + float(shift))
        pairs.append((here * len(runs.x) + there)[there >= 0])
    return np.divmod(np.unique(np.concatenate(pairs)), len(runs.x))


def _middles(runs: _ColumnRuns, strength: Pixels) -> Floats:
    """Halfway between each run's edges, which the soft pixels place to a fraction of a pixel."""

    def spill(inner: Ints, outward: int) -> Floats:
        edge, beyond, within = (
            sample(strength, runs.x * 1.0, inner + 1.0 * step) for step in (0, outward, -outward)
        )
        outside = (inner + outward < 0) | (inner + outward >= len(strength))
        return (edge + beyond * ~outside) / np.maximum(np.maximum(edge, within), 1)

    return (runs.top + runs.bottom - 1 + spill(runs.bottom - 1, 1) - spill(runs.top, -1)) / 2


def _centre_line(
    runs: _ColumnRuns, ids: Ints, middle: Floats, radius: Floats
) -> tuple[Floats, bool]:
    x, top, bottom = runs.x[ids].astype(float), runs.top[ids], runs.bottom[ids]
    points = np.column_stack([x, middle])
    thickest = radius.max()
    if len(ids) <= 6 * thickest + 4 and (straight := _as_dash(points, bottom - top)) is not None:
        return straight, len(straight) == 1 and thickest > 2.6
    thin = np.sort(radius)[len(ids) // 5]
    # A long line that bulges once or twice has sharp peaks there, and no markers.
    bulges = len(stretches(radius > (thin + thickest) / 2))
    if thickest < max(1.7 * thin, thin + 1.3) or (bulges < 3 and len(ids) > 40 * thickest):
        return points, False
    return _through_markers(points, radius, (thin + thickest) / 2), True


def _as_dash(points: Floats, heights: Ints) -> Floats | None:
    """The centre of a dot, or the axis of a straight dash, whose cut ends mislead the columns."""
    area = heights.sum()
    centre = heights @ points / area
    offsets = points - centre
    moments = (offsets.T * heights) @ offsets / area
    moments += np.diag([1 / 12, (heights**3).sum() / 12 / area])
    (minor, major), axes = np.linalg.eigh(moments)
    if area < 0.78 * 4 * np.pi * np.sqrt(minor * major):
        return None
    if major < 2.2 * minor:
        return centre[None]
    along = axes[:, 1] * (1 if axes[0, 1] >= 0 else -1)
    half = np.sqrt(3 * major) - 0.5
    return centre + np.linspace(-half, half, max(2, int(half)))[:, None] * along


def _through_markers(points: Floats, radius: Floats, bulge: float) -> Floats:
    """Replaces the columns of each marker, which all sit at its height, by its centre."""
    keep = np.ones(len(points), bool)
    reach = int(radius.max())
    crest = cv2.dilate(radius[None], np.ones((1, 2 * reach + 1), np.uint8))[0]
    centres = np.flatnonzero((radius >= crest) & (radius > bulge))
    for centre in centres:
        keep[max(centre - reach - 1, 0) : centre + reach + 2] = False
    keep[centres] = True
    return points[keep]
