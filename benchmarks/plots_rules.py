"""Shows that each tracing rule serves a picture: python -m benchmarks.plots_rules

Each picture is read with its rule and without it. A rule that makes no difference should go.
It takes a DATA_FOLDER, and then the names of the only rules to try.
"""

import contextlib
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pytest

from app.digitizer.digitize import digitize
from benchmarks.plots_simulated import simulate
from tests.support.needs import ROOT, SHARED_DATA
from tests.support.plot_scores import Score, score


def _never(*_: Any) -> bool:
    return False


def _unchanged(first: Any, *_: Any) -> Any:
    return first


def _free(graph: Any, *_: Any) -> Any:
    return np.zeros(len(graph.length))


def _no_swap(trace: Any, *_: Any, **__: Any) -> Any:
    return np.zeros(len(trace.y), bool)


RULES: dict[str, tuple[int | str, Callable[..., Any]]] = {
    "curves.select._is_hidden": ("level_end", _never),
    "curves.select._is_constant_mass": ("level_curve", _never),
    "curves.select._is_guide": ("05", _never),
    "curves.select._is_frame": ("skewed_scan", _never),
    "curves.select._is_bracket": ("bracket", _never),
    "curves.select._claims_entry": ("11", _never),
    "curves.select._is_fringe": ("rims_of_a_band", _never),
    "curves.select._is_fragment": (121, _never),
    "curves.select.joined": (110032, _unchanged),
    "curves.join._branch_px": (169, lambda *_: np.inf),
    "curves.fill_gaps._without_spikes": (136, _unchanged),
    "curves.fill_gaps._along_ink": (107, _unchanged),
    "curves.fill_gaps._bridge": (100, _unchanged),
    "curves.fill_gaps._onward": ("11", lambda trace, *_: np.full(len(trace.y), np.nan)),
    "curves.steep_parts._with_tips": ("dashed_peak", _unchanged),
    "curves.steep_parts._centred": (107, _unchanged),
    "curves.uncross._swaps_by_style": (156, _no_swap),
    "curves.uncross._swaps_by_slope": (107, _no_swap),
    "tracing.trace._gathered": ("02", lambda trace, chains, _: (trace, chains)),
    "tracing.trace._without_blends": (60042, _unchanged),
    "tracing.strokes._as_dash": ("11", lambda *_: None),
    "tracing.strokes._through_markers": (181, _unchanged),
    "tracing.strokes.without_holes": (106, _unchanged),
    "tracing.colours._in_shades": ("pale_line", _never),
    "tracing.ink._erase_ticks": ("11", _never),
    "tracing.by_style._on_ink": (128, _unchanged),
    "tracing.style_evidence.reversal_cost": (60083, _free),
    "tracing.style_paths.restless_cost": (60045, _free),
    "tracing.style_paths._unswapped": (60045, _unchanged),
    "tracing.twins.Derivative.tg_cost": (60005, lambda _, graph: _free(graph)),
    "tracing.twins.Derivative.dtg_cost": (60025, lambda _, graph: _free(graph)),
    "tracing.style_paths.borrowed": (60072, _never),
    "tracing.style_checks._is_lost_in_a_band": (70013, _never),
    "tracing.style_checks._misses_a_peak": (110010, _never),
    "axes.insets._encloses_a_curve": (60067, _never),
    "markers.find._resized": ("shows_them_larger", _unchanged),
    "curves.find.style_groups": ("06", lambda *_: []),
}
"""Each rule, the picture that it serves, and what stands in for it to turn it off.

A picture is a simulated one's seed, a real one's number, or words in the name of a test.
"""


def faults(result: Score) -> tuple[bool, int, bool]:
    """Return, worst first: wrong and unmarked; the number of wrong curves; right but marked."""
    wrong = result.wrong or int(result.peak_error > 5)
    return bool(wrong) and not result.marked, wrong, not wrong and result.marked


def serves(with_rule: Score, without: Score) -> bool:
    """Tell whether a picture is read worse without a rule: by its faults, or by 0.5% of an axis."""
    coarser = (without.errors[:, 1] - with_rule.errors[:, 1]).sum() > 0.5
    return faults(without) > faults(with_rule) or (faults(without) == faults(with_rule) and coarser)


def _passes(test: str) -> bool:
    with contextlib.redirect_stdout(io.StringIO()):
        return pytest.main([str(ROOT / "tests" / "digitizer"), "-k", test]) == pytest.ExitCode.OK


def _is_needed(rule: str, folder: Path) -> bool:
    name, off = RULES[rule]
    turned_off = patch(f"app.digitizer.{rule}", off)
    if isinstance(name, int):
        picture, truth = simulate(name)
    elif name.isdigit():
        truths = json.loads((folder / "truth.json").read_bytes())
        truth = next(each for each in truths if each["file"].startswith(name))
        picture = (folder / truth["file"]).read_bytes()
    else:
        passes = _passes(name)
        with turned_off:
            return passes and not _passes(name)
    with_rule = score(digitize(picture).to_json(), truth, folder)
    with turned_off:
        return serves(with_rule, score(digitize(picture).to_json(), truth, folder))


def main(data: str = str(SHARED_DATA), *rules: str) -> None:
    for rule in rules or RULES:
        name = RULES[rule][0]
        verdict = "serves" if _is_needed(rule, Path(data) / "plots") else "DOES NOTHING FOR"
        print(rule, verdict, name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
