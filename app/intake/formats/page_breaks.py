"""Join the parts of a table that runs over a page break, so that it is read as one."""

import re
from dataclasses import dataclass
from itertools import pairwise

from app.intake.atmospheres import atmospheres_named
from app.intake.bases import moisture_bases_named
from app.intake.formats.grid import is_value
from app.intake.formats.page_text import Block, has_values, overlapped

_Row = list[str]
_MOST_FOOTERS = 4
_PAGE_NUMBER = re.compile(
    r"(?i)\b(?:page|seite|sheet):? ?\d+(?: ?(?:of|von|/) ?\d+)?|\(?\bcont(?:inued|'?d)\b\.?\)?"
    r"|^\d+(?: ?(?:of|/) ?\d+)?$|第 ?\d+ ?页|共 ?\d+ ?页"
)


@dataclass
class Pages:
    """One page, or several that a table links."""

    first: int
    last: int
    blocks: list[Block]

    @property
    def name(self) -> str:
        return (
            f"pages {self.first} to {self.last}" if self.last > self.first else f"page {self.last}"
        )


def linked(pages: list[list[Block]]) -> list[Pages]:
    """Return the pages, with each that goes on with a table joined to the one before."""
    found: list[Pages] = []
    for number, blocks in enumerate(pages, start=1):
        if found and (whole := _joined(found[-1].blocks, blocks)):
            found[-1] = Pages(found[-1].first, number, whole)
        else:
            found.append(Pages(number, number, blocks))
    return found


def _words(row: _Row) -> str:
    """What a line says, whatever its page."""
    return " ".join(_PAGE_NUMBER.sub("", " ".join(filter(None, row))).split())


def _is_data(row: _Row) -> bool:
    return sum(map(bool, row)) > 1 and has_values(row)


def _is_title(row: _Row) -> bool:
    return sum(map(bool, row)) == 1


def _joined(before: list[Block], after: list[Block]) -> list[Block] | None:
    """None unless the new page, after any lines that it repeats, goes on with the last table."""
    old, new = ([row for block in page for row in block.rows] for page in (before, after))
    seen = {"", *map(_words, old)}
    footers = {"", *(_words(row) for row in new[-_MOST_FOOTERS:] if not _is_data(row))}
    ends = [place for place, row in _places(before) if _is_data(row) and _words(row) not in footers]
    starts = [place for place, row in _places(after) if _words(row) not in seen]
    if not (ends and starts):
        return None
    (last, end), (following, start) = ends[-1], starts[0]
    tail, head = before[last], after[following]
    above = [row for place, row in _places(before) if place <= (last, end)]
    repeated = [row for place, row in _places(after) if place < (following, start)]
    rest = head.rows[start:]
    # Under repeated headers, the heading of a section may come first.
    opening = next((row for row in rest[:2] if not (start and _is_title(row))), [])
    if not (
        _is_data(opening)
        and not _is_about_the_page(opening, above)
        and _still_hold(repeated, above)
        and (placed := _in_columns_of(tail, head, rest))
    ):
        return None
    kept = [row for row in tail.rows[end + 1 :] if _words(row) not in footers]
    notes = [block for block in before[last + 1 :] if not {*map(_words, block.rows)} <= footers]
    whole = tail._replace(rows=[*tail.rows[: end + 1], *kept, *placed])
    return [*before[:last], whole, *after[following + 1 :], *notes]


def _places(page: list[Block]) -> list[tuple[tuple[int, int], _Row]]:
    return [((n, k), row) for n, block in enumerate(page) for k, row in enumerate(block.rows)]


def _is_header(row: _Row) -> bool:
    return sum(map(bool, row)) > 1 and not has_values(row)


def _is_about_the_page(row: _Row, above: list[_Row]) -> bool:
    """ "Sample no. 4472" stands where "Sample no. 4471" did, over the first table."""
    label = next(filter(None, row))
    first = next((n for n in reversed(range(len(above))) if _is_header(above[n])), 0)
    is_pair = sum(map(bool, row)) <= 4 and any(label in other for other in above[: min(first, 15)])
    return ":" in label or is_pair


def _still_hold(repeated: list[_Row], above: list[_Row]) -> bool:
    """Return whether the lines that a page repeats say only what held at the last one's end."""
    if not repeated:
        return True
    # Two samples' lists may begin with the same result.
    if _is_data(repeated[-1]) and any(map(_heads_columns, repeated)):
        return False
    own, earlier = ([*map(_words, filter(_names_conditions, rows))] for rows in (repeated, above))
    headers: set[str] = set()
    for previous, row in pairwise([[], *above]):
        if _heads_columns(row):
            headers = {_words(row), *(() if _is_data(previous) else headers)}
    again = [*map(_words, filter(_heads_columns, repeated))]
    return own[-1:] in ([], earlier[-1:]) and headers.issuperset(again[-1:])


def _names_conditions(row: _Row) -> bool:
    text = _words(row).casefold()
    return _is_title(row) and bool(atmospheres_named(text) or moisture_bases_named(text))


def _heads_columns(row: _Row) -> bool:
    return _is_header(row) and not any(cell.endswith(":") or is_value(cell) for cell in row)


def _in_columns_of(table: Block, part: Block, rows: list[_Row]) -> list[_Row] | None:
    """None unless each of the part's columns stands under one of the table's."""
    filled = [n for n in range(len(part.columns)) if any(row[n] for row in rows if _is_data(row))]
    places = {n: overlapped(part.columns[n], table.columns) for n in filled}
    if any(len(place) != 1 for place in places.values()):
        return None
    if len({place[0] for place in places.values()}) < len(places):
        return None
    placed = [[""] * len(table.columns) for _ in rows]
    for row, target in zip(rows, placed, strict=True):
        for n, cell in enumerate(row):
            column = (places.get(n) or overlapped(part.columns[n], table.columns) or [0])[0]
            target[column] = f"{target[column]} {cell}".strip()
    return placed
