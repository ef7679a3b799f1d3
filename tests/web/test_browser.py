"""Each role's main task, in a real browser."""

import re
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from app.intake.tables.options import TableOptions
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.store.log import Author
from tests.digitizer.drawing import crossing_fuels
from tests.support.browser import launch_chromium
from tests.support.jobs import fail_job, hang_job
from tests.support.needs import require
from tests.support.plant import series
from tests.web.test_plant_pages import AWKWARD
from tests.web.visitors import PASSWORD, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "chromium is not on the PATH")
    with sync_playwright() as playwright, closing(launch_chromium(playwright)) as launched:
        yield launched


@pytest.fixture
def page_of(browser, stocked, add_users, serve):
    """Logs in. Afterwards no script may have failed, and nothing may have come from elsewhere."""
    add_users(stocked)
    url, troubles, contexts = serve(stocked), [], []

    def log_in(role):
        contexts.append(browser.new_context(base_url=url))
        page = contexts[-1].new_page()
        page.on("pageerror", troubles.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and troubles.append(said.text)
        )
        page.on("request", lambda asked: asked.url.startswith(url) or troubles.append(asked.url))
        page.goto("/")
        page.get_by_label("Name").fill(role)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Plant", exact=True)).to_be_visible()
        return page

    yield log_in
    for context in contexts:
        context.close()
    assert troubles == []


def type_in(page, first, second):
    page.keyboard.type(first)
    page.keyboard.press("Tab")
    page.keyboard.type(second)


def paste(field, text):
    field.evaluate(
        """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        text,
    )


def test_the_lab_types_a_test_and_the_plants_open_page_follows(stocked, page_of):
    plant, lab = page_of("plant"), page_of("lab")
    card = plant.locator("article", has=plant.get_by_role("heading", name="slag"))
    expect(card).to_contain_text(re.compile(r"Next FT\s+1217 °C"))
    lab.get_by_role("link", name="Lab", exact=True).first.click()
    lab.get_by_role("link", name="Melting test").click()
    lab.get_by_label("Sample", exact=True).focus()
    type_in(lab, "slag-5", "slag")
    lab.get_by_label("Atmosphere").select_option("unknown")
    lab.get_by_label("HT, °C").focus()
    type_in(lab, "1280", "1200")
    lab.keyboard.press("Enter")
    fluid = lab.get_by_label("FT, °C")
    expect(fluid).to_have_accessible_description(re.compile("below HT"))
    expect(fluid).to_be_focused()
    fluid.fill("1300")
    lab.keyboard.press("Enter")
    expect(lab.get_by_role("status").first).to_contain_text("stored 1 sample, 1 melting test")
    expect(plant.get_by_text("Updating the predictions")).to_be_visible()
    stocked.run()
    forecast = stocked.told("slag", "next_ft_c")["value"]
    expect(card).to_contain_text(re.compile(rf"Next FT\s+{forecast:.0f} °C"))


def test_the_lab_pastes_cells_into_a_form_and_uploads_a_file(stocked, page_of):
    page = page_of("lab")
    page.goto("/lab/add/viscosity?sample=sand")
    cells = "".join(f"{1300 + 25 * n}\t{200 - 20 * n}\r\n" for n in range(9))
    paste(page.get_by_label("Temperature, °C", exact=True), cells)
    expect(page.get_by_label("Viscosity 9, Pa·s")).to_have_value("40")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status").first).to_contain_text("9 viscosity points")
    page.get_by_role("link", name="Upload or paste").click()
    page.get_by_label("Files").set_input_files(stocked.file("sample,Runny at\nlot 9,1245\n"))
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Read Runny at as").fill("ft_c")
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="1245")).to_be_visible()
    page.get_by_role("button", name="Store").click()
    expect(page.get_by_role("status").first).to_contain_text("1 melting test")
    assert stocked.count("melting_tests", "ft_c = 1245") == 1


def test_the_plant_moves_a_share_and_plans_a_recipe(stocked, page_of):
    page = page_of("plant")
    page.get_by_role("link", name="What if").click()
    page.get_by_label("Move share 2").press("End")
    expect(page.get_by_label("Share 1, %")).to_have_value("0")
    expect(page.locator("#result h2").first).to_have_text("100% waste")
    expect(page.locator("#result")).to_contain_text(
        f"{stocked.told('waste', 'ft_c')['value']:.0f} °C"
    )
    page.get_by_role("link", name="Plan with these materials").click()
    page.get_by_label("Material 3").fill("sand")
    page.get_by_label("Value").first.fill("1500")
    page.get_by_label("Of", exact=True).select_option(label="Share of sand")
    page.get_by_role("button", name="Find the best recipe").click()
    expect(page.locator(".ternary .point").first).to_be_attached()
    page.get_by_label("Save as the blend").fill("winter")
    page.get_by_role("button", name="Save recipe").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("winter")
    assert stocked.sql("SELECT made_by FROM changes ORDER BY id DESC LIMIT 1") == [("plant",)]


def test_typed_shares_stay_as_typed_and_a_swapped_material_is_not_saved_unseen(stocked, page_of):
    page = page_of("plant")
    page.goto("/what-if?blend=mix")
    page.get_by_label("Save as the blend").fill("new")
    page.get_by_label("Share 1, %").fill("20")
    page.get_by_label("Share 2, %").fill("50")
    page.get_by_label("Material 3").fill("sand")
    page.get_by_label("Share 3, %").fill("30")
    expect(page.locator("#result h2").first).to_have_text("20% coal + 50% waste + 30% sand")
    page.get_by_label("Save as the blend").fill("new")
    page.get_by_label("Move share 3").press("Home")
    expect(page.locator("#result h2").first).not_to_contain_text("sand")
    page.get_by_label("Material 2").fill("mix")
    page.get_by_role("button", name="Save recipe").click()
    expect(page.locator("main")).to_contain_text("% mix")
    assert stocked.count("recipe_components", "material_id = 2 AND recipe_id > 1") == 0


def test_the_analyst_checks_accuracy_rolls_back_and_downloads(stocked, page_of):
    stocked.record(series("slag", [1300], first=5))
    stocked.run()
    page = page_of("analyst")
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Trend: slag").click()
    page.get_by_label("Reason").fill("an outlier")
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_text("It stays live")).to_be_visible()
    assert stocked.sql("SELECT made_by FROM live_log WHERE held IS NOT NULL") == [("analyst",)]
    page.get_by_role("link", name="Accuracy").click()
    expect(page.locator(".chart .point").first).to_be_attached()
    page.get_by_role("link", name="Downloads").click()
    with page.expect_download() as saved:
        page.get_by_label("Download Versions").click()
    assert "rolling_gm" in saved.value.path().read_text()


def test_a_chart_shows_a_name_as_typed_and_a_page_says_when_it_loses_contact(browser, stocked):
    name = AWKWARD.replace('"', "")
    stocked.record(f"sample,material,temperature_c,viscosity_pa_s\n{name},coal,1400,90\n")
    stocked.do("limit", "coal", "ft_c<=2000")
    with closing(browser.new_page(viewport={"width": 768, "height": 1024})) as page:
        with serving(stocked.database, stocked.settings) as url:
            page.goto(f"{url}/material?name=coal")
            measured = page.locator(".legendtext").filter(has_text="Measured: ").first
            expect(measured).to_have_text(f"Measured: {name}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 768
            expect(page.get_by_role("heading", level=1)).to_contain_text("Within limits")
        expect(page.get_by_role("alert")).to_contain_text("may be out of date")
        expect(page.get_by_role("heading", level=1)).to_contain_text("coal Not current")


@pytest.mark.parametrize("trouble", [fail_job, hang_job])
def test_every_page_shows_a_job_in_trouble_and_none_stays_green(stocked, page_of, trouble):
    stocked.do("limit", "mix", "ft_c<=2000")
    page = page_of("plant")
    page.goto("/what-if?blend=mix")
    expect(page.get_by_text("Within limits")).to_be_visible()
    page.get_by_label("Save as the blend").fill("half typed")
    trouble(stocked)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(page.get_by_text("Within limits")).to_have_count(0)
    expect(page.get_by_label("Save as the blend")).to_have_value("half typed")
    expect(page.get_by_label("Save as the blend")).to_be_focused()
    plan = "/what-if/plan?basis=fuel&material.0=coal&material.1=waste&find=1"
    limit = "&quantity.0=ft_c&relation.0=<=&bound.0=2000"
    for address in ("/", "/material?name=mix", plan + limit, "/what-if/measure"):
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("may be out of date")
        expect(page.locator(".within, [data-current]")).to_have_count(0)


def test_a_tech_mends_a_curve_by_clicking_and_the_mended_curve_is_what_counts(page_of, stocked):
    data, _, clicks = crossing_fuels()
    import_file(
        stocked.database,
        Upload("two.png", data),
        FileOptions(TableOptions()),
        Intent(Author("lab")),
    )
    stocked.run(["digitize"])
    page = page_of("lab")
    page.goto("/lab/pictures/1")
    page.get_by_role("link", name="Mend a curve").click()
    page.get_by_label("Curve", exact=True).select_option("1")
    picture = page.locator("#clickable img")
    page.wait_for_load_state()
    picture.evaluate("picture => picture.decode()")
    box = picture.bounding_box()
    for x, y in ((0.3, 0.7), *clicks, (0.3, 0.7)):
        picture.click(position={"x": x * box["width"], "y": y * box["height"]})
    expect(page.locator("#clickable span")).to_have_count(len(clicks))
    page.get_by_role("button", name="Add a missed curve").click()
    expect(page.get_by_role("option")).to_have_count(4)
    page.get_by_role("button", name="Undo the last mend").click()
    expect(page.get_by_role("option")).to_have_count(3)
    page.get_by_label("Curve", exact=True).select_option("1")
    page.get_by_label("Points").fill(" ".join(f"{x},{y}" for x, y in clicks))
    page.get_by_role("button", name="Redraw it").click()
    page.get_by_role("link", name="Back to the picture").click()
    page.get_by_label("Sample of curve 1").fill("coal 9")
    page.get_by_label("Heating rate").fill("10")
    page.get_by_role("button", name="Accept the curves").click()
    expect(page.get_by_text("In use", exact=True)).to_be_visible()
    stocked.run(["update"])
    assert stocked.told("coal 9", "peak_c")["value"] == pytest.approx(200, abs=10)


def test_back_after_logging_out_shows_no_page_and_no_token(page_of):
    page = page_of("lab")
    page.goto("/account")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_text("Copy your new token now")).to_be_visible()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("button", name="Log in")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("button", name="Log in")).to_be_visible()
    assert "Copy your new token" not in page.content()
