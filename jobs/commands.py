"""`ashcast run`, `serve` and `demo`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened

InboxOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Import the files dropped here. Default: ASHCAST_INBOX."),
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def run(
    contest: Annotated[
        bool, typer.Option("--contest", help="Hold every model's contest now.")
    ] = False,
    inbox: InboxOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Run the jobs that are due, once, and exit. Exits with 1 if one fails."""
    from app.settings import load_settings
    from jobs.once import run_once

    settings = load_settings(inbox=inbox)
    with opened(db, create=True) as database:
        raise typer.Exit(0 if run_once(database, settings, contest=contest) else 1)


def serve(
    port: PortOption = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs accounts.")] = "127.0.0.1",
    inbox: InboxOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Run the scheduler, the inbox and the web pages, until stopped."""
    from app.settings import load_settings
    from jobs.service import run_service

    settings = load_settings(inbox=inbox)
    with opened(db, create=True) as database:
        run_service(database, settings, host, port)


def demo(
    pages: Annotated[bool, typer.Option("--serve", help="Then serve the pages on it.")] = False,
    port: PortOption = 8000,
) -> None:
    """Tell a plant's story on simulated measurements, in a database of its own."""
    from contextlib import closing

    from jobs.demo.story import SETTINGS, new_demo_database, tell_story

    with closing(new_demo_database(Path.cwd())) as database:
        tell_story(database)
        if pages:
            from jobs.service import run_service

            run_service(database, SETTINGS, "127.0.0.1", port)
