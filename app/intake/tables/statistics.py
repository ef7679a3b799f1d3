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
from app.intake.tables.headers.parse import key_of
from app.intake.tables.layout.labels import (
    ANNOTATION,
    CONTROL_TYPE,
    CONTROLS,
    LIST_ANNOTATION,
    MEAN,
    NOMINAL,
    UNIT_LABEL,
)
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.placeholders import is_placeholder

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
_SPREAD = re.compile(r"(?i)s\.? ?[de]\.?|std\.?|[12]? ?[σs]|\+/-")
_UNCERTAINTY_OR_QUALIFIER, _OTHER_LETTER = re.compile("[UQ]"), re.compile("[A-PR-TV-Z]")
_OF_THE_FUEL = re.compile(r"(?i)(?:wt\.? ?)?% (?:of|in) [a-z ]*(?:coal|fuel)")
_NOTICE = "means, totals, limits and the like are no samples, and were left out"
_CONTROLS_NOTICE = "the lab's standards and blanks are no samples, and were left out"
_RANGE = re.compile(r"(?i)[\d.,]+ ?(?:[-–~]|to) ?[\d.,]+|[\d.,]+ ?(?:min|max)\.?")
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
        annotations |= _without_readings(sheet)
        if not _labelled(sheet, names, _OTHER_LETTER).any():
            annotations |= _labelled(sheet, names, _UNCERTAINTY_OR_QUALIFIER)
        if not columns.of_group("fuel") and sheet.is_data.sum() > 1:
            annotations |= _labelled(sheet, names, _OF_THE_FUEL)
        if not (sheet.holds(*READING_GROUPS) & ~annotations).any():
            annotations &= ~_labelled(sheet, names, NOMINAL)
    else:
        controls = _controls(sheet)
        sheet.notice(_CONTROLS_NOTICE, controls)
        sheet.is_data &= ~controls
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
        summaries |= _spreads_of_one(sheet, names, rows & ~summaries)
        summaries |= _computed(sheet, names, rows & ~summaries, summaries)
    left_out = (summaries | annotations) & sheet.is_data & ~exported_rows(columns, len(sheet))
    sheet.notice(_NOTICE, left_out)
    sheet.is_data &= ~left_out


def _without_readings(sheet: Sheet) -> Bools:
    """The columns of a list that hold only words or ranges, whatever their headers."""
    cells = sheet.layout.body[:, [column.position for column in sheet.columns.numeric()]]
    found = sheet.is_data & np.isnan(cells.numbers).all(axis=1)
    for row in np.flatnonzero(found):
        texts = [text for text in cells.texts[row] if not is_placeholder(text)]
        found[row] = len(texts) > 1 and all(
            _RANGE.fullmatch(text) or not (is_value(text) or text[0] in "#=") for text in texts
        )
    return found if (sheet.is_data & ~found).any() else found & False


def _controls(sheet: Sheet) -> Bools:
    """The rows under a heading such as "Reference materials", or of a type such as STD."""
    body = sheet.layout.body
    is_heading = (body.filled.sum(axis=1) == 1) & body.has_text.any(axis=1)
    is_of_controls = np.zeros(len(sheet), bool)
    for row in np.flatnonzero(is_heading)[:_MOST_ROWS]:
        is_of_controls[row] = bool(CONTROLS.fullmatch("".join(body.texts[row])))
    found = is_of_controls[last_where(is_heading)] & ~is_heading
    for column in sheet.columns.all:
        if not column.meaning and key_of(column.header) in ("type", "sampletype", "qctype"):
            found |= _matching(column.cells.texts, CONTROL_TYPE)
    found &= sheet.is_data
    return found if (sheet.is_data & ~found & ~is_heading).any() else found & False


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
        if label is _SUMMARY and not always:
            found[rows] |= _matching(column.cells.texts[rows], _SURE_SUMMARY)
    return found


def _matching(texts: Objects, label: re.Pattern[str]) -> Bools:
    cells = texts.tolist()
    # In a long table, a name that ends in a digit is the usual case, and no label.
    digits = "0123456789" * (len(cells) > _MOST_ROWS)
    labels = {text for text in cells if text[-1:] not in digits}
    labels = set(filter(label.fullmatch, labels))
    return np.array([t in labels for t in cells], bool) if labels else np.zeros(len(cells), bool)


def _spreads_of_one(sheet: Sheet, names: TableColumn, is_sample: Bools) -> Bools:
    """The rows labelled SD or ± that follow a sample, and are small beside all of its values."""
    window = np.flatnonzero(is_sample)[:_MOST_ROWS]
    found = np.zeros(len(sheet), bool)
    tried = np.flatnonzero(_matching(names.cells.texts[window[1:]], _SPREAD)) + 1
    if len(tried) and sheet.columns.numeric():
        own, above = (_values(sheet, window[rows]) for rows in (tried, tried - 1))
        is_small = (own <= above).sum(axis=1) >= np.maximum(3, (~np.isnan(own)).sum(axis=1))
        found[window[tried]] = is_small & (np.nansum(own, axis=1) < np.nansum(above, axis=1) / 10)
    return found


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
