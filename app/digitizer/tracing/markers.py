"""Finds the legend's markers on the plot, by template matching."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.legend.styles import silhouette
from app.digitizer.page.prepare import Pixels, square

MAX_MARKERS = 1500
_SHIFTS = np.array([(x, y) for x in np.arange(-1, 1.1, 0.5) for y in np.arange(-1, 1.1, 0.5)])
_BLUR_PX = 0.6


@dataclass(frozen=True)
class Markers:
    centres: Floats
    """(n, 2)."""
    belief: Floats
    """(n, templates): from 0 to 1, how surely each is a marker of each template."""


def find_markers(ink: Pixels, templates: list[Pixels]) -> Markers:
    """Return the places that look like one of the templates. Full ink is 1."""
    if not templates:
        return Markers(np.empty((0, 2)), np.empty((0, 0)))
    radius = max(max(template.shape) for template in templates) // 2 + 2
    soft = np.pad(cv2.GaussianBlur(ink, (0, 0), _BLUR_PX), radius)
    shapes = np.array([[_placed(t, radius, shift) for shift in _SHIFTS] for t in templates])
    marks, weights = shapes[:, :, 0], shapes[:, :, 1]
    energy = (weights * marks**2).sum(axis=(2, 3))
    centred = len(_SHIFTS) // 2
    fit = np.zeros_like(ink)
    for mark, weight, full in zip(
        marks[:, centred], weights[:, centred], energy[:, centred], strict=True
    ):
        gained = 2 * cv2.filter2D(soft, -1, weight * mark) - cv2.filter2D(soft**2, -1, weight)
        fit = np.maximum(fit, gained[radius:-radius, radius:-radius] / full)
    rows, columns = np.nonzero((fit > 0.3) & (fit >= cv2.dilate(fit, square(max(3, radius / 2)))))
    best = np.argsort(-fit[rows, columns])[:MAX_MARKERS]
    rows, columns = rows[best], columns[best]
    side = 2 * radius + 1
    windows = np.lib.stride_tricks.sliding_window_view(soft, (side, side))
    patches = windows[rows, columns].reshape(-1, side * side)
    misfits = (
        patches**2 @ weights.reshape(-1, side * side).T
        - 2 * patches @ (weights * marks).reshape(-1, side * side).T
    ).reshape(-1, *energy.shape) + energy
    misfit = misfits.min(axis=2)
    each, winner = np.arange(len(rows)), misfit.argmin(axis=1)
    least, full = misfit[each, winner], energy[winner, centred]
    # The worse even the best template fits, the less its lead over the others means.
    odds = np.exp((least[:, None] - misfit) / (0.15 * least + 0.004 * full)[:, None])
    quality = np.clip(1.25 - 2.5 * least / full, 0, 1)
    centres = np.column_stack([columns, rows]) + _SHIFTS[misfits[each, winner].argmin(axis=1)]
    belief = odds / odds.sum(axis=1, keepdims=True) * quality[:, None]
    return Markers(centres[quality > 0], belief[quality > 0])


def _placed(template: Pixels, radius: int, shift: Floats) -> tuple[Pixels, Pixels]:
    """A template in the middle of a window, and how much a misfit counts in each pixel.

    Other curves may add ink around a marker or in its hollow, but seldom take any away.
    """
    side = 2 * radius + 1
    move = np.column_stack([np.eye(2), radius + shift - (np.array(template.shape[::-1]) - 1) / 2])
    mark, body = (
        cv2.warpAffine(image.astype(np.float32), move, (side, side))
        for image in (template, silhouette(template))
    )
    disc = np.hypot(*(np.indices((side, side)) - radius)) < radius
    near = cv2.dilate(body, square(3))
    weight = np.maximum(np.maximum(0.12 * disc, 0.45 * near), np.maximum(0.6 * body, mark))
    return cv2.GaussianBlur(mark, (0, 0), 0.8 * _BLUR_PX), weight.astype(np.float32)
