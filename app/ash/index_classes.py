"""The usual classes of the slagging, fouling and corrosion indices.

This module imports no NumPy, so that the views and the pages can use it at no cost.
"""

from bisect import bisect_right
from collections.abc import Mapping

CLASSES: dict[str, tuple[tuple[float, ...], tuple[str, ...]]] = {
    "slagging_index": (
        (0.6, 2.0, 2.6),
        ("low slagging", "medium slagging", "high slagging", "severe slagging"),
    ),
    "lignitic_slagging_index": (  # 2100, 2250 and 2450 °F.
        (1149.0, 1232.0, 1343.0),
        ("severe slagging", "high slagging", "medium slagging", "low slagging"),
    ),
    "fouling_index": ((0.6, 40.0), ("low fouling", "high fouling", "severe fouling")),
    "alkali_index": (
        (0.17, 0.34),
        ("fouling unlikely", "fouling probable", "fouling nearly certain"),
    ),
    "bed_agglomeration_index": ((0.15,), ("agglomeration likely", "agglomeration unlikely")),
    "sulfur_chlorine_ratio": (
        (2.0, 4.0),
        ("high corrosion risk", "medium corrosion risk", "low corrosion risk"),
    ),
}
"""For each index, the rising borders between its classes, and the classes."""
CLASS_COLUMNS = {index: f"{index}_class" for index in CLASSES}


def class_columns(ratios: Mapping[str, float | None]) -> dict[str, str | None]:
    """Return the class of each index by its column. A border is in the class above it."""
    return {
        CLASS_COLUMNS[index]: None
        if (value := ratios.get(index)) is None
        else words[bisect_right(borders, value)]
        for index, (borders, words) in CLASSES.items()
    }
