"""Ash analyses as arrays, with the oxides that were not measured estimated and marked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints, Scalar
from app.vocabulary import FLUXES, OXIDES

OTHER_OXIDES = (
    "Ag2O", "As2O3", "As2O5", "BaO", "BeO", "Bi2O3", "CdO", "CeO2", "Co2O3", "Co3O4", "CoO",
    "Cr2O3", "Cs2O", "CuO", "Ga2O3", "GeO2", "HfO2", "HgO", "La2O3", "MoO3", "Nb2O5", "Nd2O3",
    "NiO", "PbO", "Rb2O", "Sb2O3", "Sc2O3", "SeO2", "SnO2", "SrO", "Ta2O5", "ThO2", "U3O8",
    "V2O5", "WO3", "Y2O3", "ZnO", "ZrO2",
)  # fmt: skip
UNMODELLED = ("Cl", *OTHER_OXIDES)
EXTRAS = (*FLUXES, *UNMODELLED)
"""What an analysis may give beside `OXIDES`. Where it does not, there is taken to be none."""

# XRF counts a fluoride's cation as an oxide, so each gram of F displaces this much oxygen.
OXYGEN_PER_F = 15.999 / (2 * 18.998)
MOLAR_MASS_G_MOL = np.array(
    [60.084, 101.961, 159.688, 71.844, 56.077, 40.304, 79.866, 61.979, 94.196, 80.063, 141.945,
     70.937]
)  # fmt: skip
FE2O3, FEO = OXIDES.index("Fe2O3"), OXIDES.index("FeO")
FE2O3_PER_FEO = float(MOLAR_MASS_G_MOL[FE2O3] / (2 * MOLAR_MASS_G_MOL[FEO]))

# Round figures for what an oxide usually is in coal, biomass and sludge ash, and how it varies.
_USUAL_PCT = np.array([45.0, 20.0, 6.0, 0.0, 8.0, 2.0, 0.9, 0.8, 1.5, 2.5, 0.6, 0.1])
_USUAL_SPREAD_PCT = np.array([15.0, 10.0, 6.0, 0.0, 10.0, 2.5, 0.6, 1.5, 4.0, 3.0, 2.0, 0.1])
# An analysis that totals 100 may have been scaled to 100, so it still leaves this much room.
_LEAST_ROOM_PCT = 1.0
_NEGLIGIBLE_DOUBT_PCT = 0.25


class Columns(Protocol):
    """Columns of numbers by name: a dict or a data frame."""

    def __contains__(self, name: str, /) -> bool: ...

    def __getitem__(self, name: str, /) -> Any: ...


@dataclass(frozen=True)
class Ashes:
    """n analyses, with a column for each of `OXIDES`."""

    wt_pct: Floats
    """(n, 12), on the scale reported. An oxide that was not measured holds an estimate."""
    doubt_pct: Floats
    """(n, 12): the standard deviation of each estimate; 0 where measured."""
    measured: Bools
    """(n, 12). Iron reported as one oxide counts as measured for both."""
    extras_pct: Floats
    """A column for each of `EXTRAS`, on the same scale."""
    unreported_pct: Floats
    """(n,): what the analysis lacks of 100, loss on ignition included in the total."""

    @classmethod
    def from_reported(cls, wt_pct: Floats) -> Self:
        """Build from (n, 12) wt% as the lab gave them, with NaN for not measured."""
        return cls.from_columns(by_oxide(wt_pct))

    @classmethod
    def from_columns(cls, table: Columns) -> Self:
        """Build from the wt% under the names in `OXIDES` and `EXTRAS`, and under "LOI".

        A data frame will do. An absent name or a NaN was not measured; other names are passed over.
        """
        names = (*OXIDES, *EXTRAS, "LOI")
        given = {i: np.asarray(table[name], float) for i, name in enumerate(names) if name in table}
        count = np.broadcast_shapes((1,), *(column.shape for column in given.values()))[0]
        values = np.full((count, len(names)), np.nan)
        for place, column in given.items():
            values[:, place] = column
        measured = ~np.isnan(values[:, : len(OXIDES)])
        measured[:, [FE2O3, FEO]] = measured[:, [FE2O3, FEO]].any(axis=1, keepdims=True)
        values[np.isnan(values)] = 0
        known, extras = values[:, : len(OXIDES)], values[:, len(OXIDES) : -1]
        total = values.sum(axis=1) - OXYGEN_PER_F * extras[:, EXTRAS.index("F")]
        room = np.clip(100 - total, 0, None)[:, None]
        usual = _USUAL_PCT * ~measured
        fits = np.minimum(1, room / np.maximum(usual.sum(axis=1, keepdims=True), 1e-9))
        doubt = np.minimum(
            _USUAL_SPREAD_PCT * np.clip(room / 5, 1, 2), np.maximum(room, _LEAST_ROOM_PCT)
        )
        return cls(known + usual * fits, doubt * ~measured, measured, extras, room[:, 0])

    @classmethod
    def of(cls, *analyses: Mapping[str, float]) -> Self:
        """Build from one mapping of name to wt% for each ash."""
        names = {OXIDES[0]}.union(*analyses)
        return cls.from_columns({n: [a.get(n, np.nan) for a in analyses] for n in names})

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Return the parts as one."""
        if not parts:
            return cls.of()
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.wt_pct)

    def __getitem__(self, rows: Ints | Bools | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    @property
    def fluxes_pct(self) -> Floats:
        """Return (n, 3) wt%, in the order of `FLUXES`."""
        return self.extras_pct[:, : len(FLUXES)]

    @property
    def unmodelled_pct(self) -> Floats:
        """Return (n,) wt% of chlorine and of the oxides that no model uses."""
        return self.extras_pct[:, len(FLUXES) :].sum(axis=1)

    def column(self, name: str) -> Floats:
        """Return (n,) wt% of one of `OXIDES` or `EXTRAS`, on the scale reported."""
        if name in OXIDES:
            return self.wt_pct[:, OXIDES.index(name)]
        return self.extras_pct[:, EXTRAS.index(name)]

    def normalised(self) -> Floats:
        """Return (n, 12) wt% that total 100."""
        return 100 * self.wt_pct / np.maximum(self.wt_pct.sum(axis=1, keepdims=True), 1e-9)

    def mole_fractions(self) -> Floats:
        """Return (n, 12) fractions that total 1."""
        moles = self.wt_pct / MOLAR_MASS_G_MOL
        return moles / np.maximum(moles.sum(axis=1, keepdims=True), 1e-12)

    def with_total_iron(self) -> Self:
        """Return the same ashes with all iron as Fe2O3."""
        wt_pct = self.wt_pct.copy()
        wt_pct[:, FE2O3] += FE2O3_PER_FEO * wt_pct[:, FEO]
        wt_pct[:, FEO] = 0
        return replace(self, wt_pct=wt_pct)

    def doubtful(self) -> Bools:
        """Return (n, 12) marks on the estimates that are uncertain enough to matter."""
        return self.doubt_pct > _NEGLIGIBLE_DOUBT_PCT


def by_oxide(columns: NDArray[Scalar]) -> dict[str, NDArray[Scalar]]:
    """Name the columns of an (n, 12) array."""
    return dict(zip(OXIDES, columns.T, strict=True))


def spread_from_doubt(
    ashes: Ashes, value: Floats, predict: Callable[[Ashes, Ints], Floats]
) -> Floats:
    """Return the standard deviation that unmeasured oxides add to `value`, an ash to a row.

    `predict` gets altered copies of some ashes, and the row that each came from.
    """
    rows, oxides = np.nonzero(ashes.doubtful())
    variance = np.zeros_like(value)
    if len(rows):
        altered = ashes[rows]
        altered.wt_pct[np.arange(len(rows)), oxides] += ashes.doubt_pct[rows, oxides]
        np.add.at(variance, rows, np.nan_to_num(predict(altered, rows) - value[rows]) ** 2)
    return np.sqrt(variance)
