"""The `melting` model: IT, ST, HT and FT of an ash, from its oxides."""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import UNMODELLED, Ashes, spread_from_doubt
from app.ash.ignored import ignored_warnings
from app.learning.folds import grouped_folds
from app.learning.intervals import UNSCORED, Z90
from app.learning.method import Errors, Estimate, Fitted, Fold, Method, Model, Parameters, Predicted
from app.melting import coverage
from app.melting.adapted_prior import PRIOR_ALONE, PRIOR_PLUS_LOCAL, CheckedEstimate, prior_methods
from app.melting.data import ESSENTIAL_OXIDES, MeltingData, MeltingQuery, essentials_measured
from app.melting.features import CONSTITUENTS, MAJOR_OXIDES
from app.melting.paper.methods import PAPER_METHODS
from app.melting.physics import for_each_point, held_out_errors, published
from app.notice_arrays import Warnings, filled, flagged, joined, where
from app.notices import NONE, Message, Notices, Severity
from app.vocabulary import ATMOSPHERES

MeltingMethod = Method[MeltingData, MeltingQuery]

# About the standard deviation of a melting point across all kinds of ash.
_UNSCORED_SPREAD_C = 150.0
_FLY_ASH_SPREAD_C = 90.0

_UNLIKE = Message(
    "unfamiliar_ash",
    "This ash is unlike any that the model has learned from. Measure it before relying on this.",
    Severity.EXTRAPOLATION,
)
_FLY_ASH = Message(
    "like_fly_ash",
    "This ash is rich in lime and salts, like incinerator fly ash, and the model has learned from "
    "no such mix. Measure one before relying on this.",
    Severity.EXTRAPOLATION,
)
_OTHER_ATMOSPHERE = Message(
    "unfamiliar_atmosphere",
    "The model has learned from no readings of the lab's in this atmosphere, which can move a "
    "melting point by 100 °C.",
    Severity.EXTRAPOLATION,
)
_POINT_UNREAD = Message(
    "point_unread",
    "The lab has no {point} readings: this follows its other points.",
    Severity.EXTRAPOLATION,
)
_LACKS_OXIDES = Message("lacks_oxides", "No melting points without {oxides} in the analysis.")
_ALL_ZERO = Message("all_oxides_zero", "No melting points: every oxide is zero.")
_SALT = Message(
    "alkali_salt",
    "No melting points: this is nearly all alkali chlorides, sulfates or carbonates, which the"
    " model does not know. Test it, or predict a blend that holds it.",
)


def _fit(method: MeltingMethod, data: MeltingData, seed: int) -> Parameters:
    data = data.usable()
    # Readings that a method ignores must not silence its warnings.
    learned = data[:0] if method.name == PRIOR_ALONE else data
    return method.fit(data, seed) | coverage.record(learned)


def _folds(data: MeltingData) -> list[Fold[MeltingData]]:
    data = data.usable()
    splits = grouped_folds(data.source, data.material, data.sample)
    return [
        Fold(replace(data[train], in_fold=True), data[test])
        for train, test in splits
        if data[test].exact().any()
    ]


def _checked(estimate: Estimate) -> Floats:
    """Return (n, 4): how far the spread follows the errors on the lab's own nearby tests."""
    return estimate.checked if isinstance(estimate, CheckedEstimate) else 0 * estimate.value


def _estimate(
    method: MeltingMethod, parameters: Parameters, query: MeltingQuery
) -> tuple[Estimate, Floats, Warnings]:
    """Return the method's estimate, the spread that the ash itself adds, and (n,) warnings."""

    def altered(ashes: Ashes, rows: Ints) -> Floats:
        return method.predict(
            parameters, replace(query[rows], ashes=ashes, wants_spread=False)
        ).value

    ashes, estimate = query.ashes, method.predict(parameters, query)
    to_lab, to_all = coverage.novelties(parameters, ashes)
    fly_ash = coverage.fly_ash_likeness(ashes) * np.clip(2 * to_lab - 0.5, 0, 1)
    unfamiliar = fly_ash * _FLY_ASH_SPREAD_C
    if not coverage.has_prior(parameters):  # The prior's own spread grows with novelty.
        unfamiliar = np.maximum(unfamiliar, np.clip(to_all - 0.8, 0, 1.5) * _UNSCORED_SPREAD_C)
    # What the lab's nearby tests lacked too, or held too, is already in their errors.
    checked = _checked(estimate).mean(axis=1, keepdims=True)
    doubt_pct = ashes.doubt_pct * (1 - checked * parameters["seen.unmeasured"])
    unmeasured = spread_from_doubt(replace(ashes, doubt_pct=doubt_pct), estimate.value, altered)
    ignored = (1 - checked) * coverage.ignored_std_c(ashes)[:, None]
    added = np.sqrt(unfamiliar[:, None] ** 2 + unmeasured**2 + ignored**2)
    warning = np.where(fly_ash >= 0.5, filled((), _FLY_ASH()), where(to_all > 1, _UNLIKE()))
    return estimate, added, warning


def _errors(method: MeltingMethod, parameters: Parameters, test: MeltingData) -> Errors:
    test = test.usable()
    estimate, added, _ = _estimate(method, parameters, test.query())
    widened = Estimate(estimate.value, np.hypot(estimate.spread, added))
    return held_out_errors(widened, test.points_c, test.over_range)


def _gaps_in_readings(parameters: Parameters, query: MeltingQuery) -> Warnings:
    """Return (n, 4) warnings of a point or an atmosphere that the version has no readings for."""
    readings = parameters["seen.readings"]
    asked = query.atmosphere[:, None] == np.array(ATMOSPHERES)
    # Tests that name no atmosphere are nearly always the standard, reducing ones.
    usual = np.isin(ATMOSPHERES, ("reducing", "unknown"))
    known = readings.sum(axis=1) > 0
    known[usual] = known[usual].any() or coverage.has_prior(parameters)
    unread = (readings.sum(axis=0) == 0) & (not coverage.has_prior(parameters))
    return joined(
        where(asked @ ~known, _OTHER_ATMOSPHERE())[:, None],
        for_each_point(unread, _POINT_UNREAD),
    )


def _lacking(parameters: Parameters, ashes: Ashes) -> Warnings:
    """Return (n,) reasons why an ash gets no prediction."""
    missing = ~essentials_measured(ashes)
    names = np.array(["iron" if oxide == "Fe2O3" else oxide for oxide in ESSENTIAL_OXIDES])
    reasons = where(coverage.is_unmeasured_salt(parameters, ashes), _SALT())
    reasons = np.where(ashes.wt_pct.any(axis=1), reasons, filled((), _ALL_ZERO()))
    for row in np.flatnonzero(missing.any(axis=1)):
        reasons[row] = Notices(_LACKS_OXIDES(oxides=", ".join(names[missing[row]])))
    return reasons


def _predict(fitted: Fitted, query: MeltingQuery) -> list[Predicted]:
    parameters = fitted.parameters
    estimate, added, unfamiliar = _estimate(MODEL.method(fitted.method), parameters, query)
    checked = _checked(estimate)
    scale = checked * Z90 + (1 - checked) * (fitted.interval_scale or Z90)
    unscored = fitted.interval_scale is None and not coverage.has_prior(parameters)
    spread = np.maximum(estimate.spread, _UNSCORED_SPREAD_C) if unscored else estimate.spread
    # Small errors on the lab's own ashes are no reason to narrow the allowance for other ones.
    half_width = np.hypot(scale * spread, np.maximum(scale, Z90) * added)
    of_ash = joined(unfamiliar, ignored_warnings(query.ashes, "melting", UNMODELLED))
    warning = joined(
        of_ash[:, None], _gaps_in_readings(parameters, query), UNSCORED() if unscored else NONE
    )
    lacking = _lacking(parameters, query.ashes)[:, None]
    refused = flagged(lacking)
    value = np.where(refused, np.nan, estimate.value)
    return published(value, half_width, np.where(refused, lacking, warning))


def oxide_importances(fitted: Fitted) -> dict[str, float]:
    """Return shares that total 1: how far the four points move as each oxide varies as it did.

    The ashes are the lab's, or the prior's while the lab's do not vary. Iron counts as Fe2O3.
    """
    typical, deviation = coverage.typical_pct(fitted.parameters)
    steps = np.array([1, -1])[:, None, None] * np.diag(deviation)[: len(MAJOR_OXIDES)]
    pct = np.maximum(typical + steps[:, :, None], 0).reshape(-1, len(CONSTITUENTS))
    ashes = Ashes.from_columns(dict(zip(CONSTITUENTS, pct.T, strict=True)))
    query = MeltingQuery(ashes, np.full(len(ashes), "unknown"), np.full(len(ashes), ""))
    value = MODEL.method(fitted.method).predict(fitted.parameters, query).value
    more, less = value.reshape(2, len(MAJOR_OXIDES), -1)
    effect = np.abs(more - less).mean(axis=1)
    return dict(zip(MAJOR_OXIDES, (effect / max(effect.sum(), 1e-12)).tolist(), strict=True))


MODEL: Model[MeltingData, MeltingQuery] = Model(
    name="melting",
    metric="mae_c",
    methods=(*prior_methods(), *PAPER_METHODS),
    default_method=PRIOR_PLUS_LOCAL,
    paper_method="network_8",
    fit=_fit,
    folds=_folds,
    errors=_errors,
    predict=_predict,
    n_samples=lambda data: len(np.unique(data.usable().sample)),
)
