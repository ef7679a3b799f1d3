"""`ashcast backup`, `restore` and `move`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened
from app.cli.output import say


def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder. Default: this folder.")
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy the database to one SQLite file, while the service runs."""
    from datetime import UTC, datetime

    from app.files import unused_path
    from app.services.admin.backups import back_up

    if file is None or file.is_dir():
        file = unused_path((file or Path()) / f"ashcast-{datetime.now(UTC):%Y%m%d-%H%M%S}.db")
    with opened(db, create=False) as database:
        back_up(database, file)
    say(f"Backed up to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace what the database holds, after saving it.")
    ] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Fill the database from a backup, while the service runs."""
    from app.services.admin import backups

    with opened(db) as database:
        saved = backups.restore(database, file, replace=replace)
    say(f"Restored {file}." + (f" What the database held before is in {saved}." if saved else ""))


def move(
    target: Annotated[str, typer.Argument(metavar="URL", help="An empty database.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy the database with all its history to another, such as PostgreSQL."""
    from app.services.admin import backups

    with opened(db, create=False) as database, opened(target) as new:
        rows = backups.move(database, new)
    say(f"Copied {rows:,} rows. The old database is unchanged: point ASHCAST_DB at the new one.")
