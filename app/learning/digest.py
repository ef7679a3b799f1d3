"""A short name for training data, by which a version tells whether it has seen them."""

import hashlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def data_digest(data: Any) -> str:
    """Return a hash of arrays and plain values, in any nest of dataclasses and tuples."""
    digest = hashlib.sha256()
    _feed(digest, data)
    return digest.hexdigest()[:32]


def _feed(digest: Any, value: Any) -> None:
    if is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in fields(value))
    if isinstance(value, tuple):
        digest.update(b"(%d" % len(value))
        for item in value:
            _feed(digest, item)
    elif isinstance(value, np.ndarray):
        # A NaN has many bit patterns.
        plain = np.where(np.isnan(value), np.inf, value) if value.dtype.kind == "f" else value
        digest.update(repr((value.shape, value.dtype.str)).encode() + plain.tobytes())
    else:
        digest.update(repr(value).encode())
