"""How far a feeder may be off before a limit breaks."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE
from app.notices import as_text
from app.services.planning.evaluate import Evaluator

# Each pass looks between the last error that held and the first that did not.
_FIRST_PASS = np.r_[0, np.geomspace(1e-4, 0.05, 8, endpoint=False), np.linspace(0.05, 1, 20)]
_LATER_PASS = np.linspace(0, 1, 9)
_LATER_PASSES = 3
_BINDS_WITHIN_PCT = 0.05


@dataclass(frozen=True)
class Tolerance:
    """One material's share goes wrong, in percentage points; the others keep their proportions."""

    material: str
    direction: str
    """less or more."""
    tolerance_pct: float
    """Up to here, every limit holds at the plan's confidence."""
    breaks: str | None
    """The limit that breaks next. None if all hold until the share is 0 or 100."""
    tolerance_as_predicted_pct: float
    """Up to here, the predicted values themselves are within the limits."""


def tolerances(evaluator: Evaluator, point: Ints) -> list[Tolerance]:
    """Return the tolerances of the materials that a recipe within its limits uses."""
    materials, directions, room, heading = _ways(point, point > 0)
    both = np.tile(room, 2), np.tile(heading, (2, 1))
    held, broken = _last_held(evaluator, point, *both, np.repeat([False, True], len(room)))
    confident, as_predicted = (held / STEPS_PER_PCT).reshape(2, -1).tolist()
    return [
        Tolerance(
            evaluator.request.materials[materials[way]],
            directions[way],
            confident[way],
            as_text(evaluator.constraints[broken[way]]) if broken[way] >= 0 else None,
            as_predicted[way],
        )
        for way in range(len(room))
    ]


def binding(evaluator: Evaluator, point: Ints) -> list[bool]:
    """Return, for each limit, whether the slightest error in dosing takes its margin away."""
    _, _, room, heading = _ways(point, point >= 0)
    errors = np.r_[0, np.minimum(room, _BINDS_WITHIN_PCT * STEPS_PER_PCT)]
    slack = evaluator(_off(point, errors, np.vstack([heading[:1], heading]))).slack
    return [bool(binds) for binds in (slack[0] >= 0) & (slack[1:] < 0).any(axis=0)]


def _ways(point: Ints, fed: Bools) -> tuple[Ints, list[str], Ints, Floats]:
    """Each way to go wrong: the material, the direction, its most steps, and one step of it."""
    own = np.eye(len(point))
    others = (1 - own) * np.where(point[:, None] == WHOLE, 1, point)
    more = own - others / others.sum(axis=1, keepdims=True)
    room = np.column_stack([point, WHOLE - point]).ravel()
    ways = np.flatnonzero(room * fed.repeat(2))
    heading = more[ways // 2] * np.where(ways % 2, 1, -1)[:, None]
    return ways // 2, ["more" if way % 2 else "less" for way in ways], room[ways], heading


def _off(point: Ints, errors: Floats | Ints, heading: Floats) -> Floats:
    steps = point + errors[:, None] * heading
    return np.where(steps < 1e-6, 0, steps) / WHOLE


def _last_held(
    evaluator: Evaluator, point: Ints, room: Ints, heading: Floats, as_predicted: Bools
) -> tuple[Ints, Ints]:
    """For each way, the steps up to which all limits hold, and the one that then breaks or -1."""
    held, beyond, broken = np.zeros_like(room), room.copy(), np.full(len(room), -1)
    ways = np.arange(len(room))
    for parts in (_FIRST_PASS, *[_LATER_PASS] * _LATER_PASSES):
        errors = held[ways, None] + np.ceil((beyond - held)[ways, None] * parts[1:]).astype(np.intp)
        shares = _off(point, errors.ravel(), heading[ways].repeat(errors.shape[1], axis=0))
        distinct, back = np.unique(shares, axis=0, return_inverse=True)
        evaluation = evaluator(distinct)
        plain = as_predicted[ways].repeat(errors.shape[1])[:, None]
        fails = ~(np.where(plain, evaluation.slack_as_predicted[back], evaluation.slack[back]) >= 0)
        for way, own, failing in zip(ways, errors, np.split(fails, len(ways)), strict=True):
            first = int(np.append(failing.any(axis=1), True).argmax())
            held[way] = own[first - 1] if first else held[way]
            if first < len(own):
                beyond[way], broken[way] = own[first], failing[first].argmax()
        if not len(ways := np.flatnonzero(beyond - held > 1)):
            break
    return held, broken
