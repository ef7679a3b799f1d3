"""Cross-validate every method of a model on the same folds, and pick the winner."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from joblib import Parallel, delayed
from scipy.special import stdtrit

from app.arrays import Floats
from app.learning.intervals import calibrate
from app.learning.method import Data, Errors, Fold, Method, Model, Progress, Query, no_progress

# A method leaves after the first fold when its error is this many times the best one's,
# provided that the data makes it costly and the fold is large enough to tell.
_FAR_BEHIND = 2.0
_COSTLY_FROM_SAMPLES = 100
_TELLING_FOLD = 20
_CONFIDENCE = 0.9


@dataclass
class Entry:
    """One method's result."""

    method: str
    outcome: str = "scored"
    """scored, left_early, lacks_data or failed."""
    remark: str = ""
    folds: list[Errors] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def score(self) -> float | None:
        return float(np.concatenate([f.loss for f in self.folds]).mean()) if self.folds else None

    @property
    def fold_scores(self) -> Floats:
        return np.array([f.loss.mean() for f in self.folds])

    @property
    def interval_scale(self) -> float:
        return calibrate(np.concatenate([f.in_spreads for f in self.folds]))


@dataclass(frozen=True)
class Contest:
    entries: list[Entry]
    winner: str


def run_contest(
    model: Model[Data, Query],
    data: Data,
    seed: int,
    live_method: str | None = None,
    workers: int = 1,
    progress: Progress = no_progress,
) -> Contest | None:
    """Score the methods and name the winner. Returns None with too little data to score."""
    folds = model.folds(data)
    if not folds:
        return None
    holder = live_method or model.default_method
    entries = {method.name: Entry(method.name) for method in model.methods}
    for method in model.methods:
        if need := next(filter(None, (method.needs(fold.train) for fold in folds)), None):
            entries[method.name] = Entry(method.name, "lacks_data", need)

    def play(numbers: Sequence[int]) -> None:
        running = [m for m in model.methods if entries[m.name].outcome == "scored"]
        tasks = [(method, folds[number]) for number in numbers for method in running]
        results: Iterator[tuple[Errors | str, float]] = Parallel(workers, return_as="generator")(
            delayed(_score_fold)(model, method, fold, seed) for method, fold in tasks
        )
        before = numbers[0] * len(running) if numbers else 0
        for done, (result, seconds) in enumerate(results):
            entry = entries[tasks[done][0].name]
            entry.seconds += seconds
            if isinstance(result, str):
                entry.outcome, entry.remark, entry.folds = "failed", result, []
            elif entry.outcome == "scored":
                entry.folds.append(result)
            progress(f"{model.name} contest", before + done + 1, len(folds) * len(running))

    play([0])
    if model.n_samples(data) >= _COSTLY_FROM_SAMPLES:
        _drop_far_behind(list(entries.values()), keep={holder, model.paper_method})
    play(range(1, len(folds)))
    return Contest(list(entries.values()), _winner(list(entries.values()), holder))


def _score_fold(
    model: Model[Data, Query], method: Method[Data, Query], fold: Fold[Data], seed: int
) -> tuple[Errors | str, float]:
    """The held-out errors, or what went wrong, and the processor time taken."""
    started = time.process_time()
    result: Errors | str
    try:
        result = model.errors(method, model.fit(method, fold.train, seed), fold.test)
        if not (np.isfinite(result.loss).all() and np.isfinite(result.in_spreads).all()):
            result = "It gave values that are not finite."
        elif not len(result.loss):
            result = "A fold left nothing to score."
    except Exception as error:  # One broken method must not end the contest.
        result = f"{type(error).__name__}: {error}"
    return result, time.process_time() - started


def _drop_far_behind(entries: list[Entry], keep: set[str]) -> None:
    running = [entry for entry in entries if entry.outcome == "scored"]
    best = min((entry.fold_scores[0] for entry in running), default=0.0)
    for entry in running:
        if (
            entry.method not in keep
            and len(entry.folds[0].loss) >= _TELLING_FOLD
            and entry.fold_scores[0] > _FAR_BEHIND * best
        ):
            entry.outcome = "left_early"
            entry.remark = f"First fold: {entry.fold_scores[0]:.3g}, against the best {best:.3g}."


def _winner(entries: list[Entry], holder: str) -> str:
    """The best of the methods that beat the holder by more than the folds' noise."""
    scored = sorted((e for e in entries if e.outcome == "scored"), key=lambda e: e.score or 0.0)
    held = next((entry for entry in scored if entry.method == holder), None)
    if held is None:
        # A holder that only lacks data in a fold cannot be compared, so it stays.
        failed = any(e.method == holder and e.outcome == "failed" for e in entries)
        return scored[0].method if scored and failed else holder
    for entry in scored[: scored.index(held)]:
        gain = held.fold_scores - entry.fold_scores
        if len(gain) < 2:
            break
        noise = gain.std(ddof=1) / np.sqrt(len(gain))
        if gain.mean() > stdtrit(len(gain) - 1, _CONFIDENCE) * noise:
            return entry.method
    return holder
