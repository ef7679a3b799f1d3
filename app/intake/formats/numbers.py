"""The digits of a number as people write them, with either decimal mark."""

import re
from collections.abc import Iterable

AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
"""1,234 is a thousand and more, or one and a bit."""
DIGITS = r"[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*"
_NUMBER = re.compile(rf"([-+]?) ?({DIGITS})(e[-+]?\d{{1,3}})?", re.ASCII | re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_SHOWS_DECIMAL = {
    mark: re.compile(
        rf"\d[{mark}](?:\d\d?|\d{{4,}})(?![\d.,])"  # 1.5 or 1.2345
        rf"|(?<![\d.,])0[{mark}]\d"  # 0.125
        rf"|\d[{other}]\d{{3}}[{mark}]\d"  # 1,234.567
    )
    for mark, other in (".,", ",.")
}


def decimal_marks_shown(cells: Iterable[str]) -> list[str]:
    """Return each of "." and "," that some cell uses as only a decimal mark can be used."""
    text = "\n".join(cells)
    return [mark for mark in ".," if mark in text and _SHOWS_DECIMAL[mark].search(text)]


def read_number(text: str, decimal_mark: str | None) -> float | None:
    """Return the number, or None if the text is none.

    `decimal_mark` settles only text like 1,234, which without it is None too.
    """
    found = _NUMBER.fullmatch(text.replace("−", "-").strip())
    if found is None:
        return None
    sign, digits, power = found.groups("")
    for mark in (decimal_mark or "") if AMBIGUOUS.fullmatch(digits) else ".,":
        if _GROUPED[mark].fullmatch(digits):
            return float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + power)
    return None
