"""Curves that journals tell apart by their markers, on simulated plots."""

import numpy as np
import pytest

from app.digitizer.digitize import digitize
from app.digitizer.legend.styles import style_of
from app.digitizer.markers.build import SCRAPS, scrap
from app.digitizer.markers.find import chances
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


def test_the_shipped_network_knows_markers_on_scraps_that_it_has_not_seen():
    features, true = map(np.concatenate, zip(*map(scrap, range(SCRAPS, SCRAPS + 8)), strict=True))
    belief = chances(features)
    assert true[belief > 0.8].mean() > 0.88 and (belief[true] > 0.5).mean() > 0.6


def test_a_swatch_gives_the_gap_round_its_marker_and_the_point_that_it_marks():
    swatch = np.zeros((14, 42), np.float32)
    swatch[8, 1:12] = swatch[8, 30:41] = 1
    for row in range(1, 13):  # A triangle, with its centre of mass on the line.
        swatch[row, 20 - row // 2 : 22 + row // 2] = 1
    style = style_of(swatch, 42)
    apex = np.flatnonzero(style.marker.any(axis=1))[0]
    assert style.clearance == 9
    assert (len(style.marker) - 1) / 2 - apex == pytest.approx(8 - 1, abs=0.5)


def test_hollow_markers_that_overlap_are_told_apart_in_a_jpeg():
    axes = frame()
    truths = {f"{rate} K/min": mass_pct(330 + rate, 70 - rate / 4) for rate in (10, 25, 40)}
    for (label, y), shape in zip(truths.items(), "so^", strict=True):
        axes.plot(CELSIUS, y, "k-" + shape, label=label, markevery=5, mfc="white", linewidth=0.8)
    axes.legend(handlelength=3)
    digitized = digitize(saved(opened(png(axes)), "JPEG", quality=75))
    errors = {curve.label: error_pct(curve, truths[curve.label]) for curve in digitized.curves}
    assert errors == pytest.approx(dict.fromkeys(truths, 0), abs=0.5)
    assert not digitized.needs_review


def test_markers_with_no_line_keep_a_narrow_peak_and_their_legend():
    axes = frame("DTG (%/min)")
    truths = {"Coal": rate_pct_min(400, 70, 9), "Wood": rate_pct_min(450, 70, 40)}
    for (label, y), shape in zip(truths.items(), "D<", strict=True):
        axes.plot(CELSIUS, y, "k" + shape, label=label, markevery=4, mfc="white", markersize=5)
    axes.legend()
    peaks = {curve.label: min(curve.y) for curve in digitize(png(axes)).curves}
    assert peaks == pytest.approx({name: y.min() for name, y in truths.items()}, rel=0.04)


def test_a_tg_and_its_dtg_in_one_style_are_kept_apart_by_physics():
    axes = frame()
    twin, steps = axes.twinx(), {"Pine": (330, 70, 22), "Coal": (520, 55, 30)}
    for (label, step), shape in zip(steps.items(), "so", strict=True):
        look = {"markevery": 8, "markersize": 5, "linewidth": 0.9}
        axes.plot(CELSIUS, mass_pct(*step), "k-" + shape, label=label, **look)
        twin.plot(CELSIUS, rate_pct_min(*step), "k-" + shape, **look)
    twin.set_ylabel("DTG (%/min)")
    axes.legend(loc="center left")
    digitized, truth = digitize(png(axes)), {"TG": mass_pct, "DTG": rate_pct_min}
    errors = {
        (c.label, c.kind): error_pct(c, truth[c.kind](*steps[c.label])) for c in digitized.curves
    }
    assert len(errors) == 4 and max(errors.values()) < 0.8 and not digitized.needs_review


def test_a_peak_that_no_listed_curve_explains_needs_review():
    axes = frame("DTG (%/min)")
    for label, step, shape in (("Pine", (400, 70, 5), "s"), ("Coal", (550, 55, 30), "o")):
        axes.plot(CELSIUS, rate_pct_min(*step), "k-" + shape, label=label, markevery=8, lw=0.9)
    axes.plot(CELSIUS, rate_pct_min(400, 45, 4), "k", linewidth=0.9)
    axes.legend()
    assert digitize(png(axes)).needs_review


def test_markers_are_found_though_the_legend_shows_them_larger():
    axes, truths = frame(), {"Pine": mass_pct(420, 80), "Straw": mass_pct(380, 55, 50)}
    for (label, y), shape in zip(truths.items(), "o^", strict=True):
        axes.plot(CELSIUS, y, "k" + shape, label=label, markevery=7, mfc="white", markersize=5)
    axes.legend(markerscale=1.6)
    errors = {c.label: error_pct(c, truths[c.label]) for c in digitize(png(axes)).curves}
    assert errors == pytest.approx(dict.fromkeys(truths, 0), abs=0.6)
