"""`ashcast latest` and `ashcast predict`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.ash.index_classes import CLASS_COLUMNS
from app.cli import table_options as table
from app.cli.options import (
    DEFAULT_DB,
    DbOption,
    MaterialsOption,
    ModelsOption,
    QuantitiesOption,
    filter_of,
    opened,
    opened_or_empty,
    settings_of,
)
from app.cli.output import Format, FormatOption, Rows, print_rows, say
from app.vocabulary import RATIO_COLUMNS

_TG_CURVES = ("tg_pct", "dtg_pct_min", "synergy_pct_min")
_SHOWN = (
    "material", "sample", "quantity", "temperature_c", "value", "low", "high", "unit",
    "atmosphere", "heating_rate_c_min", "method", "model_version", "predicted_at",
    "warning", "note",
)  # fmt: skip


def latest(
    material: MaterialsOption = None,
    model: ModelsOption = None,
    quantity: QuantitiesOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Print the predictions that the plant is served now."""
    from app.store import prediction_queries

    with opened(db) as database, database.reading() as connection:
        rows = prediction_queries.latest(connection, filter_of(material, model, quantity))
    if not rows:
        say("There are no such predictions yet. ashcast status says what each model needs.")
    print_predictions(rows, fmt, whole=bool(quantity))


def predict(
    file: Annotated[Path, typer.Argument(help="A table of compositions or recipes.")],
    version: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="Ask this version, not the live ones.")
    ] = None,
    model: ModelsOption = None,
    quantity: QuantitiesOption = None,
    atmosphere: table.AtmosphereOption = None,
    heating_rate: Annotated[
        float | None, typer.Option(metavar="°C/MIN", help="Predict burning at this rate.")
    ] = None,
    mappings: table.MapOption = None,
    encoding: table.EncodingOption = None,
    date_order: table.DateOrderOption = None,
    decimal: table.DecimalOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Predict for a table of compositions or recipes. Stores no measurement."""
    from app.files import read_limited
    from app.intake.tables.options import TableOptions
    from app.intake.tables.read import read_table
    from app.intake.worker import within_caps
    from app.services.predicting.from_table import predict_table
    from app.services.predicting.predictor import read_predictor
    from app.services.recording.intent import unused_headers
    from app.services.recording.mappings import parse_mappings, with_remembered

    only, content = filter_of(None, model, quantity), read_limited(file)
    options = TableOptions(
        encoding=encoding,
        mapping=parse_mappings(mappings or ()),
        date_order=date_order,
        decimal=decimal,
        atmosphere=atmosphere,
        for_prediction=True,
    )
    with opened_or_empty(db) as database:
        settings = settings_of(database)
        with database.reading() as connection:
            options = with_remembered(
                connection, replace(options, time_zone=settings.time_zone.key), content
            )
        read = within_caps(file.name, [content], read_table, file.name, content, options)
        predictor = read_predictor(database, settings, version)
        predictor.models = tuple(
            name for name in predictor.models if name in (only.models or [name])
        )
        rows = predict_table(predictor, read, file.name, heating_rate)
    unused = unused_headers(read.columns)
    for remark in [*([f"Not used: {unused}."] if unused else []), *read.notices]:
        say(str(remark))
    wanted = [row for row in rows if not quantity or row["quantity"] in quantity]
    print_predictions(wanted, fmt, whole=bool(quantity))


def print_predictions(rows: Rows, fmt: Format, *, whole: bool = False) -> None:
    """Print predictions. A table leaves out the TG curves unless `whole`."""
    from app.store.views import PREDICTION_COLUMNS

    if fmt is not Format.table:
        print_rows(rows, fmt, PREDICTION_COLUMNS)
        return
    shown = [row for row in rows if whole or row["quantity"] not in _TG_CURVES]
    by_conversion = ("conversion",) if any(row["conversion"] for row in shown) else ()
    print_rows(shown, fmt, (*_SHOWN[:4], *by_conversion, *_SHOWN[4:]))
    _print_ratios([row for row in shown if row["quantity"] == "ft_c"])
    if len(shown) < len(rows):
        say("The TG and DTG curves are left out: use --quantity, or --format csv or json.")


def _print_ratios(rows: Rows) -> None:
    """Print the plain ratios side by side, and then each index that applies, with its class."""
    if rated := [row for row in rows if row["base_acid_ratio"]]:
        print()
        plain = (ratio for ratio in RATIO_COLUMNS if ratio not in CLASS_COLUMNS)
        print_rows(rated, Format.table, ("material", "sample", *plain))
    if indices := [
        {"material": row["material"], "index": index, "value": row[index], "class": row[column]}
        for row in rows
        for index, column in CLASS_COLUMNS.items()
        if row[index] is not None
    ]:
        print()
        print_rows(indices, Format.table)
