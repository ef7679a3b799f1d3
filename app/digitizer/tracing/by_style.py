"""Traces curves of one colour by the markers or dashes that the legend gives each."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.digitizer.legend.entries import LegendEntry
from app.digitizer.page.prepare import Pixels, stretches
from app.digitizer.tracing.ink import Canvas, sample
from app.digitizer.tracing.style_evidence import MARKER_GAIN, Evidence, StyleGroup
from app.digitizer.tracing.trace import Trace, trace_through

TOLERANCE = 0.025
"""The share of the plot's height by which two readings of a curve must differ to matter."""

_RIVAL_SHARE = 0.035
"""A rival path must be this far off, as a share of the height, over this share of the width."""


@dataclass(frozen=True)
class StyledTrace:
    trace: Trace
    entries: tuple[LegendEntry, ...]
    """Those that show its style."""
    band_px: float
    """The width of the band in which its ink lies."""
    ambiguous: bool
    """Whether another course would fit its style nearly as well."""


def trace_styles(
    group: StyleGroup, canvas: Canvas, axes: int, *, falling: bool
) -> list[StyledTrace]:
    """Trace a curve for each style, or one on each of the y axes if the ink shows as many.

    `falling` says that one curve of each style is a mass, which does not rise.
    """
    evidence = Evidence(group, canvas, falling=falling)
    if not len(evidence.graph.length):
        return []
    paths, gains = _best_paths(evidence, [max(axes, len(entries)) for entries in group.entries])
    traces = {
        key: trace_through(
            evidence.line(path), evidence.body, evidence.width, group.hue, group.strength
        )
        for key, path in paths.items()
    }
    ambiguous = {key for key in paths if _has_rival(gains[key], traces[key], evidence)}
    ambiguous |= {key for key, path in paths.items() if _is_scant(key, path, evidence)}
    ambiguous |= {key for key in paths if _misses_markers(key[0], traces, evidence)}
    for one, other in combinations(paths, 2):
        if one[0] != other[0] and _may_swap((one, other), paths, traces, evidence):
            ambiguous |= {one, other}
    for key, trace in traces.items():
        rest = evidence.ink * evidence.clear_of([paths[other] for other in paths if other != key])
        traces[key] = _on_ink(trace, evidence.body, rest)
    band_px = max(1.5 * evidence.marker_px, 2 * evidence.width) + 4 + 2 * evidence.scale
    band_px = max(band_px, 2 * TOLERANCE * len(evidence.ink))
    return [
        StyledTrace(traces[key], tuple(group.entries[key[0]]), band_px, key in ambiguous)
        for key in paths
    ]


def _on_ink(trace: Trace, body: Pixels, free: Pixels) -> Trace:
    """A smooth path cuts through a line's noise. Put it back on the ink that no other claims."""
    columns, rows = trace.columns, trace.rows
    offsets = np.arange(-round(0.03 * len(free)), round(0.03 * len(free)) + 1)
    strip = sample(free, columns[:, None], rows[:, None] + offsets) > 0.5
    off = (sample(body, columns, rows) < 0.3) & strip.any(axis=1) & (np.abs(np.gradient(rows)) < 2)
    nearest = offsets[np.where(strip, np.abs(offsets), np.inf).argmin(axis=1)]
    y = trace.y.copy()
    y[np.isfinite(y)] += off * (nearest + np.sign(nearest) * trace.chain.width / 2)
    return replace(trace, y=y)


_Key = tuple[int, int]
"""A style, and which of its curves."""


def _best_paths(
    evidence: Evidence, counts: list[int]
) -> tuple[dict[_Key, Ints], dict[_Key, Floats]]:
    """Each path alone first; then each again, drawn to the ink that the others leave."""
    graph = evidence.graph
    paths: dict[_Key, Ints] = {}
    for style, count in enumerate(counts):
        for key in ((style, copy) for copy in range(count)):
            same = [path for (other, _), path in paths.items() if other == style]
            path = graph.best_path(evidence.gain(style, same, None) - _reversal(key, evidence))
            own = (evidence.support[style] * evidence.unclaimed(same))[path].sum()
            wide = graph.step[path, 0].sum() > 0.3 * evidence.ink.shape[1]
            if own > (120 if same else 20) * evidence.scale and (wide or not same):
                paths[key] = path
    gains = {}
    for key in [*paths, *paths]:
        gains[key] = _gain_among(key, paths, evidence)
        paths[key] = graph.best_path(gains[key])
    for key, path in list(paths.items()):
        clear = evidence.unclaimed([other for k, other in paths.items() if k != key])
        if (
            _is_scant(key, path, evidence)
            and clear[path] @ graph.length[path] < 30 * evidence.scale
        ):
            del paths[key]  # Crossings of other curves passed for its style.
    return paths, gains


def _is_scant(key: _Key, path: Ints, evidence: Evidence) -> bool:
    """Whether a path shows no more of its style than chance might."""
    return bool(evidence.support[key[0], path].sum() < 4 * MARKER_GAIN * evidence.scale)


def _reversal(key: _Key, evidence: Evidence) -> Floats | float:
    """The cost of rising for a TG curve, which tells it from its style's DTG."""
    return (
        0.0 if key[1] or not evidence.falling else 2 * np.maximum(-evidence.graph.step[:, 1] - 1, 0)
    )


def _gain_among(key: _Key, paths: dict[_Key, Ints], evidence: Evidence) -> Floats:
    others = {other: path for other, path in paths.items() if other != key}
    same = [path for other, path in others.items() if other[0] == key[0]]
    return evidence.gain(key[0], same, list(others.values())) - _reversal(key, evidence)


def _has_rival(gain: Floats, trace: Trace, evidence: Evidence) -> bool:
    """Whether a path that is nearly as good runs well apart from the best one."""
    graph = evidence.graph
    close = graph.regrets(gain) < 11 * evidence.scale
    x, y = graph.middle[close].T
    apart = np.abs(np.interp(x, trace.columns, trace.rows) - y) > _RIVAL_SHARE * len(evidence.ink)
    apart &= (
        trace.distances(graph.middle[close]) > 1.5 + evidence.width / 2 + evidence.marker_px / 3
    )
    columns = np.zeros(len(trace.y) + 1, bool)
    for left, right in graph.points[[graph.tail[close][apart], graph.head[close][apart]], 0].T:
        columns[max(round(left), 0) : round(right)] = True
    return bool(columns.sum() > _RIVAL_SHARE * len(trace.columns))


def _misses_markers(style: int, traces: dict[_Key, Trace], evidence: Evidence) -> bool:
    """Whether plain markers of a style lie far from its curves."""
    if style not in evidence.marked:
        return False
    centres = evidence.markers.centres[
        evidence.markers.belief[:, evidence.marked.index(style)] > 0.8
    ]
    if not len(centres):
        return False
    away = np.min([t.distances(centres) for key, t in traces.items() if key[0] == style], axis=0)
    return bool((away > TOLERANCE * len(evidence.ink)).sum() > 1 + 0.03 * len(centres))


def _may_swap(
    keys: tuple[_Key, _Key], paths: dict[_Key, Ints], traces: dict[_Key, Trace], evidence: Evidence
) -> bool:
    """Whether two curves part, and their styles would fit there nearly as well if swapped."""
    one, other = (traces[key] for key in keys)
    apart: Bools = np.abs(one.y - other.y) > TOLERANCE * len(evidence.ink)
    lead = np.zeros(len(apart))
    for key, rival in (keys, keys[::-1]):
        merit = (evidence.support - evidence.against)[:, paths[key]]
        columns = evidence.graph.middle[paths[key], 0].astype(int).clip(0, len(apart) - 1)
        lead += np.bincount(columns, merit[key[0]] - merit[rival[0]], len(apart))
    separate = np.zeros(len(apart), bool)
    points = np.column_stack([one.columns, one.rows])
    separate[one.columns.astype(int)] = other.distances(points) > 1 + evidence.width
    unsure = sum(
        apart[start:stop].sum()
        for start, stop in stretches(separate).tolist()
        if lead[start:stop].sum() < 10 * evidence.scale
    )
    return bool(unsure > 0.03 * len(one.columns))
