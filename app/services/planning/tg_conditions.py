"""The conditions of the TG runs that a plan or a sweep goes by."""

from collections import Counter
from collections.abc import Sequence

from app.errors import RefusedError
from app.services.lab.tg_lots import Conditions
from app.services.models.binding import Scene
from app.services.models.dtg import comparable
from app.services.planning.request import ANY_RUNS, RunChoice


def fullest_conditions(
    scene: Scene, materials: Sequence[str], choice: RunChoice
) -> list[Conditions]:
    """Those that fit the choice, and under which the most of these materials have runs."""
    counts = Counter(c for name in materials for c in comparable(scene, scene.runs.fuels([name])))
    fitting = [conditions for conditions in sorted(counts) if _fits(conditions, choice)]
    if not fitting and choice != ANY_RUNS:
        known = "; ".join(map(str, sorted(counts))) or "none at all"
        raise RefusedError(f"These materials have no such TG runs. They have: {known}.")
    most = max((counts[conditions] for conditions in fitting), default=0)
    return [conditions for conditions in fitting if counts[conditions] == most]


def one_conditions(scene: Scene, materials: Sequence[str], choice: RunChoice) -> Conditions | None:
    """None if no material has a run."""
    found = fullest_conditions(scene, materials, choice)
    if len(found) > 1:
        raise RefusedError(
            f"These materials have TG runs under several conditions: {'; '.join(map(str, found))}."
            " Choose with --gas and --heating-rate."
        )
    return found[0] if found else None


def _fits(conditions: Conditions, choice: RunChoice) -> bool:
    """A gas may be given by its name, by its atmosphere, or by both."""
    names = {conditions.gas.casefold(), conditions.atmosphere}
    words = {word.strip("()") for word in (choice.gas or "").casefold().split()}
    return words <= names and choice.heating_rate_c_min in (None, conditions.heating_rate_c_min)
