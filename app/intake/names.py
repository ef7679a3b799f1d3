"""Names of samples, materials and sources, as stored."""

import re
import unicodedata
from datetime import datetime

from app.intake.formats.spreadsheet_text import from_spreadsheet_text

# Terminal colours, control characters, lone surrogates, and invisible marks from web pages.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\ud800-\udfff"
    r"\ufeff\ufffe\uffff]"
)
SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|#+)")


def clean_name(text: str) -> str:
    """Return a name as it is stored."""
    return from_spreadsheet_text(tidy_text(text))


def dated_name(material: str, date: datetime) -> str:
    """Return the name of a sample that is known only by its material and date."""
    return f"{material} {date.isoformat(' ')[:19].removesuffix(' 00:00:00').removesuffix(':00')}"


def tidy_text(text: str) -> str:
    """Return the text with one kind of space and composed accents, to make look-alikes equal."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())
