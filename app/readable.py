"""Values as people read them, in tables, pages and messages."""

from datetime import datetime, tzinfo

_zone: tzinfo | None = None


def readable(value: object) -> str:
    """Return a value as people read it, with a time in the plant's zone."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.4g}"
    if isinstance(value, datetime):
        return value.astimezone(_zone).strftime("%Y-%m-%d %H:%M")
    return str(value)


def show_times_in(zone: tzinfo | None) -> None:
    """Set the time zone of `readable`, for the whole process. None is the machine's own."""
    global _zone
    _zone = zone


def sentence(words: str) -> str:
    """Return the words with a capital and a full stop."""
    return f"{words[:1].upper()}{words[1:].rstrip('.')}."


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, in the singular or the plural."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def suggestion(name: str, known: list[str]) -> str:
    """Return a sentence that offers the closest known name, if one is close."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f' Did you mean "{folded[close[0]]}"?' if close else ""
