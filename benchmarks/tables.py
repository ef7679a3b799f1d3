"""Time and memory of `ashcast import` on simulated tables of 100,000 rows, beside pandas."""

import io
import sys
import tempfile
import time
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from openpyxl import load_workbook

from app.intake.tables.write import write_xlsx
from app.intake.tg.read import TgOptions, read_tg_runs
from app.vocabulary import MELTING_POINTS, OXIDES
from benchmarks.processes import Cost, cost_of

ROWS = 100_000
_REPEATS = 3
_USUAL_PCT = (45, 20, 6, 1, 12, 3, 1, 2, 2, 3, 1, 0.5)
# Each prints the CPU time of its work alone, without starting Python and loading libraries.
_PANDAS = """
import sqlite3, sys, time, pandas
start = time.process_time()
frame = pandas.read_csv("table.csv", sep=sys.argv[1], decimal=sys.argv[2], low_memory=False)
frame.to_sql("measurements", sqlite3.connect("new.db"), index=False)
print(time.process_time() - start)
"""
_READER = """
import sys, time
from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_table
start = time.process_time()
table = read_table("table.csv", open("table.csv", "rb").read(), TableOptions())
assert not table.faults and max(map(len, table.groups.values())) == int(sys.argv[1])
print(time.process_time() - start)
"""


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


def _run(command: list[str], folder: Path) -> Cost:
    """On a new database."""
    for database in folder.glob("new.db*"):
        database.unlink()
    if (cost := cost_of(command, folder)).code:
        sys.exit(cost.messages)
    return cost


def compare(label: str, frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> None:
    ashcast = str(Path(sys.executable).with_name("ashcast"))
    commands = (
        [sys.executable, "-c", _PANDAS, separator, decimal],
        [sys.executable, "-c", _READER, str(len(frame))],
        [ashcast, "--db", "sqlite:///new.db", "import", "table.csv"],
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frame.to_csv(folder / "table.csv", index=False, sep=separator, decimal=decimal)
        rounds = [[_run(command, folder) for command in commands] for _ in range(_REPEATS)]
    pandas, reader, whole = (
        min(costs, key=lambda c: c.cpu_s) for costs in zip(*rounds, strict=True)
    )
    print(
        f"{label}\n"
        f"  ashcast import: {whole.cpu_s:.2f} s CPU, {whole.wall_s:.2f} s wall,"
        f" {whole.peak_mb:.0f} MB\n"
        f"  pandas script: {pandas.cpu_s:.2f} s CPU, {pandas.wall_s:.2f} s wall\n"
        f"  ratio of CPU times: {whole.cpu_s / pandas.cpu_s:.2f} (target: 3)\n"
        f"  without start-up: read_table {float(reader.output):.2f} s,"
        f" read_csv plus to_sql {float(pandas.output):.2f} s"
    )


def compare_workbook(rows: int = 15_000) -> None:
    """Print the time to read a TG workbook's run, beside openpyxl's to load its cells alone."""
    hot_c = np.linspace(30, 900, rows)
    mass_pct = 100 - 90 / (1 + np.exp((350 - hot_c) / 30))
    signals = {"Time (min)": hot_c / 10, "Temperature (°C)": hot_c, "Weight (%)": mass_pct}
    data = write_xlsx({"TG": pd.DataFrame(signals | {"Heat flow": mass_pct / 9}).round(5)})
    readers = (
        lambda: read_tg_runs("run.xlsx", data, TgOptions()),
        lambda: list(load_workbook(io.BytesIO(data), read_only=True).active.values),
    )
    own, peer = (min(repeat(read, timer=time.process_time, number=1)) for read in readers)
    print(f"TG workbook of {rows:,} rows: {own:.2f} s CPU, {own / peer:.2f} times openpyxl")


def time_undo(rows: int = 20_000) -> None:
    """Print the time to undo an import, beside that of making it."""
    ashcast = [str(Path(sys.executable).with_name("ashcast")), "--db", "sqlite:///new.db"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulated_melting_table(rows).to_csv(folder / "table.csv", index=False)
        made = _run([*ashcast, "import", "table.csv"], folder)
        undone = cost_of([*ashcast, "undo", "1", "--reason", "timing"], folder)
    if undone.code:
        sys.exit(undone.messages)
    share = undone.cpu_s / made.cpu_s
    print(f"Undo of {rows:,} samples: {undone.cpu_s:.2f} s CPU, {share:.2f} of their import")


def main() -> None:
    compare_workbook()
    time_undo()
    melting = simulated_melting_table(ROWS)
    compare("Melting table", melting)
    compare("Viscosity table", simulated_viscosity_table(ROWS))
    compare("Melting table, semicolons and decimal commas", melting, ";", ",")


if __name__ == "__main__":
    main()
