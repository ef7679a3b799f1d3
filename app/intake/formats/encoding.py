"""Bytes to text."""

import re
from collections.abc import Collection
from typing import NamedTuple

import chardet

from app.errors import RefusedError
from app.notices import Message

ENCODINGS = [
    "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "big5", "cp932",
    "cp949",
]  # fmt: skip
# "°C", "µV" and "Pa·s" in a Windows code page are each also one rare Chinese character.
_SIGN_OF_A_UNIT = re.compile(rb"[\xb0\xba\xb5\xb7](?<![\x80-\xff].)(?=[CFVgms](?![A-Za-z]))")
_WORD = re.compile(r"[^\W\d_]+")
_MOST_BYTES_SEARCHED = 100_000

NOT_TEXT = Message(
    "not_text",
    "The file is not text. Save it as CSV or xlsx, or name its encoding with --encoding.",
    page='The file is not text. Save it as CSV or xlsx, or fill in "Encoding".',
)
UNKNOWN_ENCODING = Message(
    "unknown_encoding", '"{encoding}" is not an encoding. Give a name such as utf-8 or cp1252.'
)
WRONG_ENCODING = Message(
    "wrong_encoding",
    "The file cannot be read as {encoding} text. Name its encoding with --encoding.",
    page='The file cannot be read as {encoding} text. Fill in "Encoding".',
)


class Guess(NamedTuple):
    encoding: str | None
    """None if the bytes are no text."""
    confidence: float


def decode(data: bytes, encoding: str | None, stored_names: Collection[str] = ()) -> str:
    """Return the text, in the given encoding or else the likeliest."""
    encoding = encoding or likely_encoding(data, stored_names).encoding
    if encoding is None:
        raise RefusedError(NOT_TEXT())
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise RefusedError(UNKNOWN_ENCODING(encoding=encoding)) from None
    except UnicodeError:
        raise RefusedError(WRONG_ENCODING(encoding=encoding)) from None


def likely_encoding(data: bytes, stored_names: Collection[str] = ()) -> Guess:
    """Return the encoding that suits the bytes best."""
    sample = _telling_lines(data)
    allowed = spelling_most(data, stored_names) if stored_names else ENCODINGS
    guess = chardet.detect(
        sample,
        include_encodings=allowed,
        no_match_encoding="cp1252" if "cp1252" in allowed else allowed[0],
        empty_input_encoding=allowed[0],
        max_bytes=len(sample) + 1,
    )
    return Guess(guess["encoding"], guess["confidence"])


def spelling_most(data: bytes, names: Collection[str]) -> list[str]:
    """Return the encodings in which the bytes have most words of these names: all, if none."""
    sample = _telling_lines(data)[:_MOST_BYTES_SEARCHED]
    known = {word for word in _WORD.findall(" ".join(names).casefold()) if not word.isascii()}
    texts = (sample.decode(each, "replace") for each in ENCODINGS)
    counts = [len(known.intersection(_WORD.findall(text.casefold()))) for text in texts]
    return [each for each, count in zip(ENCODINGS, counts, strict=True) if count == max(counts)]


def _telling_lines(data: bytes) -> bytes:
    """Rows of plain digits tell nothing of the encoding, and would outvote the few that do."""
    if b"\0" in data[:1000]:
        return data
    data = data.replace(b"\x1b[", b"")  # a terminal's colours
    if data.isascii():
        return data[:_MOST_BYTES_SEARCHED]
    lines = dict.fromkeys(line for line in data.splitlines() if not line.isascii())
    return _SIGN_OF_A_UNIT.sub(rb"\g<0> ", b"\n".join(lines) + b"\n")
