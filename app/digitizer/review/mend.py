"""Redraws a curve through the points that a person clicked, along the ink between them."""

from dataclasses import replace

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Page, Pixels, square
from app.digitizer.result import Curve, Mend
from app.digitizer.tracing.colours import direction
from app.digitizer.tracing.graph import MAX_NODES, InkGraph, near_pairs, ridge_points
from app.digitizer.tracing.ink import sample, strength_of
from app.digitizer.tracing.strokes import without_holes
from app.digitizer.tracing.trace import spline
from app.errors import RefusedError

_CLICK_GAIN = 1e6
_SNAP = 0.007
"""How far a click may miss its line, as a share of the picture's width."""


def mended(curves: list[Curve], mend: Mend, page: Page, size: tuple[int, int]) -> list[Curve]:
    """Return the curves after one mend. `size` is the original picture's, in pixels."""
    if not 1 <= mend.curve <= len(curves):
        raise RefusedError(f"There is no curve {mend.curve} to mend.")
    old = curves[mend.curve - 1]
    to_page = np.linalg.inv(page.to_original)
    clicks = _mapped(to_page, np.array(mend.points) * size - 0.5)
    line = _along_ink(page, clicks[np.argsort(clicks[:, 0])])
    columns = np.arange(line[0, 0], line[-1, 0] + 1)
    rows = np.interp(columns, np.maximum.accumulate(line[:, 0]), line[:, 1])
    to_values = np.linalg.inv(to_page @ np.reshape([*old.to_pixels, 0, 0, 1], (3, 3)))
    new = _mapped(to_values, np.column_stack([columns, rows]))
    if not mend.is_new:
        kept = np.column_stack([old.x, old.y])
        new = np.vstack(
            [new, kept[(kept[:, 0] < new[:, 0].min()) | (kept[:, 0] > new[:, 0].max())]]
        )
    x, y = ([float(f"{value:.6g}") for value in each] for each in new[np.argsort(new[:, 0])].T)
    points = dict(zip(x, y, strict=True))
    curve = replace(old, x=tuple(points), y=tuple(points.values()))
    if mend.is_new:
        return [*curves, replace(curve, label=None)]
    return [curve if each is old else each for each in curves]


def _mapped(affine: Floats, points: Floats) -> Floats:
    return points @ affine[:2, :2].T + affine[:2, 2]


def _ink_like(page: Page, clicks: Floats, reach: int) -> Pixels:
    """The ink of the hue that most of the clicks lie on, from 0 to 1."""
    paper = np.median(page.rgb[::8, ::8], axis=(0, 1)).astype(np.float32)
    contrast = np.maximum(paper - page.rgb, 0)
    dx, dy = np.indices((2 * reach + 1,) * 2).reshape(2, -1) - reach
    near = sample(contrast, clicks[:, :1] + dx, clicks[:, 1:] + dy)
    weight = strength_of(near) * np.exp(-np.hypot(dx, dy) / reach)
    colour = np.median(near[np.arange(len(near)), weight.argmax(axis=1)], axis=0)
    along = contrast @ direction(colour)
    alike = along > np.cos(np.radians(18)) * strength_of(contrast)
    return (along * alike / max(strength_of(colour), 60)).clip(0, 1).astype(np.float32)


def _along_ink(page: Page, clicks: Floats) -> Floats:
    """The smooth path through the clicks that keeps to the ink, and near the line they suggest."""
    reach = max(3, round(_SNAP * page.rgb.shape[1]))
    ink = _ink_like(page, clicks, reach)
    ink = np.maximum(ink, without_holes(ink > 0.4, 2.5 * reach))
    ridge = ridge_points(ink, 0.7 * reach)
    if len(ridge):
        apart = np.linalg.norm(clicks[:, None] - ridge, axis=2)
        snapped = np.where(apart.min(axis=1)[:, None] <= reach, ridge[apart.argmin(axis=1)], clicks)
        clicks = snapped if np.ptp(snapped[:, 0]) > reach else clicks
    clicks = np.unique(clicks, axis=0)
    guess = spline(clicks)
    off_guess = np.ones(ink.shape, np.uint8)
    cv2.polylines(off_guess, [np.rint(guess).astype(np.int32)], False, 0)
    detour = cv2.distanceTransform(off_guess, cv2.DIST_L2, 3) / reach
    ridge = ridge[sample(detour, *ridge.T) < 25]
    # Where there is no ink to follow, the path falls back on the guess.
    fallback = guess[reach:-reach:reach]
    points = np.vstack([clicks, fallback, ridge[:: len(ridge) // MAX_NODES + 1]])
    in_turn = np.column_stack([np.arange(len(clicks) - 1), np.arange(1, len(clicks))])
    pairs = [in_turn, near_pairs(points, 3 * reach, 24), near_pairs(points, reach, 12, stretch=12)]
    graph = InkGraph(points, np.vstack(pairs), 1.2 * reach)
    blank = 1 - np.minimum(2 * cv2.dilate(ink, square(3)), 1)
    price = 0.1 + 1.5 * graph.mean_along(blank) + 0.02 * graph.mean_along(detour)
    price += 0.5 * (1 - graph.mean_along(ink)) + graph.length / (60 * reach)
    clicked = (graph.tail < len(clicks)).astype(float) + (graph.head < len(clicks))
    return spline(graph.line(graph.best_path(_CLICK_GAIN * clicked - price * graph.length)))
