"""Add measurements and recipes."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictFloat, StrictInt, StrictStr

from app.intake.tables.options import TableOptions
from app.services.recording.forms import record_rows
from app.services.recording.intent import Intent, Receipt
from app.store.log import Author
from app.web.api.access import LabCall
from app.web.api.shapes import REFUSALS, Body, Text
from app.web.display.labels import for_api

router = APIRouter(prefix="/api", tags=["Measurements"], responses=REFUSALS)
_EXAMPLE = {"sample": "S-104", "material": "line 1 slag", "atmosphere": "reducing", "ft_c": 1260}


class Measurements(Body):
    rows: list[dict[Text, StrictStr | StrictInt | StrictFloat | None]] = Field(
        min_length=1,
        description='Under the columns of an imported table. Text such as ">1500" is allowed.',
        examples=[[_EXAMPLE]],
    )
    on_conflict: Literal["refuse", "correct", "replicate"] = Field(
        "refuse", description="For a value that differs from one stored. Correcting needs a reason."
    )
    reason: Text | None = None
    dry_run: bool = Field(False, description="Check the rows, and store nothing.")


class Stored(BaseModel):
    change: int | None = Field(description="Its number in the log. Null if nothing was stored.")
    added: dict[str, int] = Field(description="How many records of each kind.")
    superseded: int
    already_stored: int
    notices: list[str]

    @classmethod
    def of(cls, receipt: Receipt) -> "Stored":
        return cls(
            change=receipt.change_id,
            added=+receipt.added,
            superseded=receipt.superseded,
            already_stored=receipt.known,
            notices=[for_api(notice) for notice in receipt.notices],
        )


@router.post("/measurements")
def add_measurements(call: LabCall, body: Measurements) -> Stored:
    """Store all the rows or none. Sending them again adds nothing. Needs the lab role."""
    rows = [{key: "" if v is None else str(v) for key, v in row.items()} for row in body.rows]
    options = TableOptions(decimal=".", time_zone=call.site.settings.time_zone.key)
    intent = Intent(
        Author(call.user.name, body.reason),
        correct=body.on_conflict == "correct",
        replicate=body.on_conflict == "replicate",
        dry_run=body.dry_run,
    )
    return Stored.of(record_rows(call.site.database, rows, "API", options, intent))
