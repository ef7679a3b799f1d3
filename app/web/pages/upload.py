"""Files and pasted tables: first a preview of how they are read, then the storing."""

from datetime import UTC, datetime
from pathlib import PureWindowsPath
from typing import Any, cast

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from app.digests import sha256_of
from app.errors import RefusedError
from app.intake.names import clean_name
from app.intake.tables.headers.spellings import QUANTITIES
from app.intake.tables.options import TableOptions
from app.services.recording.files import FileOptions, import_files
from app.services.recording.mappings import altered, change_mappings
from app.services.recording.preview import preview_files
from app.services.recording.tables import Upload
from app.store.mappings import remembered
from app.web import forms
from app.web.charts.material import run_chart
from app.web.files import download
from app.web.page_request import FieldError, LabTech, Visit

router = APIRouter(prefix="/lab/upload")
_WITH_UNITS = ("viscosity_pa_s (Pa·s)", "viscosity_pa_s (P)", "viscosity_pa_s (cP)", "it_c (F)")
_OF_EXPORTS = ("record", "review", "recorded_at")
_COLUMNS = ("ignore", *(name for name in QUANTITIES if name not in _OF_EXPORTS), *_WITH_UNITS)
_MOST_CHARTS = 60


@router.get("")
def upload(visit: LabTech) -> Response:
    """Show the upload form."""
    return visit.page("upload")


@router.post("")
def take(visit: LabTech) -> Response:
    """Preview uploaded files, or store them."""
    held, owner, action = visit.site.uploads, visit.form_token, visit.typed("action")
    uploads = held.look(owner, visit.typed("ticket")) or _sent(visit)
    if not uploads:
        gone = "The files are no longer held. Choose them again."
        visit.field_faults["files"] = gone if visit.typed("ticket") else "Choose a file, or paste."
        return upload(visit)
    previews, seen = [], ""
    with visit.refusals():
        options, trial = _options(visit, uploads), forms.typed_intent(visit, dry_run=True)
        shown = (options, trial.correct, trial.replicate, sorted(trial.restore))
        seen = sha256_of(shown)
        # Nothing is stored under options whose effect has not been seen.
        if action == "store" and seen == visit.typed("seen"):
            with visit.refusals():
                if not (uploads := _store(visit, uploads, options)):
                    held.take(owner, visit.typed("ticket"))
                    return visit.done("/lab/upload", *visit.notices)
        elif action == "store":
            visit.tell("The options changed, so nothing is stored yet. Check the new preview.")
        previews = preview_files(visit.database, _but_the_blank(uploads, options), options, trial)
    runs = [each for preview in previews for each in preview.runs]
    for number, preview in enumerate(previews):
        if action == f"faulty.{number}" and preview.receipt and preview.receipt.rejected_rows:
            name = f"{PureWindowsPath(preview.upload.name).stem}.rejected.csv"
            return download(name, preview.receipt.rejected_rows)
    held.take(owner, visit.typed("ticket"))
    return visit.page(
        "preview",
        previews=previews,
        charts={key: run_chart(run) for key, _, run in runs[:_MOST_CHARTS]},
        blanks={"": "None"} | {each.name: each.name for each in uploads}
        if runs and uploads[1:]
        else {},
        ticket=held.put(owner, uploads, sum(len(each.content or b"") for each in uploads)),
        seen=seen,
        mapping=_mapping(visit),
        columns=_COLUMNS,
    )


@router.get("/mappings")
def mappings(visit: LabTech) -> Response:
    """Show the headers that users have mapped."""
    with visit.database.reading() as connection:
        return visit.page("mappings", mapping=remembered(connection), columns=_COLUMNS)


@router.post("/mappings")
def save_mappings(visit: LabTech) -> Response:
    """Store changed mappings."""
    with visit.refusals():
        done = change_mappings(visit.database, _mapping(visit), visit.author())
        return visit.done(visit.address, done)
    return mappings(visit)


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
    files, intent = _but_the_blank(uploads, options), forms.typed_intent(visit)
    for each, result in import_files(visit.database, files, options, intent):
        if isinstance(result, RefusedError):
            refused.append(each)
            visit.faults.append(f"Nothing from {each.name} was stored. See why below.")
        else:
            visit.notices.append(forms.notice_of(result))
    return refused + ([options.blank] if refused and options.blank else [])


def _but_the_blank(uploads: list[Upload], options: FileOptions) -> list[Upload]:
    return [each for each in uploads if each is not options.blank]


def _mapping(visit: Visit) -> dict[str, str]:
    """Return what the fields say otherwise than is remembered. A blank forgets a mapping."""
    pairs = zip(visit.chosen("header"), visit.chosen("read_as"), strict=False)
    with visit.database.reading() as connection:
        return altered(connection, dict(sorted(pairs)))


def _options(visit: Visit, uploads: list[Upload]) -> FileOptions:
    for name, known in (("date_order", ("dmy", "mdy")), ("decimal", (".", ","))):
        if visit.typed(name) not in ("", *known):
            raise FieldError(name, "Choose from the list.")
    names = ("encoding", "date_order", "decimal", "atmosphere", "material", "source", "sample")
    table = TableOptions(
        mapping=_mapping(visit),
        time_zone=visit.site.settings.time_zone.key,
        **{name: cast(Any, visit.name(name)) for name in names},
    )
    keys = sorted(name.partition(".")[2] for name in visit.form if name.startswith("sample."))
    run_names = {key: (visit.name(f"sample.{key}"), visit.name(f"material.{key}")) for key in keys}
    return FileOptions(
        table,
        visit.number("heating_rate_c_min"),
        visit.moment("sampled_at"),
        visit.number("start_temperature_c"),
        sample_mass_mg=visit.number("sample_mass_mg"),
        blank=next((each for each in uploads if each.name == visit.typed("blank")), None),
        run_names={key: own for key, own in run_names.items() if any(own)},
    )
