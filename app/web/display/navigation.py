"""The sections and their pages, as far as a user's roles reach."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.store.alarms import unacknowledged

if TYPE_CHECKING:
    from app.web.page_request import Visit

# Title, address, the roles that may open it, and the addresses of the pages that lead from it.
_Entry = tuple[str, str, str, tuple[str, ...]]
_ALL = "lab plant analyst"
_SECTIONS: dict[str, list[_Entry]] = {
    "Plant": [
        ("Materials", "/", _ALL, ("/material",)),
        ("Alarms", "/alarms", _ALL, ("/alarms/",)),
        ("Reports", "/reports", _ALL, ("/reports/",)),
    ],
    "What if": [
        ("Try a recipe", "/what-if", _ALL, ()),
        ("Plan a recipe", "/what-if/plan", _ALL, ()),
        ("What to measure", "/what-if/measure", _ALL, ()),
    ],
    "Lab": [
        ("Overview", "/lab", "lab analyst", ("/lab/add/",)),
        ("Upload or paste", "/lab/upload", "lab", ("/lab/upload/",)),
        (
            "Samples",
            "/lab/samples",
            "lab analyst",
            ("/lab/sample", "/lab/correct", "/lab/run", "/lab/material"),
        ),
        ("Suspects", "/lab/suspects", "lab analyst", ()),
        ("Pictures", "/lab/pictures", "lab analyst", ("/lab/pictures/",)),
        ("Changes", "/lab/changes", "lab analyst", ("/lab/changes/",)),
    ],
    "Models": [
        ("Versions", "/models", "analyst", ("/models/model", "/models/version", "/models/scopes")),
        ("Contests", "/models/contests", "analyst", ()),
        ("Accuracy", "/models/accuracy", "analyst", ()),
        ("Oxides and curves", "/models/insights", "analyst", ()),
        ("Look back", "/models/past", "analyst", ()),
        ("Jobs", "/models/jobs", "analyst", ()),
        ("Settings", "/models/settings", "analyst", ()),
        ("Downloads", "/models/downloads", "analyst", ()),
    ],
}


@dataclass(frozen=True)
class Link:
    title: str
    address: str
    current: bool
    count: int = 0
    pages: list["Link"] = field(default_factory=list)


def navigation(visit: "Visit") -> list[Link]:
    """Return the menu's sections, with the pages that the visitor may open."""
    path, sections = visit.request.url.path, []
    with visit.database.reading() as connection:
        waiting = {"alarms": unacknowledged(connection)}
    waiting |= visit.site.waiting() if path.startswith("/lab") else {}
    for section, entries in _SECTIONS.items():
        pages = [
            Link(
                title,
                address,
                path == address or path.startswith(below),
                waiting.get(title.lower(), 0),
            )
            for title, address, roles, below in entries
            if visit.may(*roles.split())
        ]
        if pages:
            current = any(page.current for page in pages)
            sections.append(
                Link(section, pages[0].address, current, pages=pages if pages[1:] else [])
            )
    return sections
