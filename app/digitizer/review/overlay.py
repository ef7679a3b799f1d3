"""Draws what was read over the picture, for a person to check."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from app.arrays import Floats
from app.digitizer.page.image import decode
from app.digitizer.result import Digitized

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")
_SIDE_PX = 1400


def draw_overlay(data: bytes, digitized: Digitized) -> bytes:
    """Return a PNG of the picture, faded, under the curves, which are numbered from 1."""
    picture = decode(data)
    zoom = _SIDE_PX / max(picture.size)
    picture = picture.resize((round(picture.width * zoom) or 1, round(picture.height * zoom) or 1))
    picture = Image.blend(picture, Image.new("RGB", picture.size, "white"), 0.55)
    pen = ImageDraw.Draw(picture)
    lines = []
    for curve in digitized.curves:
        values = np.column_stack([curve.x, curve.y, np.ones(len(curve.x))])
        lines.append((values @ np.reshape(curve.to_pixels, (2, 3)).T + 0.5) * zoom - 0.5)
    colours = [_COLOURS[i % len(_COLOURS)] for i in range(len(lines))]
    for line, colour in zip(lines, colours, strict=True):
        pen.line(line.ravel().tolist(), colour, 2)
    for i, line in enumerate(lines):
        spot = _most_isolated(line, lines[:i] + lines[i + 1 :])
        pen.circle(spot, 13, colours[i], "white")
        pen.text(spot, str(i + 1), "white", ImageFont.load_default(17), anchor="mm")
    png = io.BytesIO()
    picture.save(png, "PNG")
    return png.getvalue()


def _most_isolated(line: Floats, others: list[Floats]) -> tuple[float, float]:
    """The point of a line that is furthest from the others, where its number is unambiguous."""
    points = line[::5]
    rest = np.concatenate([line[[0, -1]], *(other[::5] for other in others)])
    x, y = points[np.linalg.norm(points[:, None] - rest, axis=2).min(axis=1).argmax()]
    return float(x), float(y)
