"""What a simulated plot shows: fuels that decompose by first-order steps, and their axes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from app.arrays import Floats

T = TypeVar("T")

_PALETTES = (
    ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    ("#000000", "#ff0000", "#0000ff", "#ff00ff", "#008000"),
    ("#515151", "#f14040", "#1a6fdf", "#37ad6b", "#b177de"),
    ("#0072bd", "#d95319", "#edb120", "#7e2f8e", "#77ac30"),
    ("#4472c4", "#ed7d31", "#a5a5a5", "#ffc000", "#70ad47"),
    ("#008000", "#0000ff", "#800000", "#ff00ff", "#008080"),
    ("#f8766d", "#00ba38", "#619cff", "#c77cff", "#b79f00"),
)
_NAMES = (
    ("Coal", "Sludge", "Blend 10", "Blend 30", "Blend 50"),
    ("Pine", "Straw", "Bark", "Husk", "Lignite"),
    ("S1", "S2", "S3", "S4", "S5"),
    ("0% SS", "10% SS", "20% SS", "50% SS", "100% SS"),
    ("raw", "washed", "torrefied", "char", "pellet"),
)
_STYLES = ("solid", "dashed", "dashdot", "dotted")


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats
    label: str | None
    colour: str
    style: str = "solid"
    marker: str | None = None


@dataclass(frozen=True)
class YAxis:
    kind: str
    title: str
    unit: str | None
    lines: list[Line]


@dataclass(frozen=True)
class Scene:
    x_title: str
    x_unit: str
    panels: list[list[YAxis]]
    """Each panel has up to three y axes."""
    tags: list[str] = field(default_factory=list)


def pick(rng: np.random.Generator, options: Sequence[T], odds: Sequence[float] = ()) -> T:
    return options[rng.choice(len(options), p=np.divide(odds, sum(odds)) if odds else None)]


def mass_pct(temperature_c: Floats, steps: Floats) -> Floats:
    """Each row of `steps` is a peak in °C, a width in °C and a loss in %."""
    peak, width, loss = steps.T
    left = np.exp(-np.exp(((temperature_c[:, None] - peak) / width).clip(max=5)))
    return 100 - (left[0] - left) @ loss


def _fuel(rng: np.random.Generator) -> Floats:
    count = rng.integers(1, 4)
    losses = rng.dirichlet(np.full(count, 2.0)) * rng.uniform(35, 88)
    main = np.column_stack([rng.uniform(250, 600, count), rng.uniform(9, 65, count), losses])
    return np.vstack([main, [rng.uniform(70, 105), 22, rng.uniform(0, 8)]])


def make_scene(rng: np.random.Generator) -> Scene:
    layout = pick(rng, ("TG", "DTG", "twin", "panels", "other", "three"), (30, 22, 26, 12, 7, 3))
    count = pick(rng, (1, 2, 3, 4, 5), (3, 2.5, 2, 1.5, 1))
    count = {"twin": min(count, pick(rng, (1, 1, 2, 3))), "other": 1, "three": 1}.get(layout, count)
    temperature_c = np.linspace(rng.uniform(25, 50), pick(rng, (700, 800, 900, 1000)), 700)
    names: Sequence[str | None] = pick(rng, _NAMES)
    family = pick(rng, ("fuels", "blends", "rates"), (5, 3, 2))
    fuels = [_fuel(rng) for _ in range(max(count, 2))]
    if family == "rates":
        fuels = [fuels[0] + [13.0 * i, 0.5 * i, -0.3 * i] for i in range(count)]
        names = [f"{rate} K/min" for rate in (5, 10, 20, 30, 40)]
    masses = [mass_pct(temperature_c, fuel) for fuel in fuels]
    if family == "blends":
        masses = [masses[0] * (1 - p) + masses[1] * p for p in np.linspace(0, 1, count)]
    masses = masses[:count]
    x_title, x_unit, x = _x_axis(rng, temperature_c)
    palette = pick(rng, _PALETTES)
    look = pick(rng, ("colours", "dashes", "markers", "black"), (62, 16, 14, 8))
    if look == "black" and (count > 3 or layout == "three" or (layout == "twin" and count > 1)):
        look = "colours"
    if count == 1 and rng.random() < 0.5:
        names = [None]

    both_listed = layout == "twin" and rng.random() < 0.4

    def label(i: int, second: int) -> str | None:
        if both_listed:
            return f"{names[i] or ''} {'DTG' if second else 'TG'}".strip()
        return None if second else names[i]

    def lines(values: list[Floats], second: int = 0) -> list[Line]:
        made = []
        for i, y in enumerate(values):
            colour = "#000000" if look == "black" else palette[i + second * recolour]
            style = _STYLES[i % 4] if look in ("dashes", "black") and layout != "twin" else "solid"
            if second and (not recolour or look == "black"):
                style = second_style
            marker = "os^vD"[i] if look == "markers" and not second else None
            made.append(Line(x, y, label(i, second), colour, style, marker))
        return made

    recolour = layout == "three" or (count == 1 and rng.random() < 0.65)
    second_style = pick(rng, _STYLES, (1, 6, 2, 1))
    title, unit, values = _tg_values(rng, masses)
    tg = YAxis("TG", title, unit, lines(values))
    title, unit, values = _dtg_values(rng, masses, temperature_c)
    dtg = YAxis("DTG", title, unit, lines(values, layout in ("twin", "three")))
    last = 1 + (layout == "three")
    if x_unit == "min":
        other = YAxis("other", "Temperature (°C)", "degC", lines([temperature_c], last))
    else:
        flow = np.gradient(masses[0]) * -40 + 6 * np.sin(temperature_c / 170)
        other = YAxis("other", "Heat Flow (mW)", None, lines([flow], last))
    panels = {
        "TG": [[tg]],
        "DTG": [[dtg]],
        "twin": [[tg, dtg]],
        "panels": [[tg], [dtg]],
        "other": [[tg, other]],
        "three": [[tg, dtg, other]],
    }[layout]
    return Scene(x_title, x_unit, panels, [layout, look, family])


def _x_axis(rng: np.random.Generator, temperature_c: Floats) -> tuple[str, str, Floats]:
    unit = pick(rng, ("degC", "K", "min"), (72, 18, 10))
    titles, x = {
        "degC": (("Temperature (°C)", "Temperature /°C", "T [°C]", "Temp. (°C)"), temperature_c),
        "K": (("Temperature (K)", "T / K", "Temperature [K]"), temperature_c + 273.15),
        "min": (("Time (min)", "t / min"), (temperature_c - temperature_c[0]) / 10),
    }[unit]
    return pick(rng, titles), unit, x


def _tg_values(rng: np.random.Generator, masses: list[Floats]) -> tuple[str, str, list[Floats]]:
    milligrams = rng.uniform(0.05, 0.25)
    titles, unit, scale, offset = pick(
        rng,
        (
            (("Weight (%)", "Mass (%)", "TG /%", "TG (wt.%)", "Residual mass [%]"), "%", 1.0, 0),
            (("Mass (mg)", "Weight / mg"), "mg", milligrams, 0),
            (("Mass fraction", "m/m0", "Normalized mass (-)"), "fraction", 0.01, 0),
            (("Mass loss (%)", "Weight loss (%)"), "%", -1.0, 100),
            (("Mass change (%)",), "%", 1.0, -100),
        ),
        (66, 12, 12, 5, 5),
    )
    return pick(rng, titles), unit, [mass * scale + offset for mass in masses]


def _dtg_values(
    rng: np.random.Generator, masses: list[Floats], temperature_c: Floats
) -> tuple[str, str, list[Floats]]:
    titles, unit, scale = pick(
        rng,
        (
            (("DTG (%/min)", "DTG /(%/min)", "Mass loss rate (%/min)"), "%/min", 10.0),
            (("Deriv. Weight (%/°C)", "DTG (%/°C)", "dm/dT (%/°C)"), "%/degC", 1.0),
            (("DTG (1/K)", "Mass loss rate (1/K)"), "1/K", 0.01),
            (("DTG (%/s)",), "%/s", 1 / 6),
        ),
        (42, 38, 12, 8),
    )
    sign, noise = pick(rng, (1, -1)), pick(rng, (0, 0.004, 0.012), (5, 3, 2))
    rates = [sign * scale * np.gradient(mass, temperature_c) for mass in masses]
    wobbles = np.array([np.convolve(rng.normal(size=700), np.hanning(9), "same") for _ in rates])
    rates = [r + noise * np.ptp(r) * w / w.std() for r, w in zip(rates, wobbles, strict=True)]
    return pick(rng, titles), unit, rates
