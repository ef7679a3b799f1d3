"""The analyst's pages on versions, contests and jobs, and the choice of what is live."""

from itertools import groupby
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app.errors import RefusedError
from app.readable import sentence
from app.services.models.registry import binding_of
from app.services.reports import versions
from app.services.reports.holds import hold_notices
from app.services.reports.labs import lab_offsets
from app.services.reports.oxide_ranking import grey_ranking
from app.services.reports.status import job_findings
from app.services.training import promotion, replay, rollback
from app.store import history, lists
from app.store.contest_requests import ask_for_contests
from app.store.prediction_queries import Row
from app.store.watermarks import marks
from app.thermal.methods.correction_curves import CORRECTION_CURVES, correction_curves
from app.vocabulary import MELTING_POINTS, MODELS
from app.web.api.shapes import Model
from app.web.charts.figure import Chart
from app.web.charts.models import correction_chart, ranking_chart
from app.web.display.labels import MODEL_TITLES, label
from app.web.page_request import Analyst, Visit
from app.web.rendering import url

router = APIRouter(prefix="/models")
Number = Annotated[int, Query(gt=0, lt=2**31)]
_ROWS, _CONTESTS, _CORRECTIONS = 25, 6, 4
_MOST_VERSIONS, _MOST_CONTESTS, _PERIODS = 1000, 120, 10
_HELD = "It stays live against later contests until you release it."


@router.get("")
def overview(visit: Analyst) -> Response:
    """Show each model's live version."""
    with visit.database.reading() as connection:
        live = {model: lists.live_versions(connection, model) for model in MODELS}
    findings = [finding for finding in visit.site.status() if finding.level != "ok"]
    return visit.page("models", live=live, findings=findings)


@router.post("")
def retrain(visit: Analyst) -> Response:
    """Ask for contests."""
    wanted = tuple(model for model in MODELS if visit.typed("model") in ("", model))
    ask_for_contests(visit.database, visit.author().name, wanted)
    return visit.done("/models/jobs", "Retraining was asked for. Its jobs show below as they run.")


@router.get("/scopes")
def scopes(visit: Analyst, model: Model, q: str = "", page: int = 1) -> Response:
    """List a model's scopes."""
    with visit.database.reading() as connection:
        live = lists.live_versions(connection, model)
    found = [row for row in live if q.strip().casefold() in row["scope"].casefold()]
    return visit.page("scopes", model=model, part=lists.part_of(found, page, _ROWS))


@router.get("/model")
def model_page(visit: Analyst, model: Model, scope: str = "", page: int = 1) -> Response:
    """Show a scope's versions, and which was live when."""
    with visit.database.reading() as connection:
        listed = history.versions(connection, [model], scope, _MOST_VERSIONS)
        periods = history.live_periods(connection, [model], scope, _PERIODS)
        entries = history.contest_entries(connection, [model], scope, 1)
        notices = [notice for own, notice in hold_notices(connection, model) if own == scope]
        is_known = periods and (periods[0]["model_version"] or periods[0]["held"])
        targets = rollback.rollback_targets(connection, model, scope) if is_known else {}
    return visit.page(
        "model",
        model=model,
        scope=scope,
        part=lists.part_of(listed, page, _ROWS),
        periods=periods,
        entries=entries,
        notices=notices,
        targets=targets,
        methods={method.name: method.summary for method in binding_of(model).model.methods},
    )


@router.post("/model")
def choose(visit: Analyst, model: Model, scope: str = "") -> Response:
    """Hold a method, release a hold, or roll back."""
    database, settings, action = visit.database, visit.site.given, visit.typed("action")
    with visit.refusals():
        author = visit.author(needs_reason=action != "release")
        if action == "release":
            done = sentence(promotion.release(database, model, scope, settings, author))
        elif action.startswith("rollback"):
            target = rollback.default_target(
                database, model, scope, earlier_fit=action == "rollback_fit"
            )
            if visit.typed(action, str(target.pointer_id)) != str(target.pointer_id):
                raise RefusedError(
                    "The live version has changed meanwhile. Check the target again."
                )
            done = sentence(rollback.roll_back(database, model, target, settings, author))
            done = f"{done} {_HELD}" if target.version_id else done
        else:
            method = visit.typed("method")
            done = promotion.promote_method(database, model, scope, method, settings, author)
            done = f"{sentence(done)} {_HELD}"
        return visit.done(url("/models/model", model=model, scope=scope), done)
    return model_page(visit, model, scope)


@router.get("/version")
def version(visit: Analyst, number: Number) -> Response:
    """Show one version."""
    with visit.database.reading() as connection:
        described = versions.describe(connection, number)
    return visit.page(
        "version",
        facts=described.facts,
        other=described.other_revision,
        charts=_insights(described),
    )


@router.post("/version")
def promote(visit: Analyst, number: Number) -> Response:
    """Make a version live, or refit it."""
    with visit.refusals():
        if visit.typed("action") == "verify":
            return visit.done(visit.address, replay.verify(visit.database, number))
        if visit.typed("action") == "refit":
            new = replay.store_refit(visit.database, number)
            done = f"Version {new} repeats version {number}. It serves the plant only if promoted."
            return visit.done(url("/models/version", number=new), done)
        author = visit.author(needs_reason=True)
        done = promotion.promote(visit.database, number, visit.site.given, author)
        return visit.done(visit.address, f"{sentence(done)} {_HELD}")
    return version(visit, number)


@router.get("/contests")
def contests(visit: Analyst, model: Model | Literal[""] = "", page: int = 1) -> Response:
    """Show the contests."""
    with visit.database.reading() as connection:
        entries = history.contest_entries(
            connection, [model] if model else [], None, _MOST_CONTESTS
        )
    held: list[list[Row]] = [list(own) for _, own in groupby(entries, lambda row: row["contest"])]
    return visit.page("contests", part=lists.part_of(held, page, _CONTESTS))


@router.get("/insights")
def insights(visit: Analyst, point: str = "", page: int = 1) -> Response:
    """Show what the models have learned."""
    with visit.database.reading() as connection:
        ranking = [
            row["model_version"]
            for model in ("melting", "viscosity")
            for row in lists.live_versions(connection, model)
        ]
        corrected = lists.newest_versions_of(connection, "dtg", CORRECTION_CURVES.name)
    part = lists.part_of(list(corrected.values()), page, _CORRECTIONS)
    return visit.page(
        "insights",
        rankings=_charts_of(visit, ranking),
        labs=lab_offsets(visit.site.predictor()) if ranking else [],
        points={name: label(name) for name in MELTING_POINTS},
        grey=grey_ranking(visit.site.predictor().scene, point) if point in MELTING_POINTS else None,
        corrections=_charts_of(visit, list(part.items)),
        part=part,
    )


@router.get("/jobs")
def jobs(visit: Analyst, status: str = "", page: int = 1) -> Response:
    """Show the runs of jobs."""
    with visit.database.reading() as connection:
        part = lists.runs_of_jobs(connection, page, _ROWS, status)
        findings = list(job_findings(connection))
    return visit.page("jobs", part=part, findings=findings)


def _charts_of(visit: Visit, numbers: list[int]) -> list[Chart]:
    with visit.database.reading() as connection:
        return visit.site.cache.get(
            ("insights", *numbers),
            marks(connection).live,
            lambda: [
                chart for n in numbers for chart in _insights(versions.describe(connection, n))
            ],
        )


def _insights(described: versions.Description) -> list[Chart]:
    stored = described.version
    charts = []
    if stored is None:
        return []
    if described.importances:
        title = f"{MODEL_TITLES[stored.model]}: the oxides that matter"
        caption = (
            f"Version {stored.id} ({stored.fitted.method}): how far its prediction moves as each"
            " oxide varies. This describes the model, and proves no cause."
        )
        charts.append(ranking_chart(title, described.importances, caption))
    if curves := correction_curves(stored.fitted.parameters):
        charts.append(correction_chart(stored.scope, curves))
    return charts
