"""The ink inside one panel, without its frame, ticks, grid, guide lines and text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.axes.panels import Panel
from app.digitizer.page.prepare import Page, Pixels, square, stretches

FAINT = 24
"""The least strength that is ink. Black on white has 442."""
_PALE = 200


@dataclass(frozen=True)
class Canvas:
    contrast: Pixels
    """(rows, columns, 3): the paper's colour minus the pixel's, where a curve may be."""
    unerased: Pixels
    """The same, with the straight lines still in it."""
    paper: Floats
    cover: Pixels
    """True wherever a curve could lie unseen: under any dark ink, or under a legend."""
    hidden: Pixels
    """True under text or a legend."""
    rules: tuple[float, ...]
    """The rows of the dark level lines that were removed."""
    noisy: bool
    """Whether lossy compression has smeared the colours."""
    letter_px: float

    @cached_property
    def strength(self) -> Pixels:
        return strength_of(self.contrast)

    @cached_property
    def smoothed(self) -> Pixels:
        """The strength, even along a thin line wherever it falls between pixels."""
        return cv2.GaussianBlur(self.strength, (0, 0), 0.7)

    @cached_property
    def clearance(self) -> Pixels:
        """The distance from each pixel to the nearest cover."""
        return cv2.distanceTransform((~self.cover).view(np.uint8), cv2.DIST_L2, 3)

    def contrast_of(self, colour: Floats) -> Floats:
        """Return what ink of this colour takes from the paper."""
        return np.maximum(self.paper - colour, 0)

    def ink_of(self, hue: Floats) -> Pixels:
        """Return the strength of the pixels of about one hue."""
        along = self.contrast @ hue.astype(np.float32)
        return along * (along > np.cos(np.radians(20 if self.noisy else 11)) * self.strength)

    def ink_among(self, hue: Floats, rivals: Sequence[Floats]) -> Pixels:
        """Return the strength of the pixels that are nearer to one hue than to its rivals."""
        if not rivals:
            return self.ink_of(hue)
        own, *others = cv2.split(self._tints @ np.array([hue, *rivals], np.float32).T)
        nearest = (own >= np.max(others, axis=0)) & (own > np.cos(np.radians(20)))
        return self.contrast @ hue.astype(np.float32) * nearest

    @cached_property
    def _tints(self) -> Pixels:
        """The hue about each pixel. JPEG smears a thin line's colour, but keeps its mean."""
        mean = cv2.GaussianBlur(self.contrast, (0, 0), 1.2) if self.noisy else self.contrast
        return mean / (strength_of(mean)[..., None] + 1e-3)

    def without(self, line: Floats, width_px: float, hue: Floats) -> "Canvas":
        """Return the canvas with one hue erased along a line. That ink still covers others."""
        band = np.zeros(self.cover.shape, np.uint8)
        cv2.polylines(band, [np.rint(line).astype(np.int32)], False, 1, round(width_px))
        erased, contrast = band.view(bool), self.contrast.copy()
        pixels = contrast[erased]
        erased[erased] = pixels @ hue > np.cos(np.radians(20)) * strength_of(pixels)
        contrast[erased] = 0
        return replace(self, contrast=contrast)

    @property
    def lines_per_column(self) -> float:
        return float(np.diff(self.strength > 2 * FAINT, axis=0).sum() / 2 / self.cover.shape[1])

    @cached_property
    def size(self) -> float:
        return float(np.mean(self.cover.shape))

    @cached_property
    def dash_gap_px(self) -> float:
        """About the widest gap in a dashed line."""
        return max(12.0, 0.024 * self.size, self.letter_px)


def strength_of(contrast: Pixels) -> Pixels:
    """Return the length of each contrast vector."""
    return np.sqrt(np.einsum("...c,...c", contrast, contrast))


def sample(image: Pixels, x: Floats, y: Floats) -> Pixels:
    """Return the pixels nearest to some points."""
    rows = np.rint(y).astype(int).clip(0, image.shape[0] - 1)
    return image[rows, np.rint(x).astype(int).clip(0, image.shape[1] - 1)]


def make_canvas(page: Page, panel: Panel, hidden: Pixels) -> Canvas:
    """Return a panel's ink, without its straight lines and the hidden pixels."""
    rgb, hidden = page.rgb[panel.frame.area], hidden[panel.frame.area]
    paper = np.median(rgb[::5, ::5], axis=(0, 1))
    contrast = cv2.subtract(_backdrop(rgb, paper), rgb).astype(np.float32)
    strength = strength_of(contrast)
    noisy = _is_noisy(strength)
    contrast[hidden | (strength < FAINT / 2)] = 0
    unerased = contrast.copy()
    level = _rules(contrast, hidden)
    upright = _rules(contrast.swapaxes(0, 1), hidden.T)
    cover = hidden | (strength > 0.8 * _PALE)
    for view, rules in ((contrast, level), (contrast.swapaxes(0, 1), upright)):
        for row, colour in rules.items():
            _erase_rule(view, row, colour, noisy)
    for view, rules in ((contrast, level), (contrast.swapaxes(0, 1), upright)):
        _erase_ticks(view, rules, panel.letter_px)
    cover |= strength_of(contrast) > 2 * FAINT
    dark = np.zeros(len(contrast), bool)
    dark[[row for row, colour in level.items() if strength_of(colour) > 0.8 * _PALE]] = True
    rows = tuple((stretches(dark).mean(axis=1) - 0.5).tolist())
    return Canvas(contrast, unerased, paper, cover, hidden, rows, noisy, panel.letter_px)


def _backdrop(rgb: Pixels, paper: Floats) -> Pixels:
    """The paper, with any pale shading that is wider than a line."""
    side = max(11, 0.016 * max(rgb.shape))
    plain = np.empty_like(rgb)
    plain[:] = paper
    backdrop = cv2.min(cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, square(side)), plain)

    def within(darker: Pixels, lighter: Pixels, most: int) -> Pixels:
        return cv2.inRange(cv2.subtract(lighter, darker), (0, 0, 0), (most,) * 3)

    pale, blank = within(backdrop, plain, 125), within(backdrop, plain, 12)
    # Crowded black lines leave no paper between them either, but shading is even.
    even = cv2.erode(cv2.subtract(cv2.min(within(rgb, backdrop, 25), pale), blank), square(3))
    black = cv2.dilate(cv2.inRange(rgb, (0, 0, 0), (90, 90, 90)), square(side))
    crowded = black > cv2.max(blank, cv2.dilate(even, square(3 * side)))
    backdrop[crowded | (pale == 0)] = paper
    return backdrop


def _is_noisy(strength: Pixels) -> bool:
    """Whether the paper a few pixels from the lines is speckled."""
    lines = (strength > 40).view(np.uint8)
    ring = cv2.dilate(lines, square(11)) > cv2.dilate(lines, square(7))
    return bool(ring.any() and (strength[ring] > 3).mean() > 0.2)


def _tint(contrast: Pixels) -> Pixels:
    """How far from grey a contrast is."""
    return strength_of(contrast - contrast.mean(axis=-1, keepdims=True))


def _rules(contrast: Pixels, hidden: Pixels) -> dict[int, Floats]:
    """The rows that a line, solid or dashed, crosses from side to side, each with its contrast."""
    inked = strength_of(contrast) > FAINT / 2
    width = inked.shape[1]
    rules = {}
    for row in np.flatnonzero(inked.mean(axis=1) > 0.2):
        if np.diff(stretches(~(inked[row] | hidden[row]))).max(initial=0) > 0.3 * width + 2:
            continue
        colour = np.median(contrast[row, inked[row]], axis=0)
        level = strength_of(colour)
        like = inked[row] & (strength_of(contrast[row] - colour) < 0.45 * level + 10)
        grey = _tint(colour) < 0.1 * level + 4
        dashed = len(stretches(like)) > 25
        coverable = (grey and level < _PALE) or (dashed and (grey or like.mean() > 0.4))
        blank = ~(inked[row] if coverable else like) & ~hidden[row]
        gaps = np.diff(stretches(blank)).max(initial=0)
        pale_grid = grey and level < 0.6 * _PALE and like.mean() > 0.5
        if gaps <= (0.3 if pale_grid else 0.024) * width + 2 and like.mean() > 0.15:
            rules[int(row)] = colour * np.percentile(strength_of(contrast[row, like]), 85) / level
    return rules


def _erase_rule(contrast: Pixels, row: int, colour: Floats, noisy: bool) -> None:
    """Keeps what is darker than the line or of another hue, and clears its soft edges."""
    level = strength_of(colour)
    for rows, most in ((slice(row, row + 1), 1.3), (slice(max(row - 1, 0), row + 2), 0.55)):
        pixels = contrast[rows]
        along = pixels @ colour / level
        aside = strength_of(pixels - along[..., None] * colour / level)
        slack = 22 if noisy else 10
        pixels[(along < most * level + slack) & (aside < slack + 0.06 * along)] = 0


def _erase_ticks(contrast: Pixels, rules: dict[int, Floats], letter_px: float) -> None:
    """Clears the short stubs that stand on the lines at the top and the bottom."""
    depth = round(1.6 * letter_px) + 4
    for start in (0, max(len(contrast) - depth, 0)):
        band = contrast[start : start + depth]
        lines = [row - start for row in rules if 0 <= row - start < depth]
        if not lines:
            continue
        colour = max((rules[row + start] for row in lines), key=strength_of)
        strength = strength_of(band)
        alike = band @ colour / strength_of(colour) > 0.975 * strength
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            (alike & (strength > 2 * FAINT)).view(np.uint8)
        )
        _, top, width, height, _ = stats.T
        apart = np.minimum(np.abs(top[:, None] - lines), np.abs((top + height)[:, None] - lines))
        stub = (apart.min(axis=1) <= 2) & (width <= 2 + 0.2 * letter_px) & (height < depth - 4)
        stub[0] = False
        band[cv2.dilate(stub[labels].view(np.uint8), square(3)).view(bool) & alike] = 0
