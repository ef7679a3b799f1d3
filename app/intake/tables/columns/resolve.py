"""Gives each column its final meaning, or refuses a table whose headers do not add up."""

import re
from collections.abc import Iterator

from app.errors import RefusedError
from app.intake.formats.grid import DASHES, is_value
from app.intake.records import Fault
from app.intake.tables.advice import MAP, UnclearHeadersError
from app.intake.tables.columns.by_neighbours import resolve_by_neighbours
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.columns.did_you_mean import unclear_headers
from app.intake.tables.headers.parse import key_of
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.titles import stated
from app.intake.tables.layout.wide import TableLayout
from app.intake.tables.options import TableOptions
from app.notices import Message, Notice

_NOT_A_NAME = re.compile(r"notes?|comments?|remarks?|operator|analyst|method|units?|status|备注")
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
        and not all(map(DASHES.fullmatch, column.first_texts()))
    ]
    has_material = bool(columns.named("material") or options.material)
    if layout.transposed and unknown:
        # The names stand directly above the values, under any titles. Decimals are values too.
        top = min((column.position for column in columns.numeric()), default=0)
        above = [column for column in unknown if column.position < top]
        named = [c for c in above if not any(map(_DECIMAL.fullmatch, c.first_texts()))]
        for column in (named or above)[-1:]:
            column.rename("sample")
        return
    is_titled = stated(layout.titles, "sample") and len(layout.rows) == 1
    if options.sample or is_titled or (has_material and columns.named("sampled_at")):
        return
    texts = [column for column in unknown if column.holds() == "text"]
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
    resolve_by_neighbours(columns, options)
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
    for column in sorted(columns.numeric(), key=lambda column: not column.cells.filled.any()):
        meaning = column.used
        assert meaning.quantity.dimension
        unit = meaning.unit or meaning.quantity.dimension.stored
        twin = seen.setdefault((*meaning.slot, unit, meaning.log_base), column)
        if twin is column:
            continue
        if not column.cells.filled.any() or column.repeats(twin):
            column.drop(f'repeats "{twin.header}"')
        elif layout.transposed and not (column.cells.filled & twin.cells.filled).any():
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
