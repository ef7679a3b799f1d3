"""What physics says of two curves in one style, on twin axes: a mass, and perhaps its slope."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.tracing.graph import InkGraph


@dataclass(frozen=True)
class Twins:
    may_rise: bool
    """Whether the mass axis may show what was lost, and not what is left."""
    zero_row: float | None
    """Where the second axis reads zero, if it shows DTG."""


def reversal_cost(graph: InkGraph, way: int) -> Floats:
    """Return what each edge costs a TG curve that runs down the picture (1) or up it (-1)."""
    across, down = graph.step.T
    return 3 * np.maximum(-way * down - 0.15 * across - 0.5, 0)


def restless_cost(graph: InkGraph, zero_row: float, height: int) -> Floats:
    """Return what each edge costs a DTG curve, which is seldom level but near zero."""
    across, down = graph.step.T
    away = np.abs(graph.middle[:, 1] - zero_row) / (0.08 * height)
    return (across - np.abs(down)).clip(min=0) * (away - 0.2).clip(0, 1)


class Derivative:
    """A TG and a DTG course, each of which suggests where the other runs."""

    def __init__(self, tg: Floats, dtg: Floats, zero_row: float, shape: tuple[int, ...]) -> None:
        self._height, width = shape
        self._zero_row, self._reach = zero_row, 2 * round(0.008 * width) + 1
        columns = np.arange(width)
        rows = cv2.GaussianBlur(np.interp(columns, *tg.T)[None], (0, 0), self._reach / 3)[0]
        self._slope = np.gradient(rows)
        self._rate = np.interp(columns, dtg[:, 0], dtg[:, 1], zero_row, zero_row) - zero_row
        # The median ratio, by mass lost, is right while most of both courses is.
        ratios = self._rate / np.where(self._slope, self._slope, 1)
        weights = np.abs(self._slope) + 1e-9
        self._ratio = float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf")) or 1

    def tg_cost(self, graph: InkGraph) -> Floats:
        """Return the cost of each edge's fall, against the area under the DTG course."""
        area = self._rate.cumsum() / self._ratio
        at_points = np.interp(graph.points[:, 0], np.arange(len(area)), area)
        due = at_points[graph.head] - at_points[graph.tail]
        across, down = graph.step.T
        excess = np.abs(down - due) - 0.3 * np.abs(due) - 0.03 * across - 0.7
        return 0.6 * excess.clip(0, graph.length)

    def dtg_cost(self, graph: InkGraph) -> Floats:
        """Return the cost of each edge's height, against the slope of the TG course."""
        due, window = (self._slope * self._ratio)[None], np.ones((1, self._reach), np.uint8)
        columns = graph.middle[:, 0].astype(int).clip(0, due.size - 1)
        low, high = (limit(due, window)[0, columns] for limit in (cv2.erode, cv2.dilate))
        rate = graph.middle[:, 1] - self._zero_row
        excess = np.maximum(low - 0.15 * abs(low) - rate, rate - high - 0.15 * abs(high))
        return 0.6 * graph.length * (excess / (0.025 * self._height) - 0.3).clip(0, 1)
