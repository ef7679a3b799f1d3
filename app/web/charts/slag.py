"""A slag's viscosity and solids against temperature, with the window in which it can be tapped."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from app.curves import read_curve
from app.store.prediction_queries import Row
from app.viscosity.quantities import LEVELS_PA_S
from app.web.charts.figure import (
    COLOURS,
    FAINT,
    INK,
    LOGARITHMIC,
    Chart,
    labelled,
    line,
    points,
)
from app.web.charts.material import MEASURED_COLOURS, TEMPERATURE_TITLE, predicted_curve

# In log10 Pa·s. An interval that reaches to the solid slag would squeeze all else flat.
_THINNEST, _STIFFEST = -1.0, 4.0


def slag_charts(rows: list[Row], measured: Sequence[Row] = ()) -> Iterator[Chart]:
    """Yield the chart of the viscosity, and that of the solids, as far as there are numbers."""
    known = {r["quantity"]: r for r in rows if r["value"] is not None and not r["temperature_c"]}
    along_c = [r["temperature_c"] for r in rows if r["quantity"] == "viscosity_pa_s"]
    along_c = [at_c for at_c in (*along_c, *(p["temperature_c"] for p in measured)) if at_c]
    for chart in (_viscosity_chart(rows, known, measured), _solids_chart(rows, known)):
        if chart.data:
            _mark_window(chart, known, min(along_c), max(along_c))
            yield chart


def _viscosity_chart(rows: list[Row], known: dict[str, Row], measured: Sequence[Row]) -> Chart:
    chart = Chart("Slag viscosity", TEMPERATURE_TITLE, "Viscosity, Pa·s")
    crossings = {known[q]["value"]: pa_s for q, pa_s in reversed(LEVELS_PA_S.items()) if q in known}
    slag, liquid = (predicted_curve(rows, q) for q in ("viscosity_pa_s", "liquid_viscosity_pa_s"))
    if liquid and "liquidus_c" in known:
        x, y, at_c = liquid[-1]["x"], liquid[-1]["y"], known["liquidus_c"]["value"]
        bend = float(read_curve(np.array(x), np.array(y), at_c, logarithmic=True))
        slag = _through(slag, {at_c: bend} | crossings)
        slag.append(line("If nothing crystallised", x, y, FAINT, dash="dot", width=1.5))
    chart.data = slag
    by_sample = groupby(measured, lambda point: point["sample"])
    for (sample, group), colour in zip(by_sample, MEASURED_COLOURS, strict=False):
        own = list(group)
        x, y = ([point[name] for point in own] for name in ("temperature_c", "viscosity_pa_s"))
        trace = points(f"Measured: {sample}", x, y, colour)
        chart.data.append(labelled(trace, (f"{point['atmosphere']} atmosphere" for point in own)))
    for viscosity_pa_s in LEVELS_PA_S.values():
        chart.rule(viscosity_pa_s, f"{viscosity_pa_s:g} Pa·s")
    chart.y = LOGARITHMIC | {"range": [_THINNEST, _STIFFEST]}
    if tap := known.get("tap_c"):
        chart.caption = f"Tap from {tap['value']:.0f} °C. {tap['note']}"
    if any(r["quantity"] == "viscosity_pa_s" and r["value"] is None for r in rows) and liquid:
        chart.caption += " Where the curve ends, the slag does not flow."
    return chart


def _solids_chart(rows: list[Row], known: dict[str, Row]) -> Chart:
    chart = Chart("Solids", TEMPERATURE_TITLE, "Solid, % by mass", y={"range": [-2, 102]})
    if liquidus := known.get("liquidus_c"):
        chart.data = _through(predicted_curve(rows, "solid_pct"), {liquidus["value"]: 0})
        chart.caption = f"The liquidus is {liquidus['value']:.0f} °C. {liquidus['note']}"
    return chart


def _through(traces: list[dict], more: dict[float, float]) -> list[dict]:
    """Return a band and its line, with points between the stored ones where the line bends."""
    if not traces:
        return []
    band, curve = traces
    inside = {at_c: y for at_c, y in more.items() if curve["x"][0] < at_c < curve["x"][-1]}
    x, y = zip(
        *sorted((dict(zip(curve["x"], curve["y"], strict=True)) | inside).items()), strict=True
    )
    return [band, line(curve["name"], x, y, COLOURS[0])]


def _mark_window(chart: Chart, known: dict[str, Row], coldest_c: float, hottest_c: float) -> None:
    """Shade from the tapping temperature to T2.5, as far as the chart goes."""
    chart.x = {"range": [coldest_c - 10, hottest_c + 10]}
    if "tap_c" not in known or (tap_c := known["tap_c"]["value"]) > hottest_c:
        return
    end_c = min(known["t2_5_c"]["value"], hottest_c) if "t2_5_c" in known else hottest_c
    upright = {"yref": "paper", "y0": 0, "y1": 1, "x0": tap_c}
    edge = {"type": "line", "x1": tap_c, "line": {"color": COLOURS[1], "width": 1.5}}
    shapes = [upright | edge]
    if end_c > tap_c:
        words = {
            "text": "Tapping window",
            "textposition": "top center",
            "font": {"color": INK, "size": 11},
        }
        fill = {"fillcolor": f"{COLOURS[1]}22", "line": {"width": 0}, "layer": "below"}
        shapes.append(upright | fill | {"type": "rect", "x1": end_c, "label": words})
    chart.layout.setdefault("shapes", []).extend(shapes)
