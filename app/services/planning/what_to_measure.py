"""The blends whose measurement would most narrow the intervals near the plant's recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.errors import RefusedError
from app.learning.experiment_design import most_telling
from app.learning.kernels import kernel
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE, Lattice
from app.melting.features import places
from app.notices import as_text
from app.services.lab.feeds import Feeds
from app.services.lab.recipes import Recipe
from app.services.lab.tg_lots import Conditions
from app.services.lab.tg_scopes import Fuels
from app.services.limits.subject import Subject
from app.services.models.ash_based import training_rows
from app.services.models.values import Values, plain
from app.services.planning.evaluate import extrapolations
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.store.record_kinds import MELTING, VISCOSITY
from app.thermal.gaussian_process import between_pure_fuels

# Each model's test, and the quantity by whose interval it is judged.
_TESTS = {
    "melting": ("ash fusion test", Subject("ft_c")),
    "viscosity": ("viscosity curve", Subject("viscosity_pa_s", 1400.0)),
    "dtg": ("TG run", Subject("burnout_c")),
}
_MOST_RECIPES, _MOST_CANDIDATES, _MOST_MEASURED = 20, 800, 400
_NEIGHBOURS = 150
# Ashes this far apart, in `places`, have errors that are about half alike.
_ASH_LENGTH = 2.0
_FUEL_KNEE, _FUEL_SMOOTHNESS = 0.05, 2.5
# A reading's variance, as a part of what the model may be wrong by.
_NOISE = 0.15


@dataclass(frozen=True)
class Suggestion:
    model: str
    test: str
    """What the lab is to do, and under which conditions."""
    shares_pct: dict[str, float]
    basis: str
    near: str
    """The plant's blend in whose neighbourhood it lies."""
    narrowing_pct: float
    """A rough figure for how much it would narrow the intervals, after those listed before it."""
    quantity: str
    value: float | None
    low: float | None
    high: float | None
    """The present prediction for the suggested blend."""
    outside_data: bool


@dataclass(frozen=True)
class Neighbourhood:
    """Recipes near one of the plant's, for which the model has a number."""

    recipe: Recipe
    feeds: Feeds
    shares: Floats
    values: Values


def what_to_measure(
    predictor: Predictor,
    blends: Sequence[str] = (),
    models: Sequence[str] = (),
    count: int = 3,
    reach_pct: float = 10.0,
) -> list[Suggestion]:
    """Suggest up to `count` tests for each model, the most telling first.

    "Near" is within `reach_pct` points of each share of these blends, or of the newest ones.
    """
    if unknown := set(models) - _TESTS.keys():
        raise RefusedError(f"No blend informs {min(unknown)}. Choose from {', '.join(_TESTS)}.")
    if not 1 <= reach_pct <= 100:
        raise RefusedError("Give a reach of 1 to 100 percentage points.")
    return tests_near(predictor, _plant_recipes(predictor, blends), models, count, reach_pct)


def tests_near(
    predictor: Predictor,
    recipes: Sequence[Recipe],
    models: Sequence[str],
    count: int,
    reach_pct: float,
) -> list[Suggestion]:
    """Return the most telling tests near these recipes, which need not be stored."""
    predictor = predictor.about(name for recipe in recipes for name in recipe.components)
    most = min(_NEIGHBOURS, _MOST_CANDIDATES // max(len(recipes), 1))
    nearby = [(recipe, neighbours(recipe, reach_pct, most)) for recipe in recipes]
    return [
        suggestion
        for model in dict.fromkeys(models or _TESTS)
        for suggestion in (
            _for_fuels(predictor, nearby, count)
            if model == "dtg"
            else _for_ashes(predictor, model, nearby, count)
        )
    ]


def _plant_recipes(predictor: Predictor, blends: Sequence[str]) -> list[Recipe]:
    lab = predictor.about(()).lab
    if plain_ones := [name for name in blends if name not in lab.blends]:
        predictor.about(plain_ones).feeds(plain_ones)  # Refuses those that are unknown.
        raise RefusedError(f'"{plain_ones[0]}" has no recipe. Name a blend.')
    newest = list(dict.fromkeys(recipe.blend for recipe in reversed(lab.recipes)))
    recipes = (lab.recipe(name) for name in dict.fromkeys(blends) or newest[:_MOST_RECIPES])
    return [recipe for recipe in recipes if recipe]


def neighbours(recipe: Recipe, reach_pct: float, most: int) -> Floats:
    """Return (n, k) fractions in whole per cent, which a lab can weigh out."""
    share_pct = 100 * recipe.shares
    ends_pct = np.clip([np.floor(share_pct - reach_pct), np.ceil(share_pct + reach_pct)], 0, 100)
    lattice = Lattice(*(ends_pct * STEPS_PER_PCT).astype(np.intp))
    moves = np.random.default_rng(0).uniform(-reach_pct, reach_pct, (most, len(share_pct)))
    moves[0] = 0
    points = lattice.nearest((share_pct + moves) * STEPS_PER_PCT, STEPS_PER_PCT)
    return np.unique(points, axis=0) / WHOLE


def _neighbourhood(
    predictor: Predictor,
    model: str,
    recipe: Recipe,
    shares: Floats,
    conditions: Conditions | None = None,
) -> Neighbourhood:
    subject, materials = _TESTS[model][1], predictor.feeds(recipe.components)
    question = predictor.question(subjects=[subject], whole=False, runs=conditions, exact=False)
    values = read_subjects(question, materials.mixed(shares, recipe.basis))[subject]
    known = ~np.isnan(values.value[:, 0])
    feeds = materials.mixed(shares[known], recipe.basis)
    return Neighbourhood(recipe, feeds, shares[known], values[known])


def _for_ashes(
    predictor: Predictor, model: str, nearby: list[tuple[Recipe, Floats]], count: int
) -> list[Suggestion]:
    found = [_neighbourhood(predictor, model, *each) for each in nearby]
    if not (found := [each for each in found if len(each.shares)]):
        return []
    asked = places(Ashes.stack([each.feeds.streams.ashes for each in found]))
    kind = MELTING if model == "melting" else VISCOSITY
    _, tested = training_rows(predictor.scenes.tested(kind), kind)
    rows = np.flatnonzero(np.isin(tested["atmosphere"], (predictor.atmosphere, "unknown")))
    measured = places(tested["ashes"][rows[np.unique(tested["sample"][rows], True)[1]]])
    closeness = kernel(measured, asked, _ASH_LENGTH).max(axis=1)
    points = np.vstack([measured[np.argsort(-closeness)[:_MOST_MEASURED]], asked])
    test = f"{_TESTS[model][0]}, {predictor.atmosphere}"
    return list(_chosen(model, test, found, kernel(points, points, _ASH_LENGTH), count))


def _for_fuels(
    predictor: Predictor, nearby: list[tuple[Recipe, Floats]], count: int
) -> list[Suggestion]:
    """A run informs only its own fuels and conditions, so each such set chooses for itself."""
    scene = predictor.scene
    sets: dict[tuple[Fuels, Conditions], list[Neighbourhood]] = {}
    for recipe, shares in nearby:
        fuels = scene.runs.fuels(recipe.components)
        for conditions in scene.tg_scopes.conditions(fuels) if len(fuels) > 1 else ():
            found = _neighbourhood(predictor, "dtg", recipe, shares, conditions)
            if len(found.shares):
                sets.setdefault((fuels, conditions), []).append(found)
    suggestions: list[Suggestion] = []
    for (fuels, conditions), group in sets.items():
        measured = [b.shares for b in scene.tg_scopes.dataset(fuels, conditions).blends]
        asked = [
            scene.runs.specimen_shares(n.recipe.components, n.shares, n.recipe.basis, conditions)
            for n in group
        ]
        waves = between_pure_fuels(np.vstack([*measured, *asked]), _FUEL_KNEE, _FUEL_SMOOTHNESS)
        suggestions += _chosen("dtg", f"TG run in {conditions}", group, waves @ waves.T, count)
    return sorted(suggestions, key=lambda suggestion: -suggestion.narrowing_pct)[:count]


def _chosen(
    model: str, test: str, found: list[Neighbourhood], kernel: Floats, count: int
) -> Iterator[Suggestion]:
    """`kernel` is among the measured blends, then those of the neighbourhoods."""
    subject = _TESTS[model][1]
    candidates = [(each, row) for each in found for row in range(len(each.shares))]
    ends = np.hstack([(each.values.low[:, 0], each.values.high[:, 0]) for each in found])
    low, high = np.log(ends) if model == "viscosity" else ends
    weight = np.array([1 / len(each.shares) for each, _ in candidates])
    picks, gains = most_telling(
        kernel, len(kernel) - len(weight), high - low, weight, count, _NOISE
    )
    widths = np.sqrt(1 - np.r_[0, np.cumsum(gains)])
    for pick, narrowing in zip(picks, -np.diff(widths), strict=True):
        near, row = candidates[pick]
        shares = zip(near.recipe.components, (100 * near.shares[row]).round().tolist(), strict=True)
        point = near.values[[row]]
        value, least, most = plain(np.ravel([point.value, point.low, point.high]))
        yield Suggestion(
            model,
            test,
            {name: share for name, share in shares if share},
            near.recipe.basis,
            near.recipe.blend,
            round(100 * float(narrowing), 1),
            as_text(subject),
            value,
            least,
            most,
            outside_data=bool(extrapolations(point)[0]),
        )
