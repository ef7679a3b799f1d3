"""The figures that follow from a feed's analyses with no model: its ratios, oxides and cost."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from app.arrays import Floats
from app.ash.blending import Streams
from app.ash.ratios import measured_ratios
from app.notice_arrays import Warnings, filled, flagged, joined
from app.notices import Message
from app.services.evidence.analyses import analysis_conflicts
from app.services.evidence.records import record_state
from app.services.lab.feeds import Feeds
from app.services.models.binding import Question
from app.services.models.values import Values
from app.store.record_kinds import ASH, FUEL
from app.vocabulary import COST, FEED_UNITS, LIMITED_OXIDES, OXIDES, RATIOS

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
NO_COST = Message(
    "cost_lacks_figure",
    "A cost needs each material's price_per_t, and the figures to turn shares into mass fed.",
)


def feed_figures(question: Question, feeds: Feeds, names: Sequence[str]) -> dict[str, Values]:
    """Return the figures named, with the warnings of the records behind them."""
    streams, found = feeds.streams, {}
    ratios = ratios_of(streams) if set(names) & set(RATIOS) else {}
    for name in names:
        of_ash = name in (*RATIOS, *LIMITED_OXIDES)
        if name == COST:
            figure, reasons = streams.price_per_t, filled(len(feeds), NO_COST())
        else:
            figure = ratios[name] if name in RATIOS else _ash_column(streams, name)
            lacking = NOT_ANALYSED(column=name)
            if name in RATIOS:
                lacking = NO_RATIO(ratio=name, needs=_RATIO_NEEDS.get(name, "the main oxides"))
            reasons = np.where(flagged(streams.lacks), streams.lacks, filled((), lacking))
        warnings = question.kept(
            ("feed", of_ash, feeds.materials), partial(_warnings, question, feeds, of_ash)
        )
        values = Values.certain(name, FEED_UNITS[name], figure, reasons)
        found[name] = values.warned(feeds.inherited(warnings))
    return found


def ratios_of(streams: Streams) -> dict[str, Floats]:
    """Return the operators' ratios; NaN where the analyses do not give one."""
    ratios = measured_ratios(streams)
    return {name: np.where(flagged(streams.lacks), np.nan, each) for name, each in ratios.items()}


def _ash_column(streams: Streams, name: str) -> Floats:
    """An estimate of an oxide that was not measured is no figure to hold a limit against."""
    ashes = streams.ashes.with_total_iron() if name == "Fe2O3" else streams.ashes
    unknown = flagged(streams.lacks)
    if name in OXIDES:
        unknown |= ~ashes.measured[:, OXIDES.index(name)]
    return np.where(unknown, np.nan, ashes.column(name))


def _warnings(question: Question, feeds: Feeds, of_ash: bool) -> Warnings:
    scene, materials = question.scene, feeds.materials
    if not of_ash:
        return record_state(scene, materials, (FUEL.name,), FUEL).warnings
    state = record_state(scene, materials, (ASH.name, FUEL.name), ASH)
    return joined(state.warnings, analysis_conflicts(scene, materials))
