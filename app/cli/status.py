"""`ashcast status`, the plant's limits that it watches, and the labs' scales."""

from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, ByOption, DbOption, ReasonOption, author_of, opened
from app.cli.output import Format, FormatOption, print_rows, say
from app.errors import RefusedError


def status(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """Check models, jobs and limits.

    Exits with 3 if a limit may break, and with 4 if one breaks, a job fails or predictions are
    stale.
    """
    from app.services.reports import status as health

    with opened(db) as database, database.reading() as connection:
        findings = health.status(connection)
    print_rows([vars(finding) for finding in findings], fmt)
    raise typer.Exit(health.EXIT_CODES[findings[0].level])


def limit(
    material: Annotated[str | None, typer.Argument(help="Without one, list all limits.")] = None,
    limits: Annotated[
        list[str] | None, typer.Argument(metavar="LIMIT...", help='Such as "ft_c<=1300".')
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop its other limits.")] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Set or list the plant's limits on a material's predictions."""
    from app.services.limits.limit import Limit
    from app.services.limits.standing import limits_in_force, set_limits
    from app.store.lookup import material_id

    if clear and material is None:
        raise RefusedError("Name the material whose limits to clear.")
    with opened(db) as database:
        if material is not None and (limits or clear):
            parsed = [Limit.parse(text) for text in limits or ()]
            from app.services.training.refit import check_limits_now
            from app.settings import load_settings

            models = set_limits(database, material, parsed, author_of(by, reason), clear=clear)
            check_limits_now(database, models, load_settings())
        with database.reading() as connection:
            if material is not None:
                material_id(connection, material)
            rows = [
                {"material": name, "limit": str(each)}
                for name, own in limits_in_force(connection).items()
                for each in own.values()
                if material in (None, name)
            ]
    print_rows(rows, fmt, ("material", "limit"))


def labs(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """Show how much higher each lab reads the melting points than the reference lab."""
    from app.services.predicting.predictor import read_predictor
    from app.services.reports.labs import LAB_COLUMNS, lab_offsets
    from app.settings import load_settings

    with opened(db) as database:
        rows = lab_offsets(read_predictor(database, load_settings()))
    if not rows:
        say(
            "The live melting method has learned no lab's offset. It needs tests with ash analyses."
        )
    print_rows(rows, fmt, LAB_COLUMNS)
