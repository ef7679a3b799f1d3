"""Compares the ink along each edge of a graph with the legend's patterns of dashes."""

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Pixels
from app.digitizer.tracing.graph import InkGraph, interpolated

_SAMPLES = 44
_BENDS = (0.0, -0.04, 0.04, -0.1, 0.1, -0.22, 0.22)
"""How far the ends of a window curl aside, as a share of its length."""
_NO_MATCH = 0.1
"""The mean square misfit at which a pattern is as likely wrong as right."""


def match_dashes(
    graph: InkGraph, ink: Pixels, cover: Pixels, patterns: list[tuple[float, ...]]
) -> tuple[Floats, Floats]:
    """Return two arrays of (patterns, edges), both from 0 to 1.

    The first is how surely the line at an edge has that pattern. The second is the share of the
    pattern's ink that is missing there, which rules it out even under other lines.
    """
    window = float(np.clip(1.6 * max(map(sum, patterns)), 20, 90))
    along = np.linspace(-0.5, 0.5, _SAMPLES, dtype=np.float32)
    taper = np.cos(0.9 * np.pi * along) / np.cos(0.9 * np.pi * along).sum()
    heading = (graph.step / graph.length[:, None] @ (1, 1j)).astype(np.complex64)[:, None]
    middle = (graph.middle @ (1, 1j)).astype(np.complex64)[:, None]
    templates = [_phases(pattern, window * along) for pattern in patterns]
    misfit, missing = np.ones((2, len(patterns), len(middle)))
    for bend in _BENDS:
        places = middle + heading * (window * (along + 4j * bend * along**2)).astype(np.complex64)
        xy = places.view(np.float32).reshape(-1, _SAMPLES, 2)
        profile = interpolated(ink, xy)
        profile /= np.maximum(profile.max(axis=1, keepdims=True), 0.6)
        blank = np.clip(1 - interpolated(cover, xy) / 0.45, 0, 1)
        power = np.square(profile) @ taper
        for i, template in enumerate(templates):
            apart = (np.square(template) @ taper)[:, None] - 2 * (template * taper) @ profile.T
            # A gap is easier to imagine than to see, so a solid line wins a tie.
            prior = 0.05 * abs(bend) + 0.015 * bool(patterns[i])
            misfit[i] = np.minimum(misfit[i], apart.min(axis=0) + power + prior)
            core = template**3 * taper**2
            core /= core.sum(axis=1, keepdims=True)
            missing[i] = np.minimum(missing[i], (core @ blank.T).min(axis=0))
    # A window that slants off a solid line looks dashed, so each point goes by its best one.
    at_points = np.ones((len(patterns), len(graph.points)))
    for least, each in zip(at_points, misfit, strict=True):
        np.minimum.at(least, graph.tail, each)
        np.minimum.at(least, graph.head, each)
    odds = np.exp((_NO_MATCH - at_points) / 0.015)
    belief = odds / (1 + odds.sum(axis=0))
    return np.minimum(belief[:, graph.tail], belief[:, graph.head]), missing


def _phases(pattern: tuple[float, ...], along: Floats) -> Pixels:
    """The ink that a pattern puts at some distances along a line, a row for each phase."""
    if not pattern:
        return np.ones((1, len(along)), np.float32)
    period, fine = sum(pattern), 0.25
    at = np.arange(-period, 2 * period, fine)
    inked = np.searchsorted(np.cumsum(pattern), at % period, "right") % 2 == 0
    soft = cv2.GaussianBlur(inked[None].astype(np.float32), (0, 0), 0.65 / fine)[0]
    phases = np.arange(0, period, max(0.5, period / 40))[:, None]
    return np.interp((along + phases) % period, at, soft / soft.max()).astype(np.float32)
