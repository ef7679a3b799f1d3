"""The last check, whatever a table's layout was: is the result a believable set of samples?"""

import numpy as np
import pandas as pd

from app.errors import RefusedError
from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.headers.formulas import SYMBOLS
from app.intake.tables.headers.parse import condition_key, is_unit, read_header
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.sheet import Sheet, quoted
from app.intake.validate import FEWEST_OXIDES
from app.notices import Message
from app.vocabulary import FUEL_VALUES, MELTING_POINTS, OXIDES

_VALUES = {"ash": OXIDES, "fuel": FUEL_VALUES, "melting": MELTING_POINTS}
_FEWEST_SAMPLES = 3
_MOST_SAMPLES_JUDGED = 200

NO_SAMPLES = Message(
    "unbelievable_samples",
    "this reads as samples called {names}, {why}, which cannot be right. Give the samples' names a"
    " column headed sample, and remove the columns that only describe the analysis.",
)


def check_believable(sheet: Sheet, groups: dict[str, pd.DataFrame]) -> None:
    """Refuse a table, or rows of it, that can only have come of a wrong guess at its layout."""
    if exported_rows(sheet.columns, len(sheet)).any():
        return
    for group, columns in _VALUES.items():
        if group not in groups:
            continue
        records = groups[group].head(_MOST_SAMPLES_JUDGED).dropna(subset="sample")
        names = list(dict.fromkeys(records["sample"]))
        if why := _why_not(names, records[list(columns)]):
            listed = ", ".join(map(quoted, names[:_FEWEST_SAMPLES]))
            raise RefusedError(
                sheet.about(NO_SAMPLES(names=listed + ", …" * (len(names) > 3), why=why))
            )
    if "ash" in groups:
        _refuse_level_rows(sheet, groups["ash"])


def _why_not(names: list[str], values: pd.DataFrame) -> str | None:
    if sum(map(_is_condition, names)) >= 2:
        return "after a basis or an atmosphere"
    if any(is_unit(name) for name in names if "°" in name or "/k" in name):
        return "after a unit"
    if len(names) >= _FEWEST_SAMPLES and 2 * sum(map(_is_no_name, names)) > len(names):
        return "after what was measured"
    given = values.notna().to_numpy()
    is_scattered = (given.sum(axis=1) == 1).all() and (given.sum(axis=0) <= 1).all()
    return "each with one value of another kind" if is_scattered and len(names) > 3 else None


def _is_condition(name: str) -> bool:
    key = condition_key(name) if len(name) < 30 and not name[-1].isdigit() else ""
    is_known = key in MOISTURE_BASES or key in ATMOSPHERE_WORDS
    # AR and DB may be initials.
    return (
        is_known
        and not (name.isupper() and len(name) < 3)
        and (TitleHints.read(name).names_conditions or (name.islower() and key in MOISTURE_BASES))
    )


def _is_no_name(name: str) -> bool:
    """Single letters are names of samples more often than of elements."""
    if len(name) < 2 or len(name) > 20:
        return False
    meaning = read_header(name) if name[0].isupper() and "O" in name else None
    symbol = name.split()[0].split("-")[0]
    is_line = symbol in SYMBOLS and name[len(symbol) :].strip(" -")[:1] in ("", "K", "L")
    return (
        is_line
        or bool(meaning and meaning.quantity.group == "ash")
        or (is_unit(name) and "%" in name)
    )


def _refuse_level_rows(sheet: Sheet, ashes: pd.DataFrame) -> None:
    """A count or a detection limit is the same for every oxide, and no ash is, unless made so."""
    wt_pct = ashes[list(OXIDES)].to_numpy(float)
    counts = np.count_nonzero(~np.isnan(wt_pct), axis=1)
    low, high = np.fmin.reduce(wt_pct, axis=1), np.fmax.reduce(wt_pct, axis=1)
    is_level = (counts >= FEWEST_OXIDES) & (low == high) & (low > 0) & (abs(low * counts - 100) > 1)
    rows = np.zeros(len(sheet), bool)
    rows[ashes.index[is_level]] = True
    problem = "every oxide has the same value, so this is no sample. Correct it, or delete it."
    sheet.refuse(rows, None, problem)
