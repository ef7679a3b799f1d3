"""Weigh predictions against what was measured on the materials themselves.

A model cannot learn from a sample that has no analysis, and it discounts a lone odd reading.
Either may still be the truth about what is being fed now. So a reading stands until two later
ones have followed it, the ash has changed, or someone has acknowledged it. It moves each feed that
holds the material, in proportion to the material's share of the ash.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy  # It loads its parts at their first use, and most questions need none.

from app.arrays import Floats, Ints
from app.ash.composition import Ashes
from app.notice_arrays import Warnings, filled, flagged, joined
from app.services.evidence.analyses import ash_distance_pct
from app.services.evidence.corrections import Corrections, Tests, corrections_of
from app.services.evidence.lab_offsets import LabOffset
from app.services.lab.feeds import Feeds
from app.services.lab.recipes import NEAR_SHARE
from app.services.limits.subject import Subject
from app.services.models.binding import Question, Scene
from app.services.models.values import Values
from app.store.record_kinds import ASH, Kind
from app.store.versions import Version
from app.vocabulary import LOGARITHMIC

_RECENT_TESTS = 8
_ALL_OF_IT = 0.9995
# A contradiction in a smaller share moves the numbers, but casts no doubt on the unmeasured ones.
_TELLING_SHARE = 0.2


@dataclass(frozen=True)
class ReadingRules:
    """How one kind of reading bears on a model's quantities."""

    kind: Kind
    one_test: tuple[str, ...]
    """The readings that agree in these columns are one test."""
    bounds: Callable[[pd.DataFrame, Sequence[Subject]], tuple[Floats, Floats]]
    """(tests, subjects): the least and the most that each `test` shows each subject to be."""
    physics: Callable[[list[Values]], list[Values]]
    """Restores the order among the quantities after some have moved."""
    lab_offsets: Callable[[Scene, Version], dict[str, LabOffset]] | None = None
    """What each source reads above the reference lab, for each subject."""
    repeatability: float = np.nan
    """The standard deviation of repeated tests, where they can stand in for the model."""


class StandingReadings:
    """The readings that bear on some materials and on all recipes of them."""

    def __init__(
        self,
        question: Question,
        version: Version,
        rules: ReadingRules,
        predict: Callable[[Question, Ashes], list[Values]],
        materials: Sequence[str],
    ) -> None:
        scene, self._rules = question.scene, rules
        parts = {part for name in materials for part in scene.lab.parts(name)}
        readings = _recent(scene, rules, parts | _blends_among(scene, parts))
        self._tested: list[str] = list(readings["material"].unique())
        if not self._tested:
            return
        makeups = scene.analyses.makeups([*materials, *self._tested])
        names = dict.fromkeys([*self._tested, *(part for each in makeups for part in each)])
        columns = {name: column for column, name in enumerate(names)}
        self._is_blend = np.array([name in scene.lab.blends for name in names])
        self._held = _matrix(makeups[: len(materials)], columns)
        self._own = _matrix(makeups[len(materials) :], columns)
        asked = replace(question, whole=True, upstream={})
        self._subjects, tests, now = _tests(asked, version, rules, predict, readings, self._tested)
        self._corrections = self._corrections_in_turn(tests, now)

    def _corrections_in_turn(self, tests: Tests, now: Floats) -> Corrections:
        """A blend's readings answer only for what its components' readings leave unexplained."""
        found = corrections_of(tests, now, self._rules.repeatability)
        is_blend = self._is_blend[: len(self._tested)]
        if not is_blend.any():
            return found
        of_components = scipy.sparse.diags(is_blend * 1.0) @ self._own[:, : len(is_blend)]
        shifts = np.array([of_components @ (each * ~is_blend[:, None]) for each in found.shifts])[
            ..., :-1
        ]
        return corrections_of(tests, now + shifts, self._rules.repeatability)

    def _weights(self, feeds: Feeds, rows: Ints) -> "scipy.sparse.csr_matrix":
        """Return (feeds, tested): the share of each feed's ash that each material speaks for."""
        shares, count = feeds.ash_shares, len(self._tested)
        held = (
            self._held[rows]
            if shares is None
            else scipy.sparse.csr_matrix(shares[rows]) @ self._held
        )
        weights = held[:, :count]
        blends = np.flatnonzero(self._is_blend[:count])
        if len(blends):
            own = self._own[blends].multiply(~self._is_blend).tocsr()
            own.eliminate_zeros()
            plain = np.unique(own.indices)
            asked, near = held[:, plain].toarray(), np.zeros((len(rows), len(blends)))
            for column, recipe in enumerate(own[:, plain]):
                near[:, column] = np.minimum(asked[:, recipe.indices], recipe.data).sum(axis=1)
            near = np.clip(1 - (1 - near) / NEAR_SHARE, 0, 1)
            weights = weights.maximum(
                scipy.sparse.csr_matrix(near) @ scipy.sparse.eye(count).tocsr()[blends]
            )
        if shares is None:
            # A material with no ash analysis still has its own readings.
            names = pd.Index(self._tested).get_indexer(pd.Index(feeds.materials)[rows])
            weights = weights.maximum(scipy.sparse.eye(count + 1).tocsr()[names][:, :count])
        return weights.tocsr()

    def weigh(self, values: list[Values], feeds: Feeds, rows: Ints) -> list[Values]:
        """Return the predictions for these rows of the feeds, as the readings leave them."""
        if not self._tested:
            return values
        weights, found = self._weights(feeds, rows), self._corrections
        subjects, numbers = _flattened(values)
        place = {subject: column for column, subject in enumerate(self._subjects)}
        # A curve that has no numbers has no temperatures either, and so takes the empty column.
        columns = [place.get(subject, -1) for subject in subjects]
        value, low, high = numbers + self._shifts(weights)[:, :, columns]
        at_least, at_most = np.full((2, *value.shape), np.nan)
        warning = filled(value.shape)
        by_material = weights.tocsc()
        for tested in np.flatnonzero(np.diff(by_material.indptr)):
            span = slice(*by_material.indptr[tested : tested + 2])
            holders, share = by_material.indices[span], by_material.data[span]
            same = holders[share >= _ALL_OF_IT]
            at_least[same] = np.fmax(at_least[same], found.at_least[tested, columns])
            at_most[same] = np.fmin(at_most[same], found.at_most[tested, columns])
            for notices, least in ((found.contradicted, 0), (found.in_doubt, _TELLING_SHARE)):
                if flagged(notices[tested]).any():
                    told = holders[share > least]
                    warning[told] = joined(warning[told], notices[tested, columns])
        known = np.isfinite(value)
        low, high = np.where(known, [np.minimum(low, value), np.maximum(high, value)], numbers[1:])
        moved = _unflattened(values, np.array([value, low, high, at_least, at_most]), warning)
        return self._rules.physics(moved)

    def _shifts(self, weights: "scipy.sparse.csr_matrix") -> Floats:
        """Return (3, feeds, subjects): how far the value and the interval's ends move."""
        found, is_blend = self._corrections, self._is_blend[: len(self._tested), None]
        # Blends that are nested or alike have seen the same thing, so they do not add up.
        overlap = np.maximum(weights @ (found.shifts.any(axis=0) * is_blend * 1.0), 1)
        shifts = np.array(
            [weights @ (s * ~is_blend) + weights @ (s * is_blend) / overlap for s in found.shifts]
        )
        # What a material's steady readings save holds for it alone: mixes melt in their own ways.
        alone = weights.copy()
        alone.data = np.clip(1 - (1 - alone.data) / NEAR_SHARE, 0, 1)
        count = np.maximum(alone @ (found.narrowings.any(axis=0) * 1.0), 1)
        return shifts + np.array([alone @ each / count for each in found.narrowings])


def _blends_among(scene: Scene, parts: set[str]) -> set[str]:
    """Return the blends that a recipe of these materials could be, or nearly be."""
    recipes = filter(None, map(scene.lab.recipe, scene.lab.blends - parts))
    return {recipe.blend for recipe in recipes if parts.intersection(recipe.components)}


def _recent(scene: Scene, rules: ReadingRules, materials: set[str]) -> pd.DataFrame:
    """Return the readings of each material's last tests, numbered by `test`, oldest first."""
    frame = scene.lab.unacknowledged(rules.kind)
    frame = frame[
        frame["material"].isin(materials) & frame["atmosphere"].isin([scene.atmosphere, "unknown"])
    ]
    test = frame.groupby(list(rules.one_test), sort=False, dropna=False).ngroup()
    age = test.groupby(frame["material"]).rank(method="dense", ascending=False)
    return frame[age <= _RECENT_TESTS].assign(test=pd.factorize(test[age <= _RECENT_TESTS])[0])


def _tests(
    question: Question,
    version: Version,
    rules: ReadingRules,
    predict: Callable[[Question, Ashes], list[Values]],
    readings: pd.DataFrame,
    materials: list[str],
) -> tuple[list[Subject], Tests, Floats]:
    """Return the subjects, the tests, and (3, materials, subjects) predictions for today's ash."""
    scene, first = question.scene, readings.drop_duplicates("test")
    owner = pd.Index(materials).get_indexer(pd.Index(first["material"]))
    now = scene.analyses.of_materials(materials)
    then = scene.analyses.when_sampled(first)
    distance_pct = ash_distance_pct(then, now.ashes[owner])
    changed = np.flatnonzero(distance_pct > 0)
    subjects, numbers = _flattened(predict(question, Ashes.stack([now.ashes, then[changed]])))
    today = np.where(flagged(now.lacks)[:, None], np.nan, numbers[:, : len(materials)])
    change = np.zeros((len(first), len(subjects)))
    change[changed] = today[0, owner[changed]] - numbers[0, len(materials) :]
    bounds = _on_scale(subjects, np.array(rules.bounds(readings, subjects)))
    offsets, sources = np.zeros((3, *change.shape)), first["source"].to_numpy()
    if rules.lab_offsets and (sources != scene.reference_labs.get(rules.kind.name)).any():
        for source, offset in rules.lab_offsets(scene, version).items():
            offsets[:, sources == source] = offset.as_array()[:, None]
    analysed = first["sample_id"].isin(scene.lab.readings[ASH.name]["sample_id"]).to_numpy()
    names = first[["material", "sample"]].to_numpy()
    change = np.nan_to_num(change)
    tests = Tests(owner, names, bounds[0], bounds[1], offsets, change, distance_pct, analysed)
    return subjects, tests, today


def _matrix(
    makeups: Sequence[dict[str, float]], columns: dict[str, int]
) -> "scipy.sparse.csr_matrix":
    shares = [share for makeup in makeups for share in makeup.values()]
    indices = [columns[part] for makeup in makeups for part in makeup]
    ends = np.cumsum([0, *map(len, makeups)])
    return scipy.sparse.csr_matrix((shares, indices, ends), shape=(len(makeups), len(columns)))


def _on_scale(subjects: Sequence[Subject], numbers: Floats) -> Floats:
    logarithmic = [subject.quantity in LOGARITHMIC for subject in subjects]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(logarithmic & (numbers > 0), np.log(numbers), numbers)


def _flattened(values: list[Values]) -> tuple[list[Subject], Floats]:
    """Return each column's subject, and (3, n, subjects) values, lows and highs on their scales."""
    subjects = [
        Subject(each.quantity, at_c)
        for each in values
        for at_c in ([None] if each.temperature_c is None else each.temperature_c.tolist())
    ]
    numbers = np.concatenate([(each.value, each.low, each.high) for each in values], axis=2)
    return subjects, _on_scale(subjects, numbers)


def _unflattened(values: list[Values], numbers: Floats, warning: Warnings) -> list[Values]:
    cuts = np.cumsum([each.value.shape[1] for each in values])[:-1]
    parts = zip(values, np.split(numbers, cuts, axis=2), np.hsplit(warning, cuts), strict=True)
    moved = []
    for each, own, notices in parts:
        value, low, high, at_least, at_most = np.exp(own) if each.quantity in LOGARITHMIC else own
        moved.append(
            replace(
                each, value=value, low=low, high=high, read_at_least=at_least, read_at_most=at_most,
                warning=joined(notices, each.warning),
            )
        )  # fmt: skip
    return moved
