import numpy as np
import pytest

from app.digitizer.digitize import digitize
from app.digitizer.result import Curve, Hints
from app.digitizer.review.physics import check_physics
from tests.digitizer.drawing import CELSIUS, error_pct, frame, mass_pct, png, rate_pct_min


def warnings(axes):
    digitized = digitize(png(axes))
    assert digitized.needs_review
    return " ".join(digitized.reasons)


def curve(kind, y_unit, y, x=CELSIUS):
    return Curve(None, kind, "degC", y_unit, tuple(x), tuple(y))


def test_a_legend_entry_without_a_curve_needs_review():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), label="Coal")
    axes.plot([], [], label="Sludge")
    axes.legend()
    assert 'No curve was found for "Sludge"' in warnings(axes)


def test_a_peak_that_is_cut_off_needs_review():
    axes = frame("DTG (%/min)")
    axes.plot(CELSIUS, -rate_pct_min())
    axes.set_ylim(-0.3, 4)
    assert "runs off the plot" in warnings(axes)


def test_a_broken_axis_needs_review():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(350, 50))
    axes.set_yticks([45, 60, 70, 80, 90, 100], ["0", "60", "70", "80", "90", "100"])
    assert "broken or not linear" in warnings(axes)


def test_a_level_curve_is_kept_but_needs_review():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(), "k", CELSIUS, np.full_like(CELSIUS, 100), "r")
    assert "may be a guide line" in warnings(axes)


def test_curves_of_one_look_that_run_together_need_review():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(100, 20, 8) + mass_pct(600, 50, 15) - 100, "k")
    axes.plot(CELSIUS, mass_pct(200, 20, 8) + mass_pct(680, 30, 15) - 100, "k")
    assert "may have been swapped" in warnings(axes)


def test_an_inset_that_no_curve_passes_is_left_out_with_no_review():
    axes = frame()
    axes.plot(CELSIUS, mass_pct())
    inset = axes.inset_axes((0.62, 0.5, 0.34, 0.42))
    inset.plot(CELSIUS, -rate_pct_min())
    digitized = digitize(png(axes))
    (main,) = digitized.curves
    assert not digitized.needs_review and error_pct(main, mass_pct()) < 0.3


def test_a_title_that_is_not_understood_is_settled_by_a_unit():
    axes = frame("Probe 7")
    axes.plot(CELSIUS, mass_pct())
    assert "give their kind" in warnings(axes)
    settled = digitize(png(axes), Hints(y_unit="%"))
    assert not settled.needs_review and settled.curves[0].kind == "TG"


def test_axes_without_labels_take_the_given_values_at_the_frame():
    axes = frame("", "")
    axes.plot(CELSIUS, mass_pct())
    axes.set(xticks=[], yticks=[], xlim=(0, 850), ylim=(20, 110))
    digitized = digitize(png(axes), Hints((0, 850), (20, 110), x_unit="degC", y_unit="%"))
    assert not digitized.needs_review and error_pct(digitized.curves[0], mass_pct()) < 0.4


def test_a_tg_curve_and_its_derivative_pass_the_physical_checks():
    pair = [curve("TG", "%", mass_pct()), curve("DTG", "%/min", rate_pct_min())]
    assert list(check_physics(pair)) == []


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (curve("DTG", "%/min", rate_pct_min(500)), "not the derivative"),
        (curve("DTG", "%/degC", rate_pct_min() / 20), "not in size"),
        (curve("DTG", "%/degC", rate_pct_min()), "adds up to a loss of 700%"),
        (curve("TG", "%", mass_pct() * 10), "which no mass does"),
        (curve("TG", "%", mass_pct(), CELSIUS * 10), "which no TG run does"),
        (curve("TG", "%", mass_pct() + 15 * np.sin(CELSIUS / 40)), "turns back"),
    ],
)
def test_impossible_curves_need_review(second, reason):
    assert reason in " ".join(map(str, check_physics([curve("TG", "%", mass_pct()), second])))
