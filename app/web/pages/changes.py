"""The log of changes, and undoing or redoing one after seeing what that would do."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response

from app.services.recording.compare import as_typed
from app.services.recording.undo import UNDOABLE, plan_reversal, reverse
from app.store import lists
from app.store.log import original_file
from app.web.files import download
from app.web.page_request import Auditor, LabTech

router = APIRouter(prefix="/lab/changes")
Number = Annotated[int, Path(gt=0, lt=2**31)]
_ROWS, _MOST_RECORDS = 50, 200


@router.get("")
def changes(visit: Auditor, page: int = 1) -> Response:
    with visit.database.reading() as connection:
        part = lists.changes(connection, page, _ROWS)
    return visit.page("changes", part=part, undoable=UNDOABLE if visit.may("lab") else ())


@router.get("/{number}")
def reversal(visit: LabTech, number: Number) -> Response:
    with visit.database.reading() as connection:
        planned = plan_reversal(connection, str(number))
        found = planned.effects(connection, _MOST_RECORDS)
    effects = [
        (title, count, [(entry, as_typed(entry.facts)) for entry in entries])
        for title, (count, entries) in zip(("Goes", "Comes back"), found, strict=True)
    ]
    return visit.page("reversal", planned=planned, effects=effects)


@router.post("/{number}")
def undo_or_redo(visit: LabTech, number: Number) -> Response:
    with visit.refusals():
        author = visit.author(needs_reason=True)
        done = reverse(visit.database, str(number), author, redo=None, seen=visit.typed("seen"))
        return visit.done("/lab/changes", done)
    return reversal(visit, number)


@router.get("/{number}/file")
def imported_file(visit: Auditor, number: Number) -> Response:
    with visit.database.reading() as connection:
        found = original_file(connection, number)
    if found is None:
        raise HTTPException(404, f"Change {number} came with no file.")
    return download(*found)
