"""One material's activation energies, and its burning at a chosen rate or temperature."""

from dataclasses import dataclass, replace

import numpy as np

from app.errors import RefusedError
from app.kinetics.arrhenius import LEAST_RATES
from app.notices import Message, Notices, Severity
from app.services.lab.tg_lots import Conditions, one_for_each_gas
from app.services.lab.timeline import as_date
from app.services.models.binding import Answer
from app.services.models.dtg import analysis_of, left_out_of
from app.services.models.values import or_none, rounded
from app.services.planning.tg_conditions import checked_rate, is_in
from app.services.predicting.forecasts import forecast_rows, forecasts_of, warning_columns
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import answers, state_of_records
from app.store.prediction_queries import Row
from app.thermal.data import Ramp
from app.thermal.kinetic_analysis import KineticAnalysis
from app.thermal.warnings import series_warnings
from app.vocabulary import ACTIVATION_ENERGY

COLUMNS = (
    "material", "atmosphere", "gas", "quantity", "method", "conversion", "stage", "temperature_c",
    "heating_rate_c_min", "value", "low", "high", "unit", "r_squared", "warning", "warning_codes",
)  # fmt: skip

_NO_RUNS = Message(
    "no_tg_runs",
    '"{material}" has no TG run{in_gas} that shows burning. Import runs at three or more heating '
    "rates, of it or of each of its components.",
)
_OF_PREDICTED = Message(
    "kinetics_of_predicted_curves",
    "This is of the blend's predicted curves, and the interval allows for how its fuels may "
    "interact. Run the blend itself at three rates.",
    Severity.EXTRAPOLATION,
)


@dataclass(frozen=True)
class Kinetics:
    """Of one material in one gas."""

    gas: Conditions
    analysis: KineticAnalysis
    warnings: Notices
    samples: list[str]
    """Those whose runs are analysed; none if the curves are predicted."""

    @property
    def is_measured(self) -> bool:
        """Return whether the material's own runs are analysed."""
        return bool(self.samples)

    def energy_rows(self) -> list[Row]:
        """Return rows of `COLUMNS`, with every method's activation energies."""
        shared = {"quantity": ACTIVATION_ENERGY, "unit": "kJ/mol"}
        return [self._row(shared | vars(e), e.kj_mol) for e in self.analysis.energies()]

    def held_rows(self, temperature_c: float) -> list[Row]:
        """Return rows of `COLUMNS`, with the times to burn out at a constant temperature."""
        checked_temperature(temperature_c)
        shared = {"quantity": "time_min", "unit": "min", "temperature_c": temperature_c}
        shared["method"] = "advanced_vyazovkin"
        return [
            self._row(shared | vars(t), t.minutes) for t in self.analysis.held_at(temperature_c)
        ]

    def _row(self, found: Row, value: float) -> Row:
        known = found | {"value": value, "material": self.analysis.material}
        known |= {"atmosphere": self.gas.atmosphere, "gas": self.gas.gas}
        known |= warning_columns(self.warnings + found["warning"])
        cells = ((name, known.get(name)) for name in COLUMNS)
        return {
            name: or_none(rounded(np.array([cell])))[0] if isinstance(cell, float) else cell
            for name, cell in cells
        }


def checked_temperature(temperature_c: float | None) -> float | None:
    """Return a temperature that was asked for, and refuse one that no furnace has."""
    if temperature_c is None or 0 < temperature_c < 3000:
        return temperature_c
    raise RefusedError("Give a temperature of 0 to 3000 °C.")


def gases_of(predictor: Predictor, material: str, gas: str | None = None) -> list[Conditions]:
    """Return conditions for each gas in which a material, or each of its fuels, was run."""
    predictor.feeds([material])
    scene = predictor.scene
    known = {*scene.runs.conditions(material), *_scopes(predictor, material)}
    return [each for each in one_for_each_gas(known) if is_in(gas, each)]


def _scopes(predictor: Predictor, material: str) -> list[Conditions]:
    return predictor.scene.tg_scopes.conditions(predictor.scene.runs.fuels([material]))


def kinetics_of(predictor: Predictor, material: str, gas: str | None = None) -> list[Kinetics]:
    """Return a material's kinetics in each gas, and refuse a material that has none."""
    found = [_in_gas(predictor, material, each) for each in gases_of(predictor, material, gas)]
    if not any(found):
        raise RefusedError(_NO_RUNS(material=material, in_gas=f" in {gas}" if gas else ""))
    return [each for each in found if each]


def _in_gas(predictor: Predictor, material: str, gas: Conditions) -> Kinetics | None:
    """A blend with too few rates goes by its predicted curves, if its fuels have enough."""
    scene, feeds = predictor.scene, predictor.feeds([material])
    question = predictor.question()
    (warnings,) = state_of_records(question, feeds, "dtg").warnings
    has_runs = gas.in_same_gas(scene.runs.conditions(material))
    own = analysis_of(scene, material, gas) if has_runs else None
    scopes, fuels = gas.in_same_gas(_scopes(predictor, material)), scene.runs.fuels([material])
    if material in scene.lab.blends and scopes and (own is None or own.lacking):
        studies = [analysis_of(scene, fuel, gas) for fuel in fuels]
        rates = [study.rates_c_min if study else [] for study in studies]
        rates_c_min = min(rates, key=len)
        if own is None or len(rates_c_min) >= LEAST_RATES:
            asked = (replace(question, runs=gas.at(rate)) for rate in rates_c_min)
            told = [a for each in asked for a in answers(each, feeds, ["dtg"])["dtg"]]
            if predicted := _of_predicted(material, gas, told):
                doubts = (series_warnings(s.series, s.material) for s in studies if s)
                warnings += Notices.of([_OF_PREDICTED(), *doubts])
                return Kinetics(gas, predicted, warnings, [])
    if own is None:
        return None
    study = scene.runs.rate_study(material, gas)
    return Kinetics(gas, own, warnings + left_out_of(study), study.samples)


def _of_predicted(material: str, gas: Conditions, told: list[Answer]) -> KineticAnalysis | None:
    """The analysis of predicted curves, which knows how far off they may lie."""
    runs, doubts_c = [], []
    for answer in told:
        by_name = {values.quantity: values for values in answer.values}
        tg, burnout = by_name.get("tg_pct"), by_name.get("burnout_c")
        if tg and burnout and np.isfinite(tg.value).all():
            rate = answer.conditions["heating_rate_c_min"]
            runs.append(Ramp(np.asarray(tg.temperature_c), tg.value[0], rate))
            # Burnout never jumps to another stage, and its interval is twice that of a shift.
            doubts_c.append(np.nan_to_num(burnout.high - burnout.low).max() / 4)
    analysis = KineticAnalysis.of(material, tuple(runs), gas.atmosphere)
    return analysis and replace(analysis, doubt_c=float(np.mean(doubts_c)))


def rows_at_rate(
    predictor: Predictor, material: str, heating_rate_c_min: float, gas: str | None = None
) -> list[Row]:
    """Return the dtg model's rows of `latest_predictions` at any heating rate."""
    checked_rate(heating_rate_c_min)
    if not (gases := gases_of(predictor, material, gas)):
        raise RefusedError(_NO_RUNS(material=material, in_gas=f" in {gas}" if gas else ""))
    feeds, now = predictor.feeds([material]), as_date(predictor.lab.now)
    questions = (predictor.question(runs=each.at(heating_rate_c_min)) for each in gases)
    found = (
        f for question in questions for f in forecasts_of(question, feeds, ["dtg"], [material])
    )
    return [row for _, forecast in found for row in forecast_rows(forecast, now)]
