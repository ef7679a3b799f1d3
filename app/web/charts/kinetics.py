"""Activation energy against conversion, and the curves of all heating rates with the fit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.kinetics.isoconversional import METHODS, PUBLISHED
from app.services.predicting.kinetics import Kinetics
from app.store.prediction_queries import Row
from app.thermal.curves import dtg
from app.web.charts.figure import COLOURS, INK, Chart, band, line, numbers, points, with_interval

METHOD_NAMES = {
    "friedman": "Friedman",
    "kas": "KAS",
    "flynn_wall_ozawa": "Flynn-Wall-Ozawa",
    "vyazovkin": "Vyazovkin",
    "advanced_vyazovkin": "Vyazovkin, advanced",
    "kissinger": "Kissinger",
    "coats_redfern": "Coats-Redfern",
}


def energy_chart(kinetics: Kinetics, rows: list[Row]) -> Chart:
    """Draw each method's energies, with the interval of the published one."""
    title = f"Activation energy in {kinetics.gas.gas_name}"
    chart = Chart(title, "Conversion", "kJ/mol", x={"range": [0, 1]}, y={"rangemode": "tozero"})
    for method, colour in zip(reversed(METHODS), COLOURS, strict=False):
        if own := [row for row in rows if row["method"] == method]:
            x, y, low, high = ([r[n] for r in own] for n in ("conversion", "value", "low", "high"))
            chart.data += [band(x, low, high, colour)] if method == PUBLISHED else []
            chart.data.append(line(METHOD_NAMES[method], x, y, colour))
    if own := [row for row in rows if row["stage"] and row["value"]]:
        x, y, low, high = ([r[n] for r in own] for n in ("conversion", "value", "low", "high"))
        peaks = points(METHOD_NAMES[own[0]["method"]], x, y, INK, symbol="diamond", size=9)
        chart.data.append(with_interval(peaks, low, high))
    return chart


def rate_charts(kinetics: Kinetics, predicted: list[Row]) -> Iterator[Chart]:
    """Draw the mean curve of each rate, beside what the other rates predict for it."""
    series = kinetics.analysis.series
    rates, x = series.rates_c_min, numbers(series.grid_c)
    tested = kinetics.is_measured and len(rates) > 2
    fits = [
        replace(series, rates_c_min=np.delete(rates, n), tg_pct=np.delete(series.tg_pct, n, 0))
        .at(rate)
        .tg_pct
        for n, rate in enumerate(rates if tested else ())
    ]
    for quantity, title, y_title in (
        ("tg_pct", "TG", "Mass, %"),
        ("dtg_pct_min", "DTG", "Loss, %/min"),
    ):
        chart = Chart(f"{title} in {kinetics.gas.gas_name}", "Temperature, °C", y_title)
        for n, rate in enumerate(rates):
            curves = np.array([series.tg_pct[n], *fits[n : n + 1]])
            measured, *fit = curves if quantity == "tg_pct" else dtg(curves, rate)
            name, colour = f"{rate:g} °C/min", COLOURS[n % len(COLOURS)]
            chart.data.append(line(name, x, measured, colour) | {"legendgroup": name})
            hidden = {"legendgroup": name, "showlegend": False}
            chart.data += [line(f"Fit, {name}", x, y, colour, dash="dot") | hidden for y in fit]
        if own := [
            row for row in predicted if row["quantity"] == quantity and row["value"] is not None
        ]:
            at, y, low, high = (
                [r[n] for r in own] for n in ("temperature_c", "value", "low", "high")
            )
            name = f"Predicted at {own[0]['heating_rate_c_min']:g} °C/min"
            chart.data += [band(at, low, high, INK), line(name, at, y, INK)]
        if tested:
            chart.caption = "Each dotted curve is the fit to the other rates, without that run."
        elif not kinetics.is_measured:
            chart.caption = "These curves are predicted from the blend's fuels."
        yield chart
