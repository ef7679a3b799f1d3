"""Warnings and notes. Each distinct one is stored once, with its codes and its other wordings."""

import hashlib
import json
from collections.abc import Collection
from functools import lru_cache

import pandas as pd
from sqlalchemy import Connection, select

from app.notices import Notices
from app.store.bulk import add_frame
from app.store.schema.predictions import messages
from app.store.sql import among


def message_ids(connection: Connection, wanted: Collection[Notices]) -> dict[Notices, int]:
    """Return the id of each, storing those that are new."""
    rows = {notices: _row(notices) for notices in sorted(filter(None, wanted), key=str)}
    by_digest = {row["sha256"]: row for row in rows.values()}
    query = select(messages.c.sha256, messages.c.id)
    ids = {digest: id_ for digest, id_ in among(connection, query, messages.c.sha256, by_digest)}  # noqa: C416
    new = [row for digest, row in by_digest.items() if digest not in ids]
    added = add_frame(connection, messages, pd.DataFrame(new)).tolist()
    ids |= {row["sha256"]: id_ for row, id_ in zip(new, added, strict=True)}
    return {notices: ids[row["sha256"]] for notices, row in rows.items()}


@lru_cache(4096)
def _row(notices: Notices) -> dict[str, str | None]:
    text, codes = str(notices), " ".join(notices.codes) or None
    parts = json.dumps(notices.to_json(), ensure_ascii=False) if codes else None
    digest = hashlib.sha256((parts or text).encode()).hexdigest()
    return {"sha256": digest, "text": text, "codes": codes, "notices": parts}
