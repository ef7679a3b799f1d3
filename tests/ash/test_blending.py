import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.ash.blending import Streams, blend
from app.ash.composition import Ashes, by_oxide
from app.notice_arrays import filled
from jobs.demo.materials import ASHES
from tests.support.plant import COAL


def stream(name, oxides, moisture_pct, ash_pct):
    figures = [moisture_pct, ash_pct, ash_pct / (1 - moisture_pct / 100), *[np.nan] * 4]
    names, lacks = np.array([name], object), filled(1)
    return Streams(
        names, Ashes.of(oxides), lacks, *np.array(figures)[:, None], *np.zeros((2, 1, 1))
    )


def test_oxides_are_mixed_as_reported_and_normalised_afterwards():
    parts = [stream(name, ASHES[name], 0, 100) for name in ("fly ash", "BL ash")]
    oxide = by_oxide(blend("", parts, np.array([[0.7, 0.3]]), "ash").ashes.wt_pct)
    assert oxide["CaO"] == pytest.approx(0.7 * 38.43 + 0.3 * 3.87)
    assert oxide["SiO2"] == pytest.approx(0.7 * 2.33 + 0.3 * 55.01)


@given(
    st.floats(0, 1), st.floats(0, 85), st.floats(0.5, 14), st.sampled_from(["fuel", "dry", "ash"])
)
def test_a_blend_lies_between_its_parts_and_nesting_changes_nothing(share, moisture, ash, basis):
    coal, cake = stream("coal", COAL, 8, 12), stream("cake", ASHES["NH ash"], moisture, ash)
    whole = blend("", [coal, cake], np.array([[1 - share / 2, share / 2]]), basis)
    half = blend("", [coal, cake], np.array([[0.5, 0.5]]), basis)
    nested = blend("", [coal, half], np.array([[1 - share, share]]), basis)
    ends = np.concatenate([coal.ashes.wt_pct, cake.ashes.wt_pct])
    assert (ends.min(0) - 1e-9 <= whole.ashes.wt_pct).all()
    assert (whole.ashes.wt_pct <= ends.max(0) + 1e-9).all()
    assert nested.ashes.wt_pct == pytest.approx(whole.ashes.wt_pct)
