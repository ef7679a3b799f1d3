"""`ashcast reproduce` and `ashcast prior`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened, settings_of
from app.cli.output import Format, FormatOption, print_json, print_rows, progress_bar, say


class Paper(StrEnum):
    melting = "melting"
    viscosity = "viscosity"
    dtg = "dtg"


class WithPrior(StrEnum):
    melting = "melting"
    viscosity = "viscosity"
    phases = "phases"


def reproduce(paper: Paper, fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """Rerun a paper's comparison on the database's data. Stores nothing."""
    from app.services.reports import papers

    with opened(db) as database, progress_bar() as progress:
        reports = papers.reproduce(database, paper.value, settings_of(database), progress)
    if fmt is Format.json:
        print_json([asdict(report) for report in reports])
    elif fmt is Format.csv:
        rows = [
            {"table": report.title, **row, "table_note": report.note}
            for report in reports
            for row in report.rows
        ]
        print_rows(rows, fmt, list({column: None for row in rows for column in row}))
    else:
        for report in reports:
            print_rows(report.rows, fmt, title=f"\n{report.title}", note=report.note)


def prior(
    model: WithPrior,
    files: Annotated[list[Path], typer.Argument(help="Tables of compositions and measurements.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new .npz file.")],
) -> None:
    """Rebuild the coefficients that a model ships with, from data files."""
    from app.files import read_limited, refuse_existing, write_whole
    from app.services.recording.tables import Upload
    from app.services.reports.papers import rebuild_prior
    from app.settings import load_settings

    refuse_existing(output)
    tables = [Upload(file.name, read_limited(file)) for file in files]
    with progress_bar() as progress:
        write_whole(output, [rebuild_prior(model.value, tables, load_settings(), progress)])
    say(f"Wrote {output}. To ship it, put it in place of the prior.npz under app/{model.value}.")
