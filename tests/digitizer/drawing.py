"""Simulated plots whose curves are known exactly."""

import io
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

CELSIUS = np.linspace(30, 800, 400)


def mass_pct(peak_c=350, loss_pct=70, width_c=30):
    return 100 - loss_pct / (1 + np.exp((peak_c - CELSIUS) / width_c))


def rate_pct_min(*step, rate_c_min=10, **named):
    return np.gradient(mass_pct(*step, **named), CELSIUS) * rate_c_min


def frame(y_title="Mass (%)", x_title="Temperature (°C)", layout=None):
    """Fixed margins are quicker to draw, and their labels are recognised only once."""
    margins = {} if layout else {"left": 0.12, "right": 0.88, "bottom": 0.13, "top": 0.89}
    axes = Figure((6.4, 4.4), dpi=100, layout=layout).subplots(gridspec_kw=margins)
    axes.set(xlabel=x_title, ylabel=y_title)
    return axes


def png(axes, **options):
    axes.figure.savefig(
        file := io.BytesIO(), format="png", pil_kwargs={"compress_level": 1}, **options
    )
    return file.getvalue()


def saved(image, form="PNG", **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


@cache
def two_fuels():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(480, 85), "tab:blue", label="Coal")
    axes.plot(CELSIUS, mass_pct(300, 40), "tab:red", label="Sludge")
    axes.legend()
    return png(axes)


@cache
def crossing_fuels():
    """Two black curves that run together and part, with the clicks that follow the second."""
    axes = frame()
    first = mass_pct(100, 20, 8) + mass_pct(600, 50, 15) - 100
    second = mass_pct(200, 20, 8) + mass_pct(680, 30, 15) - 100
    axes.plot(CELSIUS, first, "k", CELSIUS, second, "k")
    data = png(axes)
    at = np.array([32, 170, 230, 420, 640, 700, 798])
    to_figure = axes.transData + axes.figure.transFigure.inverted()
    shares = to_figure.transform(np.column_stack([at, np.interp(at, CELSIUS, second)]))
    return data, second, tuple((float(x), float(1 - y)) for x, y in shares)


def error_pct(curve, y, x=CELSIUS):
    """The mean error, in % of the true curve's range."""
    return 100 * np.abs(np.interp(x, curve.x, curve.y) - y).mean() / np.ptp(y)
