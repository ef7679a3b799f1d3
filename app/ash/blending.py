"""Mix materials by mass as fed, by dry mass or by ash."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints
from app.ash.composition import Ashes
from app.notice_arrays import Warnings, flagged, where
from app.notices import Message, Notice

# A blend's oxide counts as measured when the components that lack it could hide no more than this.
_MOST_HIDDEN_PCT = 2.0

NO_ASH = Message("no_ash", "Its components leave no ash.")
NO_CONVERSION = Message(
    "basis_unconverted", 'A recipe on a {basis} basis needs the {figure} of "{material}".'
)


@dataclass(frozen=True)
class Streams:
    """n materials as they are fed. NaN is a figure that the lab has not given."""

    name: NDArray[np.object_]
    ashes: Ashes
    lacks: Warnings
    """Why there is no ash composition, where there is none."""
    moisture_pct: Floats
    ash_pct: Floats
    dry_ash_pct: Floats
    dry_sulfur_pct: Floats
    dry_chlorine_pct: Floats
    dry_hhv_mj_kg: Floats
    price_per_t: Floats
    as_fed: Floats
    """(n, `FED_FIGURES`)."""
    hidden_pct: Floats
    """(n, `OPTIONAL_IN_ASH`): how much of each the ash may hold where it was not measured."""

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, rows: Ints | Bools | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Return the parts as one."""
        arrays = {
            f.name: np.concatenate([getattr(part, f.name) for part in parts])
            for f in fields(cls)
            if f.name != "ashes"
        }
        return cls(ashes=Ashes.stack([part.ashes for part in parts]), **arrays)


@dataclass(frozen=True)
class Masses:
    """(n, k): each component's mass in n mixes. NaN where a figure for the conversion lacks."""

    fed: Floats
    dry: Floats
    ash: Floats


def masses(components: Sequence[Streams], shares: Floats, basis: str) -> Masses:
    """`shares` is (n, k) on the basis given. Each component has n rows, or one for all."""
    solids = 1 - _side_by_side(components, "moisture_pct") / 100
    ash_fed = _side_by_side(components, "ash_pct") / 100
    ash_dry = _side_by_side(components, "dry_ash_pct") / 100
    with np.errstate(divide="ignore", invalid="ignore"):
        converted = {
            "fuel": (shares, shares * solids, shares * ash_fed),
            "dry": (shares / solids, shares, shares * ash_dry),
            "ash": (shares / ash_fed, shares / ash_dry, shares),
        }[basis]
    return Masses(
        *(np.where(shares > 0, np.where(np.isfinite(m), m, np.nan), 0.0) for m in converted)
    )


def blend(name: str, components: Sequence[Streams], shares: Floats, basis: str) -> Streams:
    """n mixes. Oxides are mixed as reported, since a fly ash's may total only 58%."""
    mass = masses(components, shares, basis)
    fed, dry, ash = (m.sum(axis=1) for m in (mass.fed, mass.dry, mass.ash))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Streams(
            name=np.full(len(shares), name, dtype=object),
            ashes=_mix_ashes(components, np.nan_to_num(mass.ash / ash[:, None])),
            lacks=_lacks(components, mass.ash, basis),
            moisture_pct=100 * (1 - dry / fed),
            ash_pct=100 * ash / fed,
            dry_ash_pct=100 * ash / dry,
            dry_sulfur_pct=_weighted(components, "dry_sulfur_pct", mass.dry),
            dry_chlorine_pct=_weighted(components, "dry_chlorine_pct", mass.dry),
            dry_hhv_mj_kg=_weighted(components, "dry_hhv_mj_kg", mass.dry),
            price_per_t=_weighted(components, "price_per_t", mass.fed),
            as_fed=_weighted(components, "as_fed", mass.fed[..., None]),
            hidden_pct=_weighted(components, "hidden_pct", mass.ash[..., None]),
        )


def _side_by_side(components: Sequence[Streams], figure: str) -> NDArray[np.float64]:
    return np.stack(np.broadcast_arrays(*(getattr(c, figure) for c in components)), axis=1)


def _weighted(components: Sequence[Streams], figure: str, mass: Floats) -> Floats:
    parts = np.where(mass == 0, 0.0, mass * _side_by_side(components, figure))
    return parts.sum(axis=1) / mass.sum(axis=1)


def _mix_ashes(components: Sequence[Streams], weights: Floats) -> Ashes:
    def mixed(values: Sequence[Floats]) -> Floats:
        return np.sum([(v.T * w).T for v, w in zip(values, weights.T, strict=True)], axis=0)

    ashes = [component.ashes for component in components]
    hidden_pct = mixed([~a.measured * a.unreported_pct[:, None] for a in ashes])
    return Ashes(
        wt_pct=mixed([a.wt_pct for a in ashes]),
        doubt_pct=mixed([a.doubt_pct for a in ashes]),
        measured=(mixed([a.measured.astype(float) for a in ashes]) > 0)
        & (hidden_pct <= _MOST_HIDDEN_PCT),
        extras_pct=mixed([a.extras_pct for a in ashes]),
        unreported_pct=mixed([a.unreported_pct for a in ashes]),
    )


def _lacks(components: Sequence[Streams], ash: Floats, basis: str) -> Warnings:
    reasons = where(ash.sum(axis=1) == 0, NO_ASH())
    for component, supplied in zip(components, ash.T, strict=True):
        own = np.broadcast_to(component.lacks, supplied.shape)
        for row in np.flatnonzero(np.isnan(supplied) | ((supplied > 0) & flagged(own))):
            reasons[row] += own[row] or _unconverted(component, int(row), basis)
    return reasons


def _unconverted(component: Streams, row: int, basis: str) -> Notice:
    one = component[[row % len(component)]]
    has_ash = np.isfinite([one.ash_pct[0], one.dry_ash_pct[0]]).any()
    figure = "moisture as fed (moisture_pct)" if has_ash else "ash content (ash_pct)"
    return NO_CONVERSION(basis=basis, figure=figure, material=one.name[0])
