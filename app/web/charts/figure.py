"""The parts that all charts are made of."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

Trace = dict[str, Any]
Numbers = Iterable[float | None]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#56b4e9")
LOGARITHMIC = {"type": "log", "dtick": 1, "tickformat": "~g"}
INK, FAINT, LIMIT_COLOUR = "#1d2a33", "#6b7a85", "#b3261e"


@dataclass
class Chart:
    title: str
    x_title: str
    y_title: str
    data: list[Trace] = field(default_factory=list)
    caption: str = ""
    warnings: list[str] = field(default_factory=list)
    x: dict[str, Any] = field(default_factory=dict)
    y: dict[str, Any] = field(default_factory=dict)
    layout: dict[str, Any] = field(default_factory=dict)

    def figure(self) -> dict[str, Any]:
        """Return the chart as Plotly takes it."""
        axes = {
            name: {"title": {"text": text(title)}, **own}
            for name, title, own in (
                ("xaxis", self.x_title, self.x),
                ("yaxis", self.y_title, self.y),
            )
        }
        return {"data": self.data, "layout": axes | self.layout}

    def rule(self, y: float, words: str, colour: str = FAINT) -> None:
        """Draw a labelled line across the chart."""
        shape = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
        stroke = {"color": colour, "width": 1, "dash": "dash"}
        said = {"text": text(words), "textposition": "end", "font": {"color": colour, "size": 11}}
        self.layout.setdefault("shapes", []).append(shape | {"line": stroke, "label": said})


def text(words: object) -> str:
    """Plotly reads tags and %{fields} in every label, and knows no &quot;."""
    return html.escape(str(words), quote=False).replace("%{", "%&#123;")


def numbers(values: Numbers) -> list[float | None]:
    """JSON has no NaN, and a gap breaks the line."""
    return [float(f"{v:.6g}") if v is not None and math.isfinite(v) else None for v in values]


def line(name: str, x: Sequence[Any], y: Numbers, colour: str, **style: Any) -> Trace:
    """Return a trace drawn as a line."""
    return _trace(name, x, y, "lines") | {"line": {"color": colour, "width": 2, **style}}


def points(name: str, x: Sequence[Any], y: Numbers, colour: str, **style: Any) -> Trace:
    """Return a trace drawn as markers."""
    return _trace(name, x, y, "markers") | {"marker": {"color": colour, "size": 7, **style}}


def band(x: Sequence[Any], low: Numbers, high: Numbers, colour: str) -> Trace:
    """Closed anew round each stretch that has numbers, so that a gap stays a gap."""
    stretches: list[list[tuple[Any, float, float]]] = [[]]
    for at, bottom, top in zip(x, numbers(low), numbers(high), strict=True):
        if bottom is None or top is None:
            stretches.append([])
        else:
            stretches[-1].append((at, bottom, top))
    outline = [
        corner
        for own in filter(None, stretches)
        for corner in (
            *((a, b) for a, b, _ in own),
            *((a, t) for a, _, t in own[::-1]),
            (None, None),
        )
    ]
    return _trace("90% interval", [a for a, _ in outline], [b for _, b in outline], "none") | {
        "fill": "toself",
        "fillcolor": f"{colour}2e",
        "hoverinfo": "skip",
    }


def with_interval(trace: Trace, low: Sequence[float], high: Sequence[float]) -> Trace:
    """Return the trace with error bars."""
    above = [top - y for y, top in zip(trace["y"], high, strict=True)]
    below = [y - bottom for y, bottom in zip(trace["y"], low, strict=True)]
    bars = {"array": numbers(above), "arrayminus": numbers(below), "thickness": 1.2}
    return trace | {"error_y": bars | {"color": trace["marker"]["color"]}}


def labelled(trace: Trace, names: Iterable[object]) -> Trace:
    """Return what shows beside each point under the pointer."""
    return trace | {"text": [text(name) for name in names], "hoverinfo": "text+x+y+name"}


def _trace(name: str, x: Sequence[Any], y: Numbers, mode: str) -> Trace:
    return {"type": "scatter", "mode": mode, "name": text(name), "x": list(x), "y": numbers(y)}
