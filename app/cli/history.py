"""`ashcast history`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import (
    DEFAULT_DB,
    DbOption,
    MaterialsOption,
    ModelsOption,
    MostOption,
    QuantitiesOption,
    ScopeOption,
    filter_of,
    moment_of,
    opened,
    settings_of,
)
from app.cli.output import Format, FormatOption, print_json, print_rows, say
from app.cli.predictions import print_predictions
from app.errors import RefusedError
from app.readable import readable

if TYPE_CHECKING:
    from app.store.database import Database


class Period(StrEnum):
    day = "day"
    week = "week"
    month = "month"
    year = "year"
    all = "all"


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def history(
    contests: Annotated[bool, _flag("--contests", "Each method's score in each contest.")] = False,
    live: Annotated[bool, _flag("--live", "Which version was live when, and why.")] = False,
    jobs: Annotated[bool, _flag("--jobs", "The job runs, with their errors.")] = False,
    accuracy: Annotated[
        bool, _flag("--accuracy", "Error, bias and coverage against later measurements.")
    ] = False,
    period: Annotated[Period, typer.Option(help="With --accuracy.")] = Period.month,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="What the plant was told at this moment.")
    ] = None,
    version: Annotated[
        int | None, typer.Option(help="One version's settings, data and oxide importances.")
    ] = None,
    predict: Annotated[bool, _flag("--predict", "With --version: let it predict again.")] = False,
    verify: Annotated[bool, _flag("--verify", "With --version: refit it, and compare.")] = False,
    compare: Annotated[
        tuple[int, int] | None, typer.Option(metavar="A B", help="Two versions, side by side.")
    ] = None,
    model: ModelsOption = None,
    scope: ScopeOption = None,
    material: MaterialsOption = None,
    quantity: QuantitiesOption = None,
    last: MostOption = 100,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List the model versions, or look into contests, accuracy and past predictions."""
    from app.store import history as record

    if sum(map(bool, (contests, live, jobs, accuracy, as_of, version is not None, compare))) > 1:
        raise RefusedError("Ask for one kind of history at a time.")
    if (predict or verify) and version is None:
        raise RefusedError("--predict and --verify need --version.")
    if (material or quantity) and not (accuracy or as_of or predict or compare):
        raise RefusedError(
            "--material and --quantity go with --as-of, --accuracy, --predict or --compare."
            " For every prediction ever made, see ashcast export history."
        )
    only = filter_of(material, model, quantity)
    with opened(db) as database, database.reading() as connection:
        only.check_materials(connection)
        if as_of:
            from app.services.reports.look_back import notices_at
            from app.store.as_of import last_instant, served_at

            typed = moment_of("--as-of", as_of, settings_of(database).time_zone)
            rows = served_at(connection, moment := last_instant(as_of, typed), only)
            for notice in notices_at(connection, moment, only, rows):
                say(str(notice))
            print_predictions(rows, fmt, whole=bool(quantity))
        elif accuracy:
            from app.services.reports.accuracy import track_record

            rows = track_record(connection, only, period.value, settings_of(database).time_zone)
            if not rows:
                say("No measurement has yet arrived for a material that had a prediction.")
            print_rows(rows, fmt)
        elif version is not None and (predict or verify):
            _rerun(database, version, material, quantity, fmt, verify=verify)
        elif numbers := compare or (version is not None and (version,)):
            _describe(database, numbers, material, quantity, fmt)
        elif jobs:
            print_rows(record.runs_of_jobs(connection, last), fmt)
        else:
            listed = record.live_periods if live else record.versions
            listed = record.contest_entries if contests else listed
            rows = listed(connection, only.models, scope, last)
            if not rows:
                say("There is none yet. See ashcast status.")
            elif len(rows) == last and not contests:
                say(f"These are the last {last:,}. For more, use --last.")
            print_rows(rows, fmt)


def _rerun(
    database: "Database",
    number: int,
    materials: list[str] | None,
    quantities: list[str] | None,
    fmt: Format,
    *,
    verify: bool,
) -> None:
    from app.services.reports import versions
    from app.services.training import replay

    if verify:
        say(replay.verify(database, number))
        return
    rows = versions.predict_again(database, number, settings_of(database), materials)
    wanted = [row for row in rows if not quantities or row["quantity"] in quantities]
    print_predictions(wanted, fmt, whole=bool(quantities))


def _describe(
    database: "Database",
    numbers: tuple[int, ...],
    materials: list[str] | None,
    quantities: list[str] | None,
    fmt: Format,
) -> None:
    from app.services.reports import versions

    with database.reading() as connection:
        described = [versions.describe(connection, number) for number in numbers]
    notices = [each.other_revision for each in described if each.other_revision]
    for notice in notices:
        say(str(notice))
    changes = []
    if len(numbers) == 2 and not notices:
        compared = versions.compare(
            database, (numbers[0], numbers[1]), settings_of(database), materials
        )
        changes = [row for row in compared if not quantities or row["quantity"] in quantities]
    if fmt is Format.json:
        whole = [each.facts | {"oxide_importances": each.importances} for each in described]
        print_json({"versions": whole, "predictions": changes} if len(whole) > 1 else whole[0])
        return
    facts = [
        each.facts | {f"importance of {oxide}": share for oxide, share in each.importances.items()}
        for each in described
    ]
    rows = [
        {"fact": name} | {f"version {f['model_version']}": readable(f.get(name)) for f in facts}
        for name in facts[0]
    ]
    print_rows(rows, fmt)
    if changes and fmt is Format.table:
        print_rows(changes, fmt, title="\nWhat each predicts now")
