"""Traces curves of one colour by the markers or dashes that the legend gives each."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from app.arrays import Bools, Floats, Ints
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.legend.styles import LineStyle, style_of
from app.digitizer.page.prepare import Pixels, square, stretches
from app.digitizer.tracing.colours import angle_deg, direction
from app.digitizer.tracing.dashes import match_dashes
from app.digitizer.tracing.graph import MAX_NODES, InkGraph, near_pairs, ridge_points
from app.digitizer.tracing.ink import Canvas, sample, strength_of
from app.digitizer.tracing.markers import Markers, find_markers
from app.digitizer.tracing.strokes import without_holes
from app.digitizer.tracing.trace import Trace, trace_through

MAX_STYLES = 10
MARKER_GAIN = 30.0
"""Gains are in pixels of path that is plainly right, on a plot of `_USUAL_SIZE_PX`."""
_USUAL_SIZE_PX = 500
_TOLERANCE = 0.025
"""The share of the plot's height by which two readings of a curve must differ to matter."""


@dataclass(frozen=True)
class StyleGroup:
    """The legend's entries of one hue."""

    hue: Floats
    strength: float
    styles: list[LineStyle]
    entries: list[list[LegendEntry]]
    """Those of each style."""


@dataclass(frozen=True)
class StyledTrace:
    trace: Trace
    entries: list[LegendEntry]
    """Those that show its style."""
    band_px: float
    """The width of the band in which its ink lies."""
    ambiguous: bool
    """Whether another course would fit its style nearly as well."""


def style_groups(entries: list[LegendEntry], canvas: Canvas) -> list[StyleGroup]:
    """Return the hues in which the legend shows more than one style."""
    by_hue: list[list[LegendEntry]] = []
    for entry in entries:
        contrast = canvas.contrast_of(entry.colour)
        for group in by_hue:
            if angle_deg(contrast, canvas.contrast_of(group[0].colour)) < 6:
                group.append(entry)
                break
        else:
            by_hue.append([entry])
    groups = [_group(members, canvas) for members in by_hue if len(members) > 1]
    return [group for group in groups if 1 < len(group.styles) <= MAX_STYLES]


def _group(entries: list[LegendEntry], canvas: Canvas) -> StyleGroup:
    swatches = [strength_of(canvas.contrast_of(entry.pixels)) for entry in entries]
    strength = float(np.median([swatch.max() for swatch in swatches]))
    hue = direction(np.sum([canvas.contrast_of(entry.colour) for entry in entries], axis=0))
    longest_px = max(swatch.shape[1] for swatch in swatches)
    group = StyleGroup(hue, strength, [], [])
    for entry, swatch in zip(entries, swatches, strict=True):
        style = style_of((swatch / strength).clip(max=1).astype(np.float32), longest_px)
        if alike := [i for i, other in enumerate(group.styles) if style.is_like(other)]:
            group.entries[alike[0]].append(entry)
        else:
            group.styles.append(style)
            group.entries.append([entry])
    return group


class _Evidence:
    """What each edge through a hue's ink says for and against each style."""

    def __init__(self, group: StyleGroup, canvas: Canvas, way: int) -> None:
        self.way = way
        self.styles, self.scale = group.styles, canvas.size / _USUAL_SIZE_PX
        self.ink = (canvas.ink_of(group.hue) / group.strength).clip(0, 1).astype(np.float32)
        marked = [i for i, style in enumerate(self.styles) if style.marker is not None]
        templates = [style.marker for style in self.styles if style.marker is not None]
        self.marker_px = max((max(template.shape) - 2 for template in templates), default=0)
        self.width = max(1.0, *(style.width for style in self.styles))
        for row in np.rint(canvas.rules).astype(int) if templates else ():
            # Level parts of several curves may together have passed for a line across the plot.
            if 0.015 < row / len(self.ink) < 0.985:
                band = slice(max(row - self.marker_px, 0), row + self.marker_px)
                self.ink[band] = (canvas.unerased[band] @ group.hue / group.strength).clip(0, 1)
        markers = find_markers(self.ink, templates)
        self.markers, self.marked = markers, marked
        self.body = np.maximum(self.ink, without_holes(self.ink > 0.4, self.marker_px + 1))
        # Under a legend, a removed line or another colour, a curve may run unseen.
        unseen = canvas.cover & (cv2.dilate(self.ink, square(3)) < 0.1)
        self.cover = np.maximum(self.body, cv2.dilate(unseen.view(np.uint8), square(3)))
        self.graph = graph = self._graph(markers, canvas)
        self.support, self.against = np.zeros((2, len(self.styles), len(graph.length)))
        if not len(graph.length):
            return
        self.foreign = np.zeros_like(self.support)
        self.inked = graph.mean_along(self.body)
        if lines := [i for i in range(len(self.styles)) if i not in marked]:
            self._weigh_dashes(lines, markers)
        if marked:
            self._weigh_markers(marked, markers)

    def _graph(self, markers: Markers, canvas: Canvas) -> InkGraph:
        """The markers are its first points."""
        spacing = max(3.5, 3.6 * self.scale)
        ruled = np.zeros_like(self.body)
        ruled[np.rint(canvas.rules).astype(int)] = 0.5
        ridge = ridge_points(np.maximum(self.body, ruled), spacing)
        points = np.vstack([markers.centres, ridge[:: len(ridge) // MAX_NODES + 1]])
        gap = max(max(style.dashes[1::2], default=0) for style in self.styles)
        pairs = [near_pairs(points, max(3 * spacing, gap + 2 * spacing, 1.3 * self.marker_px), 26)]
        # On an upright line, the next point that lies further right may be far away.
        pairs.append(near_pairs(points, 1.2 * spacing, 12, stretch=12))
        beside = cv2.dilate(canvas.hidden.view(np.uint8), square(3 * spacing))
        far = [(np.flatnonzero(sample(beside, *points.T)), 24)]
        far += [(np.flatnonzero(belief > 0.25), 6) for belief in markers.belief.T]
        pairs += [ids[near_pairs(points[ids], 0.3 * canvas.size, most)] for ids, most in far]
        return InkGraph(points, np.vstack(pairs), 9 * max(self.scale, self.marker_px / 9))

    def _weigh_dashes(self, lines: list[int], markers: Markers) -> None:
        graph, patterns = self.graph, [self.styles[i].dashes for i in lines]
        belief, missing = match_dashes(graph, self.ink, self.cover, patterns)
        if self.marker_px:
            plain = np.ones_like(self.ink)
            for x, y in (
                np.rint(markers.centres[markers.belief.max(axis=1) > 0.5]).astype(int).tolist()
            ):
                cv2.circle(plain, (x, y), self.marker_px, 0, cv2.FILLED)
            belief *= graph.mean_along(plain)
        # A long edge reaches beyond the window in which it was matched.
        closed = cv2.dilate(self.cover, square(2 + max(max(p[1::2], default=0) for p in patterns)))
        blank = graph.mean_along((closed < 0.3).astype(np.float32))
        self.support[lines] = (
            graph.length * belief * graph.mean_along(cv2.dilate(self.ink, square(7)))
        )
        self.against[lines] = graph.length * 3 * np.maximum(missing, blank)

    def _weigh_markers(self, marked: list[int], markers: Markers) -> None:
        graph = self.graph
        belief = np.zeros((len(marked), len(graph.points)))
        belief[:, : len(markers.centres)] = markers.belief.T
        # Markers that overlap each count for less than one that stands alone.
        worth = np.zeros(len(graph.points))
        worth[: len(markers.room)] = np.minimum(2 * markers.room, MARKER_GAIN * self.scale)
        gains = belief * worth / 2
        ends = belief[:, graph.tail] + belief[:, graph.head]
        self.support[marked] = gains[:, graph.tail] + gains[:, graph.head]
        discs = np.zeros((len(marked), *self.ink.shape), np.float32)
        for k, i in np.argwhere(markers.belief > 0.6).tolist():
            centre = np.rint(markers.centres[k]).astype(int).tolist()
            cv2.circle(discs[i], centre, self.marker_px // 2, 1, cv2.FILLED)
        crossed = np.zeros_like(self.support)
        crossed[marked] = [graph.mean_along(disc) * graph.length / self.marker_px for disc in discs]
        self.foreign += 0.3 * MARKER_GAIN * self.scale * (crossed.sum(axis=0) - crossed)
        blank = graph.mean_along(np.clip(1 - cv2.dilate(self.cover, square(3)) / 0.4, 0, 1))
        for i, own in zip(marked, ends, strict=True):
            price = 1.2 if self.styles[i].width else 0.5 - 0.22 * own
            self.against[i] = graph.length * blank * price

    def gain(self, style: int, same: list[Ints], others: list[Ints] | None) -> Floats:
        """Return each edge's gain. Ink that other paths explain is worth less."""
        graph = self.graph
        gain = self.support[style] * self.unclaimed(same) - self.against[style]
        gain += 0.15 * graph.step[:, 0] * np.minimum(3 * self.inked, 1) - 0.03 * graph.length
        if others is not None:
            left = self.unclaimed(others)
            gain -= 0.5 * self.foreign[style] * left
            worth = 0.3 * left + 0.5 * self.shares[style] * (
                0.4 * self.unclaimed(same) + 0.6 * left
            )
            gain += graph.length * np.minimum(1.5 * self.inked, 1) * worth
        return gain

    @cached_property
    def shares(self) -> Floats:
        """(styles, edges): how far an edge belongs to each style, by the best paths through it.

        This carries what markers say along the bare line between them.
        """
        gains = [
            self.gain(style, [], None) - self.foreign[style] for style in range(len(self.styles))
        ]
        regrets = np.array([self.graph.regrets(gain) for gain in gains])
        odds = np.exp((regrets.min(axis=0) - regrets) / (10 * self.scale))
        return odds / odds.sum(axis=0)

    def line(self, path: Ints) -> Floats:
        """Return a path's points, without any run along what is left of the frame's sides."""
        line = self.graph.line(path)
        margin = np.minimum(line[:, 0], self.ink.shape[1] - line[:, 0]) < 3 + 3 * self.scale
        inner = np.flatnonzero(~margin)
        return line[max(inner[0] - 1, 0) : inner[-1] + 2] if len(inner) > 1 else line

    def unclaimed(self, paths: list[Ints]) -> Floats:
        """Return the share of each edge that lies clear of some paths."""
        if not paths:
            return np.ones(len(self.graph.length))
        return self.graph.mean_along(self.clear_of(paths))

    def clear_of(self, paths: list[Ints]) -> Pixels:
        """Return an image that is 0 on the ink of some paths, and 1 elsewhere."""
        clear = np.ones_like(self.ink)
        lines = [np.rint(self.graph.line(path)).astype(np.int32) for path in paths]
        cv2.polylines(clear, lines, False, 0, round(max(self.width, self.marker_px) + 2))
        return clear


def trace_styles(group: StyleGroup, canvas: Canvas, axes: int, way: int) -> list[StyledTrace]:
    """Trace a curve for each style, or one on each of the y axes if the ink shows as many.

    `way` is 1 if each style has a curve that only falls, -1 if one that only rises, and else 0.
    """
    evidence = _Evidence(group, canvas, way)
    if not len(evidence.graph.length):
        return []
    paths = _best_paths(evidence, [max(axes, len(entries)) for entries in group.entries])
    traces = {
        key: trace_through(
            evidence.line(path), evidence.body, evidence.width, group.hue, group.strength
        )
        for key, path in paths.items()
    }
    ambiguous = {key for key in paths if _has_rival(key, paths, traces[key], evidence)}
    ambiguous |= {key for key in paths if _misses_markers(key[0], traces, evidence)}
    for one, other in combinations(paths, 2):
        if one[0] != other[0] and _may_swap((one, other), paths, traces, evidence):
            ambiguous |= {one, other}
    for key, trace in traces.items():
        rest = evidence.ink * evidence.clear_of([paths[other] for other in paths if other != key])
        traces[key] = _on_ink(trace, evidence.body, rest)
    band_px = max(1.5 * evidence.marker_px, 2 * evidence.width) + 4 + 2 * evidence.scale
    return [
        StyledTrace(traces[key], group.entries[key[0]], band_px, key in ambiguous) for key in paths
    ]


def _on_ink(trace: Trace, body: Pixels, free: Pixels) -> Trace:
    """A smooth path cuts through a line's noise. Put it back on the ink that no other claims."""
    columns, rows = trace.columns, trace.rows
    offsets = np.arange(-round(0.03 * len(free)), round(0.03 * len(free)) + 1)
    strip = sample(free, columns[:, None], rows[:, None] + offsets) > 0.5
    off = (sample(body, columns, rows) < 0.3) & strip.any(axis=1) & (np.abs(np.gradient(rows)) < 2)
    nearest = offsets[np.where(strip, np.abs(offsets), np.inf).argmin(axis=1)]
    y = trace.y.copy()
    y[np.isfinite(y)] += off * (nearest + np.sign(nearest) * trace.chain.width / 2)
    return replace(trace, y=y)


_Key = tuple[int, int]
"""A style, and which of its curves."""


def _best_paths(evidence: _Evidence, counts: list[int]) -> dict[_Key, Ints]:
    """Each path alone first; then each again, drawn to the ink that the others leave."""
    graph = evidence.graph
    paths: dict[_Key, Ints] = {}
    for style, count in enumerate(counts):
        for key in ((style, copy) for copy in range(count)):
            same = [path for (other, _), path in paths.items() if other == style]
            path = graph.best_path(evidence.gain(style, same, None) - _reversal(key, evidence))
            own = (evidence.support[style] * evidence.unclaimed(same))[path].sum()
            wide = graph.step[path, 0].sum() > 0.3 * evidence.ink.shape[1]
            if own > (120 if same else 20) * evidence.scale and (wide or not same):
                paths[key] = path
    for _ in range(2):
        for key in paths:
            paths[key] = graph.best_path(_gain_among(key, paths, evidence))
    return paths


def _reversal(key: _Key, evidence: _Evidence) -> Floats | float:
    """The cost of going against the way of a TG curve, which tells it from its style's DTG."""
    return 0.0 if key[1] else 2 * np.maximum(-evidence.way * evidence.graph.step[:, 1] - 1, 0)


def _gain_among(key: _Key, paths: dict[_Key, Ints], evidence: _Evidence) -> Floats:
    others = {other: path for other, path in paths.items() if other != key}
    same = [path for other, path in others.items() if other[0] == key[0]]
    return evidence.gain(key[0], same, list(others.values())) - _reversal(key, evidence)


def _has_rival(key: _Key, paths: dict[_Key, Ints], trace: Trace, evidence: _Evidence) -> bool:
    """Whether a path that is nearly as good runs well apart from the best one."""
    graph = evidence.graph
    close = graph.regrets(_gain_among(key, paths, evidence)) < 8 * evidence.scale
    x, y = graph.middle[close].T
    apart = np.abs(np.interp(x, trace.columns, trace.rows) - y) > _TOLERANCE * len(evidence.ink)
    apart &= (
        trace.distances(graph.middle[close]) > 1.5 + evidence.width / 2 + evidence.marker_px / 3
    )
    columns = np.zeros(len(trace.y) + 1, bool)
    for left, right in graph.points[[graph.tail[close][apart], graph.head[close][apart]], 0].T:
        columns[max(round(left), 0) : round(right)] = True
    return bool(columns.sum() > 0.025 * len(trace.columns))


def _misses_markers(style: int, traces: dict[_Key, Trace], evidence: _Evidence) -> bool:
    """Whether plain markers of a style lie far from its curves."""
    if style not in evidence.marked:
        return False
    centres = evidence.markers.centres[
        evidence.markers.belief[:, evidence.marked.index(style)] > 0.8
    ]
    if not len(centres):
        return False
    away = np.min([t.distances(centres) for key, t in traces.items() if key[0] == style], axis=0)
    return bool((away > _TOLERANCE * len(evidence.ink)).sum() > 1 + 0.03 * len(centres))


def _may_swap(
    keys: tuple[_Key, _Key], paths: dict[_Key, Ints], traces: dict[_Key, Trace], evidence: _Evidence
) -> bool:
    """Whether two curves part, and their styles would fit there nearly as well if swapped."""
    one, other = (traces[key] for key in keys)
    apart: Bools = np.abs(one.y - other.y) > _TOLERANCE * len(evidence.ink)
    lead = np.zeros(len(apart))
    for key, rival in (keys, keys[::-1]):
        merit = (evidence.support - evidence.against)[:, paths[key]]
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
