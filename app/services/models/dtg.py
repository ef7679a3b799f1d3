"""The dtg model, bound to the lab. A set of fuels under one set of conditions is a scope."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from app.services.lab.analyses import Origin, joined_origin
from app.services.lab.recipes import Recipe
from app.services.lab.tg_lots import Conditions, Specimen
from app.services.models.binding import (
    Binding,
    Scene,
    Versions,
    forecast,
    no_numbers,
    quantities_by_subject,
)
from app.store.forecast import Forecast
from app.store.record_kinds import ASH, FUEL, TG
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend
from app.thermal.model import MODEL
from app.vocabulary import UNITS

MOST_BLEND_SAMPLES = 24
"""Of each set of fuels, the newest that train."""
NO_CONVERSION = "A recipe on an ash basis needs the ash content (ash_pct) of each component."
NO_COMMON_RANGE = "The components' TG runs cover no common range of temperatures."

Fuels = tuple[str, ...]
Measured = dict[tuple[Fuels, Conditions], list[tuple[Recipe, Specimen]]]


def scope_name(fuels: Fuels, conditions: Conditions) -> str:
    quoted = (json.dumps(f, ensure_ascii=False) if set(f) & set('+|"') else f for f in fuels)
    return f"{' + '.join(quoted)} | {conditions}"


def comparable(scene: Scene, fuels: Fuels) -> list[Conditions]:
    """The conditions under which every one of the fuels has a run."""
    return sorted(set.intersection(*(scene.runs.conditions(fuel) for fuel in fuels)))


def missing_runs(scene: Scene, fuels: Fuels, conditions: Conditions | None = None) -> str:
    """Which run the lab should make: under these conditions, or those that need the fewest."""
    known = [c for fuel in fuels for c in sorted(scene.runs.conditions(fuel))]
    conditions = conditions or max(known, key=known.count, default=None)
    missing = " and ".join(f'"{f}"' for f in fuels if conditions not in scene.runs.conditions(f))
    how = f"in {conditions}" if conditions else "in one gas and at one heating rate"
    return f"The components lack comparable TG runs. Run {missing} {how}."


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


def _forecasts(scene: Scene, materials: list[str], versions: Versions) -> list[Forecast]:
    forecasts = []
    for name in materials:
        if name not in scene.lab.blends and name not in scene.runs.specimens:
            continue
        recipe = scene.lab.recipe(name) or Recipe(name, "fuel", (name,), np.ones(1))
        fuels = scene.runs.fuels([name])
        complete = comparable(scene, fuels)
        forecasts += [_forecast(scene, recipe, fuels, under, versions) for under in complete]
        for under in sorted(scene.runs.conditions(name) - set(complete)):
            reason = no_numbers(UNITS["dtg"], missing_runs(scene, fuels, under))
            forecasts.append(forecast(name, Origin(), reason, None, **under._asdict()))
        burns = recipe.basis != "ash" or any(scene.runs.conditions(fuel) for fuel in fuels)
        if burns and not complete and not scene.runs.conditions(name):
            reason = no_numbers(UNITS["dtg"], missing_runs(scene, fuels))
            forecasts.append(forecast(name, Origin(), reason, None))
    return forecasts


def _forecast(
    scene: Scene, recipe: Recipe, fuels: Fuels, conditions: Conditions, versions: Versions
) -> Forecast:
    runs = scene.runs
    shares = runs.specimen_shares(recipe.components, recipe.shares[None], recipe.basis, conditions)
    version = versions(scope_name(fuels, conditions))
    if not np.isfinite(shares).all():
        version, quantities = None, no_numbers(UNITS["dtg"], NO_CONVERSION)
    elif version is None:
        quantities = no_numbers(UNITS["dtg"], NO_COMMON_RANGE)
    else:
        (quantities,) = quantities_by_subject(MODEL.predict(version.fitted, BlendQuery(shares)))
    origin = joined_origin([runs.lot(fuel, conditions).origin for fuel in fuels])
    return forecast(recipe.blend, origin, quantities, version, **conditions._asdict())


BINDING = Binding(MODEL, (ASH, FUEL, TG), _Datasets, _forecasts, contest_in_parallel=False)
