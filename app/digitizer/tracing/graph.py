"""Finds the best smooth path, from left to right, through points on the middle of the ink.

A path earns each edge's gain and pays for each turn. Dynamic programming over the edges, as in
the Viterbi algorithm, finds the best one exactly.
"""

from functools import cached_property

import cv2
import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.page.prepare import Pixels

MAX_NODES = 5000
_SAMPLES = 7


def ridge_points(ink: Pixels, spacing: float) -> Floats:
    """Return (n, 2) points on the middle of the lines, about `spacing` apart. Full ink is 1."""
    depth = cv2.distanceTransform((ink > 0.5).view(np.uint8), cv2.DIST_L2, 5)
    height = np.pad(cv2.GaussianBlur(ink + np.maximum(depth - 1, 0), (0, 0), 0.8), 1)
    rows, columns = np.nonzero(height[1:-1, 1:-1] > 0.2)
    here = height[rows + 1, columns + 1]
    before = np.array([height[rows + 1, columns], height[rows, columns + 1]])
    after = np.array([height[rows + 1, columns + 2], height[rows + 2, columns + 1]])
    bend = 2 * here - before - after
    across = (bend.argmax(axis=0), np.arange(len(here)))
    shift = (after - before)[across] / np.maximum(2 * bend[across], 1e-6)
    points = np.column_stack([columns, rows]).astype(float)
    points[across[::-1]] += shift
    steepest = np.abs(after - before).max(axis=0) / 2
    points = points[(np.abs(shift) < 0.55) & (bend[across] > 0.02) & (steepest < bend[across])]
    points = points[np.argsort(np.square(points % spacing - spacing / 2).sum(axis=1))]
    return points[np.unique((points // spacing) @ (1, 1e5), return_index=True)[1]]


def near_pairs(points: Floats, reach: float, most: int, stretch: float = 1.0) -> Ints:
    """Return (n, 2) the indices of each point and its `most` nearest within reach.

    The reach is `stretch` times as long upwards and downwards.
    """
    if len(points) < 2:
        return np.empty((0, 2), int)
    squeezed = (points / (1, stretch)).astype(np.float32)
    apart, other = cv2.batchDistance(squeezed, squeezed, cv2.CV_32F, K=min(most + 1, len(points)))
    one, rank = np.nonzero(apart < reach)
    return np.column_stack([one, other[one, rank]])


class InkGraph:
    """Edges between points, all to the right.

    A turn costs `turn_cost` times its square, in radians. Beyond one radian the cost grows in
    proportion, so that the tip of a narrow peak costs no more than a short cut beneath it.
    """

    def __init__(self, points: Floats, pairs: Ints, turn_cost: float) -> None:
        self.points, self._turn_cost = points, turn_cost
        order = np.lexsort(points.T[::-1])
        self._rank = np.argsort(order)
        ranks = np.sort(self._rank[pairs], axis=1)
        tail, head = order[np.array(np.divmod(np.unique(ranks @ (len(points), 1)), len(points)))]
        long = np.hypot(*(points[head] - points[tail]).T) > 2
        self.tail, self.head = tail[long], head[long]
        self.step: Floats = points[self.head] - points[self.tail]
        self.length: Floats = np.hypot(*self.step.T)
        self.middle: Floats = points[self.tail] + self.step / 2
        self._angle = np.arctan2(self.step[:, 1], self.step[:, 0])

    def mean_along(self, image: Pixels) -> Floats:
        """Return the mean of an image along each edge."""
        return interpolated(image, self._places) @ np.full(_SAMPLES, 1 / _SAMPLES, np.float32)

    @cached_property
    def _places(self) -> Pixels:
        shares = np.linspace(0.07, 0.93, _SAMPLES)[:, None]
        return (self.points[self.tail, None] + self.step[:, None] * shares).astype(np.float32)

    def best_path(self, gain: Floats) -> Ints:
        """Return the edges of the path with the greatest total, in order."""
        totals = self._forward.totals(gain)
        path = [int(totals.argmax())]
        while (earlier := self._forward.before(path[-1], totals)) is not None:
            path.append(earlier)
        return np.array(path[::-1])

    def total(self, path: Ints, gain: Floats) -> float:
        """Return what a path earns, less what its turns cost."""
        return float(gain[path].sum() - self._turn_cost * _bent(np.diff(self._angle[path])).sum())

    def best_total(self, gain: Floats) -> float:
        """Return the greatest total of any path."""
        return float(self._forward.totals(gain).max())

    def regrets(self, gain: Floats) -> Floats:
        """Return how much the best path through each edge falls short of the best of all."""
        through = self._forward.totals(gain) + self._backward.totals(gain) - gain
        return through.max() - through

    def line(self, path: Ints) -> Floats:
        """Return the (n, 2) points of a path."""
        return self.points[[*self.tail[path], self.head[path[-1]]]]

    @cached_property
    def _forward(self) -> "_Sweep":
        return _Sweep(self._rank[self.tail], self._rank[self.head], self._angle, self._turn_cost)

    @cached_property
    def _backward(self) -> "_Sweep":
        return _Sweep(-self._rank[self.head], -self._rank[self.tail], self._angle, self._turn_cost)


def _bent(turns: Floats) -> Floats:
    return np.minimum(np.square(turns), np.abs(turns))


class _Sweep:
    """Each edge's predecessors, in batches of edges that do not depend on each other."""

    def __init__(self, tail: Ints, head: Ints, angle: Floats, turn_cost: float) -> None:
        arriving = np.argsort(head)
        first, last = (np.searchsorted(head[arriving], tail, side) for side in ("left", "right"))
        edges = np.argsort(tail)
        edges = edges[last[edges] > first[edges]]
        counts = (last - first)[edges]
        bounds = np.concatenate([[0], counts.cumsum()])
        self._earlier = arriving[
            np.repeat(first[edges] - bounds[:-1], counts) + np.arange(bounds[-1])
        ]
        self._cost = turn_cost * _bent(angle[self._earlier] - np.repeat(angle[edges], counts))
        self._spans = np.zeros((len(tail), 2), int)
        self._spans[edges] = np.column_stack([bounds[:-1], bounds[1:]])
        starts, ends = tail[edges], np.minimum.accumulate(head[edges][::-1])[::-1]
        self._batches, at = [], 0
        while at < len(edges):
            stop = int(np.searchsorted(starts, ends[at]))
            span = slice(bounds[at], bounds[stop])
            offsets = bounds[at:stop] - bounds[at]
            self._batches.append((edges[at:stop], self._earlier[span], self._cost[span], offsets))
            at = stop

    def totals(self, gain: Floats) -> Floats:
        totals = gain.astype(float)
        for edges, earlier, cost, offsets in self._batches:
            options = totals.take(earlier)
            options -= cost
            totals[edges] += np.maximum(np.maximum.reduceat(options, offsets), 0)
        return totals

    def before(self, edge: int, totals: Floats) -> int | None:
        span = slice(*self._spans[edge])
        options = totals[self._earlier[span]] - self._cost[span]
        return int(self._earlier[span][options.argmax()]) if options.max(initial=0) > 0 else None


def interpolated(image: Pixels, places: Floats) -> Pixels:
    """Return an image's values at (rows, columns, 2) places, and 0 beyond its edges."""
    maps = places.astype(np.float32, copy=False)
    if not len(maps):
        return np.empty(maps.shape[:2], image.dtype)
    block = 30_000  # OpenCV takes under 32,767 rows at once.
    return np.concatenate(
        [
            cv2.remap(image, maps[at : at + block], None, cv2.INTER_LINEAR)
            for at in range(0, len(maps), block)
        ]
    )
