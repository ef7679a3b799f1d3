"""Tables and templates to save."""

from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile

from fastapi import APIRouter, HTTPException, Response

from app.intake.tg.archive import write_archive
from app.services.reports import exports
from app.store.prediction_queries import Filter
from app.web.files import download
from app.web.page_request import Analyst, Anyone, Visit

router = APIRouter()
_TABLES = {
    "predictions": ("Latest predictions", "What the plant is told now, curves included."),
    "measurements": ("Measurements", "All in force but the TG runs. It imports again unchanged."),
    "runs": ("TG runs", "A zip archive with a file for each run. It imports as it is."),
    "history": ("Prediction history", "Every prediction ever made. It can be very large."),
    "accuracy": ("Accuracy", "Each prediction beside the measurement that came later."),
    "versions": ("Versions", "Every fitted model, with its score."),
    "contests": ("Contests", "Each method's score in each contest."),
}
_PIECE_BYTES = 1 << 20


@router.get("/models/downloads")
def downloads(visit: Analyst) -> Response:
    """Show what can be downloaded."""
    return visit.page("downloads", tables=_TABLES)


@router.get("/models/downloads/{table}")
def table_file(
    visit: Analyst, table: str, type: exports.FileType = "csv", material: str = ""
) -> Response:
    """Download a table."""
    if table not in _TABLES:
        raise HTTPException(404)
    only = Filter([material] if material else ())
    name = f"ashcast-{table}{'-simulated' if visit.is_simulated else ''}"
    pieces = _spooled(visit, table, only, type)
    # Taking the first piece here lets a refusal become a page, not a broken file.
    content = chain([next(pieces, b"")], pieces)
    return download(f"{name}.{'zip' if table == 'runs' else type}", content)


@router.get("/lab/template")
def template(visit: Anyone) -> Response:
    """Download an empty workbook to fill in."""
    return download("ashcast-template.xlsx", exports.export_template("", "xlsx"))


def _spooled(
    visit: Visit, table: str, only: Filter, file_type: exports.FileType
) -> Iterator[bytes]:
    """Through a temporary file, so that a slow download holds no transaction open."""
    with TemporaryFile() as file:
        with visit.database.reading() as connection:
            if table == "runs":
                write_archive(file, exports.export_runs(connection, only))
            elif table == "measurements":
                file.write(exports.export_measurements(connection, only, file_type))
            else:
                file.writelines(exports.export_view(connection, table, only, file_type))
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece
