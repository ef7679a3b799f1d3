"""Which column names the samples, in a table with no sample header."""

import re

from app.intake.columns import Column, Columns
from app.intake.grid import DASHES, is_value
from app.intake.headers import key_of
from app.intake.layout import Layout
from app.intake.options import TableOptions

_NOT_A_NAME = re.compile(r"notes?|comments?|remarks?|operator|analyst|method|units?|status|备注")


def find_sample_column(columns: Columns, layout: Layout, options: TableOptions) -> None:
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
        # The names stand directly above the values, under any titles.
        top = min((column.position for column in columns.numeric()), default=0)
        for column in [column for column in unknown if column.position < top][-1:]:
            column.rename("sample")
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


def _distinct(column: Column) -> int:
    return len(set(column.cells.as_text()))
