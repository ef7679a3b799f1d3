"""Tell a picture from a table without loading an image library."""

from pathlib import PurePath

_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"RIFF")


def is_picture(name: str, data: bytes) -> bool:
    return PurePath(name).suffix.lower() in _SUFFIXES or data.startswith(_SIGNATURES)
