"""Cement chemists' letters for oxides, several of which also stand for values of a fuel."""

from dataclasses import replace
from statistics import median

from app.errors import RefusedError
from app.intake.formats.numbers import read_number
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers.parse import Meaning, words_of
from app.notices import Message

_OXIDES = {
    "c": "CaO", "s": "SiO2", "a": "Al2O3", "f": "Fe2O3", "m": "MgO", "k": "K2O", "n": "Na2O",
    "t": "TiO2", "p": "P2O5",
}  # fmt: skip
_MOST_SULFUR_PCT = 15
_WHOLE_PCT = (85, 105)

LETTERS = Message(
    "oxide_or_fuel_letters",
    "the headers {letters} may be oxides in cement notation or values of a fuel. Write them out,"
    " like CaO and SiO2, or Carbon and Sulfur.",
)


def settle_cement_notation(columns: TableColumns) -> None:
    """Read C, S, A, F and M as oxides where they make a whole analysis that no fuel could have."""
    letters = {words_of(c.header)[0]: c for c in columns.numeric() if _is_letter(c)}
    water = [c for c in columns.of_group("fuel") if words_of(c.header)[:1] == ("h",)]
    others = [c for c in columns.numeric() if c not in (*letters.values(), *water)]
    oxides = [column for column in others if column.used.quantity.group == "ash"]
    if (
        len(letters) < 3
        or len(letters.keys() & {"c", "s", "a"}) < 2
        or any(column.used.quantity.group == "fuel" for column in others)
        or columns.named("SiO2", "CaO", "Al2O3", "Si", "Ca", "Al")
    ):
        return
    is_whole = _WHOLE_PCT[0] <= sum(map(_usual, (*letters.values(), *oxides))) <= _WHOLE_PCT[1]
    has_silica = "s" in letters and _usual(letters["s"]) > _MOST_SULFUR_PCT
    has_iron = "f" in letters and _usual(letters["f"]) > 0.5
    if is_whole and (has_silica or (has_iron and oxides)):
        for letter, column in letters.items():
            column.meaning = replace(Meaning(_OXIDES[letter]), unit=column.used.unit)
            column.remark = "in cement notation"
        for column in water:
            column.drop("water, in cement notation")
    elif has_silica or (is_whole and (has_iron or oxides) and not water):
        raise RefusedError(LETTERS(letters=", ".join(c.header for c in letters.values())))


def _is_letter(column: TableColumn) -> bool:
    words = words_of(column.header)
    if column.mapped or not column.used.doubtful or not words or words[0] not in _OXIDES:
        return False
    # T may also be a temperature.
    return column.holds() == "numbers" and (words[0] != "t" or _usual(column) < 100)


def _usual(column: TableColumn) -> float:
    numbers = (read_number(text.replace(",", "."), ".") for text in column.first_texts())
    return median([number for number in numbers if number is not None] or [0])
