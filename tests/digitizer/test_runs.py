"""Curves in a picture's units become runs in the service's."""

import numpy as np
import pytest

from app.digitizer.result import Curve, Digitized
from app.errors import RefusedError
from app.intake.tg.from_plot import runs_from_plot
from tests.digitizer.drawing import CELSIUS, mass_pct, rate_pct_min

MINUTES = (CELSIUS - 30) / 10


def curve(kind, y_unit, y, x_unit="degC", x=CELSIUS, label=None):
    return Curve(label, kind, x_unit, y_unit, tuple(x), tuple(y))


def runs(*curves, rate=10, **options):
    digitized = Digitized(False, (), curves)
    return runs_from_plot(digitized, heating_rate_c_min=rate, atmosphere="air", **options)


FORMS = {
    "kelvin": curve("TG", "%", mass_pct(), "K", CELSIUS + 273.15),
    "mg": curve("TG", "mg", mass_pct() * 0.12),
    "fraction": curve("TG", "fraction", mass_pct() / 100),
    "loss": curve("TG", "%", 100 - mass_pct()),
    "time": curve("TG", "%", mass_pct(), "min", MINUTES),
    "negative DTG": curve("DTG", "%/min", rate_pct_min()),
    "positive DTG": curve("DTG", "1/K", rate_pct_min() / -1000),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_curve_gives_the_same_run(form):
    (found,) = runs(FORMS[form], start_temperature_c=30)
    ramp = found.run.ramp
    assert found.run.suspicion is None
    assert np.interp(CELSIUS, ramp.temperature_c, ramp.mass_pct) == pytest.approx(
        mass_pct(), abs=0.05
    )


def test_no_heating_rate_is_guessed_but_a_legend_may_state_it():
    with pytest.raises(RefusedError, match="states no heating rate"):
        runs(FORMS["kelvin"], rate=None)
    (found,) = runs(curve("TG", "%", mass_pct(), label="20 K/min"), rate=None)
    assert found.run.ramp.heating_rate_c_min == 20


def test_a_tg_and_its_dtg_are_one_run_which_checks_the_stated_rate():
    (found,) = runs(curve("TG", "%", mass_pct(), label="Coal TG"), FORMS["negative DTG"], rate=20)
    assert (found.label, found.curves) == ("Coal", (0, 1))
    assert "imply 10 °C/min" in found.run.suspicion
