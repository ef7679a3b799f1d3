"""Pictures for the tracing rules that the simulated ones seldom need."""

import numpy as np
import pytest
from PIL import Image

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
)


def test_a_bracket_that_measures_a_step_is_no_curve():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), "tab:green", linewidth=2)
    axes.plot([150, 520, 520, 780], [103, 103, 24, 24], "k", linewidth=0.7)
    axes.plot([100, 600, 600], [97, 97, 33], "b", linewidth=0.7)
    (curve,) = digitize(png(axes)).curves
    assert error_pct(curve, mass_pct()) < 0.3


def test_a_listed_curve_that_shows_only_its_level_end_is_kept():
    axes, under = frame(), np.maximum(mass_pct(), 45)
    axes.plot(CELSIUS, under, "r", label="Sludge")
    axes.plot(CELSIUS, mass_pct(), "b", label="Coal", linewidth=2)
    axes.legend()
    sludge, _ = digitize(png(axes)).curves
    assert sludge.label == "Sludge" and error_pct(sludge, under) < 1


def test_the_rims_of_a_band_of_uncertainty_are_no_curves():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), "k", linewidth=2)
    axes.plot(
        CELSIUS, mass_pct() + 2.5, CELSIUS, mass_pct() - 2.5, color="lightskyblue", linewidth=1
    )
    (curve,) = digitize(png(axes)).curves
    assert error_pct(curve, mass_pct()) < 0.3


def test_a_dashed_peak_keeps_its_tip():
    axes = frame("DTG (%/min)", layout="constrained")
    rate = rate_pct_min(400, 40, 2.5) + rate_pct_min(550, 30)
    axes.plot(CELSIUS, rate, "--", linewidth=2)
    (curve,) = digitize(png(axes)).curves
    assert min(curve.y) == pytest.approx(rate.min(), rel=0.03)


def test_what_a_skewed_scan_leaves_of_the_frame_is_no_curve():
    axes = frame()
    axes.plot(CELSIUS, mass_pct())
    image, corners = opened(png(axes)), (0, 0, 0, 440, 640, 443, 640, -3)
    skewed = image.transform(
        image.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor="white"
    )
    (curve,) = digitize(saved(skewed)).curves
    assert error_pct(curve, mass_pct()) < 0.5


def test_a_pale_line_beside_a_bold_one_is_followed():
    axes, pale = frame(), mass_pct(362, 68)
    axes.plot(CELSIUS, mass_pct(), "k", linewidth=3, label="Coal")
    axes.plot(CELSIUS, pale, color="0.7", linewidth=1.5, label="Peat")
    axes.legend()
    digitized = digitize(png(axes))
    assert not digitized.needs_review and error_pct(digitized.curves[1], pale) < 0.3
