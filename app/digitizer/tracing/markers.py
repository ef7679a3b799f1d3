"""Finds the legend's markers on the plot, by template matching."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
    room: Floats
    """(n,): the distance to the nearest other."""


def find_markers(ink: Pixels, templates: list[Pixels]) -> Markers:
    """Return the places that look like one of the templates. Full ink is 1."""
    if not templates:
        return Markers(np.empty((0, 2)), np.empty((0, 0)), np.empty(0))
    radius = max(max(template.shape) for template in templates) // 2 + 2
    # Thin lines count for less around a marker and in its hollow, since any curve may pass there.
    bold = cv2.morphologyEx(ink, cv2.MORPH_OPEN, square(3))
    views = [np.pad(cv2.GaussianBlur(v, (0, 0), _BLUR_PX), radius) for v in (ink, (ink + bold) / 2)]
    shapes = np.array([[_placed(t, radius, shift) for shift in _SHIFTS] for t in templates])
    marks, weights = shapes[:, :, 0], shapes[:, :, 1:].transpose(2, 0, 1, 3, 4)
    energy = (weights * marks**2).sum(axis=(0, 3, 4))
    centred = len(_SHIFTS) // 2
    fit = np.zeros_like(ink)
    for i, mark in enumerate(marks[:, centred]):
        gained = sum(
            2 * cv2.filter2D(view, -1, weight * mark) - cv2.filter2D(view**2, -1, weight)
            for view, weight in zip(views, weights[:, i, centred], strict=True)
        )
        fit = np.maximum(
            fit, np.asarray(gained)[radius:-radius, radius:-radius] / energy[i, centred]
        )
    rows, columns = np.nonzero((fit > 0.4) & (fit >= cv2.dilate(fit, square(max(3, radius / 2)))))
    best = np.argsort(-fit[rows, columns])[:MAX_MARKERS]
    rows, columns = rows[best], columns[best]
    misfits = np.tile(energy, (len(rows), 1, 1))
    for view, weight in zip(views, weights, strict=True):
        patches = sliding_window_view(view, marks.shape[2:])[rows, columns]
        misfits += np.tensordot(patches**2, weight, ((1, 2), (2, 3)))
        misfits -= 2 * np.tensordot(patches, weight * marks, ((1, 2), (2, 3)))
    misfit = misfits.min(axis=2)
    each, winner = np.arange(len(rows)), misfit.argmin(axis=1)
    least, full = misfit[each, winner], energy[winner, centred]
    # The worse even the best template fits, the less its lead over the others means.
    odds = np.exp(
        (least[:, None] - misfit) / (0.1 * least + 3 * least**2 / full + 0.004 * full)[:, None]
    )
    quality = np.clip(1.25 - 2.5 * least / full, 0, 1)
    centres = np.column_stack([columns, rows]) + _SHIFTS[misfits[each, winner].argmin(axis=1)]
    belief = odds / odds.sum(axis=1, keepdims=True) * quality[:, None]
    apart = np.hypot(*(centres[:, None] - centres).T)
    kept = (quality > 0) & ~np.tril(apart < 2.5, -1).any(axis=1)
    np.fill_diagonal(apart, np.inf)
    return Markers(centres[kept], belief[kept], apart[kept][:, kept].min(axis=1, initial=np.inf))


def _placed(template: Pixels, radius: int, shift: Floats) -> tuple[Pixels, ...]:
    """A template in the middle of a window, with the weights of a misfit on it and off it.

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
    off = np.maximum(np.maximum(0.12 * disc, 0.5 * near), 0.8 * body)
    on = (mark / mark.max() * 1.5).clip(max=1)
    return cv2.GaussianBlur(mark, (0, 0), _BLUR_PX), on, (off * (1 - on)).astype(np.float32)
