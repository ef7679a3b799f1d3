import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.notices import Message, Notices, WordedText
from app.services.limits.limit import Limit
from app.web.cache import ExpiringStore
from app.web.charts.figure import band
from app.web.display.labels import figure, for_page
from app.web.display.warnings import remarks_on


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (1216.67, "°C", "1217"),
        (-0.2, "°C", "0"),
        (24.96, "Pa·s", "25"),
        (12345.6, "Pa·s", "12346"),
        (-0.01234, "", "−0.0123"),
        (5.791e-11, "", "5.79×10⁻¹¹"),
    ],
)
def test_a_figure_has_the_digits_that_it_can_bear(value, unit, shown):
    assert figure(value, unit) == shown


def test_limits_are_spelt_out():
    said = for_page(
        Message("a", "{one} can be met, but not with {other}.")(
            one=Limit.parse("viscosity_pa_s@1400<=25"), other=Limit.parse("cost<=40.5")
        )
    )
    assert " ".join(said.split()) == (
        "Viscosity at 1400 °C at most 25 Pa·s can be met, but not with Cost at most 40.5 per t."
    )


def test_a_warning_on_part_of_a_curve_says_which_parts():
    rows = [
        {"model": "viscosity", "quantity": "viscosity_pa_s", "value": 1.0, "temperature_c": at_c}
        | {"warning": None if at_c == 1300 else "Unseen."}
        for at_c in (1100, 1200, 1300, 1400)
    ]
    (remark,) = remarks_on(rows)
    assert remark.subject == "Viscosity at 1100 to 1200 and 1400 °C"


@given(st.lists(st.sets(st.sampled_from(["One.", "Two at 1.5 Pa·s.", '"x" lacks y.'])), min_size=1))
def test_every_warning_is_said_and_only_once(warnings):
    rows = [
        {"model": "melting", "quantity": "ft_c", "value": 1.0, "temperature_c": None}
        | {"warning": WordedText.of(Notices(*(Message("a", text)() for text in sorted(own))))}
        for own in warnings
    ]
    said = " ".join(remark.text for remark in remarks_on(rows))
    assert all(said.count(sentence) == 1 for own in warnings for sentence in own)


def test_a_band_is_not_drawn_across_a_gap():
    outline = band([0, 1, 2, 3], [1, 1, None, 1], [2, 2, None, 2], "#000000")
    assert outline["x"] == [0, 1, 1, 0, None, 3, 3, None]


def test_the_oldest_upload_makes_room():
    held = ExpiringStore(room=10, lasts_s=60)
    tickets = [held.put("owner", name, 4) for name in "abc"]
    assert [held.look("owner", ticket) for ticket in tickets] == [None, "b", "c"]
