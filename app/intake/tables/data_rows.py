"""Tells a table's data from its empty rows, notes, footers and repeated headers."""

import re

import numpy as np

from app.arrays import Bools
from app.errors import RefusedError
from app.intake.formats.grid import DASHES, is_value
from app.intake.records import Fault
from app.intake.tables.columns.column import TableColumns
from app.intake.tables.headers.parse import key_of
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.layout.note_wording import check_is_note, may_be_name
from app.intake.tables.layout.titles import used_cells
from app.intake.tables.layout.wide import SECOND_TABLE, TableLayout, uneven_row
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.placeholders import is_placeholder


def exported_rows(columns: TableColumns, count: int) -> Bools:
    """Return the rows that ashcast itself wrote, which are taken exactly as they stand."""
    record = columns.first("record")
    return record.cells.has_text if record else np.zeros(count, bool)


def find_notes(
    file_name: str, layout: TableLayout, columns: TableColumns, finder: HeaderFinder
) -> Bools:
    """Return the rows of words with no measurement, and repeats of the header."""
    body = layout.body
    notes = np.zeros(len(layout.rows), bool)
    numeric = [column.position for column in columns.numeric()]
    if not numeric:
        return notes
    measured = body[:, numeric]
    wordy = measured.has_text.any(axis=1) & np.isnan(measured.numbers).all(axis=1)
    headings = layout.headings
    repeats = [[key_of(getattr(h, part)) for h in headings] for part in ("header", "below")]
    # Until a column is known to name the samples, any unused one may.
    used = [c.position for c in columns.all if c.meaning or not columns.named("sample")]
    for index in np.flatnonzero(wordy):
        if any(map(is_value, measured.texts[index])):
            continue
        row = body.texts[index]
        words = {cell for position, cell in enumerate(row) if cell and position in used}
        if all(map(DASHES.fullmatch, words)):
            notes[index] = True
        elif [key_of(cell) for cell in row] in repeats or len(words) == 1:
            notes[index] = not all(map(is_placeholder, words))
        elif finder.measured(row) >= 2:
            fault = Fault(layout.sheet, int(layout.rows[index]), None, SECOND_TABLE)
            raise RefusedError(fault.notice(file_name))
        elif re.match(r"(?i)[#*]|notes?\b|remarks?\b|注|备注|[\w ]+:", next(filter(None, row))):
            notes[index] = True
    return notes


def note_texts(layout: TableLayout, columns: TableColumns, notes: Bools) -> list[str]:
    """Return the words around the table that may state a unit, a basis or an atmosphere."""
    headers = {heading.header for heading in layout.headings}
    rows = [*layout.body.texts[np.flatnonzero(notes)[:200]], *_lone_words(layout, columns, notes)]
    # The corner of a list may be its title, and look like a header: "Fusion temp. (F)".
    unknown = [
        column
        for column in (columns.all if layout.transposed else ())
        if not column.meaning or (column.used.doubtful and column.holds() == "text")
    ]
    unheaded = [column.header for column in unknown if not may_be_name(column.header)]
    lines = [
        " ".join(cell for cell in dict.fromkeys(row) if cell and cell not in headers)
        for row in rows
    ]
    return [layout.sheet, *layout.titles, *unheaded, *lines]


def _lone_words(layout: TableLayout, columns: TableColumns, notes: Bools) -> list[list[str]]:
    """The rows with one text and no measurement, whatever their unused columns hold."""
    numeric = [column.position for column in columns.numeric()]
    is_alone = layout.body.filled.sum(axis=1) == 1
    body = layout.body[~notes & (is_alone | ~layout.body.filled[:, numeric].any(axis=1))]
    used = used_cells(body, [column.position for column in columns.used()])
    lines = []
    for row in np.flatnonzero((used.filled.sum(axis=1) == 1) & used.has_text.any(axis=1))[:200]:
        text = "".join(used.texts[row])
        check_is_note(text)
        lines.append([text])
    return lines


def check_row_lengths(sheet: Sheet) -> None:
    """Refuse rows whose stray or missing separator moves values into the wrong columns."""
    layout = sheet.layout
    if layout.lengths is None or not sheet.is_data.any():
        return
    expected, lengths = int(layout.lengths[0]), layout.lengths[1:]
    usual = int(np.bincount(lengths[sheet.is_data]).argmax())
    spills = layout.body.filled[:, expected:].any(axis=1)
    uneven = spills | (lengths > max(expected, usual))
    for group in {column.used.quantity.group for column in sheet.columns.numeric()}:
        positions = [column.position for column in sheet.columns.of_group(group)]
        has_values = layout.body.filled[:, positions].any(axis=1)
        uneven |= has_values & (
            lengths <= (usual - 1 if layout.separator == " " else max(positions))
        )
    sheet.refuse(
        uneven & (layout.body.filled.sum(axis=1) > 1),
        None,
        lambda i: uneven_row(lengths[i], expected),
    )
