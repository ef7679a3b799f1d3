"""Acknowledge an alarm, with who and why, and set aside the readings that raised it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import RefusedError
from app.notices import Message, Notices
from app.readable import readable
from app.services.alarms.causes import PAST_EVENTS, TESTED_BY
from app.services.alarms.readings_to_blame import BlamedReadings, readings_to_blame
from app.services.alarms.updating import update_alarms
from app.services.limits.standing import limits_in_force
from app.services.predicting.predictor import read_predictor
from app.services.recording.intent import require_reason
from app.services.training.refit import check_limits_now
from app.settings import Settings
from app.store import alarms, log, log_rows
from app.store.alarm_causes import published_position
from app.store.database import Database, now
from app.store.messages import message_ids
from app.store.prediction_queries import Row
from app.store.record_kinds import ACKNOWLEDGEMENT

CLOSED = Message("alarm_closed", "Alarm {number} closed on {when}, and needs no answer.")
ALREADY = Message("acknowledged_already", "{who} acknowledged alarm {number} on {when}.")
OVERTAKEN = Message(
    "alarm_overtaken", "The measurements have changed meanwhile. Look at the alarm again."
)
_SETS_ASIDE = Message(
    "sets_readings_aside",
    "Acknowledging sets aside {readings}: no verdict or plan is held to that any more, and the"
    " limit's verdict becomes {status}. The model still learns from it, so retract or correct it"
    " if it is wrong. A later reading past the limit raises the alarm again.",
)
_STAYS = Message(
    "verdict_stays",
    "Acknowledging only notes that you have seen it. The verdict would be no better without the"
    " measurements behind this alarm, so it stays as it is, and the alarm stays open.",
)
_SEEN = Message(
    "alarm_seen",
    "Acknowledging only notes that you have seen it. It changes no prediction or verdict, and the"
    " alarm stays open until its cause ends.",
)
_CLOSES = Message("alarm_closes", "Acknowledging closes it, and changes no prediction or verdict.")
_UNDO = Message(
    "acknowledgement_undoable",
    "To take that back: ashcast undo {change}.",
    page="Undoing change {change}, under Lab, Changes, takes that back.",
    api="Undoing change {change} takes that back.",
)
_DONE = Message("acknowledged", "Alarm {number} is acknowledged{closed}.")


@dataclass(frozen=True)
class Effect:
    """What acknowledging an alarm would do now."""

    alarm: Row
    blame: BlamedReadings
    position: int

    @property
    def notices(self) -> Notices:
        if self.blame.readings:
            readings = " and ".join(
                f"the {'viscosity curve' if each.kind.name == 'viscosity' else each.kind.noun} of"
                f' sample "{each.sample}" of "{each.material}"'
                for each in self.blame.readings
            )
            status = self.blame.status.replace("_", " ")
            return Notices(_SETS_ASIDE(readings=readings, status=f'"{status}"'))
        kind = self.alarm["kind"]
        return Notices((_STAYS if kind == "limit" else _CLOSES if kind in PAST_EVENTS else _SEEN)())

    @property
    def models(self) -> list[str]:
        """Those whose predictions the readings are held against, or go into."""
        kinds = {each.kind for each in self.blame.readings}
        return [model for model in TESTED_BY if any(model in kind.models for kind in kinds)]

    @property
    def fingerprint(self) -> str:
        """Changes when the readings that would be set aside do."""
        readings = (f"{each.kind.name}:{each.sample_id}" for each in self.blame.readings)
        return " ".join([str(self.alarm["occurrence"]), *readings])

    @property
    def is_possible(self) -> bool:
        """An alarm can be acknowledged again once that would set a reading aside."""
        alarm = self.alarm
        return not alarm["closed_at"] and bool(self.blame.readings or not alarm["acknowledged_at"])


def roles_for(alarm: Row) -> tuple[str, ...]:
    """Return the roles that may acknowledge an alarm. Only the plant answers for a limit."""
    return ("plant",) if alarm["kind"] == "limit" else ("plant", "lab", "analyst")


def effect_of(database: Database, settings: Settings, number: int) -> Effect:
    """Return what acknowledging an alarm would do, and change nothing."""
    with database.reading() as connection:
        alarm, position = alarms.find_alarm(connection, number), log.position(connection)
        limit = limits_in_force(connection).get(alarm["subject"], {}).get(alarm["limit_id"])
        model = limit.subject.model if limit else None
        # A reading that no verdict has taken in yet has raised no alarm, and is not set aside.
        published = published_position(connection, model or "")
    if alarm["closed_at"] or not limit or model not in TESTED_BY:
        return Effect(alarm, BlamedReadings((), ""), position)
    predictor = read_predictor(database, settings.machine_only())
    return Effect(alarm, readings_to_blame(predictor, alarm["subject"], limit, published), position)


def acknowledge(
    database: Database, settings: Settings, number: int, author: log.Author, seen: str | None = None
) -> Notices:
    """Acknowledge an alarm, and say what that did. `seen` is the fingerprint of a preview."""
    require_reason(author)
    update_alarms(database)
    effect = effect_of(database, settings, number)
    with database.writing() as connection:
        alarm = alarms.find_alarm(connection, number)
        if alarm["closed_at"]:
            raise RefusedError(CLOSED(number=number, when=readable(alarm["closed_at"])))
        if alarm["acknowledged_at"] and not effect.blame.readings:
            who, when = alarm["acknowledged_by"], readable(alarm["acknowledged_at"])
            raise RefusedError(ALREADY(who=who, number=number, when=when))
        has_moved = effect.blame.readings and log.position(connection) != effect.position
        if has_moved or seen not in (None, effect.fingerprint):
            raise RefusedError(OVERTAKEN())
        told = effect.notices
        _note(connection, alarm, author, told)
        if effect.blame.readings:
            told += _UNDO(change=_set_aside(connection, effect, author))
    if effect.blame.readings:
        check_limits_now(database, effect.models, settings)
        update_alarms(database)
    with database.reading() as connection:
        closed = ", and has closed" if alarms.find_alarm(connection, number)["closed_at"] else ""
    return Notices(_DONE(number=number, closed=closed)) + told


def _note(connection: Connection, alarm: Row, author: log.Author, effect: Notices) -> None:
    moment, number = now(connection), alarm["alarm"]
    answer = {"acknowledged_at": moment, "acknowledged_by": author.name, "reason": author.reason}
    said = {"made_by": author.name, "reason": author.reason}
    message_id = message_ids(connection, [effect])[effect]
    alarms.write_alarm(connection, number, answer, "acknowledged", message_id=message_id, **said)
    if alarm["kind"] in PAST_EVENTS:
        alarms.write_alarm(connection, number, {"closed_at": moment}, "closed")


def _set_aside(connection: Connection, effect: Effect, author: log.Author) -> int:
    rows = [{"owner": each.sample, "reading": each.kind.name} for each in effect.blame.readings]
    subjects = log_rows.subjects(dict.fromkeys(row["owner"] for row in rows))
    change_id = log.open_change(connection, "acknowledge", author, subjects=subjects)
    log_rows.add_rows(connection, ACKNOWLEDGEMENT, rows, change_id, {})
    log.note_effects(connection, change_id, [ACKNOWLEDGEMENT], effect.models)
    return change_id
