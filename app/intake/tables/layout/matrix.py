"""Viscosity curves or recipes set side by side, as a table with a row for each value."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.intake import size_limits
from app.intake.formats.grid import CellArray, Grid, Objects, is_value
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning, key_of, qualified, read_header, words_of
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder
from app.intake.tables.layout.titles import titles_of
from app.intake.tables.layout.wide import Heading, TableLayout, refuse_spills

_BRACKETS = re.compile(r"(.*?) ?[(\[（]([^()\[\]]*)[)\]）]")
_TEMPERATURE = re.compile(r"(\d{3,4}(?:\.\d+)?) ?(?:[°º]? ?[CFK]|℃)?")
_VISCOSITY = re.compile(r"(?i)visc|viskos|[粘黏]度|η")
_SUMMARY = re.compile(r"total|sum|mean|average|sd")
_MODEL = re.compile(
    r"(?i)calc(?:ulated|\b)|pred(?:icted|\b)|model\b(?! slag)|urbain|riboud|factsage"
)
_MOST_TITLES = 10


# For each heading of the long table, a column of the grid or one text for all of its rows.
_Series = tuple[int | str, int | str, int]
_Meanings = list[Meaning | None]


def from_matrix(grid: Grid, finder: HeaderFinder) -> TableLayout | None:
    """Return curves or recipes that stand side by side as a long table, or else None."""
    head = grid.cells[: _MOST_TITLES + 3].as_text()
    for index, row in enumerate(head[:-1]):
        if np.count_nonzero(row) < 2:
            continue
        meanings = [finder.meaning(header) for header in row]
        for arrange in (_curves_in_pairs, _curves_in_columns, _curves_in_rows, _recipes):
            if layout := arrange(grid, head, index, meanings):
                refuse_spills(grid, index)
                return layout
        if finder.measured(row) or any(map(is_value, row)):
            break
    return None


def _named(meanings: _Meanings, name: str) -> list[int]:
    return [n for n, meaning in enumerate(meanings) if meaning and meaning.name == name]


def _curves_in_pairs(
    grid: Grid, head: Objects, index: int, meanings: _Meanings
) -> TableLayout | None:
    """Temperature and viscosity columns for each slag, under its name."""
    hot, thick = _named(meanings, "temperature_c"), _named(meanings, "viscosity_pa_s")
    if not index or len(hot) < 2 or thick != [n + 1 for n in hot] or _named(meanings, "sample"):
        return None
    row, above = head[index], head[index - 1]
    names = [above[n] or above[n + 1] for n in hot]
    units_row = _units_row(head, index)
    headings = {
        (Heading(row[n], below=units_row[n]), Heading(row[n + 1], below=units_row[n + 1]))
        for n in hot
    }
    if not all(names) or len(headings) > 1 or not _only(row, hot + thick):
        return None
    series = [(name, n, n + 1) for name, n in zip(names, hot, strict=True)]
    start = index + 1 + any(units_row)
    return _stacked(grid, [Heading("sample"), *headings.pop()], series, head[: index - 1], start)


def _curves_in_columns(
    grid: Grid, head: Objects, index: int, meanings: _Meanings
) -> TableLayout | None:
    """One column of temperatures, and a column of viscosities under each slag's name."""
    row, hot = head[index], _named(meanings, "temperature_c")
    slags = [n for n, header in enumerate(row) if header and n not in hot]
    if len(hot) != 1 or any(_is_sure(meanings[n]) for n in slags):
        return None
    unused = [
        n for n in slags if not any(map(is_value, grid.cells[index + 1 : HEAD_ROWS, n].as_text()))
    ]
    unused += [n for n in slags if _MODEL.match(row[n]) and n not in unused]
    slags = [n for n in slags if n not in unused]
    units_row = _units_row(head, index)
    names, stated = [], set()
    for position in slags:
        name, unit = row[position], units_row[position]
        if (split := _BRACKETS.fullmatch(name)) and key_of(split[2]) in units.VISCOSITY.units:
            name, unit = split.groups()
        names.append(name)
        stated.add(unit)
    viscosity = len(stated) == 1 and _viscosity_heading(grid, head[:index], stated.pop())
    if not viscosity:
        return None
    headings = [Heading("sample"), Heading(row[hot[0]], below=units_row[hot[0]]), viscosity]
    series = [(name, hot[0], n) for name, n in zip(names, slags, strict=True)]
    layout = _stacked(grid, headings, series, head[:index], index + 1 + any(units_row))
    return replace(layout, unused=tuple(row[unused]))


def _curves_in_rows(
    grid: Grid, head: Objects, index: int, meanings: _Meanings
) -> TableLayout | None:
    """A row for each slag, and a column of viscosities under each temperature."""
    row = head[index]
    hot = [n for n, header in enumerate(row) if _TEMPERATURE.fullmatch(header)]
    if len(hot) < 2 or not hot[0] or not _only(row, [hot[0] - 1, *hot]):
        return None
    viscosity = _viscosity_heading(grid, head[:index], "")
    if not viscosity or any(
        m and m.quantity.group == "viscosity" for m in map(read_header, head[index + 1])
    ):
        return None
    corner = meanings[hot[0] - 1]
    temperature = row[hot[0] - 1] if corner and corner.name == "temperature_c" else "temperature"
    series = [(hot[0] - 1, row[n], n) for n in hot]
    headings = [Heading("sample"), Heading(temperature), viscosity]
    return _stacked(grid, headings, series, head[:index], index + 1)


def _recipes(grid: Grid, head: Objects, index: int, meanings: _Meanings) -> TableLayout | None:
    """A row for each blend and a column for each component, or the other way round."""
    row = head[index]
    first, *others = np.flatnonzero(row).tolist()
    corner = meanings[first]
    if (
        not corner
        or corner.name not in ("blend", "component")
        or any(_is_sure(meanings[n]) for n in others)
    ):
        return None
    others = [n for n in others if not _SUMMARY.fullmatch(key_of(row[n]).removesuffix("pct"))]
    body = grid.cells[index + 1 : HEAD_ROWS].as_text()
    body = body[[not _SUMMARY.fullmatch(key_of(label)) for label in body[:, first]]][:, others]
    plain = [text.replace(",", ".").rstrip("% ") for text in body.ravel()]
    shares = pd.to_numeric(np.array(plain, dtype=object), errors="coerce").reshape(body.shape)
    totals = np.nansum(shares, axis=int(corner.name == "blend"))
    if (np.isnan(shares).all(axis=0) & body.astype(bool).any(axis=0)).any():
        return None
    if not (np.isclose(totals, 100, 0.005) | np.isclose(totals, 1, 0.005)).any():
        return None
    series = [(first, _without_percent(row[n]), n) for n in others]
    second = "component" if corner.name == "blend" else "blend"
    headings = [Heading(corner.name), Heading(second), Heading("share")]
    return _stacked(grid, headings, series, head[:index], index + 1, blanks=("0", "0%", "-"))


def _without_percent(header: str) -> str:
    return re.sub(r" ?[(\[](?:wt\.? ?)?%[)\]]$| %$", "", header)


def _is_sure(meaning: Meaning | None) -> bool:
    return meaning is not None and not meaning.doubtful


def _only(row: Objects, positions: list[int]) -> bool:
    return set(np.flatnonzero(row).tolist()) <= set(positions)


def _units_row(head: Objects, index: int) -> list[str]:
    row = list(head[index + 1])
    return [""] * len(row) if any(is_value(cell) for cell in row) or not any(row) else row


def _viscosity_heading(grid: Grid, before: Objects, unit: str) -> Heading | None:
    """None unless the unit or a title shows that the values are viscosities."""
    words = "\n".join([grid.sheet, *grid.titles, *titles_of(before)])
    told = qualified(Meaning("viscosity_pa_s"), words_of(unit))
    if told is None or not (told.unit or _VISCOSITY.search(words)):
        return None
    log = re.search(r"(?i)\b(log10|log|lg|ln)(?![a-z])", unicodedata.normalize("NFKC", words))
    return Heading(f"{log[1]} viscosity" if log else "viscosity", below=unit)


def _stacked(
    grid: Grid,
    headings: list[Heading],
    series: Sequence[_Series],
    before: Objects,
    start: int,
    blanks: tuple[str, ...] = (),
) -> TableLayout:
    body = grid.cells[start:]
    size_limits.check_table_size(len(body.texts) * len(series), len(headings))
    texts, numbers, rows = [], [], []
    for one in series:
        values = body[:, one[-1]]
        kept = np.flatnonzero(values.filled & ~np.isin(values.as_text(), blanks))
        parts = [
            body[kept, part]
            if isinstance(part, int)
            else CellArray.of(np.full(len(kept), part, object))
            for part in one
        ]
        texts.append(np.column_stack([part.texts for part in parts]))
        numbers.append(np.column_stack([part.numbers for part in parts]))
        rows.append(kept + start + 1)
    return TableLayout(
        grid.sheet,
        headings,
        CellArray(np.concatenate(numbers), np.concatenate(texts)),
        np.concatenate(rows),
        titles_of(before),
        separator=grid.separator,
    )
