"""What labs write in place of a number. The patterns are in lower case."""

import re

MISSING = re.compile(
    r"pending|tbd|x{2,}|\*+|n\.? ?/?r\.?"
    r"|i\.? ?/?s\.?|nss|lnr|snr|insufficient(?: sample)?|not (?:available|reported|requested)"
    r"|:?[-–—]*:?|[/?.]|n\.? ?/?[abm]\.?|nan|null|none"
    r"|not (?:measured|analy[sz]ed|determined|tested)"
    r"|未测|未检测"
)
UNDETECTED = re.compile(
    r"n\.? ?/?d\.?|not detected|b\.?d\.?(?:l\.?)?|bld|n\.? ?n\.?|tr\.?|traces?"
    r"|(?:<|below) ?(?:lo[dqr]|ll?d|m?dl|rl|d\.l\.?|nwg|bg|detection(?: limit)?)"
    r"|nil|未检出"
)
BELOW_LIMIT_FLAG = re.compile(
    r"u[jb*]?|[jb*]u|n\.?/?d\.?|not detected|non-?detect|bdl|lt|< ?(?:lo[dqr]|m?dl|rl)?"
)
"""Beside a number, these say that it is the detection limit."""


def is_placeholder(text: str) -> bool:
    """Return whether a cell says that nothing was measured, or nothing detected."""
    text = text.casefold().strip()
    return bool(MISSING.fullmatch(text) or UNDETECTED.fullmatch(text))
