"""The one route from feeds to their predictions, for the jobs and for every question."""

from collections.abc import Iterable
from dataclasses import replace

from app.notice_arrays import filled, joined
from app.notices import Message
from app.services.evidence.records import RecordState, record_state
from app.services.lab.feeds import Feeds
from app.services.limits.subject import Subject
from app.services.models.binding import Answer, Question
from app.services.models.registry import binding_of
from app.services.models.values import Values
from app.services.predicting.feed_figures import feed_figures
from app.vocabulary import MODEL_SPECS, UNITS

NO_PREDICTION = Message("no_prediction", "There is no prediction yet. It needs {needs}.")


def answers(question: Question, feeds: Feeds, models: Iterable[str]) -> dict[str, list[Answer]]:
    """Ask each model, after those that it builds on, and add the warnings of the lab's records."""
    found: dict[str, list[Answer]] = {}

    def ask(model: str) -> list[Answer]:
        if model not in found:
            upstream = {
                quantity: _gathered(ask(used), Subject(quantity), len(feeds))
                for used in MODEL_SPECS[model].uses
                for quantity in UNITS[used]
            }
            warnings = feeds.inherited(state_of_records(question, feeds, model).warnings)
            if model in question.staleness:
                warnings = joined(filled((), question.staleness[model]), warnings)
            found[model] = [
                replace(answer, values=[v.warned(warnings[answer.rows]) for v in answer.values])
                for answer in binding_of(model).answer(replace(question, upstream=upstream), feeds)
            ]
        return found[model]

    return {model: ask(model) for model in models}


def read_subjects(question: Question, feeds: Feeds) -> dict[Subject, Values]:
    """Return each of the question's subjects for every feed, asking only the models needed."""
    subjects = question.subjects
    found = answers(question, feeds, dict.fromkeys(s.model for s in subjects if s.model))
    figures = feed_figures(question, feeds, [s.quantity for s in subjects if not s.model])
    return {
        s: _gathered(found[s.model], s, len(feeds)) if s.model else figures[s.quantity]
        for s in subjects
    }


def state_of_records(question: Question, feeds: Feeds, model: str) -> RecordState:
    """Return the state of the records that a model's answers for these materials rest on."""

    def find() -> RecordState:
        scene, spec, binding = question.scene, MODEL_SPECS[model], binding_of(model)
        simulated = spec.has_prior and scene.lab.has_simulated(binding.trained_on)
        return record_state(
            scene, feeds.materials, spec.reads, binding.dated_by, simulated=simulated
        )

    return question.kept((model, "records", feeds.materials), find)


def _gathered(found: list[Answer], subject: Subject, count: int) -> Values:
    reason = NO_PREDICTION(needs=MODEL_SPECS[str(subject.model)].needs)
    absent = Values.none(subject.quantity, subject.unit, filled(1, reason))
    parts = (
        (answer.rows, values.at(subject.temperature_c))
        for answer in found
        for values in answer.values
        if values.quantity == subject.quantity
    )
    return Values.gathered(count, parts, absent)
