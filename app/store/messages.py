"""Warnings and notes. Each distinct one is stored once, with its codes and its other wordings."""

import hashlib
import json
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection, select

from app.notices import Notices
from app.store.schema.predictions import messages
from app.store.sql import among


def message_ids(connection: Connection, wanted: Collection[Notices]) -> dict[Notices, int]:
    """Return the id of each, storing those that are new."""
    import pandas as pd  # Not for `ashcast latest`, which only reads.

    from app.store.bulk import add_frame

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
    parts = [
        [code, severity, len(sentence), *([] if page == sentence else [page])]
        for code, severity, sentence, page in notices.to_json()
    ]
    stored = json.dumps(parts, ensure_ascii=False, separators=(",", ":")) if codes else None
    digest = hashlib.sha256(f"{stored or ''}{text}".encode()).hexdigest()
    return {"sha256": digest, "text": text, "codes": codes, "notices": stored}


def stored_notices(text: str, stored: str | None) -> Notices:
    """Return a message's notices, from its `notices` column and a text that ends with it."""
    parts = []
    for code, severity, length, *page in reversed(json.loads(stored or "[]")):
        sentence = text[len(text) - length :]
        text = text[: -length - 1] if length else text
        parts.append([code, severity, sentence, page[0] if page else sentence])
    return Notices.from_json(reversed(parts))
