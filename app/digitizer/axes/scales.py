"""Finds the rows and columns of numbers that label axes, and fits a scale to each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from app.arrays import Bools, Floats
from app.digitizer.page.prepare import Box, around
from app.digitizer.page.words import Components, Word

MAX_CANDIDATES = 14
_LOOKALIKES = str.maketrans("OoIl|−–—·", "00111---.", " ")


@dataclass(frozen=True, eq=False)
class Scale:
    """Tick labels along one axis, in the order of their pixels."""

    upright: bool
    """True for a y axis."""
    words: tuple[Word, ...]
    values: Floats
    misread: int = 0
    """Labels among these that did not fit, and were left out."""

    @property
    def box(self) -> Box:
        return around([word.box for word in self.words])

    @property
    def places(self) -> Floats:
        return _places(self.words, self.upright)

    @property
    def size(self) -> float:
        return float(np.median([word.size for word in self.words]))

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.places)))


def parse_number(text: str) -> float | None:
    """Return a tick label's value. A comma is a decimal mark, unless it groups thousands."""
    text = re.sub(r"(?<=\d) ?(?:°C?|K|min)$", "", text)
    text = text.translate(_LOOKALIKES).rstrip("%-").replace("--", "-")
    if re.fullmatch(r"-?[1-9]\d?,\d00", text):
        text = text.replace(",", "")
    text = re.sub("[x×]10(?=-)", "e", text.replace(",", "."))
    # A leading zero, as in 05, means that a decimal point was missed.
    text = re.sub(r"^(-?0)(?=\d+$)", r"\1.", text)
    if re.fullmatch(r"[-+]?((0|[1-9]\d{0,6})(\.\d+)?|\.\d+)([eE][-+]?\d{1,2})?", text):
        return float(text)
    return None


def find_scales(marks: Components, *, upright: bool) -> list[Scale]:
    """Find the scales of level or turned labels. Where both fit, the one with more digits wins."""
    level = _scales_in(marks, candidates(marks, upright=upright), upright=upright)
    lines = [
        words
        for words in candidates(marks, upright=upright, turned=True)
        if not any(_rivals(words, scale.words) and not _richer(words, scale) for scale in level)
        if not level or np.median([len(word.marks) for word in words]) > 1
    ]
    turned = [
        scale
        for scale in _scales_in(marks, lines, upright=upright)
        if all(_richer(scale.words, other) for other in level if _rivals(scale.words, other.words))
    ]
    return turned + [s for s in level if not any(_rivals(t.words, s.words) for t in turned)]


def _marks_of(words: Sequence[Word]) -> set[int]:
    return {mark for word in words for mark in word.marks}


def _rivals(one: Sequence[Word], other: Sequence[Word]) -> bool:
    return bool(_marks_of(one) & _marks_of(other))


def _richer(words: Sequence[Word], scale: Scale) -> bool:
    return len(_marks_of(words)) > 1.2 * len(_marks_of(scale.words))


def _scales_in(marks: Components, lines: list[list[Word]], *, upright: bool) -> list[Scale]:
    scales: list[Scale] = []
    for words in lines:
        if any(scale.box.grown(2).holds(words[len(words) // 2].box) for scale in scales):
            continue
        if words[0].turned:
            found = list(_fitted(marks, words, upright, 1)) or list(
                _fitted(marks, words, upright, 3)
            )
        elif upright:
            words = _without_dashes(marks, words, 1)
            found = list(_fitted(marks, words, upright, 0))
            if (
                _rising_labels(found) < len(words)
                and (bare := _without_dashes(marks, words, -1)) != words
            ):
                found = max(found, list(_fitted(marks, bare, upright, 0)), key=_rising_labels)
        else:
            found = list(_fitted(marks, words, upright, 0))
        scales += found
    return scales


def _rising_labels(scales: list[Scale]) -> int:
    return sum(len(scale.words) for scale in scales if scale.values[0] > scale.values[-1])


def _without_dashes(marks: Components, words: list[Word], side: int) -> list[Word]:
    """With no axis line to hold it, a tick mark joins its label, and may pass for a minus sign."""
    trimmed = []
    for word in words:
        *rest, end = sorted(word.marks, key=lambda mark: side * marks.box(mark).x)
        dash = marks.box(end)
        is_dash = dash.height < 0.3 * word.size and abs(dash.y - word.box.y) < word.size / 3
        trimmed.append(marks.word(rest) if rest and is_dash else word)
    ticked = sum(one != other for one, other in zip(words, trimmed, strict=True))
    return trimmed if side > 0 or ticked > 0.8 * len(words) else words


def candidates(marks: Components, *, upright: bool, turned: bool = False) -> list[list[Word]]:
    """Return lines of evenly spaced words of one size, likeliest first."""
    every = marks.turned_words if turned else marks.stacked_words if upright else marks.words
    words = [w for w in every if len(w.marks) <= 10 and _short(w)]
    boxes = np.array([w.box if upright else w.box.transposed() for w in words]).reshape(-1, 4)
    edges = np.column_stack([boxes[:, 0], boxes[:, 2], (boxes[:, 0] + boxes[:, 2]) / 2])
    sizes = np.array([word.size for word in words])
    places = _places(tuple(words), upright)
    lettered = np.array([not marks.plain[list(word.marks)].all() for word in words], bool)
    lines = set()
    for i in np.flatnonzero(lettered):
        aligned = np.abs(edges - edges[i]).min(axis=1) <= 1 + sizes[i] * (0.35 if upright else 0.1)
        line = np.flatnonzero(aligned & (np.abs(sizes - sizes[i]) <= 1 + 0.2 * sizes[i]))
        if 3 <= len(line) <= 60:
            line = line[np.argsort(places[line])]
            line = line[_evenly_spaced(places[line], sizes[i])]
            if lettered[line].sum() >= 2 and np.ptp(places[line]) > 5 * sizes[i]:
                lines.add(tuple(line.tolist()))
    ranked = sorted(lines, key=lambda line: (-lettered[list(line)].sum(), -len(line), line))
    chosen: list[tuple[int, ...]] = []
    for one in ranked:
        if not any(2 * len(set(one) & set(other)) > len(one) for other in chosen):
            chosen.append(one)
    return [[words[i] for i in line] for line in chosen[:MAX_CANDIDATES]]


def _short(word: Word) -> bool:
    return max(word.box.width, word.box.height) < 8 * word.size


def _places(words: tuple[Word, ...], upright: bool) -> Floats:
    return np.array([word.box.y if upright else word.box.x for word in words])


def _evenly_spaced(places: Floats, size: float) -> Bools:
    """Which places are in some triple of near neighbours with equal steps."""
    even, at = np.zeros(len(places), bool), places.tolist()
    least, slack = 1.4 * float(size), 2 + 0.3 * float(size)
    for middle in range(1, len(at) - 1):
        for before in range(max(middle - 2, 0), middle):
            for after in range(middle + 1, min(middle + 3, len(at))):
                one, two = at[middle] - at[before], at[after] - at[middle]
                if one > least and abs(one - two) <= slack:
                    even[before] = even[middle] = even[after] = True
    return even


def _fitted(marks: Components, words: list[Word], upright: bool, turns: int) -> Iterator[Scale]:
    """The linear scales in a line of words: several where panels stand in a line."""

    def value(word: Word) -> float:
        number = parse_number(marks.read(word.box, turns).text)
        return np.nan if number is None else number

    probes = np.array([value(word) for word in words[len(words) // 2 - 1 :][:2]])
    if np.isnan(probes).all() or probes[0] == probes[1] == value(words[0]):
        return
    values = np.array([value(word) for word in words])
    places = _places(tuple(words), upright)
    slack = 1 + 0.3 * float(np.median([word.size for word in words]))
    while (fit := _consensus(places, values, slack)).sum() >= 3:
        gaps = np.diff(places[fit])
        if len(gaps) > 3:  # A label of the next panel may happen to lie on this scale.
            fit[np.flatnonzero(fit)[[0, -1]]] = gaps[[0, -1]] < 2.5 * np.median(gaps)
        first, last = np.flatnonzero(fit)[[0, -1]]
        kept = tuple(words[i] for i in np.flatnonzero(fit))
        yield Scale(upright, kept, values[fit], int(last + 1 - first - fit.sum()))
        values[first : last + 1] = np.nan


def _consensus(places: Floats, values: Floats, slack: float) -> Bools:
    """The most labels that lie on one straight line of value against place."""
    best = np.zeros(len(places), bool)
    for i, j in combinations(np.flatnonzero(np.isfinite(values)), 2):
        if values[i] != values[j]:
            per_unit = (places[j] - places[i]) / (values[j] - values[i])
            fit = np.abs(places[i] + (values - values[i]) * per_unit - places) <= slack
            if fit.sum() > best.sum():
                best = fit
    return best
