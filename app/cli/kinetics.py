"""`ashcast kinetics`."""

from collections.abc import Mapping
from itertools import groupby
from typing import Annotated, Any

import typer

from app.cli.options import DEFAULT_DB, DbOption, QuantitiesOption, filter_of, opened, settings_of
from app.cli.output import Format, FormatOption, Rows, print_rows, say
from app.cli.plan import GasOption
from app.cli.predictions import print_predictions
from app.errors import RefusedError
from app.notices import notices_in

_BY_STAGE = (
    "method", "stage", "temperature_c", "heating_rate_c_min", "value", "low", "high", "r_squared",
)  # fmt: skip


def kinetics(
    material: Annotated[str, typer.Argument(help="A fuel or a blend.")],
    heating_rate: Annotated[
        float | None, typer.Option(metavar="°C/MIN", help="Predict the burning at this rate.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(metavar="°C", help="Give the time to burn out when held here.")
    ] = None,
    gas: GasOption = None,
    quantity: QuantitiesOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Print a material's activation energies, or how it burns at any rate or temperature."""
    from app.services.predicting.kinetics import COLUMNS, kinetics_of, rows_at_rate
    from app.services.predicting.predictor import read_predictor

    if heating_rate is not None and temperature is not None:
        raise RefusedError("Give --heating-rate or --temperature, and not both.")
    if quantity and heating_rate is None:
        raise RefusedError("--quantity chooses among the rows of --heating-rate.")
    filter_of(None, None, quantity)
    with opened(db) as database:
        predictor = read_predictor(database, settings_of(database)).about([material])
        if heating_rate is not None:
            rows = rows_at_rate(predictor, material, heating_rate, gas)
            wanted = [row for row in rows if not quantity or row["quantity"] in quantity]
            print_predictions(wanted, fmt, whole=bool(quantity))
            return
        found = kinetics_of(predictor, material, gas)
    tables = [k.energy_rows() if temperature is None else k.held_rows(temperature) for k in found]
    if fmt is not Format.table:
        print_rows([row for rows in tables for row in rows], fmt, COLUMNS)
        return
    for each, rows in zip(found, tables, strict=True):
        rates = ", ".join(f"{rate:g}" for rate in each.analysis.rates_c_min)
        print(f"{material} in {each.gas.gas_name}, at {rates} °C/min")
        if each.samples:
            print(f"Samples: {', '.join(each.samples)}")
        if temperature is None:
            _print_energies(rows)
        else:
            title = f"\nMinutes to each conversion at {temperature:g} °C; the last is burnout"
            print_rows(rows, fmt, ("conversion", "value", "low", "high"), title=title)
        for warning in dict.fromkeys(str(n) for row in rows for n in notices_in(row["warning"])):
            say(warning)
        print()


def _with_interval(row: Mapping[str, Any]) -> str | None:
    return row["value"] and f"{row['value']:.0f} ({row['low']:.0f}–{row['high']:.0f})"


def _print_energies(rows: Rows) -> None:
    """A column for each method that goes by conversion, and a row for each peak or stage."""
    by_conversion = sorted((r for r in rows if not r["stage"]), key=lambda row: row["conversion"])
    wide = []
    for conversion, group in groupby(by_conversion, lambda row: row["conversion"]):
        same = list(group)
        cells = {row["method"]: _with_interval(row) for row in same}
        wide.append({"conversion": conversion, "temperature_c": same[0]["temperature_c"], **cells})
    if wide:
        print_rows(wide, Format.table, title="\nActivation energy in kJ/mol, with its 90% interval")
    if by_stage := [row for row in rows if row["stage"]]:
        print_rows(by_stage, Format.table, _BY_STAGE, title="\nBy stage, in kJ/mol")
