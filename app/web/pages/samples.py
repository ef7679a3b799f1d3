"""Samples and materials with their audit trails, and the queue of suspect values."""

from dataclasses import replace

from fastapi import APIRouter, Response

from app.errors import NotFoundError, RefusedError
from app.intake.records import TgRun
from app.services.recording import audit_trail, retraction
from app.services.recording.compare import as_typed
from app.services.recording.entries import LogEntry, Noun
from app.services.recording.forms import replace_record, standing_record
from app.services.recording.renaming import rename
from app.services.recording.replay import Log
from app.store import lists
from app.store.in_force import read_ramps
from app.store.lookup import material_id
from app.store.prediction_queries import Row
from app.store.record_kinds import KINDS, LABEL, READINGS, TG
from app.web import forms
from app.web.charts.material import run_chart
from app.web.display.labels import sensible
from app.web.page_request import Auditor, FieldError, LabTech, Visit
from app.web.rendering import url

router = APIRouter(prefix="/lab")
_ROWS = 50
_CLEARS = "A blank clears the value."
_PAGES = {"sample": "/lab/sample", "material": "/lab/material"}


@router.get("/samples")
def samples(visit: Auditor, q: str = "", material: str = "", page: int = 1) -> Response:
    """List samples."""
    with visit.database.reading() as connection:
        part = lists.samples(connection, page, _ROWS, q.strip(), material)
    return visit.page("samples", part=part, material=material)


@router.get("/sample")
def sample(visit: Auditor, name: str) -> Response:
    """Show a sample's records."""
    with visit.database.reading() as connection:
        records = audit_trail.sample_trail(connection, name)
        now_called = Log(connection).names.name_now("sample", name)
    standing = [record for record in records if record["ended_at"] is None]
    return visit.page(
        "sample",
        name=name,
        now_called=now_called,
        label=next((record for record in standing if _kind(record) == "label"), None),
        standing=[record for record in standing if KINDS[_kind(record)] in READINGS],
        records=records,
        forms=forms.FORMS,
    )


@router.post("/sample")
def change_sample(visit: LabTech, name: str) -> Response:
    """Rename a sample, or retract or confirm its records."""
    with visit.refusals():
        return (
            _rename(visit, "sample", name) if visit.typed("action") == "rename" else _judge(visit)
        )
    return sample(visit, name)


@router.get("/material")
def material(visit: Auditor, name: str) -> Response:
    """Show a material's records."""
    with visit.database.reading() as connection:
        material_id(connection, name)
        records = audit_trail.recipe_trail(connection, name)
        names = Log(connection)
    return visit.page(
        "material_records",
        name=name,
        now_called=names.names.name_now("material", name),
        former=names.former_names("material", name),
        standing=[record for record in records if record["ended_at"] is None],
        records=records,
    )


@router.post("/material")
def change_material(visit: LabTech, name: str) -> Response:
    """Rename a material, or retract its records."""
    with visit.refusals():
        return (
            _rename(visit, "material", name) if visit.typed("action") == "rename" else _judge(visit)
        )
    return material(visit, name)


@router.get("/run")
def run(visit: Auditor, name: str, record: str) -> Response:
    """Show a TG run."""
    with visit.database.reading() as connection:
        stored = standing_record(connection, name, record)
        if stored.kind is not TG or stored.id is None:
            raise NotFoundError("That record is no TG run.")
        ramp = read_ramps(connection, [stored.id])[stored.id]
    under = stored.columns()
    chart = run_chart(TgRun(ramp, atmosphere=under["atmosphere"], gas=under["gas"]))
    return visit.page("run", run=stored, values=as_typed(stored.facts), chart=chart)


@router.get("/suspects")
def suspects(visit: Auditor, page: int = 1) -> Response:
    """List the readings that wait to be confirmed."""
    waiting = visit.site.until_next_change("suspects", audit_trail.suspects)
    return visit.page("suspects", part=lists.part_of(waiting, page, _ROWS))


@router.post("/suspects")
def judge_suspects(visit: LabTech, page: int = 1) -> Response:
    """Confirm or retract suspects."""
    with visit.refusals():
        return _judge(visit)
    return suspects(visit, page)


@router.get("/correct")
def correction(visit: LabTech, name: str, record: str) -> Response:
    """Show the form that corrects a record."""
    form, shown = _correction_form(visit, name, record)
    return visit.page("correction", name=name, form=form, stored=shown)


@router.post("/correct")
def correct(visit: LabTech, name: str, record: str) -> Response:
    """Store a correction."""
    form, shown = _correction_form(visit, name, record)
    with forms.faults_beside_fields(visit, form):
        values = forms.typed_values(visit, form.values)
        if not values.get("sampled_at", True) and values["time"] == shown["time"]:
            del values["time"]
        kept = {field for field, text in values.items() if text == shown.get(field, "")}
        kept -= set() if "time" in kept else {"sampled_at"}
        table = forms.read_typed(visit, form, [values | {"sample": name}], as_stored=True)
        author = visit.author(needs_reason=True)
        receipt = replace_record(visit.database, name, record, table, author, kept)
        return visit.done(url("/lab/sample", name=name), forms.notice_of(receipt))
    return correction(visit, name, record)


def _judge(visit: Visit) -> Response:
    if not (records := visit.chosen("record")):
        raise RefusedError("Tick the records first.")
    if visit.typed("action") == "confirm":
        return visit.done(
            visit.address, retraction.confirm(visit.database, records, visit.author())
        )
    author = visit.author(needs_reason=True)
    return visit.done(visit.address, retraction.retract(visit.database, records, author))


def _rename(visit: Visit, noun: Noun, name: str) -> Response:
    for field in ("new_name", "why"):
        if not visit.name(field):
            raise FieldError(field, "Fill this in.")
    new, author = visit.name("new_name") or "", replace(visit.author(), reason=visit.typed("why"))
    done = rename(visit.database, noun, name, new, author, merge=bool(visit.typed("merge")))
    return visit.done(url(_PAGES[noun], name=new), done)


def _kind(record: Row) -> str:
    return record["record"].partition(":")[0]


def _correction_form(visit: Visit, name: str, record: str) -> tuple[forms.LabForm, dict[str, str]]:
    with visit.database.reading() as connection:
        found = standing_record(connection, name, record)
    shown = {column: sensible(text, column) for column, text in as_typed(found.facts).items()}
    if found.kind is LABEL:
        shown["sampled_at"], _, shown["time"] = shown.get("sampled_at", "").partition(" ")
        fields = (*(replace(each, hint="") for each in forms.LABEL_FIELDS), forms.SIMULATED)
        return forms.LabForm("Sample details", "", (), fields, help=_CLEARS), {
            "simulated": "no"
        } | shown
    if found.kind is TG:
        raise RefusedError("A TG run cannot be edited. Retract it, and upload it again.")
    form = forms.LabForm(found.kind.noun.capitalize(), "", (), _fields_of(found), help=_CLEARS)
    return form, {"atmosphere": "unknown"} | shown


def _fields_of(reading: LogEntry) -> tuple[forms.Field, ...]:
    """With the rarer oxides that it has, which only a file can bring."""
    known = {
        each.name: each for form in forms.FORMS.values() for each in form.values + form.columns
    }
    own = [name for name in known if name in reading.kind.columns]
    others = (forms.Field(name) for name in reading.facts if name not in (*own, "source"))
    source = forms.Field("source", "text", "Only if it is not the sample's.")
    return (*(known[name] for name in own), *others, source)
