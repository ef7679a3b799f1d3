"""The figures that follow from a feed's analyses with no model: ratios, oxides, fuel and cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from app.arrays import Floats
from app.ash.blending import Streams
from app.ash.ratios import measured_ratios
from app.learning.intervals import Z90
from app.notice_arrays import Warnings, filled, flagged, joined, where
from app.notices import Message, Notices
from app.services.evidence.analyses import analysis_conflicts
from app.services.evidence.figures import DRY_IN_RATIOS, figure_of, figure_offsets, with_readings
from app.services.evidence.records import RecordState, record_state
from app.services.lab.feeds import Feeds
from app.services.models.binding import Question
from app.services.models.values import Values
from app.store.record_kinds import ASH, FUEL
from app.vocabulary import (
    COST,
    COST_PER_GJ,
    FEED_UNITS,
    LIMITED_OXIDES,
    OPTIONAL_IN_ASH,
    OXIDES,
    RATIOS,
)

NO_RATIO = Message(
    "ratio_lacks_figure",
    "There is no {ratio} for this feed. It needs {needs}.",
)
_RATIO_NEEDS = {
    "slagging_index": "sulfur_pct, and a coal ash with more iron than lime and magnesia",
    "fouling_index": "the main oxides, Na2O and K2O",
    "alkali_index": "K2O, Na2O, ash_pct and hhv_mj_kg",
    "bed_agglomeration_index": "iron, and an ash with 2% or more of K2O and Na2O",
    "sulfur_chlorine_ratio": "sulfur_pct and chlorine_pct",
}
NOT_ANALYSED = Message("column_unmeasured", "Not every analysis behind it gives {column}.")
NO_FIGURE = Message("figure_unmeasured", 'Enter the {figure} of "{material}".')
NO_MASS = Message(
    "mass_unknown",
    "Enter each material's ash content and moisture, to turn the shares into mass as fed.",
)
NO_HEAT = Message("no_heat", "It gives no net heat, so a gigajoule has no cost.")

# The measured columns that a figure follows from, where it is not one itself.
_READ_COLUMNS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(RATIOS, (*(o for o in OXIDES if o != "FeO"), "moisture_pct", *DRY_IN_RATIOS)),
    COST: (),
    COST_PER_GJ: ("lhv_mj_kg",),
}
_FIGURE_WORDS = {
    "price_per_t": "price (price_per_t)",
    "lhv_mj_kg": "net heating value (lhv_mj_kg), or the gross one with the hydrogen and moisture,",
    "hhv_mj_kg": "gross heating value (hhv_mj_kg), or the net one with the hydrogen and moisture,",
}


def feed_figures(question: Question, feeds: Feeds, names: Sequence[str]) -> dict[str, Values]:
    """Return the figures named, with the warnings of the records behind them."""
    streams, found = feeds.streams, {}
    ratios = ratios_of(streams) if set(names) & set(RATIOS) else {}
    for name in names:
        if name in (*RATIOS, *LIMITED_OXIDES):
            needs = _RATIO_NEEDS.get(name, "the main oxides")
            lacking = (
                NO_RATIO(ratio=name, needs=needs) if name in RATIOS else NOT_ANALYSED(column=name)
            )
            reasons = np.where(flagged(streams.lacks), streams.lacks, filled((), lacking))
            values = (
                Values.certain(name, "", ratios[name], reasons)
                if name in RATIOS
                else _ash_column(streams, name, reasons)
            )
        else:
            values = _of_fuel(question, feeds, name)
        offsets = {
            column: question.kept(
                ("readings", column), partial(figure_offsets, feeds.analyses, column)
            )
            for column in _READ_COLUMNS.get(name, (name,))
        }
        values = with_readings(values, feeds, offsets, partial(_figure, name=name))
        warnings = state_of_figure(question, feeds, name).warnings
        found[name] = values.warned(feeds.inherited(warnings))
    return found


def _figure(streams: Streams, name: str) -> Floats:
    if name in RATIOS:
        return ratios_of(streams)[name]
    if name == COST_PER_GJ:
        lhv_mj_kg = figure_of(streams, "lhv_mj_kg")
        return streams.price_per_t / np.where(lhv_mj_kg > 0, lhv_mj_kg, np.nan)
    return figure_of(streams, "price_per_t" if name == COST else name)


def _of_fuel(question: Question, feeds: Feeds, name: str) -> Values:
    columns = {COST: ["price_per_t"], COST_PER_GJ: ["price_per_t", "lhv_mj_kg"]}.get(name, [name])
    first, *heat = (figure_of(feeds.streams, column) for column in columns)
    lacking = question.kept(("lacks", name, feeds.materials), partial(_lacking, feeds, columns))
    reasons = feeds.inherited(lacking)
    reasons = np.where(flagged(reasons), reasons, filled((), NO_MASS()))
    for lhv_mj_kg in heat:
        reasons = np.where(np.isfinite(first) & (lhv_mj_kg <= 0), filled((), NO_HEAT()), reasons)
    return Values.certain(name, FEED_UNITS[name], _figure(feeds.streams, name), reasons)


def _lacking(feeds: Feeds, columns: Sequence[str]) -> Warnings:
    """Return for each material which of the plain ones in it lack which column."""
    lab = feeds.analyses.lab
    parts = [[p for p in lab.parts(name) if p not in lab.blends] for name in feeds.materials]
    streams = feeds.analyses.of_materials(sorted({part for each in parts for part in each}))
    lacks: dict[str, Notices] = defaultdict(Notices)
    for column in columns:
        for name in streams.name[np.isnan(figure_of(streams, column))]:
            lacks[name] += NO_FIGURE(figure=_FIGURE_WORDS.get(column, column), material=name)
    return np.array([Notices.of(lacks[part] for part in each) for each in parts], object)


def ratios_of(streams: Streams) -> dict[str, Floats]:
    """Return the operators' ratios; NaN where the analyses do not give one."""
    ratios = measured_ratios(streams)
    return {name: np.where(flagged(streams.lacks), np.nan, each) for name, each in ratios.items()}


def _ash_column(streams: Streams, name: str, reasons: Warnings) -> Values:
    """What some of the analyses did not measure widens the interval, or leaves no number."""
    ashes = streams.ashes.with_total_iron() if name == "Fe2O3" else streams.ashes
    unknown = flagged(streams.lacks)
    if name in OXIDES:
        unknown |= ~ashes.measured[:, OXIDES.index(name)]
        below = above = Z90 * ashes.doubt_pct[:, [OXIDES.index(name)]]
    else:
        above = streams.hidden_pct[:, [OPTIONAL_IN_ASH.index(name)]]
        below = np.zeros_like(above)
    found = Values.certain(name, "wt%", np.where(unknown, np.nan, ashes.column(name)), reasons)
    warning = joined(found.warning, where(above > 0, NOT_ANALYSED(column=name)))
    return replace(
        found, low=(found.value - below).clip(0), high=found.value + above, warning=warning
    )


def state_of_figure(question: Question, feeds: Feeds, name: str) -> RecordState:
    """Return the state of the records that a figure of these materials rests on."""
    scene, materials = question.scene, feeds.materials

    def of_ash() -> RecordState:
        state = record_state(scene, materials, (ASH.name, FUEL.name), ASH)
        return replace(state, warnings=joined(state.warnings, analysis_conflicts(scene, materials)))

    if name in (*RATIOS, *LIMITED_OXIDES):
        return question.kept(("ash records", materials), of_ash)
    # A price holds until the next, so a cost ages with any fuel analysis.
    figure = {COST: None, COST_PER_GJ: "lhv_mj_kg"}.get(name, name)
    of_fuel = partial(record_state, scene, materials, (FUEL.name,), FUEL, figure=figure)
    return question.kept(("fuel records", figure, materials), of_fuel)
