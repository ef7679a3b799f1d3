"""All that calls for an alarm now."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine

from app.notices import Message, Notices, notices_in
from app.readable import readable
from app.services.limits.state import LimitState
from app.services.limits.subject import FEED_CARRIER, Subject
from app.services.limits.verdict import BREAKS, MAY_BREAK, READING_BREAKS
from app.services.reports.status import job_findings
from app.store import alarm_causes
from app.store.alarm_causes import DRIFT_SHOWN_FOR
from app.store.database import now
from app.store.freshness import overtaken
from app.store.job_log import BACKUP
from app.store.prediction_queries import Row, worst_verdicts
from app.store.record_kinds import KINDS, MELTING, TG, VISCOSITY
from app.store.view_sql import STALENESS, UNCHECKED
from app.store.watermarks import marks
from app.vocabulary import MODELS

PAST_EVENTS = ("drift", "inbox")
"""The kinds of alarm whose cause has no end to wait for. Acknowledging one closes it."""
TESTED_BY = {"melting": MELTING, "viscosity": VISCOSITY, "dtg": TG}
"""By model: the readings that are held against its predictions."""
_REJECTED_SHOWN_FOR = timedelta(days=30)
_LONGEST_TEXT = 600
_SAID_ALREADY = {*STALENESS, BREAKS.code, MAY_BREAK.code}

_BREAKS = Message(BREAKS.code, "Breaks the limit {limit}.", page="Breaks.")
_MAY_BREAK = Message(MAY_BREAK.code, "May break the limit {limit}.", page="May break.")
_PREDICTED = Message("predicted", "Predicted: {value} ({low} to {high}).")
_FIGURE = Message("predicted", "It is {value}.")
_SUSPECT = Message(
    "suspect_waiting",
    "A suspect {noun} is held out. {why} Confirm or correct it: see ashcast suspects.",
    page="A suspect {noun} is held out. {why} Confirm or correct it under Lab, Suspects.",
)
_DRIFT = Message("drift", "Drift in {model}. {finding}")
_REJECTED = Message("file_rejected", "{outcome}")
_JOB = Message("job_trouble", "{finding}")


@dataclass(frozen=True)
class Cause:
    key: str
    """The same for as long as the cause lasts."""
    kind: str
    """limit, stale, job, backup, drift, suspect or inbox."""
    subject: str
    level: str
    """warning or problem, as in `ashcast status`."""
    notices: Notices
    occurrence: int = 0
    """Rises when the cause comes about once more."""
    limit_id: int | None = None
    is_undecided: bool = False
    """It waits for a refit, and until then its alarm stays as it is."""


_known_suspects: WeakKeyDictionary[Engine, tuple[object, list[Cause]]] = WeakKeyDictionary()


def find_causes(connection: Connection) -> dict[str, Cause]:
    """Return the causes by their keys."""
    sources = (_limits, _jobs, _suspects, _drifts, _rejected_files)
    return {cause.key: cause for source in sources for cause in source(connection)}


def awaits_refit(connection: Connection, verdicts: list[Row]) -> dict[int, str]:
    """Return by limit the model that has yet to take up a record, or the passing of time."""
    waiting = {(row.name, row.model) for row in overtaken(connection, now(connection))}
    return {
        row["limit_id"]: model
        for row in verdicts
        for model in [Subject(row["quantity"]).model or FEED_CARRIER]
        if (row["material"], model) in waiting
    }


def _limits(connection: Connection) -> Iterator[Cause]:
    verdicts = [row for row in worst_verdicts(connection) if row["limit_status"] != "within"]
    origins, waiting = alarm_causes.limit_origins(connection), awaits_refit(connection, verdicts)
    read = {row["material"] for row in verdicts if READING_BREAKS.code in _codes(row)}
    newest = {m: alarm_causes.newest_readings(connection, k, read) for m, k in TESTED_BY.items()}
    for row in verdicts:
        state, name = LimitState.of(row), row["material"]
        is_read = READING_BREAKS.code in _codes(row) and state.limit_id not in waiting
        is_unchecked = UNCHECKED.code in _codes(row) and state.limit_id in waiting
        yield Cause(
            f"limit {origins[row['limit_id']]} {state.limit}",
            "limit",
            name,
            "problem" if state.status == "breaks" else "warning",
            _told(state),
            newest.get(state.limit.subject.model or "", {}).get(name, 0) if is_read else 0,
            state.limit_id,
            # A stored `breaks` is no less true for a refit that is due.
            is_undecided=state.status != "breaks" and (row["stale"] or is_unchecked),
        )


def _codes(row: Row) -> list[str]:
    return (row["warning_codes"] or "").split()


def _told(state: LimitState) -> Notices:
    told = Notices((_BREAKS if state.status == "breaks" else _MAY_BREAK)(limit=state.limit))
    if state.value is not None:
        value = f"{readable(state.value)} {state.limit.subject.unit}".strip()
        numbers = {"value": value, "low": readable(state.low), "high": readable(state.high)}
        told += (_FIGURE if state.low == state.high else _PREDICTED)(**numbers)
    return told + Notices(*(each for each in state.reasons if each.code not in _SAID_ALREADY))


def _jobs(connection: Connection) -> Iterator[Cause]:
    problems: dict[str, Notices] = defaultdict(Notices)
    for finding in job_findings(connection):
        if finding.level == "problem":
            problems[finding.subject] += _JOB(finding=notices_in(finding.message))
    for subject, notices in problems.items():
        kind = "stale" if subject in MODELS else "backup" if subject == BACKUP else "job"
        yield Cause(f"job {subject}", kind, subject, "problem", notices)


def _suspects(connection: Connection) -> Iterator[Cause]:
    """They take a second to find in a large lab, and change only with the log."""
    position = marks(connection).log
    known = _known_suspects.get(connection.engine)
    if known is None or known[0] != position:
        known = _known_suspects[connection.engine] = position, list(_read_suspects(connection))
    yield from known[1]


def _read_suspects(connection: Connection) -> Iterator[Cause]:
    """The points of one curve share an alarm."""
    from app.services.recording.audit_trail import suspects

    for row in suspects(connection):
        kind, sample = KINDS[row["record"].partition(":")[0]], row["sample"]
        why = row["warning"].rstrip(".") + "."
        notices = Notices(_SUSPECT(noun=kind.noun, why=why[0].upper() + why[1:]))
        key = f"suspect {kind.name} {sample}"
        yield Cause(key, "suspect", sample, "warning", notices, row["change"])


def _drifts(connection: Connection) -> Iterator[Cause]:
    for row in alarm_causes.drifts_since(connection, now(connection) - DRIFT_SHOWN_FOR):
        notices = Notices(_DRIFT(model=row.model, finding=row.finding))
        key = f"drift {row.model} {row.material_id} {row.source}"
        yield Cause(key, "drift", row.subject, "warning", notices, row.id)


def _rejected_files(connection: Connection) -> Iterator[Cause]:
    for run in alarm_causes.rejected_files_since(connection, now(connection) - _REJECTED_SHOWN_FOR):
        outcome = " ".join(run.outcome.split())
        cut = outcome if len(outcome) <= _LONGEST_TEXT else outcome[:_LONGEST_TEXT] + "…"
        notices = Notices(_REJECTED(outcome=cut))
        yield Cause(f"inbox {run.token}", "inbox", run.token, "warning", notices, run.id)
