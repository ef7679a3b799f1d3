"""Draws a scene with Pillow, in the looks of instrument software and of a spreadsheet."""

from dataclasses import dataclass

import numpy as np
from matplotlib.font_manager import findfont
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw, ImageFont

from app.arrays import Floats
from benchmarks.plots_matplotlib import fonts
from benchmarks.plots_scenes import Line, Scene, YAxis, pick

_DASHES = {"solid": (1, 0), "dashed": (8, 4), "dashdot": (9, 3, 2, 3), "dotted": (2, 3)}


@dataclass
class _Sheet:
    image: Image.Image
    font: ImageFont.FreeTypeFont
    look: str
    zoom: int
    """Drawing large and shrinking smooths the lines. Instrument software does not."""
    line_px: int
    comma: bool
    crosses_at_zero: bool

    def __post_init__(self) -> None:
        self.pen = ImageDraw.Draw(self.image)
        self.em = float(self.font.size)

    def text(self, x: float, y: float, text: str, anchor: str, colour: str = "black") -> None:
        self.pen.text(
            (x, y), text, "#595959" if self.look == "sheet" else colour, self.font, anchor
        )

    def turned_text(self, x: float, y: float, text: str, colour: str) -> None:
        stencil = Image.new("L", (round(self.font.getlength(text)) + 4, round(1.5 * self.em)))
        ImageDraw.Draw(stencil).text((2, 0), text, 255, self.font)
        stencil = stencil.rotate(90, expand=True)
        corner = round(x - stencil.width / 2), round(y - stencil.height / 2)
        self.image.paste(colour, corner, stencil)

    def rule(self, *ends: float, colour: str = "black") -> None:
        self.pen.line([round(end) for end in ends], colour, self.zoom)

    def numbers(self, ticks: Floats) -> list[str]:
        places = next(n for n in range(8) if np.allclose(ticks.round(n), ticks, atol=1e-9))
        return [f"{t + 0.0:.{places}f}".replace(".", "," if self.comma else ".") for t in ticks]

    def curve(self, points: Floats, line: Line) -> None:
        arc = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
        pattern = np.multiply(_DASHES[line.style], max(self.line_px * 0.8, self.zoom))
        cuts = np.append(0, np.tile(pattern, int(arc[-1] / pattern.sum()) + 1).cumsum())
        for start, stop in [(0, arc[-1])] if line.style == "solid" else cuts[:-1].reshape(-1, 2):
            at = np.concatenate([[start], arc[(arc > start) & (arc < stop)], [stop]])
            part = np.column_stack([np.interp(at, arc, values) for values in points.T])
            self.pen.line(part.round().ravel().tolist(), line.colour, self.line_px, "curve")
        for x, y in points[len(points) // 2 % 25 :: 25] if line.marker else ():
            self.pen.circle((x, y), self.line_px / 2 + 2.5 * self.zoom, line.colour)


def draw(scene: Scene, rng: np.random.Generator) -> tuple[Image.Image, list[float]]:
    """The picture, and the span of each y axis."""
    look = pick(rng, ("sheet", "analyser", "titles-above"))
    scene.tags.append(look)
    zoom = 3 if look == "sheet" or rng.random() < 0.4 else 1
    width, height = int(rng.integers(750, 1300)), int(rng.integers(480, 760))
    size = width, height * len(scene.panels)
    sheet = _Sheet(
        Image.new("RGB", (size[0] * zoom, size[1] * zoom), "white"),
        ImageFont.truetype(findfont(pick(rng, fonts())), int(rng.integers(12, 19)) * zoom),
        look,
        zoom,
        pick(rng, (5, 7, 9) if zoom > 1 else (1, 1, 2, 3)),
        rng.random() < 0.2,
        look == "sheet" and rng.random() < 0.4,
    )
    em, spans = sheet.em, []
    for i, axes in enumerate(scene.panels):
        top, bottom = i * height * zoom + 4.5 * em, (i + 1) * height * zoom - 6 * em
        spans += _draw_panel(sheet, scene, axes, (6.5 * em, top, width * zoom - 6.5 * em, bottom))
    sheet.text(em, 0.4 * em, "Sample: simulated    Size: 10.2340 mg    Method: Ramp", "la")
    return sheet.image.resize(size, Image.Resampling.BOX), spans


def _ticks(values: list[Floats]) -> Floats:
    return np.round(MaxNLocator(8, steps=[1, 2, 5]).tick_values(np.min(values), np.max(values)), 9)


def _draw_panel(
    sheet: _Sheet, scene: Scene, axes: list[YAxis], frame: tuple[float, ...]
) -> list[float]:
    left, top, right, bottom = map(round, frame)
    em, plain = sheet.em, sheet.look == "sheet"
    x_ticks = _ticks([axes[0].lines[0].x])
    y_ticks = [_ticks([line.y for line in axis.lines]) for axis in axes]
    # A spreadsheet writes the x labels along y = 0.
    floor = np.interp(0, y_ticks[0][[0, -1]], (bottom, top)) if sheet.crosses_at_zero else bottom
    columns = np.linspace(left, right, len(x_ticks))
    for x, text in zip(columns, sheet.numbers(x_ticks), strict=True):
        sheet.text(x, floor + 0.6 * em, text, "ma")
        if plain:
            sheet.rule(x, top, x, bottom, colour="#d9d9d9")
        else:
            sheet.rule(x, bottom, x, bottom + 0.4 * em)
    sheet.text((left + right) / 2, bottom + 2.1 * em, scene.x_title, "ma")
    for axis, ticks, edge, out in zip(axes, y_ticks, (left, right), (-1, 1), strict=False):
        colour = axis.lines[0].colour if len(axes) > 1 and len(axis.lines) == 1 else "black"
        for y, text in zip(np.linspace(bottom, top, len(ticks)), sheet.numbers(ticks), strict=True):
            sheet.text(edge + out * 0.7 * em, y, text, "rm" if out < 0 else "lm")
            if not plain:
                sheet.rule(edge, y, edge + out * 0.4 * em, y)
            elif out < 0:
                sheet.rule(left, y, right, y, colour="#d9d9d9")
        if sheet.look == "titles-above":
            sheet.text(edge + out * 3 * em, top - em, axis.title, "ld" if out < 0 else "rd")
        else:
            sheet.turned_text(edge + out * 5.2 * em, (top + bottom) / 2, axis.title, colour)
    if not plain:
        sheet.rule(left, top, right, top, right, bottom, left, bottom, left, top)
    for axis, ticks in zip(axes, y_ticks, strict=True):
        for line in axis.lines:
            x = np.interp(line.x, x_ticks, columns)
            sheet.curve(
                np.column_stack([x, np.interp(line.y, ticks[[0, -1]], (bottom, top))]), line
            )
    x = left + 0.05 * (right - left)
    for line in (line for axis in axes for line in axis.lines if line.label):
        swatch = np.column_stack([np.linspace(x, x + 2.4 * em, 3), np.full(3, bottom + 4.6 * em)])
        sheet.curve(swatch, line)
        sheet.text(x + 2.7 * em, bottom + 4.6 * em, str(line.label), "lm")
        x += 4.2 * em + sheet.font.getlength(str(line.label))
    return [float(np.ptp(ticks)) for ticks in y_ticks]
