"""What the text around a TG table states: the specimen's mass, the heating rates and the gas."""

import re
from dataclasses import dataclass

from app.intake.atmospheres import read_atmosphere
from app.intake.tg.columns import MILLIGRAMS, in_english

# These patterns see text whose runs of spaces are single, which bounds their backtracking.
_VALUE = r"(?<!\d)(\d{1,9}(?:[.,]\d{1,20})?)"
_BETWEEN = r"""[\t :=,;|"(\[]{0,20}"""
_LINE_START = r"^[^\w\n]{0,9}(?:(?:hd|xcomment)[\t,; ]{1,9})?"
_MASS_UNIT = r"(mg|[μu]g|g)\b"
_AMOUNT = rf"[ /(\[]{{0,4}}(?:{_MASS_UNIT})?[)\]]?{_BETWEEN}{_VALUE}{_BETWEEN}(?:{_MASS_UNIT})?"
_SPECIMEN = r"(?:sample|initial|specimen)"
_MASS = r"(?:mass|weight|wt\.?|size|amount)"
_SPECIMEN_MASS = re.compile(
    rf"{_LINE_START}(?:(?:{_SPECIMEN} ){{1,2}}{_MASS}|{_MASS} (?:\w{{1,3}} ){{0,2}}{_SPECIMEN})"
    + _AMOUNT,
    re.MULTILINE,
)
_ANY_MASS = re.compile(_LINE_START + _MASS + _AMOUNT, re.MULTILINE)
# Mettler's report has "Sample:", and under it "name, 12.8020 mg".
_METTLER_MASS = re.compile(rf"^\W?sample ?(?:id)?:[^\w\n]*\n.*, (){_VALUE} (mg)", re.MULTILINE)
_PER_MINUTE = r"(?:[^\w\s]? ?c|cel|k) ?(?:/ ?min| ?min\^?-1)"
_RATES = re.compile(
    rf"{_VALUE}[\s(\[]{{0,3}}{_PER_MINUTE}"
    rf"|(?:heating |heiz)rate[ (\[/]{{0,3}}(?:{_PER_MINUTE}|c min)[)\]]?{_BETWEEN}{_VALUE}"
)
# The word must be in a line's label: a sample may well be called "gas coal".
_GAS = re.compile(
    rf"{_LINE_START}(?:[a-z]+ ){{0,3}}(atmosphere|purge|gas)(?![a-z])(.*)|k/min,()(.*ml/min)"
)
_OTHER_GAS = re.compile(r"protective|schutz|balance|cool")
# TA's instruments list a gas for each channel, and the programme selects one.
_CHANNEL = re.compile(r"(?<!: )\bgas ?#?([1-4])\b[\t :=,;]{1,9}((?:(?!gas ?#?[1-4]\b)[^\n])*)")
_SELECTS = re.compile(r"select gas\W{1,3}(?:gas ?)?([1-4])\b")
_SELECTED = re.compile(r"selected gas(?: channel)?\W{1,9}(?:gas ?)?([1-4])\b")
_LONGEST_LINE, _MOST_LINES = 500, 1000


@dataclass(frozen=True)
class Stated:
    initial_mass_mg: float | None
    heating_rates_c_min: tuple[float, ...]
    atmospheres: frozenset[tuple[str, str]]
    """(atmosphere, gas) for each gas that the file names around the specimen."""


def stated_in(before: list[str], after: list[str]) -> Stated:
    """Return what is stated in the lines before and after the table."""
    head, tail = _plain(before), _plain(after)
    programme = "\n".join(line for line in tail.split("\n") if "k/min" in line)
    return Stated(
        _mass_mg(head, tail),
        _rates(head) or _rates(tail),
        _atmospheres(head) or _atmospheres(programme),
    )


def _plain(lines: list[str]) -> str:
    text = "\n".join(line[:_LONGEST_LINE] for line in lines[:_MOST_LINES])
    return re.sub(" {2,}", " ", in_english(text))


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _mass_mg(head: str, tail: str) -> float | None:
    """After the table, a bare "Weight" is the crucible's."""
    both = f"{head}\n{tail}"
    for pattern, text in ((_METTLER_MASS, both), (_SPECIMEN_MASS, both), (_ANY_MASS, head)):
        for unit_before, value, unit_after in pattern.findall(text):
            if unit := unit_before or unit_after:
                return _decimal(value) * MILLIGRAMS[unit] or None
    return None


def _rates(text: str) -> tuple[float, ...]:
    rates = (_decimal(first or second) for first, second in _RATES.findall(text))
    return tuple(dict.fromkeys(rate for rate in rates if rate > 0))


def _atmospheres(text: str) -> frozenset[tuple[str, str]]:
    # PerkinElmer lists the programme in order. A gas chosen after the last ramp is not its gas.
    text = text.rpartition("heat from")[0] or text
    named = set()
    channels = {number: gas for number, gas in _CHANNEL.findall(text) if "ramp" not in gas}
    selected = _SELECTS.findall(text.rpartition("ramp")[0]) or _SELECTED.findall(text)
    if selected and channels.keys() >= {*selected}:
        text = "\n".join(f"gas {channels[number]}" for number in selected)
    for line in text.split("\n"):
        if (found := _GAS.search(line)) and not _OTHER_GAS.search(line):
            kind, gas = read_atmosphere(found[2] or found[4] or "") or ("unknown", "unknown")
            if gas != "unknown" or (kind != "unknown" and found[1] == "atmosphere"):
                named.add((kind, gas))
    return frozenset(named)
