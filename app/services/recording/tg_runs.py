"""Store TG runs, each under a sample."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection, select

from app.errors import RefusedError
from app.intake.names import clean_name
from app.intake.records import Table, TgRun, as_notice
from app.intake.typed import TypedRow, table_of
from app.services.recording.accuracy_pairs import pair_with_predictions
from app.services.recording.intent import Intent, Receipt, described
from app.services.recording.reconcile import which_replicate
from app.services.recording.tables import Upload, record_table
from app.store import log
from app.store.record_kinds import TG
from app.store.schema import measurements as m
from app.store.sql import add
from app.thermal.single_run import nominal_rate_c_min


@dataclass(frozen=True)
class Label:
    sample: str
    material: str | None = None
    source: str | None = None
    sampled_at: datetime | None = None
    simulated: bool = False


def record_runs(
    connection: Connection,
    runs: Sequence[tuple[Label, TgRun]],
    upload: Upload,
    intent: Intent,
    image_id: int | None = None,
) -> Receipt:
    """Another file's run of a sample is a replicate. The same file with other numbers conflicts."""
    fresh, superseded = [], []
    notices: list[str] = []
    table = label_table([label for label, _ in runs], upload.name)
    names = dict(
        zip(
            dict.fromkeys(label.sample for label, _ in runs),
            table.groups["samples"]["sample"],
            strict=False,
        )
    )
    for label, run in runs:
        row = _row(run) | {"image_id": image_id}
        replaces = _compare(connection, names[label.sample], row, upload, intent, notices)
        if replaces is not None:
            fresh.append((names[label.sample], row))
            superseded += replaces
            notices += [*run.notices, *_copies(connection, names[label.sample], row)]
            if run.suspicion:
                notices.append(f"Held out of training until confirmed. {run.suspicion}")
    if not fresh:
        table = replace(table, groups=table.groups | {"samples": _existing(connection, table)})
    receipt = record_table(connection, table, upload, intent, force=bool(fresh))
    receipt.columns, receipt.notices = [], list(map(as_notice, dict.fromkeys(notices)))
    receipt.added[TG.name], receipt.known = len(fresh), len(runs) - len(fresh)
    receipt.superseded += len(superseded)
    if fresh and (change_id := receipt.change_id):
        ids = log.known_ids(connection, m.samples, [sample for sample, _ in fresh])
        log.mark(connection, TG, superseded, "retracted_in", change_id)
        for sample, row in fresh:
            add(connection, m.tg_runs, change_id=change_id, sample_id=ids[sample], **row)
        log.note_effects(connection, change_id, [TG])
        pair_with_predictions(connection, change_id, [TG])
    return receipt


def label_table(labels: Sequence[Label], file_name: str) -> Table:
    """Names go through the same checks as those in a table."""
    rows = (
        {name: clean_name(v) if isinstance(v, str) else v for name, v in vars(label).items() if v}
        for label in dict.fromkeys(labels)
    )
    table = table_of([TypedRow(n, {"simulated": False} | row) for n, row in enumerate(rows, 1)])
    if table.faults:
        raise RefusedError(*described([replace(f, row=None) for f in table.faults], file_name))
    return table


def _existing(connection: Connection, table: Table) -> pd.DataFrame:
    """A run that is not stored must not leave an empty sample behind."""
    named = table.groups["samples"]
    query = select(m.samples.c.name).join(m.sample_labels).where(log.in_force(m.sample_labels))
    standing = connection.scalars(query.where(m.samples.c.name.in_(named["sample"].tolist())))
    return named[named["sample"].isin(set(standing))]


def _row(run: TgRun) -> dict[str, object]:
    ramp = run.ramp
    curve = {
        "temperature_c": ramp.temperature_c.round(4).tolist(),
        "mass_pct": ramp.mass_pct.round(4).tolist(),
    }
    return {
        **curve,
        "source": None,
        "curve_sha256": hashlib.sha256(json.dumps(curve, allow_nan=False).encode()).hexdigest(),
        "atmosphere": run.atmosphere,
        "gas": run.gas,
        "heating_rate_c_min": nominal_rate_c_min(ramp.heating_rate_c_min, run.stated_rate_c_min),
        "measured_rate_c_min": float(ramp.heating_rate_c_min),
        "stated_rate_c_min": run.stated_rate_c_min,
        "initial_mass_mg": run.initial_mass_mg,
        "suspicion": run.suspicion,
    }


def _copies(connection: Connection, sample: str, row: dict[str, object]) -> list[str]:
    query = select(m.samples.c.name).join(m.tg_runs).where(log.in_force(m.tg_runs))
    same = (m.tg_runs.c.curve_sha256 == row["curve_sha256"]) & (m.samples.c.name != sample)
    return [
        f'This very curve is also stored for sample "{other}". A material counts it only once.'
        for other in connection.scalars(query.where(same).limit(1))
    ]


def _compare(
    connection: Connection,
    sample: str,
    row: dict[str, object],
    upload: Upload,
    intent: Intent,
    notices: list[str],
) -> list[int] | None:
    """The runs that this one replaces; None if it is not to be stored."""
    runs, first, last = m.tg_runs, m.changes.alias(), m.changes.alias()
    stored = connection.execute(
        select(runs.c.id, runs.c.change_id, first.c.file_name, last.c.action)
        .add_columns(*(runs.c[name] for name in TG.columns))
        .join(m.samples, m.samples.c.id == runs.c.sample_id)
        .join(first, first.c.id == runs.c.change_id)
        .outerjoin(last, last.c.id == runs.c.retracted_in)
        .where(m.samples.c.name == sample)
    ).all()
    same_curve = [old for old in stored if old.curve_sha256 == row["curve_sha256"]]
    if twin := next((old for old in same_curve if old.action is None), None):
        stated = [name for name in TG.conditions if row[name] != "unknown"]
        changed = [name for name in stated if row[name] != getattr(twin, name)]
        if not changed:
            return None
        if intent.correct or all(getattr(twin, name) == "unknown" for name in changed):
            return [twin.id]
        raise RefusedError(
            f'{upload.name}: this run of "{sample}" conflicts with import {twin.change_id}, which'
            f" gave {changed[0]} {getattr(twin, changed[0])}. Use --correct --reason to replace it."
        )
    insisted = intent.correct or intent.replicate
    if not insisted and any(old.action != "undo" for old in same_curve):
        notices.append(
            f'This run of "{sample}" was withdrawn earlier, and stays so.'
            " To bring it back, use --correct --reason."
        )
        return None
    alike = [
        old
        for old in stored
        if old.action is None and all(row[n] in (getattr(old, n), "unknown") for n in TG.conditions)
    ]
    same_file = [old for old in alike if old.file_name == upload.name]
    if intent.correct:
        if len(ids := [old.id for old in same_file or alike]) > 1:
            raise RefusedError(f"{upload.name}: {which_replicate(TG, sample, ids)}")
        return ids
    if same_file and not intent.replicate:
        raise RefusedError(
            f'{upload.name}: the curve conflicts with the one stored for "{sample}" from a file of'
            f" this name (import {same_file[-1].change_id}). Use --correct --reason to replace it,"
            " or --replicate if it is a second run."
        )
    if alike:
        notices.append(f'"{sample}" already has a run under these conditions: this is a replicate.')
    return []
