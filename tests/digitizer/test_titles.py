import pytest

from app.digitizer.axes import titles
from app.digitizer.axes.scales import parse_number


@pytest.mark.parametrize(
    ("title", "kind", "unit"),
    [
        ("Weight (%)", "TG", "%"),
        ("TG /mg", "TG", "mg"),
        ("Deriv. Weight (%/°C)", "DTG", "%/degC"),
        ("DTG /(%/min)", "DTG", "%/min"),
        ("Mass loss rate (mg s-1)", "DTG", "mg/s"),
        ("-dm/dT (K-1)", "DTG", "1/K"),
        ("失重速率 (%/min)", "DTG", "%/min"),
        ("Heat Flow (W/g)", "other", None),
        ("Temperature (°C)", "other", "degC"),
        ("Probe 7", None, None),
    ],
)
def test_a_y_title_gives_the_kind_and_unit(title, kind, unit):
    assert (titles.kind_of(title), titles.y_unit_of(title, kind, "degC")) == (kind, unit)


@pytest.mark.parametrize(
    ("title", "unit"),
    [("Temp. (oC)", "degC"), ("T / K", "K"), ("Time [min]", "min"), ("1000/T (1/K)", None)],
)
def test_an_x_title_gives_the_unit(title, unit):
    assert titles.x_unit_of(title) == unit


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("−0,5", -0.5),
        ("1,000", 1000),
        ("8O%", 80),
        ("2.0E-03", 0.002),
        ("05", 0.5),
        ("200°C", 200),
        ("TG", None),
    ],
)
def test_a_tick_label_gives_its_number(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    ("note", "meaning"),
    [("1e−3", (0.001, 0)), ("×10-4", (0.0001, 0)), ("+9.9e1", (1, 99)), ("(a)", None)],
)
def test_a_note_above_an_axis_gives_its_factor_and_offset(note, meaning):
    assert titles.multiplier_of(note) == meaning


def test_a_legend_label_gives_the_specimen_and_the_heating_rate():
    assert titles.specimen_in("Coal (DTG)") == "Coal"
    assert titles.specimen_in("Weight / %") is None
    assert titles.heating_rate_in("β = 2,5 K/min") == 2.5
    assert titles.heating_rate_in("Blend 10") is None
