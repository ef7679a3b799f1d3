"""Read and write users' files without running out of memory or overwriting anything."""

from itertools import count
from pathlib import Path

from app.errors import RefusedError
from app.intake.limits import MAX_FILE_BYTES

_LONGEST_STEM_BYTES = 180


def read_limited(path: Path) -> bytes:
    """At most one byte past the size limit, which the readers then refuse."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def unused_path(path: Path, beside: str = "") -> Path:
    """The path, numbered if it is taken, or if it is with `beside` added to its name."""
    stem = path.stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    names = (f"{stem}{f' ({n})' if n > 1 else ''}{path.suffix[:20]}" for n in count(1))
    free = (n for n in names if not any(path.with_name(n + end).exists() for end in ("", beside)))
    return path.with_name(next(free))


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise RefusedError(f"{path} exists already. Choose another name, or remove it first.")
