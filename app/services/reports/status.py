"""How the service stands: its models, its jobs, the plant's limits, and what waits for people."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, func, or_, select

from app.notices import Message, Notices, WordedText, notices_in
from app.readable import counted, readable
from app.services.limits.limit import Limit
from app.services.limits.subject import Subject
from app.services.reports.holds import hold_notices
from app.services.reports.upkeep import upkeep
from app.store import log
from app.store.alarm_causes import DRIFT_SHOWN_FOR
from app.store.database import now
from app.store.freshness import overtaken
from app.store.job_log import BACKUP, INBOX
from app.store.prediction_queries import worst_verdicts
from app.store.record_kinds import READINGS
from app.store.schema import measurements as m
from app.store.schema.jobs import job_runs, job_states
from app.store.schema.predictions import current_sets, predictions
from app.store.schema.versions import live_log, model_versions
from app.store.view_sql import STALE_AFTER_MIN, STUCK_AFTER_S
from app.store.views import drift_history, prediction_points
from app.vocabulary import MODEL_SPECS, MODELS

SILENT_FOR_DEAD = timedelta(seconds=45)
"""A running job whose heartbeat is older has lost its process."""

EXIT_CODES = {"ok": 0, "note": 0, "warning": 3, "problem": 4}
_MOST_REASONS = 8

_DATA_WAITS = Message("data_waits", "{which} data has waited since {since}.")
_TIME_PASSED = Message(
    "expired", "Since {since}, a new recipe or an old analysis has outdated some predictions."
)
_LIMIT = Message("limit", "{subject}{number} {reason}", page="{limit}: {subject}{number} {reason}")
_SUSPECTS = Message(
    "suspects",
    "{count} held out of training. See ashcast suspects.",
    page="{count} held out of training.",
)
_PICTURES = Message(
    "pictures", "{count} not yet in use. See ashcast pictures list.", page="{count} not yet in use."
)
_START = Message("start_jobs", "ashcast run or ashcast serve takes it up.", page="")


@dataclass(frozen=True)
class Finding:
    level: str
    """ok, note, warning or problem."""
    subject: str
    message: str


def status(connection: Connection) -> list[Finding]:
    """Return the findings, the worst first."""
    findings = [
        *job_findings(connection),
        *_limits(connection),
        *(finding for model in MODELS for finding in _model(connection, model)),
        *_drift(connection),
        *_waiting_for_people(connection),
        *(Finding(*each) for each in upkeep(connection)),
    ]
    return sorted(findings, key=lambda finding: -list(EXIT_CODES).index(finding.level))


def job_findings(connection: Connection) -> Iterator[Finding]:
    """Yield jobs that fail or are stuck, and measurements that no job has taken up."""
    moment = now(connection)
    states = {state.job: state for state in connection.execute(job_states.select())}
    for state in states.values():
        if state.failures:
            failed = f"Failed {counted(state.failures, 'time')}: {state.error}"
            # /health gives the subject to anyone, so it names no file.
            subject = INBOX if state.job.startswith(INBOX) else state.job
            # A backup that was made by hand is never tried again.
            retry = "" if state.job == BACKUP else f" Next try {readable(state.retry_at)}."
            yield Finding("problem", subject, failed + retry)
    for run in connection.execute(job_runs.select().filter_by(status="running")):
        if moment - run.heartbeat_at > timedelta(seconds=STUCK_AFTER_S):
            silent = f"Its process on {run.host} has been silent since {readable(run.heartbeat_at)}"
            yield Finding("problem", run.job, f"{silent}. Start ashcast serve, or ashcast run.")
    effects = m.change_effects.c
    for model in MODELS:
        done = states.get(f"update {model}")
        waiting = select(m.changes.c.made_at).join(m.change_effects).where(effects.model == model)
        waiting = waiting.where(effects.change_id > (done.log_position if done else 0))
        if since := connection.scalar(waiting.order_by(effects.change_id).limit(1)):
            stale = moment - since > timedelta(minutes=STALE_AFTER_MIN)
            notice = _DATA_WAITS(which="Stale: new" if stale else "New", since=readable(since))
            yield Finding(
                "problem" if stale else "note", model, WordedText.of(Notices(notice, _START()))
            )
    long_ago = moment - timedelta(minutes=STALE_AFTER_MIN)
    ends = [(r.model, r.valid_until) for r in overtaken(connection, moment) if r.valid_until]
    for model, since in dict(sorted(ends, reverse=True)).items():
        if since <= moment:
            notices = Notices(_TIME_PASSED(since=readable(since)), _START())
            yield Finding("problem" if since < long_ago else "note", model, WordedText.of(notices))


def _limits(connection: Connection) -> Iterator[Finding]:
    for row in sorted(worst_verdicts(connection), key=lambda row: row["material"]):
        if row["limit_status"] != "within":
            subject = Subject(row["quantity"], row["temperature_c"])
            value, low, high = (readable(row[name]) for name in ("value", "low", "high"))
            number = f" is {value} {subject.unit} ({low} to {high})." if value else ":"
            level = "problem" if row["limit_status"] == "breaks" else "warning"
            limit = Limit(*subject, row["relation"], row["bound"])
            notice = _LIMIT(
                subject=subject,
                limit=limit,
                number=number,
                reason=notices_in(row["warning"]),
            )
            yield Finding(level, row["material"], WordedText.of(notice))


def _model(connection: Connection, model: str) -> Iterator[Finding]:
    newest = select(func.max(live_log.c.id)).filter_by(model=model).group_by(live_log.c.scope)
    live = connection.execute(
        select(live_log, *model_versions.c["method", "n_samples", "metric", "score"])
        .join(model_versions)
        .where(live_log.c.id.in_(newest))
    ).all()
    # As a list of sets, or SQLite would scan all past predictions.
    served = predictions.c.set_id.in_(
        select(current_sets.c.set_id).filter_by(model=model, live=True).correlate(None)
    )
    first_rows = select(func.count(current_sets.c.material_id.distinct())).join(
        predictions, predictions.c.set_id == current_sets.c.set_id
    )
    has_number = or_(predictions.c.value.is_not(None), predictions.c.curve_id.is_not(None))
    if n_predicted := connection.scalar(first_rows.where(served, has_number)):
        by = f"{len(live):,} versions are live"
        if len(live) == 1:
            (one,) = live
            score = "not scored" if one.score is None else f"{one.metric} {readable(one.score)}"
            trained = counted(one.n_samples, "sample")
            by = f"Version {one.version_id} is live ({one.method}, {trained}, {score})"
        yield Finding("ok", model, f"{by}, and predicts for {counted(n_predicted, 'material')}.")
    else:
        yield Finding("note", model, f"No prediction yet. It needs {MODEL_SPECS[model].needs}.")
    for scope, notice in hold_notices(connection, model):
        yield Finding("note", f"{model} {scope}".strip(), WordedText.of(Notices(notice)))
    said = prediction_points.c
    reasons = connection.execute(
        first_rows.add_columns(func.min(m.materials.c.name), said.warning)
        .join(prediction_points, said.set_id == predictions.c.set_id)
        .join(m.materials, m.materials.c.id == current_sets.c.material_id)
        .where(served, ~has_number, predictions.c.position == 0, said.position == 0)
        .group_by(said.warning)
        .order_by(first_rows.selected_columns[0].desc(), said.warning)
        .limit(_MOST_REASONS)
    )
    for number, example, reason in reasons:
        others = f" and {number - 1:,} more" if number > 1 else ""
        yield Finding("note", model, f'No number for "{example}"{others}: {reason}')


def _drift(connection: Connection) -> Iterator[Finding]:
    recent = drift_history.c.raised_at > now(connection) - DRIFT_SHOWN_FOR
    for alarm in connection.execute(select(drift_history).where(recent)):
        found = f"Drift in {alarm.model}, found {readable(alarm.raised_at)}."
        yield Finding("note", alarm.material or alarm.source, f"{found} {alarm.finding}")


def _waiting_for_people(connection: Connection) -> Iterator[Finding]:
    count = select(func.count())
    if suspects := sum(
        connection.scalar(count.where(log.suspect(kind.table))) or 0 for kind in READINGS
    ):
        held = counted(suspects, "suspect reading")
        yield Finding("note", "lab", WordedText.of(_SUSPECTS(count=held)))
    unused = count.where(log.in_force(m.plot_images), m.plot_images.c.confirmed_in.is_(None))
    if pictures := connection.scalar(unused):
        waiting = counted(pictures, "picture")
        yield Finding("note", "lab", WordedText.of(_PICTURES(count=waiting)))
