"""The trend model, bound to the lab. Each material is a scope."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from app.learning.digest import data_digest
from app.melting.data import Series
from app.melting.trend import MODEL
from app.notice_arrays import filled, joined
from app.notices import Message, Severity
from app.services.lab.analyses import Origin
from app.services.lab.feeds import Feeds
from app.services.lab.snapshot import read_lab
from app.services.models.binding import Answer, Binding, Question, Scene, no_numbers
from app.services.models.values import Values
from app.store.record_kinds import MELTING
from app.store.schema.measurements import OVER_RANGE
from app.store.versions import Version
from app.vocabulary import MELTING_POINTS

_WINDOW = 4
_TOO_SHORT = Message("series_too_short", "{need}")
_BEHIND = Message(
    "forecast_behind",
    'This version forecasts from the readings that it saw, up to sample "{sample}". The lab has'
    " recorded or changed others since.",
    Severity.UNRELIABLE,
)


@dataclass(frozen=True)
class History:
    atmosphere: str
    newest: Origin
    series: Series


def _histories(scene: Scene, only: Collection[str] | None = None) -> dict[str, History]:
    """Atmospheres are never mixed: the plant's is used if it has a series, else the fullest."""
    frame = scene.lab.labelled(MELTING)
    if only is not None:
        frame = frame[frame["material"].isin(only)]
    by_sample = frame.groupby(["sample_id", "atmosphere"], sort=False)
    samples = by_sample.head(1)
    # Of replicates, a mean that takes in a bound is itself a bound.
    points_c = by_sample[list(MELTING_POINTS)].mean().to_numpy()
    over_range = by_sample[list(OVER_RANGE.values())].any().to_numpy()
    origins = samples[["sample", "sampled_at"]].to_numpy()
    keys = pd.DataFrame({name: samples[name].to_numpy() for name in ("material", "atmosphere")})
    best: dict[str, tuple[tuple[bool, bool, int], History]] = {}
    for key, rows in keys.groupby(["material", "atmosphere"]).indices.items():
        material, atmosphere = cast(tuple[str, str], key)
        enough = len(rows) >= _WINDOW
        merit = (enough, enough and atmosphere == scene.atmosphere, len(rows))
        if material not in best or merit > best[material][0]:
            series = Series(points_c[rows], over_range[rows])
            best[material] = merit, History(atmosphere, Origin(*origins[np.max(rows)]), series)
    return {material: history for material, (_, history) in best.items()}


def _datasets(scene: Scene) -> dict[str, Series]:
    histories = _histories(scene).items()
    return {name: h.series for name, h in histories if len(h.series.points_c) >= _WINDOW}


def _seen_by(scene: Scene, version: Version) -> History:
    """A version that is held, or asked again, forecasts from the series that it was fitted to."""
    database = scene.lab.database
    with database.reading() as connection:
        lab = read_lab(database, connection, [MELTING], version.log_position)
    then = replace(scene, lab=lab, atmosphere=version.plant_atmosphere)
    return _histories(then, [version.scope])[version.scope]


def _answer(question: Question, feeds: Feeds) -> list[Answer]:
    answers, row_of = [], {name: row for row, name in enumerate(feeds.materials)}
    for material, history in _histories(question.scene, feeds.materials).items():
        if version := question.versions("trend")(material):
            is_behind = data_digest(history.series) != version.data_digest
            history = _seen_by(question.scene, version) if is_behind else history
            predicted = MODEL.predict(version.fitted, history.series)
            behind = _BEHIND(sample=history.newest.sample)
            values = [
                Values.of(
                    replace(each, warning=joined(each.warning, behind)) if is_behind else each
                )
                for each in predicted
            ]
        else:
            need = MODEL.method(MODEL.default_method).needs(history.series) or "Not fitted yet."
            values = no_numbers("trend", filled(1, _TOO_SHORT(need=need)))
        conditions = {"atmosphere": history.atmosphere}
        answers.append(
            Answer(np.array([row_of[material]]), values, version, conditions, history.newest)
        )
    return answers


BINDING = Binding(MODEL, _datasets, _answer, MELTING, MELTING, contest_in_parallel=False)
