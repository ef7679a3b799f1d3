"""Bring one model's versions and predictions up to date. All slow work precedes the commit."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection

from app.errors import OvertakenError, RefusedError
from app.learning.method import Progress, no_progress
from app.readable import counted
from app.services.limits.standing import limits_in_force
from app.services.models.forecasts import forecasts_for
from app.services.models.registry import binding_of
from app.services.training.drift import Drift, find_drifts, raise_alarms
from app.services.training.scopes import Scope, read_scene, scopes_of
from app.services.training.version_reuse import Catalogue, generation
from app.settings import Settings
from app.store.contest_requests import request_contest
from app.store.database import Database, now
from app.store.in_use import materials_to_predict
from app.store.log import Author
from app.store.publishing import Publication, publications, publish
from app.store.versions import Version, move_pointer

log = logging.getLogger(__name__)
_SERVICE = "ashcast"


@dataclass(frozen=True)
class Choice:
    """A person's choice for one scope. With neither version nor method, it releases the hold."""

    author: Author
    version_id: int | None = None
    method: str | None = None


@dataclass(frozen=True)
class Move:
    scope: str
    version: Version | None
    held: str | None
    author: Author


@dataclass
class Refit:
    model: str
    generation: tuple[int, int]
    versions: list[Version] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    publications: list[Publication] = field(default_factory=list)
    wants_contest: bool = False
    drifts: list[Drift] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def commit(self, connection: Connection) -> str:
        """Versions, pointers and predictions together. Returns what was done."""
        if generation(connection, self.model) != self.generation:
            raise OvertakenError
        new = [version for version in self.versions if version.id is None]
        for version in new:
            version.store(connection)
        for move in self.moves:
            version_id = move.version.id if move.version else None
            move_pointer(connection, self.model, move.scope, version_id, move.held, move.author)
        changed = publish(connection, self.model, self.publications)
        if self.wants_contest:
            request_contest(connection, self.model, "grown", "first use, or much new data")
        raise_alarms(connection, self.model, self.drifts)
        live = [move.version for move in self.moves if move.version]
        done = [
            f"version {live[0].id} ({live[0].fitted.method}) is live" if len(live) == 1 else "",
            f"{len(live)} versions went live" if len(live) > 1 else "",
            f"new predictions for {counted(changed, 'material')}" if changed else "",
        ]
        flagged = [f'drift in "{drift.material}"' for drift in self.drifts]
        return "; ".join(filter(None, [*done, *flagged, *self.remarks])) or "nothing new"


def prepare_refit(
    database: Database,
    model: str,
    settings: Settings,
    choices: Mapping[str, Choice] | None = None,
    progress: Progress = no_progress,
) -> Refit:
    binding, choices = binding_of(model), choices or {}
    with database.reading() as connection:
        scene = read_scene(database, connection, binding, settings.atmosphere)
        catalogue = Catalogue.read(database, connection, model)
        limits = limits_in_force(connection)
        since = now(connection) - timedelta(days=settings.in_use_days)
        in_use = materials_to_predict(connection, model, since) | limits.keys()
        drifts = find_drifts(connection, model)
    in_use |= {part for blend in scene.lab.blends for part in scene.lab.parts(blend)}
    scopes = scopes_of(binding, scene)
    if gone := choices.keys() - scopes.keys():
        raise RefusedError(f'The {model} model has no data for "{min(gone)}" any more.')
    catalogue.look_up(scopes.values())
    refit = Refit(model, catalogue.generation, drifts=drifts)
    live: dict[str, Version] = {}
    paper: dict[str, Version] = {}
    for done, (name, scope) in enumerate(scopes.items()):
        progress(f"Refitting {model}", done, len(scopes) + 1)
        move = _next_live(scope, catalogue, choices.get(name), settings.seed)
        _add_move(refit, catalogue, move, name in choices)
        if move.version:
            live[name] = move.version
            refit.wants_contest = refit.wants_contest or catalogue.wants_contest(scope)
    for name in catalogue.live.keys() - scopes.keys():
        refit.moves.append(Move(name, None, None, Author(_SERVICE, "no data left")))

    def offer(versions: Callable[[str], Version | None], is_live: bool) -> list[Publication]:
        forecasts = forecasts_for(binding, scene, sorted(in_use), versions, limits)
        return publications([f for f in forecasts if is_live or f.version], sorted(in_use), is_live)

    progress(f"Refitting {model}", len(scopes), len(scopes) + 1)
    refit.publications = offer(live.get, True)
    method = binding.model.paper_method
    try:
        for name, version in live.items():
            if version.fitted.method != method and not scopes[name].needs(method):
                paper[name] = catalogue.up_to_date(scopes[name], method, settings.seed)
        refit.publications += offer(paper.get, False)
        refit.versions += paper.values()
    except Exception as error:  # The plant must not lose its predictions to a comparison.
        log.exception("The %s model's paper method failed.", model)
        refit.remarks.append(f"{method} failed: {error}")
    refit.versions += live.values()
    return refit


def _next_live(scope: Scope, catalogue: Catalogue, choice: Choice | None, seed: int) -> Move:
    model = scope.binding.model
    pointer, before = catalogue.pointers.get(scope.name), catalogue.live.get(scope.name)
    if choice is None and pointer and pointer.held and before:
        author = Author(_SERVICE, "new data for the held method")
        whole = pointer.held == "version"
        hold = Choice(author, before.id if whole else None, None if whole else before.method)
    else:
        hold = choice or Choice(Author(_SERVICE))
    if hold.version_id:
        return Move(scope.name, catalogue.load(hold.version_id), "version", hold.author)
    if hold.method:
        need = scope.needs(hold.method)
        if need and choice:
            raise RefusedError(f"{hold.method} cannot be fitted. {need}")
        if not need:
            version = catalogue.up_to_date(scope, hold.method, seed)
            return Move(scope.name, version, "method", hold.author)
    standing = catalogue.standings.get(scope.name)
    known = {method.name for method in model.methods}
    candidates = (standing.contest.winner if standing else "", model.default_method)
    method = next((m for m in candidates if m in known and not scope.needs(m)), None)
    if method is None:
        return Move(scope.name, None, None, Author(_SERVICE, "too little data"))
    version = catalogue.up_to_date(scope, method, seed)
    refitted = before is not None and before.data_digest != scope.digest
    reason = "new data" if refitted else "contest" if standing else "first fit"
    return Move(scope.name, version, None, choice.author if choice else Author(_SERVICE, reason))


def _add_move(refit: Refit, catalogue: Catalogue, move: Move, chosen: bool) -> None:
    pointer = catalogue.pointers.get(move.scope)
    stands = (pointer.version_id, pointer.held) if pointer else (None, None)
    is_new = move.version is not None and move.version.id is None
    if chosen or is_new or stands != (move.version and move.version.id, move.held):
        refit.moves.append(move)


def refit_now(
    database: Database,
    model: str,
    settings: Settings,
    choices: Mapping[str, Choice] | None = None,
    progress: Progress = no_progress,
) -> str:
    """Outside the jobs, for a person who waits for the result."""
    for _ in range(5):
        refit = prepare_refit(database, model, settings, choices, progress)
        try:
            with database.writing() as connection:
                return refit.commit(connection)
        except OvertakenError:
            continue
    raise RefusedError(f"The {model} model keeps changing. Try again in a moment.")
