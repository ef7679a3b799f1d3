"""`ashcast import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    opened_or_empty,
    plant_zone,
)
from app.cli.output import Format, FormatOption, print_rows, say
from app.errors import RefusedError

if TYPE_CHECKING:
    from app.services.recording.intent import Receipt


def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="What to store.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how each column is read, and store nothing.")
    ] = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Store the good rows; write the others to a file.")
    ] = False,
    correct: Annotated[
        bool, typer.Option("--correct", help="Changed values supersede stored ones.")
    ] = False,
    replicate: Annotated[
        bool, typer.Option("--replicate", help="Changed values are further readings.")
    ] = False,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Bring back this sample's withdrawn values. Repeatable."),
    ] = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    sample: table.SampleOption = None,
    material: table.MaterialOption = None,
    source: table.SourceOption = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Mark the samples as simulated, not measured.")
    ] = False,
    atmosphere: table.AtmosphereOption = None,
    heating_rate: table.HeatingRateOption = None,
    sample_mass: table.SampleMassOption = None,
    blank: table.BlankOption = None,
    sampled_at: table.SampledAtOption = None,
    mappings: table.MapOption = None,
    encoding: table.EncodingOption = None,
    date_order: table.DateOrderOption = None,
    decimal: table.DecimalOption = None,
    start_temperature: table.StartOption = None,
    x_axis: plot.XAxisOption = None,
    y_axis: plot.YAxisOption = None,
    y2_axis: plot.Y2AxisOption = None,
    colour: plot.ColourOption = None,
    region: plot.RegionOption = None,
    kind: plot.KindOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Store tables, TG exports and pictures of plots. Each file is stored whole or not at all."""
    from app.files import read_limited
    from app.intake.tables.options import TableOptions
    from app.services.recording.files import FileOptions, import_files
    from app.services.recording.intent import Intent
    from app.services.recording.mappings import parse_mappings
    from app.services.recording.tables import Upload

    zone = plant_zone(db)
    intent = Intent(
        author_of(by, reason), correct, replicate, skip_bad, dry_run, frozenset(restore or ())
    )
    options = FileOptions(
        TableOptions(
            encoding=encoding,
            mapping=parse_mappings(mappings or ()),
            date_order=date_order,
            decimal=decimal,
            atmosphere=atmosphere,
            material=material,
            source=source,
            sample=sample,
            simulated=simulated,
            time_zone=zone.key,
        ),
        heating_rate,
        moment_of("--sampled-at", sampled_at, zone) if sampled_at else None,
        start_temperature,
        plot.hints_from(x_axis, y_axis, y2_axis, colour, region, kind),
        sample_mass,
        Upload(blank.name, read_limited(blank)) if blank else None,
    )
    uploads = [Upload(path.name, read_limited(path)) for path in files]
    paths = {id(upload): path for upload, path in zip(uploads, files, strict=True)}
    refused, columns = False, []
    with opened_or_empty(db) if intent.dry_run else opened(db, create=True) as database:
        for upload, result in import_files(database, uploads, options, intent):
            if isinstance(result, RefusedError):
                refused = True
                say(str(result))
                continue
            _report(result, paths[id(upload)])
            columns += [{"file": upload.name, **vars(column)} for column in result.columns]
    if dry_run:
        print_rows(columns, fmt)
    if refused:
        raise typer.Exit(1)


def _report(receipt: "Receipt", path: Path) -> None:
    from app.files import unused_path

    say("\n  ".join([receipt.summary(), *receipt.remarks()]))
    if receipt.rejected_rows and not receipt.dry_run:
        target = unused_path(path.with_name(f"{path.stem}.rejected.csv"))
        try:
            target.write_bytes(receipt.rejected_rows)
        except OSError:  # The file's folder may be a read-only share.
            target = unused_path(Path(target.name))
            target.write_bytes(receipt.rejected_rows)
        say(f"  The skipped rows are in {target}. Fix them there, and import that file.")
