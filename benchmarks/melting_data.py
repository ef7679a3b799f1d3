"""The public tables that the melting benchmarks and tests read."""

from pathlib import Path

import numpy as np
import pandas as pd

from app.ash.composition import Ashes
from app.melting.data import MeltingData
from app.vocabulary import MELTING_POINTS, OXIDES
from tests.needs import SHARED_DATA


def _ashes(table: pd.DataFrame) -> Ashes:
    return Ashes.from_reported(table.reindex(columns=OXIDES).to_numpy(float))


def read_fusion(folder: Path = SHARED_DATA) -> MeltingData:
    table = pd.read_csv(folder / "fusion.csv", dtype=dict.fromkeys(MELTING_POINTS, str))
    cells = table[list(MELTING_POINTS)].fillna("nan").to_numpy(str)
    sample = table["sample"].to_numpy(str)
    return MeltingData(
        _ashes(table),
        np.char.lstrip(cells, ">").astype(float),
        np.char.startswith(cells, ">"),
        table["atmosphere"].fillna("unknown").to_numpy(str),
        sample,
        sample,
        table["source"].to_numpy(str),
    )
