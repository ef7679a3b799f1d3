"""What several parts of the API take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import to_json

from app.intake.names import clean_name

Text = Annotated[str, Field(max_length=2000), AfterValidator(clean_name)]
Model = Literal["melting", "trend", "viscosity", "dtg"]
Basis = Literal["fuel", "dry", "ash"]


class Body(BaseModel):
    """A misspelt key is refused, since leaving it out could change the answer unseen."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ErrorEntry(BaseModel):
    message: str
    code: str | None = Field(None, description="Stays the same when the message is reworded.")
    row: int | None = Field(None, description="Counted from 1.")
    field: str | None = None


class Refusal(BaseModel):
    errors: list[ErrorEntry]


REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused."}}


class Prediction(BaseModel):
    """A row of the SQL view latest_predictions, whose further columns it also has."""

    model_config = ConfigDict(extra="allow")

    material: str
    sample: str | None
    sampled_at: datetime | None
    quantity: str
    temperature_c: float | None = Field(description="For a point of a curve.")
    atmosphere: str | None
    gas: str | None
    heating_rate_c_min: float | None
    value: float | None = Field(description="Null where no honest number exists: see the warning.")
    low: float | None = Field(description="Of the 90% interval.")
    high: float | None
    unit: str
    model: Model
    method: str | None
    model_version: int | None
    warning: str | None
    limit_status: Literal["within", "may_break", "breaks"] | None
    predicted_at: datetime


class Predictions(BaseModel):
    predictions: list[Prediction]
    next: str | None = Field(None, description="The address of the rest, if there is more.")


def plain_json(content: object, status: int = 200) -> Response:
    """Checking thousands of rows against their model would take longer than reading them."""
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")
