"""One material: its predictions, curves, measurements and limits."""

from fastapi import APIRouter, Response

from app.errors import RefusedError
from app.services.limits.standing import limits_in_force, set_limits
from app.services.predicting.explanation import Explanation, explain
from app.services.reports.measurements import measured_on
from app.services.training.refit import check_limits_now
from app.store.lookup import material_id
from app.vocabulary import RATIO_COLUMNS
from app.web.charts.explanation import contribution_chart
from app.web.charts.material import burning_charts, trend_chart
from app.web.charts.slag import slag_charts
from app.web.display.labels import limit_in_words
from app.web.limit_fields import LIMITED, typed_limit
from app.web.page_request import Anyone, FieldError, Operator

router = APIRouter()


@router.get("/material")
def material(visit: Anyone, name: str) -> Response:
    """Show a material's predictions, limits and measurements."""
    with visit.database.reading() as connection:
        material_id(connection, name)
        board = visit.site.board(connection)
        (card,) = board.cards(connection, [name], curves=True)
        measured = measured_on(connection, board.lab, name)
    charts = [
        trend_chart(measured.melting, card.rows, [verdict.limit for verdict in card.verdicts]),
        *slag_charts(card.rows, measured.viscosity),
    ]
    rated = next((row for row in card.rows if row["quantity"] == "ft_c"), {})
    origins = {
        (row["model"], row["model_version"]): row for row in card.rows if row["model_version"]
    }
    why = _explanation(visit, name) if rated.get("value") else None
    return visit.page(
        "material",
        why=why,
        why_chart=why and contribution_chart(why),
        card=card,
        charts=list(filter(None, charts)),
        burning=list(burning_charts(card.rows, measured.runs)),
        ratios=[
            (ratio, rated[ratio], rated.get(f"{ratio}_class"))
            for ratio in RATIO_COLUMNS
            if rated.get(ratio) is not None
        ],
        origins=list(origins.values()),
        n_samples=measured.n_samples,
        limited=LIMITED,
    )


def _explanation(visit: Anyone, name: str) -> Explanation | None:
    """There is none if the analysis behind the served points has since been retracted."""
    site = visit.site
    try:
        return site.until_next_model(("why", name), lambda: explain(site.predictor(), name))
    except RefusedError:
        return None


@router.post("/material")
def change_limits(visit: Operator, name: str) -> Response:
    """Set or remove a material's limit."""
    with visit.refusals():
        if removed := visit.typed("remove"):
            with visit.database.reading() as connection:
                standing = limits_in_force(connection).get(name, {})
            kept = [limit for number, limit in standing.items() if str(number) != removed]
            if len(kept) == len(standing):
                raise RefusedError("Someone has just changed that limit. Look at it again.")
            models = set_limits(visit.database, name, kept, visit.author(), clear=True)
            check_limits_now(visit.database, models, visit.site.settings)
            return visit.done(visit.address, "The limit is removed.")
        if (typed := typed_limit(visit, "")) is None:
            raise FieldError("bound", "Give the limit's value.")
        models = set_limits(visit.database, name, [typed], visit.author())
        check_limits_now(visit.database, models, visit.site.settings)
        return visit.done(visit.address, f"Set the limit: {limit_in_words(typed)}.")
    return material(visit, name)
