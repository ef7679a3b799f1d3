"""Groups the legend by hue, and weighs a hue's ink for and against each style in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.legend.styles import LineStyle, style_of
from app.digitizer.markers.candidates import marker_size
from app.digitizer.markers.find import Markers, find_markers
from app.digitizer.page.prepare import Pixels, square
from app.digitizer.tracing.colours import angle_deg, direction
from app.digitizer.tracing.dashes import match_dashes
from app.digitizer.tracing.graph import MAX_NODES, InkGraph, near_pairs, ridge_points
from app.digitizer.tracing.ink import Canvas, sample, strength_of
from app.digitizer.tracing.strokes import without_holes
from app.digitizer.tracing.twins import Twins, reversal_cost

MAX_STYLES = 10
MARKER_GAIN = 30.0
"""Gains are in pixels of path that is plainly right, on a plot of `_USUAL_SIZE_PX`."""
_USUAL_SIZE_PX = 500


@dataclass(frozen=True)
class StyleGroup:
    """The legend's entries of one hue."""

    hue: Floats
    strength: float
    styles: list[LineStyle]
    entries: list[list[LegendEntry]]
    """Those of each style."""
    rivals: list[Floats]
    """The legend's other hues."""


def style_groups(entries: list[LegendEntry], canvas: Canvas) -> list[StyleGroup]:
    """Return the hues in which the legend shows several styles, or markers that stand apart."""
    by_hue: list[list[LegendEntry]] = []
    for entry in entries:
        contrast = canvas.contrast_of(entry.colour)
        for group in by_hue:
            if angle_deg(contrast, canvas.contrast_of(group[0].colour)) < 6:
                group.append(entry)
                break
        else:
            by_hue.append([entry])
    groups = [
        _group(each, entries, canvas) for each in by_hue if len(each) > 1 or each[0].has_marker
    ]
    return [group for group in groups if _needs_styles(group.styles)]


def _needs_styles(styles: list[LineStyle]) -> bool:
    """An unbroken line in a hue of its own is followed better by that hue."""
    if len(styles) > 1:
        return len(styles) <= MAX_STYLES
    return styles[0].marker is not None and bool(styles[0].clearance or not styles[0].width)


def _group(entries: list[LegendEntry], every: list[LegendEntry], canvas: Canvas) -> StyleGroup:
    swatches = [strength_of(canvas.contrast_of(entry.pixels)) for entry in entries]
    strength = float(np.median([swatch.max() for swatch in swatches]))
    hue = direction(np.sum([canvas.contrast_of(entry.colour) for entry in entries], axis=0))
    longest_px = max(swatch.shape[1] for swatch in swatches)
    rivals = [direction(canvas.contrast_of(each.colour)) for each in every if each not in entries]
    group = StyleGroup(hue, strength, [], [], [r for r in rivals if angle_deg(r, hue) > 12])
    for entry, swatch in zip(entries, swatches, strict=True):
        style = style_of((swatch / strength).clip(max=1).astype(np.float32), longest_px)
        if alike := [i for i, other in enumerate(group.styles) if style.is_like(other)]:
            group.entries[alike[0]].append(entry)
        else:
            group.styles.append(style)
            group.entries.append([entry])
    return group


class Evidence:
    """What each edge through a hue's ink says for and against each style."""

    def __init__(self, group: StyleGroup, canvas: Canvas, twins: Twins | None) -> None:
        self.twins = twins
        self.styles, self.scale = group.styles, canvas.size / _USUAL_SIZE_PX
        ink = canvas.ink_among(group.hue, group.rivals)
        self.ink = (ink / group.strength).clip(0, 1).astype(np.float32)
        marked = [i for i, style in enumerate(self.styles) if style.marker is not None]
        templates = [style.marker for style in self.styles if style.marker is not None]
        listed_px = max(map(marker_size, templates), default=0)
        self.width = max(1.0, *(style.width for style in self.styles))
        ticks = round(canvas.letter_px)
        drawn = np.flatnonzero((self.ink[ticks:-ticks] > 0.4).any(axis=0))
        for row in np.rint(canvas.rules).astype(int) if templates and len(drawn) else ():
            # Level parts of several curves may together have passed for a line across the plot.
            # Beyond all other ink, that line is only the grid.
            if 0.015 < row / len(self.ink) < 0.985:
                band = np.s_[max(row - listed_px, 0) : row + listed_px, drawn[0] : drawn[-1] + 1]
                strip = replace(canvas, contrast=canvas.unerased[band])
                ink = strip.ink_among(group.hue, group.rivals)
                self.ink[band] = (ink / group.strength).clip(0, 1)
        markers = find_markers(self.ink, templates)
        self.markers, self.marked, self.marker_px = markers, marked, markers.size_px
        self.body = np.maximum(self.ink, without_holes(self.ink > 0.4, self.marker_px + 1))
        # Under a legend, a removed line or another colour, a curve may run unseen.
        unseen = canvas.cover & (cv2.dilate(self.ink, square(3)) < 0.1)
        self.cover = np.maximum(self.body, cv2.dilate(unseen.view(np.uint8), square(3)))
        self.graph = graph = self._graph(markers, canvas)
        self.support, self.against = np.zeros((2, len(self.styles), len(graph.length)))
        if not len(graph.length):
            return
        self.foreign = np.zeros_like(self.support)
        self._at_points = np.zeros((len(self.styles), len(graph.points)))
        # What is left of the frame and its ticks draws no curve to it.
        self._bold = np.minimum(1.5 * self.body, 1)
        self._bold[: round(4 * self.scale)] = self._bold[-round(4 * self.scale) - 1 :] = 0
        self.inked = graph.mean_along(self._bold)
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
        gap = max(gap, *(style.clearance for style in self.styles))
        pairs = [near_pairs(points, max(3 * spacing, gap + 2 * spacing, 1.3 * self.marker_px), 26)]
        # On an upright line, the next point that lies further right may be far away.
        pairs.append(near_pairs(points, 1.2 * spacing, 12, stretch=12))
        # Where two such lines merge, their middle even steps back.
        steep = cv2.erode(cv2.dilate(self.body, square(3)), np.ones((round(4 * spacing), 1)))
        some = np.flatnonzero(sample(steep, *points.T) > 0.4)
        some = some[np.argsort(points[some, 0])][::3]
        pairs.append(some[near_pairs(points[some], 1.2 * spacing, 24, stretch=30)])
        beside = cv2.dilate(canvas.hidden.view(np.uint8), square(3 * spacing))
        far = [(np.flatnonzero(sample(beside, *points.T)), 24)]
        far += [(np.flatnonzero(belief > 0.25), 6) for belief in markers.belief.T]
        pairs += [ids[near_pairs(points[ids], 0.3 * canvas.size, most)] for ids, most in far]
        alone = [len(self.styles) == 1 or not self.styles[i].width for i in self.marked]
        for ids in (np.flatnonzero(belief > 0.6) for belief in markers.belief.T[alone]):
            ids = ids[np.argsort(points[ids, 0])]  # Down a steep flank, the next may be far away.
            pairs += [np.column_stack([ids[:-skip], ids[skip:]]) for skip in (1, 2, 3)]
        return InkGraph(points, np.vstack(pairs), 7 * max(self.scale, self.marker_px / 9))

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
        # Where a line is plainly in another style, a curve can at most lie under it.
        dashed = np.array([bool(pattern) for pattern in patterns])[:, None]
        rivals = (belief * np.where(dashed, 0.5, 0.1)).sum(axis=0) - belief * np.where(
            dashed, 0.5, 0.1
        )
        price = 3 * blank + rivals + missing * (0.4 + 2.5 * (belief.sum(axis=0) - belief))
        self.against[lines] = graph.length * price

    def _weigh_markers(self, marked: list[int], markers: Markers) -> None:
        graph = self.graph
        belief = np.zeros((len(marked), len(graph.points)))
        belief[:, : len(markers.centres)] = markers.belief.T
        # Markers that overlap each count for less than one that stands alone.
        worth = np.zeros(len(graph.points))
        worth[: len(markers.room)] = np.minimum(2 * markers.room, MARKER_GAIN * self.scale)
        self._at_points[marked] = gains = belief * worth / 2
        ends = belief[:, graph.tail] + belief[:, graph.head]
        self.support[marked] = gains[:, graph.tail] + gains[:, graph.head]
        discs = np.zeros((len(marked), *self.ink.shape), np.float32)
        for k, i in np.argwhere(markers.belief > 0.6).tolist():
            centre = np.rint(markers.centres[k]).astype(int).tolist()
            cv2.circle(discs[i], centre, self.marker_px // 2, 1, cv2.FILLED)
        crossed = np.zeros_like(self.support)
        crossed[marked] = [graph.mean_along(disc) * graph.length / self.marker_px for disc in discs]
        self.foreign += 0.3 * MARKER_GAIN * self.scale * (crossed.sum(axis=0) - crossed)
        cover = cv2.dilate(
            self.cover, square(3 + max(max(self.styles[i].dashes, default=0) for i in marked))
        )
        clearance = round(max(self.styles[i].clearance for i in marked))
        for centre in (
            np.rint(markers.centres[markers.belief.max(axis=1) > 0.3]).astype(int).tolist()
        ):
            cv2.circle(cover, centre, clearance, 1, cv2.FILLED)
        blank = graph.mean_along(np.clip(1 - cover / 0.4, 0, 1))
        for i, own in zip(marked, ends, strict=True):
            price = 2.2 if self.styles[i].width else 0.5 - 0.24 * own
            self.against[i] = graph.length * blank * price

    def support_beside(self, style: int, same: list[Ints]) -> Floats:
        """Return each edge's support for a style, less what other paths in that style explain."""
        if not same or style not in self.marked:
            return self.support[style] * self.unclaimed(same)
        left = self._at_points[style] * sample(self.clear_of(same), *self.graph.points.T)
        return left[self.graph.tail] + left[self.graph.head]

    def _alone(self, style: int, same: list[Ints]) -> Floats:
        graph = self.graph
        gain = self.support_beside(style, same) - self.against[style]
        return gain + 0.15 * graph.step[:, 0] * np.minimum(2 * self.inked, 1) - 0.03 * graph.length

    def first_gain(self, style: int, same: list[Ints]) -> Floats:
        """Return each edge's gain before the other styles have paths."""
        own = self.graph.length * self.ink_left(same) * (self.shares[style] - 0.3).clip(min=0)
        return self._alone(style, same) - 0.5 * self.foreign[style] + 0.6 * own

    def gain(self, style: int, same: list[Ints], others: list[Ints]) -> Floats:
        """Return each edge's gain. Ink that other paths explain is worth less."""
        graph, left, share = self.graph, self.ink_left(others), self.shares[style]
        under = (self.ink_left(same) - left).clip(min=0)
        gain = self._alone(style, same)
        gain -= 0.5 * self.foreign[style] * left / (under + left + 1e-3)
        if not self.styles[style].width:
            left = left * (1 - graph.mean_along(self._bare))
        # Ink that is taken twice earns by its width, or every curve would climb the top peak.
        return (
            gain
            + graph.length * left * (0.3 + 0.5 * share)
            + 0.2 * graph.step[:, 0] * under * share
        )

    def ink_left(self, paths: list[Ints]) -> Floats:
        """Return the share of each edge that is on ink which some paths do not explain."""
        if not paths:
            return self.inked
        return self.graph.mean_along(self._bold * self.clear_of(paths))

    @cached_property
    def shares(self) -> Floats:
        """(styles, edges): how far an edge belongs to each style, by the best paths through it.

        This carries what markers say along the bare line between them.
        """
        if len(self.styles) == 1:
            return np.ones_like(self.support)
        gains = [self._alone(style, []) - self.foreign[style] for style in range(len(self.styles))]
        regrets = np.array([self.graph.regrets(gain) for gain in gains])
        odds = np.exp((regrets.min(axis=0) - regrets) / (10 * self.scale))
        return odds / odds.sum(axis=0)

    @cached_property
    def reversal(self) -> Floats:
        """Each edge's cost to a TG curve, which goes one way: whichever the styles bear out."""
        costs = [reversal_cost(self.graph, way) for way in (1, -1)]
        if not (self.twins and self.twins.may_rise):
            return costs[0]
        gains = [self._alone(style, []) for style in range(len(self.styles))]
        return max(costs, key=lambda cost: sum(self.graph.best_total(g - cost) for g in gains))

    def line(self, path: Ints) -> Floats:
        """Return a path's points, without any leap to the frame or run along its sides."""
        graph = self.graph
        ends = graph.points[[graph.tail[path[0]], graph.head[path[-1]]], 1]
        leaps = np.minimum(ends, len(self.ink) - ends) < 3 + 3 * self.scale
        leaps &= np.abs(graph.step[path[[0, -1]], 1]) > 0.03 * len(self.ink)
        leaps &= len(path) > 2
        line = graph.line(path[int(leaps[0]) : len(path) - int(leaps[1])])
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
        if self.marker_px:
            cv2.polylines(clear, lines, False, 0, self.marker_px + 2)
            np.maximum(clear, self._bare, out=clear)
        cv2.polylines(clear, lines, False, 0, round(self.width + (1 if self.marker_px else 2)))
        return clear

    @cached_property
    def _bare(self) -> Pixels:
        """0 on markers, and 1 on the lines between them, which may run closer than markers."""
        thick = cv2.morphologyEx(self.body, cv2.MORPH_OPEN, square(0.5 * self.marker_px + 1)) > 0.5
        bare = 1 - cv2.dilate(thick.view(np.uint8), square(0.4 * self.marker_px))
        for centre in np.rint(self.markers.centres).astype(int).tolist():
            cv2.circle(bare, centre, round(0.7 * self.marker_px), 0, cv2.FILLED)
        return bare.astype(np.float32)
