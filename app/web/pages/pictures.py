"""Review of pictures of plots: check the curves over the picture, then accept or reject them."""

from dataclasses import asdict

from fastapi import APIRouter, Response

from app.digitizer import result
from app.digitizer.result import Digitized, Hints
from app.services.recording import picture_review
from app.services.recording.pictures import About
from app.store.lists import part_of
from app.web.display.labels import exact
from app.web.forms import notice_of
from app.web.page_request import Auditor, FieldError, LabTech, Visit
from app.web.pages.changes import Number
from app.web.rendering import day

router = APIRouter(prefix="/lab/pictures")
_ROWS = 50
_AXES = ("x_axis", "y_axis", "y2_axis")
_EDGES = ("left", "top", "right", "bottom")
_WORDS = ("colour", "kind", "y2_kind", "x_unit", "y_unit", "y2_unit")


@router.get("")
def pictures(visit: Auditor, page: int = 1) -> Response:
    """List the pictures of plots."""
    with visit.database.reading() as connection:
        listed = sorted(
            picture_review.pictures(connection), key=lambda each: each.state != "needs review"
        )
    return visit.page("pictures", part=part_of(listed, page, _ROWS))


@router.get("/{number}")
def picture(visit: Auditor, number: Number) -> Response:
    """Show a picture and what was read from it."""
    shown = _picture(visit, number)
    stored = {name: exact(value) for name, value in asdict(shown.about).items()}
    stored |= _hint_fields(shown.hints) | {"sampled_at": day(shown.about.sampled_at)[:10]}
    return visit.page("picture", shown=shown, stored=stored, known=result)


@router.get("/{number}/overlay.png")
def overlay(visit: Auditor, number: Number) -> Response:
    """Return the picture with its traced curves drawn on it."""
    from app.digitizer.review.overlay import draw_overlay

    shown = _picture(visit, number)
    with visit.database.reading() as connection:
        image = picture_review.image_of(connection, shown)
    drawn = draw_overlay(image, shown.digitized or Digitized(True, (), ()))
    return Response(drawn, media_type="image/png")


@router.post("/{number}")
def review(visit: LabTech, number: Number) -> Response:
    """Act on a tech's review of a picture."""
    action, shown = visit.typed("action"), _picture(visit, number)
    with visit.refusals():
        if action == "reject":
            done = picture_review.reject(visit.database, number, visit.author(needs_reason=True))
            return visit.done("/lab/pictures", done)
        hints = _typed_hints(visit).with_mends_of(shown.hints)
        # Nobody accepts curves that they have not seen.
        if action == "accept" and hints == shown.hints:
            author, about = visit.author(needs_reason=shown.state == "in use"), _about(visit, shown)
            receipt = picture_review.accept(
                visit.database, number, author, about, _samples(visit, shown)
            )
            return visit.done("/lab/pictures", notice_of(receipt))
        again = picture_review.read_again(visit.database, number, hints)
        if _legend(again) != _legend(shown):
            visit.forget("curve.")
        visit.tell("The picture was read again. Check the curves, then accept them.")
    return picture(visit, number)


def _picture(visit: Visit, number: int) -> picture_review.Picture:
    with visit.database.reading() as connection:
        return picture_review.picture(connection, number)


def _legend(shown: picture_review.Picture) -> list[tuple[str | None, str, str]]:
    curves = shown.digitized.curves if shown.digitized else ()
    return [(curve.label, curve.kind, curve.colour) for curve in curves]


def _samples(visit: Visit, shown: picture_review.Picture) -> dict[int, str]:
    """A new name in the Sample field is meant for all curves, if their own were left alone."""
    named = {n: visit.name(f"curve.{n}") for n in range(1, len(_legend(shown)) + 1)}
    samples = {number: name for number, name in named.items() if name}
    one_for_all = visit.name("sample") not in (None, shown.about.sample)
    if one_for_all and samples == shown.samples and len(set(samples.values())) == 1:
        return dict.fromkeys(samples, visit.name("sample") or "")
    return samples


def _about(visit: Visit, shown: picture_review.Picture) -> About:
    same_day = visit.typed("sampled_at") == day(shown.about.sampled_at)[:10]
    return About(
        sample=visit.name("sample"),
        material=visit.name("material"),
        source=visit.name("source"),
        atmosphere=visit.name("atmosphere"),
        heating_rate_c_min=visit.number("heating_rate_c_min"),
        sampled_at=shown.about.sampled_at if same_day else visit.moment("sampled_at"),
        start_temperature_c=visit.number("start_temperature_c"),
        simulated=shown.about.simulated,
    )


def _hint_fields(hints: Hints) -> dict[str, str]:
    fields = {name: getattr(hints, name) for name in _WORDS}
    fields |= dict(zip(_EDGES, hints.region or (), strict=False))
    for axis in _AXES:
        fields |= {f"{axis}.{end}": value for end, value in enumerate(getattr(hints, axis) or ())}
    return {name: exact(value) for name, value in fields.items()}


def _typed_hints(visit: Visit) -> Hints:
    plain: dict[str, object] = {name: visit.typed(name) or None for name in _WORDS}
    plain |= {axis: _all_or_none(visit, f"{axis}.0", f"{axis}.1") for axis in _AXES}
    region = _all_or_none(visit, *_EDGES)
    return Hints.from_json(plain | {"region": region and [round(edge) for edge in region]})


def _all_or_none(visit: Visit, *names: str) -> list[float] | None:
    given = {name: value for name in names if (value := visit.number(name)) is not None}
    if given and len(given) < len(names):
        raise FieldError(next(n for n in names if n not in given), "Fill this in too, or none.")
    return list(given.values()) or None
