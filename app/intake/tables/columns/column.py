"""A table's columns, each with what its own headings say that it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.intake.formats.grid import CellArray
from app.intake.records import ColumnReading
from app.intake.tables.headers.formulas import FLUORIDES, RESTATED, TOTAL_IRON
from app.intake.tables.headers.parse import Meaning, qualified, words_of
from app.intake.tables.headers.spellings import DRY_MATTER
from app.intake.tables.headers.title_hints import TitleHints, names_other_test
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.layout.titles import stated
from app.intake.tables.layout.wide import Heading, TableLayout
from app.intake.tables.values.placeholders import is_placeholder

_NUMBER = re.compile(r"(?:<\s?LOD\W*|[<>])?[\d\s.,eE+\-±]*\d ?(?:[%+]|(?i:ppm|m?g/kg|[µμ]g/g))?")


@dataclass(eq=False)
class TableColumn:
    position: int
    heading: Heading
    cells: CellArray
    meaning: Meaning | None = None
    remark: str = ""
    mapped: bool = False
    guessed: bool = False
    """Taken for the sample's name only because it is the first column of text."""
    part_of: str | None = None
    """The clean column that it helps to give, having no meaning of its own."""

    @property
    def header(self) -> str:
        return self.heading.header

    @property
    def used(self) -> Meaning:
        assert self.meaning is not None
        return self.meaning

    def drop(self, why: str) -> None:
        """Leave the column unused."""
        self.meaning, self.remark = None, why

    def rename(self, name: str) -> None:
        """Read the column as another."""
        self.meaning = Meaning(name)

    def repeats(self, other: "TableColumn") -> bool:
        """Return whether the other column has the same cells."""
        return bool((self.cells.as_text() == other.cells.as_text()).all())

    def first_texts(self, count: int = 50) -> list[str]:
        """Return the first of the cells that are filled."""
        return list(self.cells[np.flatnonzero(self.cells.filled)[:count]].as_text())

    def holds(self) -> str:
        """Return "numbers", "text" or "nothing", judged by the first cells."""
        cells = (text for text in self.first_texts() if not is_placeholder(text))
        numeric = [
            bool(_NUMBER.fullmatch(text)) and not re.search(r"\d-\d", text) for text in cells
        ]
        if not numeric:
            return "nothing"
        return "numbers" if 2 * sum(numeric) > len(numeric) else "text"

    def reading(self, sheet: str) -> ColumnReading:
        """Return how the column was read, for the user."""
        if self.meaning is None:
            return ColumnReading(
                sheet, self.header, self.part_of, self.remark or "not a known column"
            )
        meaning, name = self.meaning, self.meaning.name
        stored = RESTATED.get(name, (name,))[0].replace(TOTAL_IRON, "Fe2O3")
        stored = stored.replace(DRY_MATTER, "moisture_pct")
        dimension = meaning.quantity.dimension
        converted = dimension and meaning.unit not in (None, dimension.stored) and meaning.unit
        remarks = (
            stored != name and f"converted from {name.replace('_', ' ')}",
            name in FLUORIDES and f"stored as {FLUORIDES[name]} and F",
            meaning.log_base and "from its logarithm",
            converted and f"converted from {converted.name}",
            meaning.basis and meaning.quantity.group != "ash" and meaning.basis.replace("_", " "),
            meaning.atmosphere,
            meaning.at_c and f"at {meaning.at_c:g} °C",
            self.remark,
        )
        return ColumnReading(sheet, self.header, stored, "; ".join(str(r) for r in remarks if r))


class TableColumns:
    def __init__(self, layout: TableLayout, finder: HeaderFinder) -> None:
        self.all = [
            _read_column(TableColumn(position, heading, layout.body[:, position]), finder)
            for position, heading in enumerate(layout.headings)
        ]
        if not self.named("sampled_at") and (date := stated(layout.titles, "sampled_at")):
            cells = CellArray.of(
                np.where(layout.body.filled.any(axis=1), np.array(date, object), "")
            )
            own = TableColumn(len(self.all), Heading("Date sampled"), cells, Meaning("sampled_at"))
            self.all += [own] if stated(layout.titles, "sample") else []

    def used(self) -> Iterator[TableColumn]:
        """Yield the columns that have a meaning."""
        return (column for column in self.all if column.meaning)

    def named(self, *names: str) -> list[TableColumn]:
        """Return the columns that are read as one of these clean names."""
        return [column for column in self.used() if column.used.name in names]

    def first(self, name: str) -> TableColumn | None:
        """Return the first column that is read as this clean name."""
        return next(iter(self.named(name)), None)

    def of_group(self, group: str) -> list[TableColumn]:
        """Return the columns of a group, such as ash or fuel."""
        return [column for column in self.used() if column.used.quantity.group == group]

    def numeric(self) -> list[TableColumn]:
        """Return the columns that are read as numbers."""
        return [column for column in self.used() if column.used.quantity.dimension]


def _read_column(column: TableColumn, finder: HeaderFinder) -> TableColumn:
    heading = column.heading
    column.mapped = finder.target(heading.header) is not None
    meaning = finder.meaning(heading.header)
    if meaning is None:
        column.remark = "mapped to ignore" if column.mapped else ""
        return column
    if column.mapped:
        meaning = replace(meaning, doubtful=False)
    elif meaning.quantity.group in ("melting", "ash") and names_other_test(heading.above):
        column.remark = "under a heading that is no test of the ash"
        return column
    if meaning.quantity.dimension:
        with_units_row = qualified(meaning, words_of(heading.below))
        if with_units_row is None and not column.mapped:
            column.heading = replace(heading, header=f"{heading.header} ({heading.below})")
            return _read_column(column, finder) if finder.target(column.header) else column
        meaning = TitleHints.read(heading.above).over_column(with_units_row or meaning)
    column.meaning = meaning
    return column
