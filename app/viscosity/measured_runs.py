"""The runs that a version remembers one by one, and which of them a query asks about."""

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.method import Parameters
from app.viscosity import fingerprints
from app.viscosity.data import ViscosityData, ViscosityQuery

MOST_RUNS = 3500
"""The newest are remembered. The cap keeps a stored version small."""


def catalogue(runs: ViscosityData, critical_c: Floats, pinned: Bools) -> tuple[Parameters, Ints]:
    """From a row for each run: its entries, sorted by composition, and the run behind each."""
    composition = fingerprints.of_compositions(runs.ashes)
    crystallised = np.isin(composition, composition[~np.isnan(critical_c[:, 0])])
    kept = np.flatnonzero(pinned | crystallised)[-MOST_RUNS:]
    kept = kept[np.argsort(composition[kept], kind="stable")]
    return {
        "runs.composition": composition[kept],
        "runs.sample": fingerprints.of_names(runs.sample[kept]),
        "runs.source": fingerprints.of_names(runs.source[kept]),
        "runs.atmosphere": fingerprints.of_names(runs.atmosphere[kept]),
        "runs.cooling_rate": runs.cooling_rate_c_min[kept].astype(np.float16),
        "runs.critical_c": critical_c[kept].round(1).astype(np.float32),
    }, kept


def look_up(parameters: Parameters, query: ViscosityQuery) -> tuple[Ints, Ints]:
    """The rows of the query that were measured, and the entry of each.

    The composition must agree, as a name may be used again for another slag. Then the same
    sample is preferred, the same atmosphere, the nearest cooling rate, and the newest run.
    Another source's sample of the same composition does not count.
    """
    composition = fingerprints.of_compositions(query.ashes)
    start = np.searchsorted(parameters["runs.composition"], composition)
    count = np.searchsorted(parameters["runs.composition"], composition, side="right") - start
    rows = np.repeat(np.arange(len(query)), count)
    entries = np.arange(len(rows)) + np.repeat(start - (np.cumsum(count) - count), count)

    same_sample = agrees(parameters, query, "sample", rows, entries)
    unnamed = (query.source[rows] == "") | (parameters["runs.source"][entries] == 0)
    allowed = same_sample | unnamed | agrees(parameters, query, "source", rows, entries)
    rate_gap = np.abs(parameters["runs.cooling_rate"][entries] - query.cooling_rate_c_min[rows])
    same_atmosphere = agrees(parameters, query, "atmosphere", rows, entries)
    nearness = -np.nan_to_num(rate_gap, nan=1e3)
    order = np.lexsort((entries, nearness, same_atmosphere, same_sample, rows))
    order = order[allowed[order]]
    best = order[np.diff(rows[order], append=-1) != 0]
    return rows[best], entries[best]


def agrees(
    parameters: Parameters, query: ViscosityQuery, field: str, rows: Ints, entries: Ints
) -> Bools:
    names = fingerprints.of_names(getattr(query, field)[rows])
    return names == parameters[f"runs.{field}"][entries]
