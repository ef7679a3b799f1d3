"""What a header means: its column, and any unit, moisture basis or atmosphere that it states."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from app.intake.atmospheres import ATMOSPHERE_WORDS
from app.intake.bases import MOISTURE_BASES
from app.intake.tables.headers import spellings, units
from app.intake.tables.headers.spellings import QUANTITIES, ColumnKind
from app.intake.validate import possible

LONGEST_HEADER = 100
MOST_WORDS = 20
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"</?su[bp]>|\.", ""),
        (r"\b(?:din )?(?:en )?iso ?\d{3,5}\b|\bastm ?d ?\d{4}", " "),
        (
            r"\bgb ?/? ?t ?\d{3,4}|\bdin ?517\d\d|\bme-xrf\w*",
            " ",
        ),
        (r"(?:(?<=kg)|(?<=min)|(?<=lb)) ?\^?[-−]1\b", ""),
        # "ºF", typed with the ordinal sign, has become "of".
        (r"\bof(?=\s*(?:$|[)\]]))", " deg f"),
        # The temperature of ashing.
        (r"(?<=loi)[ _-]?(?:[5-9]|1[01])(?:00|25|50|75)\b|(?<=ash)[ _-]?(?:550|815)\b", " "),
        # "Silicon as SiO2" and "iron oxide (FeO)" are what the formula says.
        (
            rf"^(?:{spellings.ELEMENT_WORDS})(?:\W|i+\b|(?:di|tri|pent)?oxide|as\b)+(?=\w{{1,3}}o\d?\b)",
            "",
        ),
        (r"^(?:si|al|fe|ca|mg|ti|na|k|p|mn|s),? \(?as (?=\w{1,3}o\d?\b)", ""),
        (r"\bcal ?(?=val)", "calorific "),
        (r"±|\+/-", " error "),
        # Here TS is no dry matter.
        (r"(total sul\w+)\W+ts\b", r"\1"),
        # "Erweichung" is ISO 540's deformation, and is often put into English as softening.
        (r"softening(?=.*\bi?dt\b)", "deformation"),
        (r"%", " pct "),
        (r"[°˚]|\u030a", " deg "),
        (r"(?<=fe2o3)\*|(?<=feo)\*", "t"),
        (r"(?<=sample) ?#", " no"),
        (r"\b(log10|log|lg|ln)(?=η|eta|visc)", r"\1 "),
        # GB/T 212 writes the basis as a subscript: Mad, Vdaf, Ad.
        (r"\b(m|a|v|fc|[chnos]|cl|st|qgr|qnet)(ar|ad|daf)\b", r"\1 \2"),
        (r"\b(a|v|fc|qgr|qnet)d\b", r"\1 d"),
    )
]
_BESIDE_CONDITIONS = {
    "basis", "atmosphere", "atm", "result", "results", "value", "pct", "wt", "on", "proximate",
    "ultimate", "analysis",
}  # fmt: skip
_CYRILLIC_TWINS = str.maketrans("аекморстн", "aekmopcth")
# Oxygen and fixed carbon are found by difference, which a footnote says.
_FOOTNOTE_LETTER = re.compile(r"[ᵃᵇᶜᵉ]|(?:(?<=\bO)|(?<=\bFC)) ?[a-c]\b")
_NOT_STORED = re.compile("|".join(spellings.NOT_STORED))
_AT_TEMPERATURE = re.compile(r"(?:at |@ ?)?\b(\d{3,4}) ?[°º]? ?([CK])\b", re.IGNORECASE)


@dataclass(frozen=True)
class Meaning:
    name: str
    """A key of `QUANTITIES`."""
    unit: units.Unit | None = None
    clean: bool = False
    """Spelled as the clean name, which states the stored unit unless `unit` names another."""
    doubtful: bool = False
    """The spelling could mean something else."""
    basis: str | None = None
    atmosphere: str | None = None
    log_base: float | None = None
    at_c: float | None = None
    """The temperature of a whole column of viscosities."""

    @property
    def quantity(self) -> ColumnKind:
        return QUANTITIES[self.name]

    @property
    def states_unit(self) -> bool:
        return self.unit is not None or (self.clean and self.quantity.group != "ash")

    @property
    def possible(self) -> tuple[float, float]:
        return possible(self.name)

    @property
    def slot(self) -> tuple[object, ...]:
        """Equal for two columns that give the same thing."""
        return self.name, self.basis, self.atmosphere, self.at_c

    def spelling(self) -> str:
        """Return a header that reads as this meaning."""
        words = (
            ("log10" if self.log_base == 10 else "ln") if self.log_base else None,
            self.name,
            self.basis,
            self.atmosphere,
            f"at {self.at_c:.0f} °C" if self.at_c else None,
            f"({self.unit.name})" if self.unit else None,
        )
        return " ".join(filter(None, words))


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Return the words in lower case, with signs such as % and ° spelt out."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_CYRILLIC_TWINS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return tuple(_WORD.findall(text))


def key_of(text: str) -> str:
    """Return the text's words, joined as spellings are."""
    return "".join(words_of(text))


def is_unit(text: str) -> bool:
    """Return whether the text is the unit of some measurement."""
    return key_of(text) in units.MEASURED_UNITS


def condition_key(text: str) -> str:
    """Return the spelling of the basis or atmosphere in a cell such as "Result, % (dry basis)"."""
    words = [word for word in words_of(text[:LONGEST_HEADER]) if word not in _BESIDE_CONDITIONS]
    key = "".join(words).removesuffix("basis").removesuffix("气氛")
    return "dry" if re.fullmatch(r"(?:of|in)?dry(?:fuel|coal|biomass|sample|matter)", key) else key


def _index_spellings() -> dict[str, list[Meaning]]:
    index: dict[str, list[Meaning]] = {}
    for name in QUANTITIES:
        index.setdefault(key_of(name), []).append(
            Meaning(name, clean=True, doubtful=name in spellings.DOUBTFUL_NAMES)
        )
    for doubtful in (False, True):
        for name, text in spellings.SPELLINGS.items():
            for key in text.partition("|")[2 * doubtful].split():
                basis = spellings.IMPLIED_BASES.get(key)
                unit = units.HEATING_VALUE.units.get(key)
                index.setdefault(key, []).append(
                    Meaning(name, unit, doubtful=doubtful, basis=basis)
                )
    return index


MEANINGS = _index_spellings()


@cache
def _qualifiers(name: str) -> dict[str, dict[str, Any]]:
    """The words that may stand beside a name, and the fields of `Meaning` that each sets."""
    group, dimension = QUANTITIES[name].group, QUANTITIES[name].dimension
    found: dict[str, dict[str, Any]] = {word: {} for word in spellings.FILLERS[group]}
    if dimension is None:
        return found
    if group in ("fuel", "ash", "recipes"):
        found |= {key: {"basis": basis} for key, basis in MOISTURE_BASES.items()}
    for key, meanings in MEANINGS.items():
        # TM is the total moisture of a moisture, and the dry matter of anything else.
        for own in (m for m in meanings if m.name == name and key != "ts"):
            found[key] = {"basis": own.basis} if own.basis else {}
    if name == "chlorine_pct":
        found |= {"cl": {}}
    if name == "hhv_mj_kg":
        found |= {"gross": {}, "net": {"name": "lhv_mj_kg"}}
    if group == "recipes":
        found |= {"ash": {"basis": "ash"}, "basis": {}}
    if group == "melting" or name == "viscosity_pa_s":
        found |= {key: {"atmosphere": kind} for key, kind in ATMOSPHERE_WORDS.items()}
    if name == "viscosity_pa_s":
        found |= {key: {"log_base": base} for key, base in spellings.LOG_BASES.items()}
    return found | {
        key: {"unit": unit}
        for key, unit in dimension.units.items()
        if group == "ash" or unit is not units.MOLE_PERCENT
    }


def qualified(meaning: Meaning, words: tuple[str, ...]) -> Meaning | None:
    """Return the meaning with what the words add, or None if one does not belong beside it."""
    known = _qualifiers(meaning.name)
    if len(words) > MOST_WORDS:
        return None
    while words:
        length = next((n for n in range(len(words), 0, -1) if "".join(words[:n]) in known), 0)
        if not length:
            return None
        meaning = replace(meaning, **known["".join(words[:length])])
        words = words[length:]
    return meaning


def spans(words: tuple[str, ...]) -> Iterator[tuple[Meaning, tuple[str, ...], tuple[str, ...]]]:
    """Yield each spelling among the words, sure and long ones first, with those around it."""
    found = [
        (meaning.doubtful, -len(key), start, end, rank, meaning)
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if (key := "".join(words[start:end])) in MEANINGS
        for rank, meaning in enumerate(MEANINGS[key])
    ]
    for _, _, start, end, _, meaning in sorted(found):
        yield meaning, words[:start], words[end:]


@lru_cache(maxsize=4096)
def read_header(header: str) -> Meaning | None:
    """Return what a header means, or None if any of its words is unknown."""
    if len(header) > LONGEST_HEADER:
        return None
    plain = _read_plain_header(header)
    return plain or _read_plain_header(_FOOTNOTE_LETTER.sub("", header))


def _read_plain_header(header: str) -> Meaning | None:
    header = unicodedata.normalize("NFKC", header)
    if at := _AT_TEMPERATURE.search(header):
        meaning = _read_words(words_of(header.replace(at[0], " ")))
        if meaning and meaning.name == "viscosity_pa_s":
            return replace(meaning, at_c=int(at[1]) - 273.15 * (at[2] in "Kk"))
        return meaning if meaning and meaning.name in ("LOI", "ash_pct") else None
    return _read_words(words_of(re.sub(r"(?i)\W*[dmy]{2,4}([./-][dmy]{2,4}){2}\W*", "", header)))


def _read_words(words: tuple[str, ...]) -> Meaning | None:
    if len(words) > MOST_WORDS or _NOT_STORED.search("".join(words)):
        return None
    is_whole_unit = len(words) > 1 and "".join(words) in units.MEASURED_UNITS
    for meaning, before, after in spans(words):
        # "Ash fusion" is the name of the whole test, and "fusion" alone may be one of its points.
        if meaning.doubtful and before and not _may_follow_words(meaning, words[len(before)]):
            continue
        if meaning.name in spellings.DOUBTFUL_NAMES and (
            before not in ((), ("pct",)) or is_whole_unit
        ):
            continue
        # "% dry matter" and "dry matter basis" say what other values are a share of.
        if meaning.name == spellings.DRY_MATTER and ({*before} - {"total"} or "basis" in after):
            continue
        if (led := qualified(meaning, before)) and (whole := qualified(led, after)):
            return whole
    return None


def _may_follow_words(meaning: Meaning, first_word: str) -> bool:
    return first_word not in ("fusion", "melting") and (
        meaning.quantity.group in ("melting", "fuel")
        or meaning.name in ("viscosity_pa_s", *spellings.DOUBTFUL_NAMES)
    )


def with_unit_of(meaning: Meaning, header: str) -> Meaning:
    """Add what an unknown header says of its unit, basis and log scale, where `meaning` is mute."""
    header = unicodedata.normalize("NFKC", header)[:LONGEST_HEADER]
    words = words_of(header)
    # A bare last letter is no unit: "Point F" is not in °F.
    set_off = re.search(r"[(\[/_,°]\s*\w\W*$", header)
    tails = [words[n:] for n in range(1, len(words)) if set_off or len("".join(words[n:])) > 1]
    told = next(filter(None, (qualified(meaning, tail) for tail in tails)), meaning)
    logs = [spellings.LOG_BASES[word] for word in words if word in spellings.LOG_BASES]
    return replace(
        meaning,
        unit=meaning.unit or told.unit,
        basis=meaning.basis or told.basis,
        atmosphere=meaning.atmosphere or told.atmosphere,
        log_base=meaning.log_base
        or (logs[0] if logs and meaning.name == "viscosity_pa_s" else None),
    )
