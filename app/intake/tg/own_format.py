"""A stored TG run as a CSV file that imports again as the very same run."""

import csv
import io
from typing import Any

import numpy as np

from app.errors import RefusedError
from app.intake.formats.spreadsheet_text import as_spreadsheet_text, from_spreadsheet_text
from app.intake.records import TgRun
from app.thermal.data import Ramp
from app.vocabulary import ATMOSPHERES

_MARK = "ashcast TG run"
_COLUMNS = ["temperature_c", "time_s", "mass_pct"]
_NUMBERS = ("measured_rate_c_min", "stated_rate_c_min", "initial_mass_mg")


def write_run_file(run: Any) -> bytes:
    """Write a row of `tg_runs`, with its `sample`."""
    about = [[name, getattr(run, name)] for name in ("sample", "atmosphere", "gas", *_NUMBERS)]
    about += [["overshoot_c", run.overshoot_c]] if run.overshoot_c else []
    first_c, per_s = run.temperature_c[0], run.measured_rate_c_min / 60
    points = [
        [at_c, round((at_c - first_c) / per_s, 3), mass_pct]
        for at_c, mass_pct in zip(run.temperature_c, run.mass_pct, strict=True)
    ]
    text = io.StringIO()
    csv.writer(text).writerows(
        [as_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line]
        for line in ([_MARK], *about, ["suspicion", run.suspicion], _COLUMNS, *points)
    )
    return text.getvalue().encode("utf-8-sig")


def is_run_file(data: bytes) -> bool:
    """Return whether ashcast exported this file."""
    return data[:40].decode("utf-8-sig", "replace").startswith(_MARK)


def read_run_file(name: str, data: bytes) -> tuple[str, TgRun]:
    """Return the sample and its run."""
    try:
        lines = [[*line, ""] for line in csv.reader(io.StringIO(data.decode("utf-8-sig")))]
        start = [line[:3] for line in lines].index(_COLUMNS)
        about = {line[0]: from_spreadsheet_text(line[1]) for line in lines[1:start]}
        temperature_c, _, mass_pct = np.array([line[:3] for line in lines[start + 1 :]], float).T
        rate, stated, mass_mg = (float(about[n]) if about[n] else None for n in _NUMBERS)
        sound = len(mass_pct) > 10 and (np.diff(temperature_c) > 0).all()
        sound &= bool((np.abs(mass_pct) < 1e3).all() and (np.abs(temperature_c) < 5e3).all())
        if not (sound and rate and 1e-3 <= rate <= 1e5 and about["atmosphere"] in ATMOSPHERES):
            raise ValueError
        if not 0 <= (overshoot_c := float(about.get("overshoot_c") or 0)) < 5e3:
            raise ValueError
        ramp = Ramp(temperature_c, mass_pct, rate, overshoot_c)
        gas = about["atmosphere"], about["gas"]
        return about["sample"], TgRun(ramp, stated, *gas, mass_mg, about["suspicion"] or None)
    except (ValueError, LookupError, csv.Error):
        raise RefusedError(
            f"{name}: this exported run has been changed since. Export it again, or delete the"
            " lines above temperature_c and give the sample and atmosphere as options."
        ) from None
