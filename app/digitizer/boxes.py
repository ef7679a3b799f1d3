"""Finds the box drawn round a legend or a note."""

from itertools import product

import numpy as np

from app.digitizer.page import Box, Pixels, stretches

_INKED = 16
_NEAREST_LINES = 5


def box_around(ink: Pixels, text: Box, frame: Box, size: float) -> Box | None:
    """The smallest rectangle round some text whose sides end at its corners, as no grid's do."""
    left, top, right, bottom = text
    reach = max(frame.width, frame.height) // 2
    sides = (
        left - _lines(ink[top:bottom, :left].T[::-1][:reach]),
        top - _lines(ink[:top, left:right][::-1][:reach]),
        right + _lines(ink[top:bottom, right:].T[:reach]),
        bottom + _lines(ink[bottom:, left:right][:reach]),
    )
    boxes = [Box(*edges) for edges in product(*(side.tolist() for side in sides))]
    for box in sorted(boxes, key=lambda box: box.width * box.height):
        if box.width * box.height > 0.5 * frame.width * frame.height:
            break
        if (across := _overruns(ink, box, size)) is None:
            continue
        down = _overruns(ink.T, box.transposed(), size)
        if down is not None and across + down <= 4:
            return box.grown(1)
    return None


def _lines(side: Pixels) -> Pixels:
    """How far out each of the nearest lines that span a strip ends."""
    if not side.size:
        return np.empty(0, int)
    return stretches((side > _INKED).mean(axis=1) > 0.9)[:_NEAREST_LINES, 1]


def _overruns(ink: Pixels, box: Box, size: float) -> int | None:
    """At how many corners the top and bottom run on; None if either is broken."""
    rounding, count = round(0.5 * size), 0
    for rows in (slice(box.top, box.top + 2), slice(box.bottom - 2, box.bottom)):
        inked = np.pad(ink[rows].max(axis=0) > _INKED, 7)[box.left : box.right + 14]
        side = inked[7 + rounding : -7 - rounding]
        if not side.size or side.mean() < 0.95:
            return None
        count += int(inked[:6].all()) + int(inked[-6:].all())
    return count
