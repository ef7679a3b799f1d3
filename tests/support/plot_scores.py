"""How closely the curves read from a picture match the true ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from app.arrays import Floats

Json = dict[str, Any]
_MISSING = 100.0


@dataclass(frozen=True)
class Score:
    """Of one picture."""

    errors: Floats
    """(curves, 2): the mean and the 95th percentile for each true curve."""
    surplus: int
    marked: bool
    peak_error: float
    """The greatest error in the height of a DTG curve's main peak, which few columns show."""

    @property
    def good(self) -> int:
        return int((self.errors < (1, 3)).all(axis=1).sum())

    @property
    def wrong(self) -> int:
        return len(self.errors) - self.good + self.surplus


def score(result: Json, truth: Json, folder: Path) -> Score:
    """Each true curve is matched to at most one that was read."""
    known, found = truth["curves"], result["curves"]
    table = np.full((len(known), len(known) + len(found), 3), _MISSING)
    for i, curve in enumerate(known):
        if "points" in curve:
            x, y = np.loadtxt(folder / curve["points"], delimiter=",", skiprows=1, unpack=True)
        else:
            x, y = curve["x"], curve["y"]
        for j, read in enumerate(found):
            if read["kind"] == curve["kind"]:
                misses = 100 * np.abs(np.interp(x, read["x"], read["y"]) - y) / curve["y_span"]
                misses = misses.clip(max=_MISSING)
                peak = 100 * abs(np.abs(read["y"]).max() - np.abs(y).max()) / curve["y_span"]
                peak *= curve["kind"] == "DTG" and "points" not in curve
                table[i, j] = misses.mean(), np.percentile(misses, 95), peak
    surplus = sum(c["kind"] != "other" for c in found) - len(known) - truth.get("unscored", 0)
    errors = table[linear_sum_assignment(table[..., 0])]
    return Score(errors[:, :2], max(surplus, 0), result["needs_review"], errors[:, 2].max())
