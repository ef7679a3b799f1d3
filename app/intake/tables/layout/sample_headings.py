"""Cut a table whose samples are named in headings between its rows into one for each."""

import re
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from app.arrays import Ints
from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import Grid, is_value
from app.intake.tables.advice import give
from app.intake.tables.headers.title_hints import is_section_heading, names_analysis
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.labels import NOTE_START
from app.intake.tables.layout.lines import Lines
from app.intake.tables.layout.note_wording import is_section_title, is_worded_as_note
from app.intake.tables.layout.titles import stated, titles_of
from app.notices import Message

_MOST_HEADINGS = 5_000
_LONGEST_NAME = 60
_FIRST_ROWS = 20
_CODE = re.compile(r"(?!ISO|ASTM|DIN|EN|GB)[A-Z]{1,4}[-_/]?\d[\w/-]*")

SAMPLES_OR_SECTIONS = Message(
    "samples_or_sections",
    'the headings "{first}" and "{second}" may name two samples, or parts of one sample\'s results.'
    ' If they are samples, write them like "Sample: {first}". If there is one sample, put a line'
    ' such as "Sample: A1" at the top, or {how}.',
)
SAMPLE_OR_SECTION = Message(
    SAMPLES_OR_SECTIONS.code,
    'the heading "{heading}" may name another sample, or more results of the one above. Put a line'
    ' such as "Sample: A1" over each sample. If there is one sample, put it at the top, or {how}.',
)


def check_is_one_sample(tables: list[Grid], finder: HeaderFinder) -> None:
    """Refuse lists that name no sample, under headings that could make them several."""
    names: list[str] = []
    set_apart: list[str] = []
    follows_a_list = False
    for grid in tables:
        lines = Lines(grid.cells[:HEAD_ROWS], finder)
        rows = range(len(lines))
        listed = [row for row in rows if lines.is_listed(row)]
        if stated(grid.titles + titles_of(map(lines.texts, rows)), "sample") or any(
            lines.naming(row, "sample") for row in rows if lines.counts[row] > 1
        ):
            return
        if not listed or all(len(lines.values(row)) > 1 for row in listed):
            continue
        texts = _headings(lines)
        found = {
            row: texts[row]
            for first, row in _unknown_headings(lines, texts).items()
            if first <= listed[-1] and not is_section_title(texts[row])
        }
        # Further down, a word alone may be a parameter that was not measured.
        if names or min(found, default=listed[0]) < listed[0]:
            names += found.values()
        # Such a parameter follows no empty row, and does not head a later list.
        set_apart += [
            text
            for row, text in found.items()
            if (follows_a_list if row < listed[0] else not lines.counts[row - 1])
        ]
        follows_a_list = True
    if len(distinct := list(dict.fromkeys(names))) > 1:
        first, second, *_ = distinct
        raise RefusedError(SAMPLES_OR_SECTIONS(first=first, second=second, how=give("sample")))
    if set_apart:
        raise RefusedError(SAMPLE_OR_SECTION(heading=set_apart[0], how=give("sample")))


def by_sample(grid: Grid, finder: HeaderFinder) -> list[Grid]:
    """Return a table for each heading that names a sample, each under the same headers."""
    lines = Lines(grid.cells, finder)
    texts = _headings(lines)
    named = {row: text for row, text in texts.items() if stated([text], "sample")}
    bare = [] if stated(grid.titles, "sample") else _bare_names(lines, texts)
    if named.keys() <= set(bare):
        named = {row: named.get(row, f"Sample: {texts[row]}") for row in bare}
    # Lines that follow one another, such as a lab's number and a client's name, are one heading.
    starts = [*named][:1] + [b for a, b in pairwise(named) if (lines.counts[a + 1 : b] > 1).any()]
    head = [row for row in range(min(starts, default=0)) if lines.counts[row] > 1]
    if (len(starts) < 2 and not _are_headers(lines, head)) or any(
        lines.naming(row, "sample") for row in head[-1:]
    ):
        return [grid]
    size_limits.check_sheet_count(len(starts))
    first = next((row for row in head if lines.is_listed(row) or _is_numbers(lines, row)), None)
    tops = [_top(lines, texts, row) for row in starts]
    shared = np.arange(tops[0] if first is None else first)
    parts = [] if first is None else [_rows(grid, np.arange(tops[0]), 0, ())]
    conditions: tuple[str, ...] = ()
    for top, start, end in zip(tops, starts, [*tops[1:], len(lines)], strict=True):
        conditions = titles_of(map(lines.texts, range(top, start))) or conditions
        own = [row for row in named if start <= row < end]
        rows = np.concatenate([shared, np.arange(own[-1] + 1, end)])
        titles = (*conditions, *(named[row] for row in own))
        parts.append(_rows(grid, rows, own[-1] + 1 - len(shared), titles))
    return parts


def _rows(grid: Grid, rows: Ints, offset: int, titles: tuple[str, ...]) -> Grid:
    return replace(
        grid,
        cells=grid.cells[rows],
        lengths=None if grid.lengths is None else grid.lengths[rows],
        first_row=grid.first_row + offset,
        titles=grid.titles + titles,
    )


def _headings(lines: Lines) -> dict[int, str]:
    """The rows of one text, and a list's samples with anything but a result beside them."""
    cells = lines.cells
    alone = np.flatnonzero((lines.counts == 1) & cells.has_text.any(axis=1))[:_MOST_HEADINGS]
    found = {row: "".join(lines.texts(row)) for row in alone.tolist() if _heads_rows(lines, row)}
    for first in islice(filter(lines.is_listed, range(min(len(lines), _FIRST_ROWS))), 1):
        label = lines.labels(first)[0]
        result = min(n for n in lines.values(first) if n > label)
        rows = np.flatnonzero(cells.has_text[:, label] & ~cells.filled[:, result])
        texts = {row: cells.texts[row, label] for row in rows[:_MOST_HEADINGS].tolist()}
        found |= {row: text for row, text in texts.items() if stated([text], "sample")}
    return dict(sorted(found.items()))


def _heads_rows(lines: Lines, row: int) -> bool:
    """As against a sample with no values, in a column of the names of others."""
    column = int(lines.cells.filled[row].argmax())
    below = [lines.texts(n)[column] for n in lines.below(row, 5) if lines.values(n)]
    return any(not t or is_value(t) or lines.finder.meaning(t) for t in below)


def _is_numbers(lines: Lines, row: int) -> bool:
    return bool(lines.values(row)) and is_value(next(filter(None, lines.texts(row))))


def _are_headers(lines: Lines, head: list[int]) -> bool:
    return bool(head) and not lines.is_title(head[-1])


def _top(lines: Lines, texts: dict[int, str], row: int) -> int:
    """A line such as "Reducing" just above a sample's heading holds for the samples below it."""
    while row - 1 in texts and is_section_heading(above := texts[row - 1]):
        if NOTE_START.match(above):
            break
        row -= 1
    return row


def _is_worded_name(text: str) -> bool:
    """As "Sample fly ash" is, and "Sample composition" is not."""
    word, _, rest = text.partition(" ")
    return word.casefold() == "sample" and not is_worded_as_note(rest)


def _unknown_headings(lines: Lines, texts: dict[int, str]) -> dict[int, int]:
    """The rows of headings that are no note, condition or quantity, by the first row under each."""
    under: dict[int, int] = {}
    for row, text in texts.items():
        is_other = is_section_heading(text) or is_worded_as_note(text) or NOTE_START.match(text)
        if not (is_other or lines.finder.meaning(text)) and len(text) < _LONGEST_NAME:
            under[lines.below(row, 1)[0]] = row
    return under


def _bare_names(lines: Lines, texts: dict[int, str]) -> list[int]:
    """Headings are names if all are codes such as FA-1, or if the same list starts under each."""
    under = _unknown_headings(lines, texts)
    listed = {first: row for first, row in under.items() if lines.values(first)}
    names = [texts[row] for row in listed.values()]
    if len(set(names)) < max(len(names), 2):
        return []
    if all(map(_CODE.fullmatch, names)) or all(map(_is_worded_name, names)):
        return list(listed.values())
    kinds = [
        {lines.texts(n)[lines.labels(n)[0]] for n in range(start, end) if lines.is_listed(n)}
        for start, end in pairwise([*listed, min(len(lines), max(listed) + HEAD_ROWS)])
    ]
    is_repeated = all(2 * len(kinds[0] & each) >= max(len(each), 1) for each in kinds[1:])
    is_analyses = all(names_analysis(name) and "ash" not in name.casefold() for name in names)
    return list(listed.values()) if is_repeated and not is_analyses else []
