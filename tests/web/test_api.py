import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.plant import series

ROW = {"sample": "007", "material": "slag", "ft_c": 1260.5, "ht_c": ">1250", "st_c": None}


def every(web, address, **query):
    answer = web.get(address, params=query).json()
    rows = answer["predictions"]
    while answer["next"]:
        answer = web.get(answer["next"]).json()
        rows += answer["predictions"]
    return rows


def test_measurements_are_stored_once_and_corrected_on_request(plant, serve, visitor_at):
    web = visitor_at(serve(plant))

    def send(row=ROW, **more):
        return web.post("/api/measurements", json={"rows": [row], **more})

    assert send(dry_run=True).json()["change"] is None
    assert send().json()["added"] == {"label": 1, "melting": 1}
    assert send().json()["already_stored"] == 1
    (fault,) = send(ROW | {"ft_c": 1270}).json()["errors"]
    assert (fault["row"], fault["field"], "on_conflict" in fault["message"]) == (1, "ft_c", True)
    assert send(ROW | {"ft_c": 1270}, on_conflict="correct").status_code == 422
    assert (
        send(ROW | {"ft_c": 1270}, on_conflict="correct", reason="misread").json()["superseded"]
        == 1
    )
    assert plant.sql("SELECT ft_c FROM melting_tests WHERE retracted_in IS NULL") == [(1270,)]


@pytest.mark.parametrize(
    "body",
    [
        {"rows": [ROW, ROW | {"sample": "b", "ft_c": 100}]},
        {"rows": [ROW | {"flow point of the cone 2": 1300}]},
        {"rows": [ROW | {"ft_c": True}]},
        {"rows": [ROW | {"ft_c ": 1270}]},
        {"rows": [ROW], "dryrun": True},
        {"rows": []},
    ],
)
def test_a_faulty_request_stores_nothing(sqlite_plant, serve, visitor_at, body):
    answer = visitor_at(serve(sqlite_plant)).post("/api/measurements", json=body)
    assert (answer.status_code, sqlite_plant.count("changes")) == (422, 0)
    assert answer.json()["errors"][0]["message"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    row=st.dictionaries(
        st.sampled_from(
            ["sample", "ft_c", "SiO2", "sampled_at", "blend", "share_pct", "atmosphere", ""]
        ),
        st.none()
        | st.text(max_size=8)
        | st.integers()
        | st.floats(allow_nan=False, allow_infinity=False),
    )
)
def test_any_row_is_stored_or_refused(web, row):
    assert web.post("/api/measurements", json={"rows": [row]}).status_code in (200, 422)


def test_the_latest_predictions_are_those_of_the_command(stocked, web):
    def brief(rows):
        return [(row["material"], row["quantity"], row["value"], row["warning"]) for row in rows]

    rows = every(web, "/api/predictions/latest", limit=2, curves=True)
    assert brief(rows) == brief(stocked.ask("latest"))
    assert "tg_pct" not in {row["quantity"] for row in every(web, "/api/predictions/latest")}
    (row,) = every(web, "/api/predictions/latest", material="mix", quantity="ft_c")
    assert row["predicted_at"].endswith("Z")
    assert web.get("/api/predictions/latest?material=mux").status_code == 404


def test_the_history_has_each_batch_and_what_was_served_at_a_moment(stocked, web):
    only = {"material": "slag", "quantity": "next_ft_c"}
    before = stocked.told("slag", "next_ft_c")
    stocked.record(series("slag", [1300], first=5))
    stocked.run()
    values = [row["value"] for row in every(web, "/api/predictions/history", limit=1, **only)]
    assert values == [stocked.told("slag", "next_ft_c")["value"], before["value"]]
    (then,) = every(web, "/api/predictions/history", as_of=before["predicted_at"], **only)
    assert then["value"] == before["value"]
    assert [row["live"] for row in web.get("/api/versions?model=trend").json()] == [True, False]


def test_what_if_a_plan_and_a_saved_blend_agree(stocked, web):
    wish = {"use": ["coal", "waste:10..60"], "limits": ["ft_c<=1600"], "maximize": "coal"}
    plan = web.post("/api/plans", json=wish).json()
    assert (plan["feasible"], plan["shares_pct"]) == (True, {"coal": 90, "waste": 10})
    recipe = {"shares_pct": plan["shares_pct"]}
    tried = web.post("/api/what-if", json=recipe).json()["predictions"]
    assert web.post("/api/blends", json=recipe | {"name": "new"}).json()["added"] == {"recipe": 1}
    stocked.run()
    (ft_c,) = (row["value"] for row in tried if row["quantity"] == "ft_c")
    assert stocked.told("new", "ft_c")["value"] == pytest.approx(ft_c, abs=0.5)


def test_the_openapi_description_lists_the_api_and_its_token(web):
    described = web.get("/openapi.json").json()
    assert all(path.startswith(("/api/", "/health")) for path in described["paths"])
    assert described["paths"]["/api/plans"]["post"]["security"] == [{"HTTPBearer": []}]
    (row, *_) = web.get("/api/predictions/latest").json()["predictions"]
    assert described["components"]["schemas"]["Prediction"]["properties"].keys() <= row.keys()


def test_the_described_example_gives_predictions(sqlite_plant, serve, visitor_at):
    web = visitor_at(serve(sqlite_plant))
    schemas = web.get("/openapi.json").json()["components"]["schemas"]
    keys = schemas["MeasurementRow"]["properties"]
    assert keys["ft_c"]["anyOf"][0] == {"type": "number", "minimum": 400, "maximum": 3500}
    assert "MJ/kg" in keys["lhv_mj_kg"]["description"]
    assert "dry_ash_free" in keys["moisture_basis"]["anyOf"][0]["enum"]
    (rows,) = schemas["Measurements"]["properties"]["rows"]["examples"]
    assert all(row.keys() <= keys.keys() for row in rows)
    assert web.post("/api/measurements", json={"rows": rows}).status_code == 200
    sqlite_plant.run()
    assert all(sqlite_plant.told(name, "ft_c")["value"] for name in ("lignite", "fluxed"))


def test_a_body_that_is_not_utf_8_is_refused_with_the_cause(web):
    body = '{"rows": [{"sample": "Popiół", "ft_c": 1200}]}'.encode("cp1250")
    sent = web.post("/api/measurements", content=body, headers={"content-type": "application/json"})
    assert [fault["code"] for fault in sent.json()["errors"]] == ["not_utf8"]
