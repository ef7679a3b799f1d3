"""Store TG runs, each under a sample."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from app.digests import sha256_of
from app.intake.names import clean_name
from app.intake.records import Table, TgRun, as_notice
from app.intake.typed import TypedRow, table_of
from app.notices import Message
from app.services.recording.intent import FaultyRowsError, Intent, Receipt
from app.services.recording.tables import Attached, Upload, record_table
from app.services.recording.tg_checks import with_suspicions
from app.store import in_force, log
from app.store.record_kinds import TG
from app.thermal.single_run import nominal_rate_c_min

COPY = Message(
    "copy_of_curve",
    'This very curve is also stored for sample "{sample}". A material counts it only once.',
)


@dataclass(frozen=True)
class Label:
    sample: str
    material: str | None = None
    source: str | None = None
    sampled_at: datetime | None = None
    simulated: bool = False


@dataclass(frozen=True)
class CheckedRuns:
    """Runs as they would be stored at one position in the log."""

    position: int
    table: Table
    rows: list[dict[str, Any]]
    curves: dict[str, Any]


def check_runs(
    connection: Connection, runs: Sequence[tuple[Label, TgRun]], upload: Upload, intent: Intent
) -> CheckedRuns:
    """Hold runs against the stored ones. This is slow, and needs no lock."""
    labels = [_typed(label) for label, _ in runs]
    table = table_of([TypedRow(number, label) for number, label in enumerate(labels, 1)])
    if table.faults:
        raise FaultyRowsError(upload.name, [replace(fault, row=None) for fault in table.faults])
    rows: list[dict[str, Any]] = []
    curves = {}
    named_runs = [
        (run, label["sample"], label.get("material"), label.get("sampled_at"))
        for label, (_, run) in zip(labels, runs, strict=True)
    ]
    checked = with_suspicions(connection, named_runs, replaces=intent.correct)
    for label, run in zip(labels, checked, strict=True):
        curve = {
            "temperature_c": run.ramp.temperature_c.round(4).tolist(),
            "mass_pct": run.ramp.mass_pct.round(4).tolist(),
        }
        digest = sha256_of(json.dumps(curve, allow_nan=False))
        curves[digest] = curve
        named = {"owner": label["sample"], "source": label.get("source"), "curve_sha256": digest}
        rows.append(_columns(run) | named)
    return CheckedRuns(log.position(connection), table, rows, curves)


def record_runs(
    connection: Connection,
    runs: Sequence[tuple[Label, TgRun]],
    upload: Upload,
    intent: Intent,
    picture: Attached | None = None,
    checked: CheckedRuns | None = None,
) -> Receipt:
    """Store runs as one change. `picture` tells of the one that they were read from.

    They are checked now, unless nothing has been recorded since they were `checked`.
    """
    if checked is None or checked.position != log.position(connection):
        checked = check_runs(connection, runs, upload, intent)
    attached = picture or Attached()
    rows: list[dict[str, Any]] = [row | {"image_id": attached.picture} for row in checked.rows]
    attached = replace(attached, runs=rows, curves=checked.curves)
    receipt = record_table(
        connection, checked.table, upload, intent, force=picture is not None, attached=attached
    )
    if receipt.added[TG.name]:
        told = [as_notice(notice) for _, run in runs for notice in run.notices]
        told += [
            COPY(sample=others[1] if others[0] == row["owner"] else others[0])
            for row in rows
            if len(others := in_force.samples_with_curve(connection, row["curve_sha256"])) > 1
        ]
        receipt.notices = list(dict.fromkeys([*told, *receipt.notices]))
    return receipt


def _typed(label: Label) -> dict[str, Any]:
    cleaned = {k: clean_name(v) if isinstance(v, str) else v for k, v in vars(label).items()}
    return {name: value for name, value in cleaned.items() if value or value is False}


def _columns(run: TgRun) -> dict[str, Any]:
    measured_rate = float(run.ramp.heating_rate_c_min)
    return {
        "atmosphere": run.atmosphere,
        "gas": run.gas,
        "heating_rate_c_min": nominal_rate_c_min(measured_rate, run.stated_rate_c_min),
        "measured_rate_c_min": measured_rate,
        "stated_rate_c_min": run.stated_rate_c_min,
        "initial_mass_mg": run.initial_mass_mg,
        "overshoot_c": run.ramp.overshoot_c or None,
        "suspicion": run.suspicion,
    }
