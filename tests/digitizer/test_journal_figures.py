from itertools import pairwise, product

import numpy as np
import pytest

from app.digitizer.axes.titles import kind_of, y_unit_of
from app.digitizer.digitize import digitize
from app.digitizer.tracing.graph import InkGraph
from tests.digitizer.drawing import CELSIUS, error_pct, frame, mass_pct, png, rate_pct_min
from tests.support.needs import SHARED_DATA


def case(name):
    path = SHARED_DATA / "cases" / "files" / f"{name}.png"
    if not path.exists():
        pytest.skip("the shared data is absent")
    return digitize(path.read_bytes())


def test_black_curves_keep_their_markers_through_crossings():
    digitized = case("pic_black_markers")
    assert [curve.label for curve in digitized.curves] == ["10 K/min", "30 K/min", "50 K/min"]
    assert [min(c.y) for c in digitized.curves] == pytest.approx([-15, -14.5, -19], abs=0.3)
    peaks_c = [curve.x[np.argmin(curve.y)] for curve in digitized.curves]
    assert peaks_c == pytest.approx([335, 352, 378], abs=4) and not digitized.needs_review


def test_black_curves_keep_their_dashes_and_an_entry_with_no_curve_is_named():
    axes = frame("DTG (%/min)")
    truth = {"Coal": rate_pct_min(480), "Bark": rate_pct_min(400, 60), "Peat": rate_pct_min(330)}
    for (label, y), style in zip(truth.items(), ("-", "--", ":"), strict=True):
        axes.plot(CELSIUS, y, "k" + style, label=label)
    axes.plot([], [], "ks-", label="Slag")
    axes.legend(handlelength=3)
    digitized = digitize(png(axes))
    assert [curve.label for curve in digitized.curves] == list(truth)
    assert max(error_pct(curve, truth[curve.label]) for curve in digitized.curves) < 0.5
    assert 'No curve was found for "Slag" in the legend.' in digitized.reasons


def test_an_inset_and_a_neighbouring_panel_stay_out_of_the_curves():
    digitized = case("pic_inset_neighbour_axis")
    ends = [(curve.y[0], curve.y[-1]) for curve in digitized.curves if curve.kind == "TG"]
    assert ends == [pytest.approx((100, 7), abs=0.8)] * 3 and not digitized.needs_review


def test_an_inset_with_no_numbers_is_no_curve():
    axes = frame()
    axes.plot(CELSIUS, mass_pct(520), "k")
    inset = axes.inset_axes((0.08, 0.1, 0.3, 0.35), xticks=[], yticks=[])
    inset.plot(CELSIUS, rate_pct_min(520), "k")
    digitized = digitize(png(axes))
    assert [error_pct(curve, mass_pct(520)) < 0.3 for curve in digitized.curves] == [True]
    assert not digitized.needs_review


def test_curves_that_are_lost_in_a_band_of_filled_markers_need_review():
    axes = frame()
    for step, marker in enumerate("so^vD"):
        mass = mass_pct(100, 5 + 1.6 * step, 12) + mass_pct(450, 70 - 10 * step) - 100
        axes.plot(CELSIUS, mass, "k-", marker=marker, markevery=7, lw=0.8, label=f"Coal {step}")
    axes.legend()
    assert "ambiguous_course" in digitize(png(axes)).codes


def test_a_legend_that_stands_on_the_frame_is_read_whole():
    digitized = case("pic_legend_on_frame")
    assert [curve.label for curve in digitized.curves] == ["part 1", "part 2", "sum"]
    assert 'No curve was found for "exp" in the legend.' in digitized.reasons


def test_a_legend_that_cannot_be_read_is_no_curve():
    digitized = case("pic_cyrillic")
    assert (len(digitized.curves), digitized.codes) == (2, ("unreadable_label",))


def test_a_curve_that_doubles_back_needs_review():
    assert "doubles back near 375" in case("r_doubles_back").reasons[0]


@pytest.mark.parametrize(
    ("title", "kind", "unit"),
    [
        ("-dm/dt at 10°C/min (%/s)", "DTG", "%/s"),
        ("DTG (%/°C), 20 K min-1", "DTG", "%/degC"),
        ("DTG (%/s), N2 50 mL/min", "DTG", "%/s"),
        ("Mass (%), heating rate 10 K/min", "TG", "%"),
    ],
)
def test_a_condition_in_a_title_is_not_its_unit(title, kind, unit):
    assert (kind_of(title), y_unit_of(title, kind, "degC")) == (kind, unit)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_equals_the_best_of_every_path(seed):
    rng = np.random.default_rng(seed)
    points = np.column_stack([10.0 * np.arange(8), rng.uniform(0, 30, 8)])
    graph = InkGraph(points, np.column_stack(np.triu_indices(8, 1)), turn_cost=2)
    gain = rng.normal(0, 3, len(graph.tail))
    edge = {pair: i for i, pair in enumerate(zip(graph.tail, graph.head, strict=True))}

    def total(path):
        turns = np.abs(np.diff(np.arctan2(*graph.step[path].T[::-1])))
        return gain[path].sum() - 2 * np.where(turns < 1, turns**2, turns).sum()

    subsets = (np.flatnonzero(chosen) for chosen in product((0, 1), repeat=8) if sum(chosen) > 1)
    best = max(total([edge[pair] for pair in pairwise(s)]) for s in subsets)
    assert total(graph.best_path(gain)) == pytest.approx(best)
