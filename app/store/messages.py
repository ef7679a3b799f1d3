"""Warnings and notes. Each distinct one is stored once, with its codes and its other wordings."""

import json
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection

from app.digests import sha256_of
from app.notices import Notices
from app.store.schema.predictions import messages


def message_ids(connection: Connection, wanted: Collection[Notices]) -> dict[Notices, int]:
    """Return the id of each, storing those that are new."""
    from app.store.shared_rows import shared_ids  # Not for `ashcast latest`, which only reads.

    listed = sorted(filter(None, wanted), key=str)
    ids = shared_ids(connection, messages, list(map(_row, listed)))
    return dict(zip(listed, ids, strict=True))


@lru_cache(4096)
def _row(notices: Notices) -> dict[str, str | None]:
    text, codes = str(notices), " ".join(notices.codes) or None
    parts = [
        [code, severity, len(sentence), *([] if page == sentence else [page])]
        for code, severity, sentence, page in notices.to_json()
    ]
    stored = json.dumps(parts, ensure_ascii=False, separators=(",", ":")) if codes else None
    digest = sha256_of(f"{stored or ''}{text}")
    return {"sha256": digest, "text": text, "codes": codes, "notices": stored}


def stored_notices(text: str, stored: str | None) -> Notices:
    """Return a message's notices, from its `notices` column and a text that ends with it."""
    parts = []
    for code, severity, length, *page in reversed(json.loads(stored or "[]")):
        sentence = text[len(text) - length :]
        text = text[: -length - 1] if length else text
        parts.append([code, severity, sentence, page[0] if page else sentence])
    return Notices.from_json(reversed(parts))
