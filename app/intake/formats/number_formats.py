"""What a workbook's number format adds to the meaning of a number: a bound, a unit or zeros."""

import operator
import re
from dataclasses import dataclass
from functools import lru_cache

from app.intake.formats.grid import Cell, unambiguous_text

_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) ?(-?\d*\.?\d+)\]")
_COMPARE = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|((?i:general)|[0#?][0#?.,]*)|(.)')
_BOUND = re.compile(r"[<>≤≥＜＞]=?")
_SUFFIX = re.compile(r"\+|[°º] ?F|℉|K|ppm|mg/kg|g/kg|kcal/kg|kJ/kg|Btu/lb")
_NUMBER = "\0"


@dataclass(frozen=True)
class _Section:
    """One of a format's parts between semicolons."""

    condition: tuple[str, float] | None
    text: str
    """What is shown, with `_NUMBER` for the number; "" if it adds nothing."""
    is_percent: bool
    padded_digits: int


def adds_meaning(number_format: str) -> bool:
    """Return whether a cell of this format may mean more than its number."""
    return any(part.text or part.padded_digits for part in _sections(number_format))


def as_shown(value: float, number_format: str) -> Cell:
    """Return text such as ">1500", "48.2%" or "007" if the format shows it, else the number."""
    sections = _sections(number_format)
    if any(part.condition for part in sections):
        holds = (p for p in sections if not (c := p.condition) or _COMPARE[c[0]](value, c[1]))
        section = next(holds, None)
    else:
        wanted = 0 if value > 0 else 1 if value < 0 else 2
        section = sections[wanted if wanted < len(sections) else 0]
    if section and section.text:
        shown = 100 * value if section.is_percent else value
        return section.text.replace(_NUMBER, unambiguous_text(float(f"{shown:.12g}")))
    if section and section.padded_digits and value.is_integer():
        return f"{int(value):0{section.padded_digits}d}"
    return value


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[_Section]:
    return [_section(text) for text in _SECTION.findall(number_format[:255]) or ["General"]]


def _section(text: str) -> _Section:
    tokens = _TOKEN.findall(text)
    shown = "".join(_NUMBER if t[2] else t[0] + t[1] + t[3] for t in tokens).strip()
    before, number, after = (part.strip() for part in shown.partition(_NUMBER))
    is_percent = any(token[3] == "%" for token in tokens)
    if not number:
        kept = before if _BOUND.match(before) or re.fullmatch(r"\d+ ?\+", before) else ""
    else:
        before = before if _BOUND.fullmatch(before) or text.startswith('"+"') else ""
        after = "%" if is_percent else after if _SUFFIX.fullmatch(after) else ""
        kept = before + number + after if before or after else ""
    condition = _CONDITION.search(text)
    return _Section(
        (condition[1], float(condition[2])) if condition else None,
        kept,
        is_percent,
        len(text) if re.fullmatch("00+", text) else 0,
    )
