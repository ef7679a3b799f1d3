"""Fitted parameters as npz, stored once however many versions share them."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from app.learning.method import PRIOR_PREFIX, Parameters
from app.store.schema.versions import parameter_sets
from app.store.sql import add


@dataclass(frozen=True)
class Packed:
    sha256: str
    npz: bytes


def pack(parameters: Parameters) -> tuple[Packed, Packed | None]:
    """A version's own arrays, and its prior's. Done before the writers' lock is taken."""
    prior = {name: array for name, array in parameters.items() if name.startswith(PRIOR_PREFIX)}
    own = {name: array for name, array in parameters.items() if name not in prior}
    return _packed(own), _packed(prior) if prior else None


def _packed(parameters: Parameters) -> Packed:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **dict(sorted(parameters.items())))
    # NumPy dates every member of the archive 1980, so the same arrays give the same bytes.
    return Packed(hashlib.sha256(buffer.getvalue()).hexdigest(), buffer.getvalue())


def keep(connection: Connection, packed: Packed) -> int:
    query = select(parameter_sets.c.id).where(parameter_sets.c.sha256 == packed.sha256)
    return connection.scalar(query) or add(
        connection, parameter_sets, sha256=packed.sha256, npz=packed.npz
    )


def load(connection: Connection, *ids: int | None) -> Parameters:
    parameters: Parameters = {}
    query = select(parameter_sets.c.npz).where(parameter_sets.c.id.in_([i for i in ids if i]))
    for npz in connection.scalars(query):
        with np.load(io.BytesIO(npz), allow_pickle=False) as archive:
            parameters.update(archive)
    return parameters
