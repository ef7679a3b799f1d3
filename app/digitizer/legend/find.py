"""Finds the legends and the other text in and around the panels."""

import re
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from app.arrays import Bools
from app.digitizer.axes.panels import Panel
from app.digitizer.legend.entries import (
    LegendEntry,
    find_swatch,
    is_line,
    is_marker,
    is_plausible,
    make_entry,
    with_neighbours,
    without_swatch,
)
from app.digitizer.page.prepare import Box, Pixels, around, stretches
from app.digitizer.page.words import Components, Word

_INKED = 16
_NEAREST_LINES = 5


def box_around(ink: Pixels, text: Box, frame: Box, size: float) -> Box | None:
    """Return the smallest rectangle round some text whose sides end at its corners."""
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


MAX_READINGS = 40


@dataclass(frozen=True)
class PlotText:
    entries: list[LegendEntry]
    hidden: Pixels
    """True where text or a legend covers the plot."""
    outside: list[LegendEntry]
    """The entries that stand in no panel."""

    def promised_in(self, panel: Panel) -> list[LegendEntry]:
        """Return the entries that should have a curve in a panel."""
        own = [entry for entry in self.entries if panel.frame.holds(entry.box)]
        near = panel.frame.grown(6 * panel.letter_px)
        return own or [
            entry
            for entry in self.entries_for(panel)
            if entry in self.outside and near.holds(entry.box)
        ]

    def entries_for(self, panel: Panel) -> list[LegendEntry]:
        """Return a panel's own legend; else the one outside the panels; else another panel's."""
        own = [entry for entry in self.entries if panel.frame.holds(entry.box)]
        return own or list({entry.label: entry for entry in self.outside or self.entries}.values())


def find_plot_text(marks: Components, panels: list[Panel]) -> PlotText:
    """Find the legend entries, and all the text that covers the panels."""
    size = panels[0].letter_px
    if touched := [line for panel in panels if (line := _touched_top(marks, panel))]:
        marks = Components(marks.page, touched)
    erased = np.zeros(marks.count, bool)
    for label in (label for panel in panels for label in panel.labels):
        erased[marks.within(label)] = True
    phrases = _phrases(marks, size, ~erased)
    entries: list[LegendEntry] = []
    texts: list[Box] = []
    budget = MAX_READINGS
    swatches = [[] if word.turned else find_swatch(marks, word, size) for word in phrases]
    lists = _lists_of_one_colour(marks, swatches, size)
    for phrase, swatch in sorted(
        zip(phrases, swatches, strict=True),
        key=lambda pair: (not any(is_line(marks, m, size) for m in pair[1]), -len(pair[0].marks)),
    ):
        if not any(panel.frame.grown(14 * size).holds(phrase.box) for panel in panels):
            continue
        inside = any(panel.frame.holds(phrase.box) for panel in panels)
        if erased[list(phrase.marks)].any() or not (swatch or inside):
            continue
        swatch = [] if erased[swatch].any() else swatch
        if swatch:
            phrase = _whole_label(marks, phrase, phrases)
        if not _has_letters(marks, phrase) and not (swatch and _stands_alone(marks, phrase)):
            continue
        # Among curves of one colour, dashes and markers pass for letters.
        listed = bool(swatch) and around([marks.box(mark) for mark in swatch]) in lists
        if lists and not (listed or _is_surely_text(marks, phrase, swatch)):
            continue
        if swatch or not _is_plainly_text(marks, phrase):
            budget -= 1
            text = _text_of(marks, phrase, bool(swatch)) if budget >= 0 else None
            if budget >= 0 and _is_unreadable(marks, phrase, swatch, text):
                text = ""
            elif text is None or (len(text) < 3 and phrase.size < (0.55 if swatch else 0.7) * size):
                continue
            if swatch:
                line = around([marks.box(mark) for mark in swatch])
                entries.append(make_entry(marks, text, phrase.box, line))
        texts.append(phrase.box)
        erased[[*phrase.marks, *swatch, *marks.within(phrase.box.grown(1))]] = True
    entries = [entry for entry in entries if is_plausible(entry, entries, marks, size)]
    entries = with_neighbours(entries, texts, marks)
    entries.sort(key=lambda entry: (entry.box.top, entry.box.left))
    hidden = marks.covered_by(erased)
    for entry in entries:
        hidden[entry.swatch.grown(1).area] = True
    for panel in panels:
        _hide_boxes(hidden, marks, panel, texts, entries)
        for inset in panel.insets:
            hidden[inset.area] = True
    outside = [e for e in entries if not any(panel.frame.holds(e.box) for panel in panels)]
    return PlotText(entries, hidden, outside)


def _lists_of_one_colour(marks: Components, swatches: list[list[int]], size: float) -> list[Box]:
    """The swatches that stand in a column with another of their colour."""
    boxes = [around([marks.box(mark) for mark in swatch]) for swatch in swatches if swatch]
    return [
        box
        for one, other in combinations(boxes[: 2 * MAX_READINGS], 2)
        if min(abs(one.left - other.left), abs(one.x - other.x)) < 2
        if size < abs(one.y - other.y) < 4 * size
        if np.ptp(marks.colour(one) - marks.colour(other)) < 20
        for box in (one, other)
    ]


def _is_surely_text(marks: Components, word: Word, swatch: list[int]) -> bool:
    """Whether a word has paper all round it, or many letters that read well."""
    own = np.isin(marks.labels[word.box.grown(0.8 * word.size).area], (0, *word.marks, *swatch))
    if own.all() or len(word.marks) < 3 or marks.plain[list(word.marks)].mean() > 0.5:
        return bool(own.all())
    return marks.read(word.box, int(word.turned)).confidence > 0.9


def _is_unreadable(marks: Components, word: Word, swatch: list[int], text: str | None) -> bool:
    """Whether a line's label is in a script that the recogniser lacks, such as Cyrillic."""
    letters = sum(marks.box(mark).height > 0.5 * word.size for mark in word.marks)
    letters = min(letters, int(1.5 * word.box.width / word.size))  # Fine serifs break letters up.
    return (
        any(is_line(marks, mark, word.size) for mark in swatch)
        and _is_plainly_text(marks, word)
        and len(text or "") < 0.7 * letters
        and (text or "").isascii()
    )


def _touched_top(marks: Components, panel: Panel) -> Box | None:
    """The frame's top line, if letters stand on it and so have become part of it."""
    frame, reach = panel.frame, round(0.5 * panel.letter_px)
    strip = frame._replace(top=max(frame.top - reach, 0), bottom=frame.top + reach)
    labels = marks.labels[strip.area]
    rows = np.flatnonzero((labels > 0).mean(axis=1) > 0.9)
    if not len(rows) or rows[0] == 0:
        return None
    line = np.bincount(labels[rows[0]]).argmax()
    top, bottom = (strip.top + rows[[0, -1]]).tolist()
    return frame._replace(top=top - 1, bottom=bottom + 2) if (labels[0] == line).any() else None


def _hide_boxes(
    hidden: Pixels, marks: Components, panel: Panel, texts: list[Box], entries: list[LegendEntry]
) -> None:
    """All of a legend's box, and the outline of a note's, which may have curves inside."""
    boxes: list[Box] = []
    for text in [*(entry.box for entry in entries), *texts][:MAX_READINGS]:
        if not panel.frame.holds(text) or any(box.holds(text) for box in boxes):
            continue
        box = box_around(marks.page.ink, text, panel.frame, panel.letter_px)
        # Guide lines and the frame enclose text too, but loosely.
        if box and _margin(box, [text, *texts]) < 3.5 * panel.letter_px:
            boxes.append(box)
            inner = box.grown(-4 - 0.1 * panel.letter_px).area
            before = hidden[inner].copy()
            hidden[box.area] = True
            if not any(box.holds(entry.box) for entry in entries):
                hidden[inner] = before


def _margin(box: Box, texts: list[Box]) -> int:
    contents = around([text for text in texts if box.holds(text)])
    left = (contents.left - box.left) // 3  # Room for swatches.
    return max(
        left, contents.top - box.top, box.right - contents.right, box.bottom - contents.bottom
    )


def _phrases(marks: Components, size: float, free: Bools) -> list[Word]:
    widths, heights = (marks.boxes[:, 2:] - marks.boxes[:, :2]).T
    wide = np.flatnonzero((widths > 1.2 * size) & (widths > 1.5 * heights) & (heights < 2 * size))
    possible = free & (heights < 2.6 * size) & (widths < 12 * size)
    possible &= (widths < 2.5 * size) | (marks.areas > 0.2 * widths * heights)  # Not a box.
    possible[[mark for mark in wide.tolist() if is_line(marks, mark, size)]] = False
    among = np.flatnonzero(possible)
    level = marks.grouped(turned=False, gap=1.0, among=among)
    turned = [w for w in marks.grouped(turned=True, gap=0.6, among=among) if len(w.marks) > 2]
    words = [
        *(without_swatch(marks, word, size) for word in level),
        *(word for word in turned if word.box.height > 2 * word.box.width),
    ]
    return [word for word in words if word and 0.45 * size < word.size < 2.8 * size]


def _whole_label(marks: Components, label: Word, phrases: list[Word]) -> Word:
    """With the words that follow it. A typewriter font has spaces wider than its letters."""
    label = _with_merged_letters(marks, label)
    for word in sorted(phrases, key=lambda word: word.box.left):
        between = Box(label.box.right, label.box.top, word.box.left, label.box.bottom)
        if (
            0 < between.width < 1.7 * label.size
            and abs(word.box.y - label.box.y) < 0.3 * label.size
            and not word.turned
            and not marks.labels[between.area].any()
            and not find_swatch(marks, word, label.size)
        ):
            label = _with_merged_letters(marks, marks.word([*label.marks, *word.marks]))
    return label


def _with_merged_letters(marks: Components, label: Word) -> Word:
    """Small letters that run together pass for a dash, which would cut their word short."""
    line = label.box._replace(right=label.box.right + 12 * label.size).grown(0.35 * label.size)
    for mark in sorted(marks.within(line).tolist(), key=lambda mark: marks.box(mark).left):
        box = marks.box(mark)
        follows = box.left - 0.4 * label.size < label.box.right < box.right
        if follows and box.height > 0.4 * label.size:
            label = marks.word([*label.marks, mark])
    return label


def _stands_alone(marks: Components, word: Word) -> bool:
    """Whether nothing follows a mark, which makes it a one-letter label and no curve's marker."""
    after = Box(word.box.right, word.box.top, word.box.right + word.size, word.box.bottom)
    return not marks.plain[word.marks[0]] and not marks.labels[after.area].any(axis=0).mean() > 0.3


def _has_letters(marks: Components, word: Word) -> bool:
    shaped = [m for m in word.marks if not marks.plain[m]]
    if len(shaped) < 0.3 * len(word.marks):
        return False
    sizes = marks.boxes[shaped, 2:] - marks.boxes[shaped, :2]
    return np.ptp(sizes, axis=0).max() > 1 or not all(is_marker(marks, m) for m in shaped)


def _is_plainly_text(marks: Components, word: Word) -> bool:
    """Many unlike shapes on one baseline, which spares a reading."""
    shaped = [mark for mark in word.marks if not marks.plain[mark]]
    feet = marks.boxes[shaped, 2 if word.turned else 3]
    on_line = np.abs(feet - np.median(feet)) <= 1
    return len(shaped) >= 4 and on_line.mean() > 0.65 and not word.turned


def _text_of(marks: Components, word: Word, has_swatch: bool) -> str | None:
    for turns in (1, 3) if word.turned else (0,):
        text, confidence = marks.read(word.box, turns)
        letters = re.sub(r"[\W_]", "", text)
        # Wiggles and markers read as these.
        if len(letters) < 3 and not (letters.isascii() or has_swatch):
            continue
        if confidence > (0.7 if len(letters) > 2 or has_swatch else 0.85) and re.search(
            "[^MWVNUAXOYwvnumxoyil0一人八二三口]", letters
        ):
            return text
        if confidence > 0.9 and re.search(r"\d[.,]\d|\d ?%", text):
            return text
        if confidence > 0.9 and has_swatch and re.search("[MWVNUAXY]", letters):
            return text if len(set(letters)) == len(letters) <= 3 else None
    return None
