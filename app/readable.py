"""Values as people read them, in tables, pages and messages."""

import os
from datetime import datetime, tzinfo
from functools import cache


def readable(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.4g}"
    if isinstance(value, datetime):
        return value.astimezone(_plant_zone()).strftime("%Y-%m-%d %H:%M")
    return str(value)


@cache
def _plant_zone() -> tzinfo | None:
    """None is the machine's own, which spares most commands the import of the settings."""
    if not os.environ.get("ASHCAST_TIME_ZONE"):
        return None
    from app.settings import load_settings

    return load_settings().time_zone


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def suggestion(name: str, known: list[str]) -> str:
    """A sentence that offers the closest known name, if one is close."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f' Did you mean "{folded[close[0]]}"?' if close else ""
