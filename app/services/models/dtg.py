"""The dtg model, bound to the lab. A set of fuels under one set of conditions is a scope."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.notice_arrays import filled
from app.notices import Message, Notice
from app.services.lab.analyses import Origin, joined_origin
from app.services.lab.feeds import Feeds
from app.services.lab.recipes import Recipe
from app.services.lab.tg_lots import Conditions, Specimen
from app.services.models.binding import Answer, Binding, Question, Scene, no_numbers
from app.services.models.values import Values
from app.store.record_kinds import TG
from app.store.versions import Version
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend
from app.thermal.model import MODEL

MOST_BLEND_SAMPLES = 24
"""Of each set of fuels, the newest that train."""
_FEW_FUELS = 3

NO_CONVERSION = Message(
    "basis_unconverted",
    "A recipe on an ash basis needs the ash content (ash_pct) of each component.",
)
NO_COMMON_RANGE = Message(
    "no_common_range", "The components' TG runs cover no common range of temperatures."
)
NO_RUNS = Message(
    "no_comparable_runs", "The components lack comparable TG runs. Run {missing} {how}."
)

Fuels = tuple[str, ...]
Measured = dict[tuple[Fuels, Conditions], list[tuple[Recipe, Specimen]]]


def scope_name(fuels: Fuels, conditions: Conditions) -> str:
    quoted = (json.dumps(f, ensure_ascii=False) if set(f) & set('+|"') else f for f in fuels)
    return f"{' + '.join(quoted)} | {conditions}"


def comparable(scene: Scene, fuels: Fuels) -> list[Conditions]:
    """The conditions under which every one of the fuels has a run."""
    return sorted(set.intersection(*(scene.runs.conditions(fuel) for fuel in fuels)))


def missing_runs(scene: Scene, fuels: Fuels, conditions: Conditions | None = None) -> Notice:
    """Which run the lab should make: under these conditions, or those that need the fewest."""
    known = [c for fuel in fuels for c in sorted(scene.runs.conditions(fuel))]
    conditions = conditions or max(known, key=known.count, default=None)
    missing = " and ".join(f'"{f}"' for f in fuels if conditions not in scene.runs.conditions(f))
    how = f"in {conditions}" if conditions else "in one gas and at one heating rate"
    return NO_RUNS(missing=missing, how=how)


def dataset(scene: Scene, fuels: Fuels, conditions: Conditions, measured: Measured) -> BlendData:
    runs, blends = scene.runs, []
    for (used, under), samples in measured.items():
        if under != conditions or not set(used) <= set(fuels):
            continue
        for recipe, specimen in samples:
            when = specimen.known_at
            shares = np.zeros(len(fuels))
            shares[[fuels.index(fuel) for fuel in used]] = runs.specimen_shares(
                recipe.components, recipe.shares[None], recipe.basis, conditions, when
            )
            if np.isfinite(shares).all():
                pure = tuple(runs.lot(fuel, conditions, when).runs for fuel in fuels)
                blends.append(MeasuredBlend(shares, tuple(scene.lab.ramps(specimen.run_ids)), pure))
    pure = tuple(runs.lot(fuel, conditions).runs for fuel in fuels)
    atmosphere, _, rate = conditions
    return BlendData(fuels, pure, _replicates_together(blends), atmosphere, rate)


def _replicates_together(blends: Sequence[MeasuredBlend]) -> tuple[MeasuredBlend, ...]:
    """Samples of one ratio are one blend, so that a fold never holds out only a part of it."""
    by_ratio: dict[tuple[float, ...], MeasuredBlend] = {}
    for blend in blends:
        ratio = tuple(blend.shares.round(3))
        earlier = by_ratio.get(ratio)
        same_lots = earlier and all(
            {id(run) for run in old} & {id(run) for run in new}
            for old, new, share in zip(earlier.pure, blend.pure, ratio, strict=True)
            if share
        )
        runs = (*earlier.runs, *blend.runs) if earlier and same_lots else blend.runs
        by_ratio[ratio] = MeasuredBlend(blend.shares, runs, blend.pure)
    return tuple(by_ratio[ratio] for ratio in sorted(by_ratio))


def measured_blends(scene: Scene) -> Measured:
    """Each measured sample of a blend, with the recipe in force on its date, oldest first."""
    measured: Measured = defaultdict(list)
    for name in sorted(scene.lab.blends & scene.runs.specimens.keys()):
        for conditions, specimens in scene.runs.specimens[name].items():
            for specimen in specimens[-MOST_BLEND_SAMPLES:]:
                recipe = scene.lab.recipe(name, specimen.known_at)
                fuels = scene.runs.fuels([name], specimen.known_at)
                if recipe and len(fuels) > 1:
                    measured[fuels, conditions].append((recipe, specimen))
    return {
        key: sorted(samples, key=lambda sample: sample[1].known_at)[-MOST_BLEND_SAMPLES:]
        for key, samples in measured.items()
    }


class _Datasets(Mapping[str, BlendData]):
    """Curves are slow to read, so a scope's data is put together when it is asked for."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._measured = scene, measured_blends(scene)
        runs = scene.runs
        sets = {runs.fuels([name]) for name in scene.lab.blends | runs.specimens.keys()}
        self._scopes = {
            scope_name(fuels, conditions): (fuels, conditions)
            for fuels in sorted(sets)
            for conditions in comparable(scene, fuels)
        }

    def __getitem__(self, scope: str) -> BlendData:
        return dataset(self._scene, *self._scopes[scope], self._measured)

    def __iter__(self) -> Iterator[str]:
        return iter(self._scopes)

    def __len__(self) -> int:
        return len(self._scopes)


def _answer(question: Question, feeds: Feeds) -> list[Answer]:
    scene, answers = question.scene, []
    for rows, components, shares, basis in feeds.recipes():
        name = feeds.materials[rows[0]] if feeds.shares is None else None
        if name and name not in scene.lab.blends and name not in scene.runs.specimens:
            continue
        if not question.exact and _stands_in(question, feeds, components):
            with_runs = _with_runs(question, feeds)
            components, shares = with_runs, shares @ np.equal.outer(components, with_runs)
        fuels, complete = _fuels(question, components)
        own = scene.runs.conditions(name) if name else set()
        for under in [question.runs] if question.runs else sorted({*complete, *own}):
            if under in complete:
                answers += _burnt(question, rows, components, shares, basis, under)
            else:
                answers.append(_reason(rows, missing_runs(scene, fuels, under), under))
        burns = basis != "ash" or any(scene.runs.conditions(fuel) for fuel in fuels)
        if (burns or not question.whole) and not (question.runs or complete or own):
            answers.append(_reason(rows, missing_runs(scene, fuels)))
    return answers


def _fuels(question: Question, materials: tuple[str, ...]) -> tuple[Fuels, list[Conditions]]:
    """Return the plain fuels in some materials, and the conditions under which all have runs."""

    def find() -> tuple[Fuels, list[Conditions]]:
        fuels = question.scene.runs.fuels(materials)
        return fuels, comparable(question.scene, fuels)

    return question.kept(("fuels", materials), find)


def _reason(rows: Ints, reason: Notice, conditions: Conditions | None = None) -> Answer:
    values = no_numbers("dtg", filled(len(rows), reason))
    return Answer(rows, values, None, conditions._asdict() if conditions else {}, Origin())


def _burnt(
    question: Question,
    rows: Ints,
    components: tuple[str, ...],
    shares: Floats,
    basis: str,
    conditions: Conditions,
) -> list[Answer]:
    runs, (fuels, _) = question.scene.runs, _fuels(question, components)
    specimens = runs.specimen_shares(components, shares, basis, conditions)
    converted = np.isfinite(specimens).all(axis=1)
    answers = [] if converted.all() else [_reason(rows[~converted], NO_CONVERSION(), conditions)]
    if not converted.any():
        return answers
    if (version := _version(question, fuels, conditions)) is None:
        return [*answers, _reason(rows[converted], NO_COMMON_RANGE(), conditions)]
    values = list(map(Values.of, MODEL.predict(version.fitted, BlendQuery(specimens[converted]))))
    origin = joined_origin([runs.lot(fuel, conditions).origin for fuel in fuels])
    return [*answers, Answer(rows[converted], values, version, conditions._asdict(), origin)]


def _version(question: Question, fuels: Fuels, conditions: Conditions) -> Version | None:
    """A set of fuels that no stored recipe has is fitted on the spot."""
    scene, scope = question.scene, scope_name(fuels, conditions)

    def find() -> Version | None:
        if (live := question.versions("dtg")(scope)) or not question.fit:
            return live
        measured = question.kept("measured blends", lambda: measured_blends(scene))
        return question.fit("dtg", scope, dataset(scene, fuels, conditions, measured))

    return question.kept(("dtg", scope), find)


def stands_in(question: Question, feeds: Feeds) -> Bools:
    """Return the recipes that a search predicts with the version of all the fuels.

    A recipe that leaves a fuel out has a version of its own, and many fuels have too many subsets
    to fit them all. A live version always answers.
    """
    found = np.zeros(len(feeds), bool)
    for rows, components, _, _ in feeds.recipes():
        found[rows] = _stands_in(question, feeds, components)
    return found


def _stands_in(question: Question, feeds: Feeds, components: tuple[str, ...]) -> bool:
    with_runs = _with_runs(question, feeds)
    if len(with_runs) <= _FEW_FUELS or not set(components) < set(with_runs):
        return False
    return not question.versions("dtg")(scope_name(_fuels(question, components)[0], question.runs))


def _with_runs(question: Question, feeds: Feeds) -> tuple[str, ...]:
    return tuple(name for name in feeds.materials if question.runs in _fuels(question, (name,))[1])


BINDING = Binding(MODEL, _Datasets, _answer, TG, TG, contest_in_parallel=False)
