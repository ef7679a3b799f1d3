"""Joins strokes across dash gaps, crossings and whatever hides them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.strokes import Stroke, arc_lengths

MAX_STROKES = 1500
_ROUNDS = (0.9, 0.9, 1.3, 1.3, 1.8, 1.8, 2.4, 2.4, 3.0)
"""The dearest link that each round accepts. Sure links come first and inform the later ones."""


@dataclass(frozen=True)
class Chain:
    strokes: tuple[Stroke, ...]

    @cached_property
    def points(self) -> Floats:
        return np.concatenate([stroke.points for stroke in self.strokes])

    @cached_property
    def length(self) -> float:
        return sum(stroke.length for stroke in self.strokes)

    @cached_property
    def width(self) -> float:
        return sum(stroke.width * stroke.length for stroke in self.strokes) / self.length

    @cached_property
    def strength(self) -> float:
        return sum(stroke.strength * stroke.length for stroke in self.strokes) / self.length

    @cached_property
    def free_ends(self) -> int:
        return sum(sum(stroke.free) for stroke in self.strokes)

    @property
    def piece_px(self) -> float:
        """The mean length of ink from one blank gap to the next."""
        return 2 * self.length / max(self.free_ends, 1)

    @property
    def has_markers(self) -> bool:
        return sum(s.length for s in self.strokes if s.has_markers) > 0.3 * self.length

    @cached_property
    def is_level(self) -> bool:
        """Whether it runs along one row, but for where other lines touch it."""
        x, y = self.points.T
        most, all_ = np.percentile(np.abs(y - np.median(y)), (75, 92))
        return bool(most < 0.45 and all_ < 0.8 + 0.4 * self.width and np.ptp(y) < 0.12 * np.ptp(x))

    def is_straight(self, tolerance: float = 1.5) -> bool:
        """Tell whether it is straight, like an arrow, a tangent or a guide line."""
        if len(self.points) < 3 or self.is_level:
            return True
        offsets = self.points - np.median(self.points, axis=0)
        normal = np.linalg.eigh(np.cov(offsets.T))[1][:, 0]
        return bool(np.percentile(np.abs(offsets @ normal), 90) < tolerance + 0.15 * self.width)

    @cached_property
    def is_ruled(self) -> bool:
        """Whether it is a few straight lines that meet at corners, like a bracket or tangents."""
        corners = cv2.approxPolyDP(self.points.astype(np.float32), 1.6, closed=False)[:, 0]
        steps = np.diff(corners, axis=0)
        lengths = np.hypot(*steps.T)
        sides = (steps / np.maximum(lengths, 1)[:, None])[lengths > 9]
        bends = (sides[1:] * sides[:-1]).sum(axis=1)
        gentle = (bends > np.cos(np.radians(30))) & (bends < np.cos(np.radians(3)))
        return self.is_straight() or bool(
            len(sides) <= 5
            and not gentle.any()
            and lengths[lengths > 9].sum() > 0.8 * lengths.sum()
        )

    @cached_property
    def headings(self) -> Floats:
        """(2, 2) the direction of travel at its start and end, shorter where it is less sure."""
        arc = arc_lengths(self.points)
        reach = min(max(9.0, 3 * self.width), arc[-1])
        # The very tip is bent by whatever the stroke runs into.
        tip = min(self.width / 2, (arc[-1] - reach) / 2)
        at = np.array([tip, tip + reach, arc[-1] - tip - reach, arc[-1] - tip])
        near = np.column_stack([np.interp(at, arc, values) for values in self.points.T])
        steps = near[[1, 3]] - near[[0, 2]]
        return steps / np.maximum(np.hypot(*steps.T), max(5.0, 1.5 * self.width))[:, None]


class _ChainArrays:
    """The chains' properties as arrays, to price many links at once."""

    def __init__(self, chains: list[Chain], canvas: Canvas) -> None:
        self.gap = canvas.dash_gap_px
        self.starts = np.array([chain.points[0] for chain in chains])
        self.ends = np.array([chain.points[-1] for chain in chains])
        self.length, self.width, self.strength, self.piece, self.free_ends = np.array(
            [(c.length, c.width, c.strength, c.piece_px, c.free_ends) for c in chains]
        ).T
        self.free_start = np.array([chain.strokes[0].free[0] for chain in chains])
        self.free_end = np.array([chain.strokes[-1].free[1] for chain in chains])
        self.solid = (self.piece > 4 * self.gap) & (self.length > 3 * self.gap)
        self.dashed = (self.free_ends >= 2) & (self.piece < 2 * self.gap)

    def style_distance(self, a: Ints, b: Ints) -> Floats:
        """Return 0 for two chains in one line style, about 3 for plainly different ones."""

        def ratio(values: Floats, slack: float) -> Floats:
            return np.maximum(np.abs(np.log(values[a] / values[b])) - slack, 0)

        sure = np.minimum(np.minimum(self.length[a], self.length[b]) / self.gap, 1)
        patterned = np.minimum(self.free_ends[a], self.free_ends[b]) >= 6
        thin = np.minimum(self.width[a], self.width[b]) < 2.2
        return (
            2.5 * ((self.solid[a] & self.dashed[b]) | (self.dashed[a] & self.solid[b]))
            + 2.0 * patterned * ratio(self.piece, 0.4)
            + sure * np.where(thin, 3 * ratio(self.strength, 0.35), 5 * ratio(self.strength, 0.15))
            + 1.5 * sure * ratio(self.width + 1, 0.3)
        )


def link(strokes: list[Stroke], canvas: Canvas) -> list[Chain]:
    """Join each end to the start that best continues it, cheapest links first."""
    longest = sorted(strokes, key=lambda stroke: -stroke.length)[:MAX_STROKES]
    chains = [Chain((stroke,)) for stroke in longest]
    for limit in _ROUNDS if chains else ():
        tails, heads, costs = _link_costs(chains, canvas)
        following: dict[int, int] = {}
        taken: set[int] = set()
        for i in np.argsort(costs)[: np.count_nonzero(costs < limit)]:
            if tails[i] not in following and heads[i] not in taken:
                following[tails[i]] = heads[i]
                taken.add(heads[i])
        chains = [_joined(chains, i, following) for i in range(len(chains)) if i not in taken]
    return chains


def _joined(chains: list[Chain], first: int, following: dict[int, int]) -> Chain:
    order = [first]
    while order[-1] in following:
        order.append(following[order[-1]])
    if len(order) == 1:
        return chains[first]
    return Chain(tuple(stroke for i in order for stroke in chains[i].strokes))


def _link_costs(chains: list[Chain], canvas: Canvas) -> tuple[list[int], list[int], Floats]:
    table = _ChainArrays(chains, canvas)
    centre = table.starts[:, 0] + table.ends[:, 0]
    ahead = table.starts[:, 0] - table.ends[:, :1]
    reachable = (ahead > -1 - table.width[:, None]) & (ahead < 3 * table.gap)
    reachable &= np.abs(table.starts[:, 1] - table.ends[:, 1:]) < 4 * table.gap
    a, b = np.nonzero(reachable & (centre[:, None] < centre))
    step = table.starts[b] - table.ends[a]
    distance = np.hypot(*step.T)
    way = table.ends[a, None] + step[:, None] * np.linspace(0.1, 0.9, 7)[:, None]
    blank = distance * (sample(canvas.clearance, way[..., 0], way[..., 1]) > 0.9).mean(axis=1)
    headings = np.array([chain.headings for chain in chains])
    out, into = headings[a, 1], headings[b, 0]
    width = (table.width[a] + table.width[b]) / 2
    veer = _sideways(out, step, width) + _sideways(into, step, width)
    turn = np.hypot(*out.T) * np.hypot(*into.T) - (out * into).sum(axis=1)
    costs = (
        (0.35 * distance + 0.8 * blank) / table.gap
        + veer / (1.5 + 0.5 * width + 0.3 * distance)
        + 2.5 * turn
        + table.style_distance(a, b)
        + 1.0 * ((table.solid[a] | table.solid[b]) & (blank > 2))
    )
    return a.tolist(), b.tolist(), costs


def _sideways(heading: Floats, step: Floats, width: Floats) -> Floats:
    """How far a step leftovers from a heading, or goes against it."""
    across = np.abs(heading[:, 0] * step[:, 1] - heading[:, 1] * step[:, 0])
    return 0.6 * across + np.maximum(-(heading * step).sum(axis=1) - width, 0)


def best_route(chains: list[Chain], canvas: Canvas) -> list[Chain]:
    """Return the chains, from left to right, that hold the most ink for the least jumping."""
    chains = sorted(chains, key=lambda chain: chain.points[0, 0])
    table = _ChainArrays(chains, canvas)
    worth = table.length + np.minimum(table.width, table.length) * table.dashed
    totals, previous = worth.copy(), np.full(len(chains), -1)
    for j in range(1, len(chains)):
        overlap = table.ends[:j, 0] - table.starts[j, 0]
        i = np.flatnonzero((overlap < table.gap) & (table.ends[:j, 0] < table.ends[j, 0]))
        if not len(i):
            continue
        run, rise = np.abs(table.starts[j] - table.ends[i]).T
        distance = np.hypot(run, rise)
        covered_ends = 2 - table.free_end[i] - int(table.free_start[j])
        far = np.maximum(distance - 1.5 * table.gap, 0)
        cost = np.choose(
            covered_ends,
            [0.25 * distance + 0.8 * far, 0.2 * distance + 0.25 * far, 0.04 * run + 0.2 * rise],
        )
        cost += 2 * np.maximum(overlap[i], 0) + 1
        cost += table.style_distance(i, np.full(len(i), j)) * np.minimum(
            0.4 * np.minimum(totals[i], worth[j]), 0.12 * canvas.size
        )
        best = int((totals[i] - cost).argmax())
        if totals[i[best]] > cost[best]:
            totals[j], previous[j] = totals[i[best]] - cost[best] + worth[j], i[best]
    order = [int(totals.argmax())]
    while previous[order[-1]] >= 0:
        order.append(previous[order[-1]])
    return [chains[i] for i in order[::-1]]
