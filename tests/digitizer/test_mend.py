import json

import numpy as np
import pytest

from app.digitizer.digitize import digitize
from app.digitizer.result import Hints, Mend
from app.errors import RefusedError
from tests.digitizer.drawing import crossing_fuels, error_pct


def test_a_few_rough_clicks_redraw_a_curve_along_the_ink_or_add_one():
    data, truth, clicks = crossing_fuels()
    rough = np.array(clicks) + np.random.default_rng(0).uniform(-0.004, 0.004, (len(clicks), 2))
    points = tuple(map(tuple, rough.tolist()))
    digitized = digitize(data, Hints(mends=(Mend(1, points), Mend(2, points[::-1], is_new=True))))
    first, _, added = digitized.curves
    assert error_pct(first, truth) < 0.4 and error_pct(added, truth) < 0.4
    assert np.all(np.diff(first.x) > 0) and "mended" in digitized.codes


def test_mends_are_stored_with_the_hints_until_other_curves_are_chosen():
    hints = Hints(mends=(Mend(1, ((0.1, 0.2), (0.5, 0.6))),))
    assert Hints.from_json(json.loads(json.dumps(hints.to_json()))) == hints
    assert Hints(x_unit="K").with_mends_of(hints).mends == hints.mends
    assert Hints(colour="#ff0000").with_mends_of(hints).mends == ()


@pytest.mark.parametrize(
    "points", [((0.5, 0.5),), ((0.5, 0.2), (0.5, 0.8)), ((0, 0), (2, 0)), ((0, 0), (np.nan, 0))]
)
def test_points_that_make_no_curve_are_refused(points):
    with pytest.raises(RefusedError):
        Mend(1, points)
