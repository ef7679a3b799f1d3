"""Keeps the small plot inside a panel apart from the panel's own axes and curves."""

import cv2
import numpy as np

from app.digitizer.axes.scales import Scale, parse_number
from app.digitizer.page.prepare import Box, Pixels
from app.digitizer.page.words import Components

_LEAST_SHARE = 0.12
"""Of the panel's width and height."""


def is_inside(scale: Scale, row: Scale, column: Scale) -> bool:
    """Tell whether a short scale stands in the area that a row and a column of labels span."""
    top, bottom = column.places[[0, -1]] + np.array([-0.7, 0.7]) * column.step
    left = max(column.box.right + row.size, row.places[0] - row.step)
    along = column if scale.upright else row
    return bool(
        left < scale.box.x < row.places[-1]
        and top < scale.box.y < min(bottom, row.box.top)
        and np.ptp(scale.places) < 0.65 * np.ptp(along.places)
    )


def find_insets(marks: Components, frame: Box, size: float) -> list[Box]:
    """Return the area of each small plot inside a frame, and of its labels.

    It is a pair of numbered axis lines, or a box that stands alone and has a curve in it.
    """
    inner = frame.grown(-max(4, 0.4 * size))
    dark = (marks.page.ink[inner.area] > 70).view(np.uint8)
    if not dark.size:
        return []
    level, upright = (
        cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in (
            (1, round(_LEAST_SHARE * frame.width) | 1),
            (round(_LEAST_SHARE * frame.height) | 1, 1),
        )
    )
    insets = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(cv2.max(level, upright))[2][
        1:
    ].tolist():
        area = Box(x, y, x + width, y + height).area
        columns = np.flatnonzero(upright[area].mean(axis=0) > 0.85)
        rows = np.flatnonzero(level[area].mean(axis=1) > 0.75)
        large = min(width / frame.width, height / frame.height) > _LEAST_SHARE
        if large and len(columns) and len(rows) and width * height < 0.45 * dark.size:
            left, top = inner.left + x, inner.top + y
            box = Box(left, top, left + width, top + height)
            labels = _labels(marks, box, inner, size)
            numbers = [each for each in labels if parse_number(marks.read(each).text) is not None]
            closed = np.ptp(columns) > 0.9 * width and np.ptp(rows) > 0.9 * height
            if len(numbers) >= 2:
                insets += [box.grown(0.4 * size), *(label.grown(2) for label in numbers)]
            elif closed and _encloses_a_curve(dark, Box(x, y, x + width, y + height), size):
                insets += [box.grown(0.4 * size), *(label.grown(2) for label in labels)]
    return insets


def _encloses_a_curve(dark: Pixels, box: Box, size: float) -> bool:
    """Whether a line sweeps through a box, and none leaves it as from a box that marks a detail."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(dark)
    outline = np.bincount(parts[box.area][0], minlength=2)[1:].argmax() + 1
    if (stats[outline, 2:4] > np.array([box.width, box.height]) + 4 * size).any():
        return False
    inside = cv2.connectedComponentsWithStats(dark[box.grown(-4).area])[2][1:]
    return bool((inside[:, 2:4] > (0.6 * box.width, 0.4 * box.height)).all(axis=1).any())


def _labels(marks: Components, box: Box, frame: Box, size: float) -> list[Box]:
    """The words that stand just outside a box."""
    reach = box.grown(1.3 * size)
    near = [
        word.box
        for word in marks.words
        if frame.holds(word.box) and not box.holds(word.box) and word.size < 1.3 * size
        if word.box.left < reach.right and word.box.right > reach.left
        if word.box.top < reach.bottom and word.box.bottom > reach.top
    ]
    return near[:20]
