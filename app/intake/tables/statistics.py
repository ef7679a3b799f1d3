"""Tell a table's samples from the means, spreads, counts and limits that stand among them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.intake.formats.grid import Objects, is_value, last_where
from app.intake.formats.numbers import read_number
from app.intake.records import READING_GROUPS
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.layout.labels import ANNOTATION, LIST_ANNOTATION, MEAN, UNIT_LABEL
from app.intake.tables.sheet import Sheet

_SUMMARY = re.compile(
    rf"\s*(?:% ?)?(?:(?:grand|sub|overall|daily|weekly|monthly|annual|weighted) ?)?"
    rf"(?:{MEAN}(?: ?(?:±|\+/-) ?\w+)?|totals?|sum|median|min|max|minimum|maximum|range|count"
    rf"|(?:(?:rel|abs)\.? ?)?st(?:d|andard)?\.? ?dev(?:iation)?|variance|summe|rsd|number|anzahl"
    r"|合计|总计|最[大小]值|标准偏?差)"
    r"(?: values?| of \w+| ?\(.*\)| ?%)?[.:：]?\s*",
    re.IGNORECASE,
)
_SURE_SUMMARY = re.compile(rf"(?i){MEAN}\.?|totals?|sd")
# Also the initials of fuels: SD is sawdust.
_MAY_BE_SUMMARY = re.compile(rf"(?i)\b(?:{MEAN}|s\.? ?[de]|c\.?v|std|n|rms)\b|^$")
_NOTICE = "means, totals, limits and the like are no samples, and were left out"
_MOST_ROWS = 1000
_LAST_ROWS = 10


def skip_statistics(sheet: Sheet) -> None:
    """Leave out the rows that their labels or their values show to be no samples."""
    columns = sheet.columns
    if not sheet.is_data.any():
        return
    names = columns.first("sample") or columns.first("blend") or columns.first("material")
    describing = LIST_ANNOTATION if sheet.layout.transposed else ANNOTATION
    summaries, annotations = (_labelled(sheet, names, label) for label in (_SUMMARY, describing))
    for column in columns.named("sampled_at"):
        summaries &= np.isnan(column.cells.numbers)
        summaries[summaries] = [not is_value(text) for text in column.cells.texts[summaries]]
    if sheet.layout.transposed and columns.numeric():
        sheet.is_data &= sheet.holds(*READING_GROUPS, "recipes") | ~_labelled(
            sheet, names, UNIT_LABEL
        )
    rows = sheet.is_data & ~annotations
    # The first row is a sample whatever its name, unless all of them sum up another table.
    if (
        sheet.repeats_columns
        and 2 * summaries[rows].sum() > rows.sum()
        and summaries[np.argmax(rows)]
    ):
        summaries |= rows & _labelled(sheet, names, _MAY_BE_SUMMARY)
    else:
        summaries[np.argmax(rows)] = False
    if names and not columns.of_group("recipes"):
        summaries |= _computed(sheet, names, rows & ~summaries, summaries)
    left_out = (summaries | annotations) & sheet.is_data & ~exported_rows(columns, len(sheet))
    sheet.notice(_NOTICE, left_out)
    sheet.is_data &= ~left_out


def _labelled(sheet: Sheet, names: TableColumn | None, label: re.Pattern[str]) -> Bools:
    """The label stands in the name column, or in any cell of a row that has no name of its own."""
    found = np.zeros(len(sheet), bool)
    unnamed = np.ones(len(sheet), bool)
    continues = np.zeros(len(sheet), bool)
    if names:
        texts = names.cells.texts
        unnamed = ~names.cells.filled
        continues[1:] = texts[1:] == texts[last_where(~unnamed)[:-1]]
    first_value = min((column.position for column in sheet.columns.numeric()), default=0)
    for column in sheet.columns.all:
        always = column is names or column in sheet.columns.named("component")
        rows = np.flatnonzero(column.cells.has_text & (always | unnamed | continues))
        may_head = sheet.layout.transposed or (label is not _SUMMARY and not column.meaning)
        if always or (may_head and column.position < first_value) or column.position == 0:
            found[rows] |= _matching(column.cells.texts[rows], label)
        elif label is _SUMMARY:
            found[rows] |= _matching(column.cells.texts[rows], _SURE_SUMMARY)
    return found


def _matching(texts: Objects, label: re.Pattern[str]) -> Bools:
    cells = texts.tolist()
    # A name that ends in a digit is the usual case, and no label.
    labels = {text for text in cells if text[-1:] not in "0123456789"}
    labels = set(filter(label.fullmatch, labels))
    return np.array([t in labels for t in cells], bool) if labels else np.zeros(len(cells), bool)


def _computed(sheet: Sheet, names: TableColumn, is_sample: Bools, summaries: Bools) -> Bools:
    """The rows that are a statistic of the samples above them, in whatever language."""
    window = np.flatnonzero(is_sample)[-_MOST_ROWS:]
    labels = names.cells[window].as_text()
    is_hinted = np.array([bool(_MAY_BE_SUMMARY.search(label)) for label in labels], bool)
    is_wordy = np.array([not re.search(r"\d", label) for label in labels], bool)
    # Rows with no name are usually replicates, and only the last is taken for a mean.
    is_hinted[:-1] &= labels[:-1] != ""
    is_last = np.arange(len(window)) >= len(window) - _LAST_ROWS
    is_beside = summaries[window - 1] | np.append(summaries, False)[window + 1]
    tried = np.flatnonzero(is_hinted | (is_wordy & (labels != "") & (is_last | is_beside)))
    found = np.zeros(len(sheet), bool)
    if not len(tried) or not sheet.columns.numeric():
        return found
    values = _values(sheet, window)
    is_kept = np.ones(len(window), bool)
    levels = []
    for index in tried[tried > 1].tolist():
        for above in _runs_above(index, window, is_kept, summaries | found):
            if labels[index] == "" and np.count_nonzero(labels[above] != "") < 2:
                continue
            kind = _statistic(
                values[index], values[above], bool(is_hinted[index] and labels[index])
            )
            if kind == "spread" or (kind == "level" and is_hinted[index]):
                found[window[index]] = True
            elif kind == "level":
                levels.append(window[index])
            is_kept[index] &= kind is None
    # A blend may well be the mean of the rows above it, but then no spread stands beside it.
    for row in [*levels, *reversed(levels)]:
        found[row] |= (summaries | found)[max(row - 1, 0) : row + 2].any()
    return found


def _values(sheet: Sheet, rows: Ints) -> Floats:
    cells = sheet.layout.body[rows][:, [column.position for column in sheet.columns.numeric()]]
    codes, distinct = pd.factorize(cells.texts[cells.has_text])
    read = [read_number(text.strip("% "), "," if "," in text else ".") for text in distinct]
    values = cells.numbers.copy()
    values[cells.has_text] = np.array(read, float)[codes]
    return np.where(abs(values) < 1e20, values, np.nan)


def _runs_above(index: int, window: Ints, is_kept: Bools, statistics: Bools) -> Iterator[Ints]:
    """All the samples above a row, and those since the last block of statistics."""
    above = np.flatnonzero(is_kept[:index])
    if len(above) > 1:
        yield above
        earlier = np.flatnonzero(statistics[: window[above[-1]]])
        if len(earlier) and len(own := above[window[above] > earlier[-1]]) > 1:
            yield own


def _statistic(row: Floats, above: Floats, is_hinted: bool) -> str | None:
    """A "level", such as the mean, looks like a sample. A "spread" or a count does not."""
    has = ~np.isnan(row) & (np.count_nonzero(~np.isnan(above), axis=0) > 1)
    row, above = row[has], above[:, has]
    low, high = np.nanmin(above, axis=0, initial=np.inf), np.nanmax(above, axis=0, initial=-np.inf)
    if np.count_nonzero(high > low) < (1 if is_hinted else 2):
        return None
    decimals = [len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in row]
    rounding = 0.51 * 10.0 ** -np.array(decimals, float)
    mean, counts = np.nanmean(above, axis=0), np.count_nonzero(~np.isnan(above), axis=0)
    deviations = [np.nanstd(above, axis=0, ddof=ddof) for ddof in (0, 1)]
    relative = [100 * deviation / np.maximum(mean, 1e-12) for deviation in deviations]

    def is_one_of(*statistics: Floats, share: float = 0) -> bool:
        return any((abs(row - value) <= rounding + share * value).all() for value in statistics)

    is_small = row.sum() <= mean.sum() / 2
    if (row == counts).all() or is_one_of(mean * counts) or (is_hinted and is_small):
        return "spread"
    if (is_small or is_hinted) and is_one_of(high - low, *deviations, *relative, share=0.05):
        return "spread"
    is_repeat = (row == above).all(axis=1).any() and not is_hinted
    return (
        "level"
        if is_one_of(mean, np.nanmedian(above, axis=0), low, high) and not is_repeat
        else None
    )
