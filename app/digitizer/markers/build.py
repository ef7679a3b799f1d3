"""Fits the network that tells markers from other ink: python -m app.digitizer.markers.build

It learns from simulated scraps of plots, in which curves cross, crowd and hide each other.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from app.arrays import Bools, Floats
from app.digitizer.legend.styles import style_of
from app.digitizer.markers.candidates import find_candidates
from app.digitizer.markers.find import NETWORK_FILE
from app.digitizer.page.prepare import Box, Pixels

SCRAPS = 4000
_FINE = 4
"""A scrap is drawn this many times larger, and then shrunk."""


def _polygon(corners: int, turn_deg: float, radius: float, inner: float = 1.0) -> Floats:
    angles = np.radians(turn_deg) + 2 * np.pi * np.arange(corners) / corners
    radii = radius * np.where(np.arange(corners) % 2, inner, 1)
    return radii[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])


_TRIANGLE = np.array([(0, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_CLOSED = (
    _polygon(4, 45, 0.66),
    _polygon(24, 0, 0.5),
    _TRIANGLE,
    -_TRIANGLE,
    _polygon(4, 0, 0.66),
    _TRIANGLE[:, ::-1],
    _polygon(10, 0, 0.65, 0.4),
    _polygon(3, 0, 0.65),
    _polygon(3, 90, 0.65),
    _polygon(6, 0, 0.55),
)
_CROSSES = (_polygon(8, 0, 0.55, 0), _polygon(8, 45, 0.65, 0), _polygon(12, 0, 0.55, 0))
_SHAPES = (*_CLOSED, *_CROSSES)
_SHAPE_ODDS = np.array([5, 5, 4, 3, 3, 2, 2, 1, 1, 0.5, 1, 1, 0.5])


@dataclass(frozen=True)
class _Pen:
    """Lengths are in fine pixels."""

    outline: Floats
    fill: str
    edge: int
    line: int
    """0 for markers alone."""
    gap: float

    def draw_line(self, sheet: Pixels, points: Floats, centres: Floats) -> None:
        if self.line:
            layer = np.zeros_like(sheet)
            cv2.polylines(layer, [np.rint(points).astype(np.int32)], False, 255, self.line)
            for centre in np.rint(centres).astype(int).tolist() if self.gap else ():
                cv2.circle(layer, centre, round(self.gap), 0, cv2.FILLED)
            sheet |= layer

    def draw_markers(self, sheet: Pixels, centres: Floats) -> None:
        for centre in centres:
            outline = np.rint(self.outline + centre).astype(np.int32)
            if self.fill != "clear":
                cv2.fillPoly(sheet, [outline], 255 * (self.fill == "full"))
            if self.fill == "half":
                half = np.rint(self.outline.clip(max=(0, np.inf)) + centre).astype(np.int32)
                cv2.fillPoly(sheet, [half], 255)
            cv2.polylines(sheet, [outline], True, 255, self.edge)


def _pens(rng: np.random.Generator, size: float) -> list[_Pen]:
    hollow, full_share = rng.choice(("white", "white", "clear")), rng.choice((0, 0.5, 0.5, 1))
    edge, line = (max(2, round(size * rng.uniform(0.06, most))) for most in (0.18, 0.24))
    line, gap = line * (rng.random() < 0.85), size * rng.choice((0, 0, rng.uniform(0.7, 1.1)))
    looks = {
        (
            int(rng.choice(len(_SHAPES), p=_SHAPE_ODDS / _SHAPE_ODDS.sum())),
            "half" if rng.random() < 0.05 else "full" if rng.random() < full_share else str(hollow),
        )
        for _ in range(rng.integers(1, 7))
    }
    looks = {(shape, fill if shape < len(_CLOSED) else "clear") for shape, fill in looks}
    pens = [_Pen(size * _SHAPES[shape], fill, edge, line, gap) for shape, fill in sorted(looks)]
    return [pens[i] for i in rng.permutation(len(pens))]


def _courses(rng: np.random.Generator, count: int, side: float, size: float) -> list[Floats]:
    """Curves that follow one course, at distances that swell and shrink."""
    x = np.linspace(0, side, 800)

    def wave(height: float, fastest: float) -> Floats:
        return height * np.sin(rng.uniform(1, fastest) * x / side + rng.uniform(0, 7))

    shared = side / 2 + wave(side * rng.uniform(0, 0.45), rng.choice((4, 4, 14, 40)))
    spread = size * rng.choice((0.5, 1.2, 2.5, 6))
    ripple = size * rng.choice((0, 0, 0, 0.3))
    return [
        np.column_stack(
            [
                x + spread * rng.uniform(-0.4, 0.4),
                shared + wave(spread * rng.uniform(0.3, 1), 8) + wave(ripple, 150),
            ]
        )
        for _ in range(count)
    ]


def _printed(rng: np.random.Generator, sheet: Pixels, zoom: int) -> Pixels:
    """The sheet as ink from 0 to 1, after shrinking, blur and JPEG."""
    shrink = 1 / (_FINE * zoom)
    small = cv2.resize(255 - sheet, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), rng.choice((0.1, 0.4, 0.6)))
    if rng.random() < 0.5:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95)))
        small = np.asarray(cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], 0))
    ink = 1 - cv2.resize(small, None, fx=zoom, fy=zoom).astype(np.float32) / 255
    return ink * (ink > 0.03)


def scrap(seed: int) -> tuple[Pixels, Bools]:
    """Return the features of the candidates in a simulated scrap, and which are true."""
    rng = np.random.default_rng(seed)
    size_px = float(np.exp(rng.uniform(np.log(4.5), np.log(19))))
    size, zoom = size_px * _FINE, 1 + (size_px > 9 and rng.random() < 0.2)
    side, row = (8 * int(n * size / 8 + 1) for n in (15, 2.5))
    pens = _pens(rng, size)
    sheet = np.zeros((side, side), np.uint8)
    legend = np.zeros((row * len(pens), side), np.uint8)
    courses = _courses(rng, len(pens) + 1, side, size)
    step, staggered = size * np.exp(rng.uniform(np.log(0.35), np.log(4.5))), rng.random() < 0.5
    snap, lines_first = _FINE * zoom if rng.random() < 0.3 else 1, rng.random() < 0.3
    in_legend, spots = rng.choice((1, 1, rng.uniform(0.9, 1.1))), []
    for course in courses[:-1]:
        x = np.arange(step * (rng.random() if staggered else 0.5), side, step)
        spots.append(np.rint(np.column_stack([x, np.interp(x, *course.T)]) / snap) * snap)
    if rng.random() < 0.4:
        dashes = np.array_split(courses[-1].astype(np.int32), 2 * rng.choice((0.5, 12, 30)))[::2]
        cv2.polylines(sheet, dashes, False, 255, round(pens[0].edge * rng.uniform(1, 2)))
    for i, pen in enumerate(pens):
        middle = np.array([[3 * size, (i + 0.5) * row]]) + rng.uniform(0, _FINE, 2)
        pen.draw_line(legend, middle + np.array([(-2.2, 0), (2.2, 0)]) * size, middle)
        replace(pen, outline=pen.outline * in_legend).draw_markers(legend, middle)
        pen.draw_line(sheet, courses[i], spots[i])
        for j in range(len(pens)) if lines_first and i == len(pens) - 1 else (i,):
            pens[j].draw_markers(sheet, spots[j])
    ink = _printed(rng, np.vstack([sheet, legend]), zoom)
    swatches = [_trimmed(each) for each in np.split(ink[side // _FINE :], len(pens))]
    strength = np.median([swatch.max() for swatch in swatches])
    styles = [style_of((swatch / strength).clip(max=1), 0) for swatch in swatches]
    marked = [(s.marker, i) for i, s in enumerate(styles) if s.marker is not None]
    if not marked:
        return np.empty((0, 0)), np.empty(0, bool)
    plot = (ink[: side // _FINE] * rng.uniform(0.88, 1.08) / strength).clip(max=1)
    found = find_candidates(plot, [marker for marker, _ in marked])
    true = np.zeros(len(found.centres), bool)
    for template, (_, i) in enumerate(marked):
        places = ((found.centres + 0.5) * _FINE)[:, None]
        to_line, to_marker = (
            np.linalg.norm(places - each, axis=2).min(axis=1) for each in (courses[i], spots[i])
        )
        near = (to_line < 1.1 * _FINE + 0.13 * size) & (to_marker < _FINE + 0.3 * size)
        true |= near & (found.template == template)
    return found.features, true


def _trimmed(swatch: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect((swatch > 0.35 * swatch.max()).view(np.uint8))
    return swatch[Box(left, top, left + width, top + height).grown(1).area]


def main() -> None:
    """Fit the network, print its loss on scraps that it has not seen, and write it."""
    scraps = [each for each in map(scrap, range(SCRAPS)) if len(each[1])]
    (x, y), (held_x, held_y) = (
        map(np.concatenate, zip(*part, strict=True))
        for part in (scraps[SCRAPS // 20 :], scraps[: SCRAPS // 20])
    )
    mean, spread = x.mean(axis=0), x.std(axis=0)
    network = MLPClassifier((48, 24), batch_size=512, random_state=0, alpha=0.01)
    for _ in range(20):
        network.partial_fit((x - mean) / spread, y, classes=(False, True))
    loss = log_loss(held_y, network.predict_proba((held_x - mean) / spread))
    print(f"{len(y)} candidates, {y.mean():.0%} true; log loss {loss:.3f} on other scraps")
    weights, biases = list(network.coefs_), list(network.intercepts_)
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - mean @ weights[0]
    layers = (np.vstack(pair).astype(np.float32) for pair in zip(weights, biases, strict=True))
    np.savez(NETWORK_FILE, *layers)


if __name__ == "__main__":
    main()
