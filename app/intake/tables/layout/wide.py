"""Where the table stands in a grid: its headers, the words around them, and its rows."""

import re
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from app.arrays import Ints
from app.errors import RefusedError
from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import CellArray, Grid, Objects, is_value
from app.intake.records import Fault
from app.intake.tables.headers.formulas import SYMBOLS
from app.intake.tables.headers.parse import condition_key, is_unit, key_of, qualified, words_of
from app.intake.tables.headers.title_hints import (
    TitleHints,
    is_section_heading,
    names_analysis,
)
from app.intake.tables.layout.flags import flagged_columns, heads_flags, with_signs
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder, Place
from app.intake.tables.layout.labels import (
    ANNOTATION,
    FOOTNOTE_SIGN,
    LIST_ANNOTATION,
    NOTE_START,
    UNIT_LABEL,
)
from app.intake.tables.layout.lines import Lines
from app.intake.tables.layout.note_wording import check_is_note
from app.intake.tables.layout.titles import stated, titles_of
from app.intake.tables.values.placeholders import is_placeholder
from app.notices import Message
from app.vocabulary import MELTING_POINTS

SECOND_TABLE = "these are the headers of another table. Put an empty row above them."
UNITS_OF_EACH = Message(
    "units_of_each_sample",
    "The samples have units of their own, which differ. Write each unit in its value's cell, like"
    ' "90 ppm", or convert the values.',
)


@dataclass(frozen=True)
class Heading:
    header: str
    above: str = ""
    """The name of the group of columns that it is in."""
    below: str = ""
    """Its cells in the units rows."""


@dataclass(frozen=True)
class TableLayout:
    sheet: str
    headings: list[Heading]
    body: CellArray
    rows: Ints
    """The number of each row of the body, as an editor shows it; of each column, if transposed."""
    titles: tuple[str, ...] = ()
    transposed: bool = False
    separator: str | None = None
    lengths: Ints | None = None
    """How many cells the header, and then each row of the body, has in a text file."""
    cell_rows: Ints | None = None
    """Where a row of the body was gathered from several of the file's: that of each cell, or 0."""
    unused: tuple[str, ...] = ()
    """The headers of the file's columns that the body leaves out."""
    first_position: int = 0
    """How many rows of the sheet are above a transposed table."""
    counts_days_from_1904: bool = False

    def placed_as(self, grid: Grid) -> "TableLayout":
        """Return the layout with the numbers that its rows have in the whole sheet."""
        return replace(
            self,
            rows=self.rows + (grid.first_column if self.transposed else grid.first_row),
            cell_rows=None
            if self.cell_rows is None
            else self.cell_rows + grid.first_row * (self.cell_rows > 0),
            first_position=grid.first_row,
            titles=grid.titles + self.titles,
        )


def lay_out(grid: Grid, finder: HeaderFinder) -> TableLayout | None:
    """Return the table whose headers stand in one row or column, or None if none is known."""
    place = finder.find(grid.cells)
    if not place.score:
        return None
    cells = grid.cells
    title_block: tuple[str, ...] = ()
    if place.transposed:
        cells = _with_flags_joined(_with_conditions_unwrapped(cells), place.index)
        cells, title_block = _without_title_block(cells, finder)
        _refuse_unheaded_values(replace(grid, cells=cells), finder)
        cells = cells.transposed()
    numbers = np.arange(len(cells.texts)) + 1
    if place.transposed and not cells[place.index + 1 :].filled.any():
        # The headers stand to the right of the values.
        order = np.roll(np.arange(place.index + 1), 1)
        cells, numbers, place = cells[order], numbers[order], replace(place, index=0)
    head = cells[: place.index + (HEAD_ROWS if place.transposed else 8)].as_text()
    before, headers = head[: place.index], list(head[place.index])

    units_rows = _units_rows(head, place, finder)
    below = [
        " ".join(cell for cell in head[units_rows, position] if not _echoes(cell, header))
        for position, header in enumerate(headers)
    ]
    titles = titles_of(before)
    above = [""] * len(headers)
    if not place.transposed:
        before, headers, below = _unwrapped(before, headers, below, finder)
        titles = titles_of(before)
    if len(before) and _is_group_row(list(before[-1]), headers[0], finder):
        above, titles = list(before[-1]), titles_of(before[:-1])
    if place.transposed:
        above, more_titles = _sections(cells, place, above, finder)
        titles = title_block + titles + more_titles
    kept = np.setdiff1d(np.arange(place.index + 1, len(cells.texts)), units_rows, True)
    lengths = None if place.transposed else grid.lengths
    return TableLayout(
        grid.sheet,
        _headings(headers, above, below, finder),
        cells[kept] if units_rows else cells[place.index + 1 :],
        numbers[kept],
        titles,
        place.transposed,
        grid.separator,
        None if lengths is None else np.append(lengths[place.index], lengths[kept]),
    )


def refuse_spills(grid: Grid, header_row: int) -> None:
    """Refuse rows longer than the header, before a table is rearranged and they are lost."""
    if grid.lengths is None:
        return
    expected = int(grid.lengths[header_row])
    spills = np.flatnonzero(grid.cells[header_row:, expected:].filled.any(axis=1)) + header_row
    if len(spills):
        problems = ((row, uneven_row(grid.lengths[row], expected)) for row in spills[:20].tolist())
        raise RefusedError(*(Fault("", row + 1, None, text).describe("") for row, text in problems))


def _refuse_unheaded_values(grid: Grid, finder: HeaderFinder) -> None:
    """Over a list with more values a row than headers, each header may be one column astray."""
    lines = Lines(grid.cells[:HEAD_ROWS], finder)
    listed = [row for row in range(len(lines)) if lines.is_listed(row)]
    head = [row for row in range(min(listed, default=0)) if lines.counts[row] > 1]
    if grid.lengths is None or not head:
        return
    header = max(head, key=grid.lengths.__getitem__)
    if any(max(lines.values(row)) >= grid.lengths[header] for row in listed):
        refuse_spills(grid, header)


def uneven_row(cells: int, expected: int) -> str:
    """Return the fault of a row that has more or fewer cells than the header."""
    return (
        f"the row has {cells} cells and the header has {expected}, so values may stand under the"
        " wrong headers. Look for a decimal comma, or a stray or missing separator."
    )


def _without_title_block(
    cells: CellArray, finder: HeaderFinder
) -> tuple[CellArray, tuple[str, ...]]:
    """Above a list, lines such as "Client: Works, Report: 12" do not stand over its columns."""
    lines = Lines(cells[:HEAD_ROWS], finder)
    listed = [row for row in range(len(lines)) if lines.is_listed(row)]
    columns = {n for row in listed for n in lines.values(row)}
    rows = []
    # The last of them has the list's own headers, if it is no title.
    *above, last = [None, *(row for row in range(min(listed, default=0)) if lines.counts[row] > 1)]
    for row in (row for row in (*above, last) if row is not None and lines.is_title(row)):
        filled = np.flatnonzero(cells.filled[row]).tolist()[1:]
        texts = [lines.texts(row)[n] for n in filled]
        is_pairs = any(text.endswith((":", "：")) for text in texts) or any(
            (meaning := finder.meaning(text)) and meaning.name in ("sampled_at", "sample")
            for text in texts
        )
        is_astray = not columns.issuperset(filled) and len(filled) <= len(columns - {*filled})
        if is_pairs or is_astray or (len(filled) == 1 and len(columns) > 1 and row != last):
            rows.append(row)
    if not rows:
        return cells, ()
    mixed = cells.mixed()
    mixed[rows] = ""
    return CellArray.of(mixed), titles_of(map(lines.texts, rows))


def _unwrapped(
    before: Objects, headers: list[str], below: list[str], finder: HeaderFinder
) -> tuple[Objects, list[str], list[str]]:
    """Join headers that run over two or three lines, as "Fixed" over "Carbon" does."""
    over = list(before[-1]) if len(before) and np.count_nonzero(before[-1]) > 1 else None
    headers, below = list(headers), list(below)
    for position, (header, under) in enumerate(zip(headers, below, strict=True)):
        own, top = finder.meaning(header), over[position] if over else ""
        is_condition = TitleHints.read(top).names_conditions
        if over and top and header and (whole := finder.meaning(f"{top} {header}")):
            if not own or own.name != whole.name or (own.slot != whole.slot and not is_condition):
                headers[position], over[position] = f"{top} {header}", top * is_condition
        elif not own and under and not is_unit(under) and (header or not finder.meaning(top)):
            joined = f"{header} {under}".strip()
            headers[position], below[position] = (
                (joined, "") if finder.meaning(joined) else (header, under)
            )
    return np.vstack([before[:-1], np.array(over, object)]) if over else before, headers, below


def _units_rows(head: Objects, place: Place, finder: HeaderFinder) -> list[int]:
    """Those between the header and the data, and any further on that is labelled as one."""
    headers, in_data = list(head[place.index]), False
    found: list[int] = []
    for index in range(place.index + 1, len(head)):
        row = list(head[index])
        labels = [
            cell for cell, header in zip(row, headers, strict=True) if not finder.measured([header])
        ]
        describing = LIST_ANNOTATION if place.transposed else ANNOTATION
        if not any(row) or any(map(describing.fullmatch, labels)):
            continue
        cells = [cell for cell in row if cell not in labels and key_of(cell)]
        qualifies = place.transposed and all(map(_is_unit_or_condition, cells))
        may_be = not in_data or qualifies or any(map(UNIT_LABEL.fullmatch, labels))
        if may_be and len(found) < 3 and _is_units_row(row, headers, finder):
            if in_data and any(_are_other_units(row, list(head[n])) for n in found):
                raise RefusedError(UNITS_OF_EACH())
            found.append(index)
        else:
            in_data = True
    return found


def _is_unit_or_condition(cell: str) -> bool:
    key = condition_key(cell)
    return is_unit(cell) or key in MOISTURE_BASES or key in ATMOSPHERE_WORDS


def _with_conditions_unwrapped(cells: CellArray) -> CellArray:
    """Over a list, join two rows of headers that split a basis, as "As" over "received" does."""
    head = cells[:HEAD_ROWS].as_text()
    for row, (upper, lower) in enumerate(pairwise(head)):
        keys = [
            (condition_key(a), condition_key(f"{a} {b}"))
            for a, b in zip(upper, lower, strict=True)
            if a and b
        ]
        is_split = any(
            own not in MOISTURE_BASES and own and whole in MOISTURE_BASES for own, whole in keys
        )
        if is_split and not any(map(is_value, (*upper, *lower))):
            mixed = cells.mixed()
            mixed[row + 1] = [f"{a} {b}".strip() for a, b in zip(upper, lower, strict=True)]
            mixed[row] = ""
            return CellArray.of(mixed)
    return cells


def _with_flags_joined(cells: CellArray, labels: int) -> CellArray:
    """Where samples stand in columns, write each one's column of qualifiers into its values."""
    for row, texts in enumerate(cells.texts[:HEAD_ROWS]):
        sides = [n for n, text in enumerate(texts) if n != labels and text and heads_flags(text)]
        if sides and (found := flagged_columns(list(texts), cells[row + 1 :], sides)):
            mixed = cells.mixed()
            for target, signs in found.values():
                mixed[row + 1 :, target] = with_signs(cells[row + 1 :, target], signs).texts
            mixed[:, sides] = ""
            return CellArray.of(mixed)
    return cells


def _are_other_units(row: list[str], earlier: list[str]) -> bool:
    pairs = zip(row, earlier, strict=True)
    return any(is_unit(a) and is_unit(b) and key_of(a) != key_of(b) for a, b in pairs)


def _sections(
    cells: CellArray, place: Place, above: list[str], finder: HeaderFinder
) -> tuple[list[str], tuple[str, ...]]:
    """With samples in columns, a line with no values is a title, or heads the lines below it."""
    is_alone = ~cells[place.index + 1 :].filled.any(axis=0)
    above, titles, section = list(above), [], ""
    for position in np.flatnonzero(is_alone):
        line = cells.texts[place.index, position]
        if line and (NOTE_START.match(line) or not finder.measured([line])):
            check_is_note(line)
            titles.append(line)
            # "Dry basis" holds for all the analyses under it, and "Proximate (dry)" for one.
            ends_section = names_analysis(line) and names_analysis(section)
            if (is_section_heading(line) or ends_section) and not FOOTNOTE_SIGN.match(line):
                above[position] = section = above[position] or line
    return above, tuple(titles)


def _is_units_row(row: list[str], headers: list[str], finder: HeaderFinder) -> bool:
    measured = [
        (header, meaning, cell)
        for header, cell in zip(headers, row, strict=True)
        if cell not in ("", header) and (meaning := finder.meaning(header))
        if meaning.quantity.dimension
    ]
    if any(is_value(cell) for _, _, cell in measured):
        return False
    # An unknown unit, such as kcps, must not pass for a note over values in the usual one.
    is_one_word = len(measured) > 1 and not row[0] and len(set(row)) == 2 and " " not in max(row)
    return (is_one_word and not is_placeholder(max(row))) or any(
        "%" in cell
        or (words_of(cell) and (_echoes(cell, header) or qualified(meaning, words_of(cell))))
        for header, meaning, cell in measured
    )


def _echoes(cell: str, header: str) -> bool:
    """A cell under a header that adds nothing: the header again, its element, or "mean"."""
    words = words_of(cell)
    return (
        cell in ("", header)
        or (cell in SYMBOLS and bool(re.fullmatch(rf"{cell}\d?O\d?", header)))
        or words in (("mean",), ("avg",), ("average",))
        or (bool(words) and words_of(header)[-len(words) :] == words)
    )


def _is_group_row(row: list[str], corner: str, finder: HeaderFinder) -> bool:
    """A title starts in the first column; the names of groups stand over their own columns."""
    hints = TitleHints.read(*row)
    is_plain = not (hints.names_conditions or hints.temperature_units)
    names_sample = corner not in ("", row[0]) and is_plain and stated(titles_of([row]), "sample")
    if row[0].endswith(":") or names_sample:
        return False
    return (
        not row[0]
        or (len(set(row) - {""}) > 1 and bool(row[0] and finder.meaning(row[0])))
        or (len(set(row) - {""}) > 1 and "" in row[: max(n for n, cell in enumerate(row) if cell)])
    )


def _headings(
    headers: list[str], above: list[str], below: list[str], finder: HeaderFinder
) -> list[Heading]:
    """A merged cell saved as text is filled in only at its top left."""
    headings: list[Heading] = []
    group = ""
    for header, over, under in zip(headers, above, below, strict=True):
        group = over or group
        if not header and over and finder.meaning(over):
            header = over
        elif not header and under:
            header = under if finder.meaning(under) and not headings else ""
            header = header or (headings[-1].header if headings and words_of(under) else "")
        if not under and headings and _are_points_of_one_test(headings[-1].header, header, finder):
            under = headings[-1].below
        headings.append(Heading(header, group, under))
    return headings


def _are_points_of_one_test(one: str, following: str, finder: HeaderFinder) -> bool:
    points = [m.name for m in map(finder.meaning, (one, following)) if m and not m.unit]
    return points in map(list, combinations(MELTING_POINTS, 2))
