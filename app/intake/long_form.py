"""A LIMS or XRF report with a row for each result, as a table with a row for each sample."""

import re

import numpy as np
import pandas as pd

from app.arrays import Ints
from app.intake import limits
from app.intake.fills import last_where
from app.intake.finder import HEAD_ROWS, HeaderFinder
from app.intake.grid import Cells, Grid, Objects
from app.intake.headers import key_of
from app.intake.layout import UNIT_LABEL, Heading, Layout, titles_of
from app.intake.side_columns import holds_signs, with_signs

_RESULT = re.compile(
    r"(?i)(?:(?:reported|final|numeric|measured|test)[ _]?)?"
    r"(?:result|value|conc\.?|concentration|ergebnis|messwert|检测结果|结果|测定值)"
    r"(?:[ _]?value)?(?P<unit> ?[(\[].*| ?(?:wt|mass)? ?%)?"
)
_SAMPLE = re.compile(r"id|name|.*sample.*")


def from_long_form(grid: Grid, finder: HeaderFinder) -> Layout | None:
    """None unless a row of headers has one column of results, and one that names their kinds."""
    for index, row in enumerate(grid.cells.texts[:HEAD_ROWS]):
        results = [n for n, header in enumerate(row) if header and _RESULT.fullmatch(header)]
        meanings = [finder.meaning(header) for header in row] if len(results) == 1 else []
        if not meanings or any(m and m.name in ("blend", "viscosity_pa_s") for m in meanings):
            continue
        sure = {m.name for m in meanings if m and m.quantity.dimension and not m.doubtful}
        body = grid.cells[index + 1 :]
        known = [finder.measured(labels) for labels in body.texts[: 5 * HEAD_ROWS].T]
        if sure <= {"temperature_c"} and max(known):
            return _widened(grid, index, int(np.argmax(known)), results[0], finder)
    return None


def _widened(grid: Grid, header_row: int, kind: int, result: int, finder: HeaderFinder) -> Layout:
    headers = list(grid.cells.texts[header_row])
    body = grid.cells[header_row + 1 :]
    is_result = body[:, kind].has_text & (body.texts[:, kind] != headers[kind])
    body, rows = body[is_result], np.flatnonzero(is_result) + header_row + 2
    values, others = body[:, result], [n for n in range(len(headers)) if n not in (kind, result)]
    stated = _RESULT.fullmatch(headers[result])
    unit = np.full(len(rows), stated and stated["unit"] and stated["unit"].strip(), dtype=object)
    for position in others:
        if UNIT_LABEL.fullmatch(headers[position].casefold().removeprefix("result").strip(" _")):
            unit = np.where(body[:, position].has_text, body.texts[:, position], unit)
        elif holds_signs(body[:, position]):
            values = with_signs(values, body[:, position])
    labels, label_list = pd.factorize(
        np.fromiter(zip(body.texts[:, kind], unit, strict=True), object, len(rows))
    )
    keys, riders = _identity_columns(headers, others, kind, finder)
    about = {n: body[:, n].as_text() for n in sorted(keys + riders)}
    is_named = np.logical_or.reduce(
        [
            np.zeros(len(rows), bool),
            *(body[:, n].filled for n in keys if _names(headers[n], finder)),
        ]
    )
    about = {n: cells[last_where(is_named | cells.astype(bool))] for n, cells in about.items()}
    record = _records([about[n] for n in keys], labels)

    first = np.unique(record, return_index=True)[1]
    shape = len(first), len(about) + len(label_list)
    limits.check_table_size(*shape)
    wide = Cells(np.full(shape, np.nan), np.full(shape, "", dtype=object))
    cell_rows = np.zeros(shape, np.intp)
    for position, cells in enumerate(about.values()):
        wide.texts[:, position] = cells[first]
    place = record, labels + len(about)
    wide.numbers[place], wide.texts[place], cell_rows[place] = values.numbers, values.texts, rows
    return Layout(
        grid.sheet,
        [Heading(headers[n]) for n in about]
        + [Heading(label, below=below or "") for label, below in label_list],
        wide,
        rows[first],
        titles_of(grid.cells[:header_row].as_text()),
        separator=grid.separator,
        cell_rows=cell_rows,
    )


def _names(header: str, finder: HeaderFinder) -> bool:
    meaning = finder.meaning(header)
    return meaning is None or meaning.name in ("sample", "material")


def _identity_columns(
    headers: list[str], others: list[int], kind: int, finder: HeaderFinder
) -> tuple[list[int], list[int]]:
    """The columns that tell records apart, and those that only go along, as a test's date does."""
    known = {n: meaning for n in others if (meaning := finder.meaning(headers[n]))}
    known = {
        n: meaning
        for n, meaning in known.items()
        if meaning.quantity.group != "recipes" or meaning.name == "basis"
    }
    riders = [
        n for n, meaning in known.items() if meaning.doubtful and meaning.name == "sampled_at"
    ]
    keys = [n for n in known if n not in riders]
    if not any(meaning.name == "sample" for meaning in known.values()):
        unknown = [n for n in others if n not in known]
        named = [n for n in unknown if _SAMPLE.fullmatch(key_of(headers[n]))]
        keys += (named or [n for n in unknown if n < kind and not _is_counter(headers[n])])[:1]
    return keys, riders


def _is_counter(header: str) -> bool:
    return key_of(header) in ("", "no", "nr", "z", "序号", "test", "method", "analysis")


def _records(keys: list[Objects], labels: Ints) -> Ints:
    """A code for each record, in the file's order. A result that comes again is a replicate."""
    frame = pd.DataFrame(dict(enumerate([*keys, labels])))
    frame[len(keys)] = frame.groupby(list(frame.columns), sort=False).cumcount()
    return frame.groupby(list(frame.columns), sort=False).ngroup().to_numpy()
