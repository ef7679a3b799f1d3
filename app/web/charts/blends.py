"""Predictions across recipes: a sweep between two materials, and a map of three."""

from collections.abc import Iterator
from itertools import cycle, groupby

import numpy as np

from app.services.planning.liquidus_map import LiquidusMap
from app.services.planning.region import Cell, Region
from app.services.planning.result import Plan, TradeOff
from app.store.prediction_queries import Row
from app.viscosity.quantities import first_solid
from app.web.charts.figure import COLOURS, INK, Chart, Trace, band, line, numbers, points, text
from app.web.charts.material import conditions_of
from app.web.display.labels import GROUP_TITLES, for_page, label
from app.web.display.warnings import remarks_along

_SYMBOLS = ("circle", "square", "diamond", "triangle-up")
_HEAT = [[0, "#5ab0e0"], [0.3, "#dff0f5"], [0.6, "#fbd98a"], [1, "#e0703c"]]
_SCALE_C, _LEAST_NAMED_SHARE = 600.0, 0.04
_ZONES = {
    "Limits hold": "#009e73",
    "Limits hold, but outside the data": "#9fdcc6",
    "A limit breaks": "#f0b9a3",
    "Outside the shares allowed": "#e3e7ea",
}


def sweep_charts(rows: list[Row], now_pct: float) -> Iterator[Chart]:
    """Yield a chart for each quantity of a sweep that has numbers."""

    def title(row: Row) -> str:
        if row["quantity"] == "liquidus_c":
            return "Liquidus and first solid"
        return GROUP_TITLES[row["model"]] + (f" in {conditions_of(row)}" if row["gas"] else "")

    for name, group in groupby((row for row in rows if row["unit"] == "°C"), title):
        own = list(group)
        chart = Chart(name, f"Share of {own[0]['material']}, %", "Temperature, °C")
        for (quantity, curve), colour in zip(
            groupby(own, lambda row: row["quantity"]), COLOURS, strict=False
        ):
            x, value, low, high = zip(
                *((r["share_pct"], r["value"], r["low"], r["high"]) for r in curve), strict=True
            )
            grouped = {"legendgroup": quantity}
            chart.data.append(band(x, low, high, colour) | grouped | {"showlegend": False})
            chart.data.append(line(label(quantity), x, value, colour) | grouped)
        if own[0]["quantity"] == "liquidus_c":
            chart.data += _first_solids(own)
        marker = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": now_pct, "x1": now_pct}
        chart.layout["shapes"] = [marker | {"line": {"color": INK, "width": 1, "dash": "dot"}}]
        chart.x = {"range": [0, 100]}
        chart.caption = "Bands are 90% intervals. The dotted line is this recipe."
        chart.warnings = remarks_along(own)
        if any(row["value"] is not None for row in own):
            yield chart


def _first_solids(rows: list[Row]) -> Iterator[Trace]:
    solids = dict.fromkeys(first_solid(row["note"]) for row in rows if row["value"] is not None)
    for solid, colour, symbol in zip(solids, cycle(COLOURS[1:]), cycle(_SYMBOLS)):
        own = [row for row in rows if first_solid(row["note"]) == solid]
        x, y = ([row[name] for row in own] for name in ("share_pct", "value"))
        yield points(solid, x, y, colour, symbol=symbol, size=9)


def liquidus_chart(found: LiquidusMap, shares_pct: dict[str, float]) -> Chart:
    """Return the map, with each first solid named amid its field, and a star on one recipe."""
    shares = [tuple(each) for each in found.shares_pct.round(1).tolist()]
    said = [
        [f"Liquidus {at_c:.0f} °C", text(solid)]
        for at_c, solid in zip(found.liquidus_c, found.first_solid, strict=True)
    ]
    # The valleys matter most, so a refractory corner must not take up the whole scale.
    coldest_c = float(found.liquidus_c.min())
    scale = {"cmin": coldest_c, "cmax": min(float(found.liquidus_c.max()), coldest_c + _SCALE_C)}
    scale_bar = {"title": {"text": "°C"}, "thickness": 12, "len": 0.7}
    colours = {"color": numbers(found.liquidus_c), "colorscale": _HEAT, "colorbar": scale_bar}
    marker = colours | scale | {"symbol": "hexagon", "size": 17}
    field = _ternary("Liquidus", found.materials, shares, said)
    solids, counts = np.unique(found.first_solid, return_counts=True)
    named = solids[counts >= _LEAST_NAMED_SHARE * len(shares)]
    middles = [tuple(np.median(found.shares_pct[found.first_solid == s], axis=0)) for s in named]
    names = _ternary("First solids", found.materials, middles, [[]] * len(named))
    names |= {"mode": "text", "text": [text(s) for s in named], "hoverinfo": "skip"}
    traces = [field | {"marker": marker}, names | {"textfont": {"color": INK, "size": 11}}]
    chart = _triangle("Liquidus map", found.materials, "This recipe", shares_pct)
    chart.data[:0] = [trace | {"showlegend": False} for trace in traces]
    chart.caption = "Each corner is one material alone. The names are the solids that form first."
    return chart


def region_chart(region: Region, plan: Plan) -> Chart:
    """Return the triangle of recipes by whether the limits hold, with a star on the plan."""
    starred = "Best recipe" if plan.feasible else "Nearest recipe"
    chart = _triangle("Where the limits hold", region.materials, starred, plan.shares_pct)
    broken = {cell.breaks for cell in region.cells}
    worded = {own: [text(f"Breaks: {for_page(each)}") for each in own] for own in broken}
    for zone, colour in _ZONES.items():
        if cells := [cell for cell in region.cells if _zone(cell) == zone]:
            shares, said = [c.shares_pct for c in cells], [worded[c.breaks] for c in cells]
            marker = {"color": colour, "symbol": "hexagon", "size": 11}
            trace = _ternary(zone, region.materials, shares, said) | {"marker": marker}
            chart.data.insert(-1, trace)
    chart.caption = f"Each corner is one material alone. At {plan.confidence:g}% confidence."
    return chart


def _triangle(
    title: str, materials: tuple[str, ...], starred: str, shares_pct: dict[str, float]
) -> Chart:
    star = _ternary(starred, materials, [tuple(shares_pct[name] for name in materials)], [[]])
    marker = {"color": INK, "symbol": "star", "size": 18, "line": {"color": "#fff", "width": 1}}
    chart = Chart(title, "", "", [star | {"marker": marker}])
    axes = {
        f"{corner}axis": {"title": {"text": text(name[:30])}, "ticksuffix": "%", "dtick": 20}
        for corner, name in zip("abc", materials, strict=True)
    }
    chart.layout = {"ternary": {"sum": 100, **axes}, "height": 500}
    chart.layout["margin"] = {"l": 70, "r": 70, "t": 50, "b": 50}
    chart.layout["legend"] = {"orientation": "h", "y": -0.14, "yanchor": "top"}
    return chart


def _zone(cell: Cell) -> str:
    holds, beyond_data, breaks, not_allowed = _ZONES
    if cell.feasible:
        return beyond_data if cell.outside_data else holds
    return breaks if cell.within_bounds else not_allowed


def _ternary(
    name: str, materials: tuple[str, ...], shares: list[tuple[float, ...]], said: list[list[str]]
) -> Trace:
    names = [text(material) for material in materials]
    hover = [
        "<br>".join([*(f"{pct:g}% {n}" for pct, n in zip(own, names, strict=True)), *lines])
        for own, lines in zip(shares, said, strict=True)
    ]
    corners = {corner: numbers(own[n] for own in shares) for n, corner in enumerate("abc")}
    plain = {"type": "scatterternary", "mode": "markers", "hoverinfo": "text", "cliponaxis": False}
    return plain | corners | {"name": name, "text": hover}


def trade_off_chart(trade_off: TradeOff, aim: str) -> Chart:
    """Draw the best value of the aim against one limit's bound."""
    chart = Chart(
        f"Trade-off: {for_page(trade_off.limit)}", f"Bound, {trade_off.unit}".strip(", "), aim
    )
    curve = line(aim, trade_off.bounds, trade_off.objective_values, COLOURS[0])
    chart.data.append(curve | {"mode": "lines+markers"})
    chart.caption = (
        "The other limits stay as they are. A gap is a bound at which no recipe was found."
    )
    return chart
