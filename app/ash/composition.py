"""Ash analyses as arrays, with the oxides that were not measured estimated and marked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints, Scalar
from app.vocabulary import OXIDES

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


@dataclass(frozen=True)
class Ashes:
    """n analyses, with a column for each of `OXIDES`."""

    wt_pct: Floats
    """(n, 12), on the scale reported. An oxide that was not measured holds an estimate."""
    doubt_pct: Floats
    """(n, 12): the standard deviation of each estimate; 0 where measured."""
    measured: Bools
    """(n, 12). Iron reported as one oxide counts as measured for both."""
    unmodelled_pct: Floats
    """(n,): chlorine and other oxides, which no model uses."""
    unreported_pct: Floats
    """(n,): what the analysis lacks of 100, loss on ignition included in the total."""

    @classmethod
    def from_reported(
        cls, wt_pct: Floats, unmodelled_pct: Floats | float = 0.0, loi_pct: Floats | float = 0.0
    ) -> Self:
        """From (n, 12) wt% as the lab gave them, with NaN for not measured."""
        measured = ~np.isnan(wt_pct)
        measured[:, [FE2O3, FEO]] = measured[:, [FE2O3, FEO]].any(axis=1, keepdims=True)
        known = np.nan_to_num(wt_pct)
        room = np.clip(100 - known.sum(axis=1) - unmodelled_pct - loi_pct, 0, None)[:, None]
        usual = _USUAL_PCT * ~measured
        fits = np.minimum(1, room / np.maximum(usual.sum(axis=1, keepdims=True), 1e-9))
        doubt = np.minimum(
            _USUAL_SPREAD_PCT * np.clip(room / 5, 1, 2), np.maximum(room, _LEAST_ROOM_PCT)
        )
        unmodelled = np.zeros(len(known)) + unmodelled_pct
        return cls(known + usual * fits, doubt * ~measured, measured, unmodelled, room[:, 0])

    @classmethod
    def of(cls, *analyses: Mapping[str, float]) -> Self:
        """From mappings of oxide to wt%."""
        rows = [[analysis.get(oxide, np.nan) for oxide in OXIDES] for analysis in analyses]
        return cls.from_reported(np.array(rows, dtype=float).reshape(-1, len(OXIDES)))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls.of()
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.wt_pct)

    def __getitem__(self, rows: Ints | Bools | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    def normalised(self) -> Floats:
        """(n, 12) wt% that total 100."""
        return 100 * self.wt_pct / np.maximum(self.wt_pct.sum(axis=1, keepdims=True), 1e-9)

    def mole_fractions(self) -> Floats:
        """(n, 12) that total 1."""
        moles = self.wt_pct / MOLAR_MASS_G_MOL
        return moles / np.maximum(moles.sum(axis=1, keepdims=True), 1e-12)

    def with_total_iron(self) -> Self:
        """The same ashes with all iron as Fe2O3."""
        wt_pct = self.wt_pct.copy()
        wt_pct[:, FE2O3] += FE2O3_PER_FEO * wt_pct[:, FEO]
        wt_pct[:, FEO] = 0
        return replace(self, wt_pct=wt_pct)

    def doubtful(self) -> Bools:
        """(n, 12): the estimates that are uncertain enough to matter."""
        return self.doubt_pct > _NEGLIGIBLE_DOUBT_PCT


def by_oxide(columns: NDArray[Scalar]) -> dict[str, NDArray[Scalar]]:
    """Name the columns of an (n, 12) array."""
    return dict(zip(OXIDES, columns.T, strict=True))


def spread_from_doubt(
    ashes: Ashes, value: Floats, predict: Callable[[Ashes, Ints], Floats]
) -> Floats:
    """The standard deviation that unmeasured oxides add to `value`, whose first axis is the ash.

    `predict` gets altered copies of some ashes, and the row that each came from.
    """
    rows, oxides = np.nonzero(ashes.doubtful())
    variance = np.zeros_like(value)
    if len(rows):
        altered = ashes[rows]
        altered.wt_pct[np.arange(len(rows)), oxides] += ashes.doubt_pct[rows, oxides]
        np.add.at(variance, rows, np.nan_to_num(predict(altered, rows) - value[rows]) ** 2)
    return np.sqrt(variance)
