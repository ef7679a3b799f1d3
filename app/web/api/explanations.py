"""Why a material melts where it does."""

from fastapi import APIRouter

from app.services.predicting.explanation import Explanation, explain
from app.web.api.access import AnyCall
from app.web.api.shapes import REFUSALS

router = APIRouter(prefix="/api", tags=["Predictions"], responses=REFUSALS)


@router.get("/predictions/explanation")
def explanation(call: AnyCall, material: str) -> Explanation:
    """Say what each oxide does to the melting points, and name the nearest samples."""
    return explain(call.site.predictor(), material)
