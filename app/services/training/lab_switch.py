"""Notice that a lab which has begun to test materials reads higher or lower than those before."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import stdtrit

from app.arrays import Floats
from app.services.evidence.handovers import (
    Handover,
    by_sample_and_lab,
    handovers,
    independent,
    median,
    middle,
)
from app.services.evidence.lab_offsets import AGREEMENT_C
from app.services.lab.snapshot import Lab
from app.store.drift import Drift
from app.store.record_kinds import MELTING

# About the repeatability of a melting point.
LEAST_SPREAD_C = 10.0
_WATCHED, _LEAST_BEFORE, _LEAST_AFTER = 24, 4, 2
# Each new sample repeats the test, so each test is strict.
_ONE_SIDED_LEVEL = 0.9975

Levels = tuple[Floats, Floats]
"""Of a material's samples before a handover and after it, from the mean of those before."""


def find_lab_switches(lab: Lab, known_c: Mapping[str, float]) -> list[Drift]:
    """Return the labs whose first samples stand apart from the same materials' samples before.

    `known_c` are the offsets found earlier.
    """
    taken_over: dict[str, dict[str, Levels]] = defaultdict(dict)
    for each, (before_c, after_c) in _recent(lab):
        if each.later and each.later not in known_c:
            levels = before_c, after_c + known_c.get(each.earlier, 0.0)
            taken_over[each.later].setdefault(each.material, levels)
    found = (
        _switch(source, {name: levels[name] for name in independent(lab, list(levels))})
        for source, levels in taken_over.items()
    )
    return list(filter(None, found))


def find_departures(lab: Lab, offsets_c: Mapping[str, float]) -> Iterator[tuple[Handover, str]]:
    """Yield the handovers at which a material moved by more than the labs' confirmed offsets."""
    for each, (before_c, after_c) in _recent(lab):
        if {each.earlier, each.later} <= offsets_c.keys():
            of_labs_c = offsets_c[each.later] - offsets_c[each.earlier]
            if shift_c := _shared_shift_c([(before_c, after_c - of_labs_c)]):
                finding = (
                    f'Since "{each.later}" took over, its melting points are about'
                    f" {abs(shift_c)} °C {'higher' if shift_c > 0 else 'lower'} than that lab's"
                    " offset explains."
                )
                yield each, finding


def _recent(lab: Lab) -> Iterator[tuple[Handover, Levels]]:
    for each in handovers(lab, by_sample_and_lab(lab.labelled(MELTING))):
        if each.since <= _WATCHED and not np.isnan(each.shift_c).all():
            levels = _levels_c(each)
            if len(levels[0]) >= _LEAST_BEFORE:
                yield each, levels


def _shared_shift_c(pairs: list[Levels]) -> int:
    """Return the shift that most of the materials share, or 0 unless a t-test shows one."""
    # Medians, so that neither one wild reading nor one changed material shows anything.
    shared_c = _least(np.array([_least(after) for _, after in pairs]))
    error_c, freedom = _standard_error(pairs)
    least_c = max(AGREEMENT_C, stdtrit(freedom, _ONE_SIDED_LEVEL) * error_c)
    if sum(len(after) for _, after in pairs) < _LEAST_AFTER or abs(shared_c) <= least_c:
        return 0
    return round(float(np.median([np.median(after) for _, after in pairs])))


def _switch(source: str, levels: Mapping[str, Levels]) -> Drift | None:
    if not (offset_c := _shared_shift_c(list(levels.values()))):
        return None
    reads = (
        f'"{source}" reads melting points about {abs(offset_c)} °C'
        f" {'higher' if offset_c > 0 else 'lower'} than"
    )
    if len(levels) > 1:
        finding = f"{reads} the same {len(levels)} materials read before it took over."
    else:
        finding = (
            f'{reads} "{next(iter(levels))}" read before it took over. One material cannot show'
            " whether the lab or the material is the cause."
        )
    return Drift(f"{finding} Send one sample to both labs.", source=source, offset_c=offset_c)


def _least(shifts_c: Floats) -> float:
    """Return the median; of two middle ones, the part that both show."""
    return float(np.clip(0, *middle(shifts_c[:, None])[:, 0]))


def _standard_error(pairs: list[Levels]) -> tuple[float, int]:
    """Return that of the mean shift over all the new samples, with its degrees of freedom."""
    variance = sum(
        max(before.var(ddof=1), LEAST_SPREAD_C**2) * len(after) * (1 + len(after) / len(before))
        for before, after in pairs
    )
    count = sum(len(after) for _, after in pairs)
    return float(np.sqrt(variance) / count), sum(len(before) - 1 for before, _ in pairs)


def _levels_c(handover: Handover) -> Levels:
    """Return, for each sample, the mean distance of its points from where they were before."""
    usual_c = median(handover.before_c)
    before_c, after_c = (
        np.ma.masked_invalid(points_c - usual_c).mean(axis=1).compressed()
        for points_c in (handover.before_c, handover.after_c)
    )
    return before_c - before_c.mean(), after_c - before_c.mean()
