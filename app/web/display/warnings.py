"""The warnings of many predictions, each said once with what it concerns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from app.notices import notices_in
from app.store.prediction_queries import Row
from app.web.display.labels import MODEL_TITLES, for_page, label


@dataclass(frozen=True)
class Remark:
    subject: str
    """Empty if it concerns all."""
    text: str
    is_reason: bool
    """It says why there is no number, and warns of none."""


def remarks_on(rows: Iterable[Row]) -> list[Remark]:
    """Return the rows' warnings and notes, grouped by what they concern."""
    rows = list(rows)
    grouped: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for sentence, own in _by_sentence(rows).items():
        is_reason = all(row["value"] is None for row in own)
        grouped[is_reason, _subject(own, rows)].append(sentence)
    return [
        Remark(subject, " ".join(sentences), is_reason)
        for (is_reason, subject), sentences in sorted(grouped.items(), key=lambda item: item[0][0])
    ]


def remarks_along(rows: list[Row]) -> list[str]:
    """Return each warning of a sweep, with the shares at which any quantity has it."""
    whole = {row["share_pct"] for row in rows}
    grouped: dict[str, list[str]] = defaultdict(list)
    for sentence, own in _by_sentence(rows).items():
        shares = {row["share_pct"] for row in own}
        grouped["" if shares == whole else f"At {_spans(shares, whole)}%: "].append(sentence)
    return [where + " ".join(sentences) for where, sentences in grouped.items()]


def _by_sentence(rows: list[Row]) -> dict[str, list[Row]]:
    concerned: dict[str, list[Row]] = defaultdict(list)
    worded = cache(lambda text: list(map(for_page, notices_in(text))))
    for row in rows:
        for sentence in filter(None, worded(row["warning"])):
            concerned[sentence].append(row)
    return concerned


def _subject(own: list[Row], rows: list[Row]) -> str:
    if len(own) == len(rows):
        return ""
    parts = []
    for model in dict.fromkeys(row["model"] for row in own):
        some, every = ([row for row in each if row["model"] == model] for each in (own, rows))
        if len(some) == len(every):
            parts.append(MODEL_TITLES[model])
        else:
            quantities = dict.fromkeys(row["quantity"] for row in some)
            parts += [_quantity(quantity, some, every) for quantity in quantities]
    return ", ".join(parts)


def _quantity(quantity: str, some: list[Row], every: list[Row]) -> str:
    own, whole = (
        {row["temperature_c"] for row in each if row["quantity"] == quantity} - {None}
        for each in (some, every)
    )
    if not own or own == whole:
        return label(quantity)
    return f"{label(quantity)} at {_spans(own, whole)} °C"


def _spans(own: set[float], whole: set[float]) -> str:
    stretches = (list(run) for inside, run in groupby(sorted(whole), own.__contains__) if inside)
    return " and ".join(
        f"{run[0]:g}" + (f" to {run[-1]:g}" if run[1:] else "") for run in stretches
    )
