"""Find the tables of a file, and the layout of each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.encoding import decode
from app.intake.formats.grid import CellArray, Grid
from app.intake.formats.sniff import is_pdf, refuse_foreign
from app.intake.formats.workbook import Rows, counts_days_from_1904, is_workbook, read_workbook
from app.intake.tables.headers.formulas import ELEMENTS
from app.intake.tables.layout.blocks import tables_in
from app.intake.tables.layout.delimited import read_delimited
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.lines import Lines
from app.intake.tables.layout.long import from_long_form
from app.intake.tables.layout.matrix import from_matrix
from app.intake.tables.layout.remarks import with_remarks_in_labels
from app.intake.tables.layout.sample_headings import check_is_one_sample
from app.intake.tables.layout.titles import titles_of
from app.intake.tables.layout.wide import TableLayout, lay_out
from app.intake.tables.options import TableOptions


@dataclass(frozen=True)
class FoundTable:
    grid: Grid
    layout: TableLayout | None
    """None where no header is known."""
    document: int
    """The same for the tables of one sheet or one PDF, which share titles and a sample's name."""
    wider_titles: tuple[str, ...] = ()
    """The lines round all the tables of the document, if it has several."""


def find_tables(
    name: str,
    data: bytes,
    finder: HeaderFinder,
    options: TableOptions,
    sheets: Mapping[str, Rows] | None,
) -> list[FoundTable]:
    """Return the tables in reading order. `sheets` are those to read, of a workbook."""
    size_limits.check_file_size(data)
    refuse_foreign(data, name)
    found: list[FoundTable] = []
    from_1904 = is_workbook(data) and counts_days_from_1904(data)
    for number, pages in enumerate(_documents(data, finder, options, sheets)):
        grids = tables_in(pages, finder)
        size_limits.check_sheet_count(len(found) + len(grids))
        if not options.sample:
            check_is_one_sample(grids, finder)
        wider = _shared_lines(grids) if grids[1:] else ()
        cover: tuple[str, ...] = ()
        for grid in grids:
            layout = _layout(replace(grid, titles=cover + grid.titles), finder)
            cover = (
                () if layout else cover + titles_of(grid.cells[:HEAD_ROWS].as_text()) + grid.titles
            )
            layout = layout and replace(layout, counts_days_from_1904=from_1904)
            found.append(FoundTable(grid, layout, number, wider))
    return found


def holds_table(rows: Rows, options: TableOptions) -> bool:
    """Return whether a sheet has a lab's table, as against the settings of an instrument's run."""
    head = CellArray.of_rows(rows[:HEAD_ROWS], len(rows[0]) if rows else 0)
    lines = Lines(head, HeaderFinder(options.mapping))
    every = range(len(lines))
    meanings = [
        lines.finder.meaning(lines.texts(row)[n]) for row in every for n in lines.labels(row)
    ]
    if all(m and m.name in ("temperature_c", "cooling_rate_c_min", *ELEMENTS) for m in meanings):
        return False
    return any(map(lines.heads_wide_table, every)) or lines.listed_in(every) > 2


def _documents(
    data: bytes, finder: HeaderFinder, options: TableOptions, sheets: Mapping[str, Rows] | None
) -> Iterator[list[Grid]]:
    if is_pdf(data):
        from app.intake.formats.pdf import read_pdf

        yield read_pdf(data)
    elif is_workbook(data):
        for title, rows in (read_workbook(data) if sheets is None else sheets).items():
            yield [Grid(title, CellArray.of_rows(rows, len(rows[0])))] if rows else []
    elif (text := decode(data, options.encoding, options.stored_names)) and not text.isspace():
        yield [read_delimited(text, finder, options.decimal)]
    else:
        raise RefusedError("The file is empty. Export it again.")


def _layout(grid: Grid, finder: HeaderFinder) -> TableLayout | None:
    if not grid.cells.filled.any():
        return None
    grid = with_remarks_in_labels(grid, finder)
    layout = from_long_form(grid, finder) or from_matrix(grid, finder) or lay_out(grid, finder)
    return layout and layout.placed_as(grid)


def _shared_lines(grids: list[Grid]) -> tuple[str, ...]:
    """The titles and notes of a document, but for those that head one of its later tables."""
    lines: tuple[str, ...] = ()
    for number, grid in enumerate(grids):
        counts = grid.cells.filled.sum(axis=1)
        first = np.argmax(counts > 1) if number and (counts > 1).any() else 0
        rows = first + np.flatnonzero(counts[first:] == 1)[:HEAD_ROWS]
        lines += grid.titles + titles_of(grid.cells.texts[rows])
    return lines
