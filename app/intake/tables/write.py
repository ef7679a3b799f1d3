"""Tables as CSV and xlsx files: any frame, measurements that import again, and blank templates."""

import csv
import datetime as dt
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from app.errors import NotFoundError, RefusedError
from app.intake.formats.grid import number_text, unambiguous_text
from app.intake.formats.spreadsheet_text import as_spreadsheet_text, from_spreadsheet_text
from app.intake.formats.xlsx_outline import XLSX_ROWS
from app.intake.records import COLUMNS
from app.vocabulary import (
    ATMOSPHERES,
    FLUXES,
    FUEL_VALUES,
    MELTING_POINTS,
    MOISTURE_BASES,
    OXIDES,
    RECIPE_BASES,
)

_LABEL = ("sample", "material", "sampled_at", "source")
TEMPLATES = {
    "ash": (*_LABEL, *OXIDES, *FLUXES, "Cl", "LOI"),
    "fuel": (*_LABEL, "moisture_basis", *FUEL_VALUES),
    "melting": (*_LABEL, "atmosphere", *MELTING_POINTS),
    "viscosity": (*_LABEL, *COLUMNS["viscosity"][1:-1], "tcv_c"),
    "recipes": COLUMNS["recipes"],
}
_CHOICES = {"atmosphere": ATMOSPHERES, "moisture_basis": MOISTURE_BASES, "basis": RECIPE_BASES}
_NAME_COLUMNS = ("sample", "material", "source", "blend", "component")
_ROWS_AT_A_TIME = 20_000
_RECORDS = {"samples": "sample", "recipes": "recipe"}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_csv(frame: pd.DataFrame) -> bytes:
    """Return UTF-8 with a byte-order mark, without which Excel garbles accents."""
    return _csv(list(map(str, frame.columns)), [(column for _, column in frame.items())])


def _csv(headers: list[str], blocks: Iterable[Iterable[pd.Series]]) -> bytes:
    """Each block is some rows, given by their columns."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_csv_cell, headers))
    for columns in blocks:
        writer.writerows(zip(*map(_csv_cells, columns), strict=True))
    return text.getvalue().encode("utf-8-sig", "replace")


def _csv_cells(column: pd.Series) -> list[Any]:
    """Most cells of a table of all measurements are empty, and those cost nothing."""
    cells, given = np.full(len(column), None), column.notna().to_numpy()
    cells[given] = np.fromiter(map(_csv_cell, column[given].tolist()), object)
    return cells.tolist()


def write_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return a workbook. Times are ISO 8601 text, since a cell cannot hold a time zone."""
    return _saved(_workbook(sheets))


def measurements_csv(groups: Mapping[str, pd.DataFrame]) -> bytes:
    """Return one table with a row for each record, which `read_table` reads back."""
    frames = _as_typed(groups).values()
    headers = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    blocks = (
        frame[start : start + _ROWS_AT_A_TIME].reindex(columns=headers)
        for frame in frames
        for start in range(0, len(frame), _ROWS_AT_A_TIME)
    )
    return _csv(headers, ((column for _, column in block.items()) for block in blocks))


def measurements_xlsx(groups: Mapping[str, pd.DataFrame]) -> bytes:
    """Return a workbook with a sheet for each group, which `read_table` reads back."""
    return write_xlsx(_as_typed(groups))


def template_csv(group: str) -> bytes:
    """Return a group's clean headers."""
    if group not in TEMPLATES:
        raise NotFoundError(f'There is no template "{group}". Choose from {", ".join(TEMPLATES)}.')
    return write_csv(pd.DataFrame(columns=list(TEMPLATES[group])))


def template_xlsx() -> bytes:
    """Return a sheet for each group, with lists to choose from and names that keep 007."""
    from openpyxl import Workbook
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    book.remove(book.active)
    for group, headers in TEMPLATES.items():
        sheet = book.create_sheet(group)
        sheet.append(headers)
        sheet.freeze_panes = "A2"
        for cell in sheet[1]:
            letter = cell.column_letter
            sheet.column_dimensions[letter].width = _width(cell.value)
            if cell.value in _NAME_COLUMNS:
                sheet.column_dimensions[letter].number_format = "@"
            if cell.value in _CHOICES:
                choices = DataValidation("list", formula1=f'"{",".join(_CHOICES[cell.value])}"')
                choices.add(f"{letter}2:{letter}{XLSX_ROWS}")
                sheet.add_data_validation(choices)
    return _saved(book)


def _as_typed(groups: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Each group as a lab would type it. `record` tells the reader to take each row as it is."""
    typed = {}
    for group, names in COLUMNS.items():
        frame = groups[group] if group in groups else pd.DataFrame()
        if frame.empty and group != "samples":
            continue
        frame = frame.reindex(
            columns=[*names, *frame.columns.intersection(["review"])]
        ).reset_index(drop=True)
        if group == "samples":
            frame["simulated"] = frame["simulated"].map({True: "yes"})
        if group == "ash":
            others = pd.DataFrame(list(map(_from_json, frame.pop("other_oxides"))), frame.index)
            frame = frame.join(others)
        if "marks" in frame:
            marks = frame.pop("marks").dropna()
            frame = _marked(frame, ((row, _from_json(text)) for row, text in marks.items()))
        if group == "melting":
            over = {name: frame.pop(name.replace("_c", "_over")) for name in MELTING_POINTS}
            frame = _marked(
                frame,
                ((row, {name: ">"}) for name in over for row in frame.index[over[name].eq(True)]),
            )
        frame.insert(0, "record", _RECORDS.get(group, group))
        typed[group] = frame
    return typed


def _from_json(text: object) -> dict[str, Any]:
    return json.loads(text) if isinstance(text, str) else {}


def _marked(frame: pd.DataFrame, marks: Iterable[tuple[Any, Mapping[str, str]]]) -> pd.DataFrame:
    cells = {name: column.to_numpy(object, copy=True) for name, column in frame.items()}
    for row, by_name in marks:
        for name, mark in by_name.items():
            value = unambiguous_text(float(cells[name][row]))
            cells[name][row] = mark if mark == "n.d." else f"{mark}{value}"
    return pd.DataFrame(cells, dtype=object)


def _rows(frame: pd.DataFrame) -> Iterator[Iterable[Any]]:
    yield map(str, frame.columns)
    columns = [
        column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items()
    ]
    yield from zip(*columns, strict=True)


def _plain(value: Any) -> str | float | None:
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float) and math.isinf(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    return value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)


def _csv_cell(value: Any) -> str | float | None:
    value = value if type(value) in (float, str) else _plain(value)
    if isinstance(value, float):
        return number_text(value)
    return as_spreadsheet_text(value) if isinstance(value, str) else value


def _workbook(sheets: Mapping[str, pd.DataFrame]) -> Any:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    if any(len(frame) >= XLSX_ROWS for frame in sheets.values()):
        raise RefusedError(f"An xlsx sheet holds {XLSX_ROWS:,} rows, and there are more. Use CSV.")
    book = Workbook(write_only=True)
    for title, frame in sheets.items():
        sheet = book.create_sheet(re.sub(r"[\\/?*\[\]:]", " ", title)[:31])
        sheet.freeze_panes = "A2"
        for number, header in enumerate(frame.columns, start=1):
            sheet.column_dimensions[get_column_letter(number)].width = _width(str(header))
        for row in _rows(frame):
            sheet.append([_xlsx_cell(sheet, value) for value in row])
    return book


def _xlsx_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    value = _plain(value)
    if isinstance(value, float) and float(f"{value:.16g}") != value:
        # openpyxl writes 16 digits, and some numbers need 17.
        cell = WriteOnlyCell(sheet, repr(value))
        cell.data_type = "n"
        return cell
    if not isinstance(value, str):
        return value
    text = _NOT_IN_XML.sub("", value)
    if text[:1].isalnum():
        return text
    # The reader takes a guarding apostrophe off, so text that looks guarded gets one more.
    cell = WriteOnlyCell(sheet, text if from_spreadsheet_text(text) == text else f"'{text}")
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def _width(header: str) -> int:
    return (
        26 if header in (*_NAME_COLUMNS, "sampled_at", "valid_from") else max(10, len(header) + 2)
    )


def _saved(book: Any) -> bytes:
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
