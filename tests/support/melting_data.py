"""The public and the simulated data that the melting benchmark and tests use."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes, by_oxide
from app.melting.data import MeltingData
from app.vocabulary import MELTING_POINTS
from tests.support.needs import SHARED_DATA

PUBLIC_FILES = ("fusion.csv", "fusion_coalqual.csv", "fusion_fluxes.csv")
# Table 3 of Pai et al. 2011 (doi:10.1177/0734242X10367862).
_TABLE_3_OXIDES = ["SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "SO3", "K2O", "Na2O", "P2O5"]
FLY_ASH_PCT = np.array([2.33, 0.01, 0.58, 38.43, 1.58, 4.65, 4.35, 5.89, 0.41])
SLUDGE_ASHES_PCT = {
    "BL": np.array([55.01, 17.20, 7.59, 3.87, 1.64, 1.39, 2.67, 0.86, 1.45]),
    "JJ": np.array([50.01, 16.23, 8.06, 4.75, 1.68, 3.33, 2.61, 0.92, 1.03]),
    "SC": np.array([76.46, 10.30, 4.57, 0.49, 0.80, 0.24, 1.91, 0.01, 0.82]),
    "NH": np.array([44.59, 15.57, 6.04, 6.83, 1.98, 0.56, 2.95, 0.92, 10.21]),
}


def public_table(folder: Path = SHARED_DATA) -> pd.DataFrame:
    """Return the rows of all the public melting tests, with the `file` of each."""
    as_text = dict.fromkeys(MELTING_POINTS, str)
    tables = [pd.read_csv(folder / name, dtype=as_text).assign(file=name) for name in PUBLIC_FILES]
    return pd.concat(tables, ignore_index=True)


def melting_tests(table: pd.DataFrame) -> MeltingData:
    """Return the tests in rows of `public_table`."""
    cells = table[list(MELTING_POINTS)].fillna("nan").to_numpy(str)
    sample = table["sample"].to_numpy(str)
    return MeltingData(
        Ashes.from_columns(table),
        np.char.lstrip(cells, ">").astype(float),
        np.char.startswith(cells, ">"),
        table["atmosphere"].fillna("unknown").to_numpy(str),
        sample,
        sample,
        table["source"].to_numpy(str),
    )


def paper_mixes(sludge: str, fly_ash_shares: Sequence[float] | Floats) -> Ashes:
    """Return fly ash mixed with one of the paper's sludge ashes, by mass."""
    share = np.array(fly_ash_shares)[:, None]
    return _from_table_3(share * FLY_ASH_PCT + (1 - share) * SLUDGE_ASHES_PCT[sludge])


def _from_table_3(pct: Floats) -> Ashes:
    return Ashes.from_columns(pd.DataFrame(pct, columns=_TABLE_3_OXIDES))


def lab_of(ashes: Ashes, points_c: Floats, atmosphere: str = "reducing") -> MeltingData:
    """Return one lab's tests, each of a sample of its own and all within range."""
    n = len(ashes)
    sample = np.arange(n).astype(str)
    within = np.zeros(points_c.shape, dtype=bool)
    return MeltingData(
        ashes, points_c, within, np.full(n, atmosphere), sample, sample, np.full(n, "lab")
    )


def simulated_lab(n: int, seed: int = 0, noise_c: float = 15.0) -> MeltingData:
    """Simulate disturbed mixes of the paper's five ashes, melting lowest at 22% lime."""
    rng = np.random.default_rng(seed)
    materials = np.array([FLY_ASH_PCT, *SLUDGE_ASHES_PCT.values()])
    pct = rng.dirichlet([1.5, 0.7, 0.7, 0.7, 0.7], n) @ materials
    ashes = _from_table_3(pct * np.exp(rng.normal(0, 0.05, pct.shape)))
    oxide = by_oxide(ashes.normalised())
    it_c = 1100 + 6 * np.hypot(oxide["CaO"] - 22, 5) + 4 * oxide["Al2O3"] - 5 * oxide["Fe2O3"]
    errors_c = noise_c * (0.8 * rng.standard_normal((n, 1)) + 0.6 * rng.standard_normal((n, 4)))
    return lab_of(ashes, np.sort(it_c[:, None] + [0, 40, 70, 110] + errors_c, axis=1))
