"""The compositions and temperatures that a fit has seen, and warnings for what lies outside."""

import numpy as np

from app.arrays import Bools, Floats
from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS
from app.learning.kernels import spread_out, squared_distances
from app.learning.method import PRIOR_PREFIX, Parameters
from app.notice_arrays import Warnings, filled, joined, where
from app.notices import Message, Notice, Notices, Severity
from app.viscosity.data import ViscosityData
from app.viscosity.inputs import comparable_pct

_GRID_PCT = 3.0
_MOST_CELLS = 600
_FAR_PCT = 12.0
_MARGIN_PCT = 1.0
_MARGIN_C = 25.0

_OXIDE_OUTSIDE = Message(
    "oxide_outside_data",
    "{oxide} is outside the {low:.0f} to {high:.0f} wt% of the slags that the model has seen.",
    Severity.EXTRAPOLATION,
)
_UNLIKE = Message(
    "unfamiliar_slag", "The model has seen no slag like this mix of oxides.", Severity.EXTRAPOLATION
)
_TEMPERATURE_OUTSIDE = Message(
    "temperature_outside_data",
    "This temperature is outside the {low:.0f} to {high:.0f} °C that the model has seen.",
    Severity.EXTRAPOLATION,
)


def summarise(data: ViscosityData) -> Parameters:
    """Return the ranges, and the cells of a coarse grid that hold a slag."""
    if not len(data):
        return {}
    pct = comparable_pct(data.ashes[np.unique(data.sample, return_index=True)[1]])
    cells = np.unique(np.round(pct / _GRID_PCT), axis=0)
    return {
        "seen.pct": np.array([pct.min(axis=0), pct.max(axis=0), pct.mean(axis=0), pct.std(axis=0)]),
        "seen.temperature_c": np.array([data.temperature_c.min(), data.temperature_c.max()]),
        "seen.cells": cells[spread_out(cells, _MOST_CELLS, 1.0)].astype(np.int8),
    }


def summaries(parameters: Parameters, name: str) -> list[Floats]:
    """Return the lab's, then the prior's, as far as the fit has them."""
    keys = (f"seen.{name}", f"{PRIOR_PREFIX}seen.{name}")
    return [parameters[key] for key in keys if key in parameters]


def gap_pct(cells: Floats, pct: Floats) -> Floats:
    """Return (n,): the distance to the nearest cell, in wt%."""
    centres = _GRID_PCT * cells.astype(np.float32)
    return np.sqrt(squared_distances(pct.astype(np.float32), centres).min(axis=1), dtype=float)


def composition_warnings(parameters: Parameters, ashes: Ashes) -> Warnings:
    """Return (n,) warnings for slags unlike those that the fit has seen."""
    warnings = filled(len(ashes))
    if not (ranges := summaries(parameters, "pct")):
        return warnings
    pct = comparable_pct(ashes)
    lows, highs = np.min(ranges, axis=0)[0], np.max(ranges, axis=0)[1]
    outside = (pct < lows - _MARGIN_PCT) | (pct > highs + _MARGIN_PCT)
    for column in np.flatnonzero(outside.any(axis=0)):
        notice = _OXIDE_OUTSIDE(oxide=COMPONENTS[column], low=lows[column], high=highs[column])
        warnings = joined(warnings, where(outside[:, column], notice))
    far = gap_pct(np.concatenate(summaries(parameters, "cells")), pct) > _FAR_PCT
    warnings[far & ~outside.any(axis=1)] = Notices(_UNLIKE())
    return warnings


def temperatures_outside(parameters: Parameters, temperature_c: Floats) -> tuple[Bools, Notice]:
    """Return which temperatures are outside those that the fit has seen, and the warning."""
    ranges = summaries(parameters, "temperature_c") or [np.array([-np.inf, np.inf])]
    low, high = float(np.min(ranges)), float(np.max(ranges))
    outside = (temperature_c < low - _MARGIN_C) | (temperature_c > high + _MARGIN_C)
    return outside, _TEMPERATURE_OUTSIDE(low=low, high=high)
