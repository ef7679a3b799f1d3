import re

import pytest

from tests.support.jobs import fail_job
from tests.support.plant import COAL, as_csv, series
from tests.web.conftest import stock

AWKWARD = "<img src=x>/../\"a\" & %{y} 'b'?#"


def crawl(web, start=("/", "/api", "/account")):
    """One page of each kind that links lead to."""
    pages, waiting = {}, list(start)
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"(?<!model)=[^&]*|\d+", "", address)
        if kind not in pages and address.startswith("/") and not re.search("file|json|templ", kind):
            pages[kind] = web.open(address)
            waiting += pages[kind].links.values()
    assert {kind: page.status for kind, page in pages.items() if page.status != 200} == {}
    return pages


def test_every_page_opens_on_an_empty_database_and_stores_nothing(sqlite_plant, serve, visitor_at):
    pages = crawl(visitor_at(serve(sqlite_plant)))
    assert len(pages) > 20
    assert "No materials yet" in pages["/"].text
    assert not any("Simulated" in page.text for page in pages.values())
    assert sqlite_plant.count("model_versions") == 0


def test_every_page_says_that_simulated_data_is_simulated(plant, serve, visitor_at):
    stock(plant.database)
    pages = crawl(visitor_at(serve(plant)))
    assert {"/material?name", "/lab/sample?name", "/models/version?number"} <= pages.keys()
    assert all("Simulated data." in page.text for page in pages.values())
    assert not any(re.search(r'(src|href)="(https?:)?//', page.html) for page in pages.values())
    options = re.findall(r".{40} --[a-z]+|See ashcast", " ".join(p.text for p in pages.values()))
    assert options == []


def test_the_front_page_shows_the_numbers_of_the_sql_view(stocked, web):
    card = re.search(r"mix 70% coal \+ 30% waste.*?Burnout \d+ °C", web.open("/").text)[0]
    for quantity, label in (("ft_c", "FT"), ("t25_c", "T25"), ("ignition_c", "Ignition")):
        row = stocked.told("mix", quantity)
        value, low, high = (round(row[name]) for name in ("value", "low", "high"))
        assert f"{label} {value} °C 90% interval {low} to {high}" in card


def test_a_missing_number_shows_its_reason(web):
    text = web.open("/", q="slag").text
    assert "Melting points" not in text
    assert re.search(r"Melting: .*no ash analysis", text)


def test_a_broken_limit_puts_its_material_first_at_once(stocked, web):
    page = web.press("/material?name=sand", "Set limit", {"bound": "900"})
    assert "Breaks a limit" in page.text
    assert re.search(
        r"Age of data sand Breaks a limit FT at most 900 °C −\d+ °C today", web.open("/").text
    )
    assert "mix" not in web.open("/", show="limits").links
    assert stocked.ask("limit") == [{"material": "sand", "limit": "ft_c<=900"}]
    web.press(page, "Remove")
    assert stocked.ask("limit") == []


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        ("ft_c<=2500", "Within limits"),
        ("viscosity_pa_s@1400<=0.01", "Breaks a limit"),
        ("base_acid_ratio>=5", "Breaks a limit"),
        ("ignition_c<=600", "May break a limit"),
    ],
)
def test_limits_are_judged_on_values_curves_ratios_and_gaps(stocked, web, limit, said):
    stocked.do("limit", "sand", limit)
    assert f"sand {said}" in web.open("/").text


def test_a_material_shows_its_forecast_and_measured_points(stocked, web):
    traces = {
        trace["name"]: trace for trace in web.open("/material", name="slag").charts[0]["data"]
    }
    assert traces["FT"]["y"] == [1190, 1200, 1250, 1200]
    assert traces["Next FT"]["y"] == [pytest.approx(1216.7, abs=0.1)]
    viscosity, _, tg, *_ = web.open("/material", name="waste").charts
    band, *_, measured = viscosity["data"]
    assert band["fill"] == "toself"
    assert measured["x"] == [1300, 1350, 1400, 1450, 1500, 1550]
    assert [trace["name"] for trace in tg["data"]] == [
        "90% interval",
        "Predicted",
        "Measured: waste",
    ]


def test_a_failing_job_shows_on_the_front_page_and_fails_the_health_check(stocked, web):
    assert web.get("/health").json() == {"status": "ok", "jobs": []}
    fail_job(stocked)
    text = web.open("/").text
    assert "may be out of date" in text
    assert "Out of memory." in text
    assert "are up to date" not in text
    health = web.get("/health")
    assert (health.status_code, health.json()["jobs"]) == (503, ["update melting"])


def test_with_no_limit_set_the_page_does_not_say_that_every_limit_holds(web):
    assert "No limit is set" in web.open("/", show="limits").text


def test_a_new_recipe_is_not_green_until_it_has_been_predicted(stocked, web):
    stocked.do("limit", "mix", "ft_c<=2000")
    assert "mix Within limits" in web.open("/material", name="mix").text
    stocked.record(
        "blend,component,share_pct\nmix,sand,100\nnew,coal,100\n", "--correct", "--reason", "x"
    )
    assert "mix May break a limit Out of date" in web.open("/material", name="mix").text
    assert "The jobs have not taken it up" in web.open("/material", name="new").text


def test_the_stamp_changes_with_a_measurement(stocked, web):
    before = web.get("/stamp").text
    stocked.record(series("slag", [1230], first=5))
    assert web.get("/stamp").text != before
    assert "Updating the predictions" in web.open("/").text


def test_what_is_kept_in_memory_does_not_outlive_a_restore(sqlite_plant, serve, visitor_at):
    plant, web = sqlite_plant, visitor_at(serve(sqlite_plant))
    plant.record(series("first", [1200]))
    plant.do("backup", plant.folder / "copy.db")
    plant.record(series("undone", [1200]))
    assert "undone" in web.open("/").links
    plant.do("restore", plant.folder / "copy.db", "--replace")
    plant.record(series("second", [1200]))
    assert plant.count("changes") == 2
    assert web.open("/").links.keys() & {"first", "undone", "second"} == {"first", "second"}


def test_many_materials_come_a_page_at_a_time(sqlite_plant, serve, visitor_at):
    sqlite_plant.record(as_csv(*({"sample": f"lot {n:02}", "ft_c": 1200} for n in range(45))))
    web, seen, address = visitor_at(serve(sqlite_plant)), [], "/"
    while address:
        page = web.open(address)
        seen += [name for name in page.links if name.startswith("lot")]
        address = page.links.get("Next")
    assert seen == [f"lot {n:02}" for n in (*range(45), *range(20, 45))]
    assert "lot 44" in web.open("/", page=999).links
    assert "lot 07" in web.open("/", q="T 07").links


def test_a_name_stays_text_in_pages_charts_and_links(stocked, web):
    fields = {"sample": AWKWARD, "material": AWKWARD, "source": AWKWARD}
    web.press("/lab/add/ash", "Save", fields | {name: str(pct) for name, pct in COAL.items()})
    web.press(
        "/lab/add/viscosity", "Save", fields | {"temperature_c.0": "1400", "viscosity_pa_s.0": "30"}
    )
    stocked.run()
    material = web.open(web.open("/").links[AWKWARD])
    sample = web.open(web.open("/lab/samples").links[AWKWARD])
    for page in (material, sample):
        assert page.status == 200
        assert AWKWARD in page.text
        assert "<img src=x>" not in page.html
    assert material.charts[0]["data"][-1]["name"] == (
        "Measured: &lt;img src=x&gt;/../\"a\" &amp; %&#123;y} 'b'?#"
    )


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/material?name=wast", 404, 'Did you mean "waste"?'),
        ("/lab/sample?name=", 404, "There is no sample"),
        ("/models/version?number=99999999999", 422, "number"),
        ("/lab/pictures/7", 404, "There is no picture 7."),
        ("/?page=x", 422, "page"),
        ("/?q=%00", 400, "null"),
        ("/static/server.py", 404, "no such page"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(web, address, status, said):
    page = web.open(address)
    assert (page.status, said in page.text) == (status, True)
