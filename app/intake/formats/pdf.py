"""The text on a PDF's pages as grids: ruled tables cell by cell, and other text by alignment."""

import io
import logging
import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import CellArray, Grid
from app.intake.formats.page_breaks import Pages, linked
from app.intake.formats.page_text import Block, Character, Line, Phrase, aligned_blocks, lines_of
from app.intake.formats.running_text import without_running_text
from app.intake.formats.sniff import PASSWORD

_SEVERAL_NUMBERS = re.compile(r"(?:^|\s)[<>]?\d+[.,]\d+\s+[<>]?\d+[.,]\d+(?:\s|$)")


def read_pdf(data: bytes) -> list[Grid]:
    """Return a grid for each page, or for pages that a table links. A scan gives an empty one."""
    import pdfplumber
    from pdfminer.pdfdocument import PDFEncryptionError

    size_limits.check_file_size(data)
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    try:
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            size_limits.check_page_count(len(pdf.pages))
            return [_grid(pages) for pages in linked([_blocks(page) for page in pdf.pages])]
    except (RefusedError, MemoryError):
        raise
    except Exception as error:  # pdfminer raises a dozen types for a damaged file
        if any(isinstance(cause, PDFEncryptionError) for cause in error.args):
            raise RefusedError(PASSWORD) from None
        raise RefusedError("The PDF is damaged. Ask for it again, or type its values.") from error


def _blocks(page: Any) -> list[Block]:
    loose = everything = _characters(page.chars)
    blocks: list[Block] = []
    # Small tables first: a frame round the whole page is a table too.
    for table in sorted(page.find_tables(), key=lambda t: t.bbox[3] - t.bbox[1]):
        if rows := _ruled_rows(table, _within(loose, table.bbox)):
            blocks.append(Block(table.bbox[1], rows, _ruled_columns(table)))
            taken = set(_within(loose, table.bbox))
            loose = [character for character in loose if character not in taken]
    page.close()
    lines = lines_of(without_running_text(loose, everything))
    for top, bottom in pairwise([-1e9, *sorted(block.top for block in blocks), 1e9]):
        blocks += aligned_blocks([line for line in lines if top <= line.middle < bottom])
    return sorted(blocks, key=lambda block: block.top)


def _grid(pages: Pages) -> Grid:
    rows = [row for block in pages.blocks for row in block.rows]
    return Grid(
        pages.name,
        CellArray.of_rows(rows, max(map(len, rows), default=0)),
        breaks=tuple(accumulate(len(block.rows) for block in pages.blocks)),
    )


def _characters(found: Iterable[dict[str, Any]]) -> list[Character]:
    """Without slanted stamps and watermarks, and once where text is overprinted to look bold."""
    level = (c for c in found if c["upright"] and abs(c["matrix"][1]) < 0.02 * abs(c["matrix"][0]))
    distinct: dict[tuple[str, int, int], Character] = {}
    for c in level:
        text, x, y = c["text"], round(c["x0"] * 2), round(c["top"])
        if not any((text, x + dx, y + dy) in distinct for dx in (-1, 0, 1) for dy in (-1, 0, 1)):
            distinct[text, x, y] = Character(text, c["x0"], c["x1"], c["top"], c["bottom"])
    return list(distinct.values())


def _within(characters: list[Character], box: tuple[float, ...]) -> list[Character]:
    left, top, right, bottom = box
    return [c for c in characters if left <= c.left + 1 < right and top <= c.middle < bottom]


def _ruled_columns(table: Any) -> list[Phrase]:
    """A little narrower than they are, since neighbours share a rule."""
    edges = [*sorted({box[0] for box in table.cells}), table.bbox[2]]
    return [Phrase("", left + 2, right - 2) for left, right in pairwise(edges)]


def _ruled_rows(table: Any, characters: list[Character]) -> list[list[str]] | None:
    """None unless the rules set every value apart. A merged cell holds for each of its rows."""
    lefts, tops = (sorted({box[side] for box in table.cells}) for side in (0, 1))
    if len(lefts) < 2 or len(tops) < 2:
        return None
    rows = [[""] * len(lefts) for _ in tops]
    for box in table.cells:
        lines = lines_of(_within(characters, box))
        text = _joined(lines)
        has_values = sum(line.has_values for line in lines) > 1
        if has_values or _SEVERAL_NUMBERS.search(text) or any(len(n.phrases) > 2 for n in lines):
            return None
        for row, top in zip(rows, tops, strict=True):
            if box[1] <= top < box[3]:
                row[lefts.index(box[0])] = text
    return rows


def _joined(lines: list[Line]) -> str:
    return " ".join(phrase.text for line in lines for phrase in line.phrases)
