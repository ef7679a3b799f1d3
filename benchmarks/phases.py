"""How well and how fast solids are predicted: python -m benchmarks.phases [DATA_FOLDER]

The model is refitted six times, without the melts that are scored: about ten minutes.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from app.arrays import Bools, Floats
from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS, melt_pct, pct_of_cations
from app.cli.output import Format, print_rows
from app.learning.folds import FOLDS, grouped_folds
from app.learning.intervals import Z90
from app.phases.build import fit_model
from app.phases.cooling import cool
from app.phases.invariants import INVARIANT_POINTS
from app.phases.liquidus import liquidus
from app.phases.model import PhaseModel, shipped_model
from app.phases.simulated import simulated_ashes
from app.phases.solids import END_MEMBERS, FORMULA_CATIONS
from tests.support.needs import SHARED_DATA

Row = dict[str, object]


def read_melts(folder: Path) -> pd.DataFrame:
    """Return both tables of liquidus temperatures, each dealt into folds by source."""
    tables = []
    for name in ("liquidus", "liquidus_fluxes"):
        table = pd.read_csv(folder / f"{name}.csv").assign(fold=0, fluxed=name != "liquidus")
        for fold, (_, test) in enumerate(grouped_folds(table["source"].to_numpy(str))):
            table.loc[test, "fold"] = fold
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def fitted(melts: pd.DataFrame, **options: tuple) -> PhaseModel:
    liquidus_c, source = melts["liquidus_c"].to_numpy(), melts["source"].to_numpy(str)
    return fit_model(Ashes.from_columns(melts), liquidus_c, source, **options)


def held_out(melts: pd.DataFrame, test: Bools, model: PhaseModel) -> pd.DataFrame:
    """Return the test rows, with the errors of models that have not seen them."""
    ashes, measured_c = Ashes.from_columns(melts), melts["liquidus_c"].to_numpy()
    found = liquidus(ashes[test], "unknown", model)
    pct = melt_pct(ashes, "unknown")
    trees = ExtraTreesRegressor(50, random_state=0).fit(pct[~test], measured_c[~test])
    return melts[test].assign(
        error_c=np.abs(found.temperature_c - measured_c[test]),
        std_c=found.std_c,
        trees_c=np.abs(trees.predict(pct[test]) - measured_c[test]),
    )


def summary(name: str, scored: pd.DataFrame) -> Row:
    return {
        "melts": name,
        "count": len(scored),
        "mean_error_c": round(scored["error_c"].mean(), 1),
        "median_error_c": round(scored["error_c"].median(), 1),
        "covered_pct": round(100 * (scored["error_c"] <= Z90 * scored["std_c"]).mean(), 1),
        "extra_trees_c": round(scored["trees_c"].mean(), 1),
    }


def accuracy(melts: pd.DataFrame) -> list[Row]:
    tests = [melts["fold"].to_numpy() == fold for fold in range(FOLDS)]
    scored = pd.concat(held_out(melts, test, fitted(melts[~test])) for test in tests)
    slag_like = "not fluxed and SiO2 > 20 and Al2O3 > 4 and Na2O + K2O < 12 and P2O5 < 10"
    return [
        summary("without fluxes", scored.query("not fluxed")),
        summary("of those, like slags", scored.query(slag_like)),
        summary("with B2O3, F or Li2O", scored.query("fluxed")),
        summary("of those, with over 1% F", scored.query("F > 1")),
    ]


def congruent_compounds() -> tuple[Ashes, Floats]:
    congruent = [member.congruent for member in END_MEMBERS]
    columns = dict(zip(COMPONENTS, pct_of_cations(FORMULA_CATIONS[congruent]).T, strict=True))
    return Ashes.from_columns(columns), np.array([m.melting_c for m in END_MEMBERS])[congruent]


def invariant_melts() -> tuple[Ashes, Floats]:
    ashes = Ashes.of(*(point.analysis() for point in INVARIANT_POINTS))
    return ashes, np.array([point.temperature_c for point in INVARIANT_POINTS])


def handbook(name: str, model: PhaseModel) -> Row:
    def error_c(ashes: Ashes, known_c: Floats) -> float:
        return round(np.abs(liquidus(ashes, "unknown", model).temperature_c - known_c).mean(), 1)

    first = liquidus(invariant_melts()[0], "unknown", model).first_solid
    right = [solid in point.solids for solid, point in zip(first, INVARIANT_POINTS, strict=True)]
    return {
        "model": name,
        "compounds_c": error_c(*congruent_compounds()),
        "eutectics_c": error_c(*invariant_melts()),
        "right_first_solid_pct": round(100 * np.mean(right)),
    }


def solids_in_fluid_melts(folder: Path) -> Row:
    """Return how often solids are found where a viscosity under 15 Pa·s was measured."""
    points = pd.read_csv(folder / "viscosity.csv").query("viscosity_pa_s < 15")
    cooling = cool(Ashes.from_columns(points), "unknown")
    solid_pct = cooling.at(points[["temperature_c"]].to_numpy()).solid_pct
    return {f"over_{pct}_pct_solid": f"{(solid_pct > pct).mean():.1%}" for pct in (10, 30, 50)}


def smoothness() -> Row:
    """Return how far temperatures depart from a line, over steps of 0.1% between two ashes."""
    ends = simulated_ashes(40, np.random.default_rng(1)).wt_pct.reshape(2, -1, 1, 12)
    share = np.linspace(0, 1, 1001)[:, None]
    mixes = (1 - share) * ends[0] + share * ends[1]
    cooling = cool(Ashes.from_reported(mixes.reshape(-1, 12)), "reducing")
    lines = cooling.temperature_at([0, 10, 30, 50]).reshape(*mixes.shape[:2], -1)
    kinks_c = np.abs(np.diff(lines, 2, axis=1)) / 2
    return {"99.9th_percentile_c": np.quantile(kinks_c, 0.999).round(2), "most_c": kinks_c.max()}


def speed() -> list[Row]:
    ashes, rows = simulated_ashes(10_000, np.random.default_rng(0)), []
    for count, repeats in ((1, 50), (10_000, 1)):
        row: Row = {"ashes": count}
        for name, work in (("liquidus_ms", liquidus), ("with_solids_ms", cool)):
            start = time.process_time()
            for repeat in range(repeats):
                work(ashes[repeat : repeat + count], "reducing")
            row[name] = round(1000 * (time.process_time() - start) / repeats, 1)
        rows.append(row)
    return rows


def main(folder: Path) -> None:
    print_rows(speed(), Format.table, title="CPU time, on simulated ashes")
    print_rows([smoothness()], Format.table, title="Departure from a line, on simulated ashes")
    print_rows([solids_in_fluid_melts(folder)], Format.table, title="Melts measured to flow")
    melts = read_melts(folder)
    print_rows(accuracy(melts), Format.table, title="Liquidus of held-out melts")
    lime_rich = (melts["CaO"] + melts["MgO"] > 50).to_numpy()
    blind = fitted(melts[~lime_rich], invariants=())
    row = summary("CaO + MgO over 50%", held_out(melts, lime_rich, blind))
    print_rows([row], Format.table, title="Blind to all lime-rich melts and to the eutectics")
    rows = [handbook("shipped", shipped_model()), handbook("blind", blind)]
    print_rows(rows, Format.table, title="Mean error on handbook values")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED_DATA)
