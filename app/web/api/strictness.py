"""Refuse what would otherwise be dropped from a request unseen."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from fastapi import Request

from app.errors import RefusedError
from app.intake.names import clean_name
from app.notices import Message
from app.readable import suggestion

UNKNOWN_PARAMETER = Message("unknown_parameter", 'There is no parameter "{name}".{hint} {known}')
REPEATED_PARAMETER = Message("repeated_parameter", 'The parameter "{name}" takes one value.')
SAME_KEYS = Message(
    "same_keys", 'The keys "{first}" and "{second}" are the same, or differ only in spaces.'
)
_LONGEST_QUOTED = 100


def check_query(request: Request) -> None:
    """Refuse a parameter that the API's description does not give this address."""
    if not request.query_params:
        return
    operations = request.app.openapi()["paths"][request.scope["route"].path_format]
    described = operations[request.method.lower()].get("parameters", ())
    known = {each["name"]: each["schema"] for each in described if each["in"] == "query"}
    for name in request.query_params:
        if name not in known:
            choice = f"Choose from {', '.join(known)}." if known else "This address takes none."
            name = name[:_LONGEST_QUOTED]
            hint = suggestion(name, list(known))
            raise RefusedError(UNKNOWN_PARAMETER(name=name, hint=hint, known=choice))
        if known[name].get("type") != "array" and len(set(request.query_params.getlist(name))) > 1:
            raise RefusedError(REPEATED_PARAMETER(name=name))


def check_keys(body: bytes) -> None:
    """Refuse an object, at any depth, with two keys that would become one name."""
    cleaned = lru_cache(1000)(clean_name)

    def check(pairs: list[tuple[str, Any]]) -> None:
        seen: dict[str, str] = {}
        for key, _ in pairs:
            if (name := cleaned(key)) in seen:
                first, second = seen[name][:_LONGEST_QUOTED], key[:_LONGEST_QUOTED]
                raise RefusedError(SAME_KEYS(first=first, second=second))
            seen[name] = key

    # A body that is no JSON is refused where it is read.
    with suppress(ValueError, RecursionError):
        json.loads(body, object_pairs_hook=check)
