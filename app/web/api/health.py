"""Whether the predictions are being kept up to date."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.services.reports.status import Finding, job_findings
from app.web.api.access import AnyCall
from app.web.api.shapes import REFUSALS
from app.web.auth import site_of

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok", "failing"]
    jobs: list[str] = Field(description="Those that fail, are stuck, or have left data waiting.")


@router.get("/health", responses={503: {"model": Health, "description": "Failing."}})
def health(request: Request, response: Response) -> Health:
    """503 if a job fails or is stuck, or data has waited 15 minutes. Needs no token."""
    with site_of(request).database.reading() as connection:
        failing = (each.subject for each in job_findings(connection) if each.level == "problem")
        jobs = list(dict.fromkeys(failing))
    response.status_code = 503 if jobs else 200
    return Health(status="failing" if jobs else "ok", jobs=jobs)


@router.get("/api/status", responses=REFUSALS)
def findings(call: AnyCall) -> list[Finding]:
    """Return what `ashcast status` prints: models, jobs and limits, the worst first."""
    return call.site.status()
