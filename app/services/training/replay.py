"""Fit a stored version's method again, to the data that it saw and with its seed."""

from dataclasses import replace

import numpy as np

from app.errors import RefusedError
from app.learning.contest import run_contest
from app.services.models.registry import binding_of
from app.services.training.scopes import Scope, read_scene, scopes_of
from app.store.database import Database
from app.store.sql import Record
from app.store.versions import (
    Version,
    current_refit_of,
    is_current,
    load_version,
    other_revision,
    version_row,
)


def scope_seen_by(database: Database, version: Record | Version) -> Scope:
    """Return the version's scope as it stood at its position in the log."""
    binding, at = binding_of(version.model), version.log_position
    with database.reading() as connection:
        scene = read_scene(database, connection, binding, version.plant_atmosphere, at)
    if scope := scopes_of(binding, scene).get(version.scope):
        return scope
    raise RefusedError(f"The log up to change {at} does not give version {version.id}'s data.")


def refitted(database: Database, number: int) -> Version:
    """Return the version as the installed revision and prior make it, scored on its own data."""
    with database.reading() as connection:
        row = version_row(connection, number)
        first = row.refit_of or number
        if done := number if is_current(row) else current_refit_of(connection, first):
            return load_version(connection, done)
    scope = scope_seen_by(database, row)
    if need := scope.needs(row.method):
        raise RefusedError(f"{row.method} cannot be fitted to version {number}'s data. {need}")
    model = scope.binding.model
    alone = replace(model, methods=[model.method(row.method)])
    contest = run_contest(alone, scope.data, row.seed, row.method)
    scored = [entry for entry in contest.entries if entry.outcome == "scored"] if contest else []
    tested = (scored[0].score, scored[0].interval_scale) if scored else (None, None)
    version = scope.fit(row.method, row.seed, *tested)
    version.refit_of = first
    return version


def evaluable(database: Database, number: int) -> Version:
    """Return the version itself or, if it is of another revision, its refit."""
    with database.reading() as connection:
        if not other_revision(version_row(connection, number)):
            return load_version(connection, number)
    return refitted(database, number)


def store_refit(database: Database, number: int) -> int:
    """Store the version's refit without making it live, and return its number."""
    version = refitted(database, number)
    with database.writing() as connection:
        return version.store(connection)


def verify(database: Database, number: int) -> str:
    """Refit a version, and refuse if its numbers differ."""
    with database.reading() as connection:
        version = load_version(connection, number)
        if not is_current(version_row(connection, number)):
            raise RefusedError(
                f"Version {number} was fitted on a prior that has since been replaced, so it cannot"
                " be refitted alike. It keeps its own prior, and still predicts as it did."
            )
    scope, at = scope_seen_by(database, version), version.log_position
    if scope.digest != version.data_digest:
        raise RefusedError(f"The log up to change {at} does not give version {number}'s data.")
    old = version.fitted.parameters
    again = scope.fit(version.fitted.method, version.seed).fitted.parameters
    if differing := [n for n in sorted({*old, *again}) if not _same(old.get(n), again.get(n))]:
        raise RefusedError(
            f"Version {number} refits to other numbers in {', '.join(differing[:5])}. Other"
            " numerical libraries or another processor fitted it. It still predicts as it did."
        )
    return f"Version {number} refits to the same numbers from change {at} and seed {version.seed}."


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    if one is None or other is None or one.shape != other.shape:
        return False
    if one.dtype.kind == "f":
        return np.allclose(one, other, rtol=1e-6, atol=1e-9, equal_nan=True)
    return np.array_equal(one, other)
