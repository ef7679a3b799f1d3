"""A material's trend and burning, with what was measured beside what is predicted."""

from collections.abc import Iterator, Sequence

from app.intake.records import TgRun
from app.readable import readable
from app.services.lab.tg_lots import Conditions
from app.services.lab.timeline import as_date
from app.services.limits.limit import Limit
from app.services.reports.measurements import MeasuredRun
from app.store.prediction_queries import Row
from app.store.schema.measurements import OVER_RANGE
from app.thermal.curves import smoothed_tg
from app.vocabulary import MELTING_POINTS
from app.web.charts.figure import (
    COLOURS,
    INK,
    LIMIT_COLOUR,
    Chart,
    Trace,
    band,
    labelled,
    line,
    numbers,
    points,
    text,
    with_interval,
)
from app.web.display.labels import label, limit_in_words, unit_of

TEMPERATURE_TITLE = "Temperature, °C"
_MOST_TICKS, _LABEL_C = 6, 20
MEASURED_COLOURS = (INK, *COLOURS[1:])


def trend_chart(tests: list[Row], rows: list[Row], limits: Sequence[Limit]) -> Chart | None:
    """Draw the trend by sample, not by date: that is the series forecast."""
    forecasts = {row["quantity"]: row for row in rows if row["model"] == "trend"}
    if not tests:
        return None
    atmosphere = next(iter(forecasts.values()), tests[-1])["atmosphere"]
    shown = [test for test in tests if test["atmosphere"] == atmosphere] or tests
    samples = {test["sample"]: as_date(test["sampled_at"]) for test in shown}
    place = {sample: number for number, sample in enumerate(samples, 1)}
    chart = Chart("Melting points, sample by sample", "Samples, oldest first", TEMPERATURE_TITLE)
    following = len(place) + max(1, len(place) // 12)
    for number, (point, colour) in enumerate(zip(MELTING_POINTS, COLOURS, strict=False)):
        read = [test for test in shown if test[point] is not None]
        marks = ["triangle-up-open" if test[OVER_RANGE[point]] else "circle" for test in read]
        x, y = [place[test["sample"]] for test in read], [test[point] for test in read]
        trace = points(label(point), x, y, colour, symbol=marks, size=7 if len(x) < 60 else 4)
        trace |= {"mode": "lines+markers", "line": {"width": 1}, "legendgroup": point}
        chart.data.append(labelled(trace, (test["sample"] for test in read)))
        if (row := forecasts.get(f"next_{point}")) and row["value"] is not None:
            name = label(row["quantity"])
            aside = following * (1 + (number - 1.5) / 80)  # So that the intervals do not overlap.
            trace = points(name, [aside], [row["value"]], colour, symbol="diamond", size=10)
            trace |= {"legendgroup": point, "showlegend": False, "hoverinfo": "y+name"}
            chart.data.append(with_interval(trace, [row["low"]], [row["high"]]))
    step = -(-len(place) // _MOST_TICKS)
    named = list(samples.items())[: max(1, len(place) - step // 2) : step]
    ticks = {place[sample]: readable(date)[:10] or text(sample[:14]) for sample, date in named}
    chart.caption = f"Measured in {atmosphere} atmosphere."
    if len(shown) < len(tests):
        chart.caption += " Tests in other atmospheres are left out."
    if any(row["value"] is not None for row in forecasts.values()):
        ticks[following] = "next"
        chart.caption += " Diamonds forecast the next sample, with their 90% intervals."
    if any(test[over] for test in shown for over in OVER_RANGE.values()):
        chart.caption += " A triangle is a point above the furnace's range."
    chart.x = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False}
    chart.x["zeroline"] = False
    for limit in limits:
        if limit.quantity.removeprefix("next_") in MELTING_POINTS:
            chart.rule(limit.bound, limit_in_words(limit), LIMIT_COLOUR)
    # Room for the label above each line.
    room_c = [shape["y0"] + _LABEL_C for shape in chart.layout.get("shapes", ())]
    chart.y = {"autorangeoptions": {"include": room_c}} if room_c else {}
    return chart


def burning_charts(rows: list[Row], runs: Sequence[MeasuredRun] = ()) -> Iterator[Chart]:
    """Yield the charts of how a material burns, with its measured runs."""
    burning = [row for row in rows if row["model"] == "dtg" and row["heating_rate_c_min"]]
    for under in sorted({*map(conditions_of, burning), *(run.conditions for run in runs)}):
        own = [row for row in burning if conditions_of(row) == under]
        for quantity, title in (("tg_pct", "TG"), ("dtg_pct_min", "DTG")):
            y_title = f"{label(quantity)}, {unit_of(quantity)}"
            chart = Chart(
                f"{title} in {under}", TEMPERATURE_TITLE, y_title, predicted_curve(own, quantity)
            )
            alike = (run for run in runs if run.conditions == under)
            for run, colour in zip(alike, MEASURED_COLOURS, strict=False):
                x, y = numbers(run.temperature_c), getattr(run, quantity)
                chart.data.append(line(f"Measured: {run.sample}", x, y, colour, dash="dot"))
            if chart.data:
                yield chart


def run_chart(run: TgRun) -> Chart:
    """Draw a run that is about to be stored."""
    grid_c, tg_pct = smoothed_tg(run.ramp)
    under = Conditions(run.atmosphere, run.gas, round(run.ramp.heating_rate_c_min, 1))
    measured = line("Measured", numbers(grid_c), tg_pct, INK)
    return Chart(f"TG in {under}", TEMPERATURE_TITLE, "Mass, %", [measured])


def conditions_of(row: Row) -> Conditions:
    """Return the conditions of a prediction."""
    return Conditions(row["atmosphere"], row["gas"], row["heating_rate_c_min"])


def predicted_curve(rows: list[Row], quantity: str) -> list[Trace]:
    """Return a curve's band and its line; nothing if it has no number."""
    curve = [
        row for row in rows if row["quantity"] == quantity and row["temperature_c"] is not None
    ]
    if all(row["value"] is None for row in curve):
        return []
    x, value, low, high = (
        [row[name] for row in curve] for name in ("temperature_c", "value", "low", "high")
    )
    return [band(x, low, high, COLOURS[0]), line("Predicted", x, value, COLOURS[0])]
