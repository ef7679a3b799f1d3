"""One record for each sample that a file names, in any of its sheets."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from app.arrays import Bools, Ints
from app.errors import RefusedError
from app.intake.formats.grid import Objects, first_of_each
from app.intake.records import frame_of
from app.intake.tables.advice import MAP
from app.intake.tables.rows.identity import Identity
from app.intake.tables.rows.sample_names import default_name
from app.intake.tables.sheet import Sheet, UnreadableError, given, only, or_else, quoted
from app.intake.tables.values.dates import AmbiguousDatesError, read_dates
from app.notices import Message, Notice

_FACTS = {"material": "material", "sampled_at": "date", "source": "source"}
YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(
    ("no", "n", "false", "0"), False
)

TWO_FACTS = Message(
    "sample_differs",
    "sample {sample} has another {fact} in {place}. Correct it, or give each sample a name of its"
    " own{more}.",
)
IF_MATERIALS = Message("if_materials", "; if these are names of materials, {how}")


def read_samples(sheets: Sequence[Sheet], identities: Sequence[Identity]) -> list[pd.DataFrame]:
    """Return for each sheet its rows that have a sample, with all that the file says of it."""
    names = np.concatenate([identity.sample for identity in identities])
    codes, is_named = pd.factorize(names)[0] + 1, given(names)
    starts = np.cumsum([0, *map(len, sheets)])
    spans = [slice(start, end) for start, end in pairwise(starts)]
    facts: dict[str, Objects] = {}
    for name in _FACTS:
        own = np.concatenate([getattr(identity, name) for identity in identities])
        first = first_of_each(codes, is_named & given(own))
        facts[name] = or_else(own, own[first])
        differs = is_named & (facts[name] != own[first])
        if name == "source":
            # A sample has the first lab that the file names, and each reading its own.
            facts[name] = own[first]
            continue
        if name == "sampled_at" and differs.any():
            is_later, earliest = differs, own[first]
            differs, first = _measured_on_two_days(sheets, codes, own, first)
            facts[name] = np.where(differs, own, earliest)
            for sheet, span in zip(sheets, spans, strict=True):
                text = "a sample with several dates or times keeps its first"
                sheet.notice(text, (is_later & ~differs)[span])
        for sheet, span in zip(sheets, spans, strict=True):
            origins = [
                (sheets[n], first_row - starts[n])
                for first_row in first[span][differs[span]]
                for n in [np.searchsorted(starts, first_row, "right") - 1]
            ]
            _refuse_second(sheet, name, differs[span], names[span], origins)

    marks = np.concatenate([_simulated(sheet) for sheet in sheets])
    is_simulated = np.bincount(codes, marks)[codes] > 0
    frames = []
    for sheet, identity, span in zip(sheets, identities, spans, strict=True):
        columns = {name: values[span] for name, values in facts.items()}
        for name in ("material", "source"):
            columns[name] = or_else(columns[name], default_name(sheet, name))
        for name, values in {"sample": names[span], **columns}.items():
            sheet.settled[name] = or_else(only(is_named[span], values), sheet.settled.get(name))
        sheet.settled["source"] = or_else(identity.source, sheet.settled["source"])
        columns["sample"] = names[span]
        columns["recorded_at"] = _recorded_at(sheet)
        frames.append(frame_of("samples", is_named[span], simulated=is_simulated[span], **columns))
    return frames


def _recorded_at(sheet: Sheet) -> Objects:
    column = sheet.columns.first("recorded_at")
    try:
        return read_dates(sheet, column)
    except AmbiguousDatesError as error:
        raise RefusedError(sheet.about(error.args[0], column)) from None


def _simulated(sheet: Sheet) -> Bools:
    marked = sheet.parse(sheet.columns.first("simulated"), read_yes_or_no).astype(bool)
    return marked | sheet.options.simulated


def read_yes_or_no(text: str) -> bool:
    """Return whether a cell says yes."""
    if (word := text.strip().casefold()) not in YES_OR_NO:
        raise UnreadableError(f"{quoted(text)} is neither yes nor no.")
    return YES_OR_NO[word]


def _measured_on_two_days(
    sheets: Sequence[Sheet], codes: Ints, dates: Objects, first: Ints
) -> tuple[Bools, Ints]:
    """The rows that repeat a test of their sample on another day, and the row of that test.

    Its ash and its melting points may well be dated apart, and replicates by minutes.
    """
    days = np.array([date and date.date() for date in dates], dtype=object)
    differs = np.zeros(len(dates), bool)
    for group in ("ash", "fuel", "melting", "viscosity", None):
        holds = [
            s.holds(group) if group else ~s.holds("ash", "fuel", "melting", "viscosity")
            for s in sheets
        ]
        rows = np.concatenate(holds) & given(dates) & (codes > 0)
        earlier = first_of_each(codes, rows)
        again = rows & (days != days[earlier])
        differs, first = differs | again, np.where(again, earlier, first)
    return differs, first


def _refuse_second(
    sheet: Sheet, name: str, rows: Bools, samples: Objects, origins: list[tuple[Sheet, Ints]]
) -> None:
    origin_of = dict(zip(np.flatnonzero(rows).tolist(), origins, strict=True))
    column = sheet.columns.first("sample")
    advice: str | Notice = ""
    if name == "sampled_at" and column and not sheet.columns.first("material"):
        advice = IF_MATERIALS(how=MAP(header=column.header, column="material"))

    def problem(index: int) -> Notice:
        other, row = origin_of[index]
        where = other.place(int(row)) + ("" if other is sheet else f' of "{other.layout.sheet}"')
        return TWO_FACTS(sample=quoted(samples[index]), fact=_FACTS[name], place=where, more=advice)

    sheet.refuse(rows, sheet.columns.first(name), problem)
