"""Rows that many others refer to. Each is stored once, and found again by its digest."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Table, select

from app.digests import sha256_of
from app.store.bulk import add_frame
from app.store.sql import among


def shared_ids(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> list[int]:
    """Return each row's id, storing those that are new. A row may bring its own `sha256`."""
    digests = [row.get("sha256") or sha256_of(row) for row in rows]
    by_digest = dict(zip(digests, rows, strict=True))
    query = select(table.c.sha256, table.c.id)
    ids = {row.sha256: row.id for row in among(connection, query, table.c.sha256, by_digest)}
    new = [row | {"sha256": digest} for digest, row in by_digest.items() if digest not in ids]
    added = add_frame(connection, table, pd.DataFrame(new)).tolist()
    ids |= {row["sha256"]: id_ for row, id_ in zip(new, added, strict=True)}
    return [ids[digest] for digest in digests]
