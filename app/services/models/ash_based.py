"""What the models that start from an ash composition share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.ash.composition import Ashes
from app.learning.method import Predicted
from app.notice_arrays import Warnings, filled, flagged, joined, where
from app.notices import NONE, Message, Notices, Severity
from app.services.evidence.analyses import analysis_conflicts
from app.services.evidence.readings import ReadingRules, StandingReadings
from app.services.lab.feeds import Feeds
from app.services.models.binding import WHOLE, Answer, Question, Scene, no_numbers
from app.services.models.values import Values
from app.store.record_kinds import Kind
from app.store.versions import Version
from app.vocabulary import OXIDES

_LOW_TOTAL_PCT = 85.0

_SCALE = Message("reference_lab", 'On the scale of the reference lab, "{lab}".', Severity.NOTE)
_UNMEASURED = Message(
    "oxides_unmeasured", "Not measured, so the interval is wider: {oxides}.", Severity.NOTE
)
_LOW_TOTAL = Message(
    "low_total",
    f"The analysis totals under {_LOW_TOTAL_PCT:g}%; the rest is taken to boil off.",
    Severity.NOTE,
)


@dataclass(frozen=True)
class AshModel:
    """A model of ashes, whose answers are weighed against what was measured on the materials."""

    name: str
    predict: Callable[[Question, Version, Ashes], list[Predicted]]
    readings: ReadingRules
    conflicts: tuple[Callable[[Scene, Sequence[str]], Warnings], ...] = ()
    """What else in the records keeps its numbers from being relied on."""

    def answer(self, question: Question, feeds: Feeds) -> list[Answer]:
        """Answer for the feeds, but for materials with no analysis, recipe or reading."""
        if (version := question.versions(self.name)(WHOLE)) is None:
            return []
        scene, streams = question.scene, feeds.streams
        predict = partial(self._values, version=version)
        readings = question.kept(
            (self.name, "readings", feeds.materials),
            lambda: StandingReadings(question, version, self.readings, predict, feeds.materials),
        )
        conflicts = [
            question.kept((find, feeds.materials), partial(find, scene, feeds.materials))
            for find in (analysis_conflicts, *self.conflicts)
        ]
        conditions, lacking, answers = {"atmosphere": scene.atmosphere}, flagged(streams.lacks), []
        if lacking.any() and len(rows := np.flatnonzero(lacking & self._is_known(scene, feeds))):
            values = readings.weigh(no_numbers(self.name, streams.lacks[rows]), feeds, rows)
            answers.append(Answer(rows, values, None, conditions))
        if len(rows := np.flatnonzero(~lacking)):
            ashes = streams.ashes[rows]
            upstream = {name: values[rows] for name, values in question.upstream.items()}
            values = predict(replace(question, upstream=upstream), ashes)
            predicted = np.isfinite(np.hstack([each.value for each in values])).any(axis=1)
            notes = np.where(predicted, analysis_notes(ashes), filled(()))
            warnings = joined(
                feeds.inherited(joined(*conflicts))[rows], notes, self._scale(question)
            )
            values = readings.weigh(values, feeds, rows)
            values = [each.warned(warnings) for each in values if question.wants(each.quantity)]
            answers.append(Answer(rows, values, version, conditions))
        return answers

    def _values(self, question: Question, ashes: Ashes, version: Version) -> list[Values]:
        return [Values.of(each) for each in self.predict(question, version, ashes)]

    def _scale(self, question: Question) -> Notices:
        scene, kind = question.scene, self.readings.kind
        reference = scene.reference_labs.get(kind.name)
        is_one_of_several = reference and scene.lab.has_several_sources(kind)
        return Notices(_SCALE(lab=reference)) if is_one_of_several else NONE

    def _is_known(self, scene: Scene, feeds: Feeds) -> Bools:
        if feeds.shares is not None:
            return np.ones(len(feeds), bool)
        known = set(scene.lab.labelled(self.readings.kind)["material"]) | scene.lab.blends
        return np.array([name in known for name in feeds.materials], bool)


def training_rows(scene: Scene, kind: Kind) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the readings that have an ash, oldest first, and the fields that all data have."""
    frame = scene.lab.labelled(kind).sort_values(["known_at", "sample_id"], kind="stable")
    ashes, found = scene.analyses.of_samples(frame["sample_id"].to_numpy())
    frame = frame[found]
    names = ("atmosphere", "sample", "material", "source")
    return frame, {"ashes": ashes} | {name: frame[name].to_numpy().astype(str) for name in names}


def analysis_notes(ashes: Ashes) -> Warnings:
    """Return (n,) notes of what the analyses leave out."""
    doubtful = ashes.doubtful()
    _, firsts, which = np.unique(doubtful @ (1 << np.arange(len(OXIDES))), True, True)
    listed = (", ".join(np.array(OXIDES)[pattern]) for pattern in doubtful[firsts])
    unmeasured = [Notices(_UNMEASURED(oxides=o)) if o else NONE for o in listed]
    return joined(
        np.array(unmeasured, dtype=object)[which],
        where(100 - ashes.unreported_pct < _LOW_TOTAL_PCT, _LOW_TOTAL()),
    )
