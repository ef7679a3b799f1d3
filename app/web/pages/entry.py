"""The lab's front page, and a form for each kind of measurement."""

from dataclasses import replace

from fastapi import APIRouter, HTTPException, Response

from app.services.recording.forms import record_typed
from app.services.recording.intent import Receipt
from app.services.recording.names import NEAR_NAME
from app.store import lists
from app.web import forms
from app.web.page_request import Auditor, FieldError, LabTech, Visit
from app.web.rendering import url

router = APIRouter(prefix="/lab")
_RECENT, _FEWEST_ROWS = 8, 6


@router.get("")
def lab(visit: Auditor) -> Response:
    """Show the lab's forms and its recent changes."""
    with visit.database.reading() as connection:
        changes = lists.changes(connection, 1, _RECENT)
    return visit.page("lab", forms=forms.FORMS, changes=changes)


@router.get("/add/{kind}")
def entry(visit: LabTech, kind: str) -> Response:
    """Show the form for one kind of record."""
    form = _form(kind)
    n_rows = max(_FEWEST_ROWS, max(forms.grid_rows(visit, form), default=0) + 2)
    defaults = {"atmosphere": visit.site.settings.atmosphere}
    return visit.page(
        "entry",
        form=form,
        kind=kind,
        n_rows=n_rows,
        defaults=defaults,
        asks_about_name=NEAR_NAME.code in visit.codes,
    )


@router.post("/add/{kind}")
def save(visit: LabTech, kind: str) -> Response:
    """Store a form, or show it again with its faults."""
    form = _form(kind)
    with forms.faults_beside_fields(visit, form):
        table = forms.read_typed(visit, form, forms.typed_rows(visit, form))
        name = visit.name(form.subject[0].name) or ""
        # Whoever types a value asks for it, even if the same was once withdrawn.
        intent = replace(forms.typed_intent(visit), restore=frozenset([name]))
        if not visit.typed("is_new"):
            trial = record_typed(visit.database, table, form.title, replace(intent, dry_run=True))
            _ask_about_names(visit, form, trial)
        receipt = record_typed(visit.database, table, form.title, intent)
        link = (f"Open {name}", url("/material" if kind == "recipe" else "/lab/sample", name=name))
        kept = {name: visit.typed(name) for name in ("source", "atmosphere")}
        return visit.done(url(f"/lab/add/{kind}", **kept), forms.notice_of(receipt, link))
    return entry(visit, kind)


def _ask_about_names(visit: Visit, form: forms.LabForm, trial: Receipt) -> None:
    for notice in (notice for notice in trial.notices if notice.message == NEAR_NAME):
        visit.codes.add(notice.code)
        field = next(
            (
                each.name
                for each in form.subject
                if visit.name(each.name) == notice.argument("name")
            ),
            form.subject[0].name,
        )
        noun, near = notice.argument("noun"), notice.argument("near")
        raise FieldError(field, f'Did you mean the {noun} "{near}"? If not, tick that it is new.')


def _form(kind: str) -> forms.LabForm:
    if kind not in forms.FORMS:
        raise HTTPException(404)
    return forms.FORMS[kind]
