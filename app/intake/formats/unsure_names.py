"""Find a new name that a wrong guess at its file's encoding would have garbled.

Nothing here chooses an encoding. The bounds were set on single words of 20 languages.
"""

import codecs
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

from app.intake.formats.encoding import ENCODINGS, likely_encoding, spelling_most
from app.notices import Message, Notice

# A wrong guess at a word or two may score nearly these. Between the two Latin code pages, the
# score proves nothing.
_SURE_CONFIDENCE = {"cp1251": 0.025, "gb18030": 0.1, "big5": 0.06, "cp932": 0.04, "cp949": 0.05}
_FEWEST_LETTERS = 3
_WORD = re.compile(r"[A-Za-z]*[^\0-\x7f][^\0-@\[-`{-\x7f]*")
_FOREIGN = re.compile(r"[^\0-\x7f]")
# What Windows-1250 and 1252 both have at one byte.
_SHARED_SIGNS = re.compile(r"[µ“„«]|(?<=.)[°±·®©§€‰™–—‘’”»…•×]")
_SHARED_LETTERS = re.compile(r"(?i)[áâäçéëíîóôöúüýßšž]")
# Windows-1252's own letters, where they are usual and those of 1250 (ř, ń, č, ć, ă) are not.
_WESTERN = re.compile(
    r"[àåøÀÅØÑ]|ñ(?=[aeiouáéíóú])|æ(?=[b-df-hj-np-tv-z])|(?<=[a-z])è(?=res?\b)|ão|õe"
    r"|(?<=[Nn])º|(?<=\d)[²³½¼¾º]"
)
# In Windows-1252 these would be ³, ¹ and £ inside a word.
_POLISH = re.compile(r"[łąŁ][a-z]{2}|[a-z]{2}[łą]")
_POLISH_LETTERS = frozenset("ąćęłńóśźżĄĆĘŁŃÓŚŹŻ°")

_UNSURE = 'the file\'s encoding is unclear, so the new name "{name}" may be garbled{others}. Save'
UNSURE_NAME = Message(
    "unsure_encoding",
    _UNSURE + ' the file as "CSV UTF-8" or xlsx, or name its encoding with --encoding.',
    page=_UNSURE + ' the file as "CSV UTF-8" or xlsx, or fill in "Encoding".',
)


def unsure_name(
    data: bytes, names: Iterable[str], stored: Collection[str], headers: Iterable[str]
) -> Notice | None:
    """Return a message on the first of the names that rests on an unsure guess, if any does.

    Stored names, and `headers` that were understood, prove an encoding that alone spells them.
    """
    guess = likely_encoding(data, stored)
    encoding = codecs.lookup(guess.encoding or "ascii").name
    if encoding.startswith("utf") and encoding != "utf-8":
        return None  # it has a byte-order mark
    text = data.decode(encoding, "replace")
    letters = set(_FOREIGN.findall(text))
    # A name may also come from an option, or from the file's own name.
    new = [n for n in names if n not in stored and not letters.isdisjoint(n)]
    if not new or len(spelling_most(data, [*stored, *headers])) == 1:
        return None
    if encoding == "utf-8":
        unsure = [name for name in new if _is_chance_utf8(name)]
        unsure = unsure if letters <= set("".join(unsure)) else []
    elif (encoding == "cp1250" and letters <= _POLISH_LETTERS and _POLISH.search(text)) or (
        guess.confidence >= _SURE_CONFIDENCE.get(encoding, math.inf)
        and sum(map(str.isalpha, letters)) >= _FEWEST_LETTERS
    ):
        return None
    else:
        unsure = [name for name in new if not _is_plain_latin(name, encoding)]
    return _message(unsure[0], encoding) if unsure else None


def _is_plain_latin(name: str, encoding: str) -> bool:
    """Return whether the name is of Latin words with a usual accent here and there."""
    if encoding not in ("cp1250", "cp1252"):
        return False
    name = _SHARED_SIGNS.sub(" ", name)
    # Cyrillic or Chinese would give accented letters alone, or with one capital.
    words = (word for word in _WORD.findall(name) if word.isalpha() and word not in ("à", "Nº"))
    if not all(re.search(r"[a-z]|[A-Z].*[A-Z]", word) for word in words):
        return False
    if encoding == "cp1252":
        name = _WESTERN.sub("", name)
    return _SHARED_LETTERS.sub("", name).isascii()


def _is_chance_utf8(name: str) -> bool:
    """One Chinese or Korean character in seven is also UTF-8, for a letter of some alphabet."""
    letters = [c for c in _FOREIGN.findall(name) if unicodedata.category(c)[0] in "LMC"]
    if not letters or max(letters) > "\u07ff":
        return False
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
    is_alone = not re.search("[A-Za-z]", name)
    if scripts == {"LATIN"}:
        return max(letters) > "\u024f" or (is_alone and min(letters) > "à")
    if is_alone and len(letters) == 1 and scripts != {"CYRILLIC"}:
        return True
    return len(scripts - {"MICRO"}) > 1 or bool(scripts & {"", "COMBINING", "MODIFIER"})


def _message(name: str, encoding: str) -> Notice:
    spelt, readings = name.encode(encoding, "ignore"), {name: encoding}
    for other in (each for each in ENCODINGS if not each.startswith("utf")):
        with suppress(UnicodeError):
            reading = spelt.decode(other)
            if reading.isprintable():
                readings.setdefault(reading, other)
    listed = ", ".join(f'"{reading}" in {other}' for reading, other in readings.items())
    return UNSURE_NAME(name=name, others=f": it reads {listed}")
