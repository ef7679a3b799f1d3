"""The page on which a tech mends a curve of a picture, by clicking a few points along it."""

from dataclasses import replace

from fastapi import APIRouter, Response

from app.digitizer.result import Mend
from app.errors import RefusedError
from app.services.recording import picture_review
from app.web.page_request import FieldError, LabTech, Visit
from app.web.pages.changes import Number

router = APIRouter(prefix="/lab/pictures")


@router.get("/{number}/mend")
def mend_page(visit: LabTech, number: Number) -> Response:
    """Show a picture, for clicks along a curve."""
    with visit.database.reading() as connection:
        return visit.page("mend_curve", shown=picture_review.picture(connection, number))


@router.post("/{number}/mend")
def mend(visit: LabTech, number: Number) -> Response:
    """Trace a curve again through the clicked points."""
    with visit.database.reading() as connection:
        shown = picture_review.picture(connection, number)
    with visit.refusals():
        mends = shown.hints.mends
        if visit.typed("mends") != str(len(mends)):
            raise RefusedError("The curves have changed since this page was shown. Look again.")
        if not shown.is_in_force:
            raise RefusedError(f"Picture {number} was rejected.")
        if visit.typed("action") == "undo":
            mends, done = mends[:-1], "The last mend was undone."
        else:
            mends, done = (*mends, _typed_mend(visit, shown)), "The curve was redrawn."
        picture_review.read_again(visit.database, number, replace(shown.hints, mends=mends))
        return visit.done(f"/lab/pictures/{number}/mend", f"{done} It counts once you accept it.")
    return mend_page(visit, number)


def _typed_mend(visit: Visit, shown: picture_review.Picture) -> Mend:
    count = len(shown.digitized.curves) if shown.digitized else 0
    if visit.typed("curve") not in map(str, range(1, count + 1)):
        raise FieldError("curve", "Choose a curve.")
    try:
        pairs = (point.split(",") for point in visit.typed("points").split())
        points = tuple((float(x), float(y)) for x, y in pairs)
    except ValueError:
        raise FieldError("points", "Write each point like 0.25,0.6.") from None
    return Mend(int(visit.typed("curve")), points, is_new=visit.typed("action") == "add")
