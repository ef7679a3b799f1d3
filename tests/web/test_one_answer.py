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


def keyed(rows, *columns):
    return {
        (row["quantity"], row["temperature_c"]): [
            *(
                pytest.approx(row[name], rel=5e-3, abs=1e-3) if row[name] else None
                for name in NUMBERS
            ),
            *(row[name] for name in columns),
        ]
        for row in rows
    }


def agree(some, served, *columns):
    found, expected = keyed(some, *columns), keyed(served, *columns)
    assert found
    for key, (value, low, high, *rest) in found.items():
        assert [n and n.expected for n in (value, low, high)] + rest == expected[key], key


@pytest.mark.parametrize("seed", range(3))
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
    plan = posted("/api/plans", use=[first, f"{second}:{share}..{share}"])
    agree(plan["predictions"], served, *said)
    statuses = stocked.sql("SELECT limit_status FROM latest_verdicts ORDER BY limit_id")
    assert [each["holds"] for each in plan["limits"]] == [s == "within" for (s,) in statuses]
