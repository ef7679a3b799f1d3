"""Shows that each tracing rule serves a picture: python -m benchmarks.plots_rules [DATA_FOLDER]

Each picture is read with its rule and without it. A rule that makes no difference should go.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from app.digitizer.digitize import digitize
from benchmarks.plots_simulated import simulate
from tests.support.needs import SHARED_DATA
from tests.support.plot_scores import Score, score


def _never(*_: Any) -> bool:
    return False


def _unchanged(first: Any, *_: Any) -> Any:
    return first


def _no_swap(trace: Any, *_: Any) -> Any:
    return np.zeros(len(trace.y), bool)


RULES: dict[str, tuple[int | str, Callable[..., Any]]] = {
    "curves.select._is_duplicate": (0, _never),
    "curves.select._is_redundant": (0, _never),
    "curves.select._is_hidden": (0, _never),
    "curves.select._is_constant_mass": (0, _never),
    "curves.select._is_guide": (0, _never),
    "curves.select._is_frame": (0, _never),
    "curves.select._is_bracket": (0, _never),
    "curves.select._claims_entry": (0, _never),
    "curves.select._is_fringe": (0, _never),
    "curves.select._is_fragment": (0, _never),
    "curves.select.joined": (0, _unchanged),
    "curves.join._branch_px": (0, lambda *_: np.inf),
    "curves.fill_gaps._without_spikes": (0, _unchanged),
    "curves.fill_gaps._along_ink": (0, _unchanged),
    "curves.fill_gaps._bridge": (0, _unchanged),
    "curves.fill_gaps._onward": (0, lambda trace, *_: np.full(len(trace.y), np.nan)),
    "curves.fill_gaps._stops_at": (0, _never),
    "curves.steep_parts._with_tips": (0, _unchanged),
    "curves.steep_parts._centred": (0, _unchanged),
    "curves.uncross._swaps_by_style": (0, _no_swap),
    "curves.uncross._swaps_by_slope": (0, _no_swap),
    "tracing.trace._gathered": (0, lambda trace, chains, _: (trace, chains)),
    "tracing.trace._fills_gap": (0, _never),
    "tracing.strokes._with_tips": (0, _unchanged),
    "tracing.strokes._as_dash": (0, lambda *_: None),
    "tracing.strokes._through_markers": (0, _unchanged),
    "tracing.strokes.without_holes": (0, _unchanged),
    "tracing.colours._in_shades": (0, _never),
    "tracing.ink._erase_ticks": (0, _never),
    "tracing.by_style._on_ink": (0, _unchanged),
    "tracing.by_style._reversal": (0, _never),
    "curves.find.style_groups": (0, lambda *_: []),
}
"""Each rule, the seed or real picture that it serves, and what stands in for it to turn it off."""


def faults(result: Score) -> tuple[bool, int, bool]:
    """Return, worst first: wrong and unmarked; the number of wrong curves; right but marked."""
    wrong = len(result.errors) - result.good + result.surplus
    return bool(wrong) and not result.marked, wrong, not wrong and result.marked


def serves(with_rule: Score, without: Score) -> bool:
    """Tell whether a picture is read worse without a rule: by its faults, or by 0.5% of an axis."""
    coarser = (without.errors[:, 1] - with_rule.errors[:, 1]).sum() > 0.5
    return faults(without) > faults(with_rule) or (faults(without) == faults(with_rule) and coarser)


def main(data: str = str(SHARED_DATA)) -> None:
    folder = Path(data) / "plots"
    real = {truth["file"][:2]: truth for truth in json.loads((folder / "truth.json").read_bytes())}
    for rule, (name, off) in RULES.items():
        if isinstance(name, int):
            picture, truth = simulate(name)
        else:
            picture, truth = (folder / real[name]["file"]).read_bytes(), real[name]
        with_rule = score(digitize(picture).to_json(), truth, folder)
        with patch(f"app.digitizer.{rule}", off):
            without = score(digitize(picture).to_json(), truth, folder)
        verdict = "serves" if serves(with_rule, without) else "DOES NOTHING FOR"
        print(f"{rule} {verdict} {truth['file']}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
