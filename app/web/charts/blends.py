"""Predictions across recipes: a sweep between two materials, and a map of three."""

from collections.abc import Iterator
from itertools import groupby

from app.services.planning.region import Cell, Region
from app.services.planning.result import Plan
from app.store.prediction_queries import Row
from app.web.charts.figure import COLOURS, INK, Chart, Trace, band, line, numbers, text
from app.web.charts.material import conditions_of
from app.web.display.labels import GROUP_TITLES, in_words, label
from app.web.display.warnings import remarks_along

_ZONES = {
    "Limits hold": "#009e73",
    "Limits hold, but outside the data": "#9fdcc6",
    "A limit breaks": "#f0b9a3",
    "Outside the shares allowed": "#e3e7ea",
}


def sweep_charts(rows: list[Row], now_pct: float) -> Iterator[Chart]:
    def title(row: Row) -> str:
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
        marker = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": now_pct, "x1": now_pct}
        chart.layout["shapes"] = [marker | {"line": {"color": INK, "width": 1, "dash": "dot"}}]
        chart.x = {"range": [0, 100]}
        chart.caption = "Bands are 90% intervals. The dotted line is this recipe."
        chart.warnings = remarks_along(own)
        if any(row["value"] is not None for row in own):
            yield chart


def region_chart(region: Region, plan: Plan) -> Chart:
    chart = Chart("Where the limits hold", "", "")
    for zone, colour in _ZONES.items():
        if cells := [cell for cell in region.cells if _zone(cell) == zone]:
            shares = [cell.shares_pct for cell in cells]
            trace = _ternary(zone, region, shares, [cell.breaks for cell in cells])
            chart.data.append(
                trace | {"marker": {"color": colour, "symbol": "hexagon", "size": 11}}
            )
    chosen = tuple(plan.shares_pct[name] for name in region.materials)
    star = _ternary("Best recipe" if plan.feasible else "Nearest recipe", region, [chosen], [()])
    outline = {"color": "#fff", "width": 1}
    chart.data.append(
        star | {"marker": {"color": INK, "symbol": "star", "size": 18, "line": outline}}
    )
    axes = {
        f"{corner}axis": {"title": {"text": text(name[:30])}, "ticksuffix": "%", "dtick": 20}
        for corner, name in zip("abc", region.materials, strict=True)
    }
    chart.layout = {"ternary": {"sum": 100, **axes}, "height": 500}
    chart.layout["margin"] = {"l": 50, "r": 50, "t": 50, "b": 50}
    chart.layout["legend"] = {"orientation": "h", "y": -0.14, "yanchor": "top"}
    chart.caption = f"Each corner is one material alone. At {plan.confidence:g}% confidence."
    return chart


def _zone(cell: Cell) -> str:
    holds, beyond_data, breaks, not_allowed = _ZONES
    if cell.feasible:
        return beyond_data if cell.outside_data else holds
    return breaks if cell.within_bounds else not_allowed


def _ternary(
    name: str, region: Region, shares: list[tuple[float, ...]], broken: list[tuple[str, ...]]
) -> Trace:
    names = [text(material) for material in region.materials]
    worded = {
        limits: [text(f"Breaks: {in_words(each)}") for each in limits] for limits in set(broken)
    }
    hover = [
        "<br>".join(
            [*(f"{pct:g}% {n}" for pct, n in zip(own, names, strict=True)), *worded[limits]]
        )
        for own, limits in zip(shares, broken, strict=True)
    ]
    corners = dict(zip("abc", map(numbers, zip(*shares, strict=True)), strict=True))
    plain = {"type": "scatterternary", "mode": "markers", "hoverinfo": "text", "cliponaxis": False}
    return plain | corners | {"name": name, "text": hover}
