import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from app.digitizer import paper_baseline
from app.digitizer.page.image import decode
from app.digitizer.result import Digitized
from jobs.console import execute
from tests.digitizer.drawing import CELSIUS, error_pct, frame, mass_pct, png, saved, two_fuels


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Gives the result, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def digitize(data, *options):
        (tmp_path / "plot.png").write_bytes(data)
        code = execute(["digitize", "plot.png", "--format", "json", *options])
        out, err = capsys.readouterr()
        return " ".join(err.split()) if code else Digitized.from_json(json.loads(out))

    return digitize


def claiming_size(side):
    """A PNG whose header alone is that large."""
    data = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_colour_picks_one_curve_and_the_overlay_draws_it_in_place(run, tmp_path):
    (curve,) = run(two_fuels(), "--colour", "#d62728", "--overlay", "check.png").curves
    assert curve.label == "Sludge"
    pixel = np.reshape(curve.to_pixels, (2, 3)) @ (curve.x[60], curve.y[60], 1)
    assert decode(two_fuels()).getpixel(pixel.round().tolist())[2] < 120
    with Image.open(tmp_path / "check.png") as overlay:
        x, y = (pixel * overlay.width / 640).round().astype(int)
        assert (np.array(overlay)[y - 3 : y + 4, x] == (0xD5, 0x5E, 0)).all(axis=1).any()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["check.png", "plot.png"]


def test_given_axis_values_replace_those_of_the_outer_labels(run):
    coal, _ = run(two_fuels(), "--y-axis", "2..10", "--y-unit", "mg").curves
    assert coal.y_unit == "mg" and error_pct(coal, mass_pct(480, 85) / 10) < 0.3


def test_a_region_picks_one_of_two_plots(run):
    sheet, axes = Image.new("RGB", (1280, 440)), frame()
    axes.plot(CELSIUS, mass_pct())
    sheet.paste(decode(two_fuels()))
    sheet.paste(decode(png(axes)), (640, 0))
    (curve,) = run(saved(sheet), "--region", "640,0,1280,440").curves
    assert error_pct(curve, mass_pct()) < 0.3


def test_the_papers_method_averages_two_curves_into_one(run):
    axes = frame()
    axes.plot(CELSIUS, mass_pct(350, 20), "k", CELSIUS, mass_pct(350, 20) - 40, "k")
    digitized = run(png(axes), "--method", "paper")
    assert digitized.needs_review
    (curve,) = digitized.curves
    below = np.interp(curve.x, CELSIUS, mass_pct(350, 20)) - curve.y
    assert np.median(below) == pytest.approx(20, abs=3)


def test_the_papers_grayscale_keeps_white_white():
    pixels = np.array([[255, 255, 255], [0, 0, 255], [255, 0, 0]], np.uint8)
    assert paper_baseline.grayscale(pixels).tolist() == [255, 29, 76]


def test_sixteen_bit_greys_are_scaled_and_not_clipped():
    greys = Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16))
    assert np.array(decode(saved(greys)))[0, :, 0].tolist() == [0, 100, 255]


NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not a PNG"),
        (saved(NOISE)[:5000], "damaged"),
        (saved(NOISE), "shows no plot"),
        (saved(Image.new("RGB", (600, 400), "white")), "shows no plot"),
        (saved(Image.new("RGB", (600, 20))), "too small"),
        (saved(NOISE, "TIFF", save_all=True, append_images=[NOISE]), "several pages"),
        (claiming_size(6400), "over 40,000,000 pixels"),
        (claiming_size(60_000), "over 40,000,000 pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_readable_plot_is_refused(run, data, message):
    refusal = run(data)
    assert "plot.png" in refusal and message in refusal


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--x-axis", "100-800", "such as 100..800"),
        ("--y-axis", "5..5", "two different"),
        ("--region", "1,2,3", "left, top, right and bottom"),
        ("--colour", "sludge", "such as red"),
        ("--y-unit", "stone", "not a known y unit"),
        ("--overlay", "plot.png", "the picture itself"),
    ],
)
def test_a_faulty_option_is_refused_with_its_fix(run, option, value, message):
    assert message in run(two_fuels(), option, value)
