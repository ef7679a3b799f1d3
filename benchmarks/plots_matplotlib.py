"""Draws a scene with Matplotlib, in the looks of several plotting programs."""

import io
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from PIL import Image

from benchmarks.plots_scenes import Line, Scene, YAxis, pick

_FONTS = ("DejaVu Sans", "DejaVu Serif", "STIXGeneral", "DejaVu Sans Mono")
_OFFICE_FONTS = ("Liberation Sans", "Liberation Sans", "Liberation Serif", "Liberation Sans Narrow")
_OPEN = {"axes.spines.top": False, "axes.spines.right": False}
_INWARD = {"xtick.direction": "in", "ytick.direction": "in"}
_MINOR = {"xtick.minor.visible": True, "ytick.minor.visible": True}
_LOOKS: dict[str, list[Any]] = {
    "default": [],
    "grid": [{"axes.grid": True}],
    "dashed-grid": [{"axes.grid": True, "grid.linestyle": "--", "grid.alpha": 0.6}],
    "origin": [_MINOR, {"axes.linewidth": 1.5, "font.weight": "bold", "legend.fancybox": False}],
    "journal": [_INWARD, _MINOR, {"xtick.top": True, "legend.frameon": False}],
    "matlab": [_INWARD, {"axes.formatter.limits": (-2, 4), "axes.formatter.use_mathtext": True}],
    "open": [_OPEN, {"legend.frameon": False, "axes.formatter.limits": (-2, 4)}],
    "ggplot": ["ggplot"],
    "whitegrid": ["seaborn-v0_8-whitegrid"],
    "darkgrid": ["seaborn-v0_8-darkgrid"],
    "r": [{"xtick.major.size": 6, "ytick.major.size": 6, "legend.edgecolor": "black"}],
}


def fonts() -> tuple[str, ...]:
    return (*_FONTS, *(font for font in _OFFICE_FONTS if font in get_font_names()))


def draw(scene: Scene, rng: np.random.Generator) -> tuple[Image.Image, list[float]]:
    """The picture, and the span of each y axis."""
    look = pick(rng, list(_LOOKS), (5, 2, 2, 4, 3, 2, 2, 1, 1, 1, 1))
    scene.tags.append(look)
    settings = {
        "font.family": pick(rng, fonts()),
        "font.size": rng.uniform(9, 14),
        "lines.linewidth": rng.uniform(0.9, 2.4),
        "axes.xmargin": pick(rng, (0.05, 0.0)),
    }
    with matplotlib.style.context([*_LOOKS[look], settings]):
        width, height = rng.uniform(5.5, 8), rng.uniform(4, 5.5)
        shape = pick(rng, ((2, 1), (1, 2))) if len(scene.panels) > 1 else (1, 1)
        figure = Figure((width * shape[1] ** 0.8, height * shape[0] ** 0.7), layout="constrained")
        shared = shape[0] > 1 and rng.random() < 0.5
        frames = figure.subplots(*shape, sharex=shared, squeeze=False).ravel()
        spans = []
        for frame, axes in zip(frames, scene.panels, strict=True):
            spans += _draw_panel(frame, axes, look, rng)
            if not shared or frame is frames[-1]:
                frame.set_xlabel(scene.x_title)
        if rng.random() < 0.25:
            frames[0].set_title(pick(rng, ("Simulated TGA run", "Run 12, simulated", "(a)")))
        png = io.BytesIO()
        dpi = pick(rng, (72, 100, 150, 200, 300), (1, 4, 3, 1, 1))
        figure.savefig(png, dpi=dpi, transparent=look == "default" and rng.random() < 0.3)
    return Image.open(png), spans


def _draw_panel(frame: Axes, axes: list[YAxis], look: str, rng: np.random.Generator) -> list[float]:
    frames = [frame, *(frame.twinx() for _ in axes[1:])]
    coded = len(axes) > 1 and len(axes[0].lines) == 1 and rng.random() < 0.55
    every = pick(rng, (int(rng.integers(14, 40)), 6), (4, 1))
    marker = {"markevery": every, "markersize": rng.uniform(3.5, 6.5 if every > 6 else 4.5)}
    hollow = {"markerfacecolor": "white"} if rng.random() < 0.35 else {}
    scatter, banded = every == 6 and rng.random() < 0.5, rng.random() < 0.06
    handles = []
    for ax, axis in zip(frames, axes, strict=True):
        for line in axis.lines:
            style = {"color": line.colour, "linestyle": line.style, "marker": line.marker}
            if scatter and line.marker:
                style["linestyle"] = "none"
            if banded:
                spread = 0.02 * np.ptp(line.y) * np.hanning(len(line.y))
                ax.fill_between(
                    line.x, line.y - spread, line.y + spread, fc=line.colour, alpha=0.25
                )
            drawn = ax.plot(line.x, line.y, label=line.label, **style, **marker, **hollow)
            handles += drawn if line.label else []
        ax.set_ylabel(axis.title)
        if axis.kind == "TG" and axis.lines[0].y[0] == 100 and rng.random() < 0.3:
            ax.set_ylim(0, pick(rng, (100, 105, 110)))
        if coded:
            ax.yaxis.label.set_color(axis.lines[0].colour)
            ax.tick_params(axis="y", colors=axis.lines[0].colour)
        if look == "r":
            ax.locator_params(axis="y", nbins=5)
            for label in ax.get_yticklabels():
                label.set(rotation=90, verticalalignment="center")
    for ax in frames[1:]:
        ax.grid(False)
        ax.spines["right"].set_visible(True)
    if len(frames) > 2:
        frames[2].spines["right"].set_position(("outward", 62))
    if rng.random() < 0.3:
        _annotate(frame, axes[0], rng)
    elif axes[0].kind == "TG" and len(axes[0].lines) == 1 and rng.random() < 0.45:
        _evaluate(frame, axes[0].lines[0], rng)
    if handles:
        outside = {"loc": "upper left", "bbox_to_anchor": (1.02, 1)}
        place: dict[str, Any] = outside if len(axes) == 1 and rng.random() < 0.12 else {}
        if len(axes) > 1:
            place = {"loc": "center right"}
        if rng.random() < 0.1:
            place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.08), "ncols": 3}
        elif rng.random() < 0.1:
            place["title"] = "Sample"
        frames[-1].legend(handles=handles, fontsize=pick(rng, ("small", "medium")), **place)
    return [float(np.ptp(ax.get_ylim())) for ax in frames]


def _annotate(frame: Axes, axis: YAxis, rng: np.random.Generator) -> None:
    line = axis.lines[0]
    at = int(np.abs(np.gradient(line.y) if axis.kind == "TG" else line.y).argmax())
    guide = {"color": pick(rng, ("gray", "black", "red")), "linewidth": 0.8}
    if rng.random() < 0.5:
        frame.axvline(line.x[at], linestyle=pick(rng, ("--", ":")), **guide)
    if rng.random() < 0.4:
        frame.axhline(line.y[-1] if axis.kind == "TG" else 0, linestyle="--", **guide)
    if rng.random() < 0.2:
        frame.axvspan(line.x[150], line.x[300], color="orange", alpha=0.12, linewidth=0)
    if rng.random() < 0.7:
        frame.annotate(
            f"Peak {line.x[at]:.1f}",
            (line.x[at], line.y[at]),
            (35, 25 if line.y[at] < line.y.mean() else -20),
            textcoords="offset points",
            arrowprops={"arrowstyle": "->"},
        )


def _evaluate(frame: Axes, line: Line, rng: np.random.Generator) -> None:
    """What an analyser's software adds: a step's height, or the tangents that give its onset."""
    colour = pick(rng, (line.colour, "black"))
    pen = {"color": colour, "linewidth": 0.7, "scalex": False, "scaley": False}
    slopes = np.gradient(line.y, line.x)
    at = int(np.abs(slopes).argmax())
    first, last = max(at - 110, 0), min(at + 110, len(line.x) - 1)
    if rng.random() < 0.5:
        frame.plot(line.x[[first, last, last]], line.y[[first, first, last]], **pen)
        note, spot = f" {line.y[last] - line.y[first]:.2f}", (line.x[last], line.y[at])
    else:
        onset = line.x[at] + (line.y[first] - line.y[at]) / slopes[at]
        frame.plot([line.x[first], onset, line.x[at]], line.y[[first, first, at]], **pen)
        note, spot = f"  Onset: {onset:.1f}", (onset, line.y[first])
    frame.plot(line.x[[first, last]], line.y[[first, last]], "+", color=colour)
    frame.text(*spot, note, color=colour, fontsize="small")
