"""Tells the line or marker that stands before a legend label from the label's letters."""

import numpy as np

from app.digitizer.page import Box, around
from app.digitizer.words import Marks, Word


def is_marker(marks: Marks, mark: int) -> bool:
    shape = marks.shape(mark)
    if not 0.65 < shape.shape[0] / shape.shape[1] < 1.5:
        return False
    return bool(marks.plain[mark] or (shape & shape[:, ::-1]).sum() > 0.7 * shape.sum())


def is_line(marks: Marks, mark: int, size: float) -> bool:
    """Whether a mark is a level dash, or a marker with such a dash coming out of its middle."""
    shape = marks.shape(mark)
    height, width = shape.shape
    if height <= 1 + 0.3 * size or (width > 2.5 * height and shape.mean() > 0.85):
        return True
    if width < 1.3 * height:
        return False
    first, last = shape.argmax(axis=0), height - shape[::-1].argmax(axis=0)
    thin = (last - first < 0.6 * height) & (np.abs(first + last - height) < 0.3 * height)
    return bool(thin.mean() > 0.25 and (thin[:2].all() or thin[-2:].all()))


def without_swatch(marks: Marks, word: Word, size: float) -> Word | None:
    """The label alone, where its swatch stands so close that the two were grouped."""
    order = sorted(word.marks, key=lambda mark: marks.boxes[mark, 0])
    start, line_px = 0, 0
    for i, mark in enumerate(order):
        if is_line(marks, mark, word.size):
            line_px += marks.box(mark).width
            if start == i or start or line_px > 0.7 * word.size:
                start = i + 1
        elif not is_marker(marks, mark):
            break
    if not start and len(order) > 1 and is_marker(marks, order[0]):
        apart = marks.box(order[1]).left - marks.box(order[0]).right > 0.6 * word.size
        start = int(apart and not find_swatch(marks, word, size))
    return marks.word(order[start:]) if order[start:] else None


def find_swatch(marks: Marks, word: Word, size: float) -> list[int]:
    """The marks of the line or marker that stands level with a label, just before it."""
    box, size = word.box, max(min(word.size, 1.5 * size), 0.7 * size)
    zone = Box(round(box.left - 9 * size), box.top, box.left, box.bottom).grown(size / 2)
    found: list[int] = []
    edge = box.left
    for mark in sorted(marks.within(zone._replace(right=box.left)), key=lambda m: -marks.box(m).x):
        at = marks.box(mark)
        if abs(at.y - box.y) > 0.42 * size or marks.areas[mark] < 2:
            continue
        level = not found or abs(at.y - marks.box(found[0]).y) <= 1 + 0.12 * size
        shaped = is_line(marks, mark, size) or is_marker(marks, mark)
        if edge - at.right > (1.2 if found else 2.8) * size or not (level and shaped):
            break
        found.append(int(mark))
        edge = at.left
    if not found:
        return []
    whole = around([marks.box(mark) for mark in found])
    if any(is_line(marks, mark, size) for mark in found):
        return found if 1.1 * size < whole.width < 7.5 * size else []
    return found if len(found) == 1 and box.left - whole.right > 0.45 * size else []
