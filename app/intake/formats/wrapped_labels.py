"""Join the lines of a label that wraps, where no rules show which row they belong to."""

import re

from app.intake.atmospheres import atmospheres_named
from app.intake.bases import moisture_bases_named
from app.intake.formats.grid import is_value

_Row = list[str]
_FOOTNOTE = re.compile(r"\(?[a-e][ )]")
_LONGEST_LINE = 40


def with_labels_joined(rows: list[_Row]) -> list[_Row]:
    """Return the rows, with each line that only goes on with a label joined to its values."""
    data = [n for n, row in enumerate(rows) if any(map(is_value, row[1:]))]
    labels = [rows[n][0] for n in data if rows[n][0]]
    # Where labels begin in lower case anyway, that tells nothing.
    has_capitals = 2 * sum(label[0].islower() for label in labels) <= len(labels)
    rows, taken = [list(row) for row in rows], set()

    def line(n: int) -> str:
        is_alone = 0 <= n < len(rows) and n not in taken and not any(rows[n][1:])
        return rows[n][0] if is_alone and len(rows[n][0]) <= _LONGEST_LINE else ""

    def goes_on(text: str) -> bool:
        starts_so = text.startswith("(") or (has_capitals and text[:1].islower())
        return starts_so and not (_FOOTNOTE.match(text) or atmospheres_named(text.casefold()))

    for n in data:
        label, above, below = rows[n][0], line(n - 1), line(n + 1)
        # Values stand beside the first line of their label, the last, or between the two.
        if above and (goes_on(label) or (not label and goes_on(below))):
            rows[n][0] = f"{above} {label}".strip()
            taken.add(n - 1)
        is_note = n == data[-1] and not taken and moisture_bases_named(below.casefold())
        if rows[n][0] and goes_on(below) and not is_note:
            rows[n][0] += f" {below}"
            taken.add(n + 1)
    return [row for n, row in enumerate(rows) if n not in taken]
