"""How each material's melting and ash moved during a period."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection

from app.services.lab.snapshot import Lab
from app.services.lab.timeline import as_time
from app.services.reports.periods import ReportPeriod
from app.store.record_kinds import ASH, FUEL, MELTING
from app.store.served_history import fluid_temperatures_during
from app.store.sql import Record

# Moisture and ash are compared as received, since a mean over several bases says nothing.
FIGURES = ("ft_c", "SiO2", "CaO", "Fe2O3", "moisture_pct", "ash_pct")


@dataclass(frozen=True)
class MaterialTrend:
    material: str
    n_samples: int
    means: dict[str, float]
    """Of those of the `FIGURES` that were measured in the period."""
    changes: dict[str, float]
    """From the means of the period before."""
    tests: pd.DataFrame
    """Its FTs in both periods: known_at, ft_c, ft_over and source."""
    served: list[Record]
    """Its predicted FTs, from the one that stood at the start."""


def material_trends(
    connection: Connection,
    lab: Lab,
    atmosphere: str,
    period: ReportPeriod,
    until: datetime,
    also: Collection[str],
) -> list[MaterialTrend]:
    """Return the materials that are named `also`, then the others sampled, most sampled first."""

    def during(frame: pd.DataFrame, first: ReportPeriod, last: ReportPeriod) -> pd.DataFrame:
        return frame[frame["known_at"].between(as_time(first.start), as_time(last.end), "left")]

    tests, fuel = lab.labelled(MELTING), lab.labelled(FUEL)
    tests = tests[tests["atmosphere"].isin([atmosphere, "unknown"]) & tests["ft_c"].notna()]
    as_received = fuel[fuel["moisture_basis"] == "as_received"]
    readings = pd.concat([tests[~tests["ft_over"]], lab.labelled(ASH), as_received])
    before = period.previous()
    means, earlier = (
        during(readings, each, each).groupby("material")[list(FIGURES)].mean()
        for each in (period, before)
    )
    changes = means - earlier
    counts = Counter[str](during(lab.samples, period, period)["material"])
    names = sorted({*also, *counts}, key=lambda n: (n not in also, -counts[n], n))
    served = defaultdict(list)
    for row in fluid_temperatures_during(connection, names, period.start, until):
        served[row.name].append(row)
    tests = during(tests, before, period)
    rows = tests.groupby("material").indices
    return [
        MaterialTrend(
            name,
            counts[name],
            _known(means, name),
            _known(changes, name),
            tests.iloc[rows.get(name, [])],
            served[name],
        )
        for name in names
    ]


def _known(frame: pd.DataFrame, name: str) -> dict[str, float]:
    row = frame.loc[name].dropna().to_dict() if name in frame.index else {}
    return {str(figure): value for figure, value in row.items()}
