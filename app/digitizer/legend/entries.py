"""The entries of a legend: each a label, with the colour and style of its swatch."""

import re
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Box, Pixels, around, stretches
from app.digitizer.page.words import Components, Word


@dataclass(frozen=True, eq=False)
class LegendEntry:
    label: str
    text: Box
    swatch: Box
    colour: Floats
    piece_px: float
    """The mean length of its swatch's dashes; infinite for a solid line."""
    has_marker: bool
    pixels: Pixels
    """The swatch in RGB, with a margin."""

    @property
    def box(self) -> Box:
        return around([self.text, self.swatch])

    def looks_like(self, other: "LegendEntry") -> bool:
        """Tell whether two entries have one colour, and are both solid or both marked."""
        same = (self.has_marker, np.isinf(self.piece_px)) == (
            other.has_marker,
            np.isinf(other.piece_px),
        )
        return same and bool(np.abs(self.colour - other.colour).max() < 12)


def make_entry(marks: Components, label: str, text: Box, swatch: Box) -> LegendEntry:
    """Return an entry with the colour and style of its swatch."""
    thickness = (marks.labels[swatch.area] > 0).sum(axis=0)
    pieces = np.diff(stretches(thickness > 0))
    lone = swatch.width < 1.6 * swatch.height
    marker = lone or thickness.max() > 2 + 1.5 * np.percentile(thickness[thickness > 0], 25)
    piece_px = float(pieces.mean()) if len(pieces) > 1 or lone else np.inf
    pixels = marks.page.rgb[swatch.grown(1).area]
    return LegendEntry(label, text, swatch, marks.colour(swatch), piece_px, bool(marker), pixels)


def is_plausible(
    entry: LegendEntry, entries: list[LegendEntry], marks: Components, size: float
) -> bool:
    """Tell a true entry from a letter that passes for a marker, or a wiggle for a label."""
    if re.fullmatch(r"\d+[.,]\d+ ?(?:%|mg|°C)?", entry.label):
        return _is_listed(entry, entries, size)  # A result, after its minus or equals sign.
    if np.abs(marks.colour(entry.text) - entry.colour).max() > 70:
        return entry.label not in ("1", "I") or len(entries) < 2 or _is_listed(entry, entries, size)
    is_line = entry.swatch.width > 1.6 * entry.swatch.height
    plain = is_line and len(entry.label) > (1 if np.ptp(entry.colour) < 50 else 4)
    return plain or _is_listed(entry, entries, size)


def _is_listed(entry: LegendEntry, entries: list[LegendEntry], size: float) -> bool:
    for other in (other for other in entries if other is not entry):
        across, down = abs(other.swatch.x - entry.swatch.x), abs(other.swatch.y - entry.swatch.y)
        unlike = (
            np.ptp(other.colour - entry.colour) > 20 or min(len(entry.label), len(other.label)) > 3
        )
        if (across < size / 3 and down < 4 * size) or (down < size / 3 and unlike):
            return True
    return False


def with_neighbours(
    entries: list[LegendEntry], texts: list[Box], marks: Components
) -> list[LegendEntry]:
    """Add the lines above and below an entry whose swatches touch a grid line or a curve."""
    entries = list(entries)
    for entry in entries:  # The list grows as it is walked, a line at a time.
        for box in [*texts, *_next_in_list(entry, entries, marks)]:
            text = box._replace(left=entry.text.left - 1)
            swatch = entry.swatch._replace(top=round(box.y) - 2, bottom=round(box.y) + 4)
            if (
                entry.swatch.left - 3 < box.left < entry.text.left + 3 < box.right
                and 0.9 < abs(box.y - entry.text.y) / entry.text.height < 2.8
                and not any(other.box.holds(text) or text.holds(other.text) for other in entries)
                and (marks.labels[swatch.area] > 0).any(axis=0).mean() > 0.25
                and not marks.labels[text.area][:, :1].any()
            ):
                label, confidence = marks.read(text)
                if confidence > 0.8:
                    entries.append(make_entry(marks, label, text, swatch))
    return entries


def _next_in_list(entry: LegendEntry, entries: list[LegendEntry], marks: Components) -> list[Box]:
    """The marks that stand where a column of entries would go on, beyond one of them."""
    column = [each.text for each in entries if abs(each.text.left - entry.text.left) < 3]
    steps = [round(entry.text.y - text.y) for text in column if text != entry.text]
    if not steps:
        return []
    step, (left, top, _, bottom) = min(steps, key=abs), entry.text
    right = max(text.right for text in column) + 3 * entry.text.height
    line = marks.within(Box(left, top + step, right, bottom + step).grown(0.3 * abs(step)))
    return [around([marks.box(mark) for mark in line])] if len(line) else []


def is_marker(marks: Components, mark: int) -> bool:
    """Tell whether a mark has the shape of a marker."""
    shape = marks.shape(mark)
    if not 0.65 < shape.shape[0] / shape.shape[1] < 1.5:
        return False
    if marks.plain[mark] or (shape & shape[:, ::-1]).sum() > 0.7 * shape.sum():
        return True
    # A triangle that points left or right.
    heights = len(shape) - shape.argmax(axis=0) - shape[::-1].argmax(axis=0)
    mirrored = (shape & shape[::-1]).sum() > 0.7 * shape.sum()
    return bool(
        mirrored and np.ptp(heights) > 0.6 * len(shape) and heights.mean() < 0.68 * len(shape)
    )


def is_line(marks: Components, mark: int, size: float) -> bool:
    """Tell whether a mark is a level dash, or a marker with such a dash through its middle."""
    shape = marks.shape(mark)
    height, width = shape.shape
    if height <= 1 + 0.3 * size or (width > 2.5 * height and shape.mean() > 0.85):
        return True
    if width < 1.3 * height:
        return False
    first, last = shape.argmax(axis=0), height - shape[::-1].argmax(axis=0)
    thin = (last - first < 0.6 * height) & (np.abs(first + last - height) < 0.3 * height)
    return bool(thin.mean() > 0.25 and (thin[:2].all() or thin[-2:].all()))


def without_swatch(marks: Components, word: Word, size: float) -> Word | None:
    """Return the label alone, where its swatch stands so close that the two were grouped."""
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


def find_swatch(marks: Components, word: Word, size: float) -> list[int]:
    """Return the marks of the line or marker that stands level with a label, just before it."""
    box, size = word.box, max(min(word.size, 1.5 * size), 0.7 * size)
    zone = Box(round(box.left - 9 * size), box.top, box.left, box.bottom).grown(size / 2)
    found: list[int] = []
    edge = box.left
    for mark in sorted(marks.within(zone._replace(right=box.left)), key=lambda m: -marks.box(m).x):
        at = marks.box(mark)
        serif = at.right >= box.left and at.width < 0.4 * size  # Broken off the first letter.
        if serif or abs(at.y - box.y) > 0.42 * size:
            continue
        level = not found or abs(at.y - marks.box(found[0]).y) <= 1 + 0.12 * size
        shaped = is_line(marks, mark, size) or is_marker(marks, mark)
        if edge - at.right > (1.2 if found else 4.2) * size or not (level and shaped):
            break
        found.append(int(mark))
        edge = at.left
    if not found:
        return []
    whole = around([marks.box(mark) for mark in found])
    if any(is_line(marks, mark, size) for mark in found):
        return (
            found
            if 1.1 * size < whole.width < 7.5 * size and box.left - whole.right < 2.8 * size
            else []
        )
    return found if len(found) == 1 and box.left - whole.right > 0.45 * size else []
