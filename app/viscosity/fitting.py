"""Fit any method on the liquids, and remember each of the lab's slags beside it."""

import numpy as np

from app.learning.method import Parameters
from app.viscosity import coverage, curves, measured_solids, solids
from app.viscosity.crystals import critical_temperatures_c, liquid_points
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData
from app.viscosity.runs import Runs

MOST_RUNS, MOST_CRITICALS = 3000, 500
"""The newest are remembered. The caps keep a stored version small."""


def fit(method: ViscosityMethod, data: ViscosityData, seed: int) -> Parameters:
    """Return the method's parameters, with the phase model and the lab's measurements."""
    liquid = curves.liquid_readings(data)
    parameters = method.fit(liquid, seed) | coverage.summarise(liquid)
    if data.for_scoring:
        return parameters
    parameters |= solids.phase_parameters()
    data = curves.usable(data)
    runs = Runs.of(data)
    data = data[runs.of_point >= len(runs) - MOST_RUNS]
    return parameters | _remember(method, parameters, data) if len(data) else parameters


def _remember(method: ViscosityMethod, parameters: Parameters, data: ViscosityData) -> Parameters:
    samples = data.sample[np.sort(np.unique(data.sample, return_index=True)[1])]
    is_point = ~np.isnan(data.viscosity_pa_s)
    points = data[is_point]
    stored: Parameters = {}
    runs = Runs.of(points)
    critical_c = critical_temperatures_c(points, runs)
    turned, flowing_c = ~np.isnan(critical_c[:, 0]), measured_solids.coldest_flowing_c(points, runs)
    read_c = data.temperature_c[~is_point]
    temperatures_c = [measured_solids.reading_c(read_c)]
    if len(runs):
        is_liquid = liquid_points(points, runs, critical_c)
        stored, liquids = curves.remember_runs(
            method, parameters, points[is_liquid], runs.only(is_liquid), samples
        )
        stored["runs.flowing_c"] = np.where(turned, np.inf, flowing_c).astype(np.float32)
        for run in np.flatnonzero(turned):
            own = points[runs.of_point == run]
            temperatures_c.append(measured_solids.turn_c(own, critical_c[run], liquids[run]))

    # The rows of `data` that stand for the slags that crystallised, and for those that did not.
    first = np.flatnonzero(is_point)[runs.first]
    crystallised, smooth = np.append(np.flatnonzero(~is_point), first[turned]), first[~turned]
    newest = np.argsort(crystallised)[-MOST_CRITICALS:]
    crystallised, at_c = crystallised[newest], np.hstack(temperatures_c)[:, newest]
    if len(newest):
        coldest_c = np.append(read_c, flowing_c[turned])[newest]
        stored |= measured_solids.remember_criticals(data[crystallised], at_c, coldest_c, samples)
    return stored | measured_solids.fit_shift(
        parameters,
        data[np.append(smooth, crystallised)],
        np.append(flowing_c[~turned], at_c[0, :, 0]),
        np.arange(len(smooth) + len(newest)) < len(smooth),
    )
