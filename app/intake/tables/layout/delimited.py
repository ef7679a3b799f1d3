"""Text with any separator to a grid."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from app.arrays import Ints
from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import CellArray, Grid, is_value
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder, Place

_SEPARATORS = ",;\t|"
# ="007" is how a LIMS keeps Excel from reading a name as a number.
_KEPT_AS_TEXT = re.compile(r'(?<![^,;\t|\n])(")?="(?(1)")([\w ./-]*)"(?(1)"")(?![^,;\t|\n])')
_PLAINLY_DECIMAL = re.compile(r"\d+([.,])(?:\d\d?|\d{4,})|0([.,])\d+")


def read_delimited(text: str, finder: HeaderFinder, decimal: str | None) -> Grid:
    """Split text at the separator that exposes the most known headers."""
    text = text.replace("\0", "")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*m", "", text)  # a terminal's colours
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '="' in text:
        text = _KEPT_AS_TEXT.sub(r'"\2"', text)
    text = text.rstrip("\n") + "\n"
    size_limits.check_table_size(text.count("\n"), 1)
    separator, place = _choose_separator(text, finder)
    lengths = _row_lengths(text, separator)
    width = int(lengths.max())
    size_limits.check_table_size(len(lengths), width)

    rows, rest = _split_head(text, separator)
    if separator == " " and (header := _header_without_corner(text, rows)) is not None:
        rows[header].insert(0, "")
        lengths[header] += 1
        place = finder.find(CellArray.of_rows(rows, width))
    cells = CellArray.of_rows(rows, width)
    if rest:
        numeric = finder.numeric_columns(cells, place)
        mark = decimal or _shown_mark(cells.texts[:, numeric].ravel().tolist())
        if mark is None and separator == "," and '"' not in text:
            mark = "."
        # Until a file has shown its decimal mark, 1.234 might be a thousand and more.
        numeric = numeric if mark and mark != separator else []
        if "+" in rest and re.search(rf'[\n" {separator}]\+', "\n" + rest):
            numeric = []  # pandas would read +1500, a point beyond the furnace's range, as 1500.
        cells = _with_rest(cells, rest, separator, numeric, mark if numeric else None)
    return Grid("", cells, separator, lengths)


def _header_without_corner(text: str, rows: list[list[str]]) -> int | None:
    """Where R or pandas prints a table, the headers are indented and the names have none."""
    indents = [len(line) - len(line.lstrip(" ")) for line in islice(_lines(text), len(rows))]
    counts = [sum(map(bool, row)) for row in rows]
    for n in range(len(rows) - 1):
        is_short = counts[n] > 1 and counts[n] + 1 == counts[n + 1] == max(counts[n:])
        if is_short and indents[n] > indents[n + 1] + len(rows[n + 1][0]):
            return None if any(map(is_value, rows[n])) else n
    return None


def _shown_mark(texts: list[str]) -> str | None:
    marks = {found[1] or found[2] for found in map(_PLAINLY_DECIMAL.fullmatch, texts) if found}
    return marks.pop() if len(marks) == 1 else None


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n", text))


def _split_head(text: str, separator: str) -> tuple[list[list[str]], str]:
    """The rows in which the header is sought, and the text after them."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    rows = list(islice(reader, HEAD_ROWS))
    return rows, text[sum(map(len, islice(_lines(text), reader.line_num))) :]


def _choose_separator(text: str, finder: HeaderFinder) -> tuple[str, Place]:
    """The separator that exposes the most known headers."""
    head = "".join(islice(_lines(text), 10 * HEAD_ROWS))

    def tried(separator: str) -> tuple[str, Place]:
        try:
            rows = [row[: size_limits.MAX_COLUMNS] for row in _split_head(head, separator)[0]]
        except csv.Error:
            rows = []
        return separator, finder.find(CellArray.of_rows(rows, max(map(len, rows), default=0)))

    # Spaces would also split a title that names oxides, so they come last.
    present = [separator for separator in _SEPARATORS if separator in head] or [","]
    best = max(map(tried, present), key=lambda t: (t[1].score, head.count(t[0])))
    return best if best[1].score >= 1 else max(best, tried(" "), key=lambda t: t[1].score >= 2)


def _row_lengths(text: str, separator: str) -> Ints:
    if '"' not in text and separator != " ":
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        if np.diff(ends, prepend=0).max() <= csv.field_size_limit():
            separators = np.flatnonzero(data == ord(separator))
            return np.diff(np.searchsorted(separators, ends), prepend=0) + 1
    lengths: list[int] = []
    try:
        # The added empty line is a row of no cells, unless an open quote swallows it.
        for row in csv.reader(_lines(text + "\n"), delimiter=separator, skipinitialspace=True):
            lengths.append(len(row))
    except csv.Error:
        lengths.append(1)
    if lengths[-1]:
        raise RefusedError(
            f'Row {len(lengths)} has a quote (") that is never closed, or a cell of more than'
            f" {csv.field_size_limit():,} characters. Correct that row."
        )
    return np.maximum(lengths[:-1], 1)


def _with_rest(
    head: CellArray, rest: str, separator: str, numeric: list[int], decimal: str | None
) -> CellArray:
    """Add the remaining rows through pandas' C parser, which also reads their plain numbers."""
    start, width = head.texts.shape
    # A first row of full width keeps pandas from judging the width by a short one.
    data = (separator.join(map(str, range(width))) + "\n" + rest).encode(errors="replace")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            decimal=decimal or ".",
            dtype={str(column): object for column in range(width) if column not in numeric},
            keep_default_na=False,
            na_values={str(column): [""] for column in numeric},
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
    shape = start + len(frame), width
    numbers = np.full(shape, np.nan, order="F")
    texts = np.empty(shape, dtype=object, order="F")
    texts.fill("")
    has_text = np.zeros(shape, bool, order="F")
    numbers[:start], texts[:start], has_text[:start] = head.numbers, head.texts, head.has_text
    for column, (_, series) in enumerate(frame.items()):
        if series.dtype.kind in "fiu":
            numbers[start:, column] = series.to_numpy()
            continue
        values = series.to_numpy(object)
        if column in numeric:
            # pandas reads a column in pieces, each as numbers, truth values or text.
            if not all(map({str, float}.__contains__, map(type, values))):
                values = np.array([v if isinstance(v, float) else str(v) for v in values], object)
            cells = CellArray.of(values)
            numbers[start:, column], values = cells.numbers, cells.texts
        texts[start:, column], has_text[start:, column] = values, values.astype(bool)
    return CellArray(numbers, texts, has_text)
