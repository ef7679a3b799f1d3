"""Which columns of a TG export hold temperature, time and mass, and in which units."""

import re
import unicodedata
from dataclasses import dataclass, replace

# German and Chinese join words, so most of these match within a word.
_ENGLISH = {
    " temperature ": r"temp[eé]ratur[ae]?|\bтемп\w*|温度",
    " time ": r"zeit|\b(?:elapsed|temps|tiempo|tempo|время)\b|时间|時間",
    " mass ": r"massen?|massa|gewichts?|\b(?:masa|poids|peso|масс[аы]|вес)\b|质量|質量|重量",
    " sample mass ": r"einwaage|навеска",
    " mass loss ": r"失重|減量",
    " loss ": r"verlust|abnahme|\b(?:lost|perte|p[eé]rdida|perdita|perda|потеря)\b",
    " change ": r"(?:ä|ae)nderung|\b(?:variation|delta)\b|δ|变化|変化",
    " sample ": r"proben?|[eé]chantillon|muestra|amostra|campione|образ(?:ец|ца)|样品|试样|試料",
    " furnace ": r"ofen|\b(?:oven|four|[hf]orno|печ[иь])\b|炉",
    " program ": r"programm(?:ed?)?|soll|程序",
    " reference ": r"referenz|référence|\bref\b|参比",
    " initial ": r"\b(?:initiale|inicial|iniziale)\b|anfangs|初始",
    " value ": r"\bwert\b|\bvaleur\b",
    " rate ": r"速率|速度",
    " gas ": r"spülgas|\bga[zs]\b",
    " atmosphere ": r"atm[oó]s(?:ph|f)\w*|气氛|雰囲気",
    "min": r"\bмин\b",
    "mg": r"\bмг\b",
    # Where "µ" was lost to a wrong encoding, the unit must not become grams.
    "μg": r"[\ufffd?æ]g\b",
}
_FOREIGN = re.compile("|".join(f"({pattern})" for pattern in _ENGLISH.values()))
_IN_ORDER = list(_ENGLISH)


def in_english(text: str) -> str:
    """Return lower-case English, with `SampleTemp` and `sample_temp` as two words."""
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z])|_|[ºÂ]", " ", text)
    text = unicodedata.normalize("NFKC", text).casefold()
    return _FOREIGN.sub(lambda found: _IN_ORDER[(found.lastindex or 1) - 1], text)


SECONDS = {
    "s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0, "sek": 1.0, "ms": 0.001,
    "min": 60.0, "mins": 60.0, "minute": 60.0, "minutes": 60.0,
    "h": 3600.0, "hr": 3600.0, "hour": 3600.0, "hours": 3600.0,
}  # fmt: skip
MILLIGRAMS = {"mg": 1.0, "μg": 0.001, "ug": 0.001, "g": 1000.0}
_DEGREES = {
    "c": "C", "oc": "C", "øc": "C", "degc": "C", "cel": "C", "celsius": "C",
    "k": "K", "kelvin": "K", "f": "F", "degf": "F", "fahrenheit": "F",
}  # fmt: skip
_PERCENT = {"%", "pct", "percent", "percentage"}


def _words(text: str) -> set[str]:
    return set(text.split())


_TEMPERATURE = _words("temp temperature ts tr")
_PROGRAMMED = _words("tr program prog furnace reference set setpoint")
_NOT_TEMPERATURE = _words(
    "difference diff change deriv derivative rate min dta ambient room cold junction onset peak "
    "ignition burnout ashing deformation softening hemisphere hemispherical flow fluid melting"
)
_MASS = _words("mass weight tg tga")
_MASS_IF_IN_MASS_UNITS = _words("value m dm w wt residue residual")
_NOT_MASS = _words(
    "dtg dtga deriv derivative d dt baseline blank flow rate mw μv uv dsc dta crucible pan "
    "reference molar initial"
)
_CORRECTED = _words("subtr subtracted corr corrected")
_LAB_TABLE = re.compile(
    r"visc|viskos|[粘黏]度|η|sio2|al2o3|\b(?:ash|moisture|volatiles?|component|[ishf]t)\b"
)
# Setaram names the blank that was subtracted, as in "TG |-b [its name] (mg)".
_BLANK_NAMED = re.compile(r"\|.*\]")
_RATIO = re.compile(r"\b(m?g|m|w) ?/ ?\1[0o]?\b")
_PER_MASS = re.compile(r"\b[wj] ?/? ?m?g\b")
# Cheap to search for, and part of every header that names a temperature.
NAMES_TEMPERATURE = re.compile(r"temp|темп|温度|°c|℃|(?<![a-z])t[sr]?(?![a-z])", re.IGNORECASE)
_BY_UNIT_ALONE, _FROM_DTG = 20, 30
HEATING_RATE = re.compile(r"\d{1,4}(?:[.,]\d{1,3})? ?°? ?[ck] ?/ ?min")
_DERIVATIVE = _words("dtg dtga drtga deriv derivative dm dw")
_NOT_DTG = _words("max maximum peak mean second nd")
_SIGNAL_WORDS = (
    _TEMPERATURE | _MASS | _MASS_IF_IN_MASS_UNITS | _DERIVATIVE | _PERCENT
    | {*SECONDS, *MILLIGRAMS, *_DEGREES} | _words("time t loss change sample name dsc dta")
)  # fmt: skip


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str | None
    """A key of `SECONDS` or `MILLIGRAMS`, "%", "C", "K" or "F"; None if the header has none."""
    rank: int = 0
    """Among columns of one role, the lowest is used."""
    is_loss: bool = False
    per: str | None = None
    """For a DTG column, what the loss is per: a key of `SECONDS`, or "C"."""


@dataclass(frozen=True)
class Layout:
    headers: tuple[str, ...]
    temperature: Column
    mass: Column
    time: Column | None
    other_temperatures: tuple[Column, ...]
    """Columns with as good a claim as the chosen one."""
    other_runs: tuple["Layout", ...] = ()
    """Those that stand to the right of this one."""

    @property
    def columns(self) -> tuple[Column, ...]:
        """Return the temperature, the mass and any time."""
        return (self.temperature, self.mass, *([self.time] if self.time else []))

    @property
    def ambiguity(self) -> tuple[bool, bool, int, int]:
        """Of two readings of the same lines, the one with the lower value is the better."""
        unnamed = sum(column.rank == _BY_UNIT_ALONE for column in self.columns)
        rivals = len(self.other_runs) + len(self.other_temperatures)
        return bool(self.mass.per), not self.time, rivals, unnamed


def layout_of(headers: list[str]) -> Layout | None:
    """Return the columns, if the headers name a temperature, a mass and no other lab test."""
    roles: dict[str, list[Column]] = {"temperature": [], "mass": [], "time": []}
    for index, header in enumerate(headers):
        text = in_english(_BLANK_NAMED.sub(" corrected ", header))
        text = HEATING_RATE.sub(" ", text)
        if _LAB_TABLE.search(text):
            return None
        if found := _role(index, " ".join(header.strip("# ").split()), text):
            roles[found[0]].append(found[1])
    if not roles["temperature"] or not roles["mass"]:
        return None
    runs = []
    for mass in sorted(_best(roles["mass"], 0), key=lambda column: column.index):
        temperature, *other_temperatures = _best(roles["temperature"], mass.index)
        time = next(iter(_best(roles["time"], mass.index)), None)
        if temperature.rank == _BY_UNIT_ALONE and not time:
            return None
        runs.append(Layout(tuple(headers), temperature, mass, time, tuple(other_temperatures)))
    return replace(runs[0], other_runs=tuple(runs[1:]))


def name_in(header: str) -> str:
    """Return what a header says besides its signal and unit: "coal" of "TG coal (%)"."""
    parts = re.split(f"({HEATING_RATE.pattern})", header, flags=re.IGNORECASE)
    for n in range(0, len(parts), 2):
        words = re.findall(r"[^\s/()\[\]_,:;]+", parts[n])
        parts[n] = " ".join(w for w in words if _is_name(w))
    return " ".join(" ".join(parts).split())


def _is_name(word: str) -> bool:
    return any(map(str.isdigit, word)) or not _words_in(in_english(word)) <= _SIGNAL_WORDS


def _words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|%", _RATIO.sub("mass", text)))


def _best(columns: list[Column], mass_index: int) -> list[Column]:
    """Those of the best rank. Where each curve has its own x column, that is the one before it."""
    best = min((column.rank for column in columns), default=0)
    return sorted(
        (column for column in columns if column.rank == best),
        key=lambda column: (column.index > mass_index, abs(column.index - mass_index)),
    )


def _role(index: int, header: str, text: str) -> tuple[str, Column] | None:
    words = _words_in(text)
    degrees = next((_DEGREES[word] for word in sorted(words) if word in _DEGREES), None)
    clock = next((word for word in sorted(words) if word in SECONDS), None)
    weight = "%" if words & _PERCENT else next((w for w in MILLIGRAMS if w in words), None)
    if words & _DERIVATIVE and weight and (clock or degrees) and not words & _NOT_DTG:
        return "mass", Column(index, header, weight, _FROM_DTG + (weight != "%"), per=clock or "C")
    if words & _MASS or (weight and words & _MASS_IF_IN_MASS_UNITS):
        if words & _NOT_MASS or degrees or clock or _PER_MASS.search(text):
            return None
        return "mass", Column(index, header, weight, _mass_rank(words, weight), "loss" in words)
    if words & _TEMPERATURE or ("t" in words and degrees) or header == "T":
        if words & _NOT_TEMPERATURE or weight:
            return None
        rank = 8 if words & _PROGRAMMED else 0 if words & {"sample", "ts"} else 4
        return "temperature", Column(index, header, degrees, rank + (degrees != "C"))
    if ("time" in words and "date" not in words) or ("t" in words and clock) or header == "t":
        unit = clock or ("min" if "m" in words else None)
        return "time", Column(index, header, unit, (unit is None) + 2 * ("step" in words))
    # A name in a language that is not listed, with a unit that leaves no doubt.
    if re.fullmatch(r"[\W\d]*[^\W\d_]{4,}[ .]*[ /(\[][ °]*[a-z]+[)\] ]*", text):
        if "°c" in text and not words & _NOT_TEMPERATURE:
            return "temperature", Column(index, header, "C", _BY_UNIT_ALONE)
        if clock:
            return "time", Column(index, header, clock, _BY_UNIT_ALONE)
    return None


def _mass_rank(words: set[str], unit: str | None) -> int:
    """A mass in mg also gives the specimen's size, and is never normalised to another point."""
    by_unit = 1 if "unsubtracted" in words else {"%": 2, None: 3}.get(unit, 0)
    return 8 * bool(words & {"loss", "change", "dm"}) + 4 * (not words & _CORRECTED) + by_unit
