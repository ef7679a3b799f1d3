"""The audit trail, and the commands that withdraw or confirm records."""

from typing import Annotated

import typer

from app.cli.options import (
    DEFAULT_DB,
    ByOption,
    DbOption,
    MostOption,
    ReasonOption,
    author_of,
    opened,
)
from app.cli.output import Format, FormatOption, Rows, print_rows, say
from app.errors import RefusedError

KindOption = Annotated[
    str | None, typer.Option(help="Only a sample's ash, fuel, melting, viscosity or tg records.")
]


def retract(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="WHAT...", help="A record such as melting:17, a sample or a blend."),
    ] = None,
    imported: Annotated[
        str | None,
        typer.Option("--import", metavar="NUMBER|FILE", help="All that this import stored."),
    ] = None,
    kind: KindOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Withdraw a measurement, a sample, a recipe or a whole import. The history keeps it."""
    from app.services.recording import retraction

    if bool(targets) == bool(imported) or (imported and kind):
        raise RefusedError("Name records, samples or blends, or else give --import alone.")
    author = author_of(by, reason)
    with opened(db, create=False) as database:
        if imported:
            say(retraction.undo_import(database, imported, author))
        else:
            say(retraction.retract(database, targets or (), author, kind))


def confirm(
    targets: Annotated[
        list[str], typer.Argument(metavar="WHAT...", help="A record such as ash:3, or a sample.")
    ],
    kind: KindOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Say that a suspect value is right, so that it trains the models."""
    from app.services.recording import retraction

    with opened(db, create=False) as database:
        say(retraction.confirm(database, targets, author_of(by, reason), kind))


def suspects(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """List the values that are held out of training until someone confirms them."""
    from app.services.recording import audit_trail

    with opened(db) as database, database.reading() as connection:
        rows = audit_trail.suspects(connection)
    say("Settle each with ashcast confirm, retract or import --correct." if rows else "None.")
    _print_records(rows, fmt)


def log(
    sample: Annotated[
        str | None, typer.Argument(help="Show every record that this sample has or had.")
    ] = None,
    last: MostOption = 50,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List who changed the measurements, when and why."""
    from app.services.recording import audit_trail

    with opened(db) as database, database.reading() as connection:
        if sample is None:
            print_rows(audit_trail.changes(connection, last), fmt)
        else:
            _print_records(audit_trail.sample_trail(connection, sample), fmt)


def _print_records(rows: Rows, fmt: Format) -> None:
    if fmt is not Format.json:
        rows = [
            {**row, "values": ", ".join(" ".join(fact) for fact in row["values"].items())}
            for row in rows
        ]
    print_rows(rows, fmt)
