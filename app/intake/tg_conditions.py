"""What the text around a TG table states: the specimen's mass, the heating rates and the gas."""

import re
from dataclasses import dataclass

from app.intake.atmospheres import read_atmosphere
from app.intake.tg_columns import MILLIGRAMS

_VALUE = r"(\d+(?:[.,]\d+)?)"
_BETWEEN = r"""[\s:=,;|"]*"""
_MASS_UNIT = r"(mg|[µμu]g|g)\b"
_MASS = re.compile(
    r"^\W*(?:(?:sample|initial|specimen)[ _])?(?:mass|weight|size|einwaage|样品质量)"
    rf"[ _/(\[]*(?:{_MASS_UNIT})?[)\]]?{_BETWEEN}{_VALUE}{_BETWEEN}(?:{_MASS_UNIT})?",
    re.IGNORECASE | re.MULTILINE,
)
# Mettler's report has "Sample:", and under it "name, 12.8020 mg".
_METTLER_MASS = re.compile(rf"^\W*Sample:\W*\n.*, {_VALUE} mg", re.MULTILINE)
_PER_MINUTE = r"(?:[^\w\s]?\s?C|K|℃)\s?(?:/\s?min|\s?min\^?-1)"
_RATES = re.compile(
    rf"{_VALUE}[\s(]*{_PER_MINUTE}"
    rf"|(?i:heating[ _]rate)[ _(\[/]*(?:{_PER_MINUTE}|c_min)[)\]]?{_BETWEEN}{_VALUE}"
)
_GAS = re.compile(r"(?:atmosph\w+|purge|gas|气氛)(.*)", re.IGNORECASE)
_OTHER_GAS = re.compile(r"protective|balance|cool", re.IGNORECASE)
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Stated:
    initial_mass_mg: float | None
    heating_rates_c_min: tuple[float, ...]
    atmospheres: frozenset[tuple[str, str]]
    """(atmosphere, gas) for each gas that the file names around the specimen."""


def stated_in(before: list[str], after: list[str]) -> Stated:
    """From the lines before and after the table."""
    head, tail = (
        "\n".join(line[:_LONGEST_LINE] for line in lines[:1000]) for lines in (before, after)
    )
    return Stated(_mass_mg(f"{head}\n{tail}"), _rates(head) or _rates(tail), _atmospheres(head))


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _mass_mg(text: str) -> float | None:
    if found := _METTLER_MASS.search(text):
        return _decimal(found[1]) or None
    for unit_before, value, unit_after in _MASS.findall(text):
        if unit := (unit_before or unit_after).casefold():
            return _decimal(value) * MILLIGRAMS[unit] or None
    return None


def _rates(text: str) -> tuple[float, ...]:
    rates = (_decimal(first or second) for first, second in _RATES.findall(text))
    return tuple(dict.fromkeys(rate for rate in rates if rate > 0))


def _atmospheres(text: str) -> frozenset[tuple[str, str]]:
    # PerkinElmer lists the programme in order. A gas chosen after the last ramp is not its gas.
    text = text.rpartition("Heat from")[0] or text
    named = (
        read_atmosphere(found[1])
        for line in text.splitlines()
        if (found := _GAS.search(line)) and not _OTHER_GAS.search(line)
    )
    return frozenset(each for each in named if each and each[0] != "unknown")
