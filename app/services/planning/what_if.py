"""Predictions for recipes that are only being tried."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.arrays import Floats
from app.errors import RefusedError
from app.notice_arrays import mapped
from app.services.lab.recipes import Recipe
from app.services.lab.tg_lots import Conditions
from app.services.lab.timeline import as_date
from app.services.models.ash_based import analysis_warnings
from app.services.models.binding import rounded
from app.services.models.forecasts import forecasts_for, lab_warning
from app.services.models.registry import binding_of
from app.services.planning.request import ANY_RUNS, COST, RunChoice, Subject, check_mix
from app.services.planning.tg_conditions import fullest_conditions
from app.services.planning.trial_blends import TRIAL, Mixer, check_materials
from app.services.predicting.from_table import forecast_rows
from app.services.predicting.predictor import Predictor
from app.store.prediction_queries import Row
from app.viscosity.model import TEMPERATURES_C
from app.vocabulary import CURVES, RATIOS, UNITS

SWEEP_COLUMNS = (
    "material", "share_pct", "quantity", "temperature_c", "value", "low", "high", "unit", "model",
    "atmosphere", "gas", "heating_rate_c_min", "warning",
)  # fmt: skip
_TOTAL_TOLERANCE_PCT = 0.5
_FINEST_STEP_PCT = 0.1
_joined = np.frompyfunc(lambda a, b: f"{a} {b}".strip(), 2, 1)


def checked_shares(shares_pct: Mapping[str, float], basis: str) -> dict[str, float]:
    """The materials that take part, with their shares."""
    check_mix(list(shares_pct), basis)
    for name, share in shares_pct.items():
        if not 0 <= share <= 100:
            raise RefusedError(f'"{name}" has a share of {share:g}%. Give one from 0 to 100.')
    if abs((total := sum(shares_pct.values())) - 100) > _TOTAL_TOLERANCE_PCT:
        raise RefusedError(f"The shares total {total:g}%. Make them total 100.")
    return {name: float(share) for name, share in shares_pct.items() if share > 0}


def what_if(
    predictor: Predictor,
    shares_pct: Mapping[str, float],
    basis: str = "fuel",
    *,
    name: str = "what-if",
    temperatures_c: Sequence[float] = (),
) -> list[Row]:
    """Rows as in `latest_predictions`, with viscosity also at any further `temperatures_c`."""
    check_materials(predictor.lab, list(shares_pct))
    used = checked_shares(shares_pct, basis)
    shares = np.array(list(used.values()))
    scene = predictor.scene.trying(Recipe(TRIAL, basis, tuple(used), shares / shares.sum()))
    along_c = np.union1d(TEMPERATURES_C, temperatures_c)
    scene = scene.asking(scene.atmosphere, {TRIAL: (along_c, np.nan)})
    rows = []
    for model in predictor.models:
        versions = predictor.versions(model, scene)
        for forecast in forecasts_for(binding_of(model), scene, [TRIAL], versions, {}):
            forecast.material = name
            rows += forecast_rows(forecast, as_date(predictor.lab.now))
    return rows


def sweep(
    predictor: Predictor,
    first: str,
    second: str,
    basis: str = "fuel",
    *,
    step_pct: float = 5.0,
    span_pct: tuple[float, float] = (0.0, 100.0),
    subjects: Sequence[Subject] = (),
    runs: RunChoice = ANY_RUNS,
) -> list[Row]:
    """Rows of `SWEEP_COLUMNS`, quantity by quantity, against the second material's share.

    Without `subjects`: every single value, and those ratios and the cost that the lab has the
    figures for. Burning comes once for each set of run conditions.
    """
    if not _FINEST_STEP_PCT <= step_pct <= 100:
        raise RefusedError(f"Give a step of {_FINEST_STEP_PCT:g} to 100 percentage points.")
    low_pct, high_pct = span_pct
    share_pct = np.unique(np.append(np.arange(low_pct, high_pct, step_pct), high_pct).round(6))
    mixer = Mixer(predictor, (first, second), basis)
    wanted = list(dict.fromkeys(subjects)) or _single_values()
    rows = _sweep_rows(mixer, share_pct, [s for s in wanted if s.model != "dtg"])
    if burning := [subject for subject in wanted if subject.model == "dtg"]:
        found = fullest_conditions(predictor.scene, mixer.materials, runs)
        unknown: list[Conditions | None] = [None] if subjects else []
        for conditions in found or unknown:
            rows += _sweep_rows(
                Mixer(predictor, mixer.materials, basis, conditions), share_pct, burning
            )
    known = {row["quantity"] for row in rows if row["value"] is not None}
    return [row for row in rows if subjects or row["model"] or row["quantity"] in known]


def _single_values() -> list[Subject]:
    predicted = [q for model in Predictor.models for q in UNITS[model] if q not in CURVES]
    return [Subject(quantity) for quantity in (*predicted, *RATIOS, COST)]


def _sweep_rows(mixer: Mixer, share_pct: Floats, subjects: list[Subject]) -> list[Row]:
    shares = np.column_stack([100 - share_pct, share_pct]) / 100
    lab = mixer.scene.lab
    of_lab = [
        lab_warning(lab, [part for name in names for part in lab.parts(name)])
        for names in (mixer.materials, mixer.materials[:1], mixer.materials[1:])
    ]
    general = np.array(of_lab, dtype=object)[(share_pct == 0) + 2 * (share_pct == 100)]
    of_ash = mapped(analysis_warnings(mixer.streams(shares).ashes), str)
    rows = []
    for subject, reading in mixer.read(shares, subjects).items():
        shared = dict.fromkeys(SWEEP_COLUMNS) | subject._asdict()
        shared |= {"material": mixer.materials[1], "unit": subject.unit, "model": subject.model}
        warning = reading.warning
        if subject.model in ("melting", "viscosity"):
            shared["atmosphere"] = mixer.scene.atmosphere
            warning = _joined(np.where(np.isnan(reading.value), "", of_ash), warning)
        elif subject.model and mixer.conditions:
            shared |= mixer.conditions._asdict()
        numbers = (plain(a, subject.unit) for a in (reading.value, reading.low, reading.high))
        rows += [
            shared
            | {"share_pct": at, "value": value, "low": low, "high": high, "warning": text or None}
            for at, value, low, high, text in zip(
                share_pct.tolist(), *numbers, _joined(general, warning), strict=True
            )
        ]
    return rows


def plain(values: Floats, unit: str = "") -> list[float | None]:
    """Rounded as published, with None for no number."""
    return [v if np.isfinite(v) else None for v in rounded(values, unit).tolist()]
