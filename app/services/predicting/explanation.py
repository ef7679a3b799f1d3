"""Why a material has the melting points that it is served."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.errors import RefusedError
from app.melting.data import MeltingData
from app.melting.explanation import nearest_ashes, oxide_effects
from app.notices import Notices, Severity, WordedText
from app.services.limits.subject import Subject
from app.services.models.binding import WHOLE
from app.services.models.melting import BINDING, melting_query
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.vocabulary import MELTING_POINTS, OXIDES

Row = dict[str, Any]
_NEAREST = 5


@dataclass(frozen=True)
class Explanation:
    """Rows hold °C under the names of the four points."""

    material: str
    model_version: int | None
    atmosphere: str
    reference_lab: str | None
    usual_ash: Row
    contributions: list[Row]
    """For each constituent, the largest effect first: its wt%, the usual ash's, and the effect."""
    readings: Row
    """How far the material's own tests move the model's answer."""
    predicted: Row
    """The sum of those three."""
    warning: str | None
    one_more_pct: list[Row]
    nearest: list[Row]
    """The lab's tests of the most similar ashes. `over_range` names the points that are bounds."""


def explain(predictor: Predictor, material: str) -> Explanation:
    """Explain a stored material's melting points, and refuse one that has none, with the reason."""
    predictor = predictor.about([material])
    feeds, scene = predictor.feeds([material]), predictor.scene
    subjects = [Subject(point) for point in MELTING_POINTS]
    served = read_subjects(predictor.question(subjects=subjects), feeds).values()
    served_c = np.array([each.value[0, 0] for each in served])
    notices = Notices.of(each.warning[0, 0] for each in served)
    version, ash = predictor.live(BINDING.model.name), feeds.streams.ashes
    if version is None or np.isnan(served_c).any():
        raise RefusedError(*notices)
    if lacks := feeds.streams.lacks[0]:
        raise RefusedError(*lacks)
    query = melting_query(scene, ash)
    effects = oxide_effects(version.fitted, query)
    order = np.argsort(-np.abs(effects.contribution_c).mean(axis=1), kind="stable").tolist()
    estimated = np.array(OXIDES)[~ash.measured[0]].tolist()
    warnings = notices.at_least(Severity.CAUTION)
    return Explanation(
        material,
        version.id,
        scene.atmosphere,
        str(query.source[0]) or None,
        _by_point(effects.usual_c),
        [
            {
                "oxide": effects.names[i],
                "wt_pct": round(float(effects.wt_pct[i]), 2),
                "usual_pct": round(float(effects.usual_pct[i]), 2),
                "estimated": effects.names[i] in estimated,
            }
            | _by_point(effects.contribution_c[i])
            for i in order
            if effects.wt_pct[i] or effects.usual_pct[i]
        ],
        _by_point(served_c - effects.usual_c - effects.contribution_c.sum(axis=0)),
        _by_point(served_c),
        WordedText.of(warnings) if warnings else None,
        [{"oxide": effects.names[i]} | _by_point(effects.per_pct_c[i]) for i in order],
        _nearest(
            ash, BINDING.datasets(predictor.scenes.tested(BINDING.trained_on))[WHOLE].usable()
        ),
    )


def _by_point(points_c: Floats) -> Row:
    tenths = (None if np.isnan(each) else round(each, 1) + 0.0 for each in points_c.tolist())
    return dict(zip(MELTING_POINTS, tenths, strict=True))


def _nearest(ash: Ashes, tests: MeltingData) -> list[Row]:
    tests = tests.replicates_merged()
    rows, difference_pct = nearest_ashes(ash, tests.ashes, _NEAREST)
    return [
        {
            name: str(getattr(tests, name)[row]) or None
            for name in ("sample", "material", "source", "atmosphere")
        }
        | {"difference_pct": round(difference, 1)}
        | _by_point(tests.points_c[row])
        | {"over_range": np.array(MELTING_POINTS)[tests.over_range[row]].tolist()}
        for row, difference in zip(rows.tolist(), difference_pct.tolist(), strict=True)
    ]
