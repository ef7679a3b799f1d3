"""What titles, notes and the names of groups of columns say about the values."""

import re
import unicodedata
from dataclasses import astuple, dataclass, replace

from app.intake.atmospheres import atmospheres_named
from app.intake.bases import moisture_bases_named, names_other_basis, recipe_bases_named
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning
from app.intake.tables.headers.spellings import OTHER_TESTS, WATER_NAMES

_TEMPERATURE_UNITS = {
    "c": r"(?:°|deg\.?|degrees) ?c\b|celsius",
    "f": r"(?:°|deg\.?|degrees) ?f\b|fahrenheit|\(f\)",
    "k": r"\bin k\b|\bin kelvin|[(\[]k(?:elvin)?[)\]]",
}
_VISCOSITY_UNITS = {
    "pas": r"\bpa[ ·.*]?s\b",
    "p": r"\bpoises?\b|\bdpa[ ·.*]?s\b",
    "cp": r"\bcentipoise|\bcp\b|\bmpa[ ·.*]?s\b",
}
_CONTENT_UNITS = {
    "molpct": r"\bmol(?:e|ar)?\.?[ -]?(?:%|percent|pct|fraction)|摩尔",
    "wtpct": r"\b(?:wt|weight|mass)\.?[ -]?(?:%|percent|pct|fraction)",
}
_SMALL_UNITS = {"gkg": r"(?:\(|\bin )(?:g[/ ]kg|mg/g)", "ppm": r"(?:\(|\bin )(?:ppm|mg[/ ]kg|μg/g)"}
_OF_ANALYSIS = re.compile(r"proximate|ultimate|elemental|immediat|elementar|工业分析|元素分析")
_HEATING = r"calorific|heating val|energy|\bcv\b|发热量"
_GROSS = r"\b(?:gross|higher|hhv|gcv|qgr|brennwert)|高位"
_NET = r"\b(?:net\b|lower|lhv|ncv|qnet|heizwert)|低位"


@dataclass(frozen=True)
class TitleHints:
    """Each field lists everything of its kind that the text names."""

    bases: tuple[str, ...]
    gross_bases: tuple[str, ...]
    net_bases: tuple[str, ...]
    """Those of the bases that hold for a heating value, not being another analysis's."""
    recipe_bases: tuple[str, ...]
    atmospheres: tuple[str, ...]
    temperature_units: tuple[str, ...]
    viscosity_units: tuple[str, ...]
    content_units: tuple[str, ...]
    small_units: tuple[str, ...]

    @classmethod
    def read(cls, *texts: str) -> "TitleHints":
        """Return what the texts name."""
        text = "\n".join(text[:300] for text in texts).replace("º", "°").replace("˚", "°")
        text = unicodedata.normalize("NFKC", text).casefold()
        # "Ashed at 815 °C" says nothing of the table's unit.
        text = re.sub(r"\d ?° ?[cf]\b", "", text)
        named_units = (
            tuple(key for key, pattern in patterns.items() if re.search(pattern, text))
            for patterns in (_TEMPERATURE_UNITS, _VISCOSITY_UNITS, _CONTENT_UNITS, _SMALL_UNITS)
        )
        heating = _heating_bases(text, _GROSS, _NET), _heating_bases(text, _NET, _GROSS)
        bases = moisture_bases_named(text), *heating, recipe_bases_named(text)
        return cls(*bases, atmospheres_named(text), *named_units)

    def or_else(self, wider: "TitleHints") -> "TitleHints":
        """Return these hints, and the wider ones of each kind that these lack."""
        return TitleHints(*(a or b for a, b in zip(astuple(self), astuple(wider), strict=True)))

    @property
    def names_conditions(self) -> bool:
        return bool(self.bases or self.atmospheres)

    @property
    def names_units(self) -> bool:
        return bool(self.temperature_units or self.viscosity_units or self.content_units)

    def bases_for(self, name: str) -> tuple[str, ...]:
        """Return the bases that hold for the fuel column of this clean name."""
        return {"hhv_mj_kg": self.gross_bases, "lhv_mj_kg": self.net_bases}.get(name, self.bases)

    def with_unit(self, meaning: Meaning) -> Meaning:
        """Return the meaning with the unit that is named, if it states none itself."""
        dimension = meaning.quantity.dimension
        named = {units.TEMPERATURE: self.temperature_units, units.VISCOSITY: self.viscosity_units}
        if meaning.quantity.group == "ash" and self.content_units == ("molpct",):
            named[units.PERCENT] = self.content_units
        if dimension is None or meaning.states_unit or not (key := sole(named.get(dimension, ()))):
            return meaning
        return replace(meaning, unit=dimension.units[key])

    def over_column(self, meaning: Meaning) -> Meaning:
        """Return the meaning with what the heading over its group of columns adds."""
        meaning = self.with_unit(meaning)
        if meaning.quantity.group == "fuel" and meaning.name not in ("price_per_t", *WATER_NAMES):
            return replace(meaning, basis=meaning.basis or sole(self.bases_for(meaning.name)))
        if meaning.name in WATER_NAMES and sole(self.bases) in ("as_received", "air_dried"):
            return replace(meaning, basis=meaning.basis or sole(self.bases))
        if meaning.quantity.group == "melting" or meaning.name == "viscosity_pa_s":
            return replace(meaning, atmosphere=meaning.atmosphere or sole(self.atmospheres))
        return meaning


def _heating_bases(text: str, own: str, other: str) -> tuple[str, ...]:
    """A line about the proximate or ultimate analysis covers only a heating value that it names."""

    def covers(line: str) -> bool:
        is_named = re.search(own, line) or (
            re.search(_HEATING, line) and not re.search(other, line)
        )
        return bool(is_named or not _OF_ANALYSIS.search(line))

    return moisture_bases_named("\n".join(filter(covers, text.split("\n"))))


def is_section_heading(text: str) -> bool:
    """Return whether a line in a list says something of the results below it."""
    hints = TitleHints.read(text)
    return (
        hints.names_conditions
        or bool(hints.temperature_units)
        or names_other_test(text)
        or names_other_basis(text)
    )


def names_other_test(text: str) -> bool:
    """Return whether a heading is over temperatures or oxides that are not the ash's own."""
    return bool(re.search(OTHER_TESTS, text.casefold()))


def names_analysis(text: str) -> bool:
    """Return whether a heading is that of one analysis, and so ends where the next begins."""
    return bool(
        _OF_ANALYSIS.search(text.casefold()) or re.search(r"(?i)fusi|\bash\b(?!.free)", text)
    )


def sole(named: tuple[str, ...]) -> str | None:
    """Return the one thing that is named, or None."""
    return named[0] if len(named) == 1 else None
