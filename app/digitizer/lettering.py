"""Finds the legends and the other text in and around the panels."""

import re
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.page import Box, Pixels, around, stretches
from app.digitizer.panels import Panel
from app.digitizer.words import Marks, Word

MAX_READINGS = 40


@dataclass(frozen=True)
class Entry:
    """One line of a legend."""

    label: str
    box: Box
    colour: Floats
    piece_px: float
    """The mean length of its swatch's dashes; infinite for a solid line."""
    has_marker: bool


@dataclass(frozen=True)
class Lettering:
    entries: list[Entry]
    hidden: Pixels
    """True where text or a legend covers the plot."""


def find_lettering(marks: Marks, panels: list[Panel]) -> Lettering:
    size = panels[0].letter_px
    hidden = np.zeros(marks.labels.shape, bool)
    erased = np.zeros(marks.count, bool)
    entries: list[Entry] = []
    budget = MAX_READINGS
    for phrase in sorted(_phrases(marks, size), key=lambda word: -len(word.marks)):
        if not any(panel.frame.grown(14 * size).holds(phrase.box) for panel in panels):
            continue
        inside = any(panel.frame.holds(phrase.box) for panel in panels)
        swatch = [] if phrase.turned else _swatch(marks, phrase, size)
        if erased[list(phrase.marks)].any() or not (swatch or inside):
            continue
        if swatch or not _is_plainly_text(marks, phrase):
            budget -= 1
            text = _text_of(marks, phrase) if budget >= 0 else None
            if text is None or (not swatch and len(text) < 2 and phrase.size < 0.7 * size):
                continue
            if swatch:
                entries.append(_entry(marks, text, phrase, swatch))
        erased[[*phrase.marks, *swatch, *marks.within(phrase.box.grown(1))]] = True
    for legend in _legends(entries, size):
        if frame := _frame_around(marks.page.ink, legend, size):
            hidden[frame.area] = True
    entries.sort(key=lambda entry: (entry.box.top, entry.box.left))
    return Lettering(entries, hidden | marks.covered_by(erased))


def _phrases(marks: Marks, size: float) -> list[Word]:
    widths, heights = (marks.boxes[:, 2:] - marks.boxes[:, :2]).T
    wide = np.flatnonzero((widths > 1.2 * size) & (widths > 1.5 * heights) & (heights < 2 * size))
    possible = (heights < 2.6 * size) & (widths < 12 * size)
    possible[[mark for mark in wide if _is_ruled(marks, mark)]] = False
    among = np.flatnonzero(possible)
    level = [_trimmed(marks, w) for w in marks.grouped(turned=False, gap=1.0, among=among)]
    turned = [w for w in marks.grouped(turned=True, gap=0.6, among=among) if len(w.marks) > 2]
    return [
        word
        for word in [*level, *(w for w in turned if w.box.height > 2 * w.box.width)]
        if word and 0.45 * size < word.size < 2.8 * size and _has_letters(marks, word)
    ]


def _is_ruled(marks: Marks, mark: int) -> bool:
    """Whether a level line runs through the whole mark, as in a swatch."""
    return bool((marks.shape(mark).mean(axis=1) > 0.95).any())


def _is_marker(marks: Marks, mark: int) -> bool:
    shape = marks.shape(mark)
    if not 0.65 < shape.shape[0] / shape.shape[1] < 1.5:
        return False
    return bool(marks.plain[mark] or (shape & shape[:, ::-1]).sum() > 0.7 * shape.sum())


def _is_flat(marks: Marks, mark: int, size: float) -> bool:
    box = marks.box(mark)
    return box.height <= 1 + 0.3 * size or (box.width > 1.3 * box.height and _is_ruled(marks, mark))


def _trimmed(marks: Marks, word: Word) -> Word | None:
    """Without the dashes and the marker of a swatch that stands close before it."""
    order = sorted(word.marks, key=lambda mark: marks.boxes[mark, 0])
    start = 0
    for i, mark in enumerate(order):
        gap = marks.box(order[i + 1]).left - marks.box(mark).right if i + 1 < len(order) else 0
        if _is_flat(marks, mark, word.size) or (_is_marker(marks, mark) and gap > 0.6 * word.size):
            start = i + 1
        elif not _is_marker(marks, mark):
            break
    return marks.word(order[start:]) if order[start:] else None


def _has_letters(marks: Marks, word: Word) -> bool:
    shaped = [m for m in word.marks if not marks.plain[m]]
    if len(shaped) < 0.3 * len(word.marks):
        return False
    sizes = marks.boxes[shaped, 2:] - marks.boxes[shaped, :2]
    return np.ptp(sizes, axis=0).max() > 1 or not all(_is_marker(marks, m) for m in shaped)


def _is_plainly_text(marks: Marks, word: Word) -> bool:
    """Many unlike shapes on one baseline, which spares a reading."""
    shaped = [mark for mark in word.marks if not marks.plain[mark]]
    feet = marks.boxes[shaped, 2 if word.turned else 3]
    on_line = np.abs(feet - np.median(feet)) <= 1
    return len(shaped) >= 4 and on_line.mean() > 0.65 and not word.turned


def _text_of(marks: Marks, word: Word) -> str | None:
    for turns in (1, 3) if word.turned else (0,):
        text, confidence = marks.read(word.box, turns)
        letters = re.sub(r"[\W_]", "", text)
        # Wiggles and markers read as these.
        if confidence > 0.7 and re.search("[^MWVNUAXOYwvnumxoyil0一人八二三口]", letters):
            return text
        if confidence > 0.9 and letters and not word.turned and _swatch(marks, word, word.size):
            return text if len(set(letters)) == len(letters) <= 3 else None
    return None


def _swatch(marks: Marks, word: Word, size: float) -> list[int]:
    """The marks of the line or marker that stands level with a label, just before it."""
    box, size = word.box, max(min(word.size, 1.5 * size), 0.7 * size)
    zone = Box(round(box.left - 9 * size), box.top, box.left, box.bottom)
    ids: Ints = marks.within(Box(*zone.grown(0.5 * size)[:2], box.left, box.grown(size / 2).bottom))
    found: list[int] = []
    edge = box.left
    for mark in sorted(ids.tolist(), key=lambda mark: -marks.boxes[mark, 2]):
        at = marks.box(mark)
        if abs(at.y - box.y) > 0.42 * size or marks.areas[mark] < 2:
            continue
        level = not found or abs(at.y - marks.box(found[0]).y) <= 1 + 0.12 * size
        shaped = _is_flat(marks, mark, size) or _is_marker(marks, mark)
        if edge - at.right > (0.9 if found else 2.8) * size or not (level and shaped):
            break
        found.append(mark)
        edge = at.left
    if not found:
        return []
    whole = around([marks.box(mark) for mark in found])
    lone_marker = len(found) == 1 and whole.height > 0.3 * size and _is_marker(marks, found[0])
    return found if lone_marker or 1.1 * size < whole.width < 7.5 * size else []


def _entry(marks: Marks, label: str, word: Word, swatch: list[int]) -> Entry:
    box = around([marks.box(mark) for mark in swatch])
    thickness = np.isin(marks.labels[box.area], swatch).sum(axis=0)
    pieces = np.diff(stretches(thickness > 0))
    marker = box.width < 1.6 * box.height or box.height > 2 + 1.5 * np.percentile(
        thickness[thickness > 0], 25
    )
    piece_px = float(pieces.mean()) if len(pieces) > 1 or box.width < 1.6 * box.height else np.inf
    return Entry(label, around([box, word.box]), marks.colour(box), piece_px, bool(marker))


def _legends(entries: list[Entry], size: float) -> list[Box]:
    legends: list[Box] = []
    for entry in entries:
        near = [box for box in legends if _touch(box.grown(2.5 * size), entry.box)]
        legends = [box for box in legends if box not in near] + [around([*near, entry.box])]
    return legends


def _touch(a: Box, b: Box) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _frame_around(ink: Pixels, legend: Box, size: float) -> Box | None:
    """The box drawn round a legend: on every side, a line that ends at the corners."""
    reach = round(3.5 * size)
    left, top, right, bottom = legend
    sides = (
        ink[top:bottom, :left].T[::-1],
        ink[:top, left:right][::-1],
        ink[top:bottom, right:].T,
        ink[bottom:, left:right],
    )
    margins = []
    for side in sides:
        darkness = np.percentile(side[:reach], 8, axis=1) if side.size else np.zeros(1)
        lines = stretches(darkness > max(20, 0.4 * min(darkness.max(), 90)))
        if not len(lines):
            return None
        margins.append(int(lines[0, 1]) + 1)
    frame = Box(left - margins[0], top - margins[1], right + margins[2], bottom + margins[3])
    # Grid lines box a legend too, but they run on past the corners.
    onward = [
        ink[Box(x, y - 4, x + 5, y + 4).area].max(axis=0, initial=0).min(initial=255) > 20
        for x in (frame.left - 8, frame.right + 3)
        for y in (frame.top, frame.bottom)
    ]
    return None if all(onward) else frame
