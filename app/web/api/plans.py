"""Try a recipe, find the best one, and store one as a blend."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from app.errors import RefusedError
from app.services.limits.limit import Limit
from app.services.limits.verdict import CONFIDENCE
from app.services.planning.planner import plan
from app.services.planning.request import MOST_MATERIALS, PlanRequest, RunChoice, check_subject
from app.services.planning.saving import prepare_saving, save
from app.services.planning.tonnage import Operation
from app.services.planning.what_if import what_if
from app.store.log import Author
from app.web.api.access import AnyCall, PlantCall
from app.web.api.measurements import Stored
from app.web.api.shapes import REFUSALS, Basis, Body, Prediction, Predictions, Text, plain_json

router = APIRouter(prefix="/api", tags=["Blends"], responses=REFUSALS)


class RecipeBody(Body):
    shares_pct: dict[Text, float] = Field(
        min_length=1,
        max_length=50,
        description="By material. They total 100.",
        examples=[{"lignite": 99, "lime": 1}],
    )
    basis: Basis = Field("fuel", description="Shares of mass as fed, of dry mass, or of ash.")
    limits: list[Text] = Field([], max_length=50, examples=[["ft_c<=1400"]])

    def parsed_limits(self) -> list[Limit]:
        """Return the distinct limits, parsed and checked."""
        limits = list(dict.fromkeys(map(Limit.parse, self.limits)))
        for limit in limits:
            check_subject(limit.subject)
        return limits


class BlendBody(RecipeBody):
    name: Text = Field(examples=["winter mix"])
    reason: Text | None = None
    confirm: bool = Field(False, description="Save even if that harms a limit that the blend has.")


class TrialBody(RecipeBody):
    heating_rate_c_min: float | None = Field(None, description="In place of the measured rates.")


class PlanBody(Body):
    use: list[Text] = Field(
        max_length=100,
        description="NAME, or NAME:LOW..HIGH with its share's bounds in per cent.",
        examples=[["lignite", "lime:0..5"]],
    )
    limits: list[Text] = Field([], max_length=50, examples=[["ft_c<=1400"]])
    maximize: Text | None = Field(
        None, description="A material's share, cost, or a quantity.", examples=["lignite"]
    )
    minimize: Text | None = None
    basis: Basis = "fuel"
    confidence: float = Field(
        CONFIDENCE, description="That each limit holds. 50 tests the value itself."
    )
    gas: Text | None = Field(None, description="Go by the TG runs in this gas.")
    heating_rate_c_min: float | None = None
    throughput_t_h: float | None = Field(None, description="Tonnes fed in an hour.")
    heat_input_mw: float | None = Field(None, description="Net heat fed, in place of a throughput.")
    stocks_t: dict[Text, float] = Field({}, max_length=MOST_MATERIALS, description="By material.")
    days: float | None = Field(None, description="How long the stocks must last.")
    feeders_t_h: dict[Text, tuple[float, float]] = Field(
        {}, max_length=MOST_MATERIALS, description="The least and most that a running feeder gives."
    )
    max_materials: int = Field(MOST_MATERIALS, ge=1, description="The most that may be used.")
    scatter: bool = Field(True, description="Allow for the scatter of each material's deliveries.")
    trade_offs: bool = Field(False, description="Also plan at other bounds of each binding limit.")


class PlanAnswer(BaseModel):
    """As `ashcast plan --format json` prints it, with margins, dosing tolerances and blame."""

    model_config = ConfigDict(extra="allow")

    feasible: bool
    shares_pct: dict[str, float] = Field(description="The best recipe, or else the nearest.")
    outside_data: bool
    warnings: list[str]
    predictions: list[Prediction]


@router.post("/what-if", response_model=Predictions)
def try_recipe(call: AnyCall, body: TrialBody) -> Response:
    """Predict for a recipe of known materials. Stores nothing."""
    rows = what_if(
        call.site.predictor(),
        body.shares_pct,
        body.basis,
        limits=body.parsed_limits(),
        heating_rate_c_min=body.heating_rate_c_min,
    ).rows
    return plain_json({"predictions": rows, "next": None})


@router.post("/plans", response_model=PlanAnswer)
def find_plan(call: AnyCall, body: PlanBody) -> Response:
    """Find the best recipe within limits. Stores nothing. Check `feasible` in the answer."""
    runs = RunChoice(body.gas, body.heating_rate_c_min)
    request = PlanRequest.parse(
        body.use,
        body.limits,
        body.basis,
        body.maximize,
        body.minimize,
        body.confidence,
        runs,
        operation=Operation(
            body.throughput_t_h, body.heat_input_mw, body.stocks_t, body.feeders_t_h, body.days
        ),
        most_materials=body.max_materials,
        allows_for_scatter=body.scatter,
    )
    return plain_json(plan(call.site.predictor(), request, trade_offs=body.trade_offs).to_json())


@router.post("/blends")
def save_blend(call: PlantCall, body: BlendBody) -> Stored:
    """Put a recipe in force from now, under a blend's name. Needs the plant role."""
    author = Author(call.user.name, body.reason)
    predictor, limits = call.site.predictor(), body.parsed_limits()
    saving = prepare_saving(predictor, body.name, body.shares_pct, body.basis, limits)
    if saving.objections and not body.confirm:
        raise RefusedError(
            *saving.objections, 'Nothing was saved. Send "confirm": true to save it.'
        )
    return Stored.of(save(call.site.database, saving, author))
