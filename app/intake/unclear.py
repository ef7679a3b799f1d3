"""Headers that stop an import until the user says what they mean."""

import re
from dataclasses import replace

from app.errors import RefusedError
from app.intake import spellings, units
from app.intake.columns import Column, Columns
from app.intake.grid import is_value
from app.intake.headers import Meaning, key_of
from app.intake.hints import Hints
from app.intake.resemblance import resembled
from app.vocabulary import OXIDES

IN_MOLES = "oxides are read by mass, and these are in mol%. Convert them to wt%."
_ELEMENTS = re.compile(r"(si|al|fe|ca|mg|ti|na|k|p|mn)(pct|wtpct|ppm|mgkg)?")


class UnclearHeadersError(RefusedError):
    """Headers that look mistyped or lack a unit. Mapping each of them lets the import go on."""

    def __init__(self, *faults: str, suggestions: dict[str, str] | None = None) -> None:
        super().__init__(*faults)
        self.suggestions = suggestions or {}
        """From each header to the column that it probably is, as `TableOptions.mapping` takes."""

    @property
    def headers(self) -> list[str]:
        return list(self.suggestions)


def unclear_headers(columns: Columns) -> list[tuple[Column, str, str]]:
    """Each with its suggestion and its message."""
    found: list[tuple[Column, str, str]] = []
    present = {column.used.slot for column in columns.used()}
    for column in columns.all:
        if column.meaning or column.remark or not column.cells.filled.any():
            continue
        if element := _ELEMENTS.fullmatch(key_of(column.header)):
            column.remark = "an element, and an ash analysis is read from oxides"
            found += _in_place_of_oxide(column, element, columns)
            continue
        meant = resembled(column.header)
        if meant is None or meant.name in ("sample", "time", "record", *spellings.OTHER_OXIDES):
            continue
        if meant.quantity.dimension and column.holds() != "numbers":
            continue
        if meant.name == "temperature_c" and not columns.named("viscosity_pa_s") and not found:
            continue
        if meant.slot in present:
            column.remark = f"like {meant.name}, which another column gives"
            continue
        if meant.quantity.group == "ash" and Hints.read(column.header).content_units == ("mole",):
            problem = f'{IN_MOLES} To go on without it, pass --map "{column.header}=ignore".'
            found.append((column, "ignore", problem))
            continue
        what = (
            "no oxide in wt% that ashcast knows"
            if meant.quantity.group == "ash"
            else "no known column"
        )
        suggestion = meant.spelling()
        problem = (
            f"this is {what}. Did you mean {suggestion}{_taken_as(meant)}? If so, pass"
            f' --map "{column.header}={suggestion}"; if not, convert the values or pass'
            f' --map "{column.header}=ignore".'
        )
        found.append((column, suggestion, problem))
    for column in columns.named("viscosity_pa_s"):
        if not column.used.states_unit and not _cells_state_units(column):
            suggestion = replace(column.used, unit=units.VISCOSITY.stored).spelling()
            problem = (
                "the unit is not stated, and a poise is a tenth of a Pa·s. Add it to the header,"
                f' or pass --map "{column.header}={suggestion}", with (P) or (cP) if need be.'
            )
            found.append((column, suggestion, problem))
    return found


def _taken_as(meant: Meaning) -> str:
    """The unit and basis that a mapping would assume, where the header may have named others."""
    group, dimension = meant.quantity.group, meant.quantity.dimension
    if group not in ("fuel", "recipes") or not dimension:
        return ""
    unit = (meant.unit or dimension.stored).name
    unit = {"%": "by mass", "per t": "per metric tonne", "per kg": unit}.get(unit, f"in {unit}")
    basis = (meant.basis or "as_received").replace("_", " ")
    return f", read {unit} and {basis}"


def _in_place_of_oxide(
    column: Column, element: re.Match[str], columns: Columns
) -> list[tuple[Column, str, str]]:
    """An analysis that gives Fe or K and none of their oxides would silently lack them."""
    symbol, oxides = element[1].capitalize(), [c.used.name for c in columns.of_group("ash")]
    own = re.compile(rf"T?{symbol}(?:\d?O.*)?")
    if (
        len(set(oxides) & set(OXIDES)) < 2
        or element[2] in ("ppm", "mgkg")
        or key_of(column.heading.below) in ("ppm", "mgkg")
        or any(map(own.fullmatch, oxides))
        or column.holds() != "numbers"
    ):
        return []
    oxide, header = next(filter(own.fullmatch, OXIDES)), column.header
    as_element = f'pass --map "{header}=TFe"' if symbol == "Fe" else f"convert it to {oxide}"
    problem = (
        f"this is an element, and the analysis has no {oxide}. If the values are {oxide}, pass"
        f' --map "{header}={oxide}"; if they are the element, {as_element}; to leave them out,'
        f' pass --map "{header}=ignore".'
    )
    return [(column, "TFe" if symbol == "Fe" else oxide, problem)]


def _cells_state_units(column: Column) -> bool:
    values = [text.strip() for text in column.cells.as_text() if is_value(text)]
    return all(text[-1].isalpha() for text in values)
