"""Calibrates one axis from its labels and tick marks, and reads its title."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.digitizer.axes.scales import Scale
from app.digitizer.axes.titles import kind_of, multiplier_of
from app.digitizer.page.prepare import Box, Page, Pixels, stretches
from app.digitizer.page.words import Components, Word
from app.notices import Notice

_MAX_NOTES = 6


@dataclass(frozen=True)
class Axis:
    """value = per_px · pixel + origin."""

    per_px: float
    origin: float
    title: str = ""
    kind: str | None = None
    unit: str | None = None
    colour: Floats | None = None
    """Of its labels or its title, whichever is more vivid."""
    warnings: tuple[Notice, ...] = ()

    def value(self, pixel: Floats) -> Floats:
        """Return the values at some pixels."""
        return self.per_px * pixel + self.origin


def find_spine(page: Page, scale: Scale, inward: int) -> tuple[int, int] | None:
    """Return where the axis line beside the labels starts and stops, across its length."""
    ink, box = (page.ink, scale.box) if scale.upright else (page.ink.T, scale.box.transposed())
    reach = round(3.2 * scale.size)
    start = box.right if inward > 0 else max(box.left - reach, 0)
    stop = box.right + reach if inward > 0 else box.left
    strip = ink[int(scale.places[0]) + 2 : int(scale.places[-1]) - 1, start:stop]
    if not strip.size:
        return None
    darkness = np.percentile(strip, 12, axis=0)
    lines = stretches(darkness > max(14, 0.3 * darkness.max())) + start
    return tuple(lines[0 if inward > 0 else -1].tolist()) if len(lines) else None


def tick_places(page: Page, scale: Scale, inward: int, frame: Box) -> Floats | None:
    """Return each label's tick mark or grid line, or NaN; None if most labels have none."""
    grey, box = (page.grey, frame) if scale.upright else (page.grey.T, frame.transposed())
    strips = []
    if spine := find_spine(page, scale, inward):
        before, after = grey[:, max(spine[0] - 3, 0) : spine[0] - 1], grey[:, spine[1] + 1 :][:, :2]
        strips = [before, after][::inward]
        # Tick marks stand on one side only. The other may have JPEG's ripples, or the labels' tops.
        strips.sort(key=lambda strip: -_tick_depth(strip, scale))
    for strip in [*strips, grey[:, box.left : box.right : 3]]:
        if strip.size:
            profile = strip.mean(axis=1) if strip.shape[1] < 4 else np.median(strip, axis=1)
            places = np.array([_peak_near(profile, at, scale.size) for at in scale.places])
            places = _without_outliers(places, scale.values)
            offsets = (places - scale.places)[np.isfinite(places)]
            # The grid of a twin axis may pass near these labels, but drifts away from them.
            if len(offsets) >= max(2.5, 0.55 * len(places)) and (
                strip.shape[1] < 4 or abs(offsets[-1] - offsets[0]) <= 1.5 + 0.15 * scale.size
            ):
                return places
    return None


def _tick_depth(strip: Pixels, scale: Scale) -> float:
    """How much darker a strip usually is near a label than elsewhere."""
    if not strip.size:
        return 0.0
    profile = strip.mean(axis=1)
    near = np.rint(scale.places[:, None] + np.arange(-2, 3)).astype(int).clip(0, len(profile) - 1)
    return float(
        np.median(profile[near[0, 0] : near[-1, -1]]) - np.median(profile[near].min(axis=1))
    )


def _peak_near(profile: Pixels, place: float, size: float) -> float:
    start = max(round(place - size), 0)
    window = profile[start : round(place + size) + 1]
    height = np.abs(window - np.median(window))
    if height.max() < 5:
        return np.nan
    peaks = [
        start + np.average(np.arange(len(height))[near], weights=height[near])
        for first, stop in stretches(height > 0.45 * height.max())
        for near in [slice(max(first - 1, 0), stop + 1)]
    ]
    nearest = min(peaks, key=lambda peak: abs(peak - place))
    return float(nearest) if abs(nearest - place) <= 1 + 0.45 * size else np.nan


def _without_outliers(places: Floats, values: Floats) -> Floats:
    while (found := np.isfinite(places)).sum() >= 3:
        miss = np.abs(np.polyval(np.polyfit(values[found], places[found], 1), values) - places)
        if np.nanmax(miss) <= max(0.9, 0.0015 * np.ptp(places[found])):
            break
        places[np.nanargmax(miss)] = np.nan
    return places


def notes_among(marks: Components, scale: Scale, frame: Box) -> list[tuple[float, str]]:
    """Return the place and text of each word in line with the labels, but is not one."""
    labels, ends = scale.box, frame.grown(scale.size / 2)
    if scale.upright:
        band = labels.grown(scale.size / 2)._replace(top=ends.top, bottom=ends.bottom)
    else:
        band = labels._replace(left=ends.left, right=ends.right)
    return [
        (word.box.y if scale.upright else word.box.x, marks.read(word.box).text)
        for word in (marks.stacked_words if scale.upright else marks.words)
        if band.holds(word.box) and 0.7 < word.size / scale.size < 1.5
        if not any(label.box.holds(word.box) for label in scale.words)
    ][:_MAX_NOTES]


def title_of(marks: Components, scale: Scale, inward: int, frame: Box) -> tuple[str, Box | None]:
    """Return the text beyond the labels or, for a y axis, above them."""
    labels, reach = scale.box, round(7 * scale.size)
    if not scale.upright:
        beyond = Box(frame.left, labels.bottom, frame.right + reach, labels.bottom + reach)
        if inward > 0:
            beyond = beyond._replace(top=labels.top - reach, bottom=labels.top)
        elif labels.bottom < frame.bottom:
            beyond = Box(frame.left, frame.bottom, frame.right, frame.bottom + reach)
    elif inward > 0:
        beyond = Box(labels.left - reach, frame.top - reach, labels.left, frame.bottom + reach // 3)
    else:
        beyond = Box(
            labels.right, frame.top - reach, labels.right + reach, frame.bottom + reach // 3
        )
    texts = []
    boxes: list[Box] = []
    for box in _text_bands(marks, beyond, frame, scale)[::-inward][:2]:
        apart = _apart(box, boxes[0], scale.upright) if boxes else 0
        if apart < 0.8 * scale.size:
            texts.append(_best_reading(marks, box, scale.upright))
            boxes.append(box)
    title = " ".join(texts[::-inward])
    if scale.upright and kind_of(title) is None:
        above = [(marks.read(word.box).text, word.box) for word in _above(marks, scale, frame, 1.2)]
        named = [(text, box) for text, box in above if kind_of(text) and len(text) < 25]
        if named:
            return " ".join(t for t, box in above if ":" not in t), named[0][1]
    return title, boxes[0] if boxes else None


def _apart(one: Box, other: Box, upright: bool) -> int:
    a, b = (one, other) if upright else (one.transposed(), other.transposed())
    return max(a.left - b.right, b.left - a.right)


def _text_bands(marks: Components, beyond: Box, frame: Box, scale: Scale) -> list[Box]:
    """The lines of text that run along an axis, from left to right or downwards."""
    ids = marks.within(beyond)
    boxes = marks.boxes[ids[marks.areas[ids] > 1]]
    if not scale.upright:
        boxes, frame = boxes[:, [1, 0, 3, 2]], frame.transposed()
    boxes = boxes[boxes[:, 2] - boxes[:, 0] < 3.5 * scale.size]
    central = boxes[(boxes[:, 1] > frame.top + scale.size) & (boxes[:, 3] < frame.bottom)]
    used = np.zeros(max(marks.labels.shape), bool)
    for left, _, right, _ in central:
        used[left:right] = True
    bands = []
    for start, stop in stretches(used):
        band = boxes[(boxes[:, 0] < stop) & (boxes[:, 2] > start)]
        band = band[np.argsort(band[:, 1])]
        breaks = np.flatnonzero(band[1:, 1] - band[:-1, 3] > 1.6 * (stop - start)) + 1
        phrase = min(np.split(band, breaks), key=lambda part: abs(part[:, 1::2].mean() - frame.y))
        box = Box(*phrase[:, :2].min(axis=0).tolist(), *phrase[:, 2:].max(axis=0).tolist())
        if box.width > 0.5 * scale.size:
            bands.append(box if scale.upright else box.transposed())
    return bands


def _best_reading(marks: Components, box: Box, upright: bool) -> str:
    if not upright:
        return marks.read(box).text
    readings = []
    for turns in (1, 3) if box.height > 2 * box.width else (1, 3, 0):
        readings.append(marks.read(box, turns))
        if readings[-1].confidence > 0.9 and kind_of(readings[-1].text):
            return readings[-1].text
    return max(readings, key=lambda r: r.confidence + 0.3 * bool(kind_of(r.text))).text


def _above(marks: Components, scale: Scale, frame: Box, gap: float) -> list[Word]:
    """Text just over the top of a y axis, from the top down."""
    size, labels = round(scale.size), scale.box
    zone = Box(labels.left - 22 * size, frame.top - 5 * size, labels.right + 22 * size, frame.top)
    edge = frame.left if labels.x < frame.x else frame.right
    near = min(labels.left, edge - size), max(labels.right, edge + 2 * size)
    return sorted(
        (
            word
            for word in marks.grouped(turned=False, gap=gap, among=marks.within(zone.grown(2)))
            if word.box.left < near[1] and word.box.right > near[0]
            if word.box.width > 1.5 * size and word.box.bottom <= max(labels.top, frame.top) + 2
            if not labels.holds(word.box)
        ),
        key=lambda word: word.box.top,
    )


def multiplier(marks: Components, scale: Scale, frame: Box) -> tuple[float, float] | None:
    """Return the factor and offset noted at the top of a y axis; None if it is unreadable."""
    for word in _above(marks, scale, frame, 0.8)[::-1]:
        if frame.top - word.box.bottom < 1.5 * scale.size and word.box.width < 10 * scale.size:
            text = marks.read(word.box).text
            if found := multiplier_of(text):
                return found
            if text.lower().replace(" ", "").startswith(("x1", "×", "1e", "le-")):
                return None
    return 1.0, 0.0
