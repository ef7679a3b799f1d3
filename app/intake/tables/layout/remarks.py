"""A column of remarks may state the basis or the atmosphere of single results or samples."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import CellArray, Grid, Objects
from app.intake.tables.headers.parse import condition_key
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.header_row import HEAD_ROWS, HeaderFinder

REMARKS = re.compile(r"(?i)notes?|comments?|remarks?|bemerkung(?:en)?|备注")
_KNOWN = {"moisture_basis": MOISTURE_BASES, "atmosphere": ATMOSPHERE_WORDS}
_LONGEST_CONDITION = 40
_MOST_COLUMNS = 3


def conditions_in(remarks: CellArray, *kinds: str) -> Objects:
    """Return the remarks that are only a moisture_basis or an atmosphere, and "" for others."""
    codes, distinct = pd.factorize(remarks.texts)
    keys = {text: condition_key(text) for text in distinct if len(text) <= _LONGEST_CONDITION}
    known = {text for text, key in keys.items() if key[1:] and any(key in _KNOWN[k] for k in kinds)}
    # Alone, "red" may be a colour.
    if not any(keys[text] == "daf" or TitleHints.read(text).names_conditions for text in known):
        known = set()
    return np.array([text if text in known else "" for text in distinct], object)[codes]


def with_remarks_in_labels(grid: Grid, finder: HeaderFinder) -> Grid:
    """Return a list with each such remark added to the label of its result."""
    head = grid.cells.texts[:HEAD_ROWS]
    headers = [text for text in set(head.ravel()) if REMARKS.fullmatch(text)]
    places = np.argwhere(np.isin(head, headers))[:_MOST_COLUMNS] if headers else ()
    for top, column in places:
        # Under headers of measurements, a row is a sample's.
        if finder.measured(head[top]):
            continue
        texts, stated = grid.cells.texts.copy(), conditions_in(grid.cells[:, column], *_KNOWN)
        unnamed = [n for n in range(column) if not _heads_names(head[top, n], finder)]
        for row in np.flatnonzero(stated.astype(bool)):
            found = ((n, finder.meaning(texts[row, n])) for n in unnamed)
            if labels := [(m.doubtful, n, m) for n, m in found if m and m.quantity.dimension]:
                _, n, own = min(labels)
                joined = f"{texts[row, n]} ({stated[row]})"
                if finder.meaning(joined) and not (own.basis or own.atmosphere):
                    texts[row, n] = joined
                texts[row, column] = ""
        grid = replace(grid, cells=CellArray(grid.cells.numbers, texts))
    return grid


def _heads_names(header: str, finder: HeaderFinder) -> bool:
    meaning = finder.meaning(header)
    return meaning is not None and meaning.name in ("sample", "material")
