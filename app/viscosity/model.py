"""The viscosity model, as the service sees it."""

from dataclasses import replace

import numpy as np

from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS
from app.learning.folds import grouped_folds
from app.learning.intervals import UNSCORED, Z90
from app.learning.method import PRIOR_PREFIX, Errors, Fitted, Fold, Model, Parameters, Predicted
from app.notices import NONE, Notices
from app.viscosity import coverage, curves, solids
from app.viscosity.adapted_prior import PRIOR_METHODS
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.fitting import fit
from app.viscosity.inputs import comparable_pct
from app.viscosity.measured_solids import solidify
from app.viscosity.paper.direct import DIRECT_METHODS
from app.viscosity.paper.indirect import INDIRECT_METHODS
from app.viscosity.quantities import publish
from app.viscosity.urbain import URBAIN

TEMPERATURES_C = np.arange(1100.0, 1701.0, 50.0)

_UNSCORED_SCALE = 1.5 * Z90


def _counting_usable(method: ViscosityMethod) -> ViscosityMethod:
    """Slags that lack a main oxide do not count towards what a method needs."""
    return replace(method, needs=lambda data: method.needs(curves.curve_readings(data)))


def _folds(data: ViscosityData) -> list[Fold[ViscosityData]]:
    data = replace(curves.curve_readings(data), for_scoring=True)
    splits = grouped_folds(data.source, data.material, data.sample)
    return [Fold(data[train], data[test]) for train, test in splits]


def _errors(method: ViscosityMethod, parameters: Parameters, test: ViscosityData) -> Errors:
    """A held-out slag counts as never measured, even if a twin of it was."""
    test = curves.liquid_readings(test)
    estimate = curves.at_points(method, parameters, test, remembering=False)
    loss = np.abs(estimate.value - np.log10(test.viscosity_pa_s))
    return Errors(loss, loss / estimate.spread)


def _predict(fitted: Fitted, query: ViscosityQuery) -> list[Predicted]:
    parameters, scale, remark = fitted.parameters, fitted.interval_scale, NONE
    if scale is None and (shipped := parameters.get(f"{PRIOR_PREFIX}interval_scale")) is not None:
        scale = float(shipped)
    if scale is None:
        scale, remark = _UNSCORED_SCALE, Notices(UNSCORED())
    near = curves.nearest_runs(parameters, query)
    liquid = curves.liquid_curves(MODEL.method(fitted.method), parameters, query, near, scale / Z90)
    cooling = solids.cooled(parameters, query)
    slag = solidify(parameters, query, liquid.value, cooling, near)
    return publish(parameters, query, liquid, cooling, slag, remark)


def oxide_importances(fitted: Fitted) -> dict[str, float]:
    """Return shares that total 1: how far the liquid at 1400 °C moves as each oxide varies.

    The slags are the lab's, or the prior's while the lab's do not vary. Iron counts as Fe2O3.
    """
    varied = [pct for pct in coverage.summaries(fitted.parameters, "pct") if pct[3].any()]
    usual = comparable_pct(Ashes.of({}))[0], np.ones(len(COMPONENTS))
    mean, deviation = varied[0][2:] if varied else usual
    steps = np.diag(deviation * (np.array(COMPONENTS) != "FeO"))
    altered = np.maximum(np.concatenate([mean + steps, mean - steps]), 0)
    ashes = Ashes.from_columns(dict(zip(COMPONENTS, altered.T, strict=True)) | {"SO3": 0})
    unnamed, missing = np.full(len(ashes), ""), np.full(len(ashes), np.nan)
    atmosphere = np.full(len(ashes), "unknown")
    query = ViscosityQuery(ashes, TEMPERATURES_C, missing, atmosphere, unnamed, missing, missing)
    values = curves.at_anchor(MODEL.method(fitted.method), fitted.parameters, query)
    effect = np.abs(np.subtract(*values.reshape(2, -1)))
    shares = dict(zip(COMPONENTS, (effect / max(effect.sum(), 1e-12)).tolist(), strict=True))
    return {oxide: share for oxide, share in shares.items() if oxide != "FeO"}


MODEL: Model[ViscosityData, ViscosityQuery] = Model(
    name="viscosity",
    metric="mae_log10_pa_s",
    methods=[
        _counting_usable(method)
        for method in (*PRIOR_METHODS, *DIRECT_METHODS, *INDIRECT_METHODS, URBAIN)
    ],
    default_method="adapted_prior",
    paper_method="category_networks",
    fit=fit,
    folds=_folds,
    errors=_errors,
    predict=_predict,
    n_samples=lambda data: len(np.unique(curves.usable(data).sample)),
)
