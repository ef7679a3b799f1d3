"""Damages pictures at random and reads them: python -m benchmarks.plots_fuzz [CASES [SEED]]

The digitizer must give finite, ordered numbers or refuse, with no warning, within caps on CPU
time and memory. Runs on Linux.
"""

import io
import json
import resource
import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image, ImageDraw

from app.digitizer.digitize import digitize
from app.digitizer.page.image import decode
from app.digitizer.result import Hints
from app.digitizer.review.overlay import draw_overlay
from app.errors import RefusedError
from benchmarks.fuzzing import Case, run_cases
from benchmarks.plots_scenes import pick
from benchmarks.plots_simulated import simulate

_MOST_CPU_S = 20
_MOST_BYTES = 3_000_000_000  # Of address space, much of which the OCR runtime only reserves.


def damaged_file(data: bytes, rng: np.random.Generator) -> bytes:
    """In any format, with bytes changed or cut off."""
    file = io.BytesIO()
    decode(data).save(file, pick(rng, ("PNG", "JPEG", "TIFF", "WEBP", "BMP")))
    raw = np.frombuffer(file.getvalue(), np.uint8).copy()
    places = rng.integers(pick(rng, (40, 200, len(raw))), size=rng.integers(1, 9))
    raw[places] = rng.integers(256, size=len(places))
    return raw[: pick(rng, (len(raw), rng.integers(len(raw))), (4, 1))].tobytes()


def damaged_picture(data: bytes, rng: np.random.Generator) -> bytes:
    """A sound file of a plot that was cropped, squeezed, speckled or scribbled on."""
    image = decode(data)
    pen, size = ImageDraw.Draw(image), np.array(image.size)
    for _ in range(pick(rng, (0, 3, 30, 300))):
        points = rng.random(2) * size + rng.normal(0, pick(rng, (5, 60, 400)), (2, 2))
        colour = pick(rng, ("black", "white", "red", "#1f77b4"))
        pen.line(points.ravel().tolist(), colour, pick(rng, (1, 2, 5, 40), (4, 4, 2, 1)))
    if rng.random() < 0.3:
        image = image.crop((*(rng.random(2) * 0.2 * size), *((1 - rng.random(2) * 0.3) * size)))
    if rng.random() < 0.3:
        image = image.resize((size * rng.uniform(0.1, 1.5, 2)).astype(int).tolist())
    noise = rng.normal(0, pick(rng, (0, 8, 60), (6, 2, 1)), (image.height, image.width, 3))
    file = io.BytesIO()
    Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8)).save(file, "BMP")
    return file.getvalue()


def _hints(rng: np.random.Generator) -> Hints:
    left, top, width, height = rng.integers(1, (150, 150, 1200, 1200)).tolist()
    options = (
        Hints(),
        Hints(x_axis=(0, 800), y_axis=(0, 100), kind="TG"),
        Hints(x_axis=(1e12, -1e-9), y_axis=(0, 1e-12), y2_axis=(5, -5)),
        Hints(colour=pick(rng, ("#000000", "#ffffff", "#1f77b4"))),
        Hints(region=(left, top, left + width, top + height)),
    )
    return pick(rng, options, (6, 2, 1, 1, 1))


def outcome(data: bytes, rng: np.random.Generator) -> str:
    """Of one damaged copy of a picture. Raises on any fault."""
    data = pick(rng, (damaged_file, damaged_picture), (1, 2))(data, rng)
    with warnings.catch_warnings(action="error"):
        try:
            digitized = digitize(data, _hints(rng), "paper" if rng.random() < 0.1 else "auto")
        except RefusedError:
            return "refused"
        json.dumps(digitized.to_json(), allow_nan=False)
        assert all(len(c.x) > 1 and (np.diff(c.x) > 0).all() for c in digitized.curves)
        draw_overlay(data, digitized)
    return "marked" if digitized.needs_review else "read"


def _cases(numbers: range) -> Iterator[Case]:
    data = b""
    for case in numbers:
        data = data if data and case % 5 else simulate(case // 5)[0]
        yield f"Case {case}:", partial(outcome, data, np.random.default_rng(case))


def main(cases: int = 500, seed: int = 0) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    run_cases(_cases(range(seed, seed + cases)), _MOST_CPU_S)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
