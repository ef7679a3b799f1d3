"""How well the models did, and what they lean on."""

from collections.abc import Mapping, Sequence

from app.readable import counted
from app.store.prediction_queries import Row
from app.thermal.methods.correction_curves import CorrectionCurve
from app.web.charts.figure import (
    COLOURS,
    FAINT,
    LOGARITHMIC,
    Chart,
    labelled,
    line,
    numbers,
    points,
    text,
    with_interval,
)
from app.web.display.labels import label, unit_of

_MOST_BARS = 40


def parity_chart(checks: list[Row], quantity: str) -> Chart:
    """Return predicted against measured values."""
    unit = unit_of(quantity)
    chart = Chart("Predicted against measured", f"Measured, {unit}", f"Predicted, {unit}")
    values = [check[name] for check in checks for name in ("measured", "value")]
    ends = [min(values), max(values)]
    if is_sparse := len(checks) <= _MOST_BARS:
        ends = [
            min(*values, *(c["low"] for c in checks)),
            max(*values, *(c["high"] for c in checks)),
        ]
    chart.data.append(line("", ends, ends, FAINT, width=1, dash="dash") | {"showlegend": False})
    for covered, name, colour in ((True, "Inside", COLOURS[0]), (False, "Outside", COLOURS[3])):
        own = [check for check in checks if bool(check["covered"]) == covered]
        marks = ["triangle-right-open" if check["over_range"] else "circle" for check in own]
        x, y = ([check[column] for check in own] for column in ("measured", "value"))
        trace = points(f"{name} its interval", x, y, colour, symbol=marks, opacity=0.7)
        if is_sparse:
            trace = with_interval(trace, [c["low"] for c in own], [c["high"] for c in own])
        chart.data.append(labelled(trace, (check["measured_sample"] for check in own)))
    if quantity == "viscosity_pa_s":
        chart.x = chart.y = LOGARITHMIC
    chart.caption = (
        f"The newest {counted(len(checks), 'check')}. Each was predicted before it was measured."
    )
    return chart


def record_charts(periods: list[Row], period: str) -> list[Chart]:
    """Draw the track record of one quantity."""
    x, counts = [row["period"] for row in periods], [f"{row['n']:,} checks" for row in periods]
    axis = {"type": "category", "nticks": 8}
    errors = Chart("Error over time", period.capitalize(), f"Error, {periods[0]['unit']}", x=axis)
    errors.y, errors.caption = {"rangemode": "tozero"}, "Bias is predicted minus measured."
    coverage = Chart("Coverage over time", period.capitalize(), "Inside the interval, %", x=axis)
    coverage.y = {"range": [-4, 104]}
    coverage.rule(90, "aim: 90%")
    for chart, column, name, colour in (
        (errors, "mean_absolute_error", "Mean absolute error", COLOURS[0]),
        (errors, "bias", "Bias", COLOURS[2]),
        (coverage, "coverage_pct", "Coverage", COLOURS[1]),
    ):
        trace = points(name, x, (row[column] for row in periods), colour)
        chart.data.append(labelled(trace | {"mode": "lines+markers"}, counts))
    return [errors, coverage]


def ranking_chart(title: str, shares: Mapping[str, float], caption: str) -> Chart:
    """Return the inputs as bars, by their share of the effect."""
    ranked = sorted(shares.items(), key=lambda item: item[1])
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": numbers(100 * share for _, share in ranked),
        "y": [text(label(oxide)) for oxide, _ in ranked],
        "marker": {"color": COLOURS[0]},
        "hovertemplate": "%{y}: %{x:.1f}%<extra></extra>",
    }
    return Chart(title, "Share of the effect, %", "", [bars], caption, y={"showgrid": False})


def correction_chart(scope: str, curves: Sequence[CorrectionCurve]) -> Chart:
    """Return the correction curves of a set of fuels."""
    chart = Chart(f"Correction curves: {scope}", "Temperature, °C", "G(T), %/min")
    for number, curve in enumerate(curves):
        name = f"{curve.added} in {curve.base}, {curve.shares}"
        colour = COLOURS[number % len(COLOURS)]
        chart.data.append(line(name, numbers(curve.temperature_c), curve.g_pct_min, colour))
    chart.caption = (
        "Added to the linear mix's DTG. Above zero, the blend burns faster than its parts."
    )
    chart.layout["showlegend"] = True
    return chart
