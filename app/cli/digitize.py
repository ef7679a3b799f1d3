"""`ashcast digitize`, and the hint options that it shares with the review of stored pictures."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import Format, FormatOption, print_json, print_rows, say
from app.digitizer.result import Digitized, Hints
from app.errors import RefusedError
from app.files import read_limited
from app.intake.formats.sniff import is_pdf
from app.intake.size_limits import check_file_size, check_page_count


class PlotMethod(StrEnum):
    auto = "auto"
    paper = "paper"


def _hint(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="To correct a reading")


XAxisOption = Annotated[
    str | None, _hint("--x-axis", "LEFT..RIGHT", "Values of the first and last x tick labels.")
]
YAxisOption = Annotated[
    str | None, _hint("--y-axis", "BOTTOM..TOP", "Values of the lowest and highest y tick labels.")
]
Y2AxisOption = Annotated[
    str | None, _hint("--y2-axis", "BOTTOM..TOP", "The same for the second y axis.")
]
ColourOption = Annotated[
    str | None, _hint("--colour", "COLOUR", "Read only this colour, such as red or #1f77b4.")
]
RegionOption = Annotated[
    str | None,
    _hint("--region", "L,T,R,B", "Read only these pixels. Include the axes' labels and titles."),
]
KindOption = Annotated[str | None, _hint("--kind", "KIND", "The y axis shows TG, DTG or other.")]
Y2KindOption = Annotated[str | None, _hint("--y2-kind", "KIND", "The same for the second y axis.")]
XUnitOption = Annotated[str | None, _hint("--x-unit", "UNIT", "degC, K, degF, s, min or h.")]
YUnitOption = Annotated[
    str | None, _hint("--y-unit", "UNIT", "Such as %, fraction, mg, %/min, %/degC or 1/K.")
]
Y2UnitOption = Annotated[str | None, _hint("--y2-unit", "UNIT", "The same for the second y axis.")]


def hints_from(
    x_axis: str | None = None,
    y_axis: str | None = None,
    y2_axis: str | None = None,
    colour: str | None = None,
    region: str | None = None,
    kind: str | None = None,
    y2_kind: str | None = None,
    x_unit: str | None = None,
    y_unit: str | None = None,
    y2_unit: str | None = None,
) -> Hints:
    """Return hints from the text of the options above."""
    x_unit, y_unit, y2_unit = (u and u.replace("°", "deg") for u in (x_unit, y_unit, y2_unit))
    return Hints(
        _span("--x-axis", x_axis),
        _span("--y-axis", y_axis),
        _span("--y2-axis", y2_axis),
        _hex_colour(colour),
        _region(region),
        _kind(kind),
        _kind(y2_kind),
        x_unit,
        y_unit,
        y2_unit,
    )


def _span(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        first, last = map(float, text.split(".."))
    except ValueError:
        raise RefusedError(f'{option} "{text}": give two numbers, such as 100..800.') from None
    return first, last


def _region(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(int, text.split(","))
    except ValueError:
        raise RefusedError(
            f'--region "{text}": give left, top, right and bottom in pixels, such as 0,0,800,600.'
        ) from None
    return left, top, right, bottom


def _hex_colour(text: str | None) -> str | None:
    if text is None:
        return None
    from PIL import ImageColor

    try:
        return "#" + bytes(ImageColor.getrgb(text)[:3]).hex()
    except ValueError:
        raise RefusedError(f'--colour "{text}": give a name such as red, or #1f77b4.') from None


def _kind(text: str | None) -> str | None:
    return text and {"tg": "TG", "dtg": "DTG"}.get(text.lower(), text.lower())


def digitize(
    image: Annotated[
        Path,
        typer.Argument(exists=True, dir_okay=False, help="A PNG, JPEG, TIFF, WebP, BMP or PDF."),
    ],
    fmt: FormatOption = Format.table,
    overlay: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw the result over the picture, as PNG.")
    ] = None,
    method: Annotated[
        PlotMethod, typer.Option(help="paper: the baseline of grayscale, threshold and scaling.")
    ] = PlotMethod.auto,
    figure: Annotated[
        int | None, typer.Option(min=1, help="Read only this one of a PDF's TG figures, from 1.")
    ] = None,
    x_axis: XAxisOption = None,
    y_axis: YAxisOption = None,
    y2_axis: Y2AxisOption = None,
    colour: ColourOption = None,
    region: RegionOption = None,
    kind: KindOption = None,
    y2_kind: Y2KindOption = None,
    x_unit: XUnitOption = None,
    y_unit: YUnitOption = None,
    y2_unit: Y2UnitOption = None,
) -> None:
    """Read the TG and DTG curves in a picture of a plot. Stores nothing."""
    from app.digitizer.digitize import digitize as read_plot

    hints = hints_from(
        x_axis, y_axis, y2_axis, colour, region, kind, y2_kind, x_unit, y_unit, y2_unit
    )
    if overlay and overlay.exists() and overlay.samefile(image):
        raise RefusedError(f"{overlay} is the picture itself. Give --overlay another name.")
    try:
        data = read_limited(image)
        check_file_size(data)
        if is_pdf(data):
            figures = _figures(data, figure, just_one=bool(overlay or hints != Hints()))
            digitized = Digitized.of_pages(
                [(page, read_plot(png, hints, method.value)) for page, png in figures]
            )
            data = figures[0][1]
        else:
            digitized = read_plot(data, hints, method.value)
    except RefusedError as error:
        raise RefusedError(*(notice.at(image.name) for notice in error.notices)) from None
    if overlay:
        from app.digitizer.review.overlay import draw_overlay

        try:
            overlay.write_bytes(draw_overlay(data, digitized))
        except OSError as error:
            raise RefusedError(f"{overlay}: {error.strerror}. Choose another place.") from None
    print_digitized(digitized, fmt)


def _figures(pdf: bytes, chosen: int | None, *, just_one: bool) -> list[tuple[int, bytes]]:
    from app.digitizer.page.pdf import plot_pictures

    figures = plot_pictures(pdf, check_page_count)
    if not figures:
        raise RefusedError("No page shows a TG or DTG plot. If one does, save it as a picture.")
    if (chosen or 0) > len(figures) or (just_one and not chosen and len(figures) > 1):
        listed = ", ".join(f"{i} (page {page})" for i, (page, _) in enumerate(figures, 1))
        raise RefusedError(f"Choose one of its TG figures with --figure: {listed}.")
    return [figures[chosen - 1]] if chosen else figures


def print_digitized(digitized: Digitized, fmt: Format) -> None:
    """Print everything as JSON, a row a point as CSV, or a row a curve as a table."""
    if fmt is Format.json:
        print_json(digitized.to_json())
        return
    rows: list[dict[str, Any]] = []
    for number, curve in enumerate(digitized.curves, 1):
        about = {"curve": number, "label": curve.label, "kind": curve.kind}
        about |= {"page": curve.page} if curve.page else {}
        units = {"x_unit": curve.x_unit, "y_unit": curve.y_unit}
        if fmt is Format.csv:
            rows += [
                about | units | {"x": x, "y": y} for x, y in zip(curve.x, curve.y, strict=True)
            ]
        else:
            x_range = {"x_from": curve.x[0], "x_to": curve.x[-1], "x_unit": curve.x_unit}
            y_range = {"y_min": min(curve.y), "y_max": max(curve.y), "y_unit": curve.y_unit}
            rows.append(about | {"colour": curve.colour} | x_range | y_range)
    print_rows(rows, fmt)
    for reason in digitized.reasons:
        say(f"Needs review: {reason}")
