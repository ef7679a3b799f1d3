"""The alarms, and acknowledging one."""

from fastapi import APIRouter, Response

from app.services.alarms.acknowledging import acknowledge, effect_of, roles_for
from app.services.alarms.sending import delivery_notices
from app.services.alarms.updating import update_alarms
from app.store import alarms
from app.web.auth import admit
from app.web.page_request import Anyone

router = APIRouter(prefix="/alarms")
_CLOSED_SHOWN = 50


@router.get("")
def listing(visit: Anyone) -> Response:
    """Show the open alarms, and those that have closed."""
    update_alarms(visit.database)
    with visit.database.reading() as connection:
        opened, notices = alarms.open_alarms(connection), delivery_notices(connection)
        newest = alarms.newest_alarms(connection, _CLOSED_SHOWN + len(opened))
    closed = [row for row in newest if row["closed_at"]][:_CLOSED_SHOWN]
    return visit.page("alarms", opened=opened, closed=closed, undelivered=notices)


@router.get("/{number}")
def one(visit: Anyone, number: int) -> Response:
    """Show an alarm and its events."""
    update_alarms(visit.database)
    effect = effect_of(visit.database, visit.site.given, number)
    with visit.database.reading() as connection:
        events = alarms.events_of(connection, number, number)
    may_answer = visit.may(*roles_for(effect.alarm))
    return visit.page("alarm", effect=effect, events=events, may_answer=may_answer)


@router.post("/{number}")
def answer(visit: Anyone, number: int) -> Response:
    """Acknowledge an alarm."""
    assert visit.user
    with visit.database.reading() as connection:
        admit(visit.request, visit.user, roles_for(alarms.find_alarm(connection, number)))
    with visit.refusals():
        author, seen = visit.author(needs_reason=True), visit.typed("seen")
        said = acknowledge(visit.database, visit.site.given, number, author, seen)
        return visit.done(router.prefix, said.worded("page"))
    return one(visit, number)
