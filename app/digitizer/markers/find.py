"""Finds the legend's markers on the plot.

A small network, fitted on simulated plots by `build`, says how surely each candidate is a marker.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.markers.candidates import find_candidates, marker_size
from app.digitizer.page.prepare import Pixels

NETWORK_FILE = Path(__file__).with_name("network.npz")
_LEAST_BELIEF = 0.08
_FEW = 4
_ZOOMS = (0.62, 0.8, 1.25, 1.55)


@dataclass(frozen=True)
class Markers:
    centres: Floats
    """(n, 2)."""
    belief: Floats
    """(n, templates): from 0 to 1, how surely each is a marker of each template."""
    room: Floats
    """(n,): the distance to the nearest other that may be of its template."""
    size_px: int


def find_markers(ink: Pixels, templates: list[Pixels]) -> Markers:
    """Return the places that look like one of the templates. Full ink is 1."""
    if not templates:
        return Markers(np.empty((0, 2)), np.empty((0, 0)), np.empty(0), 0)
    listed = _matched(ink, templates)
    if _sure(listed) >= _FEW * len(templates):
        return listed
    # A legend may show its markers larger or smaller than the plot does.
    resized = (_matched(ink, [_resized(each, zoom) for each in templates]) for zoom in _ZOOMS)
    best = max(resized, key=_sure)
    return best if _sure(best) > 2 * _sure(listed) + _FEW else listed


def _sure(markers: Markers) -> int:
    return int((markers.belief > 0.9).sum())


def _resized(template: Pixels, zoom: float) -> Pixels:
    smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(template, None, fx=zoom, fy=zoom, interpolation=smoothing)


def _matched(ink: Pixels, templates: list[Pixels]) -> Markers:
    size_px, found = max(map(marker_size, templates)), find_candidates(ink, templates)
    none = Markers(np.empty((0, 2)), np.empty((0, len(templates))), np.empty(0), size_px)
    if not len(found.centres):
        return none
    chance = chances(found.features)
    order = np.argsort(-chance)[: (chance > _LEAST_BELIEF).sum()]
    if not len(order):
        return none
    centres = found.centres[order]
    places = (centres @ (1, 1j)).astype(np.complex64)
    apart = np.abs(places[:, None] - places)
    # Each candidate joins the surest one in its place.
    leader = (apart < max(2.2, 0.2 * size_px)).argmax(axis=1)
    belief = np.zeros((len(order), len(templates)))
    np.maximum.at(belief, (leader, found.template[order]), chance[order])
    kept = np.flatnonzero(leader == np.arange(len(order)))
    belief, apart = belief[kept], apart[np.ix_(kept, kept)]
    apart[np.eye(len(kept), dtype=bool) | (belief[:, belief.argmax(axis=1)].T < 0.3)] = np.inf
    return Markers(centres[kept], belief, apart.min(axis=1), size_px)


@cache
def _layers() -> list[Pixels]:
    """Each layer's weights, with its bias in the last row."""
    with np.load(NETWORK_FILE) as file:
        return list(file.values())


def chances(features: Pixels) -> Floats:
    """Return the chance that each candidate is a marker of its template."""
    *hidden, last = _layers()
    for weights in hidden:
        features = np.maximum(features @ weights[:-1] + weights[-1], 0)
    return 0.5 + 0.5 * np.tanh((features @ last[:-1] + last[-1])[:, 0] / 2)
