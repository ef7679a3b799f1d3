"""The records of a file's tables as one frame for each group."""

import json

import numpy as np
import pandas as pd

from app.intake import validate
from app.intake.records import COLUMNS, packed

_KEYS = {"ash": ["sample"], "fuel": ["sample", "moisture_basis"]}
_PACKED = ("marks", "other_oxides")


def join_tables(group: str, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Return each analysis once, however often or in how many parts the file gives it.

    A repeated test is a replicate, and stays.
    """
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    if group == "samples":
        frame = frame[~frame["sample"].duplicated()]
    elif group in _KEYS and not frame["sample"].is_unique:
        frame = frame[~frame.duplicated(list(COLUMNS[group]))]
        if not frame["sample"].is_unique:
            frame = _with_parts_joined(group, frame)
    elif group == "viscosity":
        is_request = frame["viscosity_pa_s"].isna()
        if is_request.any():
            frame = frame[~(is_request & frame.duplicated(list(COLUMNS[group])))]
    return frame.reset_index(drop=True)


def _with_parts_joined(group: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Where each of several tables gives a part of an analysis, and none contradicts another."""
    analysis = frame.groupby(_KEYS[group], sort=False).ngroup()
    values = [name for name in COLUMNS[group] if name not in (*_PACKED, *_KEYS[group])]
    parts = frame.groupby(analysis)
    sizes = parts.size()
    agree = (parts[values].nunique() <= 1).all(axis=1) & (
        (parts["sheet"].nunique() == sizes) | _first_is_whole(frame[values].notna(), analysis)
    )
    is_part = analysis.map(agree & (sizes > 1)).astype(bool)
    if not is_part.any():
        return frame
    parts = frame[is_part].groupby(analysis[is_part])
    whole = parts.first().astype(frame.dtypes).set_axis(parts.head(1).index)
    for name in frame.columns.intersection(list(_PACKED)):
        texts = [_merged(own) for _, own in parts[name]]
        whole[name] = pd.Series(np.array(texts, object), whole.index, object)
    whole["suspicion"] = pd.Series(validate.suspicions(group, whole), whole.index, object)
    return pd.concat([frame[~is_part], whole]).sort_index()


def _first_is_whole(given: pd.DataFrame, analysis: pd.Series) -> pd.Series:
    """A list may give the ash again among the elements."""
    parts = given.groupby(analysis)
    return (parts.first() == parts.any()).all(axis=1) & (parts.sum().max(axis=1) > 1)


def _merged(texts: pd.Series) -> str | None:
    return packed({k: v for text in texts.dropna() for k, v in json.loads(text).items()})
