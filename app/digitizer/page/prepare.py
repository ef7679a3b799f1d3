"""The picture as the digitizer works on it: cropped, of a handy size, level, dark on light."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from app.arrays import Floats
from app.errors import RefusedError

Pixels = NDArray[Any]

LONGEST_SIDE_PX = 1700
ENLARGE_BELOW_PX = 560
SMALLEST_SIDE_PX = 80
MAX_TILT_DEG = 5.0


class Box(NamedTuple):
    """In pixels; `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right - 1) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom - 1) / 2

    @property
    def area(self) -> tuple[slice, slice]:
        """Indexes an image, clipped to its edges."""
        left, top, right, bottom = (max(edge, 0) for edge in self)
        return slice(top, bottom), slice(left, right)

    def grown(self, by: float) -> "Box":
        """Return the box with a margin on every side."""
        n = round(by)
        return Box(self.left - n, self.top - n, self.right + n, self.bottom + n)

    def transposed(self) -> "Box":
        """Return the box with rows and columns swapped."""
        return Box(self.top, self.left, self.bottom, self.right)

    def holds(self, other: "Box") -> bool:
        """Tell whether the other's centre is inside."""
        return self.left <= other.x < self.right and self.top <= other.y < self.bottom


def around(boxes: list[Box]) -> Box:
    """Return the smallest box that holds all the boxes."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def square(side: float) -> Pixels:
    """Return a kernel of odd size, so that it shifts nothing."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def stretches(flags: Pixels) -> Pixels:
    """Return the (n, 2) start and stop of each unbroken stretch of true values."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


@dataclass(frozen=True)
class Page:
    rgb: Pixels
    to_original: Floats
    """(3, 3) takes a pixel here to the pixel of the file."""
    inverted: bool = False
    from_matplotlib: bool = False

    @cached_property
    def grey(self) -> Pixels:
        """The darkest channel, in which yellow is as plain as black."""
        red, green, blue = cv2.split(self.rgb)
        return cv2.min(cv2.min(red, green), blue)

    @cached_property
    def ink(self) -> Pixels:
        """How much darker than its surroundings each pixel of a thin mark is."""
        reach = max(13, max(self.grey.shape) / 60)
        thin, wide = (
            cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, square(n * reach)) for n in (1, 2)
        )
        return np.where(wide > 200, wide, thin)  # A filled marker is wider, but far from faint.

    def negative(self) -> "Page":
        """Return the page with its colours inverted."""
        return replace(self, rgb=255 - self.rgb, inverted=not self.inverted)

    def tick_shift(self, places: Floats, upright: bool) -> float:
        """Return how far, on average, tick marks were drawn beyond their true places.

        Matplotlib rounds a tick to a pixel's corner and, if its width is odd, then moves it half
        a pixel right and down to keep it crisp. It moves no curve.
        """
        scale, offset = self.to_original[int(upright), [int(upright), 2]]
        centred = np.nanmean(np.cos(2 * np.pi * (places * scale + offset))) > 0.5
        return 0.5 / scale if self.from_matplotlib and centred else 0.0

    def as_printed(self, colour: Floats) -> Floats:
        """Convert a colour between this page and the file."""
        return 255 - colour if self.inverted else colour


def prepare(image: Image.Image, region: tuple[int, int, int, int] | None) -> Page:
    """Crop a picture to a region, and scale it to a size that is quick to read."""
    left, top, right, bottom = region or (0, 0, *image.size)
    box = Box(left, top, min(right, image.width), min(bottom, image.height))
    longest = max(box.width, box.height)
    zoom = 2.0 if longest < ENLARGE_BELOW_PX else min(1.0, LONGEST_SIDE_PX / longest)
    if min(box.width, box.height) * min(zoom, 1) < SMALLEST_SIDE_PX:
        raise RefusedError(
            f"The {'region' if region else 'picture'} is too small or narrow to hold a plot. "
            f"The picture is {image.width} by {image.height} pixels."
        )
    size = round(box.width * zoom), round(box.height * zoom)
    rgb = np.asarray(image.resize(size, Image.Resampling.HAMMING, box=box))
    across, down = box.width / size[0], box.height / size[1]
    to_original = np.array(
        [[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2], [0, 0, 1]]
    )
    software = str(image.info.get("Software", ""))
    return Page(rgb, to_original, from_matplotlib=software.lower().startswith("matplotlib"))


def levelled(page: Page) -> Page:
    """Turn a tilted scan level."""
    tilt_deg = _tilt_deg(page.grey)
    height, width = page.ink.shape
    if abs(np.radians(tilt_deg)) * max(height, width) < 0.8:
        return page
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt_deg, 1.0)
    margin = round(abs(turn[0, 1]) * max(height, width) / 2)
    turn[:, 2] += margin
    size = width + 2 * margin, height + 2 * margin
    paper = np.median(page.rgb[::8, ::8], axis=(0, 1)).tolist()
    rgb = cv2.warpAffine(page.rgb, turn, size, flags=cv2.INTER_CUBIC, borderValue=paper)
    back = np.linalg.inv(np.vstack([turn, [0, 0, 1]]))
    return Page(rgb, page.to_original @ back, page.inverted)


def _tilt_deg(grey: Pixels) -> float:
    """The angle at which edges pile up most sharply into rows and columns."""
    # A pale grid, or the rim of a grey panel, says as much as a bold curve does.
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(3)).clip(max=120)
    rows, columns = np.nonzero(edges > 18)
    if len(rows) < 100:
        return 0.0
    chosen = np.random.default_rng(0).integers(len(rows), size=min(len(rows), 25_000))
    weights = np.sqrt(edges[rows[chosen], columns[chosen]].astype(float))
    y, x = rows[chosen].astype(np.float32), columns[chosen].astype(np.float32)

    blur = np.hanning(11)

    def sharpness(angle_deg: float) -> float:
        slope = float(np.tan(np.radians(angle_deg)))
        product = 1.0
        for place in (y - slope * x, x + slope * y):
            # Quarter-pixel bins, then a blur, so that the pixel grid does not favour 0°.
            pile = np.bincount(((place - place.min()) * 4).astype(int), weights)
            product *= float(np.square(np.convolve(pile, blur)).sum())
        return product

    best = max(np.arange(-MAX_TILT_DEG, MAX_TILT_DEG + 0.1, 0.25), key=sharpness)
    best = max(best + np.arange(-0.2, 0.21, 0.02), key=sharpness)
    return float(best) if sharpness(best) > 1.03 * sharpness(0.0) else 0.0
