"""List alarms, and acknowledge them."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from app.services.alarms.acknowledging import acknowledge, effect_of, roles_for
from app.services.alarms.sending import delivery_notices
from app.services.alarms.updating import update_alarms
from app.store import alarms
from app.store.log import Author
from app.web.api.access import AnyCall
from app.web.api.shapes import REFUSALS, Body, Text
from app.web.auth import admit

router = APIRouter(prefix="/api/alarms", tags=["Alarms"], responses=REFUSALS)


class Alarm(BaseModel):
    """A row of the SQL view alarm_history."""

    alarm: int = Field(description="Its number.")
    kind: Literal["limit", "stale", "job", "backup", "drift", "suspect", "inbox"]
    level: Literal["warning", "problem"] = Field(description="Of a limit: may break, or breaks.")
    subject: str = Field(description="The material, model, job, lab, sample or file.")
    message: str
    codes: str = Field(description="Of the message's sentences, separated by spaces.")
    opened_at: datetime
    closed_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    reason: str | None
    limit_id: int | None = Field(description="As in the SQL view latest_verdicts.")


class Alarms(BaseModel):
    alarms: list[Alarm]
    next: str | None = Field(description="The address of the rest, if there is more.")
    undelivered: list[str] = Field(description="The receivers that are not getting messages.")


class AlarmState(Alarm):
    effect: str | None = Field(description="What acknowledging would do or, after it, has done.")
    seen: str | None = Field(None, description="To send with an acknowledgement.")


class Acknowledgement(Body):
    reason: Text = Field(examples=["Retested by hand: the cone had slipped."])
    seen: Text | None = Field(
        None, description="From the alarm. With it, a reading that has come since is not set aside."
    )


@router.get("")
def list_alarms(
    call: AnyCall,
    state: Annotated[Literal["open", "all"], Query(description="all: closed ones too.")] = "open",
    before: Annotated[
        int | None, Query(ge=1, lt=2**31, description="With all: start here.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="With all: how many.")] = 100,
) -> Alarms:
    """List the open alarms, unanswered ones first; or all alarms, the newest first."""
    update_alarms(call.site.database)
    with call.site.database.reading() as connection:
        undelivered = [notice.worded("api") for notice in delivery_notices(connection)]
        if state == "open":
            rows, following = alarms.open_alarms(connection), None
        else:
            rows = alarms.newest_alarms(connection, limit, before)
            rest = f"{router.prefix}?state=all&limit={limit}&before="
            following = f"{rest}{rows[-1]['alarm']}" if len(rows) == limit else None
    return Alarms(alarms=[Alarm(**row) for row in rows], next=following, undelivered=undelivered)


@router.get("/{number}")
def one_alarm(call: AnyCall, number: int) -> AlarmState:
    """Return one alarm, with what acknowledging it would do."""
    update_alarms(call.site.database)
    effect = effect_of(call.site.database, call.site.given, number)
    said = effect.notices.worded("api") if effect.is_possible else None
    return AlarmState(**effect.alarm, effect=said, seen=effect.fingerprint)


@router.post("/{number}/acknowledge")
def acknowledge_alarm(
    call: AnyCall, request: Request, number: int, body: Acknowledgement
) -> AlarmState:
    """Acknowledge an alarm. That of a limit needs the plant role, and may set a reading aside."""
    database = call.site.database
    with database.reading() as connection:
        admit(request, call.user, roles_for(alarms.find_alarm(connection, number)))
    author = Author(call.user.name, body.reason)
    said = acknowledge(database, call.site.given, number, author, body.seen)
    with database.reading() as connection:
        return AlarmState(**alarms.find_alarm(connection, number), effect=said.worded("api"))
