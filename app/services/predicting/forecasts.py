"""The route's answers as they are published: rounded, checked, and held against the limits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.ash.index_classes import class_columns
from app.ash.ratios import lignitic_slagging_index
from app.notice_arrays import Warnings, flagged, mapped
from app.notices import Notices, Severity, WordedText
from app.services.lab.analyses import Origin
from app.services.lab.feeds import Feeds
from app.services.lab.timeline import LATEST, as_date
from app.services.limits.limit import Limit
from app.services.limits.subject import FEED_CARRIER
from app.services.limits.verdict import check
from app.services.models.binding import Answer, Binding, Question, Scene, Versions
from app.services.models.values import Values, or_none, rounded
from app.services.predicting.feed_figures import feed_figures, ratios_of, state_of_figure
from app.services.predicting.route import answers, state_of_records
from app.store.forecast import Forecast, Point, Quantity, Verdict
from app.store.prediction_queries import Row
from app.store.view_sql import STALENESS
from app.store.views import PREDICTION_COLUMNS
from app.vocabulary import ACTIVATION_ENERGY, AGE, FEED_UNITS, OCCASIONAL, RATIOS, STATUSES

# The ratios stand beside this quantity, and so does the verdict on one.
_BESIDE_RATIOS = "ft_c"


def forecasts_for(
    binding: Binding,
    scene: Scene,
    materials: Sequence[str],
    versions: Versions,
    limits: Mapping[str, Sequence[Limit]],
) -> list[Forecast]:
    """Predict stored materials with one model, and hold each against its own limits."""
    model = binding.model.name

    def versions_of(name: str) -> Versions:
        return versions if name == model else lambda scope: scene.upstream.get(name)

    # A limit can add a point to a curve, so materials are asked together if theirs add the same.
    groups = defaultdict(list)
    for name in materials:
        own = (limit.subject for limit in limits.get(name, ()))
        groups[frozenset(s for s in own if s.model == model and s.temperature_c)].append(name)
    found = []
    for subjects, names in groups.items():
        question, feeds = (
            Question(scene, versions_of, list(subjects)),
            Feeds.of(scene.analyses, names),
        )
        ends = state_of_records(question, feeds, model).valid_until
        own_limits = [limits.get(name, ()) for name in names]
        for row, forecast in forecasts_of(question, feeds, [model], names, own_limits):
            figures = [each.quantity for each in forecast.verdicts if each.quantity in FEED_UNITS]
            states = (state_of_figure(question, feeds, name) for name in figures)
            end = min([ends[row], *(state.valid_until[row] for state in states)])
            forecast.valid_until = None if end == LATEST else as_date(end)
            found.append(forecast)
    return found


def forecasts_of(
    question: Question,
    feeds: Feeds,
    models: Sequence[str],
    names: Sequence[str],
    limits: Sequence[Sequence[Limit]] | None = None,
) -> Iterator[tuple[int, Forecast]]:
    """Yield each feed's row with its forecasts, under its name and held against its limits."""
    limits = limits or [()] * len(feeds)
    limited = {limit.quantity for own in limits for limit in own if not limit.subject.model}
    figures = (
        feed_figures(question, feeds, sorted(limited - {AGE})) if FEED_CARRIER in models else {}
    )
    origins = feeds.origins()
    ratios = {name: or_none(rounded(each)) for name, each in ratios_of(feeds.streams).items()}
    for model, found in answers(question, feeds, models).items():
        carried = figures if model == FEED_CARRIER else {}
        for answer in [*found, *_only_figures(found, limits, carried)]:
            values = [each.rounded() for each in _with_points(answer.values, question)]
            quantities = [_quantities(each) for each in values]
            lignitic = or_none(rounded(_lignitic_index(feeds.streams.ashes[answer.rows], values)))
            for place, row in enumerate(answer.rows.tolist()):
                origin = answer.origin or origins[row]
                forecast = _forecast(names[row], model, answer, origin)
                forecast.quantities = [each for column in quantities if (each := column[place])]
                if answer.origin is None and answer.version:
                    forecast.ratios = {name: each[row] for name, each in ratios.items()}
                    forecast.ratios["lignitic_slagging_index"] = lignitic[place]
                for limit in limits[row]:
                    own = [each[[place]] for each in values if each.quantity == limit.quantity]
                    if limit.quantity in carried:
                        own = [carried[limit.quantity][[row]].rounded()]
                    if own:
                        _judge(forecast, limit, own[0].at(limit.temperature_c))
                yield row, forecast


def _lignitic_index(ashes: Ashes, values: Sequence[Values]) -> Floats:
    """It stands only beside the melting points, from which it follows."""
    points = {each.quantity: each.value[:, 0] for each in values}
    absent = np.full(len(ashes), np.nan)
    return lignitic_slagging_index(ashes, points.get("it_c", absent), points.get("ht_c", absent))


def _forecast(material: str, model: str, answer: Answer, origin: Origin) -> Forecast:
    sample, sampled_at = origin.sample or None, as_date(origin.sampled_at)
    return Forecast(material, [], answer.version, model, sample, sampled_at, **answer.conditions)


def _only_figures(
    found: list[Answer], limits: Sequence[Sequence[Limit]], figures: Mapping[str, Values]
) -> list[Answer]:
    """A fuel with no ash analysis still has a verdict on its cost or moisture."""
    answered = {row for answer in found for row in answer.rows.tolist()}
    limited = (row for row, own in enumerate(limits) if any(x.quantity in figures for x in own))
    return [Answer(np.array([row for row in limited if row not in answered], np.intp), [])]


def _with_points(values: Iterable[Values], question: Question) -> Iterator[Values]:
    for each in values:
        for quantity, temperature_c in question.subjects:
            each = each.including(temperature_c) if quantity == each.quantity else each
        yield each


def published_warnings(values: Values) -> Warnings:
    """Return the warnings without the notes, unless a note is the reason for a gap."""
    cautions = mapped(values.warning, lambda notices: notices.at_least(Severity.CAUTION))
    return np.where(np.isnan(values.value) & ~flagged(cautions), values.warning, cautions)


def _quantities(values: Values) -> list[Quantity | None]:
    """A number has a finite interval round it, and a gap has a reason."""
    value, low, high = values.value, values.low, values.high
    gap, explained = np.isnan(value), flagged(values.warning)
    sound = np.isfinite(low) & np.isfinite(high) & (low <= value) & (value <= high)
    absent = gap & ~explained & (values.quantity in OCCASIONAL)
    if not np.where(gap, explained | absent, sound).all():
        raise ArithmeticError(f"The model gave {values.quantity} that is not a sound number.")
    numbers = [or_none(np.where(gap, np.nan, each)) for each in (value, low, high)]
    along_c = np.array([None]) if values.temperature_c is None else values.temperature_c
    temperatures = np.broadcast_to(along_c, value.shape).tolist()
    warnings = published_warnings(values)
    notes = values.note.tolist()
    noted = mapped(values.warning, lambda notices: notices.below(Severity.CAUTION))
    for row in np.flatnonzero((flagged(noted) & ~gap).any(axis=1)).tolist():
        notes[row] = f"{notes[row]} {Notices.of(noted[row][~gap[row]])}".strip()
    quantities: list[Quantity | None] = []
    for row, columns in enumerate(zip(temperatures, *numbers, warnings.tolist(), strict=True)):
        points = [Point(*cells) for cells in zip(*columns, strict=True)]
        quantity = Quantity(values.quantity, values.unit, points, notes[row])
        quantities.append(None if absent[row, 0] else quantity)
    return quantities


def _judge(forecast: Forecast, limit: Limit, point: Values) -> None:
    """Record the verdict, and mark the point that it concerns."""
    found = check(limit, point)
    status, notices = str(found.status[0]), found.notices(0)
    value, low, high = (or_none(each[0])[0] for each in (point.value, point.low, point.high))
    margin = or_none(rounded(limit.sign * (limit.bound - found.worst)))[0]
    own = point.warning[0, 0]
    reasons = notices + (own if value is None else own.at_least(Severity.UNRELIABLE))
    low, high = (None, None) if value is None else (low, high)
    forecast.verdicts.append(
        Verdict(
            **vars(limit),
            status=status,
            value=value,
            low=low,
            high=high,
            margin=margin,
            reason=reasons,
        )
    )
    named = {quantity.name: quantity for quantity in forecast.quantities}
    if limit.quantity in RATIOS and _BESIDE_RATIOS in named:
        quantity = named[_BESIDE_RATIOS]
    elif limit.quantity in named:
        quantity = named[limit.quantity]
    elif added := _quantities(point)[0]:
        forecast.quantities.append(quantity := added)
    else:
        return
    along_c = [each.temperature_c for each in quantity.points]
    place = along_c.index(limit.temperature_c) if quantity.is_curve else 0
    marked = quantity.points[place]
    quantity.points[place] = marked._replace(
        warning=notices + marked.warning,
        limit_status=max(status, marked.limit_status or status, key=STATUSES.index),
    )


def forecast_rows(forecast: Forecast, predicted_at: datetime | None) -> list[Row]:
    """Return the forecast as rows of `latest_predictions`."""
    version = forecast.version
    shared = dict.fromkeys(PREDICTION_COLUMNS) | forecast.ratios | class_columns(forecast.ratios)
    shared |= {name: getattr(forecast, name) for name in shared if hasattr(forecast, name)}
    shared |= {
        "method": version and version.fitted.method,
        "model_version": version and version.id,
        "predicted_at": predicted_at,
    }
    distinct = {point.warning for quantity in forecast.quantities for point in quantity.points}
    worded = {
        notices: warning_columns(notices)
        | {"stale": not STALENESS.keys().isdisjoint(notices.codes)}
        for notices in distinct
    }
    return [
        shared
        | point._asdict()
        | {"quantity": quantity.name, "unit": quantity.unit, "note": quantity.note or None}
        | worded[point.warning]
        | (_by_conversion(point) if quantity.name == ACTIVATION_ENERGY else {})
        for quantity in forecast.quantities
        for point in quantity.points
    ]


def _by_conversion(point: Point) -> Row:
    return {"temperature_c": None, "conversion": point.temperature_c}


def warning_columns(notices: Notices) -> Row:
    """Return a row's `warning` and `warning_codes`."""
    if not notices:
        return {"warning": None, "warning_codes": None}
    return {"warning": WordedText.of(notices), "warning_codes": " ".join(notices.codes)}
