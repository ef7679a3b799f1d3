"""Find the readings that a limit's verdict rests on, by predicting without them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from app.services.alarms.causes import TESTED_BY
from app.services.evidence.corrections import CONTRADICTED
from app.services.lab.feeds import Feeds
from app.services.limits.limit import Limit
from app.services.limits.state import LimitState, states_of
from app.services.limits.subject import FEED_CARRIER
from app.services.limits.verdict import READING_BREAKS
from app.services.models.binding import Scene
from app.services.predicting.forecasts import forecasts_of
from app.services.predicting.predictor import Predictor
from app.store.record_kinds import Kind
from app.vocabulary import MODEL_SPECS, STATUSES

# Behind one bad reading there may be another, which counts as the newest once that is set aside.
_MOST_ROUNDS = 10


class Tested(NamedTuple):
    """A sample's readings of one kind."""

    kind: Kind
    sample_id: int
    sample: str
    material: str


@dataclass(frozen=True)
class BlamedReadings:
    readings: tuple[Tested, ...]
    """Empty where the verdict is the prediction's own."""
    status: str
    """The verdict without them."""


def readings_to_blame(
    predictor: Predictor, material: str, limit: Limit, position: int
) -> BlamedReadings:
    """Return the fewest readings, of those recorded up to a position, that make a verdict worse.

    A reading is suspected only if it is past the limit or contradicts its prediction.
    """
    predictor = replace(predictor.about([material]), staleness={})
    model = limit.subject.model or FEED_CARRIER
    kinds = [TESTED_BY[m] for m in (model, *MODEL_SPECS[model].uses) if m in TESTED_BY]
    newest_first = [
        Tested(kind, int(row["sample_id"]), row["sample"], row["material"])
        for kind in kinds
        for frame in [predictor.lab.unacknowledged(kind)]
        for row in frame[frame["change_id"] <= position][::-1].to_dict("records")
    ]

    @cache
    def without(aside: frozenset[Tested]) -> tuple[LimitState, set[str]]:
        return _judged(predictor, material, limit, aside)

    def badness(aside: frozenset[Tested]) -> int:
        return STATUSES.index(without(aside)[0].status)

    tried = [frozenset[Tested]()]
    while len(tried) <= _MOST_ROUNDS and badness(tried[-1]):
        state, contradicted = without(tried[-1])
        left = [each for each in newest_first if each not in tried[-1]]
        more = [each for each in left if each.sample in contradicted]
        if READING_BREAKS in state.reasons:
            parts = predictor.lab.parts(material)
            own = [each for each in left if each.material == material]
            more += (own or [each for each in left if each.material in parts])[:1]
        if not more:
            break
        tried.append(tried[-1].union(more))
    best = min(tried, key=badness)
    for each in reversed(dict.fromkeys(newest_first)):
        if each in best and badness(best - {each}) <= badness(best):
            best -= {each}
    blamed = tuple(each for each in dict.fromkeys(newest_first) if each in best)
    return BlamedReadings(blamed, without(best)[0].status)


def _judged(
    predictor: Predictor, material: str, limit: Limit, aside: Collection[Tested]
) -> tuple[LimitState, set[str]]:
    """Return the verdict without some readings, and the samples that still contradict."""
    lab, model = predictor.lab, limit.subject.model or FEED_CARRIER
    acknowledged = defaultdict(dict, {kind: dict(own) for kind, own in lab.acknowledged.items()})
    for each in aside:
        acknowledged[each.kind.name][each.sample_id] = lab.position
    lab = replace(lab, acknowledged=dict(acknowledged))
    scene = Scene(lab, predictor.atmosphere, predictor.scene.reference_labs)
    subjects = [limit.subject] if limit.temperature_c else []
    question, feeds = (
        predictor.question(scene, subjects=subjects),
        Feeds.of(scene.analyses, [material]),
    )
    models = [*MODEL_SPECS[model].uses, model]
    forecasts = [each for _, each in forecasts_of(question, feeds, models, [material], [[limit]])]
    points = (p for forecast in forecasts for each in forecast.quantities for p in each.points)
    notices = {notice for point in points for notice in point.warning}
    samples = {each.argument("sample") for each in notices if each.message == CONTRADICTED}
    return states_of([limit], forecasts)[0], samples
