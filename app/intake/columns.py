"""Decides what each column of a table is, from its header and the company that it keeps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.errors import RefusedError
from app.intake import spellings, units
from app.intake.grid import Cells
from app.intake.headers import Meaning, key_of, qualified, resembled, words_of
from app.intake.hints import Hints
from app.intake.layout import HeaderFinder, Heading, Layout, is_value
from app.intake.options import TableOptions
from app.intake.records import ColumnReading, Fault

_ELEMENTS = re.compile(r"(si|al|fe|ca|mg|ti|na|k|p|mn)(pct|wtpct|ppm|mgkg)?")
_TG_MASS = re.compile(r"(sample)?(mass|weight|wt|tga?|质量)(loss)?(pct|mg|g|percent)?")
_NOT_A_NAME = re.compile(r"notes?|comments?|remarks?|operator|analyst|method|units?|status|备注")


class UnclearHeadersError(RefusedError):
    """Headers that look mistyped or lack a unit. Mapping each of them lets the import go on."""

    def __init__(self, *faults: str, suggestions: dict[str, str] | None = None) -> None:
        super().__init__(*faults)
        self.suggestions = suggestions or {}
        """From each header to the column that it probably is, as `TableOptions.mapping` takes."""

    @property
    def headers(self) -> list[str]:
        return list(self.suggestions)


@dataclass(eq=False)
class Column:
    position: int
    heading: Heading
    cells: Cells
    meaning: Meaning | None = None
    remark: str = ""
    mapped: bool = False
    guessed: bool = False
    """Taken for the sample's name only because it is the first column of text."""

    @property
    def header(self) -> str:
        return self.heading.header

    @property
    def used(self) -> Meaning:
        assert self.meaning is not None
        return self.meaning

    def drop(self, why: str) -> None:
        self.meaning, self.remark = None, why

    def holds(self) -> str:
        """ "numbers", "text" or "nothing", judged by the first cells."""
        first = self.cells[np.flatnonzero(self.cells.filled)[:50]].as_text()
        numeric = [bool(re.fullmatch(r"[<>]?[\d\s.,eE+\-]*\d ?[%+]?", text)) for text in first]
        numeric = [
            is_number and not re.search(r"\d-\d", text)
            for is_number, text in zip(numeric, first, strict=True)
            if is_number or not re.fullmatch(r"(?i)n\.? ?d\.?|n/a|-+", text)
        ]
        if not numeric:
            return "nothing"
        return "numbers" if 2 * sum(numeric) > len(numeric) else "text"

    def reading(self, sheet: str) -> ColumnReading:
        if self.meaning is None:
            return ColumnReading(sheet, self.header, None, self.remark or "not a known column")
        meaning, name = self.meaning, self.meaning.name
        stored = spellings.RESTATED.get(name, (name,))[0].replace(spellings.TOTAL_IRON, "Fe2O3")
        dimension = meaning.quantity.dimension
        converted = dimension and meaning.unit not in (None, dimension.stored) and meaning.unit
        remarks = (
            stored != name and f"converted from {name}",
            meaning.log_base and "from its logarithm",
            converted and f"converted from {converted.name}",
            meaning.basis and meaning.quantity.group != "ash" and meaning.basis.replace("_", " "),
            meaning.atmosphere,
            meaning.at_c and f"at {meaning.at_c:g} °C",
            self.remark,
        )
        return ColumnReading(sheet, self.header, stored, "; ".join(str(r) for r in remarks if r))


class Columns:
    def __init__(self, layout: Layout, finder: HeaderFinder) -> None:
        self.all = [
            _read_column(Column(position, heading, layout.body[:, position]), finder)
            for position, heading in enumerate(layout.headings)
        ]

    def used(self) -> Iterator[Column]:
        return (column for column in self.all if column.meaning)

    def named(self, *names: str) -> list[Column]:
        return [column for column in self.used() if column.used.name in names]

    def first(self, name: str) -> Column | None:
        return next(iter(self.named(name)), None)

    def of_group(self, group: str) -> list[Column]:
        return [column for column in self.used() if column.used.quantity.group == group]

    def numeric(self) -> list[Column]:
        return [column for column in self.used() if column.used.quantity.dimension]


def _read_column(column: Column, finder: HeaderFinder) -> Column:
    heading = column.heading
    column.mapped = finder.target(heading.header) is not None
    meaning = finder.meaning(heading.header)
    if meaning is None:
        column.remark = "mapped to ignore" if column.mapped else ""
        return column
    if column.mapped:
        meaning = replace(meaning, doubtful=False)
    if meaning.quantity.dimension:
        with_units_row = qualified(meaning, words_of(heading.below))
        if with_units_row is None and not column.mapped:
            column.heading = replace(heading, header=f"{heading.header} ({heading.below})")
            return _read_column(column, finder) if finder.target(column.header) else column
        meaning = Hints.read(heading.above).over_column(with_units_row or meaning)
    column.meaning = meaning
    return column


def settle_columns(
    file_name: str, layout: Layout, columns: Columns, hints: Hints, options: TableOptions
) -> None:
    """Leave each column with the meaning that it has in this table, or with none."""

    def fault(column: Column | None, problem: str) -> str:
        return Fault(layout.sheet, None, column.header if column else None, problem).describe(
            file_name
        )

    if _is_tg_table(columns):
        raise RefusedError(
            fault(None, "temperatures and masses make a TG run, not a table. Import it on its own.")
        )
    for column in columns.numeric():
        column.meaning = hints.with_unit(column.used)
    _settle_recipe(columns, options)
    _drop_out_of_place(columns)
    _keep_one_of_each_text(columns)
    unclear = _unclear_headers(columns)
    if unclear:
        raise UnclearHeadersError(
            *(fault(column, problem) for column, _, problem in unclear),
            suggestions={column.header: suggestion for column, suggestion, _ in unclear},
        )
    if not columns.named("viscosity_pa_s") and not options.for_prediction:
        for column in columns.named("temperature_c", "cooling_rate_c_min"):
            column.drop("the table has no viscosity")
    problems = [*_repeated(columns, layout), *_incomplete(columns)]
    if problems:
        raise RefusedError(*(fault(column, problem) for column, problem in problems))
    if not layout.from_form:
        _find_sample_column(columns, layout, options)


def _is_tg_table(columns: Columns) -> bool:
    return (
        {
            c.used.name
            for c in columns.numeric()
            if not c.used.doubtful or c.used.name == "temperature_c"
        }
        == {"temperature_c"}
        and not columns.named("component")
        and any(_TG_MASS.fullmatch(key_of(column.header)) for column in columns.all)
    )


def _rename(column: Column, name: str) -> None:
    column.meaning = Meaning(name)


def _settle_recipe(columns: Columns, options: TableOptions) -> None:
    """ "Blend", "material", "share" and "basis" mean other things outside a recipe table."""
    shares = columns.named("share_pct")
    has_blend = bool(columns.named("blend"))
    if not columns.named("component") and shares and has_blend:
        for column in columns.named("material")[:1]:
            _rename(column, "component")
    if columns.named("component") and (has_blend or any(not c.used.doubtful for c in shares)):
        if not has_blend:
            for column in (columns.named("material") or columns.named("sample"))[:1]:
                _rename(column, "blend")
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
            _rename(column, name)
    for column in columns.named("basis"):
        _rename(column, "moisture_basis")


def _drop_out_of_place(columns: Columns) -> None:
    measured = columns.numeric()
    for column in measured:
        others = [other.used for other in measured if other is not column and other.meaning]
        if why := _why_out_of_place(column, others):
            column.drop(why)
    for needs, names in (
        (("melting", "viscosity"), ("atmosphere",)),
        (("fuel",), ("moisture_basis",)),
    ):
        if not any(map(columns.of_group, needs)):
            for column in columns.named(*names):
                column.drop(f"the table has no {' or '.join(needs)} values")
    for column in columns.named("record"):
        if not {"sample", "ash", "fuel", "melting", "viscosity", "recipe"} & set(
            column.cells.texts
        ):
            column.drop("")
    for column in columns.named("time"):
        if not any(":" in text for text in column.cells.texts[:50]):
            column.drop("")
        elif not columns.named("sampled_at"):
            if any(re.search(r"\d[-/.]\d+[-/.]\d", text) for text in column.cells.texts[:50]):
                _rename(column, "sampled_at")
            else:
                column.drop("the table has no dates")


def _why_out_of_place(column: Column, others: list[Meaning]) -> str | None:
    meaning, group = column.used, column.used.quantity.group
    company = {other.name for other in others if other.quantity.group == group}
    if meaning.name == "Cl" and not column.mapped and (meaning.basis or not company):
        return "chlorine is stored only as part of an ash analysis"
    if (meaning.name, meaning.basis) in (
        ("moisture_pct", "dry"), ("moisture_pct", "dry_ash_free"), ("ash_pct", "dry_ash_free"),
    ):  # fmt: skip
        return "zero by definition on this basis"
    if not meaning.doubtful or meaning.name in ("temperature_c", "share_pct"):
        return None
    if group == "fuel":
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
    if fits and not is_repeat and column.holds() != "text":
        return None
    return f'ambiguous; if it is {meaning.name}, pass --map "{column.header}={meaning.name}"'


def _keep_one_of_each_text(columns: Columns) -> None:
    for column in columns.named("sample"):
        # Between IT's neighbours, "ID" is the initial deformation.
        points = {other.used.name for other in columns.of_group("melting")}
        if key_of(column.header) == "id" and points and "it_c" not in points and _is_hot(column):
            column.meaning = Meaning("it_c")
    for name in {c.used.name for c in columns.used() if not c.used.quantity.dimension}:
        rivals = sorted(columns.named(name), key=_preference)
        tied = len(rivals) > 1 and _preference(rivals[0]) == _preference(rivals[1])
        if tied and name in ("sampled_at", "material", "source") and not _same_cells(*rivals[:2]):
            for column in rivals:
                column.drop(f'one of several; to use it, pass --map "{column.header}={name}"')
            continue
        for column in rivals[1:]:
            column.drop(f'"{rivals[0].header}" is read as {name}')
    for column in columns.named("sample"):
        if column.used.doubtful:
            column.drop("")


def _is_hot(column: Column) -> bool:
    first = column.cells[np.flatnonzero(column.cells.filled)[:20]].as_text()
    return column.position > 0 and all(re.fullmatch(r">?\d,?\d{2,3}\+?", text) for text in first)


def _preference(column: Column) -> tuple[bool, ...]:
    meaning, key = column.used, key_of(column.header)
    is_empty = not column.cells.filled.any()
    return not column.mapped, is_empty, not meaning.clean, meaning.doubtful, "sampl" not in key


def _same_cells(one: Column, other: Column) -> bool:
    return bool((one.cells.as_text() == other.cells.as_text()).all())


def _unclear_headers(columns: Columns) -> list[tuple[Column, str, str]]:
    """Each with its suggestion and its message."""
    found: list[tuple[Column, str, str]] = []
    present = {column.used.slot for column in columns.used()}
    for column in columns.all:
        if column.meaning or column.remark or not column.cells.filled.any():
            continue
        if _ELEMENTS.fullmatch(key_of(column.header)):
            column.remark = "an element, and an ash analysis is read from oxides"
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
        what = (
            "no oxide in wt% that ashcast knows"
            if meant.quantity.group == "ash"
            else "no known column"
        )
        suggestion = meant.spelling()
        problem = (
            f"this is {what}. Did you mean {suggestion}? If so, pass"
            f' --map "{column.header}={suggestion}"; if not, --map "{column.header}=ignore".'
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


def _cells_state_units(column: Column) -> bool:
    values = [text for text in column.cells.as_text() if is_value(text)]
    return all(text[-1].isalpha() for text in values)


def _repeated(columns: Columns, layout: Layout) -> Iterator[tuple[Column, str]]:
    """One quantity may stand twice in different units. In one unit, which is right is unknown."""
    seen: dict[tuple[object, ...], Column] = {}
    for column in columns.numeric():
        meaning = column.used
        assert meaning.quantity.dimension
        unit = meaning.unit or meaning.quantity.dimension.stored
        twin = seen.setdefault((*meaning.slot, unit, meaning.log_base), column)
        if twin is column:
            continue
        if not column.cells.filled.any() or _same_cells(column, twin):
            column.drop(f'repeats "{twin.header}"')
        elif layout.transposed:
            yield column, f"{meaning.name} stands twice. Give each sample one row, or one column."
        else:
            yield (
                column,
                (
                    f'this and "{twin.header}" both read as {meaning.name}. Rename one, add its'
                    f' basis or atmosphere to its header, or pass --map "{column.header}=ignore".'
                ),
            )


def _incomplete(columns: Columns) -> Iterator[tuple[Column, str]]:
    for column in columns.named("viscosity_pa_s"):
        if column.used.at_c is None and not columns.named("temperature_c"):
            yield column, "viscosities need their temperatures. Add a temperature_c column."
    for column in columns.of_group("recipes")[:1]:
        for name in ("component", "share_pct"):
            if not columns.named(name):
                yield column, f"a recipe needs blend, component and share_pct. Add {name}."


def _find_sample_column(columns: Columns, layout: Layout, options: TableOptions) -> None:
    if columns.named("sample") or columns.of_group("recipes"):
        return
    unknown = [
        column
        for column in columns.all
        if not (column.meaning or column.remark or _NOT_A_NAME.fullmatch(key_of(column.header)))
        and column.cells.filled.any()
    ]
    has_material = bool(columns.named("material") or options.material)
    if layout.transposed and unknown:
        # The names stand directly above the values, under any titles.
        top = min(column.position for column in columns.numeric())
        for column in [column for column in unknown if column.position < top][-1:]:
            _rename(column, "sample")
        return
    if options.sample or (has_material and columns.named("sampled_at")):
        return
    texts = [column for column in unknown if column.holds() == "text"]
    numbered = [
        column
        for column in unknown
        if (column.position == 0 or key_of(column.header) in ("id", "no", "name", "编号"))
        and all(text.isdigit() for text in column.cells[:50].as_text() if is_value(text))
    ]
    material = columns.first("material")
    for column in (texts or numbered)[:1]:
        if (
            material is None
            or column.position < material.position
            or key_of(column.header) in ("id", "name")
        ):
            _rename(column, "sample")
            column.guessed, column.remark = True, "the first column of names"
