"""A LIMS or XRF report with a row for each result, as a table with a row for each sample."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.intake import size_limits
from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import CellArray, Grid, Objects, first_of_each, is_value, last_where
from app.intake.names import tidy_text
from app.intake.tables.columns.qualifiers import UNIT_HEADER
from app.intake.tables.headers.parse import (
    Meaning,
    condition_key,
    is_unit,
    key_of,
    qualified,
    read_header,
    words_of,
)
from app.intake.tables.headers.title_hints import TitleHints, is_section_heading
from app.intake.tables.layout.flags import heads_flags, signs_in, with_signs
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.labels import FOOTNOTE_SIGN, NOTE_START, RESULT
from app.intake.tables.layout.note_wording import check_is_note
from app.intake.tables.layout.titles import titles_of, used_cells
from app.intake.tables.layout.wide import Heading, TableLayout, refuse_spills

# An electron microscope lists each element's own share beside that of its oxide.
_OF_COMPOUND = re.compile(r"(?i)(?:compd|compound|oxide)\.? ?(?:wt ?)?\(?%\)?")
_SAMPLE = re.compile(r"id|name|.*sample.*")
_NO_NAME = re.compile(
    r"|no|nr|z|序号|test|method|analysis|units?|calibration.*|status|line|symbol|formula"
    r"|.*pct|element|analyte|compound|component"
)
_PLANT_UNIT = re.compile(r"(?:plant|process|boiler|business)unit")


def from_long_form(grid: Grid, finder: HeaderFinder) -> TableLayout | None:
    """Gather a column of results and a column of their kinds into samples, or return None."""
    for index, row in enumerate(grid.cells.texts[:HEAD_ROWS]):
        body = grid.cells[index + 1 :]
        results = _result_columns(row, body[:HEAD_ROWS])
        meanings = [finder.meaning(header) for header in row] if results else []
        if not meanings or any(m and m.name in ("blend", "viscosity_pa_s") for m in meanings):
            continue
        if _names_group(body, results[0], finder):
            continue
        sure = {
            m.name
            for n, m in enumerate(meanings)
            if m and m.quantity.dimension and not m.doubtful and n not in results
        }
        known = [
            0 if meaning and meaning.name in ("sample", "material") else finder.rank(labels)
            for meaning, labels in zip(meanings, body.texts[: 5 * HEAD_ROWS].T, strict=True)
        ]
        kind = int(np.argmax(known))
        # Each other result must be that of another column of names, as of elements beside oxides.
        own = [
            n for n in results if len(results) == 1 or (kind < n and not any(known[kind + 1 : n]))
        ]
        is_sole = bool(own) and all(any(known[a:b]) for a, b in pairwise(results))
        # "Ash (%)" heads the results of a list only where it follows their names.
        if (
            is_sole
            and not RESULT.fullmatch(row[own[0]])
            and not _OF_COMPOUND.fullmatch(row[own[0]])
        ):
            is_sole = kind < own[0] and known[kind] >= (1 if "°" in row[own[0]] else 2)
        if sure <= {"temperature_c"} and known[kind] and is_sole:
            refuse_spills(grid, index)
            if not _has_more(row, body, own[0]):
                return _widened(grid, index, kind, own[0], finder)
    return None


def _names_group(body: CellArray, result: int, finder: HeaderFinder) -> bool:
    """Whether the headers stand in the next row, under a word such as "Values"."""
    return any(
        not any(map(is_value, row))
        and not is_unit(row[result])
        and bool(RESULT.fullmatch(row[result]) or finder.measured([row[result]]))
        for row in body[:1].as_text()
    )


def _has_more(headers: Objects, body: CellArray, result: int) -> bool:
    """Whether results on another basis, say, stand beside the column."""
    return any(
        any(map(is_value, body[:HEAD_ROWS, n].as_text()))
        for n, header in enumerate(headers)
        if n != result
        and (TitleHints.read(header).names_conditions or (not header and n == result + 1))
    )


def _result_columns(headers: Objects, body: CellArray) -> list[int]:
    """Those headed as results or with only a unit. Shares by mass go before those by mole."""
    ranks = {}
    for position, header in enumerate(headers):
        bare = qualified(Meaning("SiO2"), words_of(header)) if "%" in header else None
        is_degrees = "°" in header and is_unit(header)
        if not (bare or is_degrees or RESULT.fullmatch(header) or _OF_COMPOUND.fullmatch(header)):
            continue
        if RESULT.fullmatch(header) or any(map(is_value, body[:, position].as_text())):
            is_derived = bool(re.search(r"(?i)mol|norm", header))
            ranks[position] = 0 if _OF_COMPOUND.fullmatch(header) else 1 + is_derived
    return [position for position, rank in ranks.items() if rank == min(ranks.values())]


def _widened(
    grid: Grid, header_row: int, kind: int, result: int, finder: HeaderFinder
) -> TableLayout:
    headers = list(grid.cells.texts[header_row])
    body = grid.cells[header_row + 1 :]
    others = {n: header for n, header in enumerate(headers) if n not in (kind, result)}
    beside = set(body[:HEAD_ROWS].texts[:, result + 1 : result + 2].ravel()) - {""}
    if others.get(result + 1) == "" and beside and all(map(is_unit, beside)):
        others[result + 1] = "Unit"
    units = [n for n, header in others.items() if _is_unit_header(header)]
    used = used_cells(body, [kind, result, *units, *_roles(others, kind, finder)])
    is_note = _notes(used, finder)
    notes = titles_of(used.texts[is_note])
    for text in notes:
        check_is_note(text)
    is_result = body[:, kind].has_text & (body.texts[:, kind] != headers[kind]) & ~is_note
    sections = _sections(used[~is_note])[is_result[~is_note]]
    body, rows = body[is_result], np.flatnonzero(is_result) + header_row + 2
    values, unit = _results(body, result, headers[result], others)
    # "Si" beside "SiO2", or "Ad" beside "Ash", names the same thing again and no sample.
    again = [n for n in others if _labels_in(body.texts[:HEAD_ROWS, n], finder) >= 2]
    kinds = _cleaned(body[:, kind])
    for position in again:
        pairs = list(zip(kinds, _cleaned(body[:, position]), strict=True))
        fuller = {pair: _fuller(*pair, finder) for pair in set(pairs)}
        kinds = np.array([fuller[pair] for pair in pairs], object)
    labels, label_list = pd.factorize(
        np.fromiter(zip(kinds, sections, unit, strict=True), object, len(rows))
    )
    named = {n: h for n, h in others.items() if n not in again or finder.meaning(h)}
    roles = _roles(named, kind, finder)
    about = {position: _cleaned(body[:, position]) for position in roles}
    is_named = np.zeros(len(rows), bool)
    for position in (n for n, role in roles.items() if role == "name"):
        is_named |= about[position].astype(bool)
    about = {n: cells[last_where(is_named | cells.astype(bool))] for n, cells in about.items()}
    keys = [_keys(about[n], finder.meaning(headers[n])) for n in roles if roles[n] != "remark"]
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
    wide = CellArray(np.full(shape, np.nan), np.full(shape, "", dtype=object))
    cell_rows = np.zeros(shape, np.intp)
    for position, cells in enumerate(about.values()):
        wide.texts[:, position] = cells[first]
    place = record, labels + len(about)
    wide.numbers[place], wide.texts[place], cell_rows[place] = values.numbers, values.texts, rows
    return TableLayout(
        grid.sheet,
        [Heading(headers[n]) for n in about] + [Heading(*parts) for parts in label_list],
        wide,
        rows[first],
        titles_of(grid.cells[:header_row].as_text()) + notes,
        separator=grid.separator,
        cell_rows=cell_rows,
        unused=tuple(
            header
            for n, header in others.items()
            if header
            and n not in roles
            and not _is_unit_header(header)
            and signs_in(header, body[:, n]) is None
        ),
    )


def _notes(body: CellArray, finder: HeaderFinder) -> Bools:
    """The footnotes, and the lines of words under the last result."""
    counts = body.filled.sum(axis=1)
    last = np.flatnonzero(counts > 1).max(initial=-1)
    found = np.zeros(len(counts), bool)
    for row in np.flatnonzero((counts == 1) & body.has_text.any(axis=1))[-10 * HEAD_ROWS :]:
        text = "".join(body.texts[row])
        meaning = finder.meaning(text)
        # "wt% dry basis" would head a recipe's shares, but a list of results has none.
        is_words = NOTE_START.match(text) or not meaning or meaning.name == "share_pct"
        found[row] = bool(is_words and (row > last or FOOTNOTE_SIGN.match(text)))
    return found


def _sections(body: CellArray) -> Objects:
    """For each row, the heading above it, if that says anything of its result."""
    is_heading = (body.filled.sum(axis=1) == 1) & body.has_text.any(axis=1)
    texts = np.full(len(is_heading), "", object)
    for row in np.flatnonzero(is_heading)[: 10 * HEAD_ROWS]:
        text = "".join(body.texts[row])
        is_heading[row] = not (meaning := read_header(text)) or meaning.doubtful
        texts[row] = text if is_heading[row] and is_section_heading(text) else ""
        check_is_note(texts[row])
    return texts[last_where(is_heading)]


def _labels_in(texts: Objects, finder: HeaderFinder) -> int:
    """Symbols such as Ad and Vdaf count, though alone they could mean something else."""
    meanings = [meaning for text in set(texts) if text and (meaning := finder.meaning(text))]
    return sum(bool(m.quantity.dimension and (m.basis or not m.doubtful)) for m in meanings)


def _fuller(label: str, other: str, finder: HeaderFinder) -> str:
    own, more = finder.meaning(label), finder.meaning(other)
    if not own:
        return other if more and not more.doubtful and not finder.target(label) else label
    adds_basis = more and more.name == own.name and more.basis and not own.basis
    return f"{label} ({more.basis})" if more and adds_basis else label


def _cleaned(cells: CellArray) -> Objects:
    codes, distinct = pd.factorize(cells.as_text())
    return np.array([tidy_text(text) for text in distinct], dtype=object)[codes]


def _results(
    body: CellArray, result: int, header: str, others: dict[int, str]
) -> tuple[CellArray, Objects]:
    """The values with any < or > from another column, and the unit of each."""
    stated = RESULT.fullmatch(header)
    written = (
        (stated["unit"] or "") if stated else "%" if _OF_COMPOUND.fullmatch(header) else header
    )
    values = body[:, result]
    unit = np.full(len(body.texts), written.strip(" _,()[]"), dtype=object)
    for position, other in others.items():
        cells = body[:, position]
        if _is_unit_header(other):
            unit = np.where(cells.has_text, _cleaned(cells), unit)
        elif (signs := signs_in(other, cells)) is not None:
            values = with_signs(values, signs)
    return values, unit


def _is_unit_header(header: str) -> bool:
    return bool(UNIT_HEADER.fullmatch(key_of(header))) and not _PLANT_UNIT.fullmatch(key_of(header))


def _roles(headers: dict[int, str], kind: int, finder: HeaderFinder) -> dict[int, str]:
    """The columns to keep. A "name" or "condition" tells records apart, and a "remark" does not:
    a LIMS dates each result of one analysis on its own."""
    known = {
        position: meaning.name
        for position, header in headers.items()
        if (meaning := finder.meaning(header)) and meaning.name != "component"
        if not meaning.quantity.dimension or meaning.quantity.group == "viscosity"
    }
    if "sample" not in known.values():
        unknown = {
            n: key_of(h) for n, h in headers.items() if n not in known and not heads_flags(h)
        }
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


def _keys(cells: Objects, meaning: Meaning | None) -> Objects:
    """What tells records apart. "ADB" and "air dried" are one basis."""
    if not meaning or meaning.name not in ("moisture_basis", "basis", "atmosphere"):
        return cells
    codes, distinct = pd.factorize(cells)
    known = ATMOSPHERE_WORDS if meaning.name == "atmosphere" else MOISTURE_BASES
    return np.array([known.get(key, key) for key in map(condition_key, distinct)], object)[codes]


def _grouped(keys: list[Any]) -> Any:
    frame = pd.DataFrame(dict(enumerate(keys)))
    return frame.groupby(list(frame.columns), sort=False)
