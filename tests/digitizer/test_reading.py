import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from app.digitizer.digitize import digitize
from tests.digitizer.drawing import (
    CELSIUS,
    error_pct,
    frame,
    mass_pct,
    opened,
    png,
    rate_pct_min,
    saved,
    two_fuels,
)
from tests.support.plot_scores import score


def sure_curves(data):
    digitized = digitize(data)
    assert digitized.reasons == () and not digitized.needs_review
    return digitized.curves


def in_a_window(image):
    window = Image.new("RGB", (900, 620), "#2b2b2b")
    window.paste(image, (210, 90))
    return saved(window)


def on_its_side(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.rotate(90, expand=True), "JPEG", quality=92, exif=exif)


def with_clear_paper(image):
    pixels = np.array(image.convert("RGBA"))
    pixels[(pixels == 255).all(axis=2)] = 0
    return saved(Image.fromarray(pixels))


SAVINGS = {
    "BMP": lambda image: saved(image, "BMP"),
    "TIFF": lambda image: saved(image, "TIFF", compression="tiff_lzw"),
    "WebP": lambda image: saved(image, "WEBP", quality=85),
    "JPEG": lambda image: saved(image, "JPEG", quality=70),
    "tilted": lambda image: saved(image.rotate(1.5, Image.BICUBIC, True, fillcolor="white")),
    "dark theme": lambda image: saved(ImageOps.invert(image)),
    "screenshot": in_a_window,
    "EXIF rotation": on_its_side,
    "transparent": with_clear_paper,
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_plot_gives_the_same_curves_however_it_was_saved(saving):
    coal, sludge = sure_curves(SAVINGS[saving](opened(two_fuels())))
    assert (coal.label, sludge.label) == ("Coal", "Sludge")
    assert (coal.kind, coal.x_unit, coal.y_unit) == ("TG", "degC", "%")
    assert error_pct(coal, mass_pct(480, 85)) < 0.4
    assert error_pct(sludge, mass_pct(300, 40)) < 0.8


def test_twin_axes_give_each_curve_its_own_scale_and_sign():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), "k")
    twin = axes.twinx()
    twin.plot(CELSIUS, rate_pct_min(), "k--")
    twin.set_ylabel("DTG (%/min)")
    found = {curve.kind: curve for curve in sure_curves(png(axes))}
    assert error_pct(found["TG"], mass_pct()) < 0.3
    assert error_pct(found["DTG"], rate_pct_min()) < 0.5
    assert found["DTG"].y_unit == "%/min"


def test_stacked_panels_share_the_x_axis_of_the_lowest():
    figure = frame().figure
    figure.clear()
    top, bottom = figure.subplots(2, sharex=True)
    top.plot(CELSIUS + 273.15, mass_pct())
    bottom.plot(CELSIUS + 273.15, -rate_pct_min())
    top.set(ylabel="Weight (%)")
    bottom.set(ylabel="DTG (%/min)", xlabel="T / K")
    tg, dtg = sure_curves(png(top, dpi=130))
    assert [(c.kind, c.panel, c.x_unit) for c in (tg, dtg)] == [("TG", 0, "K"), ("DTG", 1, "K")]
    assert error_pct(tg, mass_pct(), CELSIUS + 273.15) < 0.4


def test_a_multiplier_above_the_axis_is_applied():
    axes = frame("Mass loss rate (1/s)")
    axes.plot(CELSIUS, per_s := rate_pct_min() / -6000)
    axes.ticklabel_format(axis="y", scilimits=(0, 0))
    (curve,) = sure_curves(png(axes))
    assert curve.y_unit == "1/s" and error_pct(curve, per_s) < 0.4


def test_grids_guide_lines_and_notes_are_no_curves():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), "k")
    axes.grid(linestyle="--")
    axes.spines[["top", "right"]].set_visible(False)
    axes.axvline(350, color="k", linestyle=":", linewidth=0.8)
    axes.axhline(55, color="r", linewidth=0.8)
    axes.annotate("Onset 290.5", (300, 89), (450, 92), arrowprops={"arrowstyle": "->"})
    (curve,) = sure_curves(png(axes))
    assert error_pct(curve, mass_pct()) < 0.3


@pytest.mark.parametrize("styles", [("k-", "k--"), ("b-o", "r-s")], ids=["dashes", "markers"])
def test_curves_that_cross_keep_their_labels(styles):
    axes, truths = frame(), {"Pine": mass_pct(420, 80), "Straw": mass_pct(280, 45)}
    for style, (name, y) in zip(styles, truths.items(), strict=True):
        axes.plot(CELSIUS, y, style, label=name, markevery=20, markersize=5)
    axes.legend()
    errors = {c.label: error_pct(c, truths[c.label]) for c in sure_curves(png(axes))}
    assert errors == pytest.approx({"Pine": 0, "Straw": 0}, abs=0.6)


@pytest.mark.parametrize(
    "name", ["10_pecchi_tg_4styles.png", "14_ta_aspirin_twin.png", "17_matlab_dtg_5rates.png"]
)
def test_a_real_plot_matches_its_known_curves(shared_data, name):
    folder = shared_data / "plots"
    truths = json.loads((folder / "truth.json").read_text("utf-8"))
    (truth,) = (each for each in truths if each["file"] == name)
    found = score(digitize((folder / name).read_bytes()).to_json(), truth, folder)
    assert (found.good, found.surplus, found.marked) == (len(truth["curves"]), 0, False)


def test_shades_of_one_hue_are_told_apart_where_they_cross():
    axes, one, other = frame(layout="constrained"), mass_pct(400, 70, 60), mass_pct(400, 55, 12)
    truths = {"Pale": one, "Middle": (one + other) / 2, "Dark": other}
    for grey, (name, y) in zip(("0.65", "0.35", "0"), truths.items(), strict=True):
        axes.plot(CELSIUS, y, color=grey, label=name, linewidth=2)
    axes.legend()
    errors = {c.label: error_pct(c, truths[c.label]) for c in sure_curves(png(axes))}
    assert errors == pytest.approx(dict.fromkeys(truths, 0), abs=0.6)


def test_a_narrow_peak_keeps_its_height():
    axes, rate = frame("DTG (%/min)"), rate_pct_min(400, 40, 2.5) + rate_pct_min(550, 30)
    axes.plot(CELSIUS, rate)
    (curve,) = sure_curves(png(axes))
    assert min(curve.y) == pytest.approx(rate.min(), rel=0.03)


@pytest.mark.parametrize("habit", ["on top", "turned", "with units"])
def test_x_labels_are_read_however_they_are_set(habit):
    axes = frame(x_title="" if habit == "with units" else "Temperature (°C)")
    axes.plot(CELSIUS, mass_pct())
    if habit == "on top":
        axes.xaxis.set(ticks_position="top", label_position="top")
    elif habit == "turned":
        axes.tick_params(axis="x", labelrotation=90)
        axes.xaxis.labelpad = 12
        axes.set_position((0.12, 0.2, 0.8, 0.74))
    else:
        axes.set_xticks([200, 400, 600, 800], ["200°C", "400°C", "600°C", "800°C"])
    (curve,) = sure_curves(png(axes))
    assert curve.x_unit == "degC" and error_pct(curve, mass_pct()) < 0.3
