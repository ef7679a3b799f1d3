"""The name of each row's sample: its own, one made of material and date, or a default."""

import datetime as dt
import re

import numpy as np

from app.arrays import Bools
from app.errors import RefusedError
from app.intake.formats.grid import Objects, last_where
from app.intake.names import clean_name
from app.intake.tables.headers.parse import key_of
from app.intake.tables.sheet import Sheet, UnreadableError, given, or_else, read_name

_PLAIN_TITLE = re.compile(r"(?i)sheet|tabelle|feuil|工作表|data|result|visc|run|test|cooling")
_NO_SAMPLE = re.compile(r"(?:result|value|conc|concentration|content)?(?:wt|mass|m)?(?:pct)?")


def own_names(sheet: Sheet, material: Objects, dates: Objects) -> tuple[Objects, Bools]:
    """The name that each row gives, and the rows whose name is at fault."""
    options, columns = sheet.options, sheet.columns
    if column := columns.first("sample"):
        known = len(sheet.faults)
        names = sheet.parse(column, _read_column_name if sheet.layout.transposed else read_name)
        return names, ~given(names) & sheet.bad & column.cells.filled & (len(sheet.faults) > known)
    is_faulty = np.zeros(len(sheet), bool)
    if options.sample or _titled(sheet, "sample") or columns.of_group("recipes"):
        return np.full(len(sheet), None), is_faulty
    if not columns.first("sampled_at"):
        named = material[given(material)]
        if len(set(named)) < len(named) and not columns.of_group("viscosity"):
            sheet.notice(
                "with no sample or date column, the rows of one material are replicates of one"
                " sample. Add either column if they are different samples"
            )
        return material.copy(), is_faulty
    default = default_name(sheet, "material")
    is_repeat = given(dates) & ~given(material)
    material[is_repeat] = default or material[last_where(given(material))][is_repeat]
    is_faulty = given(material) & ~given(dates)
    if options.for_prediction:
        return or_else(_dated_names(material, dates), material), is_faulty & False
    sheet.refuse(
        is_faulty & ~sheet.bad,
        columns.first("sampled_at"),
        "the date is missing, and with no sample column it names the sample. Fill it in.",
    )
    return _dated_names(material, dates), is_faulty


def _read_column_name(text: str) -> str | None:
    """Above a lone column of values stands "Result" or "wt%", and not a name."""
    return None if key_of(text) and _NO_SAMPLE.fullmatch(key_of(text)) else read_name(text)


def _dated_names(material: Objects, dates: Objects) -> Objects:
    names = np.full(len(material), None)
    rows = given(material) & given(dates)
    names[rows] = [
        f"{name} {_when(date)}" for name, date in zip(material[rows], dates[rows], strict=True)
    ]
    return names


def _when(date: dt.datetime) -> str:
    text = date.isoformat(" ")[:19]
    return text.removesuffix(" 00:00:00").removesuffix(":00")


def _titled(sheet: Sheet, name: str) -> str | None:
    """From a line such as "Sample: S1" above the table."""
    pattern = rf"(?i){name}(?: (?:id|name|no\.?))? ?[:：=] ?([^:：]+)"
    found = [m[1] for title in sheet.layout.titles if (m := re.fullmatch(pattern, title))]
    return clean_name(found[0]) if len(set(found)) == 1 else None


def default_name(sheet: Sheet, name: str) -> str | None:
    """The sample, material or source of rows that give none."""
    titled = name != "source" and not sheet.columns.first(name) and _titled(sheet, name)
    try:
        return read_name(getattr(sheet.options, name) or titled or "")
    except UnreadableError as error:
        raise RefusedError(f"--{name}: {error}") from None


def with_default_names(sheet: Sheet, names: Objects, rows: Bools) -> Objects:
    default = default_name(sheet, "sample") or (rows.any() and _sheet_name(sheet)) or None
    names = np.where(rows, np.asarray(default, dtype=object), names)
    return with_row_names(sheet, names, rows) if sheet.options.for_prediction else names


def _sheet_name(sheet: Sheet) -> str | None:
    """A workbook may give each slag's viscosity curve a sheet of its own."""
    title, columns = clean_name(sheet.layout.sheet), sheet.columns
    if (
        not sheet.name_prefix
        or sheet.options.for_prediction
        or columns.named("sample", "material", "sampled_at")
        or columns.numeric() != columns.of_group("viscosity")
        or _PLAIN_TITLE.search(title)
        or sheet.hints.names_conditions
    ):
        return None
    sheet.notice(f"the sample's name was taken from the sheet's: {title}")
    return title


def with_row_names(sheet: Sheet, names: Objects, rows: Bools) -> Objects:
    unnamed = np.flatnonzero(rows & ~given(names))
    names[unnamed] = [f"{sheet.name_prefix}{sheet.place(index)}" for index in unnamed.tolist()]
    return names
