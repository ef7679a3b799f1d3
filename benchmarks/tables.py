"""Time and memory of reading simulated 100,000-row tables, beside pandas' read_csv plus to_sql."""

import io
import sqlite3
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing

import numpy as np
import pandas as pd

from app.intake.options import TableOptions
from app.intake.table import read_table
from app.vocabulary import MELTING_POINTS, OXIDES

ROWS = 100_000
_USUAL_PCT = (45, 20, 6, 1, 12, 3, 1, 2, 2, 3, 1, 0.5)


def simulated_melting_table(rows: int) -> pd.DataFrame:
    """18 columns: four of identity, ten oxides and four melting points, some over range."""
    random = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) // 50, "D")
    frame = pd.DataFrame(
        {
            "sample": [f"S-{number:06d}" for number in range(rows)],
            "material": [f"coal {number % 50}" for number in range(rows)],
            "sampled_at": days.strftime("%Y-%m-%d"),
            "atmosphere": "reducing",
        }
    )
    frame = frame.join(_oxides(random, rows).drop(columns=["FeO", "MnO"]))
    points = random.integers(1000, 1350, (rows, 1)) + random.integers(5, 60, (rows, 4)).cumsum(1)
    for name, values in zip(MELTING_POINTS, points.T, strict=True):
        frame[name] = np.where(values > 1500, ">1500", values.astype(str))
    return frame


def simulated_viscosity_table(rows: int) -> pd.DataFrame:
    """18 columns, with each slag's twelve oxides repeated on its five points."""
    random = np.random.default_rng(0)
    slag = np.arange(rows) // 5
    frame = _oxides(random, rows).iloc[slag].reset_index(drop=True)
    frame.insert(0, "sample", [f"S-{number:06d}" for number in slag])
    return frame.assign(
        source="simulated",
        atmosphere="reducing",
        cooling_rate_c_min=2,
        temperature_c=1300 + 50 * (np.arange(rows) % 5),
        viscosity_pa_s=random.lognormal(2, 1, rows).round(3),
    )


def _oxides(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(100 * random.dirichlet(_USUAL_PCT, rows), columns=list(OXIDES)).round(2)


def _cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(label: str, frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> None:
    data = frame.to_csv(index=False, sep=separator, decimal=decimal).encode()

    def with_pandas() -> None:
        with closing(sqlite3.connect(":memory:")) as database:
            read = pd.read_csv(io.BytesIO(data), sep=separator, decimal=decimal, low_memory=False)
            read.to_sql("measurements", database, index=False)

    def with_ashcast() -> None:
        table = read_table("table.csv", data, TableOptions())
        assert not table.faults
        assert max(map(len, table.groups.values())) == len(frame)

    theirs, ours = _cpu_seconds(with_pandas), _cpu_seconds(with_ashcast)
    tracemalloc.start()
    with_ashcast()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(
        f"{label}: read_table {ours:.2f} s, pandas {theirs:.2f} s, ratio {ours / theirs:.2f};"
        f" {peak_mb:.0f} MB allocated at the peak"
    )


def main() -> None:
    melting = simulated_melting_table(ROWS)
    compare("Melting table", melting)
    compare("Viscosity table", simulated_viscosity_table(ROWS))
    compare("Melting table, semicolons and decimal commas", melting, ";", ",")


if __name__ == "__main__":
    main()
