"""What the lab measured on one material, to draw beside its predictions."""

from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from app.arrays import Floats
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import Conditions
from app.store import in_force
from app.store.in_force import read_ramps
from app.store.prediction_queries import Row
from app.store.record_kinds import MELTING, TG, VISCOSITY, Kind
from app.thermal.curves import dtg, smoothed_tg

MOST_SAMPLES = 200
_MOST_CURVES = 3


@dataclass(frozen=True)
class MeasuredRun:
    sample: str
    conditions: Conditions
    temperature_c: Floats
    tg_pct: Floats
    dtg_pct_min: Floats


@dataclass(frozen=True)
class Measured:
    """Trusted readings in force, oldest first, each with its sample's columns of `Lab.samples`."""

    n_samples: int
    melting: list[Row]
    """Of the newest samples that have any."""
    viscosity: list[Row]
    """Of the newest few."""
    runs: list[MeasuredRun]
    """The newest few under each set of conditions."""


def measured_on(connection: Connection, lab: Lab, material: str) -> Measured:
    """Return what was measured on a material's newest samples."""
    samples = lab.samples[lab.samples["material"] == material]
    runs = _readings(connection, TG, samples, MOST_SAMPLES)
    newest: dict[Conditions, list[Row]] = {}
    for run in runs:
        under = Conditions(*(run[name] for name in TG.conditions))
        newest[under] = [*newest.get(under, []), run][-_MOST_CURVES:]
    ramps = read_ramps(connection, [run["id"] for own in newest.values() for run in own])
    curves = [
        MeasuredRun(run["sample"], under, grid_c, tg_pct, dtg(tg_pct, ramp.heating_rate_c_min))
        for under, own in newest.items()
        for run in own
        for ramp in [ramps[run["id"]]]
        for grid_c, tg_pct in [smoothed_tg(ramp)]
        if len(grid_c) > 1
    ]
    return Measured(
        len(samples),
        _readings(connection, MELTING, samples, MOST_SAMPLES),
        _readings(connection, VISCOSITY, samples, _MOST_CURVES),
        curves,
    )


def _readings(connection: Connection, kind: Kind, samples: pd.DataFrame, most: int) -> list[Row]:
    newest_first = samples.sort_values("rank", ascending=False).index.tolist()
    found: list[Row] = []
    for start in range(0, len(newest_first), 5 * MOST_SAMPLES):
        chosen = newest_first[start : start + 5 * MOST_SAMPLES]
        found += in_force.trusted_rows(connection, kind, chosen)
        if len({row["sample_id"] for row in found}) >= most:
            break
    having = {row["sample_id"] for row in found}
    kept = samples.loc[[id_ for id_ in newest_first if id_ in having][:most]].to_dict("index")
    rows = [
        row
        | {str(name): value for name, value in sample.items()}
        | {"source": row["source"] or sample["source"]}
        for row in found
        if (sample := kept.get(row["sample_id"]))
    ]
    return sorted(rows, key=lambda row: (row["rank"], row["id"]))
