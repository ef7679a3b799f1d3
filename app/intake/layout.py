"""Where the table stands in a grid: its headers, the words around them, and its rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.arrays import Ints
from app.errors import RefusedError
from app.intake.finder import HeaderFinder
from app.intake.grid import Cells, Grid, is_value
from app.intake.headers import qualified, words_of
from app.intake.records import Fault

SECOND_TABLE = (
    "these are the headers of another table. Put each table in a sheet or file of its own."
)


@dataclass(frozen=True)
class Heading:
    header: str
    above: str = ""
    """The name of the group of columns that it is in."""
    below: str = ""
    """Its cells in the units rows."""


@dataclass(frozen=True)
class Layout:
    sheet: str
    headings: list[Heading]
    body: Cells
    rows: Ints
    """The number of each row of the body, as an editor shows it; of each column, if transposed."""
    titles: tuple[str, ...] = ()
    transposed: bool = False
    separator: str | None = None
    lengths: Ints | None = None
    """How many cells the header, and then each row of the body, has in a text file."""
    from_form: bool = False


def lay_out(grid: Grid, finder: HeaderFinder) -> Layout | None:
    """None for a grid with no known header."""
    place = finder.find(grid.cells)
    if not place.score:
        return None
    cells = grid.cells.transposed() if place.transposed else grid.cells
    head = cells[: place.index + 3].as_text()
    before, headers = head[: place.index], list(head[place.index])
    _refuse_table_above(grid.sheet, before, finder)

    under: list[list[str]] = []
    for row in head[place.index + 1 :]:
        if not _is_units_row(list(row), headers, finder):
            break
        under.append(
            ["" if cell == header else cell for cell, header in zip(row, headers, strict=True)]
        )
    below = [
        " ".join(filter(None, column)) for column in zip(*under, [""] * len(headers), strict=True)
    ]

    titles = [" ".join(dict.fromkeys(filter(None, row))) for row in before]
    above = [""] * len(headers)
    if len(before) and _is_group_row(list(before[-1]), finder):
        above, titles = list(before[-1]), titles[:-1]
    start = place.index + 1 + len(under)
    lengths = None if place.transposed else grid.lengths
    return Layout(
        grid.sheet,
        _headings(headers, above, below, finder),
        cells[start:],
        np.arange(start, len(cells.texts)) + 1,
        tuple(filter(None, titles)),
        place.transposed,
        grid.separator,
        None if lengths is None else np.append(lengths[place.index], lengths[start:]),
    )


def _refuse_table_above(sheet: str, before: Iterable[Iterable[str]], finder: HeaderFinder) -> None:
    rows = [list(row) for row in before]
    for number, (row, following) in enumerate(pairwise(rows), start=1):
        under_known = [
            cell for cell, label in zip(following, row, strict=True) if finder.measured([label])
        ]
        if len(under_known) >= 2 and any(map(is_value, under_known)):
            raise RefusedError(Fault(sheet, number, None, SECOND_TABLE).describe(""))


def _is_units_row(row: list[str], headers: list[str], finder: HeaderFinder) -> bool:
    measured = [
        (meaning, cell)
        for header, cell in zip(headers, row, strict=True)
        if cell not in ("", header) and (meaning := finder.meaning(header))
        if meaning.quantity.dimension
    ]
    if any(is_value(cell) for _, cell in measured):
        return False
    return any(
        "%" in cell or (words_of(cell) and qualified(meaning, words_of(cell)))
        for meaning, cell in measured
    )


def _is_group_row(row: list[str], finder: HeaderFinder) -> bool:
    """A title starts in the first column; the names of groups stand over their own columns."""
    if row[0].endswith(":"):
        return False
    return (
        not row[0]
        or (len(set(row) - {""}) > 1 and bool(row[0] and finder.meaning(row[0])))
        or (len(set(row) - {""}) > 1 and "" in row[: max(n for n, cell in enumerate(row) if cell)])
    )


def _headings(
    headers: list[str], above: list[str], below: list[str], finder: HeaderFinder
) -> list[Heading]:
    """A merged cell saved as text is filled in only at its top left."""
    headings: list[Heading] = []
    group = ""
    for header, over, under in zip(headers, above, below, strict=True):
        group = over or group
        if not header and over and finder.meaning(over):
            header = over
        elif not header and under:
            header = under if finder.meaning(under) and not headings else ""
            header = header or (headings[-1].header if headings else "")
        headings.append(Heading(header, group, under))
    return headings
