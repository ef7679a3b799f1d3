"""The audit trail, and the commands that withdraw or confirm records."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from app.store.log import Author

KindOption = Annotated[
    str | None, typer.Option(help="Only ash, fuel, melting, viscosity, critical or tg records.")
]


def retract(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="WHAT...", help="A record such as melting:17, a sample or a blend."),
    ] = None,
    imported: Annotated[
        str | None,
        typer.Option("--import", metavar="NUMBER|FILE", help="Undo this import."),
    ] = None,
    kind: KindOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Withdraw a measurement, a sample, a recipe or a whole import. The history keeps it."""
    from app.services.recording import retraction
    from app.services.recording.undo import reverse

    if bool(targets) == bool(imported) or (imported and kind):
        raise RefusedError("Name records, samples or blends, or else give --import alone.")
    author = author_of(by, reason)
    with opened(db) as database:
        if imported:
            say(reverse(database, imported, author))
        else:
            say(retraction.retract(database, targets or (), author, kind))


Which = Annotated[str, typer.Argument(metavar="NUMBER|FILE", help="A change, from ashcast log.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List what would go and come back.")]


def undo(
    which: Which,
    dry_run: DryRun = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Undo a change: leave the records that all the other changes alone would have made."""
    _reverse(which, False, None if dry_run else author_of(by, reason), fmt, db)


def redo(
    which: Which,
    dry_run: DryRun = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Let an undone change count again."""
    _reverse(which, True, None if dry_run else author_of(by, reason), fmt, db)


def _reverse(which: str, again: bool, author: "Author | None", fmt: Format, db: str) -> None:
    """With no author, only list what would happen."""
    from app.services.recording.compare import as_typed
    from app.services.recording.undo import plan_reversal, reverse

    with opened(db) as database:
        if author:
            say(reverse(database, which, author, redo=again))
            return
        with database.reading() as connection:
            reversal = plan_reversal(connection, which, again)
            effects = reversal.effects(connection)
    say(f"Change {reversal.change.id}: {reversal.outcome(done=False)}.")
    rows = [
        {
            "effect": effect,
            "kind": entry.kind.name,
            "name": entry.owner,
            "values": as_typed(entry.facts),
        }
        for effect, (_, entries) in zip(("goes", "comes back"), effects, strict=True)
        for entry in entries
    ]
    _print_records(rows, fmt)


class Named(StrEnum):
    sample = "sample"
    material = "material"


def rename(
    what: Named,
    old: str,
    new: str,
    merge: Annotated[
        bool, typer.Option("--merge", help="NEW exists, and the two are one.")
    ] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Rename a sample or a material, or merge it into another. Files may keep the old name."""
    from app.services.recording import renaming

    with opened(db) as database:
        say(renaming.rename(database, what.value, old, new, author_of(by, reason), merge=merge))


def mappings(
    changed: Annotated[
        list[str] | None,
        typer.Argument(metavar="HEADER=COLUMN...", help='Mappings to keep; "HEADER=" forgets one.'),
    ] = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List or change the remembered mappings of headers to columns."""
    from app.services.recording.mappings import change_mappings, parse_mappings
    from app.store.mappings import remembered

    with opened(db, create=bool(changed)) as database:
        if changed:
            say(change_mappings(database, parse_mappings(changed), author_of(by, None)))
        with database.reading() as connection:
            known = remembered(connection)
    print_rows([{"header": header, "read_as": column} for header, column in known.items()], fmt)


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

    with opened(db) as database:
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
    from app.store import lists

    with opened(db) as database, database.reading() as connection:
        if sample is None:
            print_rows([_logged(row) for row in lists.changes(connection, 1, last).items], fmt)
        else:
            _print_records(audit_trail.sample_trail(connection, sample), fmt)


def _logged(change: dict[str, Any]) -> dict[str, Any]:
    names, more = change["subjects"], change["more_subjects"]
    return {
        "change": change["id"],
        **{name: change[name] for name in ("made_at", "made_by", "action", "file_name", "reason")},
        "concerns": ", ".join(names) + (f" and {more:,} more" if more else ""),
        "undoes": change["undoes"],
        "undone": change["undone"],
    }


def _print_records(rows: Rows, fmt: Format) -> None:
    if fmt is not Format.json:
        rows = [
            {**row, "values": ", ".join(" ".join(fact) for fact in row["values"].items())}
            for row in rows
        ]
    print_rows(rows, fmt)
