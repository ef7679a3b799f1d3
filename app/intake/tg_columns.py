"""Which columns of a TG export hold temperature, time and mass, and in which units."""

import re
import unicodedata
from dataclasses import dataclass

SECONDS = {
    "s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0, "ms": 0.001,
    "min": 60.0, "mins": 60.0, "minute": 60.0, "minutes": 60.0,
    "h": 3600.0, "hr": 3600.0, "hour": 3600.0, "hours": 3600.0,
}  # fmt: skip
MILLIGRAMS = {"mg": 1.0, "μg": 0.001, "ug": 0.001, "g": 1000.0}
_DEGREES = {"c": "C", "oc": "C", "degc": "C", "celsius": "C", "k": "K", "kelvin": "K", "f": "F"}
_PERCENT = {"%", "pct", "percent", "percentage"}
_CHINESE = {
    "温度": "temperature", "时间": "time", "质量": "mass", "重量": "mass", "失重": "mass loss",
    "样品": "sample", "程序": "program", "速率": "rate",
}  # fmt: skip


def _words(text: str) -> set[str]:
    return set(text.split())


_TEMPERATURE = _words("temp temperature temperatur température temperatura probentemperatur ts tr")
_PROGRAMMED = _words("tr program programme programmed furnace reference ref set setpoint oven")
_NOT_TEMPERATURE = _words(
    "difference diff delta δ deriv derivative rate min dta ambient room cold junction onset peak "
    "ignition burnout ashing deformation softening hemisphere hemispherical flow fluid melting"
)
_TIME = _words("time zeit temps tiempo tempo")
_MASS = _words("mass masse massa masa weight gewicht poids peso tg tga")
_MASS_IF_IN_MASS_UNITS = _words("value m w wt δm residue")
_NOT_MASS = _words(
    "dtg dtga deriv derivative d dm dw dt baseline blank flow rate mw μv uv crucible pan "
    "reference molar initial"
)
_LOSS = _words("loss lost verlust perte")
_LAB_TABLE = re.compile(
    r"visc|viskos|[粘黏]度|η|sio2|al2o3|\b(?:ash|moisture|volatiles?|component|[ishf]t)\b"
)
# Cheap to search for, and part of every header that names a temperature.
NAMES_TEMPERATURE = re.compile(r"temp|温度|(?<![a-z])t[sr]?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str | None
    """A key of `SECONDS` or `MILLIGRAMS`, "%", "C", "K" or "F"; None if the header has none."""
    rank: int = 0
    """Among columns of one role, the lowest is used."""
    is_loss: bool = False


@dataclass(frozen=True)
class Layout:
    headers: tuple[str, ...]
    temperature: Column
    mass: Column
    time: Column | None
    rivals: tuple[Column, ...]
    """Other columns with as good a claim to be the temperature or the mass."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.temperature, self.mass, *([self.time] if self.time else []))


def layout_of(headers: list[str]) -> Layout | None:
    """None unless the headers name a temperature and a mass, and nothing of another lab test."""
    roles: dict[str, list[Column]] = {"temperature": [], "mass": [], "time": []}
    for index, header in enumerate(headers):
        text = _plain(header)
        if _LAB_TABLE.search(text):
            return None
        if found := _role(index, header, set(re.findall(r"[^\W\d_]+|%", text))):
            roles[found[0]].append(found[1])
    temperatures, masses, times = (
        sorted(columns, key=lambda column: column.rank) for columns in roles.values()
    )
    if not temperatures or not masses:
        return None
    rivals = [c for best, *rest in (temperatures, masses) for c in rest if c.rank == best.rank]
    return Layout(
        tuple(headers), temperatures[0], masses[0], next(iter(times), None), tuple(rivals)
    )


def _plain(header: str) -> str:
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z])|_|[ºÂ]", " ", header)
    text = unicodedata.normalize("NFKC", text).casefold()
    for chinese, english in _CHINESE.items():
        text = text.replace(chinese, f" {english} ")
    return text


def _role(index: int, header: str, words: set[str]) -> tuple[str, Column] | None:
    header = " ".join(header.strip("# ").split())
    degrees = next((_DEGREES[word] for word in sorted(words) if word in _DEGREES), None)
    clock = next((word for word in sorted(words) if word in SECONDS), None)
    weight = "%" if words & _PERCENT else next((w for w in MILLIGRAMS if w in words), None)
    if words & _MASS or (weight and words & _MASS_IF_IN_MASS_UNITS):
        if words & _NOT_MASS or degrees or clock:
            return None
        is_loss = bool(words & _LOSS)
        # A mass in mg also gives the specimen's size, and is never normalised to another point.
        rank = 8 * is_loss + 4 * ("unsubtracted" in words) + {"%": 1, None: 2}.get(weight, 0)
        return "mass", Column(index, header, weight, rank, is_loss)
    if words & _TEMPERATURE or ("t" in words and degrees) or header == "T":
        if words & _NOT_TEMPERATURE or weight:
            return None
        rank = 8 if words & _PROGRAMMED else 0 if words & {"sample", "ts"} else 4
        return "temperature", Column(index, header, degrees, rank + (degrees != "C"))
    if (words & _TIME and "date" not in words) or ("t" in words and clock) or header == "t":
        unit = clock or ("min" if "m" in words else None)
        return "time", Column(index, header, unit, (unit is None) + 2 * ("step" in words))
    return None
