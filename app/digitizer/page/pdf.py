"""Finds the plots on a PDF's pages, whether they are drawn or embedded as pictures."""

import io
import threading
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from app.digitizer.axes.panels import find_panels
from app.digitizer.page.prepare import Box, Pixels, around, prepare, square, stretches
from app.digitizer.page.words import Components
from app.digitizer.result import Hints
from app.errors import RefusedError

_SURVEY_PX = 1800
"""The longer side of a page, while it is searched for axis lines."""
_FIGURE_PX = 1400
_SHORTEST_AXIS = 0.055
"""As a share of the page's longer side: 16 mm on A4."""
_PDFIUM = threading.Lock()  # PDFium must not be called from two threads at once.


def plot_pictures(data: bytes, check_page_count: Callable[[int], None]) -> list[tuple[int, bytes]]:
    """Return a PNG of each figure that has a TG or DTG axis, with its page's number from 1."""
    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(data)
            try:
                check_page_count(len(document))
                return [
                    (number, _png(figure))
                    for number, page in enumerate(document, 1)
                    for figure in _figures(page)
                    if _is_thermal(figure)
                ]
            finally:
                document.close()
        except pypdfium2.PdfiumError:
            raise RefusedError("The PDF is damaged or needs a password. Save it again.") from None


def _figures(page: pypdfium2.PdfPage) -> Iterator[Image.Image]:
    zoom = _SURVEY_PX / max(page.get_size())
    grey = np.asarray(page.render(zoom).to_pil().convert("L"))
    height, width = grey.shape
    for box in _figure_boxes(grey):
        margins = np.array([box.left, height - box.bottom, width - box.right, box.top]).clip(0)
        closer = min(_FIGURE_PX / max(box.width, box.height), 3.5)
        yield page.render(zoom * closer, crop=(margins / zoom).tolist()).to_pil().convert("RGB")


def _figure_boxes(grey: Pixels) -> list[Box]:
    """Each pair of axis lines with its labels. Panels side by side or stacked are one figure."""
    inked = (grey < 225).view(np.uint8)
    length = round(_SHORTEST_AXIS * _SURVEY_PX) | 1
    level, upright = (
        cv2.morphologyEx(
            cv2.dilate(inked, np.ones(thick, np.uint8)), cv2.MORPH_OPEN, np.ones(shape, np.uint8)
        )
        for thick, shape in (((3, 1), (1, length)), ((1, 3), (length, 1)))
    )
    stats = cv2.connectedComponentsWithStats(cv2.dilate(cv2.max(level, upright), square(13)))[2]
    figures: list[Box] = []
    for left, top, width, height, _ in stats[1:].tolist():
        box = Box(left, top, left + width, top + height)
        if min(width, height) > length and upright[box.area].any() and level[box.area].any():
            box = _with_labels(inked, box)
            touching = [other for other in figures if _overlap(box, other)]
            figures = [other for other in figures if other not in touching]
            figures.append(around([box, *touching]))
    return sorted(figures, key=lambda box: (box.top, box.left))


def _with_labels(inked: Pixels, frame: Box) -> Box:
    """Out to the first wide blank strip on each side, so that no line of text is cut in two."""
    reach = round(0.03 * _SURVEY_PX + 0.12 * min(frame.width, frame.height))

    def margin(beyond: Pixels) -> int:
        blanks = stretches(~np.append(beyond[:reach], False))
        sizes = np.minimum(blanks[:, 1] - blanks[:, 0], 0.014 * _SURVEY_PX)
        wide = blanks[sizes >= 0.014 * _SURVEY_PX]
        return int((wide[0] if len(wide) else blanks[-1])[0]) + 6

    across: Pixels = inked[frame.top : frame.bottom].max(axis=0) > 0
    left = frame.left - margin(across[: frame.left][::-1])
    right = frame.right + margin(across[frame.right :])
    down: Pixels = inked[:, max(left, 0) : right].max(axis=1) > 0
    top, bottom = (
        frame.top - margin(down[: frame.top][::-1]),
        frame.bottom + margin(down[frame.bottom :]),
    )
    return Box(left, top, right, bottom)


def _overlap(one: Box, other: Box) -> bool:
    across = min(one.right, other.right) > max(one.left, other.left)
    return across and min(one.bottom, other.bottom) > max(one.top, other.top)


def _is_thermal(figure: Image.Image) -> bool:
    """Whether it has numbered axes that may be a TG run's, unlike a table or a spectrum."""
    try:
        panels, _ = find_panels(Components(prepare(figure, None)), Hints())
    except RefusedError:
        return False
    return any(
        axis.kind in ("TG", "DTG") if panel.x.unit is None else axis.kind != "other"
        for panel in panels
        for axis in panel.ys
    )


def _png(figure: Image.Image) -> bytes:
    figure.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
