"""What a column means, given the other columns of its table."""

import re
from dataclasses import replace

from app.intake.records import READING_GROUPS
from app.intake.tables.columns.column import Column, Columns
from app.intake.tables.headers import spellings, units
from app.intake.tables.headers.parse import Meaning, key_of
from app.intake.tables.options import TableOptions


def settle_by_company(columns: Columns, options: TableOptions) -> None:
    _settle_recipe(columns)
    _drop_out_of_place(columns, options)
    _keep_one_of_each_text(columns)
    _name_by_content(columns)
    _share_melting_unit(columns)
    _prefer_as_reported(columns)


def _settle_recipe(columns: Columns) -> None:
    """ "Blend", "material", "share" and "basis" mean other things outside a recipe table."""
    shares = columns.named("share_pct")
    has_blend = bool(columns.named("blend"))
    if not columns.named("component") and shares and has_blend:
        for column in columns.named("material")[:1]:
            column.rename("component")
    if columns.named("component") and (has_blend or any(not c.used.doubtful for c in shares)):
        if not has_blend:
            for column in (columns.named("material") or columns.named("sample"))[:1]:
                column.rename("blend")
        return
    if has_blend and any(not column.used.doubtful for column in shares):
        return
    for column in columns.named("share_pct", "component", "valid_from"):
        column.drop("the table has no recipe")
    for column in columns.named("blend")[:1]:
        name = "material" if columns.named("sample") else "sample"
        if name == "material" and columns.named(name):
            column.drop("the table has no recipe")
        else:
            column.rename(name)
    for column in columns.named("basis"):
        column.rename("moisture_basis")


def _drop_out_of_place(columns: Columns, options: TableOptions) -> None:
    measured = columns.numeric()
    for column in measured:
        others = [other.used for other in measured if other is not column and other.meaning]
        if (why := _why_out_of_place(column, others)) is not None:
            column.drop(why)
    if not (options.for_prediction or columns.of_group("melting") or columns.of_group("viscosity")):
        for column in columns.named("atmosphere"):
            column.drop("the table has no melting or viscosity values")
    if not columns.of_group("fuel"):
        for column in columns.named("moisture_basis"):
            column.drop("the table has no fuel values")
    for column in columns.named("record"):
        if not {"sample", "recipe", *READING_GROUPS} & set(column.cells.texts):
            column.drop("")
    for column in () if columns.named("record") else columns.named("recorded_at", "review"):
        column.drop("")
    for column in columns.named("time"):
        if not any(":" in text for text in column.cells.texts[:50]):
            column.drop("")
        elif not columns.named("sampled_at"):
            if any(re.search(r"\d[-/.]\d+[-/.]\d", text) for text in column.cells.texts[:50]):
                column.rename("sampled_at")
            else:
                column.drop("the table has no dates")


def _why_out_of_place(column: Column, others: list[Meaning]) -> str | None:
    meaning, group = column.used, column.used.quantity.group
    company = {other.name for other in others if other.quantity.group == group}
    if meaning.name == "ash_pct" and _heads_names(column, others):
        return ""
    of_fuel = meaning.basis or (not company and any(o.quantity.group == "fuel" for o in others))
    if meaning.name == "Cl" and not column.mapped and of_fuel:
        return "chlorine is stored only as part of an ash analysis"
    if (meaning.name, meaning.basis) in (
        ("moisture_pct", "dry"), ("moisture_pct", "dry_ash_free"), ("ash_pct", "dry_ash_free"),
    ):  # fmt: skip
        return "zero by definition on this basis"
    if not meaning.doubtful or meaning.name == "share_pct":
        return None
    if meaning.name == "temperature_c":
        fits = True
    elif group == "fuel":
        # XRF reports give the carbon and sulfur of the ash, beside its oxides.
        company -= {"carbon_pct", "sulfur_pct", "price_per_t"}
        fits = bool(company) or (
            meaning.basis is not None and column.header.isascii() and not column.header.isalpha()
        )
    elif meaning.name == "ht_c":
        fits = {"st_c", "ft_c"} <= company
    else:
        fits = bool(company)
    is_repeat = any(other.slot == meaning.slot and not other.doubtful for other in others)
    if meaning.name != "temperature_c" and column.holds() == "text":
        return ""
    if fits and not is_repeat:
        return None
    return f'ambiguous; if it is {meaning.name}, pass --map "{column.header}={meaning.name}"'


def _heads_names(column: Column, others: list[Meaning]) -> bool:
    """The first column of a table of ashes may be headed "Ash"."""
    return (
        column.position == 0
        and key_of(column.header) == "ash"
        and column.holds() == "text"
        and not any(other.quantity.group == "fuel" for other in others)
    )


def _keep_one_of_each_text(columns: Columns) -> None:
    for column in columns.named("sample"):
        # Between IT's neighbours, "ID" is the initial deformation.
        points = {other.used.name for other in columns.of_group("melting")}
        if key_of(column.header) == "id" and points and "it_c" not in points and _is_hot(column):
            column.meaning = Meaning("it_c")
    for name in {c.used.name for c in columns.used() if not c.used.quantity.dimension}:
        rivals = sorted(columns.named(name), key=_preference)
        tied = len(rivals) > 1 and _preference(rivals[0]) == _preference(rivals[1])
        if (
            tied
            and name in ("sampled_at", "material", "source")
            and not rivals[0].repeats(rivals[1])
        ):
            for column in rivals:
                column.drop(f'one of several; to use it, pass --map "{column.header}={name}"')
            continue
        for column in rivals[1:]:
            column.drop(f'"{rivals[0].header}" is read as {name}')
    for column in columns.named("sample"):
        if column.used.doubtful:
            column.drop("")


def _is_hot(column: Column) -> bool:
    first = column.first_texts()
    return column.position > 0 and all(re.fullmatch(r">?\d,?\d{2,3}\+?", text) for text in first)


def _preference(column: Column) -> tuple[bool, ...]:
    meaning, key = column.used, key_of(column.header)
    is_empty = not column.cells.filled.any()
    return not column.mapped, is_empty, not meaning.clean, meaning.doubtful, "sampl" not in key


def _name_by_content(columns: Columns) -> None:
    """A certificate's columns "As received" and "Dry" are bases, and not two samples."""
    for name, group, known in (
        ("moisture_basis", "fuel", spellings.MOISTURE_BASES),
        ("atmosphere", "melting", spellings.HEADER_ATMOSPHERES),
    ):
        for column in columns.all if columns.of_group(group) else ():
            if column.meaning or column.remark or columns.named(name):
                continue
            keys = [_condition_key(text) for text in set(column.first_texts())]
            found = [key for key in keys if len(key) > 1 and key in known]
            # A lone "red" may be the ash's colour, and a lone "DM" dairy manure.
            if 2 * len(found) > len(keys) and (len(found) > 1 or len(found[0]) > 3):
                column.rename(name)
                column.remark = "judged by its cells"


def _condition_key(text: str) -> str:
    return key_of(text[:100]).removesuffix("basis").removesuffix("atmosphere").removesuffix("气氛")


def _share_melting_unit(columns: Columns) -> None:
    """In "IT (°F), ST, HT, FT" the unit is that of all four."""
    points = columns.of_group("melting")
    stated = {c.used.unit or units.TEMPERATURE.stored for c in points if c.used.states_unit}
    for column in points if len(stated) == 1 else ():
        if not column.used.states_unit:
            column.meaning = replace(column.used, unit=next(iter(stated)))


def _prefer_as_reported(columns: Columns) -> None:
    """XRF software may list each oxide again, normalised to 100%."""
    oxides = columns.of_group("ash")
    scaled = [
        c for c in oxides if "norm" in f"{c.heading.above} {c.header} {c.heading.below}".casefold()
    ]
    reported = {column.used.name for column in oxides if column not in scaled}
    if all(column.used.name in reported for column in scaled):
        for column in scaled:
            column.drop("normalised, and the oxide is read as reported")
