"""Find the table of readings in a TG export, whatever stands before, within and after it."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.numbers import decimal_marks_shown, read_number
from app.intake.tg.columns import NAMES_TEMPERATURE, Layout, layout_of, name_in
from app.notices import Message

_SPACES = " "
_DELIMITERS = ("\t", ";", ",", "|", _SPACES)
_HEADER_ROWS = 3
_MOST_HEADERS_TRIED = 200
_LONGEST_HEADER = 2000
_LONGEST_INTERRUPTION = 30
"""More lines of text than this are a report after the table, not a step's title within it."""
_MOST_UNREAD_ROWS = 5
"""A few rows at the end may be cut off or hold totals. More would shorten the run unnoticed."""
_NUMBER = re.compile(r"""(?:^|(?<=[\s,;|"']))[-+−]?\.?\d[\d.]*(?:[eE][-+]?\d+)?%?(?=$|[\s,;|"])""")
_DIGITS_ONLY = re.compile(r"[-+]?[\d.,]*\d[\d.,]*")
_MANGLED = re.compile(r"[-+]?\d+([.,])\d+(?:\1\d+)+")
_CLOCK = re.compile(r"(?:\d[\d./-]{5,9}[ T])?(\d{1,3}):(\d\d):(\d\d(?:[.,]\d+)?)")
_MISSING = {"", "-", "--", "---", "—", "–", "na", "n/a", "#n/a", "n.a.", "null", "none"}
# TA's Universal Analysis lists its columns one to a line, above the table.
_SIGNAL = re.compile(r'"?Sig\d+"?[\t,; ]+"?([^\t,;"]+)')
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_MOST_RUNS = 50
_ROWS_SAMPLED = 400

_NO_HEADERS = (
    "No rows of numbers under a temperature and a mass header were found. Export the TG curve with"
    " its headers, or head the columns temperature_c, time_s and mass_pct. If the headers are not"
    " in Latin letters, name the file's encoding"
)
NO_TABLE = Message(
    "no_tg_table", f"{_NO_HEADERS} with --encoding.", page=f'{_NO_HEADERS} under "Encoding".'
)


@dataclass
class TgTable:
    """A table as the file has it: NaN where a cell is empty."""

    layout: Layout
    rows: list[list[float]] = field(default_factory=list)
    """In the order of `layout.columns`."""
    line_numbers: list[int] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    """The file's other lines of text, which may state the mass, the programme and the gas."""
    name: str = ""
    """What tells this run from those beside it."""


@dataclass(frozen=True)
class _Start:
    line: int
    """The index of the first row of numbers."""
    delimiter: str
    layout: Layout


def has_table(lines: list[str]) -> bool:
    """Return whether rows of numbers stand under a TG table's headers."""
    return next(_starts(lines, 0), None) is not None


def read_tables(lines: list[str]) -> list[TgTable]:
    """Read the table, once for each of the runs that stand side by side in it."""
    start = next(_starts(lines, 0), None)
    if all(map(_is_blank, lines)):
        raise RefusedError("The file is empty. Export the run again.")
    if start is None:
        raise RefusedError(NO_TABLE())
    if start.layout.mass.per:
        start = next((each for each in _starts(lines, 0) if not each.layout.mass.per), start)
    size_limits.check_table_size(len(lines), len(start.layout.headers))
    _check_columns(start, _cells(lines[start.line], start.delimiter))
    runs = [start.layout, *start.layout.other_runs]
    tables = [_read_table(lines, replace(start, layout=layout), n) for n, layout in enumerate(runs)]
    if len(runs) > 1:
        _tell_apart(tables, lines[: start.line], start.delimiter)
    return tables


def _tell_apart(tables: list[TgTable], above: list[str], delimiter: str) -> None:
    """Give each run the text that stands over its own columns, and its name from that."""
    rows = [_cells(line, delimiter) for line in above if not _is_blank(line)]
    starts = [0]
    for left, right in pairwise(table.layout for table in tables):
        starts.append(min(c.index for c in right.columns if c.index > left.mass.index))
    names: list[list[str]] = [[] for _ in tables]
    for table in tables:
        table.before = table.before[len(above) :]
        table.layout = replace(table.layout, other_temperatures=())
    for n, row in enumerate(rows):
        blocks = [row[start:end] for start, end in pairwise([*starts, None])]
        is_shared = not all("".join(block).strip() for block in blocks)
        for table, block, name in zip(tables, blocks, names, strict=True):
            shares_axis = table.layout.temperature.index < starts[1] and table is not tables[0]
            table.before.append("\t".join(row if is_shared else row[:shares_axis] + block))
            if not is_shared and n >= len(rows) - _HEADER_ROWS:
                own = (
                    row[table.layout.mass.index :][:1]
                    if tables[1].layout.temperature.index < starts[1]
                    else block
                )
                name.append(next(filter(None, map(name_in, own)), ""))
    telling = next(
        (row for row in zip(*names, strict=True) if len({*row} - {""}) == len(row)), None
    )
    for n, table in enumerate(tables):
        table.name = telling[n] if telling else str(n + 1)


def _read_table(lines: list[str], first: _Start, nth_run: int) -> TgTable:
    layout, first_row = first.layout, _cells(lines[first.line], first.delimiter)
    if layout.time and _CLOCK.fullmatch(first_row[layout.time.index].strip()):
        layout = replace(layout, time=replace(layout.time, unit="s"))
    readings = TgTable(layout, before=lines[: first.line])
    # A column such as "atmosphere" states a condition as a line above the table would.
    readings.before += [
        f"{header}: {cell}"
        for header, cell in zip(layout.headers, first_row, strict=False)
        if re.fullmatch(r"atmosphere|gas|heating.rate.*", header.strip(), re.IGNORECASE)
    ]
    start: _Start | None = first
    while start:
        end = _read_rows(lines, start, readings)
        following = (
            replace(each, layout=run)
            for each in _starts(lines, end)
            for run in (each.layout, *each.layout.other_runs)[nth_run : nth_run + 1]
            if _alike(run, first.layout)
        )
        start = next(following, None)
    readings.after = [line for line in lines[end : end + 200] if line.strip()]
    return readings


def _alike(one: Layout, other: Layout) -> bool:
    first, second = ([(c.header, c.unit) for c in each.columns] for each in (one, other))
    return first == second


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' in line and len(line) < _LONGEST_HEADER:
        line = line.strip() if delimiter == _SPACES else line
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line.split(None if delimiter == _SPACES else delimiter)


def _is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"-=_')


def _starts(lines: list[str], first: int) -> Iterator[_Start]:
    """Each row of numbers that stands under a TG table's headers."""
    above: list[str] = []
    signals: list[str] = []
    tried, since_temperature = 0, math.inf
    for index in range(first, len(lines)):
        line = lines[index][:_LONGEST_HEADER]
        if _is_blank(line):
            continue
        if signal := _SIGNAL.match(line):
            signals.append(signal[1])
        listed = signals if above and "StartOfData" in above[-1] else []
        if listed or since_temperature < _HEADER_ROWS:
            if len(_NUMBER.findall(line)) >= 2 and (found := _header(above, listed, line)):
                yield _Start(index, *found)
                since_temperature = math.inf
            tried += 1
            if tried > _MOST_HEADERS_TRIED:
                return
        since_temperature = 0 if NAMES_TEMPERATURE.search(line) else since_temperature + 1
        above = [*above[1 - _HEADER_ROWS :], line]


def _header(above: list[str], listed: list[str], row: str) -> tuple[str, Layout] | None:
    """The reading of the lines above a row that names the most, and leaves the least in doubt."""
    found = []
    for delimiter in _DELIMITERS:
        cells = _cells(row, delimiter)
        stacks = [_stacked(above[-n:], delimiter) for n in range(1, len(above) + 1)]
        for headers in [listed] if listed else stacks:
            layout = layout_of(headers) if len(cells) > 1 else None
            if (
                layout
                and max(column.index for column in layout.columns) < len(cells)
                and (delimiter != _SPACES or len(cells) == len(headers))
                and _has_readings(cells, [column.index for column in layout.columns])
            ):
                found.append((delimiter, layout))
    return min(found, key=lambda each: each[1].ambiguity, default=None)


def _stacked(rows: list[str], delimiter: str) -> list[str]:
    """Join headers that run over several lines, such as names over units."""
    if delimiter != _SPACES:
        split = [_cells(row, delimiter) for row in rows]
    else:
        split = [_spaced_headers(row.strip("# ")) for row in rows]
        # Mettler's first column, the index, has no unit under it.
        split = [[""] * (max(map(len, split)) - len(cells)) + cells for cells in split]
    return [" ".join(parts).strip() for parts in zip_longest(*split, fillvalue="")]


def _spaced_headers(row: str) -> list[str]:
    if "  " in row:
        return re.split(r" {2,}", row)
    return row.split() if row.startswith(("(", "[")) else re.split(r" (?![(\[])", row)


def _check_columns(start: _Start, first_row: list[str]) -> None:
    layout = start.layout
    if len(layout.other_runs) >= _MOST_RUNS:
        raise RefusedError(
            f"The table has more than {_MOST_RUNS} runs. Split it into several files."
        )
    if start.delimiter == "," and any(map(str.strip, first_row[len(layout.headers) :])):
        raise RefusedError(
            f"Line {start.line + 1} has more cells than there are headers, as when commas both"
            " separate the columns and mark the decimals. Export with semicolons or tabs."
        )


def _read_rows(lines: list[str], start: _Start, readings: TgTable) -> int:
    """Add rows until the table ends or a new header starts. Gives the line after the last row."""
    delimiter, indices = start.delimiter, [column.index for column in start.layout.columns]
    width = len(_cells(lines[start.line], delimiter))
    marks = _decimal_marks(lines[start.line :], delimiter, indices)
    end, interruption, unread = start.line + 1, 0, 0
    damaged: RefusedError | None = None
    for index in range(start.line, len(lines)):
        cells = _cells(lines[index], delimiter)
        # With spaces between columns, an empty cell would shift the rest.
        fits = len(cells) == width or not (interruption or delimiter == _SPACES)
        row = _row(cells, indices, marks) if fits else None
        if row is not None:
            if damaged:
                raise damaged
            readings.rows.append(row)
            readings.line_numbers.append(index + 1)
            end, interruption, unread = index + 1, 0, 0
        elif not _is_blank(lines[index]):
            if not interruption and len(cells) == width:
                damaged = _damage(index, cells, start.layout)
            unread += unread == interruption and _has_readings(cells, indices)
            if unread > _MOST_UNREAD_ROWS:
                raise damaged or RefusedError(
                    f"From line {end + 1} on, the rows do not have the {width} cells of the rows"
                    " before. Export the run again, with tabs or semicolons between the columns."
                )
            interruption += 1
            is_header = len(cells) >= width - 1 and not _NUMBER.search(lines[index])
            if interruption > _LONGEST_INTERRUPTION or (
                is_header and NAMES_TEMPERATURE.search(lines[index])
            ):
                break
    if damaged and not readings.rows:
        raise damaged
    return end


def _has_readings(cells: list[str], indices: list[int]) -> bool:
    return sum(bool(_NUMBER.match(cells[i].strip())) for i in indices if i < len(cells)) >= 2


def _decimal_marks(lines: list[str], delimiter: str, indices: list[int]) -> list[str]:
    """For each column: the mark that its cells show, or else the table's, or the first row's."""
    sampled = (_cells(line, delimiter) for line in lines[:: len(lines) // _ROWS_SAMPLED + 1])
    rows = [row for row in sampled if len(row) > max(indices) and _has_readings(row, indices)]
    shown = [decimal_marks_shown(row[index] for row in rows) for index in indices]
    in_table = {mark for marks in shown for mark in marks}
    first = "," if rows and any("," in rows[0][index] for index in indices) else "."
    usual = in_table.pop() if len(in_table) == 1 else first
    return [marks[0] if len(marks) == 1 else usual for marks in shown]


def _row(cells: list[str], indices: list[int], marks: list[str]) -> list[float] | None:
    try:  # Nearly every cell is plain, and `float` is ten times as fast as `_number`.
        return [
            float(cells[index] if mark == "." else cells[index].translate(_SWAPPED_MARKS))
            for index, mark in zip(indices, marks, strict=True)
        ]
    except IndexError:
        return None
    except ValueError:
        pass
    if max(indices) >= len(cells):
        return None
    numbers = [_number(cells[index], mark) for index, mark in zip(indices, marks, strict=True)]
    row = [number for number in numbers if number is not None]
    return row if len(row) == len(indices) and not all(map(math.isnan, row)) else None


def _number(cell: str, decimal_mark: str = ".") -> float | None:
    """NaN for an empty cell, None for one that is no number."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip().lstrip("'")
    if text.casefold() in _MISSING:
        return math.nan
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    if _MANGLED.fullmatch(text):
        return None
    return read_number(text.removesuffix("%"), decimal_mark)


def _damage(index: int, cells: list[str], layout: Layout) -> RefusedError | None:
    """The fault of a line that is a row but for a cell. It counts only if the table goes on."""
    bad = [column for column in layout.columns if _number(cells[column.index]) is None]
    for column in bad:
        if _DIGITS_ONLY.fullmatch(cell := cells[column.index].strip()):
            raise RefusedError(
                f'Line {index + 1}, "{column.header}": "{cell[:40]}" is not a number. A'
                " spreadsheet has mangled it by taking the decimal point for a thousands"
                " separator, so the true values are lost. Export the run from the instrument again."
            )
    if not bad or not any(_NUMBER.match(cells[column.index].strip()) for column in layout.columns):
        return None
    return RefusedError(
        f'Line {index + 1}, "{bad[0].header}": "{cells[bad[0].index].strip()[:40]}" is not a'
        " number. Correct the cell, or delete the line."
    )
