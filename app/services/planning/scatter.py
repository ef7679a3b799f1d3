"""How far the next deliveries may move a recipe's numbers, by the scatter of the last ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.special import stdtrit

from app.arrays import Floats
from app.ash.blending import Streams, blend
from app.services.lab.analyses import Analyses
from app.services.lab.feeds import Feeds
from app.services.limits.subject import Subject
from app.services.models.values import Values
from app.vocabulary import LOGARITHMIC

_LEAST_LOTS = 3
# A material that a recipe lacks is tried at this share.
_PROBE = 0.05


@dataclass(frozen=True)
class Deliveries:
    """The past lots of one plain material, as they would make one of a plan's materials."""

    column: int
    lots: Streams


@dataclass(frozen=True)
class Scatter:
    """For each subject, (k,) effects of a whole share of each material, on the subject's scale."""

    bias: Mapping[Subject, Floats]
    """From the present lot to the usual one."""
    reach: Mapping[Subject, Floats]
    """From there to the end of a 90% interval for the next lot."""

    def widened(self, subject: Subject, point: Values, shares: Floats) -> Values:
        """Return predictions whose intervals also hold those of the next deliveries."""
        if subject not in self.reach:
            return point
        bias = (shares @ self.bias[subject])[:, None]
        reach = np.linalg.norm(shares * self.reach[subject], axis=1, keepdims=True)
        value, low, high = _on_scale(subject, np.array([point.value, point.low, point.high]))
        with np.errstate(invalid="ignore"):
            ends = value + bias + [-np.hypot(value - low, reach), np.hypot(high - value, reach)]
        lowest, highest = np.exp(ends) if subject.quantity in LOGARITHMIC else ends
        return replace(point, low=np.fmin(point.low, lowest), high=np.fmax(point.high, highest))

    def without(self, column: int) -> Self:
        """Return the scatter if one material were always as it is now."""

        def steady(effects: Mapping[Subject, Floats]) -> dict[Subject, Floats]:
            return {s: each * (np.arange(len(each)) != column) for s, each in effects.items()}

        return type(self)(steady(self.bias), steady(self.reach))


NO_SCATTER = Scatter({}, {})


def past_deliveries(analyses: Analyses, materials: Sequence[str]) -> list[Deliveries]:
    """Return the lots of each material, or of each one in it, that has had enough of them."""
    lab, found = analyses.lab, []

    @cache
    def with_lots_of(name: str, part: str) -> Streams:
        if name == part:
            return analyses.lots(part)
        if part not in lab.parts(name) or (recipe := lab.recipe(name)) is None:
            return analyses.of_materials([name])
        components = [with_lots_of(each, part) for each in recipe.components]
        shares = np.tile(recipe.shares, (max(map(len, components)), 1))
        return blend(name, components, shares, recipe.basis)

    samples = lab.samples["material"].value_counts()
    for column, name in enumerate(materials):
        for part in lab.parts(name):
            is_sampled = part not in lab.blends and samples.get(part, 0) >= _LEAST_LOTS
            if is_sampled and len(with_lots_of(part, part)) >= _LEAST_LOTS:
                found.append(Deliveries(column, with_lots_of(name, part)))
    return found


def scatter_at(
    recipe: Feeds,
    deliveries: Sequence[Deliveries],
    read: Callable[[Feeds], Mapping[Subject, Values]],
) -> Scatter:
    """Predict one recipe with each past lot in turn. The newest lot is the present one."""
    assert recipe.shares is not None
    (shares,), k = recipe.shares, len(recipe.materials)
    owner = np.repeat([each.column for each in deliveries], [len(each.lots) for each in deliveries])
    more = np.maximum(_PROBE - shares[owner], 0)[:, None] * np.eye(k)[owner]
    tried = (shares + more) / (shares + more).sum(axis=1, keepdims=True)
    lots = [
        Streams.stack(
            [
                each.lots if each.column == column else recipe.components[[column] * len(each.lots)]
                for each in deliveries
            ]
        )
        for column in range(k)
    ]
    bias, reach = {}, {}
    for subject, values in read(recipe.mixed(tried, recipe.basis, lots)).items():
        per_share = _on_scale(subject, values.value[:, 0]) / tried[np.arange(len(owner)), owner]
        bias[subject], variance = np.zeros((2, k))
        cuts = np.cumsum([len(each.lots) for each in deliveries])[:-1]
        for each, found in zip(deliveries, np.split(per_share, cuts), strict=True):
            if (
                n := len(moves := (found - found[-1])[np.isfinite(found - found[-1])])
            ) >= _LEAST_LOTS:
                bias[subject][each.column] += moves.mean()
                variance[each.column] += stdtrit(n - 1, 0.95) ** 2 * moves.var(ddof=1) * (1 + 1 / n)
        reach[subject] = np.sqrt(variance)
    return Scatter(bias, reach)


def _on_scale(subject: Subject, numbers: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(numbers) if subject.quantity in LOGARITHMIC else numbers
