"""Characters placed on a page to lines, and lines to rows whose cells stand under each other."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from app.intake.atmospheres import atmospheres_named
from app.intake.bases import moisture_bases_named
from app.intake.formats.wrapped_labels import with_labels_joined

# In heights of the type.
_WORD_GAP = 0.15
_CELL_GAP = 0.65  # just over a typewriter's space
_PARAGRAPH_GAP = 2.6
_RAISED = str.maketrans("0123456789-−abcde", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻ᵃᵇᶜᵈᵉ")
_NUMBER = r"[<>+\-−]?\d+(?:[.,]\d+)?"
_VALUE = re.compile(rf"[<>≤≥]? ?{_NUMBER}(?:[ ,.]\d+)*(?: ?[^\d\s]{{1,8}}| ?± ?{_NUMBER})?")
_TWO_VALUES = re.compile(rf"(?:.* )?[<>]?\d+[.,]\d+ {_NUMBER}|[<>]?\d{{4}} {_NUMBER}")


class Character(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass
class Phrase:
    """Words that stand close together, as in one cell."""

    text: str
    left: float
    right: float


@dataclass
class Line:
    middle: float
    height: float
    phrases: list[Phrase]

    @property
    def has_values(self) -> bool:
        return any(_VALUE.fullmatch(phrase.text) for phrase in self.phrases)


class Block(NamedTuple):
    """Rows whose cells stand under each other."""

    top: float
    rows: list[list[str]]
    columns: list[Phrase]
    """How far each reaches."""


def lines_of(characters: list[Character]) -> list[Line]:
    """Return the lines from the top down, with subscripts in the line that they hang from."""
    levels: dict[tuple[int, int], list[Character]] = {}
    for character in characters:
        if character.text.strip():
            key = -round(character.height * 2), round(character.middle)
            levels.setdefault(key, []).append(character)
    groups: list[list[Character]] = []
    for _, level in sorted(levels.items()):
        own = level[0]
        nearest = min(groups, key=lambda group: abs(group[0].middle - own.middle), default=None)
        if nearest and abs(nearest[0].middle - own.middle) < 0.45 * (
            nearest[0].height + own.height / 2
        ):
            nearest += level
        else:
            groups.append(level)
    lines = [Line(group[0].middle, group[0].height, _phrases(group)) for group in groups]
    return sorted(lines, key=lambda line: line.middle)


def _without_leaders(characters: list[Character]) -> list[Character]:
    """A row of dots only leads the eye from a label to its value."""
    runs = [list(run) for _, run in groupby(characters, lambda c: c.text in ".…_")]
    kept = [c for run in runs if len(run) < 4 or run[0].text not in ".…_" for c in run]
    return kept or characters


def _phrases(characters: list[Character]) -> list[Phrase]:
    words: list[tuple[Phrase, Character]] = []
    for character in _without_leaders(sorted(characters, key=lambda c: c.left)):
        if not words or character.left - words[-1][0].right > _WORD_GAP * words[-1][1].height:
            words.append((Phrase(character.text, character.left, character.right), character))
            continue
        word, first = words[-1]
        # A footnote's mark or a power must not become one more digit.
        is_raised = character.bottom < first.bottom - 0.25 * first.height
        word.text += character.text.translate(_RAISED) if is_raised else character.text
        word.right = character.right
    phrases: list[Phrase] = []
    for word, first in words:
        widest = _CELL_GAP * first.height
        joined = f"{phrases[-1].text} {word.text}" if phrases else ""
        if joined and word.left - phrases[-1].right < widest and not _TWO_VALUES.fullmatch(joined):
            phrases[-1] = Phrase(joined, phrases[-1].left, word.right)
        else:
            phrases.append(word)
    return phrases


def aligned_blocks(lines: list[Line]) -> list[Block]:
    """Return each run of lines that share their columns."""
    if not lines:
        return []
    seed = max(range(len(lines)), key=lambda n: (lines[n].has_values, len(lines[n].phrases)))
    columns = [Phrase("", phrase.left, phrase.right) for phrase in lines[seed].phrases]
    start, end = seed, seed + 1
    while end < len(lines) and _joins(lines[end], lines[end - 1], columns):
        end += 1
    while start and _joins(lines[start - 1], lines[start], columns):
        start -= 1
    rows = [_group_row(line, columns) or _row(line, columns) for line in lines[start:end]]
    rows = with_labels_joined(rows)
    above, below = aligned_blocks(lines[:start]), aligned_blocks(lines[end:])
    return [*above, _under_their_headers(Block(lines[start].middle, rows, columns)), *below]


def overlapped(phrase: Phrase, columns: list[Phrase]) -> list[int]:
    """Return the columns that the phrase reaches into."""
    return [n for n, c in enumerate(columns) if c.left < phrase.right and phrase.left < c.right]


def _joins(line: Line, neighbour: Line, columns: list[Phrase]) -> bool:
    """Whether the line fits the columns. If so, they are widened and added to by its phrases."""
    if len(line.phrases) == 1 and not line.has_values:
        return True
    places = [overlapped(phrase, columns) for phrase in line.phrases]
    firsts = [place[0] for place in places if place]
    is_apart = abs(line.middle - neighbour.middle) > _PARAGRAPH_GAP * line.height
    is_loose = any(len(place) != 1 for place in places)
    if is_apart and not line.has_values and line.middle > neighbour.middle:
        return False
    if len(set(firsts)) < len(firsts) or (is_loose and (is_apart or len(neighbour.phrases) == 1)):
        return False
    for phrase, place in zip(line.phrases, places, strict=True):
        if len(place) == 1:
            column = columns[place[0]]
            column.left, column.right = (
                min(column.left, phrase.left),
                max(column.right, phrase.right),
            )
        elif not place:
            columns.append(Phrase("", phrase.left, phrase.right))
    columns.sort(key=lambda column: column.left)
    return True


def _row(line: Line, columns: list[Phrase]) -> list[str]:
    row = [""] * len(columns)
    for phrase in line.phrases:
        place = overlapped(phrase, columns)
        is_title = len(line.phrases) == 1 and len(place) != 1
        position = 0 if is_title else place[0]
        row[position] = f"{row[position]} {phrase.text}".strip()
    return row


def _group_row(line: Line, columns: list[Phrase]) -> list[str] | None:
    """Conditions that are centred over several columns, each in the first of its own."""
    texts = [phrase.text.casefold() for phrase in line.phrases]
    if not 2 <= len(texts) <= len(columns) / 2 or line.has_values:
        return None
    if not all(atmospheres_named(text) or moisture_bases_named(text) for text in texts):
        return None
    row, end = [""] * len(columns), len(columns)
    for phrase in reversed(line.phrases):
        if end < 1 or any(abs(column.left - phrase.left) < 0.5 for column in columns):
            return None
        mirrored = phrase.left + phrase.right - columns[end - 1].right
        end = min(range(end), key=lambda n: abs(columns[n].left - mirrored))
        row[end] = phrase.text
    return row if end else None


def _under_their_headers(block: Block) -> Block:
    """Join neighbours that no row fills both of: headers set left, over numbers set right."""
    cells, spans = [list(each) for each in zip(*block.rows, strict=True)], list(block.columns)
    while pairs := [
        n
        for n in range(len(cells) - 1)
        if not any(a and b for a, b in zip(cells[n], cells[n + 1], strict=True))
        and has_values(cells[n]) != has_values(cells[n + 1])
        and not any(map(_is_under_condition, cells[n : n + 2]))
    ]:
        # Of a chain of such pairs the first is taken, since its first column has no other partner.
        n = pairs[0]
        cells[n : n + 2] = [[a or b for a, b in zip(cells[n], cells[n + 1], strict=True)]]
        spans[n : n + 2] = [Phrase("", spans[n].left, spans[n + 1].right)]
    return Block(block.top, [list(row) for row in zip(*cells, strict=True)], spans)


def _is_under_condition(cells: list[str]) -> bool:
    """Values under "daf" have their header, though it may be in a second row of headers."""
    first = next(filter(None, cells), "").casefold()
    return has_values(cells) and bool(atmospheres_named(first) or moisture_bases_named(first))


def has_values(cells: list[str]) -> bool:
    """Return whether any of the cells is a number."""
    return any(map(_VALUE.fullmatch, cells))
