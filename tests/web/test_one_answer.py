"""SQL, the commands and the API give the same answer to the same question."""

import numpy as np
import pytest

from tests.support.plant import as_csv

MATERIALS = ("coal", "waste", "sand", "mix")
NUMBERS = ("value", "low", "high")


def random_limits(rng):
    return [
        f"ft_c<={rng.integers(1200, 1500)}",
        f"viscosity_pa_s@{rng.integers(1300, 1600)}<={rng.integers(2, 60)}",
        f"tg_pct@{rng.choice([333, 501.5, 1400])}>={rng.integers(10, 90)}",
        f"CaO<={rng.integers(10, 30)}",
    ]


def agree(some, served, *columns):
    """The phases are solved in single precision, so the fourth digit can depend on the batch."""
    assert some
    expected = {(row["quantity"], row["temperature_c"]): row for row in served}
    for row in some:
        other = expected[row["quantity"], row["temperature_c"]]
        numbers = np.array([[each[name] for name in NUMBERS] for each in (row, other)], float)
        np.testing.assert_allclose(*numbers, rtol=5e-3, atol=0.02, err_msg=str(row))
        assert [row[name] for name in columns] == [other[name] for name in columns], row


@pytest.mark.parametrize("seed", range(2))
def test_a_recipe_is_told_the_same_however_it_is_asked(stocked, web, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.choice(MATERIALS, 2, replace=False).tolist()
    share, basis = int(rng.integers(1, 100)), str(rng.choice(["fuel", "dry", "ash"]))
    shares, limits = {first: 100 - share, second: share}, random_limits(rng)
    odd = {
        "sample": "odd",
        "material": rng.choice([first, second]),
        "ft_c": rng.integers(1150, 1560),
    }
    stocked.record(as_csv(odd))
    recipe = [
        {"blend": "x", "component": n, "share_pct": s, "basis": basis} for n, s in shares.items()
    ]
    stocked.record(as_csv(*recipe))
    stocked.run()
    unlimited = stocked.ask("latest", "--material", "x")
    stocked.do("limit", "x", *limits)
    served = stocked.ask("latest", "--material", "x")
    said = ("warning", "warning_codes", "limit_status", "model_version")

    def posted(path, **body):
        return web.post(path, json={"basis": basis, "limits": limits} | body).json()

    agree(web.get("/api/predictions/latest?material=x").json()["predictions"], served, *said)
    tried = posted("/api/what-if", shares_pct=shares)["predictions"]
    assert len(tried) == len(served)
    agree(tried, served, *said)
    agree(stocked.ask("predict", stocked.file(as_csv(*recipe))), unlimited, *said)
    swept = stocked.ask("sweep", first, f"{second}:{share}..{share}", "--basis", basis)
    agree([row for row in swept if row["model"]], unlimited, "warning")
    use = [first, f"{second}:{share}..{share}"]
    plan = posted("/api/plans", use=use)
    verdicts = stocked.sql("SELECT quantity, limit_status FROM latest_verdicts ORDER BY limit_id")
    if "sand" in shares:
        # Sand has no TG run, so there is no plan with a limit on burning.
        assert plan["missing"] and verdicts.pop(2) == ("tg_pct", "may_break")
        plan = posted("/api/plans", use=use, limits=[*limits[:2], limits[3]])
    agree(
        [row for row in plan["predictions"] if row["model"] != "dtg" or "sand" not in shares],
        served,
        *said,
    )
    assert [each["holds"] for each in plan["limits"]] == [s == "within" for _, s in verdicts]
