"""The ash analyses of a table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.ash.composition import FE2O3_PER_FEO, OTHER_OXIDES
from app.intake.records import frame_of, joined, json_objects
from app.intake.tables.advice import MAP, UnclearHeadersError
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.headers import units
from app.intake.tables.headers.formulas import (
    ELEMENTS,
    FLUORIDES,
    RESTATED,
    TOTAL_IRON,
    mass_ratio,
    molar_mass,
)
from app.intake.tables.rows.identity import Identity
from app.intake.tables.rows.other_materials import check_is_no_metal
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.cells import BELOW
from app.intake.tables.values.numbers import Numbers, any_given, mark_texts, no_numbers, total_of
from app.intake.validate import FEWEST_OXIDES, HIGHEST_TOTAL_OF_FRACTIONS
from app.notices import Message
from app.vocabulary import OXIDES

_IRON_ROUNDING_PCT = 0.1
_WHOLE_MOLE_PCT = (95.0, 105.0)
_OXIDES_OF_AN_ASH_PCT = (15.0, 105.0)

ELEMENTS_OR_OXIDES = Message(
    "elements_or_oxides",
    "the headers name elements, but as oxides they would total {total:.0f}%. If the values are"
    " oxides already, write their formulas in the headers, or {how}, and so on. A metal's analysis"
    " cannot be stored.",
)


def read_ash(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity
) -> pd.DataFrame:
    """Return the analyses, in wt% of the stored oxides."""
    count = len(sheet)
    _check_elements(sheet, numbers)
    found = _by_oxide(sheet, _by_mass(sheet, numbers))
    if not found:
        return joined("ash", [])
    if _are_fractions(sheet, found):
        for column in sheet.columns.of_group("ash"):
            column.meaning = replace(column.used, unit=units.FRACTION)
        found = {name: values.scaled(100) for name, values in found.items()}
        sheet.notice("the oxides total 1 or less, so they were read as fractions")
    _split_total_iron(sheet, found)

    rows = any_given(count, found.values())
    others = {name: (v.given, v.values) for name, v in found.items() if name in OTHER_OXIDES}
    return frame_of(
        "ash",
        rows,
        sample=identity.sample,
        other_oxides=json_objects(count, others) if others else None,
        marks=mark_texts(count, found),
        **{name: values.values for name, values in found.items()},
    )


def _check_elements(sheet: Sheet, numbers: Mapping[TableColumn, Numbers]) -> None:
    """Their total as oxides shows whether they are the elements of an ash."""
    columns = sheet.columns.of_group("ash")
    elements = [c for c in sheet.columns.named(*ELEMENTS) if not c.mapped]
    if not elements or elements[0].used.unit is units.MOLE_PERCENT:
        return
    as_oxides = [numbers[c].scaled(RESTATED.get(c.used.name, ("", 1))[1]) for c in columns]
    total = float(np.median(total_of(len(sheet), as_oxides)[sheet.holds("ash")]))
    as_given = np.median(
        total_of(len(sheet), map(numbers.__getitem__, columns))[sheet.holds("ash")]
    )
    low, high = _OXIDES_OF_AN_ASH_PCT
    check_is_no_metal(sheet, float(as_given), total)
    if total > high >= as_given:
        oxides = {c.header: ELEMENTS[c.used.name].removesuffix("T") for c in elements}
        header, oxide = next(iter(oxides.items()))
        problem = ELEMENTS_OR_OXIDES(total=total, how=MAP(header=header, column=oxide))
        raise UnclearHeadersError(sheet.about(problem), suggestions=oxides)
    if total < low and sheet.columns.of_group("fuel"):
        for column in elements:
            column.drop("an element of the fuel, and not of its ash")
    else:
        sheet.notice("the elements were converted to their oxides")


def _by_mass(sheet: Sheet, numbers: Mapping[TableColumn, Numbers]) -> dict[TableColumn, Numbers]:
    found = {column: numbers[column] for column in sheet.columns.of_group("ash")}
    molar = [c for c in found if c.used.unit is units.MOLE_PERCENT and c.used.name != "LOI"]
    if not molar:
        return found
    moles = total_of(len(sheet), (found[column] for column in molar))
    is_whole = (moles >= _WHOLE_MOLE_PCT[0]) & (moles <= _WHOLE_MOLE_PCT[1])
    sheet.refuse(
        (moles > 0) & ~is_whole,
        None,
        lambda i: (
            f"the values in mol% total {moles[i]:.1f}, and only a whole analysis can be"
            " converted. Give them in wt%."
        ),
    )
    grams = {column: found[column].scaled(molar_mass(column.used.name)) for column in molar}
    oxides = [grams[c].scaled(RESTATED.get(c.used.name, ("", 1))[1]) for c in molar]
    per_gram = moles / np.maximum(total_of(len(sheet), oxides), 1e-9)
    return found | {column: values.scaled(per_gram) for column, values in grams.items()}


def _by_oxide(sheet: Sheet, numbers: Mapping[TableColumn, Numbers]) -> dict[str, Numbers]:
    """Where an oxide stands twice, as MnO and Mn3O4, the second fills the gaps of the first."""
    found: dict[str, Numbers] = {}
    for column in sorted(numbers, key=lambda c: c.used.name in RESTATED):
        name, values = column.used.name, numbers[column]
        if name in RESTATED:
            name, factor = RESTATED[name]
            values = values.scaled(factor)
        found[name] = found[name].or_else(values) if name in found else values
    # As XRF would report it: the cation in its oxide, and F beside it.
    nothing = fluorine = no_numbers(len(sheet))
    for name in [name for name in found if name in FLUORIDES]:
        values, oxide = found.pop(name), FLUORIDES[name]
        found[oxide] = found.get(oxide, nothing).plus(values.scaled(mass_ratio(name, oxide)))
        fluorine = fluorine.plus(values.scaled(mass_ratio(name, "F")))
        found["F"] = numbers[f].or_else(fluorine) if (f := sheet.columns.first("F")) else fluorine
    return found


def _is_whole(count: int, found: Mapping[str, Numbers]) -> Bools:
    listed = sum(found[name].given.astype(int) for name in (*OXIDES, TOTAL_IRON) if name in found)
    return found.get("SiO2", no_numbers(count)).given & (listed >= FEWEST_OXIDES)


def _are_fractions(sheet: Sheet, found: Mapping[str, Numbers]) -> bool:
    if any(values.states_unit for values in found.values()):
        return False
    count = len(sheet)
    total = total_of(count, [values for name, values in found.items() if name != "LOI"])
    return bool(
        0.5 < total.max(initial=0) <= HIGHEST_TOTAL_OF_FRACTIONS
        and _is_whole(count, found).any()
        and not exported_rows(sheet.columns, count).any()
    )


def _split_total_iron(sheet: Sheet, found: dict[str, Numbers]) -> None:
    """Total iron gives whichever of Fe2O3 and FeO the row lacks, so no iron counts twice."""
    total = found.pop(TOTAL_IRON, None)
    if total is None:
        return
    ferric, ferrous = (found.get(name, no_numbers(len(sheet))) for name in ("Fe2O3", "FeO"))
    rest = (
        total.values - np.nan_to_num(ferric.values) - FE2O3_PER_FEO * np.nan_to_num(ferrous.values)
    )
    sheet.refuse(
        (rest < -_IRON_ROUNDING_PCT - 0.01 * total.values) & (total.marks != BELOW),
        sheet.columns.named(TOTAL_IRON, "FeOT", "TFe", "Fe3O4", "Fe")[0],
        "the total iron is less than the Fe2O3 and FeO beside it. Check the readings.",
    )
    remainder = Numbers(np.maximum(rest, 0), total.marks)
    found["Fe2O3"] = ferric.or_else(remainder.scaled(1))
    # A table may give the same iron twice, as Fe2O3 and as FeOT: that leaves only rounding.
    has_ferrous = ferric.given & (rest > _IRON_ROUNDING_PCT)
    found["FeO"] = ferrous.or_else(remainder.scaled(1 / FE2O3_PER_FEO).only(has_ferrous))
