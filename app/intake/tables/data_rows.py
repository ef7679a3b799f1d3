"""Tells a table's data from its empty rows, notes, footers and repeated headers."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.errors import RefusedError
from app.intake.formats.grid import DASHES, Objects, is_value, last_where
from app.intake.records import Fault
from app.intake.tables.columns.column import Column, Columns
from app.intake.tables.headers.parse import key_of
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.layout.wide import ANNOTATION, SECOND_TABLE, Layout, uneven_row
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.cells import is_placeholder
from app.intake.tables.values.numbers import Numbers


def exported_rows(columns: Columns, count: int) -> Bools:
    """The rows that ashcast itself wrote, which are taken exactly as they stand."""
    record = columns.first("record")
    return record.cells.has_text if record else np.zeros(count, bool)


def find_notes(file_name: str, layout: Layout, columns: Columns, finder: HeaderFinder) -> Bools:
    """Rows of words with no measurement, and repeats of the header."""
    body = layout.body
    notes = np.zeros(len(layout.rows), bool)
    numeric = [column.position for column in columns.numeric()]
    if not numeric:
        return notes
    measured = body[:, numeric]
    wordy = measured.has_text.any(axis=1) & np.isnan(measured.numbers).all(axis=1)
    headings = layout.headings
    repeats = [[key_of(getattr(h, part)) for h in headings] for part in ("header", "below")]
    for index in np.flatnonzero(wordy):
        if any(map(is_value, measured.texts[index])):
            continue
        row = body.texts[index]
        words = set(row) - {""}
        if all(map(DASHES.fullmatch, words)):
            notes[index] = True
        elif [key_of(cell) for cell in row] in repeats or len(words) == 1:
            notes[index] = not all(map(is_placeholder, words))
        elif finder.measured(row) >= 2:
            fault = Fault(layout.sheet, int(layout.rows[index]), None, SECOND_TABLE)
            raise RefusedError(fault.describe(file_name))
        elif re.match(r"(?i)[#*]|notes?\b|remarks?\b|注|备注|[\w ]+:", next(filter(None, row))):
            notes[index] = True
    return notes


def note_texts(layout: Layout, columns: Columns, notes: Bools) -> list[str]:
    """The words around the table that may state a unit, a basis or an atmosphere."""
    headers = {heading.header for heading in layout.headings}
    alone = layout.body.filled.sum(axis=1) == 1
    rows = layout.body.texts[np.flatnonzero(notes | alone)[:200]]
    unheaded = [column.header for column in columns.all if not column.meaning and layout.transposed]
    lines = [
        " ".join(cell for cell in dict.fromkeys(row) if cell and cell not in headers)
        for row in rows
    ]
    return [layout.sheet, *layout.titles, *unheaded, *lines]


def check_row_lengths(sheet: Sheet) -> None:
    """A stray or missing separator moves every later value into the wrong column."""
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


_MEAN = r"(?:mean|averages?|avg|ave|mittelwert|平均值?|均值)"
# Also the initials of fuels: SD is sawdust.
_INITIALS = re.compile(r"(?i)\s*(?:% ?)?(?:s\.? ?[de]|cv|std|n)(?: ?\(.*\)| ?%)?[.:]?\s*")
_SUMMARY = re.compile(
    rf"\s*(?:% ?)?(?:(?:grand|sub|overall|daily|weekly|monthly|annual|weighted) ?)?"
    rf"(?:{_MEAN}(?: ?(?:±|\+/-) ?\w+)?|totals?|sum|median|min|max|minimum|maximum|range|count"
    rf"|(?:rel\.? ?)?st(?:d|andard)?\.? ?dev(?:iation)?|variance|summe|rsd"
    r"|合计|总计|最[大小]值|标准偏?差)"
    r"(?: values?| of \w+| ?\(.*\)| ?%)?[.:：]?\s*",
    re.IGNORECASE,
)
_NOTICE = "means, totals, limits and the like are no samples, and were left out"


def skip_summaries(sheet: Sheet) -> None:
    """By their labels."""
    if not sheet.is_data.any():
        return
    columns = sheet.columns
    names = columns.first("sample") or columns.first("blend") or columns.first("material")
    labelled = _labelled(sheet, names, _SUMMARY)
    for column in columns.named("sampled_at"):
        labelled &= np.isnan(column.cells.numbers)
        labelled[labelled] = [not is_value(text) for text in column.cells.texts[labelled]]
    annotations = _labelled(sheet, names, ANNOTATION)
    if names and not columns.of_group("recipes"):
        labelled |= _spreads_and_counts(sheet, names, labelled)
    labelled[np.argmax(sheet.is_data & ~annotations)] = False
    labelled = (labelled | annotations) & sheet.is_data & ~exported_rows(columns, len(sheet))
    sheet.notice(_NOTICE, labelled)
    sheet.is_data &= ~labelled


def _labelled(sheet: Sheet, names: Column | None, label: re.Pattern[str]) -> Bools:
    """The label stands in the name column, or in any cell of a row that has no name of its own."""
    found = np.zeros(len(sheet), bool)
    unnamed = np.ones(len(sheet), bool)
    continues = np.zeros(len(sheet), bool)
    if names:
        texts = names.cells.texts
        unnamed = ~names.cells.filled
        continues[1:] = (texts[1:] == texts[last_where(~unnamed)[:-1]]) & (label is _SUMMARY)
    for column in sheet.columns.all:
        always = column is names or column in sheet.columns.named("component")
        rows = np.flatnonzero(column.cells.has_text & (always | unnamed | continues))
        is_label_column = always or column.position == 0
        if not is_label_column and label is not _SUMMARY:
            continue
        pattern = label if is_label_column else re.compile(rf"(?i){_MEAN}\.?|totals?|sd")
        found[rows] |= _matching(column.cells.texts[rows], pattern)
    return found


def _spreads_and_counts(sheet: Sheet, names: Column, summaries: Bools) -> Bools:
    """A spread is much smaller than the values above it, and a count is at most their number."""
    positions = [column.position for column in sheet.columns.numeric()]

    def numbers(index: int) -> Floats:
        cells = sheet.layout.body[index][positions].as_text()
        plain = [re.sub(r"[^0-9.]", "", text.replace(",", ".")) for text in cells]
        return np.nan_to_num(pd.to_numeric(np.array(plain, object), errors="coerce").astype(float))

    found = _matching(names.cells.texts, _INITIALS)
    above = last_where(sheet.is_data & ~summaries & ~found)
    for index in np.flatnonzero(found).tolist():
        own = numbers(index)
        if names.cells.texts[index].strip().casefold().startswith("n"):
            found[index] = ((own % 1 == 0) & (own <= index)).all()
        else:
            found[index] = own.sum() <= numbers(above[index]).sum() / 2
    return found


def _matching(texts: Objects, label: re.Pattern[str]) -> Bools:
    cells = texts.tolist()
    # A name that ends in a digit is the usual case, and no label.
    labels = {text for text in cells if text[-1:] not in "0123456789"}
    labels = set(filter(label.fullmatch, labels))
    return (
        np.array([text in labels for text in cells], bool) if labels else np.zeros(len(cells), bool)
    )


def skip_last_mean(sheet: Sheet, numbers: Mapping[Column, Numbers]) -> None:
    """A last row with no name, or one like "March average", that is the mean of the others."""
    rows, names = np.flatnonzero(sheet.is_data), sheet.columns.first("sample")
    if names is None or len(rows) < 3 or sheet.bad[rows[-1]]:
        return
    (name,) = names.cells[rows[-1:]].as_text()
    if name and not re.search(rf"(?i)\b{_MEAN}\b", name):
        return
    if exported_rows(sheet.columns, len(sheet)).any() or names.cells.filled[rows[:-1]].sum() < 2:
        return
    means = 0
    for found in numbers.values():
        last, others = found.values[rows[-1]], found.values[rows[:-1]]
        others = others[~np.isnan(others)]
        if np.isnan(last) or not len(others):
            continue
        rounding = 0.51 * 10.0 ** -len(f"{last:.6f}".rstrip("0").partition(".")[2])
        if abs(last - others.mean()) > rounding:
            return
        means += bool(np.ptp(others) > 0)
    if means >= 2 or (means and name):
        is_last = np.arange(len(sheet)) == rows[-1]
        sheet.notice(_NOTICE, is_last)
        sheet.is_data &= ~is_last
