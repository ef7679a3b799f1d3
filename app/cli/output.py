"""Data to standard output, in the format asked for; messages to standard error."""

import csv
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.intake.formats.spreadsheet_text import as_spreadsheet_text
from app.readable import readable

if TYPE_CHECKING:
    from app.learning.method import Progress

Rows = Sequence[Mapping[str, Any]]
_SENTENCE_COLUMNS = ("warning", "note")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the data.")]


def say(message: str) -> None:
    """Print a message for a person, on standard error."""
    print(_printable(message), file=sys.stderr, flush=True)


def print_json(data: object) -> None:
    """Print data as JSON, with times in ISO 8601."""
    print(json.dumps(data, default=datetime.isoformat, allow_nan=False))


def print_rows(
    rows: Rows, fmt: Format, columns: Sequence[str] | None = None, title: str = "", note: str = ""
) -> None:
    """Print rows. Without `columns`, those of the first row."""
    columns = list(columns or (rows[0] if rows else ()))
    if fmt is Format.json:
        print_json([{column: row.get(column) for column in columns} for row in rows])
    elif fmt is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)
    elif rows or note:
        lines = _table(rows, columns) if rows else ()
        print(_printable("\n".join([*filter(None, [title]), *lines, *filter(None, [note])])))


def _csv_cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return as_spreadsheet_text(value) if isinstance(value, str) else value


def _table(rows: Rows, columns: list[str]) -> Iterator[str]:
    """Aligned columns that never cut a number, with each long sentence given once, below."""
    footnotes: dict[str, int] = {}

    def cell(column: str, value: Any) -> str:
        if value and column in _SENTENCE_COLUMNS:
            return f"[{footnotes.setdefault(value, len(footnotes) + 1)}]"
        return " ".join(readable(value).split())

    shown = [c for c in columns if any(row.get(c) not in (None, "") for row in rows)]
    lines = [shown, *([cell(column, row.get(column)) for column in shown] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(type(row.get(column)) in (int, float) for row in rows) for column in shown]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        yield "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip()
    if footnotes:
        yield ""
        yield from (f"[{number}] {sentence}" for sentence, number in footnotes.items())


_CONTROL_CHARACTERS = {code: "?" for code in (*range(32), *range(127, 160)) if code != ord("\n")}


def _printable(text: str) -> str:
    """Users' text cannot drive the terminal."""
    return text.translate(_CONTROL_CHARACTERS)


@contextmanager
def progress_bar(*, announce: bool = True) -> Iterator["Progress"]:
    """Show a bar on a terminal; elsewhere, with `announce`, a line as each task starts."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        bar, shown = bars.add_task("", visible=False), [""]

        def show(task: str, done: int, total: int) -> None:
            if announce and not console.is_terminal and task != shown[0]:
                say(f"{task}...")
            shown[0] = task
            bars.update(bar, description=task, completed=done, total=total, visible=done < total)

        yield show
