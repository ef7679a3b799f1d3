"""Hold TG runs against those that are stored, as one transaction sees them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from app.intake.records import TgRun
from app.services.lab.analyses import Analyses
from app.services.lab.snapshot import Lab, read_lab
from app.services.lab.tg_lots import Conditions, TgLots
from app.services.lab.tg_suspects import Contradicted, RunCheck
from app.services.lab.timeline import as_time
from app.store import in_force, log, lookup, sample_sets
from app.store.record_kinds import ASH, FUEL, TG
from app.thermal.single_run import nominal_rate_c_min


@dataclass(frozen=True)
class _Transaction:
    connection: Connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        yield self.connection


def _materials_with_runs(connection: Connection) -> set[str]:
    return sample_sets.materials_of(connection, sample_sets.with_any(TG), log.position(connection))


def _check(connection: Connection, materials: set[str]) -> tuple[Lab, RunCheck]:
    lab = read_lab(_Transaction(connection), connection, (ASH, FUEL, TG), materials=materials)
    return lab, RunCheck(lab, TgLots(lab, Analyses(lab)))


def with_suspicions(
    connection: Connection,
    runs: Sequence[tuple[TgRun, str, str | None, datetime | None]],
    *,
    replaces: bool,
) -> Iterator[TgRun]:
    """Yield each run, given with its sample, material and date, with any suspicion of it."""
    named = (
        name
        for _, sample, material, _ in runs
        for name in (material, lookup.material_of(connection, sample) or sample)
    )
    lab, check = _check(connection, _materials_with_runs(connection).union(filter(None, named)))
    for run, sample, material, sampled_at in runs:
        stored = lab.samples[lab.samples["sample"] == sample].to_dict("records")
        known: Any = stored[0] if stored else {"material": sample, "known_at": lab.now}
        rate = nominal_rate_c_min(run.ramp.heating_rate_c_min, run.stated_rate_c_min)
        why = run.suspicion or check.of_new(
            run.ramp,
            Conditions(run.atmosphere, run.gas, rate),
            str(material or known["material"]),
            sample,
            as_time(sampled_at) if sampled_at else int(known["known_at"]),
            replaces=replaces,
        )
        yield replace(run, suspicion=str(why) if why else None)


def contradicted_runs(connection: Connection) -> dict[int, Contradicted]:
    """Return by their ids the stored runs that became suspect after their import."""
    blends = _materials_with_runs(connection) & set(in_force.recipes(connection)["blend"])
    _, check = _check(connection, blends)
    return {n: found for blend in sorted(blends) for n, found in check.contradicted(blend).items()}
