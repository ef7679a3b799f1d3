"""Splits a panel's ink by hue.

A soft edge, a thin line and a transparent one all mix their colour with the paper's. That
changes the length of the contrast (paper minus pixel) but not its direction, which is the hue.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Pixels, square
from app.digitizer.tracing.ink import FAINT, Canvas, strength_of

MAX_HUES = 14
_SAMPLE = 2500


@dataclass(frozen=True)
class Layer:
    """The ink of one hue."""

    hue: Floats
    mask: Pixels
    strength: Pixels
    """Of the masked pixels and their soft edges; 0 elsewhere."""


def direction(contrast: Pixels) -> Pixels:
    """Return each contrast as a unit vector, which is its hue."""
    return contrast / np.maximum(strength_of(contrast), 1e-6)[..., None]


def angle_deg(one: Floats, other: Floats) -> float:
    """Return the angle between two hues."""
    return float(np.degrees(np.arccos(np.clip(direction(one) @ direction(other), -1, 1))))


def split_by_hue(canvas: Canvas, listed: list[Floats]) -> list[Layer]:
    """Return a layer for each hue. `listed` holds the colours in the legend."""
    strength = canvas.strength
    rows, columns = np.nonzero(strength > FAINT)
    contrasts = canvas.contrast[rows, columns]
    # JPEG stores colour at half size, so a line's true hue is the sum across its smear.
    spread = cv2.GaussianBlur(canvas.contrast, (0, 0), 1.3 if canvas.noisy else 1.0)[rows, columns]
    around = direction(spread)
    own = around if canvas.noisy else direction(contrasts)
    peak = cv2.dilate(strength, square(3))
    level = strength[rows, columns]
    core = (level > 2.5 * FAINT) & (level > 0.8 * peak[rows, columns])
    unmixed = np.einsum("ij,ij->i", own, around) > np.cos(np.radians(2.5))
    hues = _modes(own[core & unmixed], canvas)
    if not len(hues):
        return []
    for colour in listed[:MAX_HUES] if canvas.noisy else ():
        # Thin lines side by side smear into one crowd, but their swatches stand clear.
        hue = direction(canvas.contrast_of(colour)).astype(np.float32)
        if (hues @ hue).max() < np.cos(np.radians(9)):
            hues = np.vstack([hues, hue])
    closeness = own @ hues.T
    nearest = np.where(
        closeness.max(axis=1) > np.cos(np.radians(16 if canvas.noisy else 11)),
        closeness.argmax(axis=1),
        -1,
    )
    layers = []
    for number, hue in enumerate(hues):
        mine = nearest == number
        layer = np.zeros_like(strength)
        layer[rows[mine], columns[mine]] = level[mine]
        mask = _lines_of(layer, peak, canvas)
        if _in_shades(hue, listed, canvas):
            mask |= _long_ridges(layer, peak, canvas)
        layers.append(Layer(hue, mask, layer * cv2.dilate(mask.view(np.uint8), square(3))))
    return layers


def _modes(directions: Pixels, canvas: Canvas) -> Pixels:
    """The directions in which many pixels agree, commonest first."""
    every = max(1, len(directions) // _SAMPLE)
    points = directions[::every]
    tight, apart = (4.0, 11.0) if canvas.noisy else (2.0, 5.5)
    near = points @ points.T > np.cos(np.radians(tight))
    crowd = near.sum(axis=1)
    open_ = np.ones(len(points), bool)
    modes: list[Floats] = []
    while open_.any() and len(modes) < MAX_HUES:
        best = int(np.where(open_, crowd, 0).argmax())
        if crowd[best] * every < max(12, 0.04 * canvas.size):
            break
        # A point on the flank of a larger crowd has a neighbour that is more crowded.
        if crowd[near[best]].max() <= 1.15 * crowd[best]:
            modes.append(direction(points[near[best]].mean(axis=0)))
            open_ &= points @ modes[-1] < np.cos(np.radians(apart))
        open_ &= ~near[best]
    return np.array(modes, np.float32).reshape(-1, 3)


def _lines_of(layer: Pixels, peak: Pixels, canvas: Canvas) -> Pixels:
    """A hue's pixels, without the fringes of other lines or the pale band around its own."""
    bold = cv2.dilate(layer, square(3 + 0.022 * canvas.size))
    solid = cv2.dilate(cv2.erode(layer, square(3)), square(3 + 0.022 * canvas.size))
    floor = cv2.max(cv2.max(0.36 * bold, 0.58 * solid), 0.45 * peak)
    return (layer > floor) & (layer > (2.4 if canvas.noisy else 1.7) * FAINT)


def _in_shades(hue: Floats, listed: list[Floats], canvas: Canvas) -> bool:
    """Whether the legend lists a hue both pale and dark."""
    contrasts = [canvas.contrast_of(colour) for colour in listed]
    shades = [
        float(strength_of(contrast)) for contrast in contrasts if angle_deg(contrast, hue) < 8
    ]
    return bool(shades) and max(shades) > 1.3 * min(shades)


def _long_ridges(layer: Pixels, peak: Pixels, canvas: Canvas) -> Pixels:
    """Unbroken lines with paper on both sides, however much bolder their neighbours are."""
    ridge = cv2.morphologyEx(canvas.strength, cv2.MORPH_TOPHAT, square(3 + 0.005 * canvas.size))
    lines = (ridge > 0.75 * layer) & (layer > 0.7 * peak) & (layer > 4 * FAINT)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lines.view(np.uint8))
    return lines & (stats[:, 2:4].max(axis=1) > 4 * canvas.dash_gap_px)[labels]
