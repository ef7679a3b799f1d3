"""One table while it is read: which rows hold data, and what is wrong with them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import DASHES, Objects
from app.intake.names import SPREADSHEET_ERROR, clean_name
from app.intake.records import Fault, as_notice
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.wide import TableLayout
from app.intake.tables.options import TableOptions
from app.notices import Notice

# Most names need none of the checks, and a table may have 100,000.
_PLAIN_NAME = re.compile(r"(?!ditto$)[A-Za-z\d][!-~]{0,38}(?: [!-~]{1,39}){0,4}", re.ASCII)
_DITTO = {'"', "″", "〃", "”", "同上", "ditto"}


class UnreadableError(Exception):
    """What is wrong with one cell, and what to do."""


@dataclass(eq=False)
class Sheet:
    file_name: str
    layout: TableLayout
    columns: TableColumns
    hints: TitleHints
    options: TableOptions
    is_data: Bools
    """False for empty rows, notes and footers."""
    faults: list[Fault] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    settled: dict[str, Objects] = field(default_factory=dict)
    """By clean name, cells that were read with help from other rows, the title or the options."""
    decimal_mark: str | None = None
    recipe_codes: Ints | None = None
    """One code for the rows of each recipe, and 0 for other rows."""
    name_prefix: str = ""
    """Tells the unnamed rows of several sheets apart."""
    sample_above: str | None = None
    """The one sample of the table before this one, in the same sheet or document."""
    follows_table: bool = False
    repeats_columns: bool = False
    """An earlier table of the file has some of the same columns."""

    def __post_init__(self) -> None:
        self.bad: Bools = np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self.is_data)

    def refuse(
        self,
        rows: Bools,
        column: TableColumn | None,
        problem: str | Notice | Callable[[int], str | Notice],
    ) -> None:
        """Record a fault in each of the rows. `problem` may depend on the row's index."""
        for index in np.flatnonzero(rows & self.is_data).tolist():
            self.bad[index] = True
            text = problem(index) if callable(problem) else problem
            row: int | None = int(self.layout.rows[index])
            if column and self.layout.cell_rows is not None:
                row = int(self.layout.cell_rows[index, column.position]) or row
            if self.layout.transposed:
                text, row = (
                    as_notice(text).at(f"in {self.place(index)}"),
                    self.layout.first_position + column.position + 1 if column else None,
                )
            self.faults.append(
                Fault(self.layout.sheet, row, column.header if column else None, text)
            )
            if len(self.faults) > size_limits.MAX_FAULTS:
                raise RefusedError(
                    *(fault.notice(self.file_name) for fault in self.faults[:10]),
                    self.about(
                        f"there are more than {size_limits.MAX_FAULTS:,} faults like these."
                    ),
                )

    def holds(self, *groups: str) -> Bools:
        """Return the rows with a cell filled in any column of the groups."""
        found = np.zeros(len(self), bool)
        for group in groups:
            for column in self.columns.of_group(group):
                found |= column.cells.filled
        return found & self.is_data

    def spread_recipe_faults(self) -> None:
        """Mark every row of a recipe that has a faulty one."""
        if (codes := self.recipe_codes) is not None:
            self.bad |= (codes > 0) & (np.bincount(codes, self.bad)[codes] > 0)

    def place(self, index: int) -> str:
        """Return where a row stands in the file, such as "row 4" or "column C"."""
        number = int(self.layout.rows[index])
        return f"column {_letters(number)}" if self.layout.transposed else f"row {number}"

    def about(self, said: str | Notice, column: TableColumn | None = None) -> Notice:
        """Return what is said, beginning with the file, sheet and header."""
        header = column.header if column else None
        return Fault(self.layout.sheet, None, header, said).notice(self.file_name)

    def notice(
        self, text: str, rows: Bools | None = None, column: TableColumn | None = None
    ) -> None:
        """Tell the user something, of the whole table or of the rows if there are any."""
        if rows is not None:
            found = np.flatnonzero(rows)
            if not len(found):
                return
            more = f" and {len(found) - 5:,} more" if len(found) > 5 else ""
            text = f"{text} ({', '.join(map(self.place, found[:5]))}{more})"
        self.notices.append(self.about(f"{text}.", column))

    def parse(self, column: TableColumn | None, read: Callable[[str], object]) -> Objects:
        """Read each distinct cell once. An empty or faulty cell gives None."""
        if column is None:
            return np.full(len(self), None)
        texts = column.cells.as_text()
        texts[~self.is_data] = ""
        codes, distinct = pd.factorize(texts)
        values: list[object] = []
        problems: dict[int, str | Notice] = {}
        for text in distinct.tolist():
            try:
                values.append(read(text) if text else None)
            except UnreadableError as error:
                problems[len(values)] = error.args[0]
                values.append(None)
        if problems:
            self.refuse(np.isin(codes, list(problems)), column, lambda i: problems[codes[i]])
        return np.fromiter(values, object, len(values))[codes]

    def names(self, name: str) -> Objects:
        """Return the names in the column of this clean name."""
        return self.parse(self.columns.first(name), read_name)


def read_name(text: str) -> str | None:
    """Return the name in a cell, or None for a blank, a dash or a ditto mark."""
    if _PLAIN_NAME.fullmatch(text):
        return text
    name = clean_name(text)
    if "\n" in text and len(re.findall(r"[,;\t]", text)) > 1:
        raise UnreadableError('the name runs over several rows. Look for a stray quote (").')
    if len(name) > size_limits.MAX_NAME_CHARACTERS:
        raise UnreadableError(
            f"the name is longer than {size_limits.MAX_NAME_CHARACTERS} characters. Shorten it."
        )
    if SPREADSHEET_ERROR.fullmatch(name):
        raise UnreadableError(f'"{name}" is a spreadsheet error. Type the name.')
    return None if not name or name in _DITTO or DASHES.fullmatch(name) else name


def quoted(text: str) -> str:
    """Return a cell's text as a message shows it."""
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= 40 else f'"{text[:40]}…"'


def given(values: Objects) -> Bools:
    """Return where there is a value, of names and other objects that are never falsy."""
    return values.astype(bool)


def only(rows: Bools, values: Objects | Floats) -> Objects:
    """Return the values in these rows, and None in the others."""
    return np.where(rows, values, np.array(None))


def or_else(values: Objects, default: Objects | str | None) -> Objects:
    """Return the values, with the default where there is none."""
    if default is None:
        return values.copy()
    return np.where(given(values), values, np.asarray(default, dtype=object))


def _letters(number: int) -> str:
    return "" if number == 0 else _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26)
