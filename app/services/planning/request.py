"""What the plant asks of a plan, read from its own words and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from app.errors import RefusedError
from app.intake.names import clean_name
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE, Lattice
from app.notices import Message
from app.readable import suggestion
from app.services.limits.limit import Limit, check_compatible
from app.services.limits.subject import MODEL_OF, Subject
from app.services.limits.verdict import CONFIDENCE
from app.services.planning.tonnage import Operation, RateLimit
from app.vocabulary import AGE, FEED_UNITS, MODEL_SPECS, RECIPE_BASES

SHARE = "share_pct"
MOST_MATERIALS, MOST_LIMITS = 20, 50

_BOUNDS = Message("share_bounds", '"{use}": give shares {what}.', page="Give shares {what}.")
_BOUND = r"\s*(-?\d+(?:\.\d+)?|-?\.\d+)?\s*%?\s*"
_BOUNDED = re.compile(rf"(.+):{_BOUND}\.\.{_BOUND}", re.DOTALL)


class RunChoice(NamedTuple):
    """Which TG runs to go by. None leaves that part open."""

    gas: str | None = None
    heating_rate_c_min: float | None = None


ANY_RUNS = RunChoice()


@dataclass(frozen=True)
class Use:
    material: str
    low_pct: float = 0.0
    high_pct: float = 100.0

    @classmethod
    def parse(cls, text: str) -> Self:
        """NAME or NAME:LOW..HIGH. Only a range at the very end counts, so names may hold colons."""
        match = _BOUNDED.fullmatch(text)
        if not match:
            return cls(clean_name(text))
        return cls(clean_name(match[1]), float(match[2] or 0), float(match[3] or 100))

    def __post_init__(self) -> None:
        where = f"{self.material}:{self.low_pct:g}..{self.high_pct:g}"
        if not 0 <= self.low_pct <= self.high_pct <= 100:
            raise RefusedError(_BOUNDS(use=where, what="from 0 to 100, the lower one first"))
        if any(round(end, 2) != end for end in (self.low_pct, self.high_pct)):
            raise RefusedError(_BOUNDS(use=where, what="to two decimals at most"))


@dataclass(frozen=True)
class Objective:
    subject: Subject
    sign: int
    """1 to minimise, -1 to maximise."""
    material: str | None = None
    """Whose share it is."""

    @classmethod
    def parse(cls, text: str, sign: int, materials: list[str]) -> Self:
        """Read an aim. A material in use goes before a quantity of the same name."""
        if (name := clean_name(text)) in materials:
            return cls(Subject(SHARE), sign, name)
        known = [*MODEL_OF, *FEED_UNITS]
        if name.partition("@")[0].strip().lower() not in map(str.lower, known):
            raise RefusedError(
                f'"{name}" is neither a material of this plan, nor cost, nor a quantity such as'
                f" ft_c.{suggestion(name, [*materials, *known])}"
            )
        return cls(Subject.parse(name), sign)

    def __str__(self) -> str:
        return f"{'minimize' if self.sign > 0 else 'maximize'} {self.material or self.subject}"


@dataclass(frozen=True)
class PlanRequest:
    uses: tuple[Use, ...]
    limits: tuple[Limit, ...]
    basis: str = "fuel"
    objective: Objective | None = None
    """Without one, the plan is the recipe farthest inside its limits."""
    confidence: float = CONFIDENCE
    """In per cent, one-sided, for each limit on its own."""
    runs: RunChoice = ANY_RUNS
    operation: Operation = field(default_factory=Operation)
    most_materials: int = MOST_MATERIALS
    allows_for_scatter: bool = True
    """The limits must hold for the next deliveries too, and not only for the present lots."""

    @classmethod
    def parse(
        cls,
        use: Sequence[str],
        limits: Sequence[str],
        basis: str = "fuel",
        maximize: str | None = None,
        minimize: str | None = None,
        confidence: float = CONFIDENCE,
        runs: RunChoice = ANY_RUNS,
        **more: Any,
    ) -> Self:
        """Read a request from the plant's words. `more` gives the further fields."""
        uses = tuple(Use.parse(text) for text in use)
        if maximize and minimize:
            raise RefusedError("A plan has one aim. Maximize or minimize, and limit the other.")
        aim, names = maximize or minimize, [each.material for each in uses]
        objective = Objective.parse(aim, -1 if maximize else 1, names) if aim else None
        parsed = tuple(dict.fromkeys(Limit.parse(text) for text in limits))
        return cls(uses, parsed, basis, objective, float(confidence), runs, **more)

    def __post_init__(self) -> None:
        if not 2 <= len(self.uses) <= MOST_MATERIALS:
            raise RefusedError(
                f"A plan uses 2 to {MOST_MATERIALS} materials, and this has {len(self.uses)}."
            )
        check_mix(self.materials, self.basis)
        if (least := self.lattice.low.sum()) > WHOLE:
            raise RefusedError(f"The lowest shares total {least / STEPS_PER_PCT:g}%. Lower one.")
        if (most := self.lattice.high.sum()) < WHOLE:
            raise RefusedError(f"The highest shares total {most / STEPS_PER_PCT:g}%. Raise one.")
        if not 50 <= self.confidence <= 99.9:
            raise RefusedError(
                f"A confidence of {self.confidence:g} is out of range. Give a per cent from 50,"
                " which tests the predicted value itself, to 99.9."
            )
        for subject in self.subjects:
            check_subject(subject)
        if len(self.limits) > MOST_LIMITS:
            raise RefusedError(f"A plan takes up to {MOST_LIMITS} limits.")
        check_compatible(self.limits)
        if self.most_materials < max((self.lattice.low > 0).sum(), 1):
            raise RefusedError("Allow at least one material, and as many as have a lowest share.")
        for name in {*self.operation.stocks_t, *self.operation.feeders_t_h} - set(self.materials):
            raise RefusedError(
                f'"{name}" has a stock or a feeder, but is no material of this plan.'
                + suggestion(name, list(self.materials))
            )

    @property
    def feeders(self) -> list[RateLimit]:
        return self.operation.limits

    @property
    def constraints(self) -> list[Limit]:
        """The limits, then the bounds on the feed rates."""
        return [*self.limits, *self.feeders]

    @property
    def materials(self) -> tuple[str, ...]:
        return tuple(use.material for use in self.uses)

    @property
    def lattice(self) -> Lattice:
        ends_pct = np.array([(use.low_pct, use.high_pct) for use in self.uses])
        return Lattice(*np.rint(ends_pct * STEPS_PER_PCT).astype(np.intp).T)

    @property
    def subjects(self) -> list[Subject]:
        """All that the plan rests on, besides the shares."""
        heat = [Subject("lhv_mj_kg")] if self.operation.heat_input_mw else []
        return list(dict.fromkeys([*(each.subject for each in self.limits), *self.aimed_at, *heat]))

    @property
    def aimed_at(self) -> list[Subject]:
        return [self.objective.subject] if self.objective and not self.objective.material else []


def check_subject(subject: Subject) -> None:
    """Refuse what only a material with samples has."""
    if subject.quantity == AGE:
        raise RefusedError(f"{AGE} is a limit on a material. Set it on each one, before planning.")
    if subject.model and not MODEL_SPECS[subject.model].predicts_recipes:
        raise RefusedError(
            f"{subject} forecasts a material's next sample, and a new recipe has no samples."
            f" Use {subject.quantity.removeprefix('next_')}."
        )


def check_mix(materials: Sequence[str], basis: str) -> None:
    """Refuse an unknown basis, or materials that cannot make a mix."""
    if basis not in RECIPE_BASES:
        raise RefusedError(f'"{basis}" is no basis. Choose from {", ".join(RECIPE_BASES)}.')
    if repeated := [name for name in materials if materials.count(name) > 1]:
        raise RefusedError(f'"{repeated[0]}" is named twice. Name each material once.')
