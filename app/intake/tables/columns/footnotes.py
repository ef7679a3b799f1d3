"""Notes that state a basis or an atmosphere for some of a table's columns only."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import astuple

from app.errors import RefusedError
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers.formulas import SYMBOLS
from app.intake.tables.headers.parse import qualified, read_header, words_of
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.labels import FOOTNOTE_SIGN
from app.intake.tables.layout.wide import Heading
from app.notices import Message

_SIGN = FOOTNOTE_SIGN.pattern
_MARK_OF_NOTE = re.compile(rf"\(?({_SIGN}|[a-e1-4](?=[ )]))\)?\s*")
_MARK_OF_HEADER = re.compile(rf"\(?({_SIGN})\)?|(?<=\S) ?[ (]([a-e1-4])\)?(?= ?(?:$|[(\[]))")
_GLUED_MARK = re.compile(r"([A-Za-z ]{1,30})([a-e])( ?[(\[].*|)")
_NEXT_NOTE = re.compile(rf"\s(?=(?:{_SIGN})\s*\w)|(?<=[;,.]) (?=\(?[a-e][ )])|;")
_SUBJECT = re.compile(
    r"(?i)(?:\W*(?:notes?|remarks?) ?:)?(.+?)"
    r"(?: (?:is|are|was|were|on|reported|given|expressed)\b|:[^:\t]*$)"
)
_EXCEPT = re.compile(r"(?i)\b(?:except(?: for)?|apart from|other than|but for)\b")
_END_OF_NAMES = re.compile(r"(?i)\(|\b(?:which|is|are|on|as|reported|given)\b|$")
_BETWEEN_NAMES = re.compile(r"(?i)[,&]|\band\b")
_AS_RECEIVED = TitleHints.read("as received")

NOTE_ON_CELLS = Message(
    "note_on_cells",
    'the note "{note}" holds for single samples or values. State it in a column headed basis or'
    " atmosphere, and delete the note and its marks.",
)


def marks_in(headings: Iterable[Heading]) -> set[str]:
    """Return the marks of footnotes that the headings bear."""
    texts = {text for heading in headings for text in astuple(heading)}
    # Where samples stand in columns, the notes are among the headings.
    texts -= {t for t in texts if _MARK_OF_NOTE.match(t) and TitleHints.read(t).names_conditions}
    found = ("".join(parts) for text in texts for parts in _MARK_OF_HEADER.findall(_spaced(text)))
    return {unicodedata.normalize("NFKC", mark) for mark in found}


def _spaced(header: str) -> str:
    """A table that was copied from a journal has lost its superscripts: "Ashb" was "Ash b"."""
    glued = _GLUED_MARK.fullmatch(header)
    if (
        not glued
        or glued[1] + glued[2] in SYMBOLS
        or not (bare := read_header(glued[1] + glued[3]))
    ):
        return header
    return f"{glued[1]} {glued[2]}{glued[3]}" if read_header(header) in (None, bare) else header


def apply_footnotes(lines: Iterable[str], columns: TableColumns, marks: set[str]) -> list[str]:
    """Give columns the conditions that are stated for them alone, and return the other words.

    `marks` are those of all the tables that share these lines.
    """
    general = []
    for line in lines:
        notes = _NEXT_NOTE.split(line[:300]) if TitleHints.read(line).names_conditions else []
        left = [_applied(note.strip(), columns, marks) for note in notes]
        general += [line] if left == [note.strip() for note in notes] else left
    return general


def _applied(note: str, columns: TableColumns, marks: set[str]) -> str:
    """What is left of a note, once that which is about single columns has been given to them."""
    whole, *excepted = _EXCEPT.split(note, maxsplit=1)
    hints = TitleHints.read(whole)
    if not hints.names_conditions:
        return note
    for words in excepted:
        names = _names(_END_OF_NAMES.split(words, maxsplit=1)[0]) - {""}
        _state(TitleHints.read(words).or_else(_AS_RECEIVED), columns.named(*names))
        whole = whole if names else note
    mark, subject = _MARK_OF_NOTE.match(whole), _SUBJECT.match(whole)
    if (sign := FOOTNOTE_SIGN.match(whole)) and _marks_cells(columns, sign[0]):
        raise RefusedError(NOTE_ON_CELLS(note=note))
    if mark and (key := unicodedata.normalize("NFKC", mark[1])) in marks:
        _state(hints, _marked(columns, key))
    elif subject and not hints.atmospheres and "" not in (names := _names(subject[1])):
        _state(hints, columns.named(*names))
    else:
        return whole
    return ""


def _names(words: str) -> set[str]:
    """The clean name of each item of a list, and "" for one that is no measured quantity."""
    items = (re.sub(r"(?i)\b(?:the|values?)\b", "", item) for item in _BETWEEN_NAMES.split(words))
    meanings = (read_header(item) for item in items if words_of(item))
    return {m.name if m and m.quantity.dimension else "" for m in meanings} or {""}


def _marks_cells(columns: TableColumns, sign: str) -> bool:
    ending = re.compile(rf"[^*]{re.escape(sign)}$")
    own = (c for c in columns.all if c.meaning or c.position == 0)
    return any(ending.search(text) for c in own for text in c.cells.texts[c.cells.has_text])


def _marked(columns: TableColumns, mark: str) -> list[TableColumn]:
    """The columns whose headings bear the mark, which may have kept a header from being read."""
    marked = [column for column in columns.all if mark in marks_in([column.heading])]
    for column in marked:
        if not (column.meaning or column.mapped):
            meaning = read_header(_MARK_OF_HEADER.sub(" ", _spaced(column.header)))
            column.meaning = meaning and qualified(meaning, words_of(column.heading.below))
    return [column for column in marked if column.meaning and column.used.quantity.dimension]


def _state(hints: TitleHints, columns: Iterable[TableColumn]) -> None:
    for column in columns:
        column.meaning = hints.over_column(column.used)
