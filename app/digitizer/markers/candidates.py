"""Finds the places that resemble a marker, by template matching, and measures how each fits."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.legend.styles import silhouette
from app.digitizer.page.prepare import Pixels, square
from app.digitizer.tracing.graph import interpolated

MAX_CANDIDATES = 700
"""Of each template."""
_BLUR_PX = 0.7
_SECTORS = 8
_SUMMARY = 9
"""How many of a candidate's first features its rival is told."""


@dataclass(frozen=True)
class Candidates:
    centres: Floats
    """(n, 2)."""
    template: Ints
    features: Pixels
    """(n, features), none of which depends on the marker's shape."""


def marker_size(template: Pixels) -> int:
    """Return the longer side of a marker, without its template's margin."""
    return max(cv2.boundingRect(silhouette(template))[2:])


def find_candidates(ink: Pixels, templates: list[Pixels]) -> Candidates:
    """Return where each template's outline shows, if only in part. Full ink is 1."""
    size = max(map(marker_size, templates))
    view = _blurred(ink)
    # Thin lines count for less around a marker and in its hollow, since any curve may pass there.
    bold = _blurred(cv2.morphologyEx(ink, cv2.MORPH_OPEN, square(max(3, size / 5))))
    centres, features, gains = [], [], []
    for template in templates:
        mark, body = (_in_window(each, size) for each in (template, silhouette(template)))
        centres.append(_peaks(view, _blurred(mark), size))
        fit, gain = _fit(
            _patches(view, centres[-1], size), _patches(bold, centres[-1], size), mark, body
        )
        features.append(fit)
        gains.append(gain)
    owners = np.repeat(np.arange(len(templates)), [len(each) for each in centres])
    found = Candidates(np.vstack(centres), owners, np.vstack(features))
    return _with_rivals(found, np.vstack(gains), size) if len(owners) else found


def _blurred(image: Pixels) -> Pixels:
    return cv2.GaussianBlur(image, (0, 0), _BLUR_PX)


def _offsets(size: int) -> Pixels:
    """(side, side, 2): the x and y of each pixel of a window, from its middle."""
    radius = round(0.6 * size) + 2
    return np.indices((2 * radius + 1,) * 2, np.float32)[::-1].transpose(1, 2, 0) - radius


def _in_window(template: Pixels, size: int) -> Pixels:
    middle = (np.array(template.shape[::-1]) - 1) / 2
    return interpolated(template.astype(np.float32), _offsets(size) + middle)


def _patches(image: Pixels, centres: Floats, size: int) -> Pixels:
    offsets = _offsets(size)
    places = centres.astype(np.float32)[:, None] + offsets.reshape(-1, 2)
    return interpolated(image, places).reshape(-1, *offsets.shape[:2])


def _peaks(view: Pixels, mark: Pixels, size: int) -> Floats:
    """Where the ink's gradients agree with the mark's, to a fraction of a pixel."""
    kernel = -cv2.Laplacian(mark, -1)
    agreement = cv2.filter2D(view, -1, kernel / (kernel * mark).sum())
    best = cv2.dilate(agreement, square(max(3, size / 3)))
    rows, columns = np.nonzero(((agreement > 0.25) & (agreement >= best))[1:-1, 1:-1])
    kept = np.argsort(-agreement[rows + 1, columns + 1])[:MAX_CANDIDATES]
    rows, columns = rows[kept] + 1, columns[kept] + 1
    before = np.column_stack([agreement[rows, columns - 1], agreement[rows - 1, columns]])
    after = np.column_stack([agreement[rows, columns + 1], agreement[rows + 1, columns]])
    bend = 2 * agreement[rows, columns, None] - before - after
    return np.column_stack([columns, rows]) + (after - before) / np.maximum(2 * bend, 1e-6)


def _fit(patches: Pixels, bold: Pixels, sharp: Pixels, body: Pixels) -> tuple[Pixels, Pixels]:
    """The features of each patch, and how much of its ink and gradients the mark explains.

    Other markers may hide or crowd any side of this one, so sectors are ranked, not named.
    """
    mark = _blurred(sharp)
    x, y = np.indices(mark.shape)[::-1] - len(mark) // 2
    sector = np.rint(np.arctan2(y, x) * _SECTORS / (2 * np.pi)).ravel() % _SECTORS
    sectors = (sector[:, None] == np.arange(_SECTORS)).astype(np.float32)
    on = (1.5 * sharp / sharp.max()).clip(max=1)
    hollow, ring = body * (1 - on), cv2.dilate(body, square(5)) * (1 - body)

    def mean(values: Pixels, weight: Pixels, zones: Pixels | None = None) -> Pixels:
        weights = weight.reshape(-1, 1) * (1 if zones is None else zones)
        return values.reshape(-1, mark.size) @ (weights / (weights.sum(axis=0) + 0.1))

    down, across = np.gradient(mark)
    energy = down**2 + across**2
    slopes = np.gradient(patches, axis=(1, 2))
    dot = slopes[0] * down + slopes[1] * across
    scale = energy.mean()
    agreement = dot / (energy + 1e-3 * scale)
    astray = ((slopes[0] - down) ** 2 + (slopes[1] - across) ** 2) / energy.max()
    missing = (mark - patches).clip(min=0) / mark.max()
    extra, bold_extra = (patches - mark).clip(min=0), (bold - mark).clip(min=0)
    ranked = [
        np.sort(mean(values, weight, sectors), axis=1)
        for values, weight in (
            (agreement, energy / scale),
            (astray, energy / scale),
            (missing, on),
            (extra, ring),
        )
    ]
    summary = [
        *(each.mean(axis=1) for each in ranked),
        ranked[2][:, -1],
        np.sqrt(mean(missing**2, on)),
        mean(extra, hollow),
        mean(bold_extra, hollow),
        mean(bold_extra, ring),
    ]
    shape = np.log(body.sum()) / 4, hollow.sum() / body.sum(), mark.max()
    features = np.column_stack([*summary, mean(extra, on), *ranked, np.tile(shape, (len(dot), 1))])
    gains = [
        2 * dot.sum(axis=(1, 2)) - energy.sum(),
        2 * (patches * mark).sum(axis=(1, 2)) - np.square(mark).sum(),
    ]
    totals = np.tile((energy.sum(), np.square(mark).sum()), (len(dot), 1))
    return features.astype(np.float32), np.column_stack([*gains, totals])


def _with_rivals(found: Candidates, gains: Pixels, size: int) -> Candidates:
    """Add how each compares with the best other template in about the same place."""
    centres = found.centres.astype(np.float32)
    count = min(12, len(centres))
    apart, nearest = cv2.batchDistance(centres, centres, cv2.CV_32F, K=count)
    near = nearest.astype(int)
    contests = (apart < 1 + 0.3 * size) & (found.template[near] != found.template[:, None])
    each, rank = np.arange(len(near)), np.where(contests, gains[near, 0], -np.inf).argmax(axis=1)
    rival, contested = near[each, rank], contests.any(axis=1)
    lead = (gains[:, :2] - gains[rival, :2]) / gains[:, 2:]
    summary = found.features[:, :_SUMMARY]
    rivalry = np.column_stack(
        [contested, apart[each, rank] / size, np.tanh(8 * lead), lead, summary - summary[rival]]
    )
    features = np.column_stack([found.features, rivalry * contested[:, None]])
    return Candidates(found.centres, found.template, features.astype(np.float32))
