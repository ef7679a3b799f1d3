"""Fill the demo's database, run its jobs, and show what the plant is told."""

import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from textwrap import fill

from app.cli.output import Format, print_rows, progress_bar, say
from app.errors import RefusedError
from app.files import unused_path
from app.readable import counted
from app.services.limits.limit import Limit
from app.services.limits.standing import set_limits
from app.services.recording.files import import_file
from app.services.recording.intent import Intent
from app.settings import Settings
from app.store import history, prediction_queries
from app.store.database import Database
from app.store.log import Author
from app.store.record_kinds import KINDS
from jobs.demo.deliveries import LINE, NEW_FUEL_BLEND, Delivery, first_campaign, next_day
from jobs.demo.simulation import SimulatedLab
from jobs.due import request_nightly_contests
from jobs.supervisor import run_due
from jobs.worker import Result

# Nothing comes from the environment, so the user's inbox is never read.
SETTINGS = Settings.model_construct(workers=1)

_AUTHOR = Author("demo")
_SHOWN = {
    "BL3": ("liquidus_c", "critical_c", "tap_c"),
    "BL4": ("it_c", "ft_c", "tap_c"),
    "BL6": ("ft_c", "t25_c", "tap_c"),
    LINE: ("next_ft_c",),
    NEW_FUEL_BLEND: ("ignition_c", "peak_c", "burnout_c"),
}


def new_demo_database(folder: Path) -> Database:
    """Make the demo's database. An earlier one is replaced, unless a person stored data in it."""
    path = folder / "ashcast-demo.db"
    if path.exists() and _is_untouched_demo(path):
        path.unlink()
    return Database(str(unused_path(path)))


def _is_untouched_demo(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as connection:
            authors = connection.execute(
                "SELECT made_by FROM changes UNION SELECT name FROM users"
                " UNION SELECT made_by FROM live_log WHERE made_by <> 'ashcast'"
            ).fetchall()
    except sqlite3.DatabaseError:
        return False
    # The last connection to close removes this file, so it is there only while one is open.
    return authors == [(_AUTHOR.name,)] and not path.with_name(f"{path.name}-wal").exists()


def tell_story(database: Database) -> None:
    """Run the demo on a new database, and print what happens."""
    lab, today = SimulatedLab(seed=1), datetime.now(UTC).date()
    _tell(
        "A plant melts fly ash with sewage sludge ash, and burns sludge with coal. Its raw"
        " materials and recipes are those of the papers. Every other measurement is SIMULATED."
    )
    _tell("1. The lab records its first campaign, and the jobs run.")
    _record(database, first_campaign(lab, today))
    for blend in ("BL4", "BL6"):
        set_limits(database, blend, [Limit.parse("ft_c<=1280")], _AUTHOR)
    request_nightly_contests(database, SETTINGS)
    _run_jobs(database)
    _show_predictions(database)
    _tell(
        "2. A new day: the fly ash has more lime, line 1 was sampled again, and the lab measured"
        f" the viscosity of BL6 and the burning of {NEW_FUEL_BLEND}."
    )
    _record(database, next_day(lab, today))
    _run_jobs(database)
    _show_predictions(database)
    _tell("3. Every version stays on record, with all that it predicted. The last to go live:")
    with database.reading() as connection:
        print_rows(history.live_periods(connection, (), None, 6)[::-1], Format.table)
    name = database.path and database.path.name
    print(f'\nTry next:  ashcast serve --db "{name}"     (pages at http://127.0.0.1:8000)')
    print(f'           ashcast history --contests --db "{name}"', flush=True)


def _tell(text: str) -> None:
    print(f"\n{fill(text, 100)}\n", flush=True)


def _record(database: Database, delivery: Delivery) -> None:
    added: Counter[str] = Counter()
    for upload, options in delivery:
        added += import_file(database, upload, options, Intent(_AUTHOR)).added
    say(
        f"Stored {', '.join(counted(n, KINDS[k].noun, KINDS[k].plural) for k, n in added.items())}."
    )


def _run_jobs(database: Database) -> None:
    def report(job: str, result: Result) -> None:
        if result.status == "failed":
            raise RefusedError(f"The job {job} failed: {result.outcome}")
        if result.outcome != "nothing new":
            say(f"{job}: {result.outcome}")

    with progress_bar(announce=False) as progress:
        run_due(database, SETTINGS, progress=progress, report=report)


def _show_predictions(database: Database) -> None:
    with database.reading() as connection:
        rows = prediction_queries.latest(connection, prediction_queries.Filter(list(_SHOWN)))
    columns = ("material", "quantity", "value", "low", "high", "unit", "method", "model_version")
    print_rows(
        [row for row in rows if row["quantity"] in _SHOWN[row["material"]]],
        Format.table,
        (*columns, "warning"),
        title="\nSome of latest_predictions, with their 90% intervals:",
    )
