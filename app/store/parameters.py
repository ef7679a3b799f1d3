"""Fitted parameters as npz: stored once, and as a difference where a refit changed few of them."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np
import zstandard
from sqlalchemy import Connection, func, select

from app.learning.method import PRIOR_PREFIX, Parameters
from app.store.schema.versions import parameter_sets
from app.store.sql import add

_SMALLEST_FOR_DELTA_BYTES = 4000
_LARGEST_DELTA = 0.75
_MOST_DELTAS = 30
"""From one base. They grow as the data moves on from it."""
_LEVEL = 9


@dataclass(frozen=True)
class Packed:
    sha256: str
    npz: bytes


def pack(parameters: Parameters) -> tuple[Packed, Packed | None]:
    """Return a version's own arrays, and its prior's. Call it before taking the writers' lock."""
    prior = {name: array for name, array in parameters.items() if name.startswith(PRIOR_PREFIX)}
    own = {name: array for name, array in parameters.items() if name not in prior}
    return _packed(own), _packed(prior) if prior else None


def _packed(parameters: Parameters) -> Packed:
    npz = _archive(parameters, np.savez_compressed)
    return Packed(hashlib.sha256(npz).hexdigest(), npz)


def _archive(parameters: Parameters, save: Callable[..., Any]) -> bytes:
    """NumPy dates every member of the archive 1980, so the same arrays give the same bytes."""
    buffer = io.BytesIO()
    save(buffer, allow_pickle=False, **dict(sorted(parameters.items())))
    return buffer.getvalue()


def _arrays(npz: bytes) -> Parameters:
    with np.load(io.BytesIO(npz), allow_pickle=False) as archive:
        return dict(archive)


def keep(
    connection: Connection, packed: Packed, like: Callable[[], int | None] | None = None
) -> int:
    """Store parameters unless they are stored, and return their id. `like` finds similar ones."""
    sets = parameter_sets.c
    if known := connection.scalar(select(sets.id).where(sets.sha256 == packed.sha256)):
        return known
    stored, base_id = packed.npz, None
    if like and len(packed.npz) >= _SMALLEST_FOR_DELTA_BYTES and (earlier := like()):
        base = connection.scalar(select(sets.base_id).where(sets.id == earlier)) or earlier
        deltas = select(func.count()).where(sets.id > base, sets.base_id == base)
        if connection.execute(deltas).scalar_one() < _MOST_DELTAS:
            compressor = zstandard.ZstdCompressor(
                _LEVEL, _dictionary(connection, base), write_checksum=True
            )
            delta = compressor.compress(_archive(_arrays(packed.npz), np.savez))
            if len(delta) < _LARGEST_DELTA * len(packed.npz):
                stored, base_id = delta, base
    return add(connection, parameter_sets, sha256=packed.sha256, npz=stored, base_id=base_id)


def _dictionary(connection: Connection, base_id: int) -> zstandard.ZstdCompressionDict:
    """The base's own members, unzipped: no release of NumPy or zlib can change these bytes."""
    query = select(parameter_sets.c.npz).filter_by(id=base_id)
    with ZipFile(io.BytesIO(connection.execute(query).scalar_one())) as archive:
        members = b"".join(map(archive.read, archive.namelist()))
    return zstandard.ZstdCompressionDict(members, zstandard.DICT_TYPE_RAWCONTENT)


def load(connection: Connection, *ids: int | None) -> Parameters:
    """Return the arrays of these parameter sets together."""
    parameters: Parameters = {}
    query = parameter_sets.select().where(parameter_sets.c.id.in_([i for i in ids if i]))
    for row in connection.execute(query).all():
        npz = row.npz
        if row.base_id:
            npz = zstandard.ZstdDecompressor(_dictionary(connection, row.base_id)).decompress(npz)
        parameters |= _arrays(npz)
    return parameters
