"""Notice when a material's measurements have moved away from its predictions or its own past."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.learning.cusum import against_own_past, first_shift
from app.learning.intervals import Z90
from app.services.evidence.lab_offsets import confirmed_offsets
from app.services.lab.snapshot import Lab
from app.services.training.lab_switch import LEAST_SPREAD_C, find_departures, find_lab_switches
from app.store.drift import Drift, checks_since_alarms, source_offsets_c
from app.store.record_kinds import MELTING
from app.vocabulary import MELTING_POINTS

_LEAST_SAMPLES = 3
_NEW_LAB_SAMPLES = 8


def find_drifts(connection: Connection, model: str, lab: Lab) -> list[Drift]:
    """Return the labs that read otherwise, then the materials that drift for any other cause."""
    offsets_c = source_offsets_c(connection)
    drifts = find_lab_switches(lab, offsets_c) if model == "melting" else []
    offsets_c |= {str(drift.source): drift.offset_c or 0.0 for drift in drifts}
    confirmed_c = _confirmed_c(lab, offsets_c) if model == "melting" else {}
    # An alarm may have rested on one material, before the others were tested.
    offsets_c |= {source: confirmed_c[source] for source in offsets_c.keys() & confirmed_c.keys()}
    checks = checks_since_alarms(connection, model).fillna({"measured_source": ""})
    samples = checks.groupby("material")["measured_sample"].nunique()
    watched = checks[checks["material"].map(samples) >= _LEAST_SAMPLES]
    found = {
        # A blend's level moves with its recipe, which is no drift.
        name: _drift_in(str(name), own, offsets_c, model == "melting" and name not in lab.blends)
        for name, own in watched.groupby("material")
    }
    for handover, finding in find_departures(lab, confirmed_c) if len(confirmed_c) > 1 else ():
        # With fewer checks, an alarm has been raised since the handover.
        if samples.get(name := handover.material, 0) >= handover.since:
            last_check = checks["check_id"][checks["material"] == name].max()
            found[name] = Drift(finding, name, int(last_check))
    return [*drifts, *filter(None, found.values())]


def _confirmed_c(lab: Lab, alarmed: Collection[str]) -> dict[str, float]:
    """Return the offsets that several comparisons show, from the main lab that raised no alarm."""
    tests = lab.labelled(MELTING)
    main = next(iter(tests["source"][~tests["source"].isin(list(alarmed))].mode()), "")
    return {
        source: float(np.nanmean(offset.likely))
        for source, offset in confirmed_offsets(lab, tests, main).items()
        if not np.isnan(offset.likely).all()
    }


def _drift_in(
    material: str, checks: pd.DataFrame, offsets_c: Mapping[str, float], watch_level: bool
) -> Drift | None:
    """The service adapts within a few samples, so a shift can hide from its errors alone."""
    error = _unexplained_errors(checks, offsets_c)
    reach = np.where(error > 0, checks["high"] - checks["value"], checks["value"] - checks["low"])
    by_sample = checks.assign(score=error / np.maximum(reach / Z90, 1e-300)).groupby(
        "measured_sample", sort=False
    )
    watched = {"their predictions": by_sample["score"].mean().to_numpy()}
    last_checks, sources = by_sample["check_id"].max(), by_sample["measured_source"].last()
    if watch_level:
        readings = checks.groupby(["measured_sample", "quantity"])["measured"].mean().unstack()
        shifted_c = sources.map(lambda source: offsets_c.get(source, 0.0)).to_numpy(float)
        watched["this material's earlier ones"] = against_own_past(
            readings.loc[last_checks.index].to_numpy() - shifted_c[:, None], LEAST_SPREAD_C
        )
    shifts = [(*shift, what) for what, scores in watched.items() if (shift := first_shift(scores))]
    if not shifts:
        return None
    index, sign, what = min(shifts)
    finding = (
        f'Measurements up to sample "{last_checks.index[index]}" have run'
        f" {'above' if sign > 0 else 'below'} {what}."
    )
    source, seen = sources.iloc[index], sources.iloc[: index + 1]
    if source and source not in offsets_c and (seen == source).sum() < min(_NEW_LAB_SAMPLES, index):
        finding += f' "{source}" has only just begun to test it, so the cause may be the lab.'
    return Drift(finding, material, int(last_checks.iloc[: index + 1].max()))


def _unexplained_errors(checks: pd.DataFrame, offsets_c: Mapping[str, float]) -> pd.Series:
    """Predictions may be on the scale of either lab of a switch, or anywhere between."""
    error, sources = checks["measured"] - checks["value"], checks["measured_source"]
    is_point = checks["quantity"].str.removeprefix("next_").isin(MELTING_POINTS)
    own_c = sources.map(lambda source: offsets_c.get(source, 0.0)).astype(float)
    scales_c = [0.0, *own_c.unique()]
    return error - error.clip(own_c - max(scales_c), own_c - min(scales_c)) * is_point
