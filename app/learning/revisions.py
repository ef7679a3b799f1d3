"""What identifies the code behind a version: its method's revision, and its model's prior.

Light to import, since an idle service compares these with the database's every second.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from app.digests import sha256_of

FILE = Path(__file__).with_suffix(".json")
"""By model and method. Rewritten together with the golden versions that the tests keep."""

_FIRST = 1
_ALSO_RESTS_ON = {"viscosity": ("phases",)}
_PACKAGES = Path(__file__).parents[1]


@cache
def _revisions() -> dict[str, dict[str, int]]:
    return json.loads(FILE.read_text())


def revision_of(model: str, method: str) -> int:
    """Return the number that rises whenever the method's numbers change. Release 0.1.0 had 0."""
    return _revisions().get(model, {}).get(method, _FIRST)


@cache
def prior_sha256(model: str) -> str | None:
    """Return the hash of the coefficient files in the model's package, if it has any."""
    packages = (model, *_ALSO_RESTS_ON.get(model, ()))
    files = [file for name in packages for file in sorted((_PACKAGES / name).rglob("*.npz"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest() if files else None


def fingerprint(model: str) -> str:
    """Return a text that changes with the revision of any of the model's methods, or its prior."""
    identity = (sorted(_revisions().get(model, {}).items()), prior_sha256(model))
    return sha256_of(identity)[:16]
