"""Gives each column its final meaning, or refuses a table whose headers do not add up."""

import re
from collections.abc import Iterator
from dataclasses import replace

from app.errors import RefusedError, faults_at
from app.intake.bases import names_other_basis
from app.intake.formats.grid import DASHES, is_value
from app.intake.formats.numbers import read_number
from app.intake.records import Fault
from app.intake.tables.advice import MAP, UnclearHeadersError
from app.intake.tables.columns.by_neighbours import resolve_by_neighbours
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.columns.did_you_mean import unclear_headers
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import key_of
from app.intake.tables.headers.title_hints import TitleHints, sole
from app.intake.tables.layout.flags import heads_flags
from app.intake.tables.layout.labels import MEAN
from app.intake.tables.layout.titles import stated
from app.intake.tables.layout.wide import TableLayout
from app.intake.tables.options import TableOptions
from app.notices import Message, Notice

_NOT_A_NAME = re.compile(
    r"notes?|comments?|remarks?|operator|analyst|method|units?|status|备注|meas(?:pts|point)|step"
)
_STATISTIC = re.compile(rf"(?i){MEAN}|s\.?d\.?|st\w*\.? ?dev\w*|±|units?")
# As elements, an ash totals about half.
_WHOLE_ASH_PCT = (35, 105)
_OTHER_BASIS = "on a basis that is not stored; convert to ar, ad, db or daf"
_OTHER_UNIT = "in a unit that cannot be converted; give them in wt%"
_NOT_BY_MASS = re.compile(r"(?i)\bat(?:om(?:ic)?)?\.? ?%|\b[mμµ]g[/ ]l\b|\bvol\.? ?%|\bk?cps\b")
_DECIMAL = re.compile(r"\d+[.,]\d+")
READ_TWICE = Message(
    "repeated_column",
    'this and "{other}" both read as {name}. Rename one, add its basis or atmosphere to its'
    " header, or {ignore}.",
)


def find_sample_column(columns: TableColumns, layout: TableLayout, options: TableOptions) -> None:
    """Choose the column that names the samples, where no header says so."""
    if columns.named("sample") or columns.of_group("recipes"):
        return
    unknown = [
        column
        for column in columns.all
        if not (column.meaning or column.remark or _NOT_A_NAME.fullmatch(key_of(column.header)))
        and not heads_flags(column.header)
        and not all(map(DASHES.fullmatch, column.first_texts()))
        # A result in words, such as "Type of ash", names nothing.
        and (layout.cell_rows is None or not layout.cell_rows[:, column.position].any())
    ]
    has_material = bool(columns.named("material") or options.material)
    if layout.transposed and unknown:
        for column in _names_above_values(unknown, columns)[-1:]:
            column.rename("sample")
        return
    texts = [column for column in unknown if column.holds() == "text"]
    # Under a sample's name, numbers count its points or its replicates.
    is_titled = stated(layout.titles, "sample") and (len(layout.rows) == 1 or not texts)
    if options.sample or is_titled or (has_material and columns.named("sampled_at")):
        return
    numbered = [
        column
        for column in unknown
        if (column.position == 0 or key_of(column.header) in ("id", "no", "name", "编号"))
        and all(text.isdigit() for text in column.cells[:50].as_text() if is_value(text))
    ]
    material = columns.first("material")
    # A column headed ID is better than a description that several samples share.
    ids = [column for column in numbered if key_of(column.header) in ("id", "编号")]
    if ids and texts and _distinct(ids[0]) > _distinct(texts[0]):
        texts = []
        numbered = ids
    # "Source" may be where a fuel comes from.
    sources = [] if has_material or options.for_prediction else columns.named("source")
    for column in (texts or numbered or [c for c in sources if c.position == 0])[:1]:
        if (
            material is None
            or column.position < material.position
            or key_of(column.header) in ("id", "name")
        ):
            column.rename("sample")
            column.guessed, column.remark = True, "the first column of names"


def _names_above_values(unknown: list[TableColumn], columns: TableColumns) -> list[TableColumn]:
    """Names stand above the known values, under any titles. So may unknown results, such as HGI."""
    top = min((column.position for column in columns.numeric()), default=0)
    above = [column for column in unknown if column.position < top and column.cells.filled.any()]
    named = [c for c in above if not all(map(_STATISTIC.fullmatch, c.first_texts()))] or above
    words = [c for c in named if c.holds() == "text"]
    if distinct := [c for c in words if len(set(c.first_texts())) == len(c.first_texts())]:
        return distinct
    conditions = [c.position for c in columns.named("moisture_basis", "atmosphere")]
    named = [c for c in named if c in words or c.position < min(conditions, default=top)]
    return [c for c in named if not any(map(_DECIMAL.fullmatch, c.first_texts()))] or named


def _distinct(column: TableColumn) -> int:
    return len(set(column.cells.as_text()))


_TG_MASS = re.compile(r"(sample)?(mass|weight|wt|tga?|质量)(loss)?(pct|mg|g|percent)?")


def settle_columns(
    file_name: str,
    layout: TableLayout,
    columns: TableColumns,
    hints: TitleHints,
    options: TableOptions,
) -> None:
    """Leave each column with the meaning that it has in this table, or with none."""

    def fault(column: TableColumn | None, problem: str | Notice) -> Notice:
        return Fault(layout.sheet, None, column.header if column else None, problem).notice(
            file_name
        )

    if _is_tg_table(columns):
        raise RefusedError(
            fault(None, "temperatures and masses make a TG run, not a table. Import it on its own.")
        )
    for column in columns.numeric():
        column.meaning = hints.with_unit(column.used)
    with faults_at(file_name):
        resolve_by_neighbours(columns, options)
    _take_small_unit(columns, hints)
    if (why := _drop_unconvertible(columns, layout, hints)) and not columns.numeric():
        raise RefusedError(fault(None, f"the values are {why}."))
    unclear = unclear_headers(columns)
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
        raise UnclearHeadersError(
            *(fault(column, problem) for column, problem in problems),
            suggestions={column.header: "" for column, _ in problems},
        )
    find_sample_column(columns, layout, options)


def _take_small_unit(columns: TableColumns, hints: TitleHints) -> None:
    """Under "(g/kg)" or "(ppm)" an ash is in that unit, unless it totals what wt% would."""
    ash, named = columns.of_group("ash"), sole(hints.small_units)
    if not named or hints.content_units or any(column.used.unit for column in ash):
        return
    firsts = (text for column in ash for text in column.first_texts(1))
    total = sum(read_number(text, "," if "," in text[-3:] else ".") or 0 for text in firsts)
    if not _WHOLE_ASH_PCT[0] <= total <= _WHOLE_ASH_PCT[1]:
        for column in ash:
            column.meaning = replace(column.used, unit=units.PERCENT.units[named])


def _drop_unconvertible(columns: TableColumns, layout: TableLayout, hints: TitleHints) -> str:
    """Values under "dmmf" or "at%" must not pass for the usual ones. Return why any went."""
    why = ""
    is_titled = any(map(names_other_basis, layout.titles)) and not hints.bases
    for column in () if columns.named("moisture_basis") else columns.of_group("fuel"):
        is_other = is_titled or names_other_basis(column.heading.above)
        if is_other and not (column.used.basis or column.mapped):
            column.drop(why := _OTHER_BASIS)
    captions = " ".join(re.findall(r"\([^()]*\)", " ".join(layout.titles)))
    if _NOT_BY_MASS.search(captions) and not hints.content_units:
        for column in columns.of_group("ash"):
            if not (column.used.unit or column.mapped):
                column.drop(why := _OTHER_UNIT)
    return why


def _is_tg_table(columns: TableColumns) -> bool:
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


def _repeated(
    columns: TableColumns, layout: TableLayout
) -> Iterator[tuple[TableColumn, str | Notice]]:
    """One quantity may stand twice in different units. In one unit, which is right is unknown."""
    seen: dict[tuple[object, ...], TableColumn] = {}
    is_listed = layout.transposed or layout.cell_rows is not None
    for column in sorted(columns.numeric(), key=lambda column: not column.cells.filled.any()):
        meaning = column.used
        assert meaning.quantity.dimension
        unit = meaning.unit or meaning.quantity.dimension.stored
        twin = seen.setdefault((*meaning.slot, unit, meaning.log_base), column)
        if twin is column:
            continue
        if not column.cells.filled.any() or column.repeats(twin):
            column.drop(f'repeats "{twin.header}"')
        elif is_listed and not (column.cells.filled & twin.cells.filled).any():
            continue
        elif layout.transposed:
            yield column, f"{meaning.name} stands twice. Give each sample one row, or one column."
        else:
            ignore = MAP(header=column.header, column="ignore")
            yield column, READ_TWICE(other=twin.header, name=meaning.name, ignore=ignore)


def _incomplete(columns: TableColumns) -> Iterator[tuple[TableColumn, str]]:
    for column in columns.named("viscosity_pa_s"):
        if column.used.at_c is None and not columns.named("temperature_c"):
            yield column, "viscosities need their temperatures. Add a temperature_c column."
    for column in columns.of_group("recipes")[:1]:
        for name in ("component", "share_pct"):
            if not columns.named(name):
                yield column, f"a recipe needs blend, component and share_pct. Add {name}."
