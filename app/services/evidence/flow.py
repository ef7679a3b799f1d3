"""Melting tests that say that a slag no longer flows where it was measured to."""

from collections.abc import Iterator, Sequence

import pandas as pd

from app.notice_arrays import Warnings
from app.notices import Message, Notice, Severity
from app.services.evidence.analyses import ash_distance_pct, conflicts_in
from app.services.models.binding import Scene
from app.store.record_kinds import CRITICAL, MELTING, VISCOSITY, Kind
from app.viscosity.neighbours import REACH_PCT
from app.viscosity.quantities import LEVELS_PA_S
from app.vocabulary import MELTING_POINTS

# More than two labs' fluid temperatures differ by.
_RISE_C = 80.0

UNMELTED_SINCE = Message(
    "unmelted_since_measured",
    'Sample "{sample}" of "{material}" was not fluid up to {unmelted_c:.0f} °C, though an older one'
    " flowed at {flowed_c:.0f} °C. Measure the slag again.",
    Severity.UNRELIABLE,
)


def flow_conflicts(scene: Scene, materials: Sequence[str]) -> Warnings:
    """Return for each material where the fluid temperature has risen far above a measured flow.

    A slag may flow below its cone, so the rise counts from the fluid temperature of that time too.
    """
    return conflicts_in(scene, materials, _conflicts)


def _conflicts(scene: Scene, materials: set[str]) -> Iterator[tuple[str, Notice]]:
    lab = scene.lab
    if lab.readings[VISCOSITY.name].empty and lab.readings[CRITICAL.name].empty:
        return

    def own(kind: Kind) -> pd.DataFrame:
        frame = lab.unacknowledged(kind) if kind is MELTING else lab.labelled(kind)
        in_atmosphere = frame["atmosphere"].isin([scene.atmosphere, "unknown"])
        return frame[frame["material"].isin(materials) & in_atmosphere]

    points, criticals = own(VISCOSITY), own(CRITICAL).rename(columns={"tcv_c": "temperature_c"})
    flows = pd.concat([points[points["viscosity_pa_s"] <= LEVELS_PA_S["t25_c"]], criticals])
    if flows.empty:
        return
    flows = flows.sort_values(["rank", "temperature_c"], ascending=[True, False])
    flows = flows.drop_duplicates("material", keep="last").set_index("material", drop=False)
    tests = own(MELTING)
    tests = tests.assign(least_c=tests[list(MELTING_POINTS)].max(axis=1))
    since = tests["rank"] - flows["rank"].reindex(tests["material"]).to_numpy()
    then_c = tests[since <= 0].groupby("material")["least_c"].last()
    for material, newest in tests[since > 0].groupby("material").last().iterrows():
        flow, name = flows.loc[[material]], str(material)
        flowed_c, unmelted_c = float(flow["temperature_c"].iloc[0]), float(newest["least_c"])
        if unmelted_c > max(flowed_c, then_c.get(name, flowed_c)) + _RISE_C:
            then, now = scene.analyses.when_sampled(flow), scene.analyses.of_materials([name])
            if ash_distance_pct(then, now.ashes)[0] < REACH_PCT:
                temperatures_c = {"unmelted_c": unmelted_c, "flowed_c": flowed_c}
                yield name, UNMELTED_SINCE(material=name, sample=newest["sample"], **temperatures_c)
