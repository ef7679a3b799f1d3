"""Writes a folder of simulated plots, with their true curves in truth.json."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from PIL.PngImagePlugin import PngInfo

from app.digitizer.page.image import decode
from benchmarks import plots_journal, plots_matplotlib, plots_origin, plots_pillow
from benchmarks.plots_scenes import make_scene, pick

FIRST_JOURNAL_SEED = 50_000
"""From this seed on, the plots are drawn as journals print them."""
FIRST_ORIGIN_SEED = 100_000
"""From this seed on, they show real runs in the manner of Origin, and are mostly small JPEGs."""


def write_plots(folder: Path, seeds: range) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    truth = []
    for seed in seeds:
        data, about = simulate(seed)
        (folder / about["file"]).write_bytes(data)
        truth.append(about)
    (folder / "truth.json").write_text(json.dumps(truth), "utf-8")


def simulate(seed: int) -> tuple[bytes, dict[str, Any]]:
    """A picture file, and its entry in truth.json."""
    rng = np.random.default_rng(seed)
    wear_odds = (52, 18, 10, 10, 10)
    if seed >= FIRST_ORIGIN_SEED:
        scene, wear_odds = plots_origin.origin_scene(rng), (35, 65, 0, 0, 0)
        image, spans = plots_origin.draw(scene, rng)
    elif seed >= FIRST_JOURNAL_SEED:
        scene = plots_journal.journal_scene(rng)
        image, spans = plots_journal.draw(scene, rng)
    else:
        scene = make_scene(rng)
        odds = (7, 3) if len(scene.panels[0]) < 3 else (1, 0)
        image, spans = pick(rng, (plots_matplotlib, plots_pillow), odds).draw(scene, rng)
    wear = pick(rng, ("clean", "jpeg", "scan", "screenshot", "shrunk"), wear_odds)
    data, suffix = saved(image, wear, rng)
    axes = [axis for panel in scene.panels for axis in panel]
    curves = [
        {
            "label": line.label,
            "kind": axis.kind,
            "x_unit": scene.x_unit,
            "y_unit": axis.unit,
            "y_span": span,
            "x": line.x[::2].round(3).tolist(),
            "y": line.y[::2].round(7).tolist(),
        }
        for axis, span in zip(axes, spans, strict=True)
        for line in axis.lines
        if axis.kind != "other"
    ]
    style = " ".join([*scene.tags, wear])
    return data, {"file": f"{seed:05}_simulated.{suffix}", "style": style, "curves": curves}


def saved(image: Image.Image, wear: str, rng: np.random.Generator) -> tuple[bytes, str]:
    file, notes = io.BytesIO(), PngInfo()
    if "Software" in image.info and rng.random() < 0.7:  # Pasting into a report loses it.
        notes.add_text("Software", image.info["Software"])
    image.save(file, "PNG", compress_level=1, pnginfo=notes)
    suffix = pick(rng, ("png", "webp", "tiff", "bmp"), (17, 1, 1, 1))
    if wear == "clean" and suffix == "png":
        return file.getvalue(), suffix
    image = decode(file.getvalue())
    if wear == "scan":
        image = _scanned(image, rng)
    elif wear == "screenshot":
        image = _in_window(image, rng)
    elif wear == "shrunk":
        image.thumbnail((int(rng.integers(560, 800)),) * 2, Image.Resampling.LANCZOS)
    suffix = "jpeg" if wear in ("jpeg", "scan") else suffix
    lossy = {"quality": int(rng.integers(60, 93))} if suffix in ("jpeg", "webp") else {}
    file = io.BytesIO()
    image.save(file, suffix, **lossy)
    return file.getvalue(), suffix


def _scanned(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    tilted = image.rotate(rng.uniform(-2.5, 2.5), Image.Resampling.BICUBIC, True, fillcolor="white")
    pixels = np.asarray(tilted.filter(ImageFilter.GaussianBlur(0.5))) * np.array([0.97, 0.96, 0.93])
    pixels += rng.normal(0, 2.5, (*pixels.shape[:2], 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _in_window(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Inside a program's window, with a menu and a list of files."""
    image.thumbnail((1300, 950), Image.Resampling.LANCZOS)
    paper, ink = pick(rng, (("#f0f0f0", "black"), ("#2b2b2b", "#dddddd")))
    window = Image.new("RGB", (image.width + 290, image.height + 170), paper)
    pen, font = ImageDraw.Draw(window), ImageFont.load_default(14)
    pen.rectangle((0, 0, window.width, 30), "#2b579a")
    pen.text((10, 7), "Thermal analysis - simulated run", "white", font)
    pen.text((10, 40), "File    Edit    View    Analyse    Window    Help", ink, font)
    pen.rectangle((8, 80, 215, window.height - 40), outline="gray")
    for row in range(8):
        pen.text((20, 95 + 24 * row), f"run_{row + 1:03}.dat", ink, font)
    pen.text((10, window.height - 25), "Ready     x = 412.5   y = 63.20", ink, font)
    window.paste(image, (245, 95))
    return window
