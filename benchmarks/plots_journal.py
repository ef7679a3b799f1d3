"""Simulates figures as journals print them: mostly black, told apart by markers or dashes."""

import io
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.plots_matplotlib import fonts
from benchmarks.plots_scenes import Scene, YAxis, make_scene, pick

_DASHES = ((6, 3), (1, 2), (6, 2, 1, 2), (6, 2, 1, 2, 1, 2), (3, 2), (11, 3))
"""In line widths. Origin calls them dash, dot, dash dot, dash dot dot and short dash."""
_COLOURS = ("#000000", "#ff0000", "#0000ff", "#008000", "#ff00ff")
Look = dict[str, Any]


def journal_scene(rng: np.random.Generator) -> Scene:
    """Return a scene of two to five named specimens, tagged with its layout and look."""
    while True:
        scene = make_scene(rng)
        if len(scene.panels[0][0].lines) > 1:
            look = pick(rng, ("markers", "dashes", "colours"), (45, 38, 17))
            return replace(scene, tags=[scene.tags[0], look, scene.tags[2]])


def draw(scene: Scene, rng: np.random.Generator) -> tuple[Image.Image, list[float]]:
    """Return the picture, and the span of each y axis."""
    direction = pick(rng, ("in", "out"))
    settings = {
        "font.family": pick(rng, fonts()),
        "font.size": rng.uniform(10, 14),
        "font.weight": pick(rng, ("normal", "bold"), (3, 1)),
        "axes.linewidth": rng.uniform(0.8, 1.6),
        "axes.xmargin": pick(rng, (0.04, 0.0)),
        "legend.fancybox": False,
        "legend.framealpha": 1,
        "legend.edgecolor": "black",
        "legend.frameon": rng.random() < 0.5,
        "legend.handlelength": rng.uniform(2.2, 3.6),
        "legend.labelspacing": rng.uniform(0.2, 0.6),
        "legend.handletextpad": rng.uniform(0.3, 0.8),
    }
    for axis in ("xtick", "ytick"):
        settings |= {f"{axis}.direction": direction, f"{axis}.minor.visible": True}
    looks = _looks(scene, rng)
    with matplotlib.style.context(settings):
        shape = pick(rng, ((2, 1), (1, 2)), (1, 2)) if len(scene.panels) > 1 else (1, 1)
        size = rng.uniform(5.5, 7) * shape[1] ** 0.85, rng.uniform(4.2, 5.2) * shape[0] ** 0.8
        figure = Figure(size, layout="constrained")
        spans = []
        frames = figure.subplots(*shape, squeeze=False).ravel()
        for letter, frame, axes in zip("ab", frames, scene.panels, strict=False):
            frame.set_xlabel(scene.x_title)
            spans += _draw_panel(frame, axes, looks, scene.tags, rng)
            if len(frames) > 1:
                frame.text(0.03, 0.5, f"({letter})", transform=frame.transAxes)
        png = io.BytesIO()
        figure.savefig(png, dpi=pick(rng, (100, 125, 160, 220), (3, 3, 2, 1)))
    return Image.open(png).convert("RGB"), spans


def _looks(scene: Scene, rng: np.random.Generator) -> list[Look]:
    if scene.tags[1] == "colours":
        return [{"color": colour, "linewidth": 1.4} for colour in _COLOURS]
    if scene.tags[1] == "dashes":
        pen = {"color": "black", "linewidth": rng.uniform(0.9, 2)}
        order = rng.permutation(len(_DASHES)) if rng.random() < 0.5 else range(4)
        return [pen, *(pen | {"dashes": _DASHES[i]} for i in order)]
    shapes = list(pick(rng, ("so^vD", "os^Dx", "sso^^", "o^s*+", "D<o>s")))
    fill = pick(rng, ("filled", "hollow", "mixed"))
    hollow = pick(rng, ("white", "none"))
    every = int(pick(rng, (5, 9, 14, 22, 35), (1, 2, 3, 3, 2)))
    line = "none" if every < 15 and rng.random() < 0.25 else "solid"
    staggered, width = rng.random() < 0.5, rng.uniform(0.6, 1.3)
    size = rng.uniform(4, 7)
    scene.tags.append(f"{fill}-{every}-{line}")
    looks = []
    for i, shape in enumerate(shapes):
        first = shapes.index(shape)  # A shape's second use has the other fill.
        is_hollow = (fill == "hollow" or (fill == "mixed" and first % 2 == 1)) != (first < i)
        looks.append(
            {"color": "black", "linewidth": width, "linestyle": line, "marker": shape}
            | {"markersize": size, "markerfacecolor": hollow if is_hollow else "black"}
            | {"markevery": (int(rng.integers(every)) * staggered, every), "markeredgewidth": 0.9}
        )
    return looks


def _draw_panel(
    frame: Axes, axes: list[YAxis], looks: list[Look], tags: list[str], rng: np.random.Generator
) -> list[float]:
    frames = [frame, *(frame.twinx() for _ in axes[1:])]
    for ax, axis in zip(frames, axes, strict=True):
        for line, look in zip(axis.lines, looks, strict=False):
            ax.plot(line.x, line.y, **look)
        ax.set_ylabel(axis.title)
    lines = axes[0].lines
    labels = [(line.label or f"S{i + 1}").removesuffix(" TG") for i, line in enumerate(lines)]
    place: dict[str, Any] = {"loc": "center right"} if len(axes) > 1 else {}
    if rng.random() < 0.1:
        tags.append("legend-on-frame")
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3, "frameon": False}
        place |= {"borderaxespad": 0, "borderpad": 0}
    elif len(axes) == 1 and axes[0].kind == "TG" and lines[0].y[0] > lines[0].y[-1]:
        if rng.random() < 0.3 and min(line.y[250] for line in lines) > np.mean(frame.get_ylim()):
            tags.append("inset")
            place = {"loc": "upper right"}
            _draw_inset(frame, axes[0], looks)
    elif rng.random() < 0.15:
        place["borderaxespad"] = 0
    frames[-1].legend(frame.lines, labels, fontsize="small", **place)
    return [float(np.ptp(ax.get_ylim())) for ax in frames]


def _draw_inset(frame: Axes, axis: YAxis, looks: list[Look]) -> None:
    inset = frame.inset_axes((0.09, 0.1, 0.2, 0.27))
    inset.tick_params(labelsize="x-small")
    for line, look in zip(axis.lines, looks, strict=False):
        inset.plot(line.x[30:200], line.y[30:200], **look)
