"""Notes that state a basis or an atmosphere for some of a table's columns only."""

import re
import unicodedata
from collections.abc import Iterable

from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers.parse import qualified, read_header, words_of
from app.intake.tables.headers.title_hints import TitleHints

_SIGN = r"\*+|[†‡§ᵃᵇᶜᵈᵉ¹²³⁴]"
_MARK_OF_NOTE = re.compile(rf"\(?({_SIGN}|[a-e1-4](?=[ )]))\)?\s*")
_MARK_OF_HEADER = re.compile(rf"\(?({_SIGN})\)?|(?<=\S) ?[ (]([a-e1-4])\)?(?= ?(?:$|[(\[]))")
_NEXT_NOTE = re.compile(rf"\s(?=(?:{_SIGN})\s*\w)|(?<=[;,.]) (?=\(?[a-e][ )])|;")
_SUBJECT = re.compile(
    r"(?i)(?:\W*(?:notes?|remarks?) ?:)?(.+?) (?:is|are|was|were|on|reported|given|expressed)\b"
)
_EXCEPT = re.compile(r"(?i)\b(?:except(?: for)?|apart from|other than|but for)\b")
_END_OF_NAMES = re.compile(r"(?i)\(|\b(?:which|is|are|on|as|reported|given)\b|$")
_BETWEEN_NAMES = re.compile(r"(?i)[,&]|\band\b")
_AS_RECEIVED = TitleHints.read("as received")


def apply_footnotes(lines: Iterable[str], columns: TableColumns) -> list[str]:
    """Give columns the conditions that are stated for them alone, and return the other words."""
    general = []
    for line in lines:
        notes = _NEXT_NOTE.split(line[:300]) if TitleHints.read(line).names_conditions else []
        left = [_applied(note.strip(), columns) for note in notes]
        general += [line] if left == [note.strip() for note in notes] else left
    return general


def _applied(note: str, columns: TableColumns) -> str:
    """What is left of a note, once that which is about single columns has been given to them."""
    whole, *excepted = _EXCEPT.split(note, maxsplit=1)
    hints = TitleHints.read(whole)
    if not hints.names_conditions:
        return note
    for words in excepted:
        own = TitleHints.read(words)
        names = _names(_END_OF_NAMES.split(words, maxsplit=1)[0]) - {None}
        _state(own.or_else(_AS_RECEIVED), (c for c in columns.used() if c.used.name in names))
        whole = whole if names else note
    mark, subject = _MARK_OF_NOTE.match(whole), _SUBJECT.match(whole)
    if mark and (marked := _marked(columns, unicodedata.normalize("NFKC", mark[1]))):
        _state(hints, marked)
    elif subject and None not in (names := _names(subject[1])):
        _state(hints, (column for column in columns.used() if column.used.name in names))
    else:
        return whole
    return ""


def _names(words: str) -> set[str | None]:
    """The clean name of each item of a list, and None for one that is no measured quantity."""
    items = (re.sub(r"(?i)\b(?:the|values?)\b", "", item) for item in _BETWEEN_NAMES.split(words))
    meanings = (read_header(item) for item in items if words_of(item))
    return {m.name if m and m.quantity.dimension else None for m in meanings} or {None}


def _marked(columns: TableColumns, mark: str) -> list[TableColumn]:
    """The columns whose headings bear the mark, which may have kept a header from being read."""

    def bears(text: str) -> bool:
        found = ("".join(parts) for parts in _MARK_OF_HEADER.findall(text))
        return any(unicodedata.normalize("NFKC", each) == mark for each in found)

    marked = [
        c for c in columns.all if any(map(bears, (c.header, c.heading.above, c.heading.below)))
    ]
    for column in marked:
        if not (column.meaning or column.mapped):
            meaning = read_header(_MARK_OF_HEADER.sub(" ", column.header))
            column.meaning = meaning and qualified(meaning, words_of(column.heading.below))
    return [column for column in marked if column.meaning and column.used.quantity.dimension]


def _state(hints: TitleHints, columns: Iterable[TableColumn]) -> None:
    for column in columns:
        column.meaning = hints.over_column(column.used)
