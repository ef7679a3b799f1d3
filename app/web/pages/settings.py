"""The plant's settings."""

from typing import get_args

from fastapi import APIRouter, Response

from app.services.admin import plant_settings
from app.settings import PLANT_SETTINGS, Settings
from app.store.lookup import sources
from app.store.settings import settings_history
from app.web.page_request import Analyst

router = APIRouter(prefix="/models/settings")
_ATMOSPHERES = get_args(Settings.model_fields["atmosphere"].annotation)


@router.get("")
def settings(visit: Analyst) -> Response:
    """Show the settings and their history."""
    with visit.database.reading() as connection:
        rows = plant_settings.listed(connection, visit.site.given)
        history, labs = settings_history(connection), sources(connection)
    labs += [row["value"] for row in rows if row["setting"] == "reference_lab" and row["value"]]
    choices = {
        "atmosphere": {name: name.capitalize() for name in _ATMOSPHERES},
        "reference_lab": {"": "Automatic"} | {lab: lab for lab in labs},
    }
    return visit.page("settings", rows=rows, choices=choices, history=history)


@router.post("")
def change(visit: Analyst) -> Response:
    """Store the settings that were edited."""
    # Only what this person edited, so that a page left open undoes no one else's change.
    edited = {
        n: visit.typed(n) for n in PLANT_SETTINGS if visit.typed(n) != visit.typed(f"was_{n}")
    }
    with visit.refusals():
        author = visit.author(needs_reason=bool(edited))
        notices = plant_settings.change(visit.database, visit.site.given, edited, author)
        said = [notice.worded("page") for notice in notices] or ["Nothing changed."]
        return visit.done(router.prefix, *said)
    return settings(visit)
