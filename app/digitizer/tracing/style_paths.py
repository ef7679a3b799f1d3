"""Finds the best path through a hue's ink for each style, given the paths of the others."""

import numpy as np

from app.arrays import Floats, Ints
from app.digitizer.page.prepare import stretches
from app.digitizer.tracing.style_evidence import MARKER_GAIN, Evidence
from app.digitizer.tracing.twins import Derivative, restless_cost

_MAX_MEETINGS = 8
CurveKey = tuple[int, int]
"""A style, and which of its curves."""


def best_paths(
    evidence: Evidence, counts: list[int]
) -> tuple[dict[CurveKey, Ints], dict[CurveKey, Floats]]:
    """Return up to a count of paths for each style, and the gains by which each was chosen.

    Each is found alone first, and then twice again, drawn to the ink that the others leave.
    """
    graph = evidence.graph
    paths: dict[CurveKey, Ints] = {}
    for style, count in enumerate(counts):
        paths |= {(style, i): path for i, path in enumerate(_first_paths(style, count, evidence))}
    gains = {}
    for key in [*paths, *paths]:
        gains[key] = _gain_among(key, paths, evidence)
        paths[key] = graph.best_path(gains[key])
    for key, path in list(paths.items()):
        clear = evidence.unclaimed([other for k, other in paths.items() if k != key])
        borrows_all = clear[path] @ graph.length[path] < 30 * evidence.scale
        narrow = graph.step[path, 0].sum() < 0.05 * evidence.ink.shape[1]
        if narrow or (borrows_all and is_scant(key, path, evidence)):
            del paths[key]  # Crossings of other curves passed for its style.
    return paths, gains


def _first_paths(style: int, count: int, evidence: Evidence) -> list[Ints]:
    """Up to `count` paths in one style, as far as there is ink for them."""
    graph, twins = evidence.graph, evidence.twins
    paths: list[Ints] = []
    for copy in range(count):
        path = graph.best_path(
            evidence.first_gain(style, paths) - _physics((style, copy), {}, evidence)
        )
        wide = graph.step[path, 0].sum() > 0.3 * evidence.ink.shape[1]
        if paths and not (
            wide and evidence.support_beside(style, paths)[path].sum() > 120 * evidence.scale
        ):
            break
        paths.append(path)
    if len(paths) != 2 or not twins or twins.zero_row is None:
        return paths
    # Whichever of the two goes first takes the best ink of both, so try the other order too.
    alone = evidence.first_gain(style, [])
    dtg = graph.best_path(alone - restless_cost(graph, twins.zero_row, len(evidence.ink)))
    tg = graph.best_path(evidence.first_gain(style, [dtg]) - evidence.reversal)

    def merit(pair: list[Ints]) -> float:
        both = {(style, copy): path for copy, path in enumerate(pair)}
        gains = alone, evidence.first_gain(style, pair[:1])
        return sum(
            graph.total(path, gains[key[1]] - _physics(key, both, evidence))
            for key, path in both.items()
        )

    return max((_unswapped(pair, evidence) for pair in (paths, [tg, dtg])), key=merit)


def _unswapped(pair: list[Ints], evidence: Evidence) -> list[Ints]:
    """A TG and a DTG path, swapped up to any meeting at which that suits physics better."""
    graph = evidence.graph

    def cost(option: list[Ints]) -> float:
        both = {(0, copy): path for copy, path in enumerate(option)}
        return -sum(graph.total(path, -_physics(key, both, evidence)) for key, path in both.items())

    columns = np.arange(evidence.ink.shape[1])
    apart = np.abs(np.subtract(*(np.interp(columns, *graph.line(path).T) for path in pair)))
    near = stretches(apart < 0.05 * len(evidence.ink))[-_MAX_MEETINGS:]
    least = cost(pair)
    for start, stop in near[::-1].tolist():
        meeting = start + apart[start:stop].argmin()
        (head, tail), (other_head, other_tail) = (
            np.split(path, [np.searchsorted(graph.middle[path, 0], meeting)]) for path in pair
        )
        swapped = [np.concatenate([other_head, tail]), np.concatenate([head, other_tail])]
        if min(len(tail), len(other_tail)) and (new := cost(swapped)) < least:
            pair, least = swapped, new
    return pair


def is_scant(key: CurveKey, path: Ints, evidence: Evidence) -> bool:
    """Tell whether a path shows no more of its style than chance might."""
    return bool(evidence.support[key[0], path].sum() < 4 * MARKER_GAIN * evidence.scale)


def _physics(key: CurveKey, paths: dict[CurveKey, Ints], evidence: Evidence) -> Floats:
    """The cost of each edge to a TG curve, or to its DTG."""
    twins, graph = evidence.twins, evidence.graph
    cost = np.zeros(len(graph.length)) if key[1] or not twins else evidence.reversal
    if not twins or twins.zero_row is None or (key[0], 1) not in paths or key[1] > 1:
        return cost
    tg, dtg = (graph.line(paths[key[0], copy]) for copy in (0, 1))
    pair = Derivative(tg, dtg, twins.zero_row, evidence.ink.shape)
    return cost + (pair.dtg_cost(graph) if key[1] else pair.tg_cost(graph))


def _gain_among(key: CurveKey, paths: dict[CurveKey, Ints], evidence: Evidence) -> Floats:
    others = {other: path for other, path in paths.items() if other != key}
    same = [path for other, path in others.items() if other[0] == key[0]]
    gain = evidence.gain(key[0], same, list(others.values())) - _physics(key, paths, evidence)
    return gain - borrowed(key, paths, evidence)


def borrowed(key: CurveKey, paths: dict[CurveKey, Ints], evidence: Evidence) -> Floats:
    """Return the support for a line style that is in truth another curve's.

    No dash shows under a solid line, though a bend in that line may pass for a gap.
    """
    support, styles = evidence.support[key[0]], evidence.styles
    if key[0] in evidence.marked:
        return np.zeros_like(support)
    others = {k: path for k, path in paths.items() if k[0] != key[0]}
    solid = [path for k, path in others.items() if styles[k[0]].is_solid]
    outdone = support < evidence.support.max(axis=0)
    under = 1 - np.where(outdone, *map(evidence.unclaimed, (list(others.values()), solid)))
    return support * under
