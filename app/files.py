"""Read and write users' files without running out of memory or overwriting anything."""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from app.errors import RefusedError
from app.intake.size_limits import MAX_FILE_BYTES

_LONGEST_STEM_BYTES = 180


def read_limited(path: Path) -> bytes:
    """Return at most one byte past the size limit, which the readers then refuse."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def unused_path(path: Path, beside: str = "") -> Path:
    """Return the path, numbered if it is taken, or if it is with `beside` added to its name."""
    stem = path.stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    names = (f"{stem}{f' ({n})' if n > 1 else ''}{path.suffix[:20]}" for n in count(1))
    free = (n for n in names if not any(path.with_name(n + end).exists() for end in ("", beside)))
    return path.with_name(next(free))


def refuse_existing(path: Path) -> None:
    """Refuse to write over a file."""
    if path.exists():
        raise RefusedError(f"{path} exists already. Choose another name, or remove it first.")


def write_whole(path: Path, pieces: Iterable[bytes], *, overwrite: bool = False) -> None:
    """Write a file that appears complete or not at all."""
    if not overwrite:
        refuse_existing(path)
    if not path.parent.is_dir():
        raise RefusedError(f"The folder {path.parent} does not exist. Create it first.")
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
