"""What titles, notes and the names of groups of columns say about the values."""

import re
import unicodedata
from dataclasses import dataclass, replace

from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning

_BASES = {
    "as_received": r"as[ _-]?received|wet basis|\(ar\)|^ar$|收到基",
    "air_dried": r"air[ _-]?dr(?:y|ied)|as[ -]determined|\(adb?\)|^adb?$|空气干燥基|空干基",
    "dry": r"(?<!air[ _-])\bdry (?:basis|matter)|^dry$|\(dry\)|\(db\)|^db$"
    r"|(?<!空气)干燥基|(?<!空)干基",
    "dry_ash_free": r"dry,?[ _-](?:and )?ash[ _-]free|\bdaf\b|干燥无灰基",
}
_ATMOSPHERES = {
    "reducing": r"\breducing\b|^red\.?$|还原",
    "oxidizing": r"\boxidi[sz]ing\b|^ox(?:id)?\.?$|氧化性|氧化气氛",
    "inert": r"\binert\b",
}
_RECIPE_BASES = {"ash": r"\bash basis", "dry": _BASES["dry"]}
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
    "mole": r"\bmol(?:e|ar)?\.?[ -]?(?:%|percent|pct|fraction)|摩尔",
    "mass": r"\b(?:wt|weight|mass)\.?[ -]?(?:%|percent|pct|fraction)",
}


@dataclass(frozen=True)
class Hints:
    """Each field lists everything of its kind that the text names."""

    bases: tuple[str, ...]
    recipe_bases: tuple[str, ...]
    atmospheres: tuple[str, ...]
    temperature_units: tuple[str, ...]
    viscosity_units: tuple[str, ...]
    content_units: tuple[str, ...]

    @classmethod
    def read(cls, *texts: str) -> "Hints":
        text = "\n".join(text[:300] for text in texts).replace("º", "°").replace("˚", "°")
        text = unicodedata.normalize("NFKC", text).casefold()
        # "Ashed at 815 °C" says nothing of the table's unit.
        text = re.sub(r"\d ?° ?[cf]\b", "", text)
        return cls(
            *(
                tuple(key for key, pattern in patterns.items() if re.search(pattern, text, re.M))
                for patterns in (
                    _BASES,
                    _RECIPE_BASES,
                    _ATMOSPHERES,
                    _TEMPERATURE_UNITS,
                    _VISCOSITY_UNITS,
                    _CONTENT_UNITS,
                )
            )
        )

    @property
    def names_conditions(self) -> bool:
        return bool(self.bases or self.atmospheres)

    def with_unit(self, meaning: Meaning) -> Meaning:
        dimension = meaning.quantity.dimension
        named = {units.TEMPERATURE: self.temperature_units, units.VISCOSITY: self.viscosity_units}
        if dimension is None or meaning.states_unit or not (key := sole(named.get(dimension, ()))):
            return meaning
        return replace(meaning, unit=dimension.units[key])

    def over_column(self, meaning: Meaning) -> Meaning:
        meaning = self.with_unit(meaning)
        if meaning.quantity.group == "fuel" and meaning.name not in ("price_per_t", "moisture_pct"):
            return replace(meaning, basis=meaning.basis or sole(self.bases))
        if meaning.name == "moisture_pct" and sole(self.bases) in ("as_received", "air_dried"):
            return replace(meaning, basis=meaning.basis or sole(self.bases))
        if meaning.quantity.group == "melting" or meaning.name == "viscosity_pa_s":
            return replace(meaning, atmosphere=meaning.atmosphere or sole(self.atmospheres))
        return meaning


def sole(named: tuple[str, ...]) -> str | None:
    return named[0] if len(named) == 1 else None
