"""What each row of a grid is, before it is known where its tables are."""

import re
from functools import cache

import numpy as np

from app.intake.formats.grid import CellArray, is_value
from app.intake.tables.layout.header_row import HeaderFinder


class Lines:
    """A table is wide if its headers stand in a row, and a list if they stand in a column."""

    def __init__(self, cells: CellArray, finder: HeaderFinder) -> None:
        self.cells, self.finder = cells, finder
        self.counts = np.count_nonzero(cells.filled, axis=1)
        self.texts = cache(self._texts)
        self.values = cache(self._values)

    def __len__(self) -> int:
        return len(self.counts)

    def _texts(self, row: int) -> list[str]:
        return list(self.cells[row].as_text())

    def _values(self, row: int) -> set[int]:
        """The columns that hold a number."""
        return {n for n, text in enumerate(self.texts(row)) if is_value(text)}

    def labels(self, row: int) -> list[int]:
        """Return the columns in which the row names a measured quantity."""
        return [n for n, text in enumerate(self.texts(row)) if self.finder.measured([text])]

    def naming(self, row: int, name: str) -> list[int]:
        """Return the columns in which the row has a header of this clean name."""
        meanings = (self.finder.meaning(text) if text else None for text in self.texts(row))
        return [n for n, meaning in enumerate(meanings) if meaning and meaning.name == name]

    def below(self, row: int, count: int) -> list[int]:
        """Return the next rows that have more than one cell, unless they are far below."""
        near = range(row + 1, min(row + count + 6, len(self)))
        return [n for n in near if self.counts[n] > 1][:count]

    def is_title(self, row: int) -> bool:
        """Return whether the row is one cell, or a label with its text, as "Client: Works" is."""
        first = next(filter(None, self.texts(row)), "")
        is_label = re.search(r"[:：]", first) and not is_value(first)
        return self.counts[row] == 1 or (
            not self.finder.measured([first]) and bool(is_label or self.naming(row, "sample"))
        )

    def is_listed(self, row: int) -> bool:
        """Return whether the row has a quantity's name and, after it, a value."""
        labels = self.labels(row) if self.values(row) else []
        return bool(labels) and labels[0] < max(self.values(row))

    def heads_wide_table(self, row: int) -> bool:
        """Return whether the row has known headers with values under them."""
        labels = self.labels(row)
        if not labels or self.is_listed(row):
            return False
        named = self.finder.measured(self.texts(row)) + bool(self.naming(row, "sample"))
        return named >= 2 and any(self.values(n) & set(labels) for n in self.below(row, 5))

    def listed_in(self, rows: range | list[int]) -> int:
        """Return how many different quantities the rows list."""
        labels = [self.texts(n)[self.labels(n)[0]] for n in rows if self.is_listed(n)]
        return self.finder.measured(labels)
