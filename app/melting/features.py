"""An ash as the numbers that the melting methods work on."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import FLUXES, MOLAR_MASS_G_MOL, Ashes
from app.ash.melt import COMPONENTS, melt_pct
from app.vocabulary import OXIDES

MAJOR_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5")
CONSTITUENTS = (*MAJOR_OXIDES, "MnO", *FLUXES)
_ROOT_OFFSET_PCT = 0.25
# A flux does more than its weight of an oxide, and manganese is seldom measured.
_WEIGHT_IN_PLACE = np.array([1.0] * len(MAJOR_OXIDES) + [0.5] + [1.5] * len(FLUXES))
_CATIONS_PER_GRAM = (
    np.array([1, 2, 2, 1, 1, 1, 2, 2, 1, 2])
    / MOLAR_MASS_G_MOL[[OXIDES.index(oxide) for oxide in MAJOR_OXIDES]]
)


def oxides_pct(ashes: Ashes, oxides: tuple[str, ...] = MAJOR_OXIDES) -> Floats:
    """Return columns of the analysis scaled to 100, with all iron as Fe2O3."""
    return ashes.with_total_iron().normalised()[:, [OXIDES.index(oxide) for oxide in oxides]]


def constituents_pct(ashes: Ashes) -> Floats:
    """Return wt% of `CONSTITUENTS` that total 100: the melt, with all iron as Fe2O3, and SO3.

    A cone still holds its sulfates when it begins to deform.
    """
    ashes = ashes.with_total_iron()
    named = dict(zip(COMPONENTS, melt_pct(ashes, "unknown").T, strict=True))
    staying = ashes.wt_pct.sum(axis=1) + ashes.fluxes_pct.sum(axis=1) - ashes.column("SO3")
    named["SO3"] = 100 * ashes.column("SO3") / np.maximum(staying, 1e-9)
    pct = np.column_stack([named[name] for name in CONSTITUENTS])
    return 100 * pct / np.maximum(pct.sum(axis=1, keepdims=True), 1e-9)


def places(ashes: Ashes) -> Floats:
    """Return coordinates in which like ashes lie close together."""
    return places_of(constituents_pct(ashes))


def places_of(pct: Floats) -> Floats:
    """Return the places of `CONSTITUENTS`, where a first per cent counts more than a thirtieth."""
    return _WEIGHT_IN_PLACE * np.sqrt(pct + _ROOT_OFFSET_PCT)


def pct_at(place: Floats) -> Floats:
    """Return the wt% of `CONSTITUENTS` at each place."""
    return np.maximum((place.astype(float) / _WEIGHT_IN_PLACE) ** 2 - _ROOT_OFFSET_PCT, 0)


def mass_ratios(pct: Floats) -> Floats:
    """Return (n, 6) balances of `MAJOR_OXIDES` by mass, finite for every ash."""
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
    """Return (n, 6) balances of `MAJOR_OXIDES` by cation, which point to the last solid."""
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


def balances(pct: Floats) -> Floats:
    """Return (n, 12) balances of `CONSTITUENTS`, by mass and by cation."""
    major = pct[:, : len(MAJOR_OXIDES)]
    return np.column_stack([mass_ratios(major), cation_balances(major)])
