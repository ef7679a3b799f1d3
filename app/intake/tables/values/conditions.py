"""The atmosphere and basis of a row: from its cells, the words around the table, or an option."""

from collections.abc import Mapping
from functools import partial

from app.errors import RefusedError
from app.intake.atmospheres import read_atmosphere
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import Objects
from app.intake.names import clean_name
from app.intake.tables.advice import bad_option
from app.intake.tables.headers.parse import condition_key, key_of
from app.intake.tables.headers.title_hints import sole
from app.intake.tables.sheet import Sheet, UnreadableError, given, quoted


def hinted(
    sheet: Sheet, named: tuple[str, ...], what: str, cells: Objects, *groups: str
) -> str | None:
    """Return what the title or a note says, for values that state nothing themselves."""
    mute = [
        column
        for group in groups
        for column in sheet.columns.of_group(group)
        if getattr(column.used, what) is None
        and column.used.name not in ("temperature_c", "cooling_rate_c_min", "price_per_t")
    ]
    if not named or not any((c.cells.filled & sheet.is_data & ~given(cells)).any() for c in mute):
        return None
    words = " and ".join(named).replace("_", " ")
    if len(named) > 1:
        raise RefusedError(
            sheet.about(
                f"the titles and notes name both {words}, so the {what} of each value is unclear."
                f" Add a column headed {what}, or state it in each header."
            )
        )
    sheet.notice(f"the {what} was taken from the words around the table: {words}")
    return sole(named)


def read_atmosphere_cell(text: str) -> str | None:
    """Return the atmosphere that a cell names, or None for a dash."""
    name = clean_name(text)
    found = read_atmosphere(name[:100])
    if found is None:
        raise UnreadableError(
            f"{quoted(text)} is no atmosphere. Write reducing, oxidizing, inert or the gas."
        )
    return found[0] if key_of(name) else None


def option_atmosphere(text: str) -> str | None:
    """Return the atmosphere that the user gave for the whole file."""
    try:
        return read_atmosphere_cell(text)
    except UnreadableError as error:
        raise bad_option("atmosphere", error) from None


def read_basis(text: str, bases: Mapping[str, str]) -> str | None:
    """Return the one of the bases that a cell names, or None for a dash."""
    key = condition_key(text)
    if key and key not in bases:
        choices = ", ".join(dict.fromkeys(bases.values()))
        raise UnreadableError(f"{quoted(text)} is no basis. Write one of {choices}.")
    return bases.get(key)


read_moisture_basis = partial(read_basis, bases=MOISTURE_BASES)
