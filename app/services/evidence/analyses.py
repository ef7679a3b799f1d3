"""Analyses that say that a material is not what its prediction assumes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.notice_arrays import Warnings, flagged
from app.notices import NONE, Message, Notice, Notices, Severity
from app.services.models.binding import Scene
from app.vocabulary import OXIDES

_Find = Callable[[Scene, set[str]], Iterator[tuple[str, Notice]]]

# An oxide differs when it is off by the first, in wt%, plus the second as a part of itself.
# That is about three times what two labs differ by.
_TOLERANCE = (1.5, 0.06)

NEWER_PARTIAL = Message(
    "newer_partial_analysis",
    'The newer sample "{sample}" of "{material}" has {found:.3g}% {oxide}, not {expected:.3g}%, but'
    " too few oxides to predict from. Analyse it in full.",
    Severity.UNRELIABLE,
)
NOT_ITS_RECIPE = Message(
    "not_its_recipe",
    '"{material}" is not what its recipe implies: sample "{sample}" has {found:.3g}% {oxide}, and'
    " the recipe gives {expected:.3g}%. Check the feeders, and the analyses of its components.",
    Severity.UNRELIABLE,
)


def ash_distance_pct(one: Ashes, other: Ashes) -> Floats:
    """Return the wt% of each ash that would have to be replaced to give the other."""
    apart = one.with_total_iron().normalised() - other.with_total_iron().normalised()
    return (abs(apart).sum(axis=1) + abs(one.fluxes_pct - other.fluxes_pct).sum(axis=1)) / 2


def conflicts_in(scene: Scene, materials: Sequence[str], find: _Find) -> Warnings:
    """Return for each material the conflicts in it and in all that go into it."""
    parts = [scene.lab.parts(name) for name in materials]
    found = dict(find(scene, {part for each in parts for part in each}))
    return np.array([Notices.of(found.get(part, NONE) for part in each) for each in parts], object)


def analysis_conflicts(scene: Scene, materials: Sequence[str]) -> Warnings:
    """Return for each material where a newer analysis is not the ash that is predicted from."""
    return conflicts_in(scene, materials, _conflicts)


def _conflicts(scene: Scene, materials: set[str]) -> Iterator[tuple[str, Notice]]:
    analyses = scene.analyses
    samples, ashes = analyses.unused(materials)
    names = samples["material"].to_numpy()
    now = analyses.of_materials(names)
    # A blend's sample is held against the recipe of its day, and counts until that changes much.
    taken = samples["known_at"].to_numpy()
    is_current = analyses.lab.recipe_history.still_alike(names, taken)
    found, expected, excess = _compared(ashes, analyses.of_materials(names, taken).ashes)
    excess = np.minimum(excess, _compared(ashes, now.ashes)[2].max(axis=1, keepdims=True))
    for row in np.flatnonzero((excess > 1).any(axis=1) & is_current & ~flagged(now.lacks)):
        column = (abs(found - expected)[row] * (excess[row] > 1)).argmax()
        message = NOT_ITS_RECIPE if names[row] in analyses.lab.blends else NEWER_PARTIAL
        yield (
            names[row],
            message(
                material=names[row],
                sample=samples["sample"].iloc[row],
                oxide=OXIDES[column],
                found=found[row, column],
                expected=expected[row, column],
            ),
        )


def _compared(found: Ashes, expected: Ashes) -> tuple[Floats, Floats, Floats]:
    """Return both in wt%, and their difference in tolerances, for the oxides measured in both.

    Analyses may be of the raw or the ignited ash, so a common factor is allowed among many oxides.
    """
    both = found.measured & expected.measured & (np.array(OXIDES) != "SO3")
    one, other = (ashes.with_total_iron().wt_pct * both for ashes in (found, expected))
    factor = other.sum(axis=1, keepdims=True) / np.maximum(one.sum(axis=1, keepdims=True), 1e-9)
    scaled = np.where(both.sum(axis=1, keepdims=True) >= 5, one * factor, one)
    return one, other, abs(scaled - other) / (_TOLERANCE[0] + _TOLERANCE[1] * other)
