"""The `ashcast` command."""

import gc
import io
import keyword
import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Annotated

import typer

from app.cli.commands import COMMANDS
from app.cli.output import say
from app.store.errors import explain

_MODULES = (
    dict.fromkeys(("demo", "run", "serve"), "jobs.commands") | {"report": "jobs.reports"} | COMMANDS
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ashcast {version('ashcast')}")
        raise typer.Exit


def ashcast(
    db: Annotated[
        str | None, typer.Option(metavar="URL", help="The database. Default: ASHCAST_DB.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release.")
    ] = False,
) -> None:
    """Predicts when ash melts, whether slag flows and how a blend burns."""
    if db:
        os.environ["ASHCAST_DB"] = db  # Where each command's own --db option looks.


@cache
def _program(only: str | None) -> Callable[..., object]:
    """Return the program with one command, or with all, which take 0.06 s to set up."""
    # Plain help: drawing it with Rich would double the time to answer.
    app = typer.Typer(
        callback=ashcast,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [only] if only else _MODULES:
        command = getattr(import_module(_MODULES[name]), name + "_" * keyword.iskeyword(name))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return typer.main.get_command(app)


def main() -> None:
    """Run the command line, and exit."""
    # The matrices are small and folds run in processes, so more threads only wait on each other.
    # One thread also gives the same numbers on every machine's core count.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Loading the libraries makes so many objects that collecting them would take a third longer.
    gc.set_threshold(500_000, 20, 20)
    # Windows would write a pipe in a code page that lacks most names and units.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    code = execute(sys.argv[1:])
    gc.freeze()  # Python would search the libraries for garbage again as it exits.
    sys.exit(code)


def execute(arguments: list[str]) -> int:
    """Run a command, and return its exit code."""
    word = next(iter(arguments[2:] if arguments[:1] == ["--db"] else arguments), None)
    try:
        _program(word if word in _MODULES else None)(arguments, prog_name="ashcast")
    except SystemExit as ended:
        return int(ended.code or 0)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        say(message)
    return 1
