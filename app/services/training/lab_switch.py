"""Notice that a lab which has begun to test a material reads higher or lower than those before."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from app.services.lab.snapshot import Lab
from app.store.drift import Drift
from app.store.record_kinds import ASH, MELTING
from app.store.schema.measurements import OVER_RANGE
from app.vocabulary import MELTING_POINTS, OXIDES

# About the repeatability of a melting point.
LEAST_SPREAD_C = 10.0
_WATCHED, _MOST_BEFORE, _LEAST_BEFORE, _MOST_AFTER, _LEAST_AFTER = 24, 12, 4, 12, 2
# Each new sample repeats the test, so each test is strict.
_ONE_SIDED_LEVEL = 0.9975
_LEAST_OFFSET_C = 20.0
# An oxide that moves by both of these at the switch shows that the ash itself has changed.
_OTHER_ASH_PCT, _OTHER_ASH_SPREADS = 2.5, 3.0


def find_lab_switches(lab: Lab, known_c: Mapping[str, float]) -> list[Drift]:
    """Return the sources with a new offset: a t-test of each one's first samples against the
    same materials' samples before. `known_c` are the offsets found earlier."""
    evidence = defaultdict(list)
    for source, before_c, after_c in _switches(lab, known_c):
        evidence[source].append((before_c, after_c))
    drifts = []
    for source, pairs in evidence.items():
        shifts_c = np.concatenate([after - before.mean() for before, after in pairs])
        # The median, so that one wild reading shows nothing; of two, the smaller.
        typical_c = np.sort(shifts_c)[[(len(shifts_c) - 1) // 2, len(shifts_c) // 2]]
        offset_c = float(np.clip(0, *typical_c))
        error_c, freedom = _standard_error(pairs)
        least_c = max(_LEAST_OFFSET_C, stdtrit(freedom, _ONE_SIDED_LEVEL) * error_c)
        if len(shifts_c) >= _LEAST_AFTER and abs(offset_c) > least_c:
            offset_c = round(typical_c.mean())
            finding = (
                f'"{source}" reads melting points about {abs(offset_c)} °C'
                f" {'higher' if offset_c > 0 else 'lower'} than the same materials read before it"
                " took over, and no analysis shows a change of ash. Send one sample to both labs."
            )
            drifts.append(Drift(finding, source=source, offset_c=offset_c))
    return drifts


def _standard_error(pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[float, int]:
    """Of the mean shift over all the new samples, with its degrees of freedom."""
    variance = sum(
        max(before.var(ddof=1), LEAST_SPREAD_C**2) * len(after) * (1 + len(after) / len(before))
        for before, after in pairs
    )
    count = sum(len(after) for _, after in pairs)
    return float(np.sqrt(variance) / count), sum(len(before) - 1 for before, _ in pairs)


def _switches(
    lab: Lab, known_c: Mapping[str, float]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each lab that took over a material lately, with the levels before it and its own."""
    tests = lab.labelled(MELTING)
    first_by_lab = ~tests.duplicated(["material", "source"])
    by_material = tests.groupby("material")
    takes_over = first_by_lab & (by_material.cumcount() >= _LEAST_BEFORE) & (tests["source"] != "")
    is_recent = by_material.cumcount(ascending=False) < _WATCHED
    newcomers = tests[takes_over & is_recent & ~tests["source"].isin(known_c)]
    for material, source, atmosphere in newcomers[["material", "source", "atmosphere"]].values:
        own = tests[(tests["material"] == material) & (tests["atmosphere"] == atmosphere)]
        after = own[own["source"] == source].head(_MOST_AFTER)
        before = own[own["rank"] < after["rank"].min()].tail(_MOST_BEFORE)
        if _is_one_ash(lab, material, before, after):
            before_c, after_c = _levels_c(before, after, known_c)
            if len(before_c) >= _LEAST_BEFORE and len(after_c):
                yield source, before_c, after_c


def _levels_c(
    before: pd.DataFrame, after: pd.DataFrame, known_c: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, the mean distance of its points from their means before the switch."""

    def points_c(tests: pd.DataFrame) -> pd.DataFrame:
        exact = tests[list(MELTING_POINTS)].mask(tests[list(OVER_RANGE.values())].to_numpy())
        offsets_c = tests["source"].map(lambda source: known_c.get(source, 0.0)).astype(float)
        return exact.sub(offsets_c, axis=0).groupby(tests["sample_id"]).mean()

    earlier, later = points_c(before), points_c(after)
    first, second = ((p - earlier.mean()).mean(axis=1).dropna() for p in (earlier, later))
    return first.to_numpy(), second.to_numpy()


def _is_one_ash(lab: Lab, material: str, before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """Whether neither a recipe nor an analysis shows that the material changed."""
    times = {*before["known_at"], *after["known_at"]} if material in lab.blends else ()
    if len({id(lab.recipe(material, time)) for time in times}) > 1:
        return False
    analyses = lab.readings[ASH.name]
    old, new = (
        analyses.loc[analyses["sample_id"].isin(tests["sample_id"]), list(OXIDES)].astype(float)
        for tests in (before, after)
    )
    usual = np.fmax(_OTHER_ASH_PCT, _OTHER_ASH_SPREADS * old.std())
    return not ((new.median() - old.median()).abs() > usual).any()
