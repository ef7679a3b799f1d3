"""Hold a model's contests. The finishers become versions; the next refit makes one live."""

from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, cpu_count, delayed
from sqlalchemy import Connection

from app.learning.contest import Contest, run_contest
from app.learning.method import Model, Parameters, Progress, no_progress
from app.readable import counted
from app.services.models.registry import binding_of
from app.services.training.scopes import Scope, read_scene, scopes_of
from app.services.training.version_reuse import StoredVersions
from app.settings import Settings
from app.store.contests import record_contest
from app.store.database import Database
from app.store.settings import settings_in_force
from app.store.versions import Version

# Below this, starting other processes takes longer than the contest.
_PARALLEL_FROM_SAMPLES = 60


@dataclass
class Contests:
    held: list[tuple[Scope, Contest]] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)

    def commit(self, connection: Connection) -> str:
        """Store the contests, and return what came of them."""
        for scope, contest in self.held:
            record_contest(
                connection,
                scope.binding.model.name,
                contest,
                scope=scope.name,
                log_position=scope.scene.lab.position,
                data_digest=scope.digest,
                n_samples=scope.n_samples,
                metric=scope.binding.model.metric,
            )
        for version in self.versions:
            version.store(connection)
        if len(self.held) != 1:
            return f"{counted(len(self.held), 'contest')} held" if self.held else "nothing new"
        contest = self.held[0][1]
        scored = sum(entry.outcome == "scored" for entry in contest.entries)
        return f"{contest.winner} won, of {counted(scored, 'method')} scored"


def prepare_contests(
    database: Database,
    model: str,
    settings: Settings,
    which: str,
    progress: Progress = no_progress,
) -> Contests:
    """Hold the contests of `which` scopes: those that have grown, or changed at all, or all."""
    binding = binding_of(model)
    with database.reading() as connection:
        settings = settings_in_force(connection, settings)
        scene = read_scene(database, connection, binding, settings.atmosphere)
        stored = StoredVersions.read(database, connection, model)
    scopes = [s for s in scopes_of(binding, scene).values() if _is_due(s, stored, which)]
    stored.look_up(scopes)
    prepared = Contests()
    for scope in scopes:
        parallel = binding.contest_in_parallel and scope.n_samples >= _PARALLEL_FROM_SAMPLES
        workers = (settings.workers or cpu_count()) if parallel else 1
        # A method that a person holds gains nothing by that.
        holder = stored.winner(scope)
        contest = run_contest(binding.model, scope.data, settings.seed, holder, workers, progress)
        if contest is None:
            continue
        prepared.held.append((scope, contest))
        # Every loser of every night would soon be most of the database.
        routine = which == "changed" and scope.name in stored.contests
        newcomer = {contest.winner} - {holder}
        results = {
            entry.method: (entry.score, entry.interval_scale)
            for entry in contest.entries
            if entry.outcome == "scored" and (not routine or entry.method in newcomer)
        }
        new = [m for m in results if not stored.existing(scope, m, settings.seed, *results[m])]
        fits = Parallel(workers)(
            delayed(_fit)(binding.model, m, scope.data, settings.seed) for m in new
        )
        for method, parameters in zip(new, fits, strict=True):
            if parameters is not None:
                version = scope.version(method, parameters, settings.seed, *results[method])
                prepared.versions.append(version)
            elif method == contest.winner:
                raise ArithmeticError(f"{method} won, but could not be fitted to all the data.")
    return prepared


def _is_due(scope: Scope, stored: StoredVersions, which: str) -> bool:
    last = stored.contests.get(scope.name)
    if which == "grown":
        return stored.wants_contest(scope)
    return which == "all" or last is None or last.contest.data_digest != scope.digest


def _fit(model: Model[Any, Any], method: str, data: Any, seed: int) -> Parameters | None:
    try:
        return model.fit(model.method(method), data, seed)
    except Exception:  # A loser that cannot be fitted just gets no version.
        return None
