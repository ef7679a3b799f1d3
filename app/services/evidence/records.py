"""The warnings that come from the state of a material's records, whatever the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.notice_arrays import Warnings
from app.notices import NONE, Message, Notices
from app.services.evidence.age import TOO_OLD, expiries
from app.services.lab.timeline import LATEST, Times
from app.services.models.binding import Scene
from app.store.record_kinds import Kind

# Every page has a banner that says this.
SIMULATED = Message("simulated", "Based on simulated measurements.", page="")


@dataclass(frozen=True)
class RecordState:
    """Of k materials, each with all that go into it."""

    warnings: Warnings
    valid_until: Times
    """When, with nothing new recorded, an analysis grows too old or another recipe starts."""


def record_state(
    scene: Scene,
    materials: Sequence[str],
    kinds: Sequence[str],
    dated_by: Kind,
    *,
    simulated: bool = False,
    figure: str | None = None,
) -> RecordState:
    """Find what is simulated, suspect or old among the kinds of record that a number rests on.

    With `simulated`, the model itself has learned from simulated measurements. With a fuel
    `figure`, only the analyses that give it count for the age.
    """
    lab = scene.lab
    parts = [lab.parts(name) for name in materials]
    own = {part: NONE for each in parts for part in each}
    for name in own.keys() & (own.keys() if simulated else lab.simulated_materials):
        own[name] += SIMULATED()
    for (name, kind), notice in lab.waiting.items():
        if name in own and kind in ("label", *kinds):
            own[name] += notice
    ends = lab.recipe_history.next_starts() if "recipe" in kinds else {}
    for name, expiry in expiries(scene, dated_by, own.keys(), figure).items():
        if expiry.at <= lab.now:
            own[name] += TOO_OLD(kind=figure or dated_by.noun, material=name, days=expiry.days)
        else:
            ends[name] = expiry.at
    return RecordState(
        np.array([Notices.of(own[part] for part in each) for each in parts], object),
        np.array([min(ends.get(part, LATEST) for part in each) for each in parts], np.int64),
    )
