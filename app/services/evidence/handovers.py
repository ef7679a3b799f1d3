"""Where one lab took over a material's melting tests from another, with no known change of ash."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.services.lab.snapshot import Lab
from app.store.record_kinds import ASH
from app.store.schema.measurements import OVER_RANGE
from app.vocabulary import MELTING_POINTS, OXIDES

_MOST_SAMPLES = 12
# The newest are kept: of one material, and of all, between the same two labs.
_MOST_OF_MATERIAL, _MOST_OF_LABS = 4, 24
# An oxide that moves by both of these at the handover shows that the ash itself has changed.
_OTHER_ASH_PCT, _OTHER_ASH_SPREADS = 2.5, 3.0


@dataclass(frozen=True)
class Handover:
    """One lab's last samples of a material, and the next lab's first."""

    material: str
    earlier: str
    later: str
    before_c: Floats
    after_c: Floats
    """(samples, 4). NaN where a point was not read within range."""
    since: int
    """How many samples of the material have been tested since, by any lab."""

    @cached_property
    def shift_c(self) -> Floats:
        """Return (4,): how much higher the later lab's readings are."""
        return median(self.after_c) - median(self.before_c)


def middle(numbers: Floats) -> Floats:
    """Return the two middle numbers of each column, without its NaNs. An odd count has one."""
    count = (~np.isnan(numbers)).sum(axis=0)
    return np.take_along_axis(np.sort(numbers, axis=0), np.array([(count - 1) // 2, count // 2]), 0)


def median(numbers: Floats) -> Floats:
    """Return the median of each column, without its NaNs; NaN if it has nothing else."""
    return middle(numbers).mean(axis=0)


def by_sample_and_lab(tests: pd.DataFrame) -> pd.DataFrame:
    """Return each lab's mean points of each sample, for the materials that several labs tested."""
    keys = ["material", "atmosphere", "sample_id", "source", "known_at"]
    tests = tests[tests.groupby("material")["source"].transform("nunique") > 1]
    exact = tests[list(MELTING_POINTS)].mask(tests[list(OVER_RANGE.values())].to_numpy())
    means = exact.astype(float).groupby([tests[key] for key in keys], sort=False).mean()
    return means.dropna(how="all").reset_index()


def handovers(lab: Lab, samples: pd.DataFrame) -> Iterator[Handover]:
    """Yield the handovers in `by_sample_and_lab`, but for samples that two labs tested."""
    if samples.empty:
        return
    series = ["material", "atmosphere"]
    samples = samples[~samples.duplicated(["sample_id", "atmosphere"], keep=False)]
    samples = samples.sort_values(series, kind="stable", ignore_index=True)
    by_series, sources = samples.groupby(series), samples["source"].to_numpy()
    earlier = by_series["source"].shift()
    starts = np.append(np.flatnonzero(earlier != samples["source"]), len(samples))
    since = by_series.cumcount(ascending=False) + 1
    found = samples.assign(earlier=earlier, since=since)[earlier.notna() & (earlier != sources)]
    found = found.sort_values("known_at", kind="stable")
    found = found.groupby(["material", "earlier", "source"]).tail(_MOST_OF_MATERIAL // 2)
    found = found.groupby(["earlier", "source"]).tail(_MOST_OF_LABS)

    analyses = lab.readings[ASH.name].drop_duplicates("sample_id", keep="last")
    oxides = analyses.set_index("sample_id")[list(OXIDES)].reindex(samples["sample_id"])
    pct, points_c = oxides.to_numpy(float), samples[list(MELTING_POINTS)].to_numpy()
    times = samples["known_at"].to_numpy()
    for row, material, count in zip(found.index, found["material"], found["since"], strict=True):
        run = np.searchsorted(starts, row)
        before = slice(max(starts[run - 1], row - _MOST_SAMPLES), row)
        after = slice(row, min(starts[run + 1], row + _MOST_SAMPLES))
        blended = times[before.start : after.stop] if material in lab.blends else ()
        recipes = {id(lab.recipe(material, time)) for time in blended}
        if len(recipes) <= 1 and _is_one_ash(pct[before], pct[after]):
            labs = sources[row - 1], sources[row]
            yield Handover(material, *labs, points_c[before], points_c[after], count)


def independent(lab: Lab, materials: list[str]) -> list[str]:
    """Return materials of which no two hold the same one, so that no one change moves both."""
    taken: set[str] = set()
    kept = []
    for material in sorted(set(materials), key=lambda name: (len(lab.parts(name)), name)):
        if taken.isdisjoint(parts := lab.parts(material)):
            taken.update(parts)
            kept.append(material)
    return kept


def _is_one_ash(before_pct: Floats, after_pct: Floats) -> bool:
    old = median(before_pct)
    count = (~np.isnan(before_pct)).sum(axis=0)
    spread = np.sqrt(np.nansum((before_pct - old) ** 2, axis=0) / np.maximum(count - 1, 1))
    usual = np.fmax(_OTHER_ASH_PCT, _OTHER_ASH_SPREADS * spread)
    return not (abs(median(after_pct) - old) > usual).any()
