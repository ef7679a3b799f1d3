"""`ashcast inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import Format, FormatOption, print_json, print_rows, say
from app.files import read_limited
from app.readable import readable

_NOT_FIGURES = ("reason", "combustion_index_definition", "stages", "notices")


def inspect(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A TG export: text, CSV or xlsx.")
    ],
    fmt: FormatOption = Format.table,
    encoding: Annotated[
        str | None, typer.Option(help="The file's encoding, if it is not recognised.")
    ] = None,
    heating_rate: Annotated[
        float | None, typer.Option(help="In °C/min. Needed only if the file gives no time.")
    ] = None,
) -> None:
    """Read one TG export and show its ramp, characteristic values and stages. Stores nothing."""
    from app.intake.tg.read import inspect_export

    found = inspect_export(
        file.name, read_limited(file), encoding=encoding, heating_rate_c_min=heating_rate
    )
    if fmt is Format.json:
        print_json(found)
    elif fmt is Format.csv:
        notices = " ".join(found["notices"])
        print_rows([found | {"notices": notices}], fmt, [key for key in found if key != "stages"])
    else:
        _print_tables(found)
    for message in filter(None, [found["reason"], *found["notices"]]):
        say(message)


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
