"""Files and pasted tables: first a preview of how they are read, then the storing."""

import hashlib
from datetime import UTC, datetime
from pathlib import PureWindowsPath
from typing import Any, cast

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from app.errors import RefusedError
from app.intake.names import clean_name
from app.intake.tables.headers.spellings import QUANTITIES
from app.intake.tables.options import TableOptions
from app.services.recording.files import FileOptions, import_files
from app.services.recording.preview import preview_files
from app.services.recording.tables import Upload
from app.web import forms
from app.web.charts.material import run_chart
from app.web.files import download
from app.web.page_request import FieldError, LabTech, Visit

router = APIRouter(prefix="/lab/upload")
_WITH_UNITS = ("viscosity_pa_s (Pa·s)", "viscosity_pa_s (P)", "viscosity_pa_s (cP)", "it_c (F)")
_COLUMNS = ("ignore", *QUANTITIES, *_WITH_UNITS)


@router.get("")
def upload(visit: LabTech) -> Response:
    return visit.page("upload")


@router.post("")
def take(visit: LabTech) -> Response:
    shelf, owner, action = visit.site.uploads, visit.form_token, visit.typed("action")
    uploads = shelf.look(owner, visit.typed("ticket")) or _sent(visit)
    if not uploads:
        gone = "The files are no longer held. Choose them again."
        visit.field_faults["files"] = gone if visit.typed("ticket") else "Choose a file, or paste."
        return upload(visit)
    previews, seen = [], ""
    with visit.refusals():
        options = _options(visit)
        seen = hashlib.sha256(repr(options).encode()).hexdigest()
        # Nothing is stored under options whose effect has not been seen.
        if action == "store" and seen == visit.typed("seen"):
            with visit.refusals():
                if not (uploads := _store(visit, uploads, options)):
                    shelf.take(owner, visit.typed("ticket"))
                    return visit.done("/lab/upload", *visit.notices)
        elif action == "store":
            visit.tell("The options changed, so nothing is stored yet. Check the new preview.")
        trial = forms.typed_intent(visit, dry_run=True)
        previews = preview_files(visit.database, uploads, options, trial)
    for number, preview in enumerate(previews):
        if action == f"faulty.{number}" and preview.receipt and preview.receipt.rejected_rows:
            name = f"{PureWindowsPath(preview.upload.name).stem}.rejected.csv"
            return download(name, preview.receipt.rejected_rows)
    shelf.take(owner, visit.typed("ticket"))
    return visit.page(
        "preview",
        previews=previews,
        charts={n: run_chart(p.run) for n, p in enumerate(previews) if p.run},
        ticket=shelf.put(owner, uploads, sum(len(each.content or b"") for each in uploads)),
        seen=seen,
        mapping=_mapping(visit),
        columns=_COLUMNS,
    )


def _sent(visit: Visit) -> list[Upload]:
    uploads = [
        Upload(clean_name(PureWindowsPath(file.filename).name)[:200] or "file", file.file.read())
        for file in visit.form.getlist("files")
        if isinstance(file, UploadFile) and file.filename
    ]
    if visit.typed("pasted"):
        # A leading tab is a blank first cell, and must stay.
        moment = datetime.now(UTC).astimezone(visit.site.settings.time_zone)
        name = f"pasted {moment:%Y-%m-%d %H.%M.%S}.tsv"
        uploads.append(Upload(name, str(visit.form["pasted"]).encode("utf-8-sig")))
    return uploads


def _store(visit: Visit, uploads: list[Upload], options: FileOptions) -> list[Upload]:
    """Returns those that were refused."""
    refused = []
    for each, result in import_files(visit.database, uploads, options, forms.typed_intent(visit)):
        if isinstance(result, RefusedError):
            refused.append(each)
            visit.faults.append(f"Nothing from {each.name} was stored. See why below.")
        else:
            visit.notices.append(forms.notice_of(result))
    return refused


def _mapping(visit: Visit) -> dict[str, str]:
    pairs = zip(visit.chosen("header"), visit.chosen("read_as"), strict=False)
    return dict(sorted((header, column) for header, column in pairs if column))


def _options(visit: Visit) -> FileOptions:
    for name, known in (("date_order", ("dmy", "mdy")), ("decimal", (".", ","))):
        if visit.typed(name) not in ("", *known):
            raise FieldError(name, "Choose from the list.")
    names = ("encoding", "date_order", "decimal", "atmosphere", "material", "source", "sample")
    table = TableOptions(
        mapping=_mapping(visit),
        time_zone=visit.site.settings.time_zone.key,
        **{name: cast(Any, visit.name(name)) for name in names},
    )
    return FileOptions(
        table,
        visit.number("heating_rate_c_min"),
        visit.moment("sampled_at"),
        visit.number("start_temperature_c"),
    )
