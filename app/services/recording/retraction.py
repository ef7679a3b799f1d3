"""Withdraw records, or confirm suspect ones. Each is a change with who, when and why."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection

from app.errors import RefusedError
from app.notices import Message
from app.services.recording.entries import LogEntry, Slot, Step, Target
from app.services.recording.intent import require_reason
from app.services.recording.replay import Log, Owners
from app.services.recording.tg_checks import contradicted_runs
from app.services.recording.writing import attempt, commit, listed, next_change
from app.store import log, log_rows, lookup, pictures
from app.store.database import Database
from app.store.record_kinds import KINDS, LABEL, OF_SAMPLES, PICTURE, READINGS, RECIPE, TG, Kind
from app.store.schema import measurements as m

_GONE = 'Nothing is in force for "{target}".'
NOT_IN_FORCE = Message(
    "not_in_force",
    f"{_GONE} See ashcast log.",
    page="That is no longer in force. Someone may have just changed it.",
    api=_GONE,
)
NO_SUSPECT = Message(
    "no_suspect",
    "Nothing there waits for confirmation. See ashcast suspects.",
    page="Nothing there waits for confirmation.",
)
ONE_PICTURE = Message("one_picture", "Retract one picture at a time.")
NO_KIND = Message("no_kind", '"{kind}" is no kind of record. Choose from {kinds}.')

_REFERENCE = re.compile(rf"({'|'.join(KINDS)}):(\d{{1,9}})")


def retract(
    database: Database, targets: Sequence[str], author: log.Author, kind: str | None = None
) -> str:
    """Withdraw records such as melting:17, samples, or blends' recipes, and say what went."""
    require_reason(author)
    with database.writing() as connection:
        history = Log(connection)
        chosen, slots = _select(history, targets, kind)
        step = Step(
            next_change(connection, "retract"), ended=list(map(Target, chosen)), cleared=slots
        )
        scope = scope_of(chosen)
        for picture in (entry for entry in chosen if entry.kind is PICTURE):
            if step.picture:
                raise RefusedError(ONE_PICTURE())
            step.picture = pictures.number_of(connection, picture.change.id)
            runs_of = log_rows.samples_of_picture(connection, step.picture)
            scope = Owners(scope.samples | runs_of, plant=True)
        difference, _, _ = attempt(history, step, scope)
        change_id = commit(connection, step, difference, author)
    gone = (entry for entry in difference.ended if entry.kind is not LABEL)
    return f"Retracted {listed(gone)} (change {change_id})."


def confirm(
    database: Database, targets: Sequence[str], author: log.Author, kind: str | None = None
) -> str:
    """Let suspect readings train, and say which."""
    with database.writing() as connection:
        history = Log(connection)
        chosen = _select(history, targets, kind)[0]
        late = contradicted_runs(connection) if any(each.kind is TG for each in chosen) else {}
        if not (held := [e for e in chosen if e.is_suspect or (e.kind is TG and e.id in late)]):
            raise RefusedError(NO_SUSPECT())
        step = Step(next_change(connection, "confirm"), confirmed=list(map(Target, held)))
        change_id = commit(connection, step, attempt(history, step, scope_of(held))[0], author)
    return f"Confirmed {listed(held)} (change {change_id})."


def scope_of(entries: Sequence[LogEntry]) -> Owners:
    """Return the scope of a change to these records."""
    samples = frozenset(entry.owner for entry in entries if entry.kind in OF_SAMPLES)
    return Owners(samples, plant=any(entry.kind not in OF_SAMPLES for entry in entries))


def referred_to(history: Log, reference: str) -> LogEntry | None:
    """Return the record in force that a reference such as melting:17 names."""
    if not (match := _REFERENCE.fullmatch(reference)):
        return None
    kind = KINDS[match[1]]
    rows = log_rows.rows_of(history.connection, kind, [int(match[2])], "id")
    return next(iter(history.standing({kind: rows})), None)


def _select(
    history: Log, targets: Sequence[str], only: str | None
) -> tuple[list[LogEntry], list[Slot]]:
    """Return the records, and the slots that were named whole."""
    kinds = [kind for kind in (*READINGS, RECIPE) if only in (None, kind.name)]
    if not kinds:
        raise RefusedError(NO_KIND(kind=only, kinds=", ".join(k.name for k in (*READINGS, RECIPE))))
    chosen: dict[tuple[Kind, int | None], LogEntry] = {}
    slots = []
    for target in targets:
        if _REFERENCE.fullmatch(target):
            entry = referred_to(history, target)
            found = [entry] if entry and entry.kind is not LABEL else []
        else:
            if _names_a_blend(history.connection, target, only):
                scope, named = Owners(plant=True), [(k, target) for k in kinds if k is RECIPE]
            else:
                scope, named = (
                    Owners(frozenset([target])),
                    [(k, target) for k in kinds if k is not RECIPE],
                )
            found = [e for e in history.standing(history.rows(scope)) if e.slot in named]
            slots += named
        if not found:
            raise RefusedError(NOT_IN_FORCE(target=target))
        chosen |= {(entry.kind, entry.id): entry for entry in found}
    return list(chosen.values()), slots


def _names_a_blend(connection: Connection, name: str, only: str | None) -> bool:
    is_sample = "\0" in name or log.known_ids(connection, m.samples, [name])
    if only == RECIPE.name or (not is_sample and log.known_ids(connection, m.materials, [name])):
        return bool(lookup.material_id(connection, name))
    return not lookup.sample_id(connection, name)
