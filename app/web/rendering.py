"""The templates, and what they may call."""

import json
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.readable import counted, readable
from app.store.record_kinds import KINDS
from app.web.display import labels
from app.web.display.card import glance_at
from app.web.display.navigation import navigation

STATIC = Path(__file__).with_name("static")
_SPANS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def render(template: str, **context: Any) -> str:
    """Fill a template."""
    return _environment().get_template(f"{template}.html").render(context)


def url(path: str, /, **query: object) -> str:
    """Names go in the query, where a slash or a dot means nothing."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def age(moment: datetime) -> str:
    """Return how old a sample is, in whole days."""
    days = (datetime.now(UTC) - moment).days
    return counted(days, "day") if days > 0 else "today"


def ago(moment: datetime) -> str:
    """Return how long ago a moment was, in words."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for noun, length in _SPANS:
        if seconds >= length:
            return f"{counted(int(seconds // length), noun)} ago"
    return "just now"


def day(moment: datetime | None) -> str:
    """Format a date. A date with no time of day was stored as midnight."""
    return readable(moment).removesuffix(" 00:00")


@cache
def _asset(name: str) -> str:
    """Its address changes with its content, so a browser may keep it for good."""
    edition = version("plotly") if name == "plotly.js" else crc32((STATIC / name).read_bytes())
    return f"/static/{name}?v={edition}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "age": age,
        "ago": ago,
        "as_json": json.dumps,
        "day": day,
        "readable": readable,
        "counted": counted,
        "figure": labels.figure,
        "label": labels.label,
        "unit": labels.unit_of,
        "exact": labels.exact,
        "worded": labels.for_page,
        "limit_in_words": labels.limit_in_words,
    }
    environment.globals |= {
        "url": url,
        "asset": _asset,
        "words": labels,
        "KINDS": KINDS,
        "glance_at": glance_at,
        "navigation": navigation,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
