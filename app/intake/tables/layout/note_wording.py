"""Tells a note that states a basis or an atmosphere from a name that only mentions one."""

import re
from functools import cache

from app.errors import RefusedError
from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.tables.headers import spellings, units
from app.intake.tables.headers.parse import MEANINGS, MOST_WORDS, words_of
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.labels import FOOTNOTE_SIGN
from app.notices import Message

_STATEMENT = re.compile(
    rf"(?i)^\(?(?:{FOOTNOTE_SIGN.pattern}|#(?! ?\d)|(?:alle?|notes?|remarks?|nb)\b|注|备注)"
    r"|\b(?:values|results|data|figures|is|are|was|were|reported|given|expressed|except|unless"
    r"|measured (?:in|under|on)|atmosphere|werte|angaben|ergebnisse|bezogen)\b|结果|数据|气氛"
)
_MARK = re.compile(r"(?:^|(?<=[;,.] ))\(?[a-e1-4][ )]")
_WORDS_OF_NOTES = (
    "a an the and of in to for under as with basis bases condition conditions state weight"
    " analysis analyses proximate ultimate elemental composition contents oxides elements major"
    " minor trace fuel properties heating calorific value temperatures melting behaviour behavior"
    " measured determined corrected converted difference unit units percent percentage"
    " immediatanalyse elementaranalyse 工业分析 元素分析 以 按 计"
)
_WORD_OF_SECTIONS = re.compile(
    r"\w*(?:analy[sz]\w*|verhalten|zusammensetzung|分析|成分|熔融性)|(?:iso|astm|din|en|gb|[a-z])?\d*"
    r"|(?:chemi|physi|mineral|general|other|additional|further|basic|main|test|result|method"
    r"|parameter|propert|characteri|metal|heavy|hal[io]|biomass|constituent|component|fusi|energ|thermal"
    r"|quality|xrf|icp|oes|table|section|part|certificate|report|laborator)\w*"
)

NOTE_OR_SAMPLE = Message(
    "note_or_sample",
    '"{text}" may be a note on the whole table, or a sample or parameter with no measurement. Put'
    " a note above the headers, or delete the row.",
)


def check_is_note(text: str) -> None:
    """Refuse a row's only words if they could be a note on the conditions or a name."""
    if may_be_name(text):
        raise RefusedError(NOTE_OR_SAMPLE(text=text))


def may_be_name(text: str) -> bool:
    """Return whether the words mention a basis or an atmosphere, but are not worded as a note."""
    return TitleHints.read(text).names_conditions and not is_worded_as_note(text)


def is_worded_as_note(text: str) -> bool:
    """Return whether it is a statement, or only words for conditions, quantities and the like."""
    if _STATEMENT.search(text):
        return True
    words = words_of(_MARK.sub("", text[:300]))
    ends = {0}
    for end in range(1, len(words) + 1):
        starts = (start for start in ends if end - start <= MOST_WORDS)
        if any("".join(words[start:end]) in _vocabulary() for start in starts):
            ends.add(end)
    return len(words) in ends


def is_section_title(text: str) -> bool:
    """Return whether a heading has only words for a kind of analysis, as "Ash chemistry" has."""
    words = words_of(re.sub(r"\(.*?\)", "", text))
    return is_worded_as_note(" ".join(w for w in words if not _WORD_OF_SECTIONS.fullmatch(w)))


@cache
def _vocabulary() -> frozenset[str]:
    quantities = (
        key
        for key, meanings in MEANINGS.items()
        if any(meaning.quantity.dimension and not meaning.doubtful for meaning in meanings)
    )
    return frozenset(_WORDS_OF_NOTES.split()).union(
        quantities,
        MOISTURE_BASES,
        ATMOSPHERE_WORDS,
        units.MEASURED_UNITS,
        *(spellings.FILLERS[group] for group in ("fuel", "ash", "melting")),
    )
