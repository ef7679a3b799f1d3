"""`ashcast alarms` and `ashcast acknowledge`."""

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
from app.cli.output import Format, FormatOption, print_rows, say

_IN_A_TABLE = ("alarm", "level", "subject", "opened_at", "closed_at", "acknowledged_by", "message")


def alarms(
    closed_too: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False,
    most: MostOption = 100,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List the open alarms."""
    from app.services.alarms.sending import delivery_notices
    from app.services.alarms.updating import update_alarms
    from app.store.alarms import newest_alarms, open_alarms
    from app.store.views import alarm_history

    with opened(db, create=False) as database:
        update_alarms(database)
        with database.reading() as connection:
            rows = newest_alarms(connection, most) if closed_too else open_alarms(connection)
            notices = delivery_notices(connection)
    print_rows(rows, fmt, _IN_A_TABLE if fmt is Format.table else alarm_history.c.keys())
    for line in [*map(str, notices), *([] if rows else ["No alarm is open."])]:
        say(line)


def acknowledge(
    alarm: Annotated[int, typer.Argument(help="Its number, from ashcast alarms.")],
    reason: ReasonOption = None,
    by: ByOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Acknowledge an alarm, with who and why.

    If a measurement raised it, that measurement no longer stands against the prediction.
    """
    from app.services.alarms import acknowledging
    from app.settings import load_settings

    with opened(db, create=False) as database:
        if dry_run:
            effect = acknowledging.effect_of(database, load_settings(), alarm)
            say(str(effect.notices) if effect.is_possible else f"Alarm {alarm} needs no answer.")
        else:
            author = author_of(by, reason)
            say(str(acknowledging.acknowledge(database, load_settings(), alarm, author)))
