"""How files would be read and what storing them would do, without storing anything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from app.errors import RefusedError
from app.intake.formats.encoding import decode
from app.intake.formats.xlsx import is_workbook, read_workbook
from app.intake.records import ColumnReading, Table, TgRun
from app.intake.tables.columns.did_you_mean import UnclearHeadersError
from app.intake.tables.layout.delimited import read_delimited
from app.intake.tables.layout.header_row import HeaderFinder
from app.services.recording.compare import as_typed, facts_of
from app.services.recording.files import FileOptions, import_files, read_upload
from app.services.recording.intent import Intent, Receipt
from app.services.recording.mappings import with_remembered
from app.services.recording.tables import Upload
from app.store.database import Database
from app.store.record_kinds import LABEL, RECIPE, TABLE_READINGS

_ROWS_SHOWN = 5
_MOST_HEADERS = 60


@dataclass
class Preview:
    upload: Upload
    receipt: Receipt | None = None
    faults: Sequence[str] = ()
    """Why the whole file is refused."""
    columns: list[ColumnReading] = field(default_factory=list)
    first_rows: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """By kind of record, in the units that they would be stored in."""
    run: TgRun | None = None


def preview_files(
    database: Database, uploads: Sequence[Upload], options: FileOptions, intent: Intent
) -> list[Preview]:
    """Faulty rows are listed in each receipt's `skipped`, beside what the good ones would add."""
    trial = replace(intent, dry_run=True, skip_bad=True)
    results = {id(u): result for u, result in import_files(database, uploads, options, trial)}
    with database.reading() as connection:
        options = replace(options, table=with_remembered(connection, options.table))
    return [_preview(upload, results[id(upload)], options) for upload in uploads]


def _preview(upload: Upload, result: Receipt | RefusedError, options: FileOptions) -> Preview:
    if isinstance(result, RefusedError):
        return Preview(upload, faults=result.faults, columns=_to_map(upload, result, options))
    content = read_upload(upload, options).content
    if isinstance(content, Table):
        return Preview(upload, result, columns=result.columns, first_rows=_first_rows(content))
    return Preview(upload, result, run=content[0][1] if content else None)


def _first_rows(table: Table) -> dict[str, list[dict[str, str]]]:
    shown = {
        kind.name: [
            {"sample": row["sample"]} | as_typed(facts_of(kind, row))
            for row in table.groups[group].head(_ROWS_SHOWN).to_dict("records")
        ]
        for group, kind in {"samples": LABEL, **{k.name: k for k in TABLE_READINGS}}.items()
    }
    recipe = replace(
        RECIPE, conditions=(), values=("blend", "valid_from", "basis", "component", "share_pct")
    )
    recipes = table.groups["recipes"].head(_ROWS_SHOWN).to_dict("records")
    shown[RECIPE.name] = [as_typed(facts_of(recipe, row)) for row in recipes]
    return {kind: rows for kind, rows in shown.items() if rows}


def _to_map(upload: Upload, error: RefusedError, options: FileOptions) -> list[ColumnReading]:
    """The headers of a refused file that a mapping could settle."""
    if isinstance(error, UnclearHeadersError):
        return [ColumnReading("", h, None, f"perhaps {to}") for h, to in error.suggestions.items()]
    with suppress(RefusedError):
        if "--map" in str(error):
            return [ColumnReading("", header, None) for header in _headers(upload, options)]
    return []


def _headers(upload: Upload, options: FileOptions) -> list[str]:
    """The wordiest of the first rows, for want of any known header to find it by."""
    data, given = upload.content or b"", options.table
    if is_workbook(data):
        rows = [row for sheet in read_workbook(data, _ROWS_SHOWN).values() for row in sheet]
    else:
        grid = read_delimited(decode(data, given.encoding), HeaderFinder({}), given.decimal)
        rows = grid.cells.texts[:_ROWS_SHOWN].tolist()
    worded = ([c for c in row if isinstance(c, str) and any(map(str.isalpha, c))] for row in rows)
    headers = max([[], *worded], key=len)
    return list(dict.fromkeys(headers))[:_MOST_HEADERS]
