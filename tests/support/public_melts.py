"""The public melts, as the viscosity model takes them."""

from pathlib import Path

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.ash.composition import Ashes
from app.viscosity.data import ViscosityData
from app.viscosity.paper.inputs import composition_inputs
from app.viscosity.physics import inverse_temperature
from tests.support.needs import SHARED_DATA

PLAIN, FLUXED = "viscosity.csv", "viscosity_fluxes.csv"


def melts(folder: Path = SHARED_DATA, *names: str) -> ViscosityData:
    """Read the files named, by default the melts without fluxes."""
    table = pd.concat([pd.read_csv(folder / name) for name in names or [PLAIN]])
    sample = table["sample"].to_numpy(str)
    return ViscosityData(
        Ashes.from_columns(table),
        table["temperature_c"].to_numpy(float),
        table["viscosity_pa_s"].to_numpy(float),
        np.full(len(table), np.nan),
        np.full(len(table), "unknown"),
        sample,
        sample,
        table["source"].to_numpy(str),
        np.full(len(table), True),
    )


def paper_protocol(folder: Path = SHARED_DATA) -> tuple[ViscosityData, Bools]:
    """124 melts, and the random fifth of their points that is held out."""
    name = "viscosity_124.csv"
    return melts(folder, name), pd.read_csv(folder / name)["held_out"].to_numpy(bool)


def paper_inputs(data: ViscosityData) -> Floats:
    """What the paper's direct networks take, for each point."""
    return np.column_stack(
        [composition_inputs(data.ashes), inverse_temperature(data.temperature_c)]
    )
