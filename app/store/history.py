"""The record of versions, contests, live periods and job runs. Each list is newest first."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from app.store.prediction_queries import Filter, Row, fetch
from app.store.schema.jobs import job_runs
from app.store.schema.versions import contests, live_log, model_versions
from app.store.sql import Query
from app.store.views import contest_results, model_history


def versions(
    connection: Connection, models: Sequence[str], scope: str | None, most: int
) -> list[Row]:
    """Return the newest rows of `model_history`."""
    query = _narrowed(select(model_history), models, scope)
    return fetch(connection, query.order_by(model_history.c.model_version.desc()).limit(most))


def contest_entries(
    connection: Connection, models: Sequence[str], scope: str | None, most: int
) -> list[Row]:
    """Return the entries of the last `most` contests, each with its best score first."""
    chosen = _narrowed(select(contests.c.id, contests.c.model, contests.c.scope), models, scope)
    ids = list(connection.scalars(chosen.order_by(contests.c.id.desc()).limit(most)))
    view = contest_results.c
    query = select(contest_results).where(view.contest >= min(ids, default=0))
    order = (view.contest.desc(), view.score.nulls_last(), view.method)
    return fetch(connection, _narrowed(query, models, scope).order_by(*order))


def live_periods(
    connection: Connection, models: Sequence[str], scope: str | None, most: int
) -> list[Row]:
    """Return the newest changes of the live version."""
    query = select(
        *live_log.c["since", "model", "scope"],
        live_log.c.version_id.label("model_version"),
        model_versions.c.method,
        *live_log.c["held", "made_by", "reason"],
    ).outerjoin_from(live_log, model_versions)
    query = _narrowed(query, models, scope)
    return fetch(connection, query.order_by(live_log.c.id.desc()).limit(most))


def runs_of_jobs(connection: Connection, most: int) -> list[Row]:
    """Return the newest runs of jobs."""
    query = select(
        *job_runs.c["id", "job", "status", "started_at", "finished_at", "host", "outcome"]
    )
    return fetch(connection, query.order_by(job_runs.c.id.desc()).limit(most))


def _narrowed(query: Query, models: Sequence[str], scope: str | None) -> Query:
    columns = query.selected_columns
    if Filter(models=models).models:
        query = query.where(columns.model.in_(models))
    return query if scope is None else query.where(columns.scope == scope)
