"""What a column means, given the other columns of its table."""

import re
from dataclasses import replace
from itertools import pairwise

from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import CellArray, is_value
from app.intake.records import READING_GROUPS
from app.intake.tables.columns.cement_notation import settle_cement_notation
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers import units
from app.intake.tables.headers.formulas import ELEMENTS, RESTATED
from app.intake.tables.headers.parse import Meaning, condition_key, key_of, qualified, words_of
from app.intake.tables.headers.title_hints import TitleHints, names_analysis
from app.intake.tables.layout.labels import LIST_ANNOTATION, UNIT_LABEL
from app.intake.tables.layout.remarks import REMARKS, conditions_in
from app.intake.tables.options import TableOptions
from app.intake.validate import PROXIMATE, ULTIMATE
from app.vocabulary import OXIDES

ELEMENT_AMONG_OXIDES = "an element, in an analysis of oxides"
_MOST_ROWS_JUDGED = 100
_SURE_BASES = ("dry", "daf", "adb", "arb", "db")
_MAIN_ELEMENTS = {"Si", "Al", "Fe", "Ca", "Mg", "Ti", "Na", "K", "P"}
_TRACE_ELEMENTS = {"As", "Ba", "Co", "Cr", "Cu", "Mo", "Ni", "Pb", "Rb", "Sr", "U", "Zn", "Zr"}


def resolve_by_neighbours(columns: TableColumns, options: TableOptions) -> None:
    """Change or drop the meanings that do not fit the rest of the table."""
    _settle_recipe(columns)
    settle_cement_notation(columns)
    _drop_vanadium(columns)
    _settle_elements(columns)
    _settle_halogens(columns)
    _drop_out_of_place(columns, options)
    _keep_one_of_each_text(columns)
    _take_conditions_from_remarks(columns)
    _name_by_content(columns)
    _share_melting_unit(columns)
    _drop_shrinkage(columns)
    _prefer_as_reported(columns)


def _drop_vanadium(columns: TableColumns) -> None:
    """Among trace elements, V is no volatile matter."""
    symbols = [re.split(r"[ _.(\[]", column.header)[0] for column in columns.all]
    is_xrf = len(_TRACE_ELEMENTS.intersection(symbols)) > 1 and not columns.named("ash_pct")
    for column in (c for c in columns.named("volatile_pct") if c.used.doubtful):
        place = columns.all.index(column)
        near = slice(max(place - 1, 0), place + 2)
        is_proximate = sum(c in columns.all[near] for c in columns.named(*PROXIMATE)) > 1
        is_trace = is_xrf or not _TRACE_ELEMENTS.isdisjoint(symbols[near])
        if column.used.unit is units.PERCENT.units["ppm"] or (is_trace and not is_proximate):
            column.drop("vanadium, which is not stored")


def _settle_elements(columns: TableColumns) -> None:
    """An ash may be given as elements. One or two of them among oxides may be mislabelled."""
    elements = [c for c in columns.named(*ELEMENTS) if not c.mapped]
    oxides = {_oxide(c.used.name) for c in columns.of_group("ash") if c not in elements}
    lacking = [c for c in elements if _oxide(c.used.name) not in oxides and c.holds() != "text"]
    main = _MAIN_ELEMENTS.intersection(column.used.name for column in lacking)
    is_elemental = len(main) >= (3 if oxides & set(OXIDES) else 2)
    for column in elements:
        if is_elemental and column in lacking:
            column.meaning = replace(column.used, doubtful=False)
        else:
            column.drop("" if column.holds() == "text" else ELEMENT_AMONG_OXIDES)
    fuel = columns.of_group("fuel")
    if is_elemental and all(c.used.doubtful or c.used.name in ULTIMATE for c in fuel):
        for column in fuel:
            if column.used.name == "sulfur_pct" and "SO3" not in oxides:
                column.meaning = replace(column.used, name="elemental_S", doubtful=False)
            elif not column.mapped:
                column.drop("an element of the ash, which its oxides account for")


def _oxide(name: str) -> str:
    return RESTATED.get(name, (name,))[0].replace("FeO", "Fe2O3").removesuffix("T")


def _settle_halogens(columns: TableColumns) -> None:
    """Chlorine and fluorine are of the fuel where they stand among its values, else of the ash."""
    halogens = [column for column in columns.named("Cl", "F") if not column.mapped]
    others = [c for c in columns.numeric() if c.used.quantity.group in ("ash", "fuel")]
    others = [c for c in others if c not in halogens and c.used.name != "price_per_t"]
    ash = [column for column in others if column.used.quantity.group == "ash"]
    # An XRF report's own carbon and sulfur are no sign of a fuel analysis.
    if ash and all(
        c.used.doubtful and c.used.name in ("carbon_pct", "sulfur_pct")
        for c in others
        if c not in ash
    ):
        others = ash
    after_points = {column.position + 1 for column in columns.of_group("melting")}
    for column in halogens:
        if column.used.doubtful and column.position in after_points:
            column.drop("ambiguous; map it to F if it is fluorine, or to ft_c if it is the flow")
            continue
        before = [other for other in others if other.position < column.position]
        nearest = (before[-1:] or others)[:1]
        has_own_basis = column.used.basis not in (None, *(other.used.basis for other in ash))
        if re.search(r"(?i)\bash\b(?!.free)", column.header) or columns.named("record"):
            continue
        if has_own_basis or (nearest and nearest[0] not in ash):
            if column.used.name == "Cl":
                of_fuel = replace(column.used, name="chlorine_pct", clean=False)
                column.meaning = TitleHints.read(column.heading.above).over_column(of_fuel)
                column.remark = "of the fuel"
            else:
                column.drop("fluorine is stored only as part of an ash analysis")


def _drop_shrinkage(columns: TableColumns) -> None:
    """In ISO 21404's order of ST, DT, HT and FT, ST is the start of shrinkage."""
    for first, second in pairwise(columns.of_group("melting")):
        if (words_of(first.header)[:1], second.used.name) != (("st",), "it_c") or first.mapped:
            continue
        pairs = zip(first.cells[:50].as_text(), second.cells[:50].as_text(), strict=True)
        lower = [
            a < b if len(a) == len(b) else len(a) < len(b)
            for a, b in pairs
            if (a + b).isdigit() and a and b
        ]
        if lower and all(lower) and words_of(second.header)[0] == "dt":
            first.drop("before DT, so the start of shrinkage, which is none of the four points")


def _settle_recipe(columns: TableColumns) -> None:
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


def _drop_out_of_place(columns: TableColumns, options: TableOptions) -> None:
    measured = columns.numeric()
    # A column that goes may have been all the company that an earlier one had.
    for column in (column for column in (*measured, *measured) if column.meaning):
        others = [other.used for other in measured if other is not column and other.meaning]
        if (why := _why_out_of_place(column, others)) is not None:
            column.drop(why)
    for column in columns.named("source"):
        if (texts := column.first_texts()) and all(re.fullmatch(r"[a-z]\)|\*+", t) for t in texts):
            column.drop("marks of footnotes")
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


def _why_out_of_place(column: TableColumn, others: list[Meaning]) -> str | None:
    meaning, group = column.used, column.used.quantity.group
    neighbours = {other.name for other in others if other.quantity.group == group}
    if meaning.name == "ash_pct" and _heads_names(column, others):
        return ""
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
        neighbours -= {"carbon_pct", "sulfur_pct", "price_per_t"}
        fits = bool(neighbours) or (
            meaning.basis is not None and column.header.isascii() and not column.header.isalpha()
        )
    elif meaning.name == "ht_c":
        fits = {"st_c", "ft_c"} <= neighbours
    else:
        fits = bool(neighbours)
    is_repeat = any(other.slot == meaning.slot and not other.doubtful for other in others)
    if meaning.name != "temperature_c" and column.holds() == "text":
        return ""
    if fits and not is_repeat:
        return None
    return f"ambiguous; if it is {meaning.name}, map it to that"


def _heads_names(column: TableColumn, others: list[Meaning]) -> bool:
    """The first column of a table of ashes may be headed "Ash"."""
    return (
        column.position == 0
        and key_of(column.header) == "ash"
        and column.holds() == "text"
        and not any(other.quantity.group == "fuel" for other in others)
    )


def _keep_one_of_each_text(columns: TableColumns) -> None:
    points = {other.used.name for other in columns.of_group("melting")}
    for column in columns.named("sample"):
        # Between IT's neighbours, "ID" is the initial deformation.
        if key_of(column.header) == "id" and points and "it_c" not in points and _is_hot(column):
            meaning = qualified(Meaning("it_c"), words_of(column.heading.below)) or Meaning("it_c")
            column.meaning = TitleHints.read(column.heading.above).over_column(meaning)
    for name in {c.used.name for c in columns.used() if not c.used.quantity.dimension}:
        rivals = sorted(columns.named(name), key=_preference)
        tied = len(rivals) > 1 and _preference(rivals[0]) == _preference(rivals[1])
        if (
            tied
            and name in ("sampled_at", "material", "source")
            and not rivals[0].repeats(rivals[1])
        ):
            for column in rivals:
                column.drop(f"one of several; to use it, map it to {name}")
            continue
        for column in rivals[1:]:
            column.drop(f'"{rivals[0].header}" is read as {name}')
    for column in columns.named("sample"):
        if column.used.doubtful:
            column.drop("")


def _is_hot(column: TableColumn) -> bool:
    first = column.first_texts()
    return column.position > 0 and all(re.fullmatch(r">?\d,?\d{2,3}\+?", text) for text in first)


def _preference(column: TableColumn) -> tuple[bool, ...]:
    meaning, key = column.used, key_of(column.header)
    is_empty = not column.cells.filled.any()
    return not column.mapped, is_empty, not meaning.clean, meaning.doubtful, "sampl" not in key


def _name_by_content(columns: TableColumns) -> None:
    """A certificate's columns "As received" and "Dry" are bases, and not two samples."""
    for name, group, known in (
        ("moisture_basis", "fuel", MOISTURE_BASES),
        ("atmosphere", "melting", ATMOSPHERE_WORDS),
    ):
        cells = [column.cells[:_MOST_ROWS_JUDGED].as_text() for column in columns.of_group(group)]
        rows = [n for n, row in enumerate(zip(*cells, strict=True)) if any(map(is_value, row))]
        for column in columns.all if rows else ():
            if column.meaning or column.remark or columns.named(name):
                continue
            texts = set(column.cells[rows].as_text()) - {""}
            keys = [condition_key(text) for text in texts if not _describes(text)]
            found = [key for key in keys if len(key) > 1 and key in known]
            # A lone "red" may be the ash's colour, and a lone "DM" dairy manure.
            is_sure = len(found) > 1 or any(len(key) > 3 or key in _SURE_BASES for key in found)
            if 2 * len(found) > len(keys) and (is_sure or any(map(names_analysis, texts))):
                column.rename(name)
                column.remark = "judged by its cells"


def _take_conditions_from_remarks(columns: TableColumns) -> None:
    """Among other remarks, "dry basis" holds for its own row."""
    remarks = [
        c for c in columns.all if not (c.meaning or c.mapped) and REMARKS.fullmatch(c.header)
    ]
    for name, groups in (("moisture_basis", ["fuel"]), ("atmosphere", ["melting", "viscosity"])):
        for column in remarks if any(map(columns.of_group, groups)) else ():
            if not columns.named(name) and (stated := conditions_in(column.cells, name)).any():
                cells, why = CellArray.of(stated), "where a remark states one"
                columns.all.append(replace(column, cells=cells, meaning=Meaning(name), remark=why))


def _describes(text: str) -> bool:
    return bool(LIST_ANNOTATION.fullmatch(text) or UNIT_LABEL.fullmatch(text))


def _share_melting_unit(columns: TableColumns) -> None:
    """In "IT (°F), ST, HT, FT" the unit is that of all four."""
    points = columns.of_group("melting")
    stated = {c.used.unit or units.TEMPERATURE.stored for c in points if c.used.states_unit}
    for column in points if len(stated) == 1 else ():
        if not column.used.states_unit:
            column.meaning = replace(column.used, unit=next(iter(stated)))


def _prefer_as_reported(columns: TableColumns) -> None:
    """XRF software may list each oxide again, normalised to 100% or in mol%."""
    oxides = columns.of_group("ash")
    scaled = [
        c for c in oxides if "norm" in f"{c.heading.above} {c.header} {c.heading.below}".casefold()
    ]
    scaled += [column for column in oxides if column.used.unit is units.MOLE_PERCENT]
    reported = {column.used.name for column in oxides if column not in scaled}
    if all(column.used.name in reported for column in scaled):
        for column in scaled:
            column.drop("derived, and the oxide is read as reported")
