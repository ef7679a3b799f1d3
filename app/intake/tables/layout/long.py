"""A LIMS or XRF report with a row for each result, as a table with a row for each sample."""

import re
from typing import Any

import numpy as np
import pandas as pd

from app.intake import size_limits
from app.intake.formats.grid import Cells, Grid, Objects, first_of_each, last_where
from app.intake.names import tidy_text
from app.intake.tables.columns.qualifiers import UNIT_HEADER, holds_signs, with_signs
from app.intake.tables.headers.parse import key_of
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.wide import Heading, Layout, refuse_spills, titles_of

_RESULT = re.compile(
    r"(?i)(?:(?:reported|final|numeric|measured|test)[ _]?)?"
    r"(?:result|value|conc\.?|concentration|ergebnis|messwert|检测结果|结果|测定值)"
    r"(?:[ _]?value)?(?P<unit> ?[(\[].*| ?(?:wt|mass)? ?%)?"
)
_SAMPLE = re.compile(r"id|name|.*sample.*")
_NO_NAME = re.compile(r"|no|nr|z|序号|test|method|analysis|units?")
_PLANT_UNIT = re.compile(r"(?:plant|process|boiler|business)unit")


def from_long_form(grid: Grid, finder: HeaderFinder) -> Layout | None:
    """None unless a row of headers has one column of results, and one that names their kinds."""
    for index, row in enumerate(grid.cells.texts[:HEAD_ROWS]):
        results = [n for n, header in enumerate(row) if header and _RESULT.fullmatch(header)]
        meanings = [finder.meaning(header) for header in row] if len(results) == 1 else []
        if not meanings or any(m and m.name in ("blend", "viscosity_pa_s") for m in meanings):
            continue
        sure = {m.name for m in meanings if m and m.quantity.dimension and not m.doubtful}
        body = grid.cells[index + 1 :]
        known = [
            0 if meaning and meaning.name in ("sample", "material") else finder.measured(labels)
            for meaning, labels in zip(meanings, body.texts[: 5 * HEAD_ROWS].T, strict=True)
        ]
        if sure <= {"temperature_c"} and max(known):
            return _widened(grid, index, int(np.argmax(known)), results[0], finder)
    return None


def _widened(grid: Grid, header_row: int, kind: int, result: int, finder: HeaderFinder) -> Layout:
    refuse_spills(grid, header_row)
    headers = list(grid.cells.texts[header_row])
    body = grid.cells[header_row + 1 :]
    is_result = body[:, kind].has_text & (body.texts[:, kind] != headers[kind])
    body, rows = body[is_result], np.flatnonzero(is_result) + header_row + 2
    others = {n: header for n, header in enumerate(headers) if n not in (kind, result)}
    values, unit = _results(body, result, headers[result], others)
    labels, label_list = pd.factorize(
        np.fromiter(zip(_cleaned(body[:, kind]), unit, strict=True), object, len(rows))
    )
    roles = _roles(others, kind, finder)
    about = {position: _cleaned(body[:, position]) for position in roles}
    is_named = np.zeros(len(rows), bool)
    for position in (n for n, role in roles.items() if role == "name"):
        is_named |= about[position].astype(bool)
    about = {n: cells[last_where(is_named | cells.astype(bool))] for n, cells in about.items()}
    keys = [about[n] for n, role in roles.items() if role != "remark"]
    # A result that comes again is a replicate, and starts a record of its own.
    replicate = _grouped([*keys, labels]).cumcount().to_numpy()
    record = _grouped([*keys, replicate]).ngroup().to_numpy()
    names = [about[n] for n, role in roles.items() if role == "name"]
    analysis = _grouped([*names, replicate]).ngroup().to_numpy()
    for position in (n for n, role in roles.items() if role == "remark"):
        cells = about[position]
        about[position] = cells[first_of_each(analysis, cells.astype(bool))]

    first = np.unique(record, return_index=True)[1]
    shape = len(first), len(about) + len(label_list)
    size_limits.check_table_size(*shape)
    wide = Cells(np.full(shape, np.nan), np.full(shape, "", dtype=object))
    cell_rows = np.zeros(shape, np.intp)
    for position, cells in enumerate(about.values()):
        wide.texts[:, position] = cells[first]
    place = record, labels + len(about)
    wide.numbers[place], wide.texts[place], cell_rows[place] = values.numbers, values.texts, rows
    return Layout(
        grid.sheet,
        [Heading(headers[n]) for n in about]
        + [Heading(label, below=below) for label, below in label_list],
        wide,
        rows[first],
        titles_of(grid.cells[:header_row].as_text()),
        separator=grid.separator,
        cell_rows=cell_rows,
    )


def _cleaned(cells: Cells) -> Objects:
    codes, distinct = pd.factorize(cells.as_text())
    return np.array([tidy_text(text) for text in distinct], dtype=object)[codes]


def _results(
    body: Cells, result: int, header: str, others: dict[int, str]
) -> tuple[Cells, Objects]:
    """The values with any < or > from another column, and the unit of each."""
    stated = _RESULT.fullmatch(header)
    assert stated is not None
    values = body[:, result]
    unit = np.full(len(body.texts), (stated["unit"] or "").strip(" ()[]"), dtype=object)
    for position, other in others.items():
        cells = body[:, position]
        if UNIT_HEADER.fullmatch(key_of(other)) and not _PLANT_UNIT.fullmatch(key_of(other)):
            unit = np.where(cells.has_text, _cleaned(cells), unit)
        elif holds_signs(cells):
            values = with_signs(values, cells)
    return values, unit


def _roles(headers: dict[int, str], kind: int, finder: HeaderFinder) -> dict[int, str]:
    """The columns to keep. A "name" or "condition" tells records apart, and a "remark" does not:
    a LIMS dates each result of one analysis on its own."""
    known = {
        position: meaning.name
        for position, header in headers.items()
        if (meaning := finder.meaning(header)) and meaning.name not in ("component", "share_pct")
    }
    if "sample" not in known.values():
        unknown = {n: key_of(header) for n, header in headers.items() if n not in known}
        named = [n for n, key in unknown.items() if _SAMPLE.fullmatch(key)]
        first = [n for n, key in unknown.items() if n < kind and not _NO_NAME.fullmatch(key)]
        known |= dict.fromkeys((named or first)[:1], "sample")
    remarks = {"source", *(("sampled_at", "time") if "sample" in known.values() else ())}
    return {
        n: "name"
        if name in ("sample", "material")
        else "remark"
        if name in remarks
        else "condition"
        for n, name in sorted(known.items())
    }


def _grouped(keys: list[Any]) -> Any:
    frame = pd.DataFrame(dict(enumerate(keys)))
    return frame.groupby(list(frame.columns), sort=False)
