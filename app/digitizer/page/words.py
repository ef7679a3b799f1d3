"""Finds the marks on a page that may be letters, and groups them into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from app.arrays import Bools, Ints
from app.digitizer.page.ocr import OcrText, read_line
from app.digitizer.page.prepare import Box, Page, Pixels, around, square

MIN_LETTER_PX = 5
MAX_MARKS = 20_000


@dataclass(frozen=True)
class Word:
    box: Box
    marks: tuple[int, ...]
    turned: bool = False
    """Whether it runs up or down the page."""

    @property
    def size(self) -> int:
        """The height of its letters."""
        return self.box.width if self.turned else self.box.height


class Components:
    """The connected patches of ink. Mark 0 is the paper."""

    def __init__(self, page: Page, erased: Sequence[Box] = ()) -> None:
        self.page, self._ink = page, page.ink.copy()
        for box in erased:
            self._ink[box.area] = 0
        nearby = cv2.dilate(self._ink, square(5))
        dark = (self._ink > 48) & (self._ink > cv2.multiply(nearby, 0.42))
        self.count, labels, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8))
        self.labels: Pixels = labels
        self.boxes: Pixels = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        self.areas: Pixels = stats[:, 4]
        self._readings: dict[tuple[Box, int], OcrText] = {}

    def box(self, mark: int) -> Box:
        """Return the bounding box of a mark."""
        return Box(*self.boxes[mark].tolist())

    def shape(self, mark: int) -> Bools:
        """Return a mark's pixels within its box."""
        return self.labels[self.box(mark).area] == mark

    def covered_by(self, chosen: Bools) -> Pixels:
        """Return the pixels of the chosen marks, with their soft edges."""
        own = chosen[self.labels]
        return cv2.dilate(own.view(np.uint8), square(5)).view(bool) & ((self.labels == 0) | own)

    def read(self, box: Box, turns: int = 0) -> OcrText:
        """Return the text in a box, which is recognised only once."""
        if (box, turns) not in self._readings:
            self._readings[box, turns] = read_line(self._ink, box, turns)
        return self._readings[box, turns]

    def within(self, box: Box) -> Ints:
        """Return the marks that lie wholly inside a box."""
        inside = (self.boxes[:, :2] >= box[:2]) & (self.boxes[:, 2:] <= box[2:])
        return np.flatnonzero(inside[1:].all(axis=1)) + 1

    def colour(self, box: Box) -> Pixels:
        """Return the colour of the strongest ink in a box."""
        ink = self.page.ink[box.area]
        return np.median(self.page.rgb[box.area][ink >= 0.85 * ink.max()], axis=0)

    @cached_property
    def plain(self) -> Bools:
        """Whether each mark is a dash or a dot, which fills the ellipse of its own moments."""
        rows, columns = np.nonzero(self.labels)
        owner = self.labels[rows, columns]

        def mean(values: Pixels) -> Pixels:
            return np.bincount(owner, values, self.count) / np.maximum(self.areas, 1)

        dx, dy = columns - mean(columns)[owner], rows - mean(rows)[owner]
        spread = (mean(dx * dx) + 1 / 12) * (mean(dy * dy) + 1 / 12) - mean(dx * dy) ** 2
        return self.areas > 0.8 * 4 * np.pi * np.sqrt(spread)

    @cached_property
    def words(self) -> list[Word]:
        return self.grouped(turned=False, gap=0.55)

    @cached_property
    def stacked_words(self) -> list[Word]:
        """Level words with nothing beside them but a y title, which may stand very close."""
        level = np.ones(self.count, bool)
        for word in self.grouped(turned=True, gap=0.9):
            if self._is_turned_line(word):
                level[self.within(word.box.grown(1))] = False
        # Digits may stand either side of a decimal mark that is too faint to see.
        return self.grouped(turned=False, gap=0.55, among=np.flatnonzero(level), twin_gap=0.9)

    def _is_turned_line(self, word: Word) -> bool:
        if len(word.marks) < 4 or word.box.height < 2.5 * word.size:
            return False
        _, top, _, bottom = self.boxes[sorted(word.marks, key=lambda m: self.boxes[m, 1])].T
        return bool(np.median(top[1:] - bottom[:-1]) < 0.27 * word.size)

    @cached_property
    def turned_words(self) -> list[Word]:
        return self.grouped(turned=True, gap=0.55)

    def grouped(
        self, *, turned: bool, gap: float, among: Ints | None = None, twin_gap: float = 0
    ) -> list[Word]:
        """Group marks side by side, within `gap` letter heights, or `twin_gap` if equally tall."""
        left, top, right, bottom = self.boxes.T[[1, 0, 3, 2] if turned else [0, 1, 2, 3]]
        height = bottom - top
        small = (height < 0.09 * max(self.labels.shape)) & (right - left < 9 * height + 12)
        ids = np.flatnonzero(small) if among is None else among[small[among]]
        ids = ids[ids > 0]
        left, top, right, bottom, height = (a[ids] for a in (left, top, right, bottom, height))
        group = np.arange(len(ids))
        letters = np.flatnonzero(height >= MIN_LETTER_PX)
        for i in letters:
            apart = np.maximum(left - right[i], left[i] - right)
            shared = np.minimum(bottom, bottom[i]) - np.maximum(top, top[i])
            beside = (apart <= gap * height[i]) & (shared >= 0.4 * height) & (height <= height[i])
            twins = (np.abs(top - top[i]) <= 1) & (np.abs(bottom - bottom[i]) <= 1)
            beside |= twins & (apart <= twin_gap * height[i])
            is_joined = np.zeros(len(ids), bool)
            is_joined[group[beside]] = True
            group[is_joined[group]] = group[i]
        members = (ids[group == g].tolist() for g in np.unique(group[letters]))
        return [self.word(marks, turned=turned) for marks in members]

    def word(self, marks: list[int], *, turned: bool = False) -> Word:
        """Return the word that some marks make."""
        return Word(around([self.box(mark) for mark in marks]), tuple(marks), turned)
