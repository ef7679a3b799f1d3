"""Cut a sheet or a page that holds several tables into a grid for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from app.intake import size_limits
from app.intake.bases import moisture_bases_named
from app.intake.formats.grid import CellArray, Grid, is_value
from app.intake.tables.headers.formulas import ELEMENTS
from app.intake.tables.headers.parse import is_unit, key_of
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.labels import ANNOTATION, RESULT, UNIT_LABEL
from app.intake.tables.layout.lines import Lines
from app.intake.tables.layout.sample_headings import by_sample
from app.intake.tables.layout.titles import begin_a_table, stated, titles_of
from app.intake.tables.layout.wide import refuse_spills
from app.intake.tables.values.placeholders import is_placeholder
from app.vocabulary import MELTING_POINTS

_MOST_ROWS_TRIED = 5_000


@dataclass
class _Block:
    start: int
    """Its first row, titles included."""
    header: int | None = None
    is_wide: bool = False


def tables_in(grids: list[Grid], finder: HeaderFinder) -> list[Grid]:
    """Return the tables of one sheet, or of the pages of one document, in reading order."""
    tables: list[Grid] = []
    headers: CellArray | None = None
    for grid in grids:
        lines = Lines(grid.cells, finder)
        blocks = _blocks(lines, grid.breaks)
        parts: list[Grid] = []
        for block, end in zip(blocks, [*(b.start for b in blocks[1:]), len(lines)], strict=True):
            part = _cut(grid, lines, block, end)
            if headers is not None and _goes_on(part, headers, finder):
                part = _under(headers, part)
            elif block.header is not None:
                headers = grid.cells[block.header : block.header + 1]
            parts += [p for each in _side_by_side(part, finder) for p in by_sample(each, finder)]
        size_limits.check_sheet_count(len(tables) + len(parts))
        for number, part in enumerate(parts, start=1):
            label = f"{grid.sheet}, table {number}".removeprefix(", ")
            tables.append(replace(part, sheet=label) if len(parts) > 1 else part)
    return tables


def _blocks(lines: Lines, breaks: tuple[int, ...]) -> list[_Block]:
    blocks = [_Block(0)]
    for row in sorted({*_wordy_rows(lines), *breaks} - {len(lines)}):
        block = blocks[-1]
        is_wide = lines.heads_wide_table(row)
        is_header = is_wide or _heads_list(lines, row)
        if not is_header and row not in breaks and not _heads_unknown_table(lines, row, block):
            continue
        last = _last_with_values(lines, block, row)
        if last is None:
            # The headers may take several rows, and titles may look like those of a list.
            if is_header and (is_wide or not block.is_wide):
                block.header, block.is_wide = row, is_wide
            continue
        start = _after(lines, last, row)
        if row in breaks:
            end = min(n for n in breaks if n > row)
            if sum(bool(lines.values(n)) and not lines.is_title(n) for n in range(row, end)) == 0:
                continue
        elif (
            block.header is not None and _is_same_table(lines, block, range(start, row), row)
        ) or (is_header and not is_wide and not _starts_list(lines, block, last, row)):
            continue
        blocks.append(_Block(start, row if is_header else None, is_wide))
    return blocks


def _wordy_rows(lines: Lines) -> Iterator[int]:
    """The rows that could be headers. In a long table nearly every row has a number."""
    rows = np.flatnonzero(np.isnan(lines.cells.numbers).all(axis=1) & (lines.counts > 0))
    after_gap = np.flatnonzero((lines.counts[:-1] <= 1) & (lines.counts[1:] > 1)) + 1
    for row in np.union1d(rows[:_MOST_ROWS_TRIED], after_gap[:_MOST_ROWS_TRIED]).tolist():
        is_alone = lines.counts[row] == 1 and lines.texts(row)[0]
        if not is_alone and (not lines.values(row) or _is_after_gap(lines, row)):
            yield row


def _is_after_gap(lines: Lines, row: int) -> bool:
    return row == 0 or lines.counts[row - 1] <= 1


def _heads_list(lines: Lines, row: int) -> bool:
    # Under a sure header, the first results may be of kinds that are not stored.
    is_sure = any(
        RESULT.fullmatch(t) or moisture_bases_named(t.casefold()) for t in lines.texts(row)
    )
    following = lines.below(row, 12 if is_sure else 4)
    first = following if is_sure and not lines.values(row) else following[:2]
    if lines.is_listed(row) or not any(map(lines.is_listed, first)):
        return False
    over_values = {n for below in following if lines.is_listed(below) for n in lines.values(below)}
    cells = [lines.texts(row)[n] for n in over_values]
    is_numbered = bool(lines.values(row)) and not lines.naming(row, "sample")
    return any(cells) and not (is_numbered and lines.texts(row)[0] and lines.is_title(row))


def _heads_unknown_table(lines: Lines, row: int, block: _Block) -> bool:
    """Its values must not be read under the headers of the wide table above it."""
    texts = [text for text in lines.texts(row) if len(key_of(text)) > 2 and not is_unit(text)]
    if not block.is_wide or lines.values(row) or not _is_after_gap(lines, row) or len(texts) < 2:
        return False
    under = [lines.values(n) for n in lines.below(row, 1)]
    is_headed = bool(under) and bool(under[0]) and all(lines.texts(row)[n] for n in under[0])
    is_distinct = len(set(texts)) == len(texts) and (len(texts) > 2 or lines.naming(row, "sample"))
    return is_headed and bool(is_distinct) and not ANNOTATION.fullmatch(texts[0])


def _last_with_values(lines: Lines, block: _Block, end: int) -> int | None:
    """The block's last row of readings above `end`. None if it has no table so far."""
    if block.is_wide and block.header is not None:
        columns = set(lines.labels(block.header))
        rows = range(end - 1, block.header, -1)
        return next((n for n in rows if lines.values(n) & columns and not lines.is_title(n)), None)
    rows = range(end - 1, max(block.start, end - HEAD_ROWS) - 1, -1)
    if lines.listed_in(rows) >= 2:
        return next(filter(lines.is_listed, rows))
    # A table that follows another is one even if none of its headers is known.
    return next((n for n in rows if block.start and len(lines.values(n)) > 1), None)


def _after(lines: Lines, last: int, header: int) -> int:
    """Where the next table's titles start. Notes that touch the table above belong to it."""
    has_units = last + 1 < header and UNIT_LABEL.fullmatch(lines.texts(last + 1)[0])
    between = range(last + 1 + bool(has_units), header)
    blank = (n for n in between if not lines.counts[n])
    titles = (n for n in between if lines.is_title(n) or not lines.values(n))
    return next(blank, None) or next(titles, header)


def _is_same_table(lines: Lines, block: _Block, between: range, row: int) -> bool:
    """A printout repeats its headers on each page. A new title may end the reach of a unit."""
    titles, header = titles_of(map(lines.texts, between)), block.header or 0
    around = titles_of(lines.texts(n) for n in range(block.start, header + 2) if n != header)
    if begin_a_table(titles) and TitleHints.read(*around).names_units:
        return False
    return (
        [*map(key_of, lines.texts(row))] == [*map(key_of, lines.texts(header))]
        and TitleHints.read(*titles) == TitleHints.read()
        and not (stated(titles, "sample") or stated(titles, "material"))
    )


def _starts_list(lines: Lines, block: _Block, last: int, row: int) -> bool:
    """As against a row of the table above that has words for values, such as an ash's colour."""
    if block.is_wide:
        return _is_after_gap(lines, row) and lines.listed_in(lines.below(row, 4)) >= 2
    first, *cells = lines.texts(row)
    above = [] if block.header is None else lines.texts(block.header)
    if lines.values(row):
        return bool(above) and first == above[0]
    if lines.naming(row, "atmosphere") or lines.naming(row, "basis") or all(map(_is_plain, cells)):
        return False
    if any(TitleHints.read(cell).names_conditions or RESULT.fullmatch(cell) for cell in cells):
        return True
    is_known = any(cell in above or UNIT_LABEL.fullmatch(cell) for cell in filter(None, cells))
    again = [*range(max(block.start, last - HEAD_ROWS), last + 1)]
    repeats = lines.listed_in(again + lines.below(row, 2)) == lines.listed_in(again)
    return is_known or [first] == above[:1] or (repeats and _is_after_gap(lines, row))


def _is_plain(cell: str) -> bool:
    return not key_of(cell) or is_unit(cell)


def _cut(grid: Grid, lines: Lines, block: _Block, end: int) -> Grid:
    """On a page, the lines that do not share the table's columns become its titles."""
    if (block.start, end) == (0, len(lines)) and not grid.breaks:
        return grid
    start, stop = block.start, end
    if grid.breaks:
        edges = [start, *(n for n in grid.breaks if start < n < end), end]
        start, stop = max(pairwise(edges), key=lambda edge: _weight(lines, block, range(*edge)))
    outside = [*range(block.start, start), *range(stop, end)]
    return Grid(
        grid.sheet,
        grid.cells[start:stop],
        grid.separator,
        None if grid.lengths is None else grid.lengths[start:stop],
        first_row=start,
        titles=titles_of(map(lines.texts, outside)),
    )


def _weight(lines: Lines, block: _Block, rows: range) -> tuple[bool, int, int]:
    values = sum(len(lines.values(n)) for n in rows if not lines.is_title(n))
    return block.is_wide and block.header in rows, lines.listed_in(rows), values


def _goes_on(part: Grid, headers: CellArray, finder: HeaderFinder) -> bool:
    """Whether a table has no names or headers but those above it, on the page before perhaps."""
    lines, above = Lines(part.cells[:HEAD_ROWS], finder), Lines(headers, finder)
    rows = [row for row in range(len(lines)) if lines.counts[row] > 1]
    if not rows or TitleHints.read(*above.texts(0)).names_conditions:
        return False
    widths = {np.flatnonzero(cells.filled.any(axis=0)).max() for cells in (lines.cells, headers)}
    if any(map(lines.is_listed, rows)) == bool(above.labels(0)[1:]) or len(widths) > 1:
        return False
    own = [text for text in lines.texts(rows[0])[1:] if text]
    is_conditions = all(TitleHints.read(text).names_conditions for text in own)
    is_named = not any(map(RESULT.fullmatch, above.texts(0)))
    return bool(lines.values(rows[0]) and lines.texts(rows[0])[0] != above.texts(0)[0]) or (
        is_conditions and is_named
    )


def _under(headers: CellArray, part: Grid) -> Grid:
    rows = [list(headers.as_text()[0]), *part.cells.mixed().tolist()]
    cells = CellArray.of_rows(rows, max(map(len, rows[:2])))
    return replace(part, cells=cells, lengths=None, first_row=part.first_row - 1)


def _side_by_side(grid: Grid, finder: HeaderFinder) -> list[Grid]:
    lines = Lines(grid.cells[:HEAD_ROWS], finder)
    top = next((n for n in range(len(lines)) if lines.labels(n) and lines.counts[n] > 1), None)
    if top is None:
        return [grid]
    header = next(filter(lines.heads_wide_table, range(top, min(top + 10, len(lines)))), None)
    if header is not None:
        edges = _second_name_columns(grid.cells[header + 1 :], lines, header)
    elif len(lines.labels(top)) > 2 and not lines.is_listed(top):
        return [grid]  # a wide table whose first rows have no values
    else:
        edges, header = _second_label_columns(lines), max(top - 1, 0)
    if not edges:
        return [grid]
    refuse_spills(grid, header)
    # A line just above the headers may be the title of one table, and the others are of all.
    start = max(header - 1, 0)
    titles = grid.titles + titles_of(map(lines.texts, range(start)))
    if stated(titles_of([lines.texts(start)]), "sample") and start < header:
        start, titles = header, titles + titles_of([lines.texts(start)])
    shared = replace(grid, lengths=None, first_row=grid.first_row + start, titles=titles)
    return [
        replace(shared, cells=grid.cells[start:, left:right], first_column=left)
        for left, right in pairwise([0, *edges, len(lines.texts(0))])
    ]


def _second_name_columns(body: CellArray, lines: Lines, header: int) -> list[int]:
    labels, texts, edges = lines.labels(header), lines.texts(header), []
    # Before a melting point, "ID" is the initial deformation.
    points = {n - 1 for name in MELTING_POINTS for n in lines.naming(header, name)}
    names_at = [n for n in lines.naming(header, "sample") if n not in points or texts[n] != "ID"]
    for left, right in pairwise(names_at):
        is_apart = not texts[right - 1] or key_of(texts[left]) == key_of(texts[right])
        if is_apart and any(left < n < right for n in labels) and labels[-1] > right:
            names, others = body[:, left].as_text(), body[:, right].as_text()
            edges += [right] * bool(((names != others) & (others != "")).any())
    return edges


def _has_unknown_labels(lines: Lines, rows: list[int], first: int, column: int) -> bool:
    """Return whether it has the first labels' header, and a different word before each value."""
    header = lines.texts(rows[0] - 1) if rows[0] else None
    texts = [lines.texts(row)[column] for row in rows if column + 1 in lines.values(row)]
    return (
        (header is None or header[column] in ("", header[first]))
        and len(set(texts)) == len(texts) > 1
        and not any(not key_of(t) or is_value(t) or is_unit(t) or is_placeholder(t) for t in texts)
    )


def _second_label_columns(lines: Lines) -> list[int]:
    """Not those that give the first one's oxides again, as elements."""
    rows = [row for row in range(len(lines)) if lines.is_listed(row)]
    values = {n for row in rows for n in lines.values(row)}
    named: dict[int, set[str]] = {}
    for row in rows if len(rows) > 1 else ():
        for n, text in enumerate(lines.texts(row)):
            # C, H and N count here, though each alone could mean something else.
            if (meaning := lines.finder.meaning(text)) and meaning.quantity.dimension:
                named.setdefault(n, set()).add(meaning.name)
    columns = sorted(n for n, names in named.items() if len(names) > 1)
    columns = [n for n in columns if len(named[n]) > 2 or any(n in lines.labels(r) for r in rows)]
    kinds = {len(named[n] & ELEMENTS.keys()) * 2 > len(named[n]) for n in columns}
    if len(columns) == 1:
        later = range(columns[0] + 1, max(values))
        columns += [n for n in later if _has_unknown_labels(lines, rows, columns[0], n)]
    return [
        right
        for left, right in pairwise(columns)
        if len(kinds) == 1 and any(left < n < right for n in values) and max(values) > right
    ]
