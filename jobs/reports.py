"""`ashcast report`. It stands above `app.cli`, since it uses the pages' templates."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened
from app.cli.output import say
from app.errors import RefusedError
from app.files import refuse_existing, write_whole


def report(
    month: Annotated[str, typer.Option(metavar="YYYY-MM", help="Default: last month.")] = "",
    first: Annotated[str, typer.Option("--from", metavar="DATE", help="A first day.")] = "",
    last: Annotated[
        str, typer.Option("--to", metavar="DATE", help="Its last. Default: today.")
    ] = "",
    material: Annotated[
        str, typer.Option(metavar="NAME", help="Write this material's one-page sheet instead.")
    ] = "",
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE.html")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write the report on a month or any period, as one HTML file that prints well."""
    from app.services.predicting.predictor import read_predictor
    from app.services.reports.periods import ReportPeriod
    from app.settings import load_settings
    from app.web.printed.documents import material_sheet_html, report_html

    if material and (month or first or last):
        raise RefusedError("A material's sheet shows how it stands now, and takes no period.")
    with opened(db, create=False) as database:
        predictor = read_predictor(database, load_settings())
        period = ReportPeriod.parse(month, first, last, predictor.settings.time_zone)
        output = output or Path("ashcast-sheet.html" if material else period.file_name)
        if not overwrite:
            refuse_existing(output)
        html = (
            material_sheet_html(predictor, material) if material else report_html(predictor, period)
        )
    write_whole(output, [html.encode()], overwrite=overwrite)
    say(f"Wrote {output}.")
