"""An ash as the numbers that the melting methods work on."""

import numpy as np

from app.arrays import Floats, Ints, Names
from app.ash.composition import MOLAR_MASS_G_MOL, Ashes
from app.vocabulary import OXIDES

MAJOR_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5")
_ROOT_OFFSET_PCT = 0.25
_CATIONS_PER_GRAM = (
    np.array([1, 2, 2, 1, 1, 1, 2, 2, 1, 2])
    / MOLAR_MASS_G_MOL[[OXIDES.index(oxide) for oxide in MAJOR_OXIDES]]
)


def oxides_pct(ashes: Ashes, oxides: tuple[str, ...] = MAJOR_OXIDES) -> Floats:
    """Columns of the analysis scaled to 100, with all iron as Fe2O3."""
    return ashes.with_total_iron().normalised()[:, [OXIDES.index(oxide) for oxide in oxides]]


def roots(pct: Floats) -> Floats:
    """The first per cent of an oxide matters more than the thirtieth. The slope stays finite."""
    return np.sqrt(pct + _ROOT_OFFSET_PCT)


def from_roots(values: Floats) -> Floats:
    return np.maximum(values.astype(float) ** 2 - _ROOT_OFFSET_PCT, 0)


def mass_ratios(pct: Floats) -> Floats:
    """(n, 6) balances of `MAJOR_OXIDES` by mass, finite for every ash."""
    si, al, fe, ca, mg, ti, na, k, _, p = pct.T
    return np.column_stack(
        [
            np.log((fe + ca + mg + na + k + 1) / (si + al + ti + 1)),
            np.log((si + 1) / (al + 1)),
            si / (si + fe + ca + mg + 1),
            np.log((ca + mg + 1) / (na + k + 1)),
            np.log((ca + mg + 1) / (si + al + p + 1)),
            si + al,
        ]
    )


def cation_balances(pct: Floats) -> Floats:
    """(n, 6) balances of `MAJOR_OXIDES` by cation, which point to the mineral that melts last."""
    cations = pct * _CATIONS_PER_GRAM
    si, al, fe, ca, mg, ti, na, k, s, p = cations.T / np.maximum(cations.sum(axis=1), 1e-9)
    alkali = na + k
    beyond_feldspar = al - 2 * ca - alkali
    modifiers = ca + mg + fe + alkali / 2
    return np.column_stack(
        [
            beyond_feldspar,  # Aluminium left for mullite.
            beyond_feldspar - fe - 2 * mg,  # The same, after spinel and cordierite.
            (ca + mg - s - 1.5 * p) / (ca + mg + si + al + 0.05),  # Lime not bound as a salt.
            alkali / (alkali + si + al + 0.05),
            al / (al + si + 0.05),
            modifiers / (modifiers + si + al + ti + p + 0.01),
        ]
    )


def weights_by_source(source: Names, power: float) -> Floats:
    """Weights with a mean of 1. At a power of 0 every row counts alike, and at 1 every source."""
    _, which, counts = np.unique(source, return_inverse=True, return_counts=True)
    weights = counts[which] ** -power
    return weights / weights.mean()


def squared_distances(a: Floats, b: Floats) -> Floats:
    squares = a @ (-2 * b.T)
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def spread_out(points: Floats, most: int, nearest: float) -> Ints:
    """The rows of up to `most` points, each the farthest from those before, the last first.

    Stops when every point is within `nearest` of a chosen one.
    """
    chosen: list[int] = []
    gap = np.full(len(points), np.inf)
    row = len(points) - 1
    while len(chosen) < min(most, len(points)) and gap[row] > nearest**2:
        chosen.append(row)
        gap = np.minimum(gap, ((points - points[row]) ** 2).sum(axis=1))
        row = int(gap.argmax())
    return np.array(chosen, dtype=np.intp)
