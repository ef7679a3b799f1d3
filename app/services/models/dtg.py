"""The dtg model, bound to the lab."""

from dataclasses import replace

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.method import Predicted
from app.notice_arrays import filled
from app.notices import Message, Notice, Notices, Severity
from app.services.lab.analyses import Origin, joined_origin
from app.services.lab.feeds import Feeds
from app.services.lab.tg_lots import Conditions, RateStudy, one_for_each_gas
from app.services.lab.tg_scopes import Fuels, scope_key
from app.services.models.binding import Answer, Binding, Question, Scene, no_numbers
from app.services.models.values import Values
from app.store.record_kinds import TG
from app.store.versions import Version
from app.thermal.characteristics import UNITS
from app.thermal.data import BlendQuery
from app.thermal.kinetic_analysis import KineticAnalysis
from app.thermal.model import MODEL, predict_values
from app.thermal.single_run import run_burning
from app.vocabulary import ACTIVATION_ENERGY, CURVES

_FEW_FUELS = 3
_SAME_SHARE = 0.001

NO_CONVERSION = Message(
    "basis_unconverted",
    "A recipe on an ash basis needs the ash content (ash_pct) of each component.",
)
NO_COMMON_RANGE = Message(
    "no_common_range", "The components' TG runs cover no common range of temperatures."
)
_CONTRADICTED = Message(
    "run_contradicted",
    'A TG run of sample "{sample}" is not used until someone confirms it. {why}',
    Severity.UNRELIABLE,
)
_LEFT_OUT = Message(
    "sample_left_out",
    'Sample "{sample}" is left out as another delivery: the heating rate does not explain how its '
    "run differs from the others. If it is the same, merge the samples.",
)
NO_RUNS = Message(
    "no_comparable_runs", "The components lack comparable TG runs. Run {missing} {how}."
)


def _missing_runs(scene: Scene, fuels: Fuels, conditions: Conditions | None = None) -> Notice:
    """Which run the lab should make: under these conditions, or those that need the fewest."""
    known = [c for fuel in fuels for c in sorted(scene.runs.conditions(fuel))]

    def lacking(under: Conditions | None) -> list[str]:
        return [f for f in fuels if not (under and under.in_same_gas(scene.runs.conditions(f)))]

    conditions = conditions or min(known, key=lambda each: len(lacking(each)), default=None)
    missing = " and ".join(f'"{fuel}"' for fuel in lacking(conditions))
    return NO_RUNS(missing=missing, how=f"in {conditions or 'one gas'}")


def analysis_of(scene: Scene, material: str, gas: Conditions) -> KineticAnalysis | None:
    """Return the kinetics of a material's own runs in a gas; None if they show no burning."""
    study = scene.runs.rate_study(material, gas)
    several = len(study.samples) > 1
    return KineticAnalysis.of(material, study.runs, gas.atmosphere, several_samples=several)


def left_out_of(study: RateStudy) -> Notices:
    """Return a warning for each sample that a rate study does not use."""
    return Notices.of(_LEFT_OUT(sample=origin.sample) for origin in study.left_out)


def _answer(question: Question, feeds: Feeds) -> list[Answer]:
    scene, answers = question.scene, list[Answer]()
    for rows, components, shares, basis in feeds.recipes():
        name = feeds.materials[rows[0]] if feeds.shares is None else None
        if name and name not in scene.lab.blends and name not in scene.runs.specimens:
            continue
        if not question.exact and _stands_in(question, feeds, components):
            with_runs = _with_runs(question, feeds)
            components, shares = with_runs, shares @ np.equal.outer(components, with_runs)
        fuels, complete = _fuels(question, components)
        own = scene.runs.conditions(name) if name else set()
        first = len(answers)
        for under in _wanted(question, sorted({*complete, *own})):
            if under.in_same_gas(complete):
                answers += _burnt(question, rows, components, shares, basis, under)
            else:
                answers.append(_reason(rows, _missing_runs(scene, fuels, under), under))
        if name in scene.lab.blends and (suspects := scene.tg_scopes.contradicted(name).values()):
            said = filled(
                1, Notices.of(_CONTRADICTED(sample=s.sample, why=s.why) for s in suspects)
            )
            answers[first:] = [
                replace(each, values=[values.warned(said) for values in each.values])
                for each in answers[first:]
            ]
        if name and question.whole and not (question.runs or question.heating_rate_c_min):
            answers += _activation_energies(question, rows, name, fuels)
        burns = basis != "ash" or any(scene.runs.conditions(fuel) for fuel in fuels)
        if (burns or not question.whole) and not (question.runs or complete or own):
            answers.append(_reason(rows, _missing_runs(scene, fuels)))
    return answers


def _wanted(question: Question, measured: list[Conditions]) -> list[Conditions]:
    if rate := question.heating_rate_c_min:
        measured = [gas.at(rate) for gas in one_for_each_gas(measured)]
    return [question.runs] if question.runs else measured


def _activation_energies(question: Question, rows: Ints, name: str, fuels: Fuels) -> list[Answer]:
    """For each gas in which a material itself was run at three rates."""
    scene, answers = question.scene, []
    own = scene.runs.conditions(name)
    for gas in one_for_each_gas(own):
        analysis = analysis_of(scene, name, gas) if len(gas.in_same_gas(own)) > 2 else None
        if analysis is None or analysis.lacking:
            continue
        found, study = analysis.by_conversion(), scene.runs.rate_study(name, gas)
        conversion, *numbers = np.array([(e.conversion, e.kj_mol, e.low, e.high) for e in found]).T
        value, low, high = (each[None] for each in numbers)
        warning = np.array([[each.warning + left_out_of(study) for each in found]])
        note = np.array(["By the advanced method of Vyazovkin."], object)
        values = Predicted(ACTIVATION_ENERGY, "kJ/mol", value, low, high, warning, conversion, note)
        scope = _scope(question, fuels, gas)
        version = _version(question, fuels, scope) if scope else None
        origin = joined_origin([lot.origin for lot in study.lots])
        conditions = {"atmosphere": gas.atmosphere, "gas": gas.gas}
        answers.append(Answer(rows, [Values.of(values)], version, conditions, origin))
    return answers


def _scope(question: Question, fuels: Fuels, wanted: Conditions) -> Conditions | None:
    scopes = question.scene.tg_scopes
    return question.kept(("scope", fuels, wanted), lambda: scopes.nearest(fuels, wanted))


def _fuels(question: Question, materials: tuple[str, ...]) -> tuple[Fuels, list[Conditions]]:
    """The plain fuels in some materials, and the conditions of their scopes."""

    def find() -> tuple[Fuels, list[Conditions]]:
        fuels = question.scene.runs.fuels(materials)
        return fuels, question.scene.tg_scopes.conditions(fuels)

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
    scope = _scope(question, fuels, conditions) or conditions
    specimens = runs.specimen_shares(components, shares, basis, scope)
    converted = np.isfinite(specimens).all(axis=1)
    answers = [] if converted.all() else [_reason(rows[~converted], NO_CONVERSION(), conditions)]
    if not converted.any():
        return answers
    if (version := _version(question, fuels, scope)) is None:
        return [*answers, _reason(rows[converted], NO_COMMON_RANGE(), conditions)]
    in_full = question.whole or any(each.quantity in CURVES for each in question.subjects)
    query = BlendQuery(specimens[converted], conditions.heating_rate_c_min)
    values = [
        *map(Values.of, (MODEL.predict if in_full else predict_values)(version.fitted, query))
    ]
    values = _with_readings(question, fuels, conditions, query.shares, values)
    origin = joined_origin([runs.lot(fuel, scope).origin for fuel in fuels])
    return [*answers, Answer(rows[converted], values, version, conditions._asdict(), origin)]


def _with_readings(
    question: Question, fuels: Fuels, conditions: Conditions, shares: Floats, values: list[Values]
) -> list[Values]:
    """A mix's own newest run outranks its prediction, which may have smoothed that run away."""

    def read() -> list[tuple[Floats, dict[str, Floats]]]:
        newest = question.scene.tg_scopes.newest_runs(fuels, conditions)
        return [(own, run_burning(run).readings()) for own, run in newest]

    readings = {quantity: np.full((len(shares), 1), np.nan) for quantity in UNITS}
    for own, measured in question.kept(("newest runs", fuels, conditions), read):
        same = np.abs(shares - own).max(axis=1) < _SAME_SHARE
        for quantity, reading in readings.items():
            reading[same] = measured[quantity]
    return [
        replace(each, read_at_least=readings[each.quantity], read_at_most=readings[each.quantity])
        if each.quantity in readings
        else each
        for each in values
    ]


def _version(question: Question, fuels: Fuels, conditions: Conditions) -> Version | None:
    """A set of fuels that no stored recipe has is fitted on the spot.

    So is one that waits for its refit: a version holds the fuels' curves, and would answer for the
    last delivery under the name of the new one.
    """
    scene, scope = question.scene, scope_key(fuels, conditions)

    def find() -> Version | None:
        live = question.versions("dtg")(scope)
        if not question.fit or (live and ("dtg", scope) not in question.behind):
            return live
        return question.fit("dtg", scope, scene.tg_scopes.dataset(fuels, conditions))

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
    fuels, _ = _fuels(question, components)
    scope = _scope(question, fuels, question.runs)
    return not (scope and question.versions("dtg")(scope_key(fuels, scope)))


def _with_runs(question: Question, feeds: Feeds) -> tuple[str, ...]:
    def in_gas(name: str) -> bool:
        return bool(question.runs and question.runs.in_same_gas(_fuels(question, (name,))[1]))

    return question.kept(
        ("with runs", feeds.materials), lambda: (*filter(in_gas, feeds.materials),)
    )


BINDING = Binding(MODEL, lambda scene: scene.tg_scopes, _answer, TG, TG, contest_in_parallel=False)
