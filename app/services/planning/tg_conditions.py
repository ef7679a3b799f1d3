"""The conditions of the TG runs that a plan or a sweep goes by."""

from collections import Counter
from collections.abc import Sequence

from app.errors import RefusedError
from app.notices import Message
from app.services.lab.tg_lots import Conditions, one_for_each_gas
from app.services.models.binding import Scene
from app.services.planning.request import ANY_RUNS, RunChoice

_RATES_C_MIN = (0.01, 1e4)
_SEVERAL = "These materials have TG runs under several conditions: {conditions}. Choose"
SEVERAL_CONDITIONS = Message(
    "several_run_conditions",
    f"{_SEVERAL} with --gas and --heating-rate.",
    page=f'{_SEVERAL} a gas and a heating rate under "TG runs".',
    api=f'{_SEVERAL} with "gas" and "heating_rate_c_min".',
)
NO_SUCH_RUNS = Message("no_such_runs", "These materials have no such TG runs. They have: {known}.")


def checked_rate(heating_rate_c_min: float | None) -> float | None:
    """Return a heating rate that was asked for, and refuse one that is no rate."""
    if heating_rate_c_min is None or _RATES_C_MIN[0] <= heating_rate_c_min <= _RATES_C_MIN[1]:
        return heating_rate_c_min
    raise RefusedError("Give a heating rate of {:g} to {:g} °C/min.".format(*_RATES_C_MIN))


def fullest_conditions(
    scene: Scene, materials: Sequence[str], choice: RunChoice
) -> list[Conditions]:
    """Return those that fit the choice, and under which the most of these materials have runs.

    A rate that is chosen need not have been measured.
    """
    rate = checked_rate(choice.heating_rate_c_min)
    own = [scene.tg_scopes.conditions(scene.runs.fuels([name])) for name in materials]
    counts = Counter(conditions for each in own for conditions in each)
    fitting = [conditions for conditions in sorted(counts) if is_in(choice.gas, conditions)]
    if not fitting and choice != ANY_RUNS:
        raise RefusedError(NO_SUCH_RUNS(known="; ".join(map(str, sorted(counts))) or "none at all"))
    if rate:
        fitting = [gas.at(rate) for gas in one_for_each_gas(fitting)]
    fullness = {c: (sum(bool(c.in_same_gas(each)) for each in own), counts[c]) for c in fitting}
    return [c for c in fitting if fullness[c] == max(fullness.values())]


def one_conditions(scene: Scene, materials: Sequence[str], choice: RunChoice) -> Conditions | None:
    """Return the one set of conditions that a plan goes by; None if no material has a run."""
    found = fullest_conditions(scene, materials, choice)
    if len(found) > 1:
        raise RefusedError(SEVERAL_CONDITIONS(conditions="; ".join(map(str, found))))
    return found[0] if found else None


def is_in(gas: str | None, conditions: Conditions) -> bool:
    """Return whether conditions are in a gas, given by its name, its atmosphere, or both."""
    names = {*conditions.gas.casefold().split(), conditions.atmosphere, "gas"}
    return {word.strip("()") for word in (gas or "").casefold().split()} <= names
