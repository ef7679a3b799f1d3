"""`ashcast backup`, `restore` and `move`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened
from app.cli.output import say


def backup(
    target: Annotated[
        str, typer.Argument(help="A new file such as monday.db, or a folder, which is created.")
    ] = ".",
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy the database to one SQLite file and check it, while the service runs."""
    from app.services.admin.backups import back_up, name_in, recorded_failure

    file = Path(target)
    with opened(db) as database:
        if file.is_dir() or not file.suffix or target.endswith(("/", os.sep)):
            with recorded_failure(database):
                file = name_in(file)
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
    from app.store.backup import damage_in
    from app.store.engines import parse_url, sqlite_path

    # The backup is checked first, so that a wrong one creates no database.
    with backups.opened_backup(file) as source:
        if replace and (path := sqlite_path(parse_url(db))) and path.exists() and damage_in(path):
            kept = backups.restore_over_damage(path, source)
            say(f"Restored {file}. The damaged database is in {kept}. Restart ashcast if it runs.")
            return
        with opened(db, create=True) as database:
            saved = backups.restore(database, source, replace=replace)
    say(f"Restored {file}." + (f" What the database held before is in {saved}." if saved else ""))


def move(
    target: Annotated[str, typer.Argument(metavar="URL", help="An empty database.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy the database with all its history to another, such as PostgreSQL."""
    from app.services.admin import backups

    with opened(db) as database, opened(target, create=True) as new:
        rows = backups.move(database, new)
    say(f"Copied {rows:,} rows. The old database is unchanged: point ASHCAST_DB at the new one.")
