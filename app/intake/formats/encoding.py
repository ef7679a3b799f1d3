"""Bytes to text."""

import chardet

from app.errors import RefusedError

# A guesser that may choose any encoding reads "°C" as Big5.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]


def decode(data: bytes, encoding: str | None) -> str:
    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise RefusedError(
            "The file is not text. Save it as CSV or xlsx, or name its encoding with --encoding."
        )
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise RefusedError(
            f'"{encoding}" is not an encoding. Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    except UnicodeError:
        raise RefusedError(
            f"The file cannot be read as {encoding} text. Name its encoding with --encoding."
        ) from None
