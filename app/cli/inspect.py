"""`ashcast inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import Format, FormatOption, print_json, print_rows, say
from app.cli.table_options import BlankOption, SampleMassOption
from app.files import read_limited
from app.readable import readable

_NOT_FIGURES = ("reason", "combustion_index_definition", "stages", "notices")


def inspect(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A TG export: text or a workbook.")
    ],
    fmt: FormatOption = Format.table,
    encoding: Annotated[
        str | None, typer.Option(help="The file's encoding, if it is not recognised.")
    ] = None,
    heating_rate: Annotated[
        float | None, typer.Option(help="In °C/min. Needed only if the file gives no time.")
    ] = None,
    sample_mass: SampleMassOption = None,
    blank: BlankOption = None,
) -> None:
    """Read one TG export and show its ramp, characteristic values and stages. Stores nothing."""
    from app.intake.tg.inspection import inspect_export

    runs = inspect_export(
        file.name,
        read_limited(file),
        encoding=encoding,
        heating_rate_c_min=heating_rate,
        sample_mass_mg=sample_mass,
        blank=(blank.name, read_limited(blank)) if blank else None,
    )
    if fmt is Format.json:
        print_json(runs if len(runs) > 1 else runs[0])
    elif fmt is Format.csv:
        rows = [found | {"notices": " ".join(found["notices"])} for found in runs]
        print_rows(rows, fmt, [key for key in runs[0] if key != "stages"])
    for found in runs:
        if fmt is Format.table:
            _print_tables(found)
        for message in filter(None, [found["reason"], *found["notices"]]):
            say(f'Run "{found["run"]}": {message}' if len(runs) > 1 else message)


def _print_tables(found: dict[str, Any]) -> None:
    figures = [
        {"quantity": key, "value": readable(value)}
        for key, value in found.items()
        if key not in _NOT_FIGURES and value is not None
    ]
    print_rows(figures, Format.table)
    print_rows(found["stages"], Format.table, title="\nWeight-loss stages")
    if found["combustion_index"] is not None:
        print(f"\n{found['combustion_index_definition']}")
