"""Columns that say of a neighbour's value that it is only a bound: a < sign, or a LIMS's U."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from app.errors import RefusedError
from app.intake.formats.grid import CellArray, Objects, is_value
from app.intake.tables.headers.parse import key_of
from app.intake.tables.values.placeholders import BELOW_LIMIT_FLAG, is_placeholder
from app.notices import Message

_SIGNS = {"<", ">", "≤", "≥", "<=", ">="}
_OF_RESULT = r"(?:lab|data|result|final|val(?:idator|idation|idated)?|interpreted|qa|qc)?"
_FLAGS = re.compile(rf"(.*?){_OF_RESULT}(?:qual(?:ifier)?s?(?:code)?|flags?|remarkcode)\d*")
_SHORT_FLAGS = re.compile(r"(?i)(?:(.*)[ _.])?[lv]?q(?:\.\d+)?")
_DETECTED = re.compile(r"(.*?)(?:is)?detect(?:ed|flag|edflag|ionflag|yn|edyn)?")
_UNDETECTED = re.compile(
    r"(.*?)(?:is)?(?:no[nt]detect(?:ed)?|censored|below(?:lod|dl|mdl)|nd(?=flag))(?:flag)?"
)
_YES, _NO = {"y", "yes", "true", "1"}, {"n", "no", "false", "0"}
# R is a rejected result. L is "less than" in some surveys, and "biased low" in others.
_UNUSABLE = {"r", "ur", "l"}
_ROWS_JUDGED = 100

WHOSE_FLAGS = Message(
    "flags_of_which_value",
    '"{header}" marks values as bounds, and it is unclear of which column. Put that column\'s name'
    ' first in its header, like "Na2O qualifier", or write the values like <0.05.',
)


def heads_flags(header: str) -> bool:
    """Return whether a header is that of qualifiers, or of whether a result was detected."""
    return _subject(header) is not None


def _subject(header: str) -> str | None:
    """The key of the column that a header of flags names: "" if none, None for other headers."""
    if len(header) > 60:
        return None
    if short := _SHORT_FLAGS.fullmatch(header):
        return key_of(short[1] or "")
    found = (pattern.fullmatch(key_of(header)) for pattern in (_UNDETECTED, _DETECTED, _FLAGS))
    return next((re.sub(rf"{_OF_RESULT}$", "", each[1]) for each in found if each), None)


def signs_in(header: str, cells: CellArray) -> Objects | None:
    """Return what each cell adds to its value, or None if the column is none of flags."""
    if not heads_flags(header) and not _holds_signs(header, cells):
        return None
    codes, distinct = pd.factorize(cells.as_text())
    return np.array([_sign(header, text.strip()) for text in distinct], object)[codes]


def _holds_signs(header: str, cells: CellArray) -> bool:
    """Under another header, "ND" is the result of an analyte, and "U" may be an upper seam."""
    known = {*_SIGNS, "=", *(() if header else ("U", "UJ", "J"))}
    texts = cells.texts[cells.has_text]
    return bool(len(texts)) and texts[0].strip() in known and {*map(str.strip, texts)} <= known


def _sign(header: str, text: str) -> str:
    key, code = key_of(header), text.casefold()
    if text in _SIGNS:
        return text
    if _UNDETECTED.fullmatch(key):
        is_below = code in _YES
    else:
        is_below = bool(_DETECTED.fullmatch(key)) and code in _NO
    if is_below or any(map(BELOW_LIMIT_FLAG.fullmatch, (code, *re.split(r"[ ,;]+", code)))):
        return "<"
    return text if code in _UNUSABLE and "flag" not in key else ""


def with_signs(values: CellArray, signs: Objects) -> CellArray:
    """Return the values with their signs. One that is unusable gets its code, and is refused."""
    texts = values.as_unambiguous_text()
    for index in np.flatnonzero(signs.astype(bool)):
        sign, text = signs[index], texts[index]
        if is_value(text):
            texts[index] = sign + text.lstrip("<>") if sign in _SIGNS else f"{text} {sign}"
        elif not text and sign == "<":
            texts[index] = "n.d."
    return CellArray(np.full(len(texts), np.nan), texts)


def flagged_columns(
    headers: Sequence[str], body: CellArray, free: Sequence[int]
) -> dict[int, tuple[int, Objects]]:
    """Return for each column of flags, among the `free` ones, that of its values and its signs."""
    found = ((n, signs_in(headers[n], body[:, n])) for n in free)
    sides = {n: signs for n, signs in found if signs is not None}
    if not any(signs.any() for signs in sides.values()):
        return {}
    values = [n for n in range(len(headers)) if n not in sides and _holds_results(body[:, n])]
    named = {n: target for n in sides if (target := _named(headers, n, values)) is not None}
    # Flags that are named for a column with no numbers qualify no other.
    loose = [n for n in sides if n not in named and not _subject(headers[n])]
    fitting = [step for step in (-1, 1) if all(n + step in values for n in loose)]
    for n in (n for n in loose if sides[n].any()):
        is_headed = heads_flags(headers[n])
        steps = fitting or [step for step in (-1, 1) if n + step in values]
        # One column at the edge of several values may be about any of them.
        if is_headed and len(loose) == 1 < len(values) and len(steps) < 2:
            raise RefusedError(WHOSE_FLAGS(header=headers[n]))
        # A qualifier follows its value, and a bare sign stands before it.
        follows = is_headed or not _SIGNS.intersection(body.texts[:, n])
        if steps:
            named[n] = n + steps[0 if follows else -1]
    return {n: (target, sides[n]) for n, target in named.items()}


def _named(headers: Sequence[str], side: int, values: list[int]) -> int | None:
    """The nearest column whose header the side's begins with, or is named for."""
    key, subject = key_of(headers[side]), _subject(headers[side])
    for n in sorted(values, key=lambda n: (key_of(headers[n]) != subject, abs(n - side))):
        own = key_of(headers[n])
        is_beside = abs(n - side) == 1 and (key.startswith(own) or own.startswith(subject or " "))
        if own and (own == subject or is_beside):
            return n
    return None


def _holds_results(cells: CellArray) -> bool:
    texts = cells[np.flatnonzero(cells.filled)[:_ROWS_JUDGED]].as_text()
    return 2 * sum(is_value(text) or is_placeholder(text) for text in texts) > len(texts)
