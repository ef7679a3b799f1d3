"""Draws real TG runs in the manner of Origin, and as small as a journal's web page does."""

import io
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoMinorLocator, MaxNLocator
from PIL import Image
from scipy.ndimage import gaussian_filter1d

from app.arrays import Floats
from benchmarks.plots_scenes import Line, Scene, YAxis, pick
from tests.support.tg_blends import real_run

_DPI = 240
_DASHES = ((), (6, 3), (1, 2), (6, 2, 1, 2), (6, 2, 1, 2, 1, 2))
_COLOURS = ("#000000", "#ff0000", "#0000ff", "#008080", "#ff00ff")
_SERIES: tuple[dict[float, str], ...] = (
    *(
        {rate: f"rates/wood_imt_{gas}_{int(rate):03}_r1" for rate in (2.5, 5, 10, 20)}
        for gas in ("n2", "o2-20")
    ),
    *(
        {rate: f"mixture_{gas}/{name}_{rate:02}" for rate in (5, 10, 15, 20)}
        for gas, name in (("n2", "both"), ("o2", "both"), ("o2", "tbbpa"))
    ),
)
_FUELS = ("cellulose_r1", "dig_r1", "wood_umet_r1", "wood_uq_r1")


@dataclass(frozen=True)
class _Pen:
    line: dict[str, Any]
    symbol: dict[str, Any]
    """Empty for a plain line."""
    every: int
    gap: float
    """From a symbol's centre to the line on either side, in symbol sizes."""


@cache
def _mass(name: str) -> tuple[Floats, Floats]:
    run = real_run(name)
    return run.temperature_c, run.mass_pct


def origin_scene(rng: np.random.Generator) -> Scene:
    """Return real runs at several heating rates, or blends of two real fuels."""
    count = pick(rng, (2, 3, 4, 5), (2, 3, 3, 1))
    family = pick(rng, ("rates", "blends"))
    if family == "rates":
        series = pick(rng, _SERIES)
        rates = sorted(rng.permutation(list(series))[:count].tolist())
        runs = [_mass(series[rate]) for rate in rates]
        names = [f"{rate:g} {unit}" for unit in [pick(rng, ("°C/min", "K/min"))] for rate in rates]
    else:
        runs = [_mass("dig_r2"), _mass(pick(rng, [f for f in _FUELS if f != "dig_r1"]))]
        rates, shares = [10] * count, np.linspace(0, 1, count)
        names = ["Sludge", *(f"{100 * p:.0f}% wood" for p in shares[1:-1]), "Wood"]
    x = np.linspace(max(t[0] for t, _ in runs) + 5, min(t[-1] for t, _ in runs) - 5, 700)
    masses: list[Floats] = [np.interp(x, *run) for run in runs]
    if family == "blends":
        masses = [(1 - p) * masses[0] + p * masses[1] for p in shares]
    sign, smoothing, per_min = pick(rng, (1, -1)), rng.uniform(1.5, 5), rng.random() < 0.6
    slopes = [
        sign * gaussian_filter1d(np.gradient(mass, x), smoothing) * (rate if per_min else 1)
        for mass, rate in zip(masses, rates, strict=True)
    ]

    def lines(values: list[Floats]) -> list[Line]:
        return [Line(x, y, name, "#000000") for y, name in zip(values, names, strict=True)]

    tg = YAxis("TG", pick(rng, ("Weight (%)", "TG/%", "Mass (wt.%)")), "%", lines(masses))
    titles = ("DTG (%/min)", "DTG/(%/min)") if per_min else ("Deriv. weight (%/°C)", "DTG (%/°C)")
    dtg = YAxis("DTG", pick(rng, titles), "%/min" if per_min else "%/degC", lines(slopes))
    layout = pick(rng, ("TG", "DTG", "twin", "panels"), (3, 3, 2, 2))
    panels = {"TG": [[tg]], "DTG": [[dtg]], "twin": [[tg, dtg]], "panels": [[tg], [dtg]]}[layout]
    look = pick(rng, ("markers", "dashes", "colours"), (48, 32, 20))
    title = pick(rng, ("Temperature (°C)", "Temperature/°C"))
    return Scene(title, "degC", panels, [layout, look, family])


def _pens(scene: Scene, rng: np.random.Generator) -> list[_Pen]:
    look = scene.tags[1]
    plain = _Pen({"color": "black", "linewidth": rng.uniform(0.9, 1.8)}, {}, 1, 0)
    if look == "dashes":
        return [replace(plain, line=plain.line | ({"dashes": d} if d else {})) for d in _DASHES]
    colours = _COLOURS if look == "colours" else ("black",) * 5
    if look == "colours" and rng.random() < 0.5:
        return [replace(plain, line=plain.line | {"color": colour}) for colour in colours]
    every, gap = int(pick(rng, (6, 10, 16, 25, 40))), pick(rng, (0.0, 0.9))
    fill, size, width = (
        pick(rng, ("full", "open", "mixed")),
        rng.uniform(4.5, 7),
        rng.uniform(0.6, 1.1),
    )
    shapes = pick(rng, ("so^vD", "so^*x", "os^D<"))
    scene.tags.append(f"{fill}-{every}-{'gap' if gap else 'joined'}")
    return [
        _Pen(
            {"color": colour, "linewidth": width},
            {"marker": shape, "markersize": size * (1.3 if shape == "*" else 1), "color": colour}
            | {"markeredgewidth": 0.8, "linestyle": "none"}
            | {
                "markerfacecolor": "white"
                if fill == "open" or (fill == "mixed" and i % 2)
                else colour
            },
            every,
            gap,
        )
        for i, (shape, colour) in enumerate(zip(shapes, colours, strict=True))
    ]


def draw(scene: Scene, rng: np.random.Generator) -> tuple[Image.Image, list[float]]:
    """Return the picture, and the span of each y axis."""
    font, direction = pick(rng, ("STIXGeneral", "DejaVu Sans"), (3, 2)), pick(rng, ("in", "out"))
    weight, boxed = pick(rng, ("normal", "bold")), rng.random() < 0.6
    settings = {
        "font.family": font,
        "font.size": rng.uniform(11, 14) * (1.15 if font == "STIXGeneral" else 1),
        "font.weight": weight,
        "axes.labelweight": weight,
        "axes.linewidth": rng.uniform(0.9, 1.6),
        "axes.spines.top": boxed,
        "axes.spines.right": boxed or scene.tags[0] == "twin",
        "axes.unicode_minus": False,
        "axes.xmargin": 0,
        "axes.autolimit_mode": pick(rng, ("data", "round_numbers")),
        "xtick.direction": direction,
        "ytick.direction": direction,
        "legend.fancybox": False,
        "legend.framealpha": 1,
        "legend.edgecolor": "black",
        "legend.frameon": rng.random() < 0.5,
        "legend.handlelength": rng.uniform(2.4, 3.4),
        "legend.labelspacing": rng.uniform(0.15, 0.4),
        "legend.handletextpad": rng.uniform(0.2, 0.5),
        "legend.borderaxespad": 1,
    }
    pens, panels = _pens(scene, rng), len(scene.panels)
    with matplotlib.style.context(settings):
        figure = Figure((5.8 * panels, 4.5), dpi=_DPI, layout="constrained")
        frames = figure.subplots(1, panels, squeeze=False)[0]
        spans = [
            span
            for frame, axes in zip(frames, scene.panels, strict=True)
            for span in _draw_panel(frame, scene, axes, pens, rng)
        ]
        figure.savefig(raw := io.BytesIO(), format="raw", dpi=_DPI)
    image = Image.frombytes("RGBA", figure.canvas.get_width_height(), raw.getvalue()).convert("RGB")
    width = int(pick(rng, (520, 620, 760, 1000)) * rng.uniform(0.95, 1.05) * panels**0.8)
    smoothing = pick(
        rng, (Image.Resampling.LANCZOS, Image.Resampling.BOX, Image.Resampling.BILINEAR)
    )
    return image.resize((width, round(width * image.height / image.width)), smoothing), spans


def _draw_panel(
    frame: Axes, scene: Scene, axes: list[YAxis], pens: list[_Pen], rng: np.random.Generator
) -> list[float]:
    frames = [frame, *(frame.twinx() for _ in axes[1:])]
    frame.set_xlabel(scene.x_title)
    frame.xaxis.set_minor_locator(AutoMinorLocator(2))
    for ax, axis in zip(frames, axes, strict=True):
        ax.set_ylabel(axis.title)
        ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
        ax.yaxis.set_minor_locator(AutoMinorLocator(2))
        for line, pen in zip(axis.lines, pens, strict=False):
            ax.plot(line.x, line.y, **pen.line)
            if pen.symbol:
                x, y = line.x[:: pen.every], line.y[:: pen.every]
                halo = pen.symbol["markersize"] * 2 * pen.gap
                ax.plot(x, y, "wo", markersize=halo, markeredgewidth=0)
                ax.plot(x, y, **pen.symbol, zorder=3)
    handles = [_swatch(pen) for pen in pens]
    labels = [str(line.label) for line in axes[0].lines]
    for line in axes[0].lines if len(axes) > 1 else ():  # So that the legend avoids these too.
        frames[-1].add_artist(Line2D(line.x, line.y, transform=frame.transData, linewidth=0))
    frames[-1].legend(handles[: len(labels)], labels, fontsize="small")
    if len(scene.panels) > 1 or rng.random() < 0.4:
        letter = "a" if axes is scene.panels[0] else "b"
        frame.text(0.04, rng.uniform(0.45, 0.6), f"({letter})", transform=frame.transAxes)
    if axes[0].kind == "DTG" and rng.random() < 0.3:
        line = axes[0].lines[-1]
        peak = int(np.abs(line.y).argmax())
        tip, note = (line.x[peak] + 8, line.y[peak]), f"{line.x[peak]:.0f} °C"
        arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.7}
        away = (30, -12 * np.sign(line.y[peak]))
        frame.annotate(note, tip, away, textcoords="offset points", arrowprops=arrow, size="small")
    return [float(np.ptp(ax.get_ylim())) for ax in frames]


def _swatch(pen: _Pen) -> tuple[Line2D, ...]:
    line = Line2D([], [], **pen.line)
    if not pen.symbol:
        return (line,)
    size = pen.symbol["markersize"] * 2 * pen.gap
    halo = Line2D([], [], color="w", marker="o", markersize=size, markeredgewidth=0, linestyle="")
    return line, halo, Line2D([], [], **pen.symbol)
