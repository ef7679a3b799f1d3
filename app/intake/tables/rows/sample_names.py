"""The name of each row's sample: its own, one made of material and date, or a default."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.intake.formats.grid import Objects, last_where
from app.intake.names import clean_name, dated_name
from app.intake.tables.advice import bad_option
from app.intake.tables.headers.parse import Meaning, qualified, words_of
from app.intake.tables.layout.labels import MEAN, NOMINAL, RESULT
from app.intake.tables.layout.note_wording import is_worded_as_note
from app.intake.tables.layout.titles import stated
from app.intake.tables.sheet import Sheet, UnreadableError, given, or_else, quoted, read_name

_PLAIN_TITLE = re.compile(
    r"(?i)sheet|table|page|tabelle|feuil|工作表|data|result|visc|run|test|cooling"
)
_MOST_UNNAMED = 4
_MEASURED = ("ash", "fuel", "melting", "viscosity")
_REPLICATE = re.compile(r"(?i)(?:run|rep\w*|test|trial|meas\w*|messung|det\w*|#)\.? ?#?\d\d?")


def own_names(sheet: Sheet, material: Objects, dates: Objects) -> tuple[Objects, Bools]:
    """Return the name that each row gives, and the rows whose name is at fault."""
    options, columns = sheet.options, sheet.columns
    if column := columns.first("sample"):
        known = len(sheet.faults)
        names = sheet.parse(column, read_name)
        if (sheet.layout.transposed or column.guessed) and sheet.is_data.sum() <= _MOST_UNNAMED:
            names[[bool(name) and _is_no_name(name) for name in names]] = None
        if stated(sheet.layout.titles, "sample") and (sheet.layout.transposed or column.guessed):
            names[[bool(name and _REPLICATE.fullmatch(name)) for name in names]] = None
        return names, ~given(names) & sheet.bad & column.cells.filled & (len(sheet.faults) > known)
    is_faulty = np.zeros(len(sheet), bool)
    if options.sample or stated(sheet.layout.titles, "sample") or columns.of_group("recipes"):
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


def _is_no_name(text: str) -> bool:
    """Beside a lone line of values stands "Result" or "wt%"."""
    is_share = "%" in text and not re.search(r"\d", text)
    is_unit = is_share and (
        text.startswith("%")
        or qualified(Meaning("SiO2"), words_of(text))
        or is_worded_as_note(text)
    )
    is_label = RESULT.fullmatch(text) or NOMINAL.fullmatch(text)
    return bool(is_unit or is_label or re.fullmatch(f"(?i){MEAN}|measured", text))


def _dated_names(material: Objects, dates: Objects) -> Objects:
    names = np.full(len(material), None)
    rows = given(material) & given(dates)
    names[rows] = [
        dated_name(name, date) for name, date in zip(material[rows], dates[rows], strict=True)
    ]
    return names


def default_name(sheet: Sheet, name: str) -> str | None:
    """Return the sample, material or source of rows that give none."""
    titled = name != "source" and stated(sheet.layout.titles, name)
    try:
        return read_name(getattr(sheet.options, name) or titled or "")
    except UnreadableError as error:
        raise bad_option(name, error) from None


def with_default_names(sheet: Sheet, names: Objects, rows: Bools) -> Objects:
    """Return the names, with those of the rows from an option, a title or the file's name."""
    is_nameless = rows.any() and not given(names)[sheet.holds(*_MEASURED)].any()
    is_single = is_nameless and _is_one_sample(sheet, rows)
    default = default_name(sheet, "sample") or (rows.any() and _sheet_name(sheet)) or None
    default = default or (sheet.sample_above if is_single else None)
    names = np.where(rows, np.asarray(default, dtype=object), names)
    if sheet.options.for_prediction:
        return with_row_names(sheet, names, rows)
    column = sheet.columns.first("sample")
    is_blank = column and not column.cells.filled.any() and not sheet.layout.transposed
    has_means = sheet.columns.named("sampled_at", "material", "viscosity_pa_s")
    if default or not is_nameless or is_blank or has_means:
        return names
    # Columns that spill onto another page are no samples of their own.
    if sheet.follows_table or (not is_single and sheet.layout.transposed):
        return names
    stem = read_name(PurePath(sheet.file_name).stem[:100]) or "sample"
    names[rows] = (
        stem
        if is_single
        else [f"{stem} {_row_name(sheet, n)}" for n in np.flatnonzero(rows).tolist()]
    )
    sheet.notice(
        f"the table names no sample, so the file's name was used: {quoted(names[rows][0])}"
    )
    return names


def _is_one_sample(sheet: Sheet, rows: Bools) -> bool:
    """One row, one curve, or a row for each basis or atmosphere."""
    conditions = sheet.columns.named("moisture_basis", "atmosphere", "temperature_c")
    cells = pd.DataFrame({n: c.cells[rows].as_text() for n, c in enumerate(conditions)})
    return rows.sum() == 1 or (bool(conditions) and not cells.duplicated().any())


def _row_name(sheet: Sheet, index: int) -> str:
    return f"{sheet.name_prefix}{sheet.place(index)}"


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
    """Name those of the rows that have no name after their place in the file."""
    unnamed = np.flatnonzero(rows & ~given(names))
    names[unnamed] = [_row_name(sheet, index) for index in unnamed.tolist()]
    return names
