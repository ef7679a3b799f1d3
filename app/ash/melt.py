"""What a reported ash becomes when it melts. Every assumption about that is made here.

- Chlorine leaves as NaCl and KCl, and takes sodium and potassium in the ratio that the ash has
  them. Chlorine beyond the alkalis leaves as HCl, and its lime stays.
- Sulfates decompose: the SO3 leaves, and their lime and alkalis stay.
- Iron is ferrous or ferric as the atmosphere demands.
- B2O3, F and Li2O stay. Oxides that no model knows are left out, and `ignored_pct` names them.
"""

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import (
    FLUXES,
    MOLAR_MASS_G_MOL,
    OXYGEN_PER_F,
    UNMODELLED,
    Ashes,
)
from app.vocabulary import OXIDES

_STAYING = [place for place, oxide in enumerate(OXIDES) if oxide != "SO3"]
COMPONENTS = (*(OXIDES[place] for place in _STAYING), *FLUXES)
"""The columns of every array that describes a melt."""
IGNORED = ("SO3", *UNMODELLED)

FORMULA_MASS_G_MOL = np.append(MOLAR_MASS_G_MOL[_STAYING], [69.620, 18.998, 29.881])
CATIONS_PER_FORMULA = np.array([2.0 if "2O" in name else 1.0 for name in COMPONENTS])
"""F counts as one."""
NET_MASS = np.array([1 - OXYGEN_PER_F if name == "F" else 1.0 for name in COMPONENTS])
"""The mass that a reported gram adds to the melt: F takes the place of oxygen."""
CATION_MASS_G_MOL = NET_MASS * FORMULA_MASS_G_MOL / CATIONS_PER_FORMULA

# Round figures for the least and the most of a liquid slag's iron that is ferrous. The reducing
# gas of a cone test, 60% CO and 40% CO2, leaves about a twentieth of it ferric.
FERROUS_SHARE = {"reducing": (0.95, 1.0), "inert": (0.4, 1.0), "oxidizing": (0.0, 0.3)}

_CHLORINE_G_MOL, _OXYGEN_G_MOL = 35.453, 15.999
_FERRIC, _FERROUS = COMPONENTS.index("Fe2O3"), COMPONENTS.index("FeO")
_ALKALIS = [COMPONENTS.index("Na2O"), COMPONENTS.index("K2O")]


def melt_pct(ashes: Ashes, atmosphere: Names | str) -> Floats:
    """Return the melts' wt% of `COMPONENTS`, which total 100 less the oxygen that F displaces.

    In an unknown atmosphere, iron stays as it was reported.
    """
    cations = _staying_cations(ashes)
    iron = cations[:, _FERROUS] + cations[:, _FERRIC]
    for name, (least, most) in FERROUS_SHARE.items():
        ferrous = np.clip(cations[:, _FERROUS], least * iron, most * iron)
        cations[:, _FERROUS] = np.where(atmosphere == name, ferrous, cations[:, _FERROUS])
    cations[:, _FERRIC] = np.maximum(iron - cations[:, _FERROUS], 0)
    return pct_of_cations(cations)


def slag_yield(ashes: Ashes) -> Floats:
    """Return the part of each ash's mass, as reported, that stays in the melt."""
    oxides_pct = _staying_cations(ashes) @ (FORMULA_MASS_G_MOL / CATIONS_PER_FORMULA)
    return np.minimum((oxides_pct - OXYGEN_PER_F * ashes.column("F")) / 100, 1)


def chloride_share(ashes: Ashes) -> Floats:
    """Return the part of each ash's mass that is NaCl and KCl, before they leave."""
    moles = _as_chlorides(ashes, _reported_cations(ashes))
    salts = moles @ (CATION_MASS_G_MOL[_ALKALIS] - _OXYGEN_G_MOL / 2 + _CHLORINE_G_MOL)
    # The analysis counts their metals as oxides, with oxygen that the ash does not have.
    total = ashes.wt_pct.sum(axis=1) + ashes.extras_pct.sum(axis=1)
    return salts / np.maximum(total - moles.sum(axis=1) * _OXYGEN_G_MOL / 2, 1e-9)


def _reported_cations(ashes: Ashes) -> Floats:
    reported = np.column_stack([ashes.wt_pct[:, _STAYING], ashes.fluxes_pct])
    return reported * CATIONS_PER_FORMULA / FORMULA_MASS_G_MOL


def _as_chlorides(ashes: Ashes, cations: Floats) -> Floats:
    """Return (n, 2): the moles of sodium and of potassium that the chlorine takes."""
    alkalis = cations[:, _ALKALIS]
    share = ashes.column("Cl") / _CHLORINE_G_MOL / np.maximum(alkalis.sum(axis=1), 1e-12)
    return alkalis * np.minimum(share, 1)[:, None]


def _staying_cations(ashes: Ashes) -> Floats:
    cations = _reported_cations(ashes)
    cations[:, _ALKALIS] -= _as_chlorides(ashes, cations)
    return cations


def ignored_pct(ashes: Ashes) -> Floats:
    """Return what is not in the melt, in wt% of all that was reported: a column per `IGNORED`."""
    ignored = np.column_stack([ashes.column("SO3"), ashes.extras_pct[:, len(FLUXES) :]])
    total = ashes.wt_pct.sum(axis=1) + ashes.extras_pct.sum(axis=1)
    return 100 * ignored / np.maximum(total, 1e-9)[:, None]


def mole_fractions(melts_pct: Floats) -> Floats:
    """Return the mole fractions of `COMPONENTS`, along the last axis."""
    return _shares(melts_pct / FORMULA_MASS_G_MOL)


def cation_fractions(melts_pct: Floats) -> Floats:
    """Return the mole fractions of SiO2, AlO1.5, FeO1.5 and so on, along the last axis."""
    return _shares(melts_pct * (CATIONS_PER_FORMULA / FORMULA_MASS_G_MOL))


def pct_of_cations(cations: Floats) -> Floats:
    """Return wt% of `COMPONENTS` from moles of their cations, along the last axis."""
    grams = cations * (FORMULA_MASS_G_MOL / CATIONS_PER_FORMULA)
    return grams * (100 / np.maximum(grams @ NET_MASS, 1e-12))[..., None]


def _shares(amounts: Floats) -> Floats:
    return amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), 1e-12)
