"""`ashcast export`."""

import io
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import (
    DEFAULT_DB,
    DbOption,
    MaterialsOption,
    ModelsOption,
    QuantitiesOption,
    filter_of,
    opened,
)
from app.cli.output import say
from app.errors import RefusedError
from app.readable import counted

if TYPE_CHECKING:
    from app.services.reports.exports import FileType


class What(StrEnum):
    measurements = "measurements"
    runs = "runs"
    predictions = "predictions"
    history = "history"
    versions = "versions"
    contests = "contests"
    accuracy = "accuracy"
    template = "template"
    original = "original"


class FileFormat(StrEnum):
    csv = "csv"
    xlsx = "xlsx"


def export(
    what: What,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A new .csv or .xlsx file; for runs, a folder or .zip."
        ),
    ] = None,
    fmt: Annotated[
        FileFormat | None, typer.Option("--format", help="Default: by the file's ending, or csv.")
    ] = None,
    group: Annotated[
        str, typer.Option(help="For a CSV template: ash, fuel, melting, viscosity or recipes.")
    ] = "ash",
    imported: Annotated[
        int | None, typer.Option("--import", min=1, max=2**31 - 1, help="For an original file.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    material: MaterialsOption = None,
    model: ModelsOption = None,
    quantity: QuantitiesOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write out measurements, TG runs, predictions, history, a template or an imported file."""
    from app.intake.tg.archive import write_archive
    from app.services.reports import exports
    from app.store.log import original_file

    is_workbook = fmt is FileFormat.xlsx if fmt else output and output.suffix.lower() == ".xlsx"
    file_type: FileType = "xlsx" if is_workbook else "csv"
    if output is None and (is_workbook or what in (What.runs, What.original)):
        raise RefusedError("Say where to write, with --output.")
    if what is What.template:
        _write([exports.export_template(group, file_type)], output, overwrite)
        return
    only = filter_of(material, model, quantity)
    with opened(db) as database, database.reading() as connection:
        if output and database.path and output.exists() and output.samefile(database.path):
            raise RefusedError(f"{output} is the database itself. Choose another name.")
        if what is What.original:
            if not (found := imported and original_file(connection, imported)):
                raise RefusedError("Give --import the number of a file's import. See ashcast log.")
            _write([found[1]], output, overwrite)
        elif what is What.runs and output and output.suffix.lower() == ".zip":
            write_archive(archive := io.BytesIO(), exports.export_runs(connection, only))
            _write([archive.getvalue()], output, overwrite)
        elif what is What.runs and output:
            _write_runs(exports.export_runs(connection, only), output, overwrite)
        elif what is What.measurements:
            _write([exports.export_measurements(connection, only, file_type)], output, overwrite)
            if next(exports.export_runs(connection, only), None):
                say("TG runs do not fit in this table: see ashcast export runs.")
        else:
            _write(exports.export_view(connection, what.value, only, file_type), output, overwrite)


def _write(pieces: Iterable[bytes], output: Path | None, overwrite: bool) -> None:
    from app.files import write_whole

    if output is None:
        # The byte-order mark is for spreadsheets, and trips up programs in a pipe.
        sys.stdout.buffer.writelines(piece.removeprefix(b"\xef\xbb\xbf") for piece in pieces)
    else:
        write_whole(output, pieces, overwrite=overwrite)
        say(f"Wrote {output}.")


def _write_runs(runs: Iterable[tuple[str, bytes]], folder: Path, overwrite: bool) -> None:
    from app.files import write_whole

    folder.mkdir(exist_ok=True)
    written = 0
    for name, content in runs:
        write_whole(folder / name, [content], overwrite=overwrite)
        written += 1
    say(f"Wrote {counted(written, 'run')} to {folder}.")
