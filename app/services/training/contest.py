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
from app.services.training.version_reuse import Catalogue
from app.settings import Settings
from app.store.database import Database, now
from app.store.schema.versions import contest_entries, contests
from app.store.sql import add
from app.store.versions import Version

# Below this, starting other processes takes longer than the contest.
_PARALLEL_FROM_SAMPLES = 60


@dataclass
class Contests:
    held: list[tuple[Scope, Contest]] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)

    def commit(self, connection: Connection) -> str:
        for scope, contest in self.held:
            _record(connection, scope, contest)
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
    """`which` scopes: those that have grown, those that have changed at all, or all."""
    binding = binding_of(model)
    with database.reading() as connection:
        scene = read_scene(database, connection, binding, settings.atmosphere)
        catalogue = Catalogue.read(database, connection, model)
    scopes = [s for s in scopes_of(binding, scene).values() if _is_due(s, catalogue, which)]
    catalogue.look_up(scopes)
    prepared = Contests()
    for scope in scopes:
        parallel = binding.contest_in_parallel and scope.n_samples >= _PARALLEL_FROM_SAMPLES
        workers = (settings.workers or cpu_count()) if parallel else 1
        holder = _holder(scope, catalogue)
        contest = run_contest(binding.model, scope.data, settings.seed, holder, workers, progress)
        if contest is None:
            continue
        prepared.held.append((scope, contest))
        # Every loser of every night would soon be most of the database.
        routine = which == "changed" and scope.name in catalogue.standings
        newcomer = {contest.winner} - {holder}
        results = {
            entry.method: (entry.score, entry.interval_scale)
            for entry in contest.entries
            if entry.outcome == "scored" and (not routine or entry.method in newcomer)
        }
        new = [m for m in results if not catalogue.existing(scope, m, settings.seed, *results[m])]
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


def _is_due(scope: Scope, catalogue: Catalogue, which: str) -> bool:
    standing = catalogue.standings.get(scope.name)
    if which == "grown":
        return catalogue.wants_contest(scope)
    return which == "all" or standing is None or standing.contest.data_digest != scope.digest


def _holder(scope: Scope, catalogue: Catalogue) -> str | None:
    """The method that a newcomer must beat. One that a person holds gains nothing by that."""
    standing = catalogue.standings.get(scope.name)
    known = {method.name for method in scope.binding.model.methods}
    winner = standing.contest.winner if standing else None
    return winner if winner in known and not scope.needs(str(winner)) else None


def _fit(model: Model[Any, Any], method: str, data: Any, seed: int) -> Parameters | None:
    try:
        return model.fit(model.method(method), data, seed)
    except Exception:  # A loser that cannot be fitted just gets no version.
        return None


def _record(connection: Connection, scope: Scope, contest: Contest) -> None:
    model = scope.binding.model
    contest_id = add(
        connection,
        contests,
        model=model.name,
        scope=scope.name,
        held_at=now(connection),
        log_position=scope.scene.lab.position,
        data_digest=scope.digest,
        n_samples=scope.n_samples,
        metric=model.metric,
        winner=contest.winner,
    )
    entries = [
        {
            "contest_id": contest_id,
            "method": entry.method,
            "outcome": entry.outcome,
            "score": entry.score if entry.outcome == "scored" else None,
            "interval_scale": entry.interval_scale if entry.outcome == "scored" else None,
            "fold_scores": [float(f"{score:.4g}") for score in entry.fold_scores],
            "seconds": entry.seconds,
            "remark": entry.remark or None,
        }
        for entry in contest.entries
    ]
    connection.execute(contest_entries.insert(), entries)
