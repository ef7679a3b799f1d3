"""`ashcast explain`."""

from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened, settings_of
from app.cli.output import Format, FormatOption, print_json, print_rows, say
from app.vocabulary import MELTING_POINTS

_COLUMNS = (
    "part", "oxide", "wt_pct", "usual_pct", "sample", "material", "source", "atmosphere",
    "difference_pct", *MELTING_POINTS,
)  # fmt: skip


def explain(
    material: Annotated[str, typer.Argument(help="A material or a blend.")],
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Say why a material melts where it does, and what one more per cent of an oxide would do."""
    from app.services.predicting import explanation
    from app.services.predicting.predictor import read_predictor

    with opened(db) as database:
        found = explanation.explain(read_predictor(database, settings_of(database)), material)
    if fmt is Format.json:
        print_json(vars(found))
        return
    sums = [
        {"part": "usual ash"} | found.usual_ash,
        *(
            {"part": "estimated oxide" if row["estimated"] else "oxide"} | row
            for row in found.contributions
        ),
        *([{"part": "own readings"} | found.readings] if any(found.readings.values()) else []),
        {"part": "predicted"} | found.predicted,
    ]
    nearest = [row | {p: f">{row[p]:g}" for p in row["over_range"]} for row in found.nearest]
    if fmt is Format.csv:
        more = ({"part": "one more per cent"} | row for row in found.one_more_pct)
        print_rows([*sums, *more, *({"part": "nearest"} | row for row in nearest)], fmt, _COLUMNS)
    else:
        scale = f", on the scale of {found.reference_lab}" if found.reference_lab else ""
        title = f"From a usual ash to {material}, in °C ({found.atmosphere}{scale})"
        print_rows(sums, fmt, _COLUMNS, title)
        print_rows(found.one_more_pct, fmt, title="\nOne more per cent of the ash, in °C")
        note = "" if nearest else "None has been measured."
        print_rows(nearest, fmt, _COLUMNS, "\nThe lab's nearest measured samples", note)
    if found.warning:
        say(found.warning)
