"""A sheet or a text file as a rectangle of cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints

Cell = str | float
"""A number, or text: "" if empty, "48.2%" if percent-formatted, ISO 8601 if a date."""

Objects = NDArray[np.object_]
DASHES = re.compile(r":?[-–—]+:?")
_VALUE = re.compile(r"(?:<\s?LO[DQ]\W*)?[<>≤≥＜＞+\-−.,\s]*\d")


@dataclass(frozen=True)
class CellArray:
    """Two arrays of one shape. A cell is a number, a text, or empty: NaN and ""."""

    numbers: Floats
    texts: Objects
    known_texts: Bools | None = None
    """`has_text`, where the reader of a large file knows it without looking at each cell."""

    @classmethod
    def of(cls, mixed: Objects) -> Self:
        """Build from one array of numbers and texts."""
        is_text = np.fromiter(map(isinstance, mixed.flat, repeat(str)), bool, mixed.size)
        is_text = is_text.reshape(mixed.shape)
        numbers = np.full(mixed.shape, np.nan)
        numbers[~is_text] = mixed[~is_text]
        return cls(numbers, np.where(is_text, mixed, ""))

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Cell]], width: int) -> Self:
        """Build from rows, padded to the width."""
        mixed = np.full((len(rows), width), "", dtype=object)
        for target, row in zip(mixed, rows, strict=True):
            target[: len(row)] = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        return cls.of(mixed)

    def __getitem__(self, index: Any) -> Self:
        known = None if self.known_texts is None else self.known_texts[index]
        return type(self)(self.numbers[index], self.texts[index], known)

    def transposed(self) -> Self:
        """Return the cells with rows and columns swapped."""
        return type(self)(self.numbers.T, self.texts.T)

    @cached_property
    def has_text(self) -> Bools:
        return self.texts.astype(bool) if self.known_texts is None else self.known_texts

    @cached_property
    def filled(self) -> Bools:
        return self.has_text | ~np.isnan(self.numbers)

    def mixed(self) -> Objects:
        """Return each cell as its number or its text."""
        return np.where(np.isnan(self.numbers), self.texts, self.numbers)

    def as_text(self) -> Objects:
        """Return each cell as text."""
        is_number = ~np.isnan(self.numbers)
        texts = self.texts.copy()
        texts[is_number] = [number_text(number) for number in self.numbers[is_number].tolist()]
        return texts

    def as_unambiguous_text(self) -> Objects:
        """Return each cell as text, with numbers that read alike under either decimal mark."""
        texts, is_number = self.texts.copy(), ~np.isnan(self.numbers)
        texts[is_number] = [unambiguous_text(number) for number in self.numbers[is_number].tolist()]
        return texts


def is_value(text: str) -> bool:
    """Return whether the text starts as a number does."""
    return bool(_VALUE.match(text))


def number_text(number: float) -> str:
    """Return the shortest text that reads as the number."""
    return repr(number).removesuffix(".0")


def unambiguous_text(number: float) -> str:
    """Return text that reads alike under either decimal mark: 1.2340, not 1.234."""
    text = number_text(number)
    return f"{text}0" if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) else text


@dataclass
class RawSheet:
    """A workbook's sheet as its library gives it. Rows and columns count from 0."""

    name: str
    rows: list[list[Any]] = field(default_factory=list)
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    """The first row, the row after the last, and the same of the columns."""
    number_formats: dict[tuple[int, int], str] = field(default_factory=dict)
    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    """What cells show in place of their values."""


@dataclass(frozen=True)
class Grid:
    sheet: str
    cells: CellArray
    separator: str | None = None
    lengths: Ints | None = None
    """How many cells each row of a text file has."""
    first_row: int = 0
    """How many rows of the sheet are above it, where it is one of several tables."""
    breaks: tuple[int, ...] = ()
    """The rows of a page whose cells do not stand under those of the row above."""
    first_column: int = 0
    titles: tuple[str, ...] = ()
    """Lines that are about the table, and are not among its cells."""


def last_where(rows: Bools) -> Ints:
    """Return for each row the nearest of `rows` at or above it; failing that, the first row."""
    return np.maximum.accumulate(np.where(rows, np.arange(len(rows)), 0))


def first_of_each(codes: Ints, rows: Bools) -> Ints:
    """Return for each row the first of `rows` that has its code; failing that, itself."""
    first = np.full(len(codes) + 1, -1)
    chosen = np.flatnonzero(rows)[::-1]
    first[codes[chosen]] = chosen
    return np.where(first[codes] < 0, np.arange(len(codes)), first[codes])
