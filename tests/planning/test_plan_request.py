import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import RefusedError
from app.intake.names import clean_name
from app.services.planning.request import PlanRequest, Subject, Use


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fly ash", Use("fly ash")),
        ("BL ash:10..60", Use("BL ash", 10, 60)),
        ("coal: 2.5% .. 7.25%", Use("coal", 2.5, 7.25)),
        ("coal:..30", Use("coal", 0, 30)),
        ("coal:30..", Use("coal", 30, 100)),
        ("mix 70:30", Use("mix 70:30")),
        ("mix 70:30:5..5", Use("mix 70:30", 5, 5)),
        ("lot:1..2:0..100", Use("lot:1..2")),
        ("no. 1..2", Use("no. 1..2")),
    ],
)
def test_a_range_is_read_only_at_the_end_of_a_name(text, expected):
    assert Use.parse(text) == expected


@given(st.text("ab :.%12", min_size=1).filter(str.strip), st.integers(0, 10_000))
def test_any_name_survives_when_its_bounds_are_written_out(name, hundredths):
    use = Use.parse(f"{name}:{hundredths / 100}..100")
    assert use == Use(clean_name(name), hundredths / 100, 100)


def test_a_material_goes_before_a_quantity_of_its_name():
    assert PlanRequest.parse(["cost", "b"], [], minimize="cost").objective.material == "cost"
    assert PlanRequest.parse(["a", "b"], [], minimize="cost").objective.subject == Subject("cost")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"use": ["a"]}, "2 to 20 materials"),
        ({"use": list("abcdefghijklmnopqrstu")}, "2 to 20 materials"),
        ({"use": ["a", "a:0..5"]}, '"a" is named twice'),
        ({"use": ["a:60..10", "b"]}, "the lower one first"),
        ({"use": ["a:-5..10", "b"]}, "from 0 to 100"),
        ({"use": ["a:0..33.333", "b"]}, "two decimals"),
        ({"use": ["a:60..100", "b:50..100"]}, "lowest shares total 110%"),
        ({"use": ["a:0..40", "b:0..50"]}, "highest shares total 90%"),
        ({"limits": ["next_ft_c<=1300"]}, "Use ft_c"),
        ({"limits": ["ft_c=1300"]}, "is no limit"),
        ({"basis": "wet"}, "is no basis"),
        ({"confidence": 0.9}, "per cent from 50"),
        ({"confidence": 100}, "per cent from 50"),
        ({"confidence": float("nan")}, "per cent from 50"),
        ({"maximize": "a", "minimize": "cost"}, "one aim"),
        ({"maximize": "flyash", "use": ["fly ash", "b"]}, 'Did you mean "fly ash"'),
        ({"minimize": "viscosity_pa_s"}, "Give a temperature"),
    ],
)
def test_a_request_that_cannot_be_meant_is_refused(change, message):
    with pytest.raises(RefusedError, match=message):
        PlanRequest.parse(**{"use": ["a", "b"], "limits": ["ft_c<=1300"]} | change)
