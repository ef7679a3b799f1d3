"""The line style that a legend's swatch shows: its marker, or its pattern of dashes."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Pixels, square, stretches

_FINE = 4
"""Samples to a pixel, in measuring dashes."""


@dataclass(frozen=True, eq=False)
class LineStyle:
    width: float
    """Of its line; 0 for markers alone."""
    dashes: tuple[float, ...] = ()
    """The lengths of ink and of gap, in turn, over one period. A solid line has none."""
    marker: Pixels | None = None
    """Its ink, from 0 to 1, in a box whose middle is the point that it marks."""
    clearance: float = 0.0
    """How far from a marker's middle the line stops, if it leaves a gap there as Origin's does."""

    @property
    def is_solid(self) -> bool:
        return self.marker is None and not self.dashes

    def is_like(self, other: "LineStyle") -> bool:
        """Tell whether two swatches show the same style."""
        if self.marker is None or other.marker is None:
            return (
                self.marker is other.marker
                and len(self.dashes) == len(other.dashes)
                and np.allclose(self.dashes, other.dashes, rtol=0.1, atol=0.8)
            )
        one, two = (cv2.GaussianBlur(m, (0, 0), 0.8) for m in (self.marker, other.marker))
        misfit = cv2.matchTemplate(np.pad(one, max(two.shape)), two, cv2.TM_SQDIFF).min()
        alike = abs(np.log(one.sum() / two.sum())) < 0.08
        return bool(alike and misfit < 0.004 * np.square(two).sum())


def style_of(swatch: Pixels, longest_px: int) -> LineStyle:
    """Return the style in the ink of a swatch, which has a blank margin.

    `longest_px` is the width of the legend's longest swatch. A shorter line is one long dash.
    """
    inked = swatch > 0.4 * swatch.max()
    columns = np.flatnonzero(inked.any(axis=0))
    heights = (len(inked) - inked[::-1].argmax(axis=0) - inked.argmax(axis=0)) * inked.any(axis=0)
    if np.ptp(columns) < 1.6 * heights.max():
        return LineStyle(0.0, marker=_cropped(swatch))
    thin = np.percentile(heights[columns], 30)
    width = float(np.percentile(swatch.sum(axis=0)[columns][heights[columns] <= thin + 1], 70))
    if heights.max() < max(thin + 3, 1.7 * thin):
        length, short = float(len(columns)), longest_px - swatch.shape[1]
        one_dash = (length, max(short, 0.28 * length)) if short > 2 + width else ()
        return LineStyle(
            width, _dashes(swatch.sum(axis=0), ends_whole=short > 1 + width) or one_dash
        )
    middle = int(heights.argmax())
    near = np.flatnonzero(
        (heights > thin) & (np.abs(np.arange(len(heights)) - middle) <= heights.max())
    )
    # The arms of a cross or a star lie along the line, and are no thicker than it.
    arm = max(int(heights.max() - np.ptp(near) - 1) // 2, 0)
    own = slice(max(near[0] - arm, 0), near[-1] + arm + 1)
    marker = np.zeros_like(swatch)
    marker[:, own] = swatch[:, own]
    # The line may show through a hollow marker, at whatever slope its curve has.
    inner = cv2.erode(silhouette(marker), square(2 * thin + 1)) > 0
    upright = cv2.morphologyEx(marker, cv2.MORPH_OPEN, np.ones((int(thin + 2) | 1, 1), np.uint8))
    line_row = np.average(np.arange(len(swatch)), weights=swatch[:, heights <= thin].sum(axis=1))
    gaps = stretches(heights[columns[0] : columns[-1]] == 0) + columns[0]
    beside = (gaps[:, 1] >= own.start - 1) & (gaps[:, 0] <= own.stop + 1)
    dashes = () if beside.all() else (float(np.diff(gaps[~beside]).max()),) * 2
    clearance = np.ptp(gaps[beside]) / 2 if beside.any() else 0.0
    return LineStyle(width, dashes, _cropped(np.where(inner, upright, marker), line_row), clearance)


def silhouette(marker: Pixels) -> Pixels:
    """Return 1 on a marker and in its hollow, and 0 around it."""
    inked = (marker > 0.35 * marker.max()).view(np.uint8)
    outlines, _ = cv2.findContours(inked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(inked, outlines, -1, 1, cv2.FILLED)


def _cropped(marker: Pixels, middle_row: float | None = None) -> Pixels:
    """With a margin. Some programs centre a triangle on its line by weight, and others by box."""
    left, top, width, height = cv2.boundingRect((marker > 0.4 * marker.max()).view(np.uint8))
    cropped = np.pad(marker, 1)[top : top + height + 2, left : left + width + 2]
    low = 0 if middle_row is None else round(2 * (middle_row - top) - height + 1)
    low = low if 1 < abs(low) < 0.45 * height else 0
    return np.pad(cropped, ((max(-low, 0), max(low, 0)), (0, 0)))


def _dashes(profile: Floats, *, ends_whole: bool) -> tuple[float, ...]:
    """The shortest cycle that the pieces repeat. The swatch's end may cut the last one short."""
    fine = np.interp(np.arange(0, len(profile), 1 / _FINE), np.arange(len(profile)), profile)
    lengths = np.diff(stretches(fine > 0.5 * np.percentile(profile, 90)).ravel()) / _FINE
    if len(lengths) < 3:
        return ()
    gap = float(np.median(lengths[1::2]))
    pieces = lengths[::2]
    for count in range(1, len(pieces)):
        excess = pieces[count:] - pieces[:-count]
        slack = 1 + 0.15 * pieces[:-count]
        second_dot = count > 1 and count == len(pieces) - 1 and abs(pieces[-1] - pieces[-2]) < 0.6
        excess[-1] = excess[-1] if ends_whole else max(excess[-1], 0)
        if (np.abs(excess) < slack).all() and not second_dot:
            whole = [np.mean(pieces[:-1][start::count]) for start in range(count)]
            return tuple(float(length) for piece in whole for length in (piece, gap))
    return tuple(float(length) for piece in pieces for length in (piece, gap))
