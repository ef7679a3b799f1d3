"""How files would be read and what storing them would do, without storing anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from app.errors import RefusedError
from app.intake.records import ColumnReading, Table, TgRun, as_notice
from app.intake.tables.advice import UnclearHeadersError
from app.intake.tables.headers.parse import key_of
from app.notices import Notice
from app.services.recording.compare import as_typed, facts_of
from app.services.recording.files import (
    FileOptions,
    import_files,
    labelled_runs,
    read_upload,
    run_key,
)
from app.services.recording.intent import FaultyRowsError, Intent, Receipt
from app.services.recording.mappings import with_remembered
from app.services.recording.reconcile import CONFLICT
from app.services.recording.tables import GROUPS, Upload
from app.services.recording.tg_runs import Label
from app.store.database import Database
from app.store.lookup import material_of
from app.store.mappings import remembered
from app.store.record_kinds import RECIPE

_ROWS_SHOWN = 5


@dataclass
class Preview:
    upload: Upload
    receipt: Receipt | None = None
    faults: Sequence[Notice] = ()
    """Why the whole file is refused."""
    columns: list[ColumnReading] = field(default_factory=list)
    first_rows: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """By kind of record, in the units that they would be stored in."""
    runs: list[tuple[str, Label, TgRun]] = field(default_factory=list)
    """Each with its key, and the sample and material that it would be stored under."""
    remembered: dict[str, str] = field(default_factory=dict)
    """The mappings that earlier files left, of this one's headers."""

    @property
    def has_conflict(self) -> bool:
        skipped = (
            (as_notice(fault.problem) for fault in self.receipt.skipped) if self.receipt else ()
        )
        return any(notice.code == CONFLICT.code for notice in (*self.faults, *skipped))


def preview_files(
    database: Database, uploads: Sequence[Upload], options: FileOptions, intent: Intent
) -> list[Preview]:
    """Return a preview of each file. Its receipt has the faulty rows under `skipped`."""
    trial = replace(intent, dry_run=True, skip_bad=True)
    results = {id(u): result for u, result in import_files(database, uploads, options, trial)}
    with database.reading() as connection:
        table = with_remembered(connection, options.table, *(each.content for each in uploads))
        reading = replace(options, table=table)
        known = {key_of(header): to for header, to in remembered(connection).items()}
        previews = [_preview(connection, each, results[id(each)], reading) for each in uploads]
    for preview in previews:
        headers = (column.header for column in preview.columns)
        preview.remembered = {h: known[key_of(h)] for h in headers if key_of(h) in known}
    return previews


def _preview(
    connection: Connection, upload: Upload, result: Receipt | RefusedError, options: FileOptions
) -> Preview:
    preview = Preview(upload)
    if isinstance(result, RefusedError):
        preview.faults, preview.columns = result.notices, _to_map(result)
    else:
        preview.receipt, preview.columns = result, result.columns
    # A run that conflicts may only need a sample of its own.
    is_read = preview.receipt or isinstance(result, FaultyRowsError)
    file = read_upload(upload, options) if is_read else None
    for content in (part.content for part in (file, *file.more)) if file else ():
        if isinstance(content, Table):
            preview.first_rows = _first_rows(content)
            continue
        for number, (label, run) in enumerate(labelled_runs(upload, content or [], options)):
            material = label.material or material_of(connection, label.sample) or label.sample
            preview.runs.append((run_key(upload, number), replace(label, material=material), run))
    return preview


def _first_rows(table: Table) -> dict[str, list[dict[str, str]]]:
    shown = {
        kind.name: [
            {"sample": row["sample"]} | as_typed(facts_of(kind, row))
            for row in table.groups[group].head(_ROWS_SHOWN).to_dict("records")
        ]
        for group, kind in GROUPS.items()
    }
    recipe = replace(
        RECIPE, conditions=(), values=("blend", "valid_from", "basis", "component", "share_pct")
    )
    recipes = table.groups["recipes"].head(_ROWS_SHOWN).to_dict("records")
    shown[RECIPE.name] = [as_typed(facts_of(recipe, row)) for row in recipes]
    return {kind: rows for kind, rows in shown.items() if rows}


def _to_map(error: RefusedError) -> list[ColumnReading]:
    """Return the headers of a refused file that a mapping could settle."""
    suggestions = error.suggestions if isinstance(error, UnclearHeadersError) else {}
    return [ColumnReading("", h, None, to and f"perhaps {to}") for h, to in suggestions.items()]
