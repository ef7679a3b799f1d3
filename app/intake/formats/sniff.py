"""Tell what kind of file some bytes are, without loading a library for it."""

import io
import re
import zipfile
from contextlib import suppress
from pathlib import PurePath

from app.errors import RefusedError

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0"
RAW_XLS = (b"\x09\x02\x06\0", b"\x09\x04\x06\0", b"\x09\x08\x08\0", b"\x09\x08\x10\0")
PASSWORD = "The file has a password. Save it without one."

_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
_PICTURE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"RIFF")
_NETZSCH = "NETZSCH Proteus", "Extras, Export Data, as ASCII"
# By the end of the file's name: the program that wrote it, and its way to text.
_INSTRUMENTS = {
    r"ngb-\w+": _NETZSCH,
    r"tri": ("TA Instruments TRIOS", "Export, as plain text or Excel"),
    r"\d{3}": ("TA Instruments Universal Analysis", "File, Export Data File, as a text file"),
    r"t[gh]\w?d|st\wd": ("PerkinElmer Pyris", "File, Export Data, as ASCII"),
    r"tad": ("Shimadzu TA-60", "its ASCII conversion"),
    r"ssd": ("Bruker SPECTRA", "an export of the results as text"),
    r"pdz": ("Bruker's handheld XRF software", "an export of the results as CSV"),
}
_PASTE = "Copy its table into a workbook, or save it as PDF."
# By a part that only such an archive has.
_ARCHIVES = {
    "word/document.xml": f"The file is a Word document. {_PASTE}",
    "ppt/presentation.xml": f"The file is a PowerPoint presentation. {_PASTE}",
    "xl/workbook.bin": "The workbook is in Excel's xlsb format. Save it as xlsx.",
    "Index/Document.iwa": "The file is in Apple's Numbers format. Export it as xlsx or CSV.",
}


def is_picture(name: str, data: bytes) -> bool:
    """Return whether the file is an image, by its name or its first bytes."""
    suffix = PurePath(name).suffix.lower()
    return not is_pdf(data) and (
        suffix in _PICTURE_SUFFIXES or data.startswith(_PICTURE_SIGNATURES)
    )


def is_pdf(data: bytes) -> bool:
    """Return whether the file is a PDF."""
    return data[:1024].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-")


def refuse_foreign(data: bytes, name: str = "") -> None:
    """Refuse a sound file of a kind that is not read, naming the kind and the way out."""
    suffix = PurePath(name).suffix.lower()[1:]
    # Text has no such bytes, whatever its encoding.
    if re.search(rb"\0\0\0\0", data[:20_000]) or data.startswith(ZIP):
        for pattern, program in _INSTRUMENTS.items():
            if re.fullmatch(pattern, suffix):
                raise _instrument_file(*program)
    if data.startswith(ZIP):
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            _refuse_archive(zipfile.ZipFile(io.BytesIO(data)).namelist())
    elif data.startswith(OLE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise RefusedError(PASSWORD)
        if "WordDocument".encode("utf-16-le") in data and suffix == "doc":
            raise RefusedError(_ARCHIVES["word/document.xml"])
    elif re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)", data[:200]):
        raise RefusedError(
            "The file is a web page or XML, whatever its name. Open it in a spreadsheet and save it"
            " as xlsx or CSV."
        )


def _refuse_archive(parts: list[str]) -> None:
    if any(re.fullmatch(r"Streams/stream_\d+\.table", part) for part in parts):
        raise _instrument_file(*_NETZSCH)
    for part, problem in _ARCHIVES.items():
        if part in parts:
            raise RefusedError(problem)
    if not any(part == "content.xml" or part.lower().endswith("workbook.xml") for part in parts):
        raise RefusedError("The file is a zip archive. Unpack it, and import the files in it.")


def _instrument_file(program: str, export: str) -> RefusedError:
    return RefusedError(
        f"This is a binary file of {program}, which only that program reads. Open it there, export"
        f" it as text ({export}), and import that."
    )
