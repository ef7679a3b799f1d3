"""Name the parts of an ash that a model leaves out."""

from collections.abc import Sequence

import numpy as np

from app.ash.composition import UNMODELLED, Ashes
from app.ash.melt import IGNORED, ignored_pct
from app.notice_arrays import Warnings, filled
from app.notices import Message, Notices, Severity

# In wt%: what is more than a trace. Every coal ash has some sulfate, which simply leaves.
_TRACE_PCT = np.array([10.0 if name == "SO3" else 1.0 for name in IGNORED])
_MUCH_PCT = 5.0

_SOME = Message(
    "ignored_parts",
    "The {model} model leaves out {names}, so the interval is wider.",
    Severity.NOTE,
)
_MUCH = Message(
    "much_unmodelled",
    "Much of this ash is {names}, which the {model} model leaves out.",
    Severity.EXTRAPOLATION,
)


def ignored_warnings(ashes: Ashes, model: str, left_out: Sequence[str] = IGNORED) -> Warnings:
    """Return (n,) notices that name what a model leaves out, above a trace."""
    pct = ignored_pct(ashes) * [name in left_out for name in IGNORED]
    much = pct[:, [name in UNMODELLED for name in IGNORED]].sum(axis=1) > _MUCH_PCT
    marks, warnings = np.column_stack([pct > _TRACE_PCT, much]), filled(len(ashes))
    if not len(rows := np.flatnonzero(marks.any(axis=1))):
        return warnings
    patterns, which = np.unique(marks[rows], axis=0, return_inverse=True)
    for number, (*named, is_much) in enumerate(patterns):
        names = ", ".join(np.array(IGNORED)[named]) or "trace oxides"
        message = _MUCH if is_much else _SOME
        warnings[rows[which.ravel() == number]] = Notices(message(model=model, names=names))
    return warnings
