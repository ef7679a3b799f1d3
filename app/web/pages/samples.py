"""Samples and their audit trails, the queue of suspect values, and the log of changes."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response

from app.errors import RefusedError
from app.readable import readable
from app.services.recording import audit_trail, retraction
from app.services.recording.forms import record_typed, replace_record, standing_record
from app.services.recording.intent import Intent
from app.services.reports import lists
from app.store.log import original_file
from app.store.prediction_queries import Row
from app.web import forms
from app.web.files import download
from app.web.page_request import Auditor, LabTech, Visit
from app.web.rendering import url

router = APIRouter(prefix="/lab")
Number = Annotated[int, Path(gt=0, lt=2**31)]
_ROWS = 50


@router.get("/samples")
def samples(visit: Auditor, q: str = "", material: str = "", page: int = 1) -> Response:
    with visit.database.reading() as connection:
        part = lists.samples(connection, page, _ROWS, q.strip(), material)
    return visit.page("samples", part=part, material=material)


@router.get("/sample")
def sample(visit: Auditor, name: str) -> Response:
    with visit.database.reading() as connection:
        records = audit_trail.sample_trail(connection, name)
    standing = [record for record in records if record["ended_at"] is None]
    return visit.page(
        "sample",
        name=name,
        label=next((record for record in standing if _kind(record) == "label"), None),
        standing=[record for record in standing if _kind(record) != "label"],
        records=records,
        forms=forms.FORMS,
    )


@router.post("/sample")
def judge_sample(visit: LabTech, name: str) -> Response:
    with visit.refusals():
        return _judge(visit)
    return sample(visit, name)


@router.get("/suspects")
def suspects(visit: Auditor, page: int = 1) -> Response:
    waiting = visit.site.until_next_change("suspects", audit_trail.suspects)
    return visit.page("suspects", part=lists.part_of(waiting, page, _ROWS))


@router.post("/suspects")
def judge_suspects(visit: LabTech, page: int = 1) -> Response:
    with visit.refusals():
        return _judge(visit)
    return suspects(visit, page)


@router.get("/correct")
def correction(visit: LabTech, name: str, record: str) -> Response:
    form, stored = _correction_form(visit, name, record)
    return visit.page("correction", name=name, form=form, stored=stored)


@router.post("/correct")
def correct(visit: LabTech, name: str, record: str) -> Response:
    form, stored = _correction_form(visit, name, record)
    with forms.faults_beside_fields(visit, form):
        values = forms.typed_values(visit, form.values) | {"sample": name}
        author = visit.author(needs_reason=True)
        if record.startswith("label:"):
            # The form shows no seconds, so a date that was left alone is not sent again.
            if all(values[each] == stored.get(each, "") for each in ("sampled_at", "time")):
                del values["sampled_at"], values["time"]
            table, intent = forms.read_typed(visit, form, [values]), Intent(author, correct=True)
            receipt = record_typed(visit.database, table, "Correction", intent)
        else:
            receipt = replace_record(
                visit.database, name, record, forms.read_typed(visit, form, [values]), author
            )
        return visit.done(url("/lab/sample", name=name), forms.notice_of(receipt))
    return correction(visit, name, record)


@router.get("/changes")
def changes(visit: Auditor, page: int = 1) -> Response:
    with visit.database.reading() as connection:
        part = lists.changes(connection, page, _ROWS)
    return visit.page("changes", part=part)


@router.post("/changes")
def undo(visit: LabTech, page: int = 1) -> Response:
    with visit.refusals():
        if not (change := visit.typed("change")).isdecimal():
            raise RefusedError("Choose the import to undo.")
        done = retraction.undo_import(visit.database, change, visit.author(needs_reason=True))
        return visit.done("/lab/changes", done)
    return changes(visit, page)


@router.get("/changes/{number}/file")
def imported_file(visit: Auditor, number: Number) -> Response:
    with visit.database.reading() as connection:
        found = original_file(connection, number)
    if found is None:
        raise HTTPException(404, f"Change {number} came with no file.")
    return download(*found)


def _judge(visit: Visit) -> Response:
    if not (records := visit.chosen("record")):
        raise RefusedError("Tick the records first.")
    if visit.typed("action") == "confirm":
        return visit.done(
            visit.address, retraction.confirm(visit.database, records, visit.author())
        )
    author = visit.author(needs_reason=True)
    return visit.done(visit.address, retraction.retract(visit.database, records, author))


def _kind(record: Row) -> str:
    return record["record"].partition(":")[0]


def _correction_form(visit: Visit, name: str, record: str) -> tuple[forms.Form, dict[str, str]]:
    with visit.database.reading() as connection:
        found = standing_record(connection, name, record)
    stored = {column: readable(value) for column, value in found["values"].items()}
    if _kind(found) == "label":
        stored["sampled_at"], _, stored["time"] = stored.get("sampled_at", "").partition(" ")
        fields = tuple(replace(each, hint="") for each in forms.LABEL_FIELDS)
        return forms.Form(
            "Sample details", "", (), fields, help="A blank keeps what is stored."
        ), stored
    if (form := forms.FORMS.get(_kind(found))) is None:
        raise RefusedError("A TG run cannot be edited. Retract it, and upload it again.")
    fields = form.values + form.columns
    # Such as the rarer oxides, which only a file can bring.
    others = tuple(forms.Field(n) for n in stored if n not in {each.name for each in fields})
    plain = replace(form, values=fields + others, columns=(), help="A blank clears the value.")
    return plain, {"atmosphere": "unknown"} | stored
