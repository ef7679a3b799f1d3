import io
import re

import pytest

from jobs.demo.simulation import COAL_STEPS, SimulatedLab
from tests.support.plant import COAL, as_csv

MELTING = {"sample": "007", "it_c": "1150", "st_c": "1180", "ht_c": "1240", "ft_c": "1260"}
IN_FORCE = "SELECT it_c, ft_c FROM melting_tests WHERE retracted_in IS NULL ORDER BY id"


@pytest.fixture
def lab(sqlite_plant):
    return sqlite_plant


@pytest.fixture
def web(lab, serve, visitor_at):
    return visitor_at(serve(lab))


def test_each_form_stores_its_kind_of_record(plant, serve, visitor_at):
    web = visitor_at(serve(plant))
    label = {"material": "coal", "sampled_at": "2026-03-04", "time": "08:30", "source": "lab A"}
    ash = {name: str(pct) for name, pct in COAL.items()} | {"MnO": "<0.01", "Cl": "n.d."}
    grid = {"temperature_c.0": "1400", "viscosity_pa_s.0": "12,5"}
    grid |= {"temperature_c.3": "1500", "viscosity_pa_s.3": "4"}
    for kind, fields in {
        "melting": MELTING | label | {"ft_c": ">1500"},
        "ash": {"sample": "007"} | ash,
        "fuel": {"sample": "007", "moisture_basis": "dry", "ash_pct": "12", "hhv_mj_kg": "27"},
        "viscosity": {"sample": "007", "cooling_rate_c_min": "2"} | grid,
        "recipe": {"blend": "pure", "basis": "ash", "component.0": "coal", "share_pct.0": "100"},
    }.items():
        page = web.press(f"/lab/add/{kind}", "Save", fields)
        assert (page.status, "stored" in page.text) == (200, True), page.text
        assert "Not used" not in page.text
    assert plant.sql("SELECT ft_c, ft_over, atmosphere FROM melting_tests") == [
        (1500, True, "reducing")
    ]
    assert plant.sql("SELECT sio2_pct, feo_pct, mno_pct FROM ash_analyses") == [(50, None, 0.01)]
    assert plant.sql("SELECT moisture_basis, hhv_mj_kg FROM fuel_analyses") == [("dry", 27)]
    points = "SELECT temperature_c, viscosity_pa_s, cooling_rate_c_min FROM viscosity_points"
    assert sorted(plant.sql(points)) == [(1400, 12.5, 2), (1500, 4, 2)]
    assert plant.sql("SELECT basis FROM recipes") == [("ash",)]
    assert "A sample of coal, taken 2026-03-04 08:30" in web.open("/lab/sample", name="007").text


def test_a_fault_stands_beside_its_field_and_nothing_typed_is_lost(lab, web):
    typed = MELTING | {"ft_c": "1200", "source": 'lab "B"', "atmosphere": "inert"}
    page = web.press("/lab/add/melting", "Save", typed)
    assert page.status == 422
    assert "below HT" in page.faults["ft_c"]
    assert {name: page.value(name) for name in typed} == typed
    assert lab.count("changes") == 0


def test_a_fault_in_a_grid_marks_its_own_row(web):
    fields = {"sample": "s", "temperature_c.1": "1400", "viscosity_pa_s.1": "9"}
    fields |= {"temperature_c.4": "1500", "viscosity_pa_s.4": "thick"}
    assert list(web.press("/lab/add/viscosity", "Save", fields).faults) == ["viscosity_pa_s.4"]
    recipe = {"blend": "b", "component.2": "coke", "share_pct.2": "100"}
    assert "no material" in web.press("/lab/add/recipe", "Save", recipe).faults["component.2"]


@pytest.mark.parametrize("kind", ["melting", "ash", "viscosity"])
def test_a_form_with_no_value_stores_nothing(lab, web, kind):
    assert web.press(f"/lab/add/{kind}", "Save", {"sample": "s"}).faults
    assert lab.count("samples") == 0


def test_a_point_is_a_decimal_one_and_a_doubtful_comma_is_refused(lab, web):
    point = {"sample": "s", "temperature_c.0": "1500"}
    page = web.press("/lab/add/viscosity", "Save", point | {"viscosity_pa_s.0": "1,255"})
    assert "no comma" in page.faults["viscosity_pa_s.0"]
    assert "sampled_at" in web.press(page, "Save", {"time": "08:00"}).faults
    web.press(page, "Save", {"viscosity_pa_s.0": "1.255"})
    assert lab.sql("SELECT viscosity_pa_s FROM viscosity_points") == [(1.255,)]


def test_a_second_value_must_be_called_a_correction_or_a_replicate(lab, web):
    web.press("/lab/add/melting", "Save", MELTING)
    page = web.press("/lab/add/melting", "Save", MELTING | {"ft_c": "1270"})
    assert "Save it as a correction" in page.faults["ft_c"]
    assert "reason" in web.press(page, "Save", {"conflict": "correct"}).faults
    web.press(page, "Save", {"conflict": "replicate"})
    assert lab.sql(IN_FORCE) == [(1150, 1260), (1150, 1270)]


def test_a_correction_replaces_the_very_replicate_chosen(lab, web):
    web.press("/lab/add/melting", "Save", MELTING)
    web.press("/lab/add/melting", "Save", MELTING | {"ft_c": "1290", "conflict": "replicate"})
    form = web.open("/lab/correct", name="007", record="melting:2")
    assert "already on record" in web.press(form, "Save correction", {"reason": "none"}).text
    page = web.press(form, "Save correction", {"it_c": "", "ft_c": "1261", "reason": "misread"})
    assert lab.sql(IN_FORCE) == [(1150, 1260), (None, 1261)]
    assert re.search(r"FT 1290 °C.*Superseded .* by .*: “misread”", page.text)
    assert web.press(form, "Save correction", {"ft_c": "1262", "reason": "late"}).status == 422
    web.press("/lab/changes/3", "Undo this change", {"reason": "it was right"})
    assert lab.sql(IN_FORCE) == [(1150, 1260), (1150, 1290)]


def test_a_sample_can_move_to_another_material_and_keeps_its_time(lab, web):
    lab.record("sample,material,sampled_at,ft_c\ns,coal,2026-03-04 08:30:15,1200\n")
    form = web.open(web.open("/lab/sample", name="s").links["Correct these details"])
    page = web.press(form, "Save correction", {"material": "coke", "reason": "mislabelled"})
    assert "A sample of coke" in page.text
    assert lab.sql("SELECT count(DISTINCT sampled_at), count(*) FROM sample_labels") == [(1, 2)]


def test_a_retraction_needs_a_reason_and_stays_in_the_trail(lab, web):
    web.press("/lab/add/melting", "Save", MELTING)
    page = web.press("/lab/sample?name=007", "Retract ticked", {"record": "melting:1"})
    assert "reason" in page.faults
    page = web.press(page, "Retract ticked", {"reason": "cracked cone"})
    assert lab.sql(IN_FORCE) == []
    assert re.search(r"FT 1260 °C.*Retracted.*cracked cone", page.text)


def test_a_suspect_value_waits_in_the_queue_until_confirmed(lab, web):
    lab.record("sample,ft_c\nhot,2300\n")
    queue = web.open("/lab/suspects")
    assert "Suspects 1" in queue.text
    page = web.press(queue, "Confirm ticked as right", {"record": queue.records()})
    assert "Nothing waits" in page.text
    assert lab.count("melting_tests", "confirmed_in IS NOT NULL") == 1


def test_an_upload_is_previewed_in_stored_units_before_it_is_stored(lab, web):
    content = "Probe;FT (°F);Colour\nA;2192,0;red\n".encode("cp1252")
    preview = web.upload(content, "März 1.csv")
    assert "FT, °C A 1200" in preview.text
    assert "Colour Not used" in preview.text
    assert lab.count("changes") == 0
    assert "stored 1 sample, 1 melting test" in web.press(preview, "Store").text
    original = web.get(web.open("/lab/changes").links["März 1.csv"])
    assert original.content == content
    assert (
        original.headers["content-disposition"] == "attachment; filename*=UTF-8''M%C3%A4rz%201.csv"
    )


def test_unknown_headers_are_mapped_previewed_again_and_remembered(lab, web):
    preview = web.upload(b"Pot,Runny at\nA,1250\n")
    assert "no table was found" in preview.text
    preview = web.press(preview, "Store", {"read_as": ["sample", "ft_c"]})
    assert "nothing is stored yet" in preview.text
    assert lab.count("changes") == 0
    web.press(preview, "Store")
    web.press(web.upload(b"Pot,Runny at\nB,1270\n"), "Store")
    assert lab.sql(IN_FORCE) == [(None, 1250), (None, 1270)]


def test_faulty_rows_keep_a_file_out_unless_they_are_left_out(lab, web):
    pasted = "sample\tHT\tFT\r\nA\t1200\t1250\r\nB\t1300\t1100\r\n"
    preview = web.press("/lab/upload", "Preview", {"pasted": pasted})
    assert 'row 3, "FT"' in preview.text
    assert b"B,1300,1100" in web.submit(preview, "Download the faulty rows").content
    preview = web.press(preview, "Store")
    assert (preview.status, lab.count("changes")) == (422, 0)
    web.press(preview, "Store", {"skip_bad": "1"})
    assert lab.sql(IN_FORCE) == [(None, 1250)]


def test_a_tg_run_is_drawn_and_takes_the_gas_given(lab, web):
    run = SimulatedLab(0).tg_run("run", [(COAL_STEPS, 1)])
    preview = web.upload(run.content, run.name, atmosphere="N2", material="coal")
    assert "TG in N2 at 20 °C/min" in preview.text
    assert preview.charts[0]["data"][0]["y"][0] == pytest.approx(100, abs=0.1)
    web.press(preview, "Store")
    assert lab.sql("SELECT gas FROM tg_runs") == [("N2",)]


def test_a_held_upload_is_only_its_senders(lab, web, visitor_at):
    ticket = web.upload(as_csv(MELTING).encode()).value("ticket")
    other = visitor_at(web.base_url)
    data = {"ticket": ticket, "form_token": other.open("/lab/upload").value("form_token")}
    assert "no longer held" in other.post("/lab/upload", data=data).text


def plot_png():
    """A TG curve that falls from 100 to 20% round 450 °C, on axes with no numbers."""
    import numpy as np
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (800, 600), "white")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((100, 50, 740, 530), outline="black", width=2)
    temperature_c = np.linspace(110, 890, 300)
    mass_pct = 20 + 80 / (1 + np.exp((temperature_c - 450) / 35))
    pixels = np.column_stack([100 + (temperature_c - 100) * 0.8, 530 - mass_pct * 4])
    pen.line(pixels.ravel().tolist(), "red", 3)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_picture_gets_its_axes_fixed_and_its_curve_assigned(lab, web):
    web.press(web.upload(plot_png(), "plot.png"), "Store")
    lab.run(["digitize"])
    review = web.open(web.open("/lab/pictures").links["plot.png"])
    assert "Needs review" in review.text
    assert "x_axis.1" in web.press(review, "Read again", {"x_axis.0": "100"}).faults
    axes = {"x_axis.0": "100", "x_axis.1": "900", "y_axis.0": "0", "y_axis.1": "120"}
    review = web.press(review, "Read again", axes | {"x_unit": "degC", "y_unit": "%", "kind": "TG"})
    assert web.get("/lab/pictures/1/overlay.png").content.startswith(b"\x89PNG")
    about = {"curve.1": "coal 7", "atmosphere": "air", "heating_rate_c_min": "10"}
    changed = web.press(review, "Accept the curves", about | {"y_axis.1": "121"})
    assert ("Check the curves" in changed.text, lab.count("tg_runs")) == (True, 0)
    review = web.press(changed, "Read again", {"y_axis.1": "120"})
    assert "In use" in web.press(review, "Accept the curves").text
    lab.run(["update"])
    assert lab.told("coal 7", "peak_c")["value"] == pytest.approx(450, abs=10)
    review = web.open("/lab/pictures/1")
    assert [review.value(name) for name in about] == list(about.values())
    cleared = web.press(review, "Accept the curves", {"heating_rate_c_min": "", "reason": "unsure"})
    assert (cleared.status, "heating rate" in cleared.text) == (422, True)
    again = web.press(review, "Read again", {"y_axis.1": "121"})
    assert "are not in use" in again.text
    unnamed = web.press("/lab/pictures/1", "Accept the curves", {"reason": "better axes"})
    assert "in use are those of coal 7" in unnamed.text
    web.press("/lab/pictures/1", "Reject the picture", {"reason": "wrong coal"})
    assert lab.count("tg_runs", "retracted_in IS NULL") == 0


def test_an_undo_is_seen_before_it_is_made_and_can_be_redone(lab, web):
    lab.record("sample,SiO2,K2O\nG-1,50,21\n")
    form = web.open("/lab/correct", name="G-1", record="ash:1")
    web.press(form, "Save correction", {"K2O": "2.1", "reason": "slip"})
    planned = web.open(web.open("/lab/changes").links["Undo change 1…"])
    assert re.search(r"Goes .*G-1 ash analysis SiO₂ 50 wt% K₂O 2.1", planned.text)
    lab.record("sample,CaO\nG-1,30\n")
    planned = web.press(planned, "Undo this change", {"reason": "wrong file"})
    assert "Check again" in planned.text and re.search(r"Comes back .*CaO 30", planned.text)
    listed = web.press(planned, "Undo this change")
    assert re.search(r"1 · import Undone .* lab.csv G-1", listed.text)
    in_force = "SELECT sio2_pct, k2o_pct, cao_pct FROM ash_analyses WHERE retracted_in IS NULL"
    assert lab.sql(in_force) == [(None, None, 30)]
    web.press(listed.links["Redo change 1…"], "Redo this change", {"reason": "right after all"})
    assert lab.sql(in_force) == [(50, 2.1, 30)]


def test_a_correcting_upload_first_lists_what_it_replaces_and_what_stays_out(lab, web):
    lab.record("sample,ft_c\nG-1,1620\nG-2,1300\n")
    lab.record("sample,ft_c\nG-1,1260\n", "--correct", "--reason", "slip")
    preview = web.upload(b"sample,ft_c\nG-1,1620\nG-2,1310\n")
    preview = web.press(preview, "Store", {"conflict": "correct", "reason": "retest"})
    assert "G-2 melting test FT 1300 °C FT 1310 °C" in preview.text and "--" not in preview.text
    assert lab.count("changes") == 2
    web.press(preview, "Store")
    assert lab.sql(IN_FORCE) == [(None, 1260), (None, 1310)]
    preview = web.upload(b"sample,ft_c\nG-1,1620\nG-2,1310\n")
    preview = web.press(
        preview, "Store", {"conflict": "correct", "reason": "yes", "restore": "G-1"}
    )
    web.press(preview, "Store")
    assert lab.sql(IN_FORCE) == [(None, 1310), (None, 1620)]


def test_a_remembered_heading_shows_and_can_be_changed(lab, web):
    sheet = b"sample,SiO2,Spalte\na,50,2\n"
    lab.record(sheet, "--map", "Spalte=P2O5")
    preview = web.upload(sheet)
    assert 'name="read_as" value="P2O5"' in preview.html
    web.press(web.press(preview, "Read again", {"read_as": ["", "", "K2O"]}), "Store")
    in_force = "SELECT p2o5_pct, k2o_pct FROM ash_analyses WHERE retracted_in IS NULL"
    assert lab.sql(in_force) == [(None, 2)]
    assert "None is remembered" in web.press("/lab/upload/mappings", "Save", {"read_as": ""}).text


def test_a_name_that_is_nearly_an_old_one_asks_first_and_can_be_merged_later(lab, web):
    lab.record("sample,material,ft_c\na,coal,1200\n")
    page = web.press("/lab/add/melting", "Save", MELTING | {"material": "Coal."})
    assert 'Did you mean the material "coal"' in page.faults["material"]
    assert lab.count("changes") == 1
    web.press(page, "Save", {"is_new": "1"})
    merge = {"new_name": "coal", "why": "one coal", "merge": "1"}
    assert "Formerly Coal." in web.press("/lab/material?name=Coal.", "Rename", merge).text
    assert "A sample of coal" in web.open("/lab/sample", name="007").text


def test_a_recipe_is_retracted_on_its_materials_page(lab, web):
    lab.record(as_csv({"sample": "coal"} | COAL))
    lab.record("blend,component,share_pct\nmix,coal,100\n")
    page = web.open(web.open("/material", name="mix").links["Retract a recipe, or rename"])
    web.press(page, "Retract ticked", {"record": page.records(), "reason": "never fed"})
    assert lab.count("recipes", "retracted_in IS NULL") == 0


def test_a_correction_shows_sensible_digits_keeps_the_rest_and_can_blank_a_date(lab, web):
    lab.record("sample,sampled_at,IT (°F),FT (°F)\ns,2026-03-04 08:30,2100,2300\n")
    form = web.open("/lab/correct", name="s", record="melting:1")
    assert form.value("it_c") == "1148.9"
    page = web.press(form, "Save correction", {"ft_c": "1270", "reason": "slip"})
    assert lab.sql(IN_FORCE) == [(pytest.approx((2100 - 32) / 1.8, abs=1e-6), 1270)]
    form = web.open(page.links["Correct these details"])
    web.press(form, "Save correction", {"sampled_at": "", "reason": "unknown"})
    assert lab.sql("SELECT sampled_at FROM sample_labels WHERE retracted_in IS NULL") == [(None,)]


def test_each_tg_run_of_an_upload_gets_its_own_sample_and_material(lab, web):
    runs = [SimulatedLab(n).tg_run(f"run {n}", [(COAL_STEPS, 1)]) for n in range(2)]
    files = [("files", (run.name, run.content)) for run in runs]
    preview = web.press("/lab/upload", "Preview", files=files)
    first, second = re.findall(r'name="sample\.([^"]+)"', preview.html)
    names = {f"sample.{first}": "C-1", f"material.{first}": "coal", f"material.{second}": "peat"}
    assert len(preview.charts) == 2
    web.press(web.press(preview, "Read again", names), "Store")
    assert (
        "A sample of peat" in web.open("/lab/sample", name=runs[1].name.removesuffix(".csv")).text
    )
    page = web.open("/lab/sample", name="C-1")
    assert "A sample of coal" in page.text and web.open(page.links["Show the curve"]).charts


def test_a_name_in_an_unclear_encoding_is_stored_only_once_that_is_given(lab, web):
    files = [("files", ("a.csv", "sample,ft_c\n煤,1200\n".encode("big5")))]
    preview = web.press("/lab/upload", "Preview", files=files)
    assert "encoding is unclear" in preview.text and "--encoding" not in preview.text
    web.press(web.press(preview, "Read again", {"encoding": "big5"}), "Store")
    assert ("煤",) in lab.sql("SELECT name FROM samples")
