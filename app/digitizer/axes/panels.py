"""Pairs the scales on a page into panels, each with its frame and calibrated axes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from app.digitizer import reasons
from app.digitizer.axes import titles
from app.digitizer.axes.calibrate import (
    Axis,
    find_spine,
    multiplier,
    notes_among,
    tick_places,
    title_of,
)
from app.digitizer.axes.insets import find_insets, is_inside
from app.digitizer.axes.scales import Scale, candidates, find_scales, parse_number
from app.digitizer.page.prepare import SMALLEST_SIDE_PX, Box, Page, Pixels, around, stretches
from app.digitizer.page.words import MAX_MARKS, Components
from app.digitizer.result import MASS_UNITS, RATE_UNITS, Hints, Span
from app.notices import Notice


@dataclass(frozen=True)
class Panel:
    frame: Box
    x: Axis
    ys: tuple[Axis, ...]
    letter_px: float
    """The height of its tick labels."""
    labels: tuple[Box, ...] = ()
    """Where its tick labels stand."""
    insets: tuple[Box, ...] = ()


@dataclass(frozen=True)
class _YScale:
    scale: Scale
    inward: int
    """1 if the plot is to the right of the labels, -1 if it is to their left."""


def find_panels(marks: Components, hints: Hints) -> tuple[list[Panel], list[Notice]]:
    """Find the panels in reading order, with warnings on the page as a whole."""
    if marks.count > MAX_MARKS:
        return [], []
    rows = find_scales(marks, upright=False) or _unread(marks, False, hints.x_axis)
    scales = rows and (find_scales(marks, upright=True) or _unread(marks, True, hints.y_axis))
    scales = [scale for scale in scales if not _is_legend(marks.page, scale, scales)]
    corners = [(r, c) for r in rows for c in scales if _is_beside(r, _YScale(c, 1))]
    inner = [s for s in rows + scales if any(is_inside(s, *corner) for corner in corners)]
    pairs = _pair(marks.page, *([s for s in each if s in inner] for each in (rows, scales)))
    rows, scales = ([s for s in each if s not in inner] for each in (rows, scales))
    pairs += _pair(marks.page, rows, scales)
    panels: list[Panel] = []
    for row, columns in sorted(pairs, key=lambda p: -p[0].box.width * p[1][0].scale.box.height):
        frame = _frame(marks.page, row, columns, rows, scales)
        if min(frame.width, frame.height) < 3 * row.size:
            continue
        if hosts := [i for i, panel in enumerate(panels) if panel.frame.holds(frame)]:
            inset = around([frame, row.box, *(c.scale.box for c in columns)]).grown(3)
            panels[hosts[0]] = replace(panels[hosts[0]], insets=(*panels[hosts[0]].insets, inset))
            continue
        x = _x_axis(marks, row, frame, hints)
        ys = [_y_axis(marks, c, frame, x, _y_hints(hints, i)) for i, c in enumerate(columns)]
        labels = (word.box for s in (row, *(c.scale for c in columns)) for word in s.words)
        insets = tuple(find_insets(marks, frame, row.size))
        panels.append(Panel(frame, x, _distinct(ys, frame), row.size, tuple(labels), insets))
    if not panels and hints.x_axis and hints.y_axis:
        return _unlabelled(marks.page, hints), []
    panels = sorted(panels, key=lambda p: (round(p.frame.y / panels[0].frame.height * 2), p.frame))
    warnings = []
    if panels and any(
        not any(panel.frame.grown(reach * scale.size).holds(scale.box) for panel in panels)
        for reach, lines in ((8, rows), (12, scales))
        for scale in lines
        if 2 * scale.misread < len(scale.words)
    ):
        warnings.append(reasons.UNPAIRED_SCALE())
    return _with_shared_titles(panels), warnings


def _unread(marks: Components, upright: bool, span: Span | None) -> list[Scale]:
    """The likeliest line of labels, valued by a hint because they could not be read."""
    lines = candidates(marks, upright=upright) if span else []
    if not lines or not span:
        return []
    words = max(lines, key=lambda w: abs(w[-1].box.x - w[0].box.x + w[-1].box.y - w[0].box.y))
    places = Scale(upright, tuple(words), np.empty(0)).places
    values = np.interp(places, places[[0, -1]], span[::-1] if upright else span)
    return [Scale(upright, tuple(words), values)]


def _is_legend(page: Page, scale: Scale, scales: list[Scale]) -> bool:
    """Labels such as 10%, 20% and 30% lie on a scale too, but close, and beside a longer one."""
    has_spine = find_spine(page, scale, 1) or find_spine(page, scale, -1)
    return (
        scale.step < 2.6 * scale.size
        and (scale.values[0] < scale.values[-1] or not has_spine)
        and any(
            s.box.height > 1.8 * scale.box.height and _overlap(s.box, scale.box) for s in scales
        )
    )


def _facing(page: Page, scale: Scale, rows: list[Scale]) -> int:
    right, left = find_spine(page, scale, 1), find_spine(page, scale, -1)
    if right and left:
        return 1 if right[0] - scale.box.right <= scale.box.left - left[1] else -1
    if right or left:
        return 1 if right else -1
    return 1 if any(row.box.x > scale.box.x for row in rows) else -1


def _pair(page: Page, rows: list[Scale], scales: list[Scale]) -> list[tuple[Scale, list[_YScale]]]:
    """Each x scale with the y scales of one panel. Stacked panels may share an x scale."""
    pairs: list[tuple[Scale, list[_YScale]]] = []
    columns = [_YScale(scale, _facing(page, scale, rows)) for scale in scales]
    for column in sorted(columns, key=lambda c: (-c.inward, -c.inward * c.scale.box.x)):
        box = column.scale.box
        beside = [row for row in rows if _is_beside(row, column)]
        below = [row for row in beside if row.box.y > box.bottom - 2 * row.size]
        # A spreadsheet draws the x labels at y = 0, wherever that is.
        across = [row for row in beside if box.top < row.box.y < box.bottom]
        across = [r for r in across if all(r.box.width > 0.7 * b.box.width for b in below)]
        above = [row for row in beside if 0 <= box.top - row.box.y < 2 * column.scale.step]
        if not (below or across or above):
            continue
        row = min(across or below or above, key=lambda r: abs(r.box.y - box.bottom))
        for other, group in pairs:
            if other is row and _overlap(group[0].scale.box, box):
                group.append(column)
                break
        else:
            pairs.append((row, [column]))
    for row in rows:
        level = [g for other, g in pairs if abs(other.box.y - row.box.y) < row.size]
        if level and not any(other is row for other, _ in pairs):
            pairs.append((row, level[0][:1]))  # Panels side by side share a y scale.
    return pairs


def _is_beside(row: Scale, column: _YScale) -> bool:
    box = column.scale.box
    apart = row.places[0] - box.right if column.inward > 0 else box.left - row.places[-1]
    return -row.size < apart < 2.2 * row.step + (4 if column.inward > 0 else 12) * row.size


def _overlap(one: Box, other: Box) -> bool:
    return min(one.bottom, other.bottom) - max(one.top, other.top) > 0.3 * min(
        one.height, other.height
    )


def _frame(
    page: Page, row: Scale, columns: list[_YScale], rows: list[Scale], scales: list[Scale]
) -> Box:
    """From the outermost ticks, outwards to the axis lines or for as long as there is ink."""
    scale = columns[0].scale
    left, right = np.round(row.places[[0, -1]]).astype(int).tolist()
    top, bottom = np.round(scale.places[[0, -1]]).astype(int).tolist()
    paper = np.median(page.grey[scale.box.grown(3).area])
    marked = cv2.absdiff(page.grey, np.full_like(page.grey, paper)) > 9
    stop_left, stop_right, stop_bottom = 0, marked.shape[1], marked.shape[0]
    lines = {}
    for column in columns[::-1]:
        spine, box = find_spine(page, column.scale, column.inward), column.scale.box
        if column.inward > 0:
            stop_left = spine[0] if spine else box.right + 2
        else:
            stop_right = spine[1] if spine else box.left - 2
        lines[column.inward] = spine is not None and _is_beside(row, column)
    floor = find_spine(page, row, -1)
    if row.box.top > bottom:
        stop_bottom = floor[1] if floor else row.box.top - 2
    near = round(scale.size)
    across = marked[top : max(bottom + 2, min(stop_bottom, bottom + round(1.2 * scale.step)))]
    used = across.max(axis=0, initial=False)
    left = stop_left if lines.get(1) else max(_walk(used, left, -1, 2.2 * row.step), stop_left)
    right = min(_walk(used, right, 1, 2.2 * row.step) + 1, stop_right)
    if lines.get(-1):
        right = stop_right
    used = marked[:, max(left, 0) : right].any(axis=1)
    if lines.get(1):
        used = marked[:, left : left + 2].any(axis=1) | (marked[:, left:right].mean(axis=1) > 0.5)
    furthest = (4.2 if lines.get(1) else 2.2) * scale.step
    top = _walk(used, top, -1, furthest)
    bottom = min(_walk(used, bottom, 1, furthest) + 1, stop_bottom)
    if floor and 0 < floor[1] - bottom < 2 * near:
        bottom = floor[1]
    top, bottom = _apart_from(page.ink[:, left:right], scale, scales, top, bottom)
    left, right = _apart_from(page.ink[top:bottom].T, row, rows, left, right)
    return Box(left, top, right, bottom)


def _walk(used: Pixels, start: int, direction: int, furthest: float) -> int:
    ahead = used[start::direction][1 : round(furthest)]
    blank = np.flatnonzero(~ahead[:-1] & ~ahead[1:])
    blank = blank[blank > 1] if ahead[3:6].all() else blank  # A white grid line on a grey panel.
    return start + direction * int(blank[0] if len(blank) else len(ahead))


def _apart_from(
    ink: Pixels, scale: Scale, others: list[Scale], start: int, stop: int
) -> tuple[int, int]:
    """Ends a panel at the line that it shares with a touching neighbour."""
    first, last = np.round(scale.places[[0, -1]]).astype(int).tolist()
    for other in others:
        offset = other.box.x - scale.box.x if scale.upright else other.box.y - scale.box.y
        if other is scale or abs(offset) > 3 * scale.size:
            continue
        low, high = np.round(other.places[[0, -1]]).astype(int).tolist()
        if high <= first and start < high + other.step:
            start = max(start, high + int(np.median(ink[high : first + 2], axis=1).argmax()) - 1)
        elif low >= last and stop > low - other.step:
            stop = min(stop, last + int(np.median(ink[last - 1 : low + 1], axis=1).argmax()) + 1)
    return start, stop


def _calibrated(
    marks: Components, scale: Scale, inward: int, frame: Box, span: Span | None
) -> Axis:
    page, name = marks.page, "y" if scale.upright else "x"
    places = tick_places(page, scale, inward, frame)
    warnings = []
    if places is None:
        places = scale.places
        if scale.upright and scale.size > 0.05 * frame.height:
            warnings.append(reasons.NO_TICK_MARKS())
    else:
        places = places - page.tick_shift(places, scale.upright)
    found = np.isfinite(places)
    per_px, origin = np.polyfit(places[found], scale.values[found], 1)
    if span:
        ends = (scale.values[[-1, 0] if scale.upright else [0, -1]] - origin) / per_px
        return _between(ends.tolist(), span)
    if 2 * scale.misread >= len(places):
        warnings.append(reasons.LABELS_OFF_SCALE(axis=name))
    if _is_broken(marks, scale, frame):
        warnings.append(reasons.BROKEN_AXIS(axis=name))
    if (per_px > 0) == scale.upright:
        warnings.append(reasons.BACKWARD_AXIS(axis=name))
    return Axis(float(per_px), float(origin), warnings=tuple(warnings))


def _is_broken(marks: Components, scale: Scale, frame: Box) -> bool:
    """Whether a label beyond the scale's ends carries on in its direction, but not at its pace."""
    line = np.polyfit(scale.values, scale.places, 1)
    for place, text in notes_among(marks, scale, frame):
        if (value := parse_number(text)) is None:
            continue
        expected, (first, last) = np.polyval(line, value), scale.places[[0, -1]]
        beyond = max(place, expected) < first or min(place, expected) > last
        if beyond and abs(place - expected) > scale.size:
            return True
    return False


def _between(pixels: list[float], span: Span) -> Axis:
    per_px = (span[1] - span[0]) / (pixels[1] - pixels[0])
    return Axis(per_px, span[0] - per_px * pixels[0])


def _x_axis(marks: Components, row: Scale, frame: Box, hints: Hints) -> Axis:
    inward = 1 if row.box.y < frame.top else -1
    title, _ = title_of(marks, row, inward, frame)
    axis = _calibrated(marks, row, inward, frame, hints.x_axis)
    units = map(titles.x_unit_of, [title, *_unit_texts(marks, row, frame)])
    return replace(axis, title=title, unit=hints.x_unit or next(filter(None, units), None))


def _unit_texts(marks: Components, scale: Scale, frame: Box) -> list[str]:
    """A unit may follow each label, or stand in the place of one."""
    texts = [text for _, text in notes_among(marks, scale, frame)]
    texts.append(marks.read(scale.words[1].box).text)
    return [text.lstrip("-−0123456789., ") for text in texts]


def _y_hints(hints: Hints, number: int) -> tuple[Span | None, str | None, str | None]:
    """The values, kind and unit given for one y axis. A unit implies its kind."""
    span, kind, unit = [
        (hints.y_axis, hints.kind, hints.y_unit),
        (hints.y2_axis, hints.y2_kind, hints.y2_unit),
        (None, None, None),
    ][min(number, 2)]
    if unit and not kind:
        kind = "DTG" if unit in RATE_UNITS else "other" if titles.x_unit_of(unit) else "TG"
    return span, kind, unit


def _y_axis(
    marks: Components,
    column: _YScale,
    frame: Box,
    x: Axis,
    given: tuple[Span | None, str | None, str | None],
) -> Axis:
    span, kind, unit = given
    scale = column.scale
    axis = _calibrated(marks, scale, column.inward, frame, span)
    title, title_box = title_of(marks, scale, column.inward, frame)
    if titles.y_unit_of(title, "TG", None) is None:
        printed = [text for text in _unit_texts(marks, scale, frame) if text in MASS_UNITS]
        title = " ".join([title, *printed[:1]]).strip()
    kind = kind or titles.kind_of(title)
    unit = unit or titles.y_unit_of(title, kind, x.unit)
    warnings = list(axis.warnings)
    note = (1.0, 0.0) if span else multiplier(marks, scale, frame)
    if note is None:
        warnings.append(reasons.UNREADABLE_MULTIPLIER())
    factor, offset = note or (1.0, 0.0)
    if not span and (power := titles.power_in(title)):
        # "×10³" says that the values were multiplied, and "10⁻³" that they are to be.
        factor *= 10.0 ** -abs(power)
        if power > 0 and kind != "other":
            warnings.append(reasons.AMBIGUOUS_POWER(title=title))
    colours = [marks.colour(box) for box in (scale.box, title_box) if box]
    return Axis(
        axis.per_px * factor,
        axis.origin * factor + offset,
        title,
        kind,
        unit,
        max(colours, key=np.ptp),
        tuple(warnings),
    )


def _distinct(axes: list[Axis], frame: Box) -> tuple[Axis, ...]:
    """Without an untitled axis that mirrors the first."""
    ends = np.array([frame.top, frame.bottom], float)
    first = axes[0].value(ends)
    return tuple(
        axis
        for axis in axes
        if axis is axes[0]
        or axis.kind not in (None, axes[0].kind)
        or np.abs(axis.value(ends) - first).max() > 0.01 * np.ptp(first)
    )


def _with_shared_titles(panels: list[Panel]) -> list[Panel]:
    """A panel with no x title takes the unit of the one beneath it."""
    for i, panel in enumerate(panels):
        for other in panels[i + 1 :]:
            if panel.x.unit is None and abs(other.frame.x - panel.frame.x) < panel.letter_px:
                same = np.allclose([panel.x.per_px], [other.x.per_px], rtol=0.01)
                panels[i] = replace(panel, x=replace(panel.x, unit=other.x.unit if same else None))
    return panels


def _unlabelled(page: Page, hints: Hints) -> list[Panel]:
    """The outermost long lines, with the user's values at their ends."""
    dark = page.ink > 48
    level, upright = dark.mean(axis=1) > 0.5, dark.mean(axis=0) > 0.5
    if not (level.any() and upright.any() and hints.x_axis and hints.y_axis):
        return []
    floor, wall = stretches(level)[-1], stretches(upright)[0]
    bottom, left = floor.mean() - 0.5, wall.mean() - 0.5
    right = max(stretches(dark[int(bottom)] > 0).tolist(), key=np.ptp)[1] - np.ptp(wall) / 2 - 0.5
    top = max(stretches(dark[:, int(left)] > 0).tolist(), key=np.ptp)[0] + np.ptp(floor) / 2 - 0.5
    if min(right - left, bottom - top) < SMALLEST_SIDE_PX / 2:
        return []
    ys = []
    for number in range(2):
        span, kind, unit = _y_hints(hints, number)
        if span:
            ys.append(replace(_between([bottom, top], span), kind=kind, unit=unit))
    x = replace(_between([left, right], hints.x_axis), unit=hints.x_unit)
    frame = Box(int(wall[0]), int(top), int(right) + 1, int(floor[1]))
    return [Panel(frame, x, tuple(ys), 0.03 * frame.height)]
