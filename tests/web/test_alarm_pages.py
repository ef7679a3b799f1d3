"""Alarms, reports and sheets through the pages, and the API as its description gives it."""

import re
from datetime import UTC, datetime

from tests.support.plant import as_csv
from tests.web.visitors import Page


def read_hot(plant):
    plant.do("limit", "coal", "ft_c<=1450")
    plant.record(as_csv({"sample": "<hot>", "material": "coal", "ft_c": 1490, "source": "lab B"}))
    plant.run()


def test_the_page_says_what_acknowledging_does_and_the_report_tells_of_it(stocked, web):
    read_hot(stocked)
    listing = web.open("/alarms")
    assert "coal, FT at most 1450" in listing.text
    assert "1 alarm not yet acknowledged" in web.open("/").text
    page = web.open(listing.links["Acknowledge…"])
    assert 'sets aside the melting test of sample "<hot>"' in page.text
    assert web.press(page, "Acknowledge").faults.keys() == {"reason"}
    assert "is acknowledged" in web.press(page, "Acknowledge", {"reason": "<b>slipped"}).text
    assert stocked.sql("SELECT limit_status FROM latest_verdicts") != [("breaks",)]
    assert web.open("/lab/sample", name="<hot>").status == 200
    report = web.press("/reports", "Open", {"month": f"{datetime.now(UTC):%Y-%m}"})
    assert "“<b>slipped”" in report.text and "set a reading aside" in report.text
    assert "<hot> lab B" in report.text and "1490 ✕" in report.text
    assert not re.search(r'<script|src=|url\(|href="(?!data:)', report.html)
    assert "is no month" in web.press("/reports", "Open", {"month": "2027-13"}).text


def test_only_the_plant_answers_for_a_limit(stocked, serve, visitor_at, add_users):
    read_hot(stocked)
    add_users(stocked)
    url, answers = serve(stocked), {}
    for role in ("lab", "plant"):
        token = stocked.do("users", "token", role).out.strip()
        api = visitor_at(url, headers={"Authorization": f"Bearer {token}"})
        (alarm,) = api.get("/api/alarms").json()["alarms"]
        address = f"/api/alarms/{alarm['alarm']}"
        body = {"reason": "retested", "seen": api.get(address).json()["seen"]}
        answers[role] = api.post(f"{address}/acknowledge", json=body)
    assert answers["lab"].status_code == 403
    assert answers["plant"].json()["acknowledged_by"] == "plant"


def test_a_material_and_a_plan_each_have_a_sheet(web):
    sheet = web.open(web.open("/material", name="mix").links["Sheet for the shift"])
    assert "70% coal + 30% waste" in sheet.text
    asked = {"material.0": "coal", "material.1": "waste", "low.1": "25", "aim": "material.0"}
    plan = web.press("/what-if/plan", "Find the best recipe", asked | {"throughput_t_h": "8"})
    assert "coal 75% 6 t/h" in Page(web.get(plan.links["Sheet for the shift"])).text


def test_the_descriptions_examples_give_predictions(sqlite_plant, serve, visitor_at):
    web = visitor_at(serve(sqlite_plant))
    described = web.get("/openapi.json").json()

    def send(path):
        body = described["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        keys = described["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
        example = {k: v["examples"][0] for k, v in keys["properties"].items() if "examples" in v}
        answer = web.post(path, json=example)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def fluid_c(answer):
        return [row["value"] for row in answer["predictions"] if row["quantity"] == "ft_c"]

    send("/api/measurements")
    sqlite_plant.run()
    assert all(fluid_c(web.get("/api/predictions/latest?material=fluxed").json()) or [None])
    assert fluid_c(send("/api/what-if"))[0] and send("/api/plans")["feasible"]
    assert send("/api/blends")["added"] == {"recipe": 1}


def test_the_api_drops_nothing_from_a_request_unseen(web):
    def code(answer):
        return answer.status_code, answer.json()["errors"][0]["code"]

    history = "/api/predictions/history?material=coal"
    assert code(web.get(f"{history}&asof=2027-01-01")) == (422, "unknown_parameter")
    assert 'Did you mean "as_of"' in web.get(f"{history}&asof=").json()["errors"][0]["message"]
    assert code(web.get(f"{history}&limit=1&limit=2")) == (422, "repeated_parameter")
    assert web.get(f"{history}&quantity=ft_c&quantity=it_c").status_code == 200
    shares = {"shares_pct": {"coal": 50, "coal ": 50, "waste": 50}}
    assert code(web.post("/api/what-if", json=shares)) == (422, "same_keys")
    dry = web.post("/api/measurements?dry_run=true", json={"rows": [{"sample": "x", "ft_c": 1200}]})
    assert code(dry) == (422, "unknown_parameter")
