"""Finds the row or column of a grid that holds the headers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from app.errors import RefusedError
from app.intake.formats.grid import CellArray, Objects, is_value
from app.intake.names import clean_name
from app.intake.tables.headers.formulas import ELEMENTS
from app.intake.tables.headers.parse import Meaning, key_of, read_header, with_unit_of
from app.notices import Message

HEAD_ROWS = 100
_HEAD_COLUMNS = 4
_LETTER = re.compile(r"[^\W\d_]|%")

UNKNOWN_TARGET = Message(
    "unknown_column",
    '"{header}" is mapped to "{target}", which is no column. Map it to a clean column name, such'
    ' as K2O, it_c or "viscosity_pa_s (P)", or to ignore.',
)


@dataclass(frozen=True)
class Place:
    """The row of the headers; or their column, where the samples stand in columns."""

    index: int
    score: float
    transposed: bool = False


class HeaderFinder:
    """Reads headers, the user's mapping first."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self._mapping = {_plain(header): target for header, target in mapping.items()}

    def target(self, header: str) -> str | None:
        """Return what the user has mapped a header to."""
        return self._mapping.get(_plain(header)) if self._mapping else None

    def meaning(self, header: str) -> Meaning | None:
        """Return what a header means, or None if it is unknown or to be ignored."""
        target = self.target(header)
        if target is None:
            return read_header(header) if _LETTER.search(header) else None
        if key_of(target) == "ignore":
            return None
        meaning = read_header(target)
        if meaning is None:
            raise RefusedError(UNKNOWN_TARGET(header=header, target=target))
        return with_unit_of(meaning, header)

    def measured(self, labels: Iterable[str]) -> int:
        """Return how many different measured columns the labels surely name."""
        found = [meaning for meaning in self._meanings(labels) if _is_measured(meaning)]
        names = {meaning.name for meaning in found}
        return len({m.slot for m in found if ELEMENTS.get(m.name, "").rstrip("T") not in names})

    def rank(self, labels: Iterable[str]) -> float:
        """Return `measured`, and a little more for oxides than elements, and for stated bases."""
        found = [meaning for meaning in self._meanings(labels) if _is_measured(meaning)]
        better = sum(bool(m.basis) + (m.name not in ELEMENTS) for m in found)
        return self.measured(labels) + 0.05 * better / max(len(found), 1) * (len(found) > 1)

    def find(self, cells: CellArray) -> Place:
        """Return the row or column that has the most known headers."""
        head = cells.texts[:HEAD_ROWS]
        if head.size and self._lists_samples(head[0]):
            return Place(0, 1.0)
        across = self._best(head, transposed=False)
        if not head.size or (
            self.measured(head[across.index]) >= 2
            and not any(map(is_value, cells[across.index].as_text()))
        ):
            return across
        last = np.flatnonzero(head.astype(bool).any(axis=0)).max(initial=0)
        lines = (line if n < _HEAD_COLUMNS or n == last else () for n, line in enumerate(head.T))
        down = self._best(lines, transposed=True)
        # A remembered header may be a sample's name in this file, which must not turn the table.
        if across.score > 1 and HeaderFinder({}).measured(head[:, down.index]) < 2:
            return across
        # Each of C, H and N could mean something else, but not all of them.
        is_ultimate = {"C", "H", "N"} <= set(head[:, down.index])
        return down if down.score > max(across.score, 0 if is_ultimate else 1) else across

    def numeric_columns(self, cells: CellArray, place: Place) -> list[int]:
        """Return the positions of the columns that surely hold numbers."""
        meanings = [] if place.transposed else map(self.meaning, cells.texts[place.index])
        return [n for n, meaning in enumerate(meanings) if meaning and _is_numeric(meaning)]

    def _lists_samples(self, labels: Objects) -> bool:
        """Under "sample, material, date", a sample called Ash or Silica is no header."""
        names = {m.name for m in self._meanings(labels) if m.quantity.group == "identity"}
        return "sample" in names and len(names) == len(labels) > 1

    def _meanings(self, labels: Iterable[str]) -> list[Meaning]:
        return [meaning for label in set(labels) if label and (meaning := self.meaning(label))]

    def _best(self, lines: Iterable[Iterable[str]], transposed: bool) -> Place:
        best = Place(0, 0.0, transposed)
        for index, labels in enumerate(lines):
            others = [m for m in self._meanings(labels) if not _is_measured(m)]
            score = self.rank(labels) + min(0.85, sum(0.2 if m.doubtful else 0.3 for m in others))
            if score > best.score:
                best = Place(index, score, transposed)
        return best


def _plain(header: str) -> str:
    return clean_name(header).casefold()


def _is_measured(meaning: Meaning) -> bool:
    return _is_numeric(meaning) or (meaning.name == "component" and not meaning.doubtful)


def _is_numeric(meaning: Meaning) -> bool:
    return meaning.quantity.dimension is not None and not meaning.doubtful
