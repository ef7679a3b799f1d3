"""Bring one model's versions and predictions up to date. All slow work precedes the commit."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection

from app.errors import OvertakenError, RefusedError
from app.learning.method import Progress, no_progress
from app.readable import counted
from app.services.limits.standing import limits_in_force
from app.services.models.registry import binding_of
from app.services.predicting.forecasts import forecasts_for
from app.services.training.drift import find_drifts
from app.services.training.scopes import read_scene, scopes_of
from app.services.training.selection import Choice, chosen_move, is_news, next_move
from app.services.training.version_reuse import StoredVersions
from app.settings import Settings
from app.store.contest_requests import request_contest
from app.store.database import Database, now
from app.store.drift import Drift, raise_alarms
from app.store.freshness import overtaken
from app.store.in_use import materials_to_predict
from app.store.live_log import Move, generation, is_outdated, move_pointer
from app.store.publishing import Publication, publications, publish
from app.store.settings import settings_in_force
from app.store.versions import Version
from app.vocabulary import MODEL_SPECS

log = logging.getLogger(__name__)


@dataclass
class Refit:
    model: str
    generation: tuple[int, int]
    position: int
    versions: list[Version] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    publications: list[Publication] = field(default_factory=list)
    wants_contest: bool = False
    drifts: list[Drift] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def commit(self, connection: Connection) -> str:
        """Store versions, pointers and predictions together, and return what was done."""
        if generation(connection, self.model) != self.generation:
            raise OvertakenError
        for version in self.versions:
            version.store(connection)
        for move in self.moves:
            move_pointer(connection, self.model, move)
        changed = publish(connection, self.model, self.publications, self.position)
        if self.wants_contest:
            request_contest(
                connection, self.model, "grown", "first use, an upgrade, or much new data"
            )
        raise_alarms(connection, self.model, self.drifts)
        live = [move.version for move in self.moves if move.version]
        done = [
            f"version {live[0].id} ({live[0].fitted.method}) is live" if len(live) == 1 else "",
            f"{len(live)} versions went live" if len(live) > 1 else "",
            f"new predictions for {counted(changed, 'material')}" if changed else "",
        ]
        done += [
            f"{move.scope}{': ' * bool(move.scope)}{move.author.reason}"
            for move in self.moves
            if not move.chosen and (move.is_standing_in or move.held == "version")
        ]
        flagged = [drift.summary for drift in self.drifts]
        return "; ".join(filter(None, [*done, *flagged, *self.remarks])) or "nothing new"


def prepare_refit(
    database: Database,
    model: str,
    settings: Settings,
    choices: Mapping[str, Choice] | None = None,
    progress: Progress = no_progress,
) -> Refit:
    """Fit and predict, storing nothing. `choices` are people's, by scope."""
    binding, choices = binding_of(model), choices or {}
    with database.reading() as connection:
        settings = settings_in_force(connection, settings)
        scene = read_scene(
            database, connection, binding, settings.atmosphere, reference_lab=settings.reference_lab
        )
        stored = StoredVersions.read(database, connection, model)
        limits = {name: list(own.values()) for name, own in limits_in_force(connection).items()}
        since = now(connection) - timedelta(days=settings.in_use_days)
        in_use = materials_to_predict(connection, model, since) | limits.keys()
        outdated = {r.name for r in overtaken(connection, now(connection)) if r.model == model}
        in_use |= outdated
        drifts = find_drifts(connection, model, scene.lab)
    in_use |= {part for blend in scene.lab.blends for part in scene.lab.parts(blend)}
    scopes = scopes_of(binding, scene)
    for name, asked in choices.items():
        if name not in scopes and asked.version_id and not asked.restores_id:
            raise RefusedError(f'The {model} model has no data for "{name}" any more.')
    stored.look_up(scopes.values())
    refit = Refit(model, stored.generation, scene.lab.position, drifts=drifts)
    live: dict[str, Version] = {}
    paper: dict[str, Version] = {}
    names = dict.fromkeys([*scopes, *stored.pointers, *choices])
    for done, name in enumerate(names):
        progress(f"Refitting {model}", done, len(names) + 1)
        scope = scopes.get(name)
        if choice := choices.get(name):
            move = chosen_move(name, scope, stored, choice, settings.seed)
        else:
            move = next_move(name, scope, stored, settings.seed)
        if is_news(move, stored.pointers.get(name)):
            refit.moves.append(move)
        if scope and move.version:
            live[name] = move.version
            refit.wants_contest = refit.wants_contest or stored.wants_contest(scope)

    def offer(
        versions: Mapping[str, Version], materials: list[str], is_live: bool
    ) -> list[Publication]:
        forecasts = forecasts_for(binding, scene, materials, versions.get, limits)
        return publications([f for f in forecasts if is_live or f.version], materials, is_live)

    progress(f"Refitting {model}", len(names), len(names) + 1)
    refit.publications = offer(live, sorted(in_use), True)
    method = binding.model.paper_method
    try:
        # It is only a comparison. In a large lab it would double the history, and tell no more.
        kept = set()
        for name, version in live.items():
            if version.fitted.method != method and not scopes[name].needs(method):
                if last := stored.nearly_up_to_date(scopes[name], method, settings.seed):
                    kept.add(name)
                paper[name] = last or stored.up_to_date(scopes[name], method, settings.seed)
        if compared := outdated if kept and kept == live.keys() else in_use:
            refit.publications += offer(paper, sorted(compared), False)
        refit.versions += paper.values()
    except Exception as error:  # The plant must not lose its predictions to a comparison.
        log.exception("The %s model's paper method failed.", model)
        refit.remarks.append(f"{method} failed: {error}")
    refit.versions += live.values()
    return refit


def refit_now(
    database: Database,
    model: str,
    settings: Settings,
    choices: Mapping[str, Choice] | None = None,
    progress: Progress = no_progress,
) -> str:
    """Refit outside the jobs, for a person who waits for the result."""
    for upstream in MODEL_SPECS[model].uses:
        with database.reading() as connection:
            outdated = is_outdated(connection, upstream)
        if outdated:
            refit_now(database, upstream, settings, progress=progress)
    for _ in range(5):
        refit = prepare_refit(database, model, settings, choices, progress)
        try:
            with database.writing() as connection:
                return refit.commit(connection)
        except OvertakenError:
            continue
    raise RefusedError(f"The {model} model keeps changing. Try again in a moment.")


def check_limits_now(database: Database, models: Sequence[str], settings: Settings) -> None:
    """Publish the verdicts on limits that have just changed, without waiting for the jobs."""
    for model in models:
        try:
            refit_now(database, model, settings.machine_only())
        except Exception:  # The limit is stored and reads as unchecked. The job will report why.
            log.exception("The %s model could not check the new limits.", model)
