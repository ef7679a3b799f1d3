"""`ashcast pictures`: review the stored pictures of plots."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.cli import digitize as plot
from app.cli import table_options as table
from app.cli.options import (
    DEFAULT_DB,
    ByOption,
    DbOption,
    ReasonOption,
    author_of,
    moment_of,
    opened,
    settings_of,
)
from app.cli.output import Format, FormatOption, print_rows, say
from app.errors import RefusedError

pictures = typer.Typer(help="Review the stored pictures of plots.", no_args_is_help=True)
Number = Annotated[int, typer.Argument(help="From ashcast pictures list.")]


@pictures.command("list")
def list_(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """List the pictures, and why any waits for review."""
    from app.services.recording import picture_review

    with opened(db) as database, database.reading() as connection:
        rows = [
            {"picture": each.id, "file": each.file_name, "imported_at": each.imported_at}
            | {"state": each.state, "warning": " ".join(each.doubts) or None}
            for each in picture_review.pictures(connection)
        ]
    print_rows(rows, fmt)


@pictures.command()
def show(
    number: Number,
    overlay: Annotated[
        Path | None, typer.Option(help="Draw the curves over the picture, in this new PNG file.")
    ] = None,
    x_axis: plot.XAxisOption = None,
    y_axis: plot.YAxisOption = None,
    y2_axis: plot.Y2AxisOption = None,
    colour: plot.ColourOption = None,
    region: plot.RegionOption = None,
    kind: plot.KindOption = None,
    y2_kind: plot.Y2KindOption = None,
    x_unit: plot.XUnitOption = None,
    y_unit: plot.YUnitOption = None,
    y2_unit: plot.Y2UnitOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show a picture's curves. With hints it is read again, and accept takes that reading."""
    from app.files import write_whole
    from app.services.recording import picture_review

    hints = plot.hints_from(
        x_axis, y_axis, y2_axis, colour, region, kind, y2_kind, x_unit, y_unit, y2_unit
    )
    with opened(db) as database:
        with database.reading() as connection:
            shown = picture_review.picture(connection, number)
            image = picture_review.image_of(connection, shown)
        if hints.to_json():
            shown = picture_review.read_again(database, number, hints.with_mends_of(shown.hints))
    if shown.digitized is None:
        raise RefusedError(*shown.doubts or [f"Picture {number} waits for the next ashcast run."])
    if overlay:
        from app.digitizer.review.overlay import draw_overlay

        write_whole(overlay, [draw_overlay(image, shown.digitized)])
    plot.print_digitized(shown.digitized, fmt)
    if shown.is_read_again:
        say("These curves are not in use: the runs in use are from an earlier reading.")
    for doubt in shown.doubts[len(shown.digitized.reasons) :]:
        say(f"Needs review: {doubt}")


@pictures.command()
def accept(
    number: Number,
    curves: Annotated[
        list[str] | None,
        typer.Option("--curve", metavar="N=SAMPLE", help="Keep only the curves named. Repeatable."),
    ] = None,
    sample: table.SampleOption = None,
    material: table.MaterialOption = None,
    source: table.SourceOption = None,
    atmosphere: table.AtmosphereOption = None,
    heating_rate: table.HeatingRateOption = None,
    sampled_at: table.SampledAtOption = None,
    start_temperature: table.StartOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Store a picture's curves as TG runs, which then train the models."""
    from app.services.recording import picture_review
    from app.services.recording.pictures import About

    samples = {}
    for text in curves or ():
        curve, _, name = text.partition("=")
        if not (curve.strip().isdecimal() and name.strip()):
            raise RefusedError(f'--curve "{text}": write it like --curve "1=coal A".')
        samples[int(curve)] = name.strip()
    with opened(db) as database:
        zone = settings_of(database).time_zone
        taken = moment_of("--sampled-at", sampled_at, zone) if sampled_at else None
        about = About(sample, material, source, atmosphere, heating_rate, taken, start_temperature)
        with database.reading() as connection:
            shown = picture_review.picture(connection, number)
        # What is not said again stays as it was last accepted.
        about, samples = (
            replace(shown.about, **about.given()),
            samples or ({} if sample else dict(shown.samples)),
        )
        receipt = picture_review.accept(database, number, author_of(by, reason), about, samples)
    say("\n  ".join([receipt.summary(), *receipt.remarks()]))


@pictures.command()
def reject(
    number: Number, reason: ReasonOption = None, by: ByOption = None, db: DbOption = DEFAULT_DB
) -> None:
    """Withdraw a picture, and any runs that came from it."""
    from app.services.recording import picture_review

    with opened(db) as database:
        say(picture_review.reject(database, number, author_of(by, reason)))
