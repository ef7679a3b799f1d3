"""A picture of TG or DTG curves to numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.arrays import Floats
from app.digitizer import paper_baseline, reasons
from app.digitizer.axes.calibrate import Axis
from app.digitizer.axes.panels import Panel, find_panels
from app.digitizer.curves.assign import (
    colour_gap,
    on_axis,
    with_kind,
    without_products,
)
from app.digitizer.curves.find import find_curves
from app.digitizer.legend.find import PlotText, find_plot_text
from app.digitizer.page.image import decode
from app.digitizer.page.prepare import Page, levelled, prepare
from app.digitizer.page.words import Components
from app.digitizer.result import Curve, Digitized, Hints, Method
from app.digitizer.review.checks import (
    check_ink,
    check_legend,
    check_pixels,
    check_swaps,
    check_together,
    check_trace,
)
from app.digitizer.review.mend import mended
from app.digitizer.review.physics import check_physics
from app.digitizer.tracing.ink import make_canvas
from app.errors import RefusedError
from app.notices import Notice

MAX_LINES_PER_COLUMN = 30


def digitize(data: bytes, hints: Hints | None = None, method: Method = "auto") -> Digitized:
    """Read every curve in a picture, with any reasons why a person should look at it."""
    hints = hints or Hints()
    image = decode(data)
    marks, panels, warnings = _find_plot(prepare(image, hints.region), hints)
    if method == "paper":
        curves = [_by_threshold(marks.page, panel, i) for i, panel in enumerate(panels)]
        warnings.append(reasons.PAPER_METHOD())
    else:
        plot_text = find_plot_text(marks, panels)
        curves = []
        for number, panel in enumerate(panels):
            found, notices = _read_panel(marks.page, panel, plot_text, hints)
            curves += [replace(curve, panel=number) for curve in found]
            warnings += [n.at(f"Panel {number + 1}") if len(panels) > 1 else n for n in notices]
    for mend in hints.mends:
        curves = mended(curves, mend, marks.page, image.size)
        warnings.append(reasons.MENDED(number=len(curves) if mend.is_new else mend.curve))
    if not any(curve.kind != "other" for curve in curves):
        warnings.append(reasons.NO_THERMAL_CURVE())
    warnings += check_physics(curves)
    codes = {str(warning): warning.code for warning in warnings}
    return Digitized(bool(codes), tuple(codes), tuple(curves), tuple(codes.values()))


def _find_plot(page: Page, hints: Hints) -> tuple[Components, list[Panel], list[Notice]]:
    for version in (v for toned in _tones(page) for v in _tilts(toned)):
        marks = Components(version)
        panels, warnings = find_panels(marks, hints)
        if panels:
            return marks, panels, warnings
    raise RefusedError(
        "The picture shows no plot with numbered, linear x and y axes. If it does, give the "
        "plot's region and the values of its axes."
    )


def _tilts(page: Page) -> Iterator[Page]:
    """Levelled; then as it came, in case steep curves passed for a tilt."""
    yield (level := levelled(page))
    if level is not page:
        yield page


def _tones(page: Page) -> Iterator[Page]:
    """A plot on dark paper is read as its negative. A dark window may hold a light plot."""
    darkness = (page.grey[::4, ::4] < 110).mean()
    if darkness > 0.8:
        yield page.negative()
    yield page
    if 0.25 < darkness <= 0.8:
        yield page.negative()


def _read_panel(
    page: Page, panel: Panel, plot_text: PlotText, hints: Hints
) -> tuple[list[Curve], list[Notice]]:
    canvas = make_canvas(page, panel, plot_text.hidden)
    if canvas.lines_per_column > MAX_LINES_PER_COLUMN:
        return [], [reasons.TOO_CROWDED()]
    listed = plot_text.entries_for(panel)
    found, selection = find_curves(canvas, listed, panel)
    if hints.colour:
        wanted = page.as_printed(np.array(list(bytes.fromhex(hints.colour[1:])), float))
        found = [each for each in found if colour_gap(each.trace, wanted, canvas) < 1.2]
    traces, entries = [each.trace for each in found], [each.entry for each in found]
    series = [
        replace(
            on_axis(each.trace, each.entry, panel, canvas),
            by_style=each.by_style,
            ambiguous=each.ambiguous,
        )
        for each in found
    ]
    axes = {id(a): with_kind(a, [s.trace for s in series if s.axis is a]) for a in panel.ys}
    series = without_products(
        [replace(s, axis=axes.get(id(s.axis), s.axis)) for s in series], panel
    )
    series.sort(key=lambda s: (s.entry.box.top, s.entry.box.left) if s.entry else (np.inf, 0))
    warnings: list[Notice] = []
    thermal = [s for s in series if s.axis.kind != "other"]
    if any(axis.kind != "other" for axis in axes.values()):
        warnings += panel.x.warnings
        for one in thermal:
            warnings += [
                *one.axis.warnings,
                *one.warnings,
                *check_trace(one, thermal, panel, canvas),
            ]
        warnings += check_swaps(series, canvas)
        warnings += check_together(thermal, [] if hints.colour else [*axes.values()])
        if not hints.colour:
            lines = [*selection.leftovers, *(guide.chain for guide in selection.guides)]
            warnings += check_pixels(lines, traces, canvas)
            warnings += [
                *check_ink(selection.leftovers, traces, canvas),
                *check_legend(plot_text.promised_in(panel), entries, selection.guides, canvas),
            ]
    curves = [
        replace(
            _curve(page, panel, s.axis, s.trace.columns, s.trace.rows),
            label=(s.entry.label or None) if s.entry else None,
            colour=_hex(page.as_printed(canvas.paper - s.trace.contrast)),
        )
        for s in series
    ]
    return curves, warnings


def _hex(colour: Floats) -> str:
    return "#" + bytes(colour.clip(0, 255).round().astype(np.uint8)).hex()


def _by_threshold(page: Page, panel: Panel, number: int) -> Curve:
    margin = round(panel.letter_px / 2)  # The paper crops the axes away by hand.
    inner = panel.frame.grown(-margin)
    columns, rows = paper_baseline.extract(page.rgb[inner.area])
    if len(columns) < 2:
        raise RefusedError("The paper's method finds no dark pixels inside the plot's frame.")
    return replace(_curve(page, panel, panel.ys[0], columns + margin, rows + margin), panel=number)


def _curve(page: Page, panel: Panel, axis: Axis, columns: Floats, rows: Floats) -> Curve:
    """From pixels within a panel to the values on its axes."""
    x, y = panel.x.value(columns + panel.frame.left), axis.value(rows + panel.frame.top)
    order = np.argsort(x)
    to_values = np.array(
        [[panel.x.per_px, 0, panel.x.origin], [0, axis.per_px, axis.origin], [0, 0, 1]], float
    )
    to_pixels = page.to_original @ np.linalg.inv(to_values)
    unit = axis.unit
    if axis.kind == "TG" and unit is None and 0.5 < np.abs(y).max() < 1.1:
        unit = "fraction"
    return Curve(
        None,
        axis.kind or "other",
        panel.x.unit,
        unit,
        _rounded(x[order], panel.x.per_px),
        _rounded(y[order], axis.per_px),
        y_title=axis.title,
        to_pixels=tuple(to_pixels[:2].ravel().tolist()),
    )


def _rounded(values: Floats, per_px: float) -> tuple[float, ...]:
    """To a hundredth of a pixel or finer."""
    return tuple((values.round(2 - int(np.floor(np.log10(abs(per_px))))) + 0.0).tolist())
