"""What an export holds, for `ashcast inspect`."""

from dataclasses import asdict
from math import isnan
from typing import Any

from app.intake.tg.read import ExportedRun, TgOptions, read_tg_runs
from app.intake.worker import within_caps
from app.notices import NONE
from app.thermal.characteristics import DEFINITIONS
from app.thermal.curves import SMOOTHING_WINDOW_C
from app.thermal.single_run import moisture_pct, run_burning, run_curves, stages
from app.thermal.warnings import CUT_SHORT, UNFINISHED, no_oxygen


def inspect_export(name: str, data: bytes, **options: Any) -> list[dict[str, Any]]:
    """Describe each run as JSON values. `reason` says why characteristic values are null."""
    given = TgOptions(**options)
    runs = within_caps(name, [data, *(given.blank or ())[1:]], read_tg_runs, name, data, given)
    return [{"file": name, **({"run": r.name} if r.name else {}), **_described(r)} for r in runs]


def _described(exported: ExportedRun) -> dict[str, Any]:
    run, signals = exported.run, exported.signals
    burning = run_burning(run.ramp)
    reason = exported.unusable or str(burning.reasons()[0]) or None
    values = burning.readings()
    values["mean_rate_pct_min"] = burning.mean_rate_pct_min(values["burnout_c"])
    found = {key: None if reason or isnan(v[0]) else float(v[0]) for key, v in values.items()}
    cautions = NONE if reason else no_oxygen(run.atmosphere)
    if not reason and burning.cut_short[0]:
        reason = str(CUT_SHORT(last_c=burning.grid_c[-1]))
    elif not reason and burning.unfinished[0]:
        cautions += UNFINISHED(last_c=burning.grid_c[-1])
    return {
        "first_temperature_c": float(signals.temperature_c[0]),
        "last_temperature_c": float(signals.temperature_c[-1]),
        "initial_mass_mg": signals.initial_mass_mg,
        "final_mass_pct": signals.final_mass_pct,
        "heating_rate_c_min": run.ramp.heating_rate_c_min,
        "stated_rate_c_min": run.stated_rate_c_min,
        "atmosphere": run.atmosphere,
        "gas": run.gas,
        "moisture_pct": moisture_pct(run.ramp),
        **found,
        "reason": reason,
        "combustion_index_definition": DEFINITIONS["combustion_index"],
        "smoothing_window_c": SMOOTHING_WINDOW_C,
        "stages": [] if exported.unusable else [*map(asdict, stages(run_curves(run.ramp)))],
        "notices": [*map(str, [*run.notices, *signals.suspicions, *cautions])],
    }
