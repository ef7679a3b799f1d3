"""The front page: every material in use."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from app.store import lists
from app.store.watermarks import marks
from app.web.page_request import Anyone

router = APIRouter()
_CARDS, _LINES = 20, 300
_SUGGESTIONS = 20


@router.get("/")
def plant(
    visit: Anyone, show: Literal["use", "limits", "all"] = "use", q: str = "", page: int = 1
) -> Response:
    """Show the plant's materials and how they stand to their limits."""
    with visit.database.reading() as connection:
        board = visit.site.board(connection)
        shown = {
            "use": board.in_use,
            "limits": set(board.with_status("breaks", "may_break")),
            "all": set(board.materials),
        }
        wanted = q.strip().casefold()
        names = [n for n in board.materials if n in shown[show] and wanted in n.casefold()]
        part = lists.part_of(names, page, _CARDS)
        cards = board.cards(connection, part.items)
        lines, now = (
            board.summaries(connection, names[:_LINES] if part.number == 1 else ()),
            marks(connection),
        )
    return visit.page(
        "plant",
        cards=cards,
        lines=lines,
        part=part,
        has_limits=bool(board.verdicts),
        show=show,
        counts={name: len(listed) for name, listed in shown.items()},
        breaking=len(board.with_status("breaks")),
        is_updating=bool(board.waiting) or any(f.level == "note" for f in visit.site.jobs()),
        changed_at=now.log[1],
        predicted_at=now.predictions[1],
    )


@router.get("/stamp")
def stamp(visit: Anyone) -> Response:
    """Return a stamp of the data. An open page fetches itself again only if this has changed."""
    return PlainTextResponse(visit.stamp)


@router.get("/names")
def names(visit: Anyone, of: Literal["material", "sample"], q: str = "") -> list[str]:
    """Suggest stored names like the one being typed."""
    with visit.database.reading() as connection:
        return lists.names_like(connection, of, q.strip(), _SUGGESTIONS)
