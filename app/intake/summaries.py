"""Leaves out the rows of means, totals and detection limits, which are no samples."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.intake.columns import Column
from app.intake.data_rows import exported_rows
from app.intake.fills import last_where
from app.intake.grid import Objects, is_value
from app.intake.layout import ANNOTATION
from app.intake.numbers import Numbers
from app.intake.sheet import Sheet

_MEAN = r"(?:mean|averages?|avg|ave|mittelwert|平均值?|均值)"
# Also the initials of fuels: SD is sawdust.
_INITIALS = re.compile(r"(?i)\s*(?:% ?)?(?:s\.? ?[de]|cv|std|n)(?: ?\(.*\)| ?%)?[.:]?\s*")
_SUMMARY = re.compile(
    rf"\s*(?:% ?)?(?:(?:grand|sub|overall|daily|weekly|monthly|annual|weighted) ?)?"
    rf"(?:{_MEAN}(?: ?(?:±|\+/-) ?\w+)?|totals?|sum|median|min|max|minimum|maximum|range|count"
    rf"|(?:rel\.? ?)?st(?:d|andard)?\.? ?dev(?:iation)?|variance|summe|rsd"
    r"|合计|总计|最[大小]值|标准偏?差)"
    r"(?: values?| of \w+| ?\(.*\)| ?%)?[.:：]?\s*",
    re.IGNORECASE,
)
_NOTICE = "means, totals, limits and the like are no samples, and were left out"


def skip_summaries(sheet: Sheet) -> None:
    """By their labels."""
    if sheet.layout.from_form or not sheet.is_data.any():
        return
    columns = sheet.columns
    names = columns.first("sample") or columns.first("blend") or columns.first("material")
    labelled = _labelled(sheet, names, _SUMMARY)
    for column in columns.named("sampled_at"):
        labelled &= np.isnan(column.cells.numbers)
        labelled[labelled] = [not is_value(text) for text in column.cells.texts[labelled]]
    annotations = _labelled(sheet, names, ANNOTATION)
    if names and not columns.of_group("recipes"):
        labelled |= _spreads_and_counts(sheet, names, labelled)
    labelled[np.argmax(sheet.is_data & ~annotations)] = False
    labelled = (labelled | annotations) & sheet.is_data & ~exported_rows(columns, len(sheet))
    sheet.notice(_NOTICE, labelled)
    sheet.is_data &= ~labelled


def _labelled(sheet: Sheet, names: Column | None, label: re.Pattern[str]) -> Bools:
    """The label stands in the name column, or in any cell of a row that has no name of its own."""
    found = np.zeros(len(sheet), bool)
    unnamed = np.ones(len(sheet), bool)
    continues = np.zeros(len(sheet), bool)
    if names:
        texts = names.cells.texts
        unnamed = ~names.cells.filled
        continues[1:] = (texts[1:] == texts[last_where(~unnamed)[:-1]]) & (label is _SUMMARY)
    for column in sheet.columns.all:
        always = column is names or column in sheet.columns.named("component")
        rows = np.flatnonzero(column.cells.has_text & (always | unnamed | continues))
        is_label_column = always or column.position == 0
        if not is_label_column and label is not _SUMMARY:
            continue
        pattern = label if is_label_column else re.compile(rf"(?i){_MEAN}\.?|totals?|sd")
        found[rows] |= _matching(column.cells.texts[rows], pattern)
    return found


def _spreads_and_counts(sheet: Sheet, names: Column, summaries: Bools) -> Bools:
    """A spread is much smaller than the values above it, and a count is at most their number."""
    positions = [column.position for column in sheet.columns.numeric()]

    def numbers(index: int) -> Floats:
        cells = sheet.layout.body[index][positions].as_text()
        plain = [re.sub(r"[^0-9.]", "", text.replace(",", ".")) for text in cells]
        return np.nan_to_num(pd.to_numeric(np.array(plain, object), errors="coerce").astype(float))

    found = _matching(names.cells.texts, _INITIALS)
    above = last_where(sheet.is_data & ~summaries & ~found)
    for index in np.flatnonzero(found).tolist():
        own = numbers(index)
        if names.cells.texts[index].strip().casefold().startswith("n"):
            found[index] = ((own % 1 == 0) & (own <= index)).all()
        else:
            found[index] = own.sum() <= numbers(above[index]).sum() / 2
    return found


def _matching(texts: Objects, label: re.Pattern[str]) -> Bools:
    cells = texts.tolist()
    # A name that ends in a digit is the usual case, and no label.
    labels = {text for text in cells if text[-1:] not in "0123456789"}
    labels = set(filter(label.fullmatch, labels))
    return (
        np.array([text in labels for text in cells], bool) if labels else np.zeros(len(cells), bool)
    )


def skip_last_mean(sheet: Sheet, numbers: Mapping[Column, Numbers]) -> None:
    """A last row with no name, or one like "March average", that is the mean of the others."""
    rows, names = np.flatnonzero(sheet.is_data), sheet.columns.first("sample")
    if sheet.layout.from_form or names is None or len(rows) < 3 or sheet.bad[rows[-1]]:
        return
    (name,) = names.cells[rows[-1:]].as_text()
    if name and not re.search(rf"(?i)\b{_MEAN}\b", name):
        return
    if exported_rows(sheet.columns, len(sheet)).any() or names.cells.filled[rows[:-1]].sum() < 2:
        return
    means = 0
    for found in numbers.values():
        last, others = found.values[rows[-1]], found.values[rows[:-1]]
        others = others[~np.isnan(others)]
        if np.isnan(last) or not len(others):
            continue
        rounding = 0.51 * 10.0 ** -len(f"{last:.6f}".rstrip("0").partition(".")[2])
        if abs(last - others.mean()) > rounding:
            return
        means += bool(np.ptp(others) > 0)
    if means >= 2 or (means and name):
        is_last = np.arange(len(sheet)) == rows[-1]
        sheet.notice(_NOTICE, is_last)
        sheet.is_data &= ~is_last
