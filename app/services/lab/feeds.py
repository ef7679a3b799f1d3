"""What is to be predicted: stored materials, or recipes of them that are only being tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.ash.blending import Streams, blend, masses
from app.notice_arrays import Warnings, filled, flagged, joined, where
from app.services.lab.analyses import Analyses, Origin, ash_shares


@dataclass(frozen=True)
class Feeds:
    """n feeds. Each is one of `materials` or, where there are `shares`, a mix of them."""

    analyses: Analyses
    materials: tuple[str, ...]
    components: Streams
    """One for each of the materials."""
    shares: Floats | None = None
    """(n, k) fractions that total 1."""
    basis: str = "fuel"
    lots: list[Streams] | None = None
    """For each material, a row for each recipe, in place of its newest analyses."""

    @classmethod
    def of(cls, analyses: Analyses, materials: Sequence[str]) -> Self:
        """Return the materials themselves, as they are now."""
        return cls(analyses, tuple(materials), analyses.of_materials(materials))

    def mixed(self, shares: Floats, basis: str, lots: list[Streams] | None = None) -> Self:
        """Return recipes of these materials."""
        return type(self)(self.analyses, self.materials, self.components, shares, basis, lots)

    def __len__(self) -> int:
        return len(self.materials if self.shares is None else self.shares)

    @cached_property
    def _each(self) -> list[Streams]:
        return self.lots or [self.components[[row]] for row in range(len(self.materials))]

    @cached_property
    def streams(self) -> Streams:
        """The feeds' analyses."""
        if self.shares is None:
            return self.components
        return blend("", self._each, self.shares, self.basis)

    @cached_property
    def ash_shares(self) -> Floats | None:
        """(n, k): the part of each mix's ash that each material supplies."""
        return None if self.shares is None else ash_shares(self._each, self.shares, self.basis)

    @cached_property
    def fed_shares(self) -> Floats:
        """(n, k): the part of each mix's mass as fed. NaN where the basis cannot be converted."""
        assert self.shares is not None, "Only recipes have shares."
        fed = masses(self._each, self.shares, self.basis).fed
        return fed / fed.sum(axis=1, keepdims=True)

    def recipes(self) -> Iterator[tuple[Ints, tuple[str, ...], Floats, str]]:
        """Yield the rows that use the same materials, with those, their shares and the basis."""
        if self.shares is not None:
            for used, rows in by_use(self.shares > 0):
                names = tuple(self.materials[column] for column in used)
                yield rows, names, self.shares[np.ix_(rows, used)], self.basis
            return
        for row, name in enumerate(self.materials):
            if recipe := self.analyses.lab.recipe(name):
                yield np.array([row]), recipe.components, recipe.shares[None], recipe.basis
            else:
                yield np.array([row]), (name,), np.ones((1, 1)), "fuel"

    def inherited(self, of_materials: Warnings) -> Warnings:
        """Return for each feed the warnings of the materials that it holds."""
        if self.shares is None:
            return of_materials
        warned = np.flatnonzero(flagged(of_materials))
        each = (where(self.shares[:, column] > 0, of_materials[column]) for column in warned)
        return joined(filled(len(self)), *each)

    def origins(self) -> list[Origin]:
        """Return the analyses behind each feed."""
        if self.shares is None:
            return self.analyses.origins([[name] for name in self.materials])
        return self.analyses.origins([list(compress(self.materials, row)) for row in self.shares])


def by_use(used: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Yield each set of materials that recipes use, and those recipes."""
    codes = used @ (1 << np.arange(used.shape[1]))
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        yield np.flatnonzero(used[rows[0]]), rows
