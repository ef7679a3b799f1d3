"""The known column that an unknown header was probably meant to be."""

import difflib
import re

from app.intake import spellings
from app.intake.headers import (
    LONGEST_HEADER,
    MEANINGS,
    MOST_WORDS,
    Meaning,
    key_of,
    qualified,
    read_header,
    spans,
    with_unit_of,
    words_of,
)
from app.vocabulary import MELTING_POINTS, OXIDES

# Words that make a header something derived from a known column, and not that column.
_DERIVED = re.compile(
    r"ratio|index|factor|err|error|sd|std|stdev|rsd|dev|uncertainty|lld|lod|limit|kcps|intensity"
    r"|min|max|calc|calculated|pred|predicted|model|range|diff|delta|method|note|notes|free|eq"
)
_FORMULA = re.compile(r"(si|al|fe|ca|mg|ti|na|k|mn|p(?=\d|o\d)|s(?=o\d))\d?o\d?")
# Short names with a character doubled or two swapped, such as MgOO and SOi2.
_SCRAMBLED = {
    (key_of(name)[0], frozenset(key_of(name))): name for name in (*OXIDES, *MELTING_POINTS)
} | {("t", frozenset(key_of(name))): name for name in MELTING_POINTS}


def resembled(header: str) -> Meaning | None:
    """The column that an unknown header was probably meant to be."""
    words = words_of(header[:LONGEST_HEADER])[:MOST_WORDS]
    if any(_DERIVED.fullmatch(word) for word in words[1:]) and "rate" not in words:
        return None
    name = _with_strange_words(header, words) or _misspelled(words)
    return with_unit_of(Meaning(name, clean=True), header) if name else None


def _with_strange_words(header: str, words: tuple[str, ...]) -> str | None:
    """Such as "SiO2 (mol%)" or "FT by camera"."""
    known = [m for m, _, _ in spans(words) if m.quantity.dimension and not m.doubtful]
    names = {meaning.name for meaning in known}
    if len(names & set(spellings.ASH_NAMES)) > 1:
        return None
    for meaning in known:
        if meaning.quantity.group in ("ash", "melting") or meaning.name == "viscosity_pa_s":
            return meaning.name
    bare = read_header(re.split(r"[(\[/,]", header)[0])
    return bare.name if bare and bare.quantity.dimension and not bare.doubtful else None


def _misspelled(words: tuple[str, ...]) -> str | None:
    for length in range(len(words), 0, -1):
        key = "".join(words[:length])
        formula = _FORMULA.fullmatch(re.sub(r"^a[1i]", "al", key).replace("0", "o"))
        if formula:
            same = [o for o in OXIDES if re.match(rf"{formula[1]}\d?o", o.casefold())]
            return "FeO" if formula[0] == "feo" else same[0]
        name = _SCRAMBLED.get((key[0], frozenset(key)))
        if name and len(key) <= len(key_of(name)) + 1:
            return name
        if len(key) < 5 or key in MEANINGS:
            continue
        if key == "totaliron":  # as which oxide, only the lab knows
            return spellings.TOTAL_IRON
        rivals = [
            known
            for known, found in MEANINGS.items()
            if known[0] == key[0] and not found[0].doubtful and not known.startswith("total")
        ]
        for close in difflib.get_close_matches(key, rivals, n=1, cutoff=0.83):
            meaning = MEANINGS[close][0]
            if abs(len(close) - len(key)) < 3 and qualified(meaning, words[length:]):
                return meaning.name
    return None
