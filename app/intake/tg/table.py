"""Find the table of readings in a TG export, whatever stands before, within and after it."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.tg.columns import NAMES_TEMPERATURE, Layout, layout_of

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
_GROUPED = re.compile(r"[-+]?\d{1,3}([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+|(?<= \d{3}))")
_CLOCK = re.compile(r"(?:\d[\d./-]{5,9}[ T])?(\d{1,3}):(\d\d):(\d\d(?:[.,]\d+)?)")
_MISSING = {"", "-", "--", "---", "—", "–", "na", "n/a", "#n/a", "n.a.", "null", "none"}
# TA's Universal Analysis lists its columns one to a line, above the table.
_SIGNAL = re.compile(r'"?Sig\d+"?[\t,; ]+"?([^\t,;"]+)')


@dataclass
class Readings:
    """A table as the file has it: NaN where a cell is empty."""

    layout: Layout
    rows: list[list[float]] = field(default_factory=list)
    """In the order of `layout.columns`."""
    line_numbers: list[int] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    """The file's other lines of text, which may state the mass, the programme and the gas."""


@dataclass(frozen=True)
class _Start:
    line: int
    """The index of the first row of numbers."""
    delimiter: str
    layout: Layout


def has_table(lines: list[str]) -> bool:
    return next(_starts(lines, 0), None) is not None


def read_table(lines: list[str]) -> Readings:
    start = next(_starts(lines, 0), None)
    if all(map(_is_blank, lines)):
        raise RefusedError("The file is empty. Export the run again.")
    if start is None:
        raise RefusedError(
            "No rows of numbers under a temperature and a mass header were found. Export the TG"
            " curve with its headers, or head the columns temperature_c, time_s and mass_pct. If"
            " the headers are not in Latin letters, name the file's encoding with --encoding."
        )
    layout = first = start.layout
    size_limits.check_table_size(len(lines), len(layout.headers))
    first_row = _cells(lines[start.line], start.delimiter)
    _check_columns(start, first_row)
    if layout.time and _CLOCK.fullmatch(first_row[layout.time.index].strip()):
        layout = replace(layout, time=replace(layout.time, unit="s"))
    readings = Readings(layout, before=lines[: start.line])
    # A column such as "atmosphere" states a condition as a line above the table would.
    readings.before += [
        f"{header}: {cell}"
        for header, cell in zip(layout.headers, first_row, strict=False)
        if re.fullmatch(r"atmosphere|gas|heating.rate.*", header.strip(), re.IGNORECASE)
    ]
    while start:
        end = _read_rows(lines, start, readings)
        following = (each for each in _starts(lines, end) if _alike(each.layout, first))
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
    return min(found, key=lambda each: each[1].doubts, default=None)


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
    if layout.other_masses:
        names = ", ".join(f'"{c.header}"' for c in (layout.mass, *layout.other_masses[:5]))
        raise RefusedError(
            f"The table has more than one curve ({names}). Save each run in a file of its own."
        )
    if start.delimiter == "," and any(map(str.strip, first_row[len(layout.headers) :])):
        raise RefusedError(
            f"Line {start.line + 1} has more cells than there are headers, as when commas both"
            " separate the columns and mark the decimals. Export with semicolons or tabs."
        )


def _read_rows(lines: list[str], start: _Start, readings: Readings) -> int:
    """Add rows until the table ends or a new header starts. Gives the line after the last row."""
    delimiter, indices = start.delimiter, [column.index for column in start.layout.columns]
    width = len(_cells(lines[start.line], delimiter))
    end, interruption, unread = start.line + 1, 0, 0
    damaged: RefusedError | None = None
    for index in range(start.line, len(lines)):
        cells = _cells(lines[index], delimiter)
        # With spaces between columns, an empty cell would shift the rest.
        fits = len(cells) == width or not (interruption or delimiter == _SPACES)
        row = _row(cells, indices) if fits else None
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


def _row(cells: list[str], indices: list[int]) -> list[float] | None:
    try:
        return [float(cells[index].replace(",", ".")) for index in indices]
    except IndexError:
        return None
    except ValueError:
        pass
    if max(indices) >= len(cells):
        return None
    numbers = [_number(cells[index]) for index in indices]
    row = [number for number in numbers if number is not None]
    return row if len(row) == len(indices) and not all(map(math.isnan, row)) else None


def _number(cell: str) -> float | None:
    """NaN for an empty cell, None for one that is no number."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip().lstrip("'")
    if text.casefold() in _MISSING:
        return math.nan
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    text = text.removesuffix("%").strip()
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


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
