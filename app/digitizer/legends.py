"""The entries of a legend: each a label, with the colour and style of its swatch."""

import re
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.digitizer.page import Box, around, stretches
from app.digitizer.words import Marks


@dataclass(frozen=True)
class Entry:
    label: str
    text: Box
    swatch: Box
    colour: Floats
    piece_px: float
    """The mean length of its swatch's dashes; infinite for a solid line."""
    has_marker: bool

    @property
    def box(self) -> Box:
        return around([self.text, self.swatch])


def make_entry(marks: Marks, label: str, text: Box, swatch: Box) -> Entry:
    thickness = (marks.labels[swatch.area] > 0).sum(axis=0)
    pieces = np.diff(stretches(thickness > 0))
    lone = swatch.width < 1.6 * swatch.height
    marker = lone or thickness.max() > 2 + 1.5 * np.percentile(thickness[thickness > 0], 25)
    piece_px = float(pieces.mean()) if len(pieces) > 1 or lone else np.inf
    return Entry(label, text, swatch, marks.colour(swatch), piece_px, bool(marker))


def is_credible(entry: Entry, entries: list[Entry], marks: Marks, size: float) -> bool:
    """A letter may pass for a marker, and a wiggle for a label; but not in a list."""
    if re.fullmatch(r"\d+[.,]\d+ ?(?:%|mg|°C)?", entry.label):
        return _is_listed(entry, entries, size)  # A result, after its minus or equals sign.
    if np.abs(marks.colour(entry.text) - entry.colour).max() > 70:
        return entry.label not in "1I" or len(entries) < 2 or _is_listed(entry, entries, size)
    is_line = entry.swatch.width > 1.6 * entry.swatch.height
    plain = is_line and len(entry.label) > (1 if np.ptp(entry.colour) < 50 else 4)
    return plain or _is_listed(entry, entries, size)


def _is_listed(entry: Entry, entries: list[Entry], size: float) -> bool:
    for other in (other for other in entries if other is not entry):
        across, down = abs(other.swatch.x - entry.swatch.x), abs(other.swatch.y - entry.swatch.y)
        unlike = np.ptp(other.colour - entry.colour) > 20
        if (across < size / 3 and down < 4 * size) or (down < size / 3 and unlike):
            return True
    return False


def with_neighbours(entries: list[Entry], texts: list[Box], marks: Marks) -> list[Entry]:
    """Adds the lines above and below an entry whose swatches touch a grid line or a curve."""
    entries = list(entries)
    for entry in entries:  # The list grows as it is walked, a line at a time.
        for box in texts:
            text = box._replace(left=entry.text.left - 1)
            swatch = entry.swatch._replace(top=round(box.y) - 2, bottom=round(box.y) + 4)
            if (
                entry.swatch.left - 3 < box.left < entry.text.left + 3 < box.right
                and 0.9 < abs(box.y - entry.text.y) / entry.text.height < 2.8
                and not any(other.box.holds(text) for other in entries)
                and (marks.labels[swatch.area] > 0).any(axis=0).mean() > 0.4
                and not marks.labels[text.area][:, :1].any()
            ):
                label, confidence = marks.read(text)
                if confidence > 0.8:
                    entries.append(make_entry(marks, label, text, swatch))
    return entries
