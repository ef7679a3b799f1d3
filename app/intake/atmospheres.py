"""The atmosphere and gas that a lab's words name."""

import re
import unicodedata

# For each kind: words that name it anywhere, and words that do only in a header or a cell.
_KIND_WORDS = {
    "reducing": (
        "reducing reduzierend réductrice 还原 还原性 弱还原性",
        "r red redn reduction reduced reductive réducteur",
    ),
    "oxidizing": (
        "oxidizing oxidising oxidierend oxydante 氧化性 氧化气氛",
        "o ox oxi oxid oxidation oxidative oxidant oxidized oxidised oxydant oxydierend 氧化",
    ),
    "inert": ("inert 惰性", "neutral"),
}
ATMOSPHERE_WORDS = {
    word: kind for kind, words in _KIND_WORDS.items() for word in " ".join(words).split()
} | {"air": "oxidizing", "n2": "inert"}
"""Those that may stand in a header, in lower case."""


def _pattern(words: str) -> str:
    """A long word, or a Chinese one, may have any ending."""
    return "|".join(w if w.isascii() and len(w) < 5 else rf"{w}\w*" for w in words.split())


_KINDS = {kind: _pattern(" ".join(words)) for kind, words in _KIND_WORDS.items()}
_IN_TITLES = {
    kind: re.compile(
        rf"(?<![a-z])(?:{_pattern(anywhere)})|^(?:{short.replace(' ', '|')})(?<=..)\.?$", re.M
    )
    for kind, (anywhere, short) in _KIND_WORDS.items()
}
_GASES = {
    "air": r"air|luft|\w*空气\w*",
    "O2": r"o2|oxygen|sauerstoff|氧气\w*",
    "H2": r"h2|hydrogen|氢气\w*",
    "CO": r"co|monoxide|一氧化碳",
    "CO2": r"co2|dioxide|二氧化碳",
    "N2": r"n2|nitrogen|stickstoff|氮气\w*",
    "Ar": r"ar|argon|氩气\w*",
    "He": r"he|helium|氦气\w*",
}
_UNKNOWN = {"", "-", "--", "—", "–", "?", "unknown", "na", "n/a", "n.a.", "none", "未知"}
_CARRIERS = {"N2", "Ar", "He"}
_AIR_OXYGEN_PCT = (19.0, 22.0)


def atmospheres_named(text: str) -> tuple[str, ...]:
    """Return each atmosphere that a title or a note names. The text is in lower case."""
    text = text.replace("inertinit", "")  # a maceral of coal
    return tuple(kind for kind, pattern in _IN_TITLES.items() if pattern.search(text))


def read_atmosphere(text: str) -> tuple[str, str] | None:
    """Return (atmosphere, gas), or None for words that name neither or contradict each other.

    The gas is "unknown" where only the kind is named. A mixture is written like "CO/CO2".
    """
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    if text in _UNKNOWN:
        return "unknown", "unknown"
    if re.search(r"\b(?:non|not|no|without|free)\b", text):
        return None
    words = re.findall(r"[^\W\d_]+(?:2(?!\d))?", text)
    kinds, gases = _named(_KINDS, words), _named(_GASES, words)
    if not gases:
        return (kinds[0], "unknown") if len(kinds) == 1 else None
    gas = _gas(text, gases)
    if "air" in gases or "O2" in gases:
        return None if set(kinds) - {"oxidizing"} else ("oxidizing", gas)
    if len(kinds) > 1:
        return None
    return (kinds or ["reducing" if "CO" in gases or "H2" in gases else "inert"])[0], gas


def _named(patterns: dict[str, str], words: list[str]) -> list[str]:
    return [
        name
        for name, pattern in patterns.items()
        if any(re.fullmatch(pattern, word) for word in words)
    ]


def _gas(text: str, gases: list[str]) -> str:
    if "air" in gases:
        return "air"
    oxygen_pct = _oxygen_pct(text, gases)
    if oxygen_pct is None or oxygen_pct >= 99:
        return "/".join(gases)
    balance = [gas for gas in gases if gas != "O2"]
    if _AIR_OXYGEN_PCT[0] <= oxygen_pct <= _AIR_OXYGEN_PCT[1] and _CARRIERS.issuperset(balance):
        return "air"
    return "/".join([f"{oxygen_pct:g}% O2", *balance])


def _oxygen_pct(text: str, gases: list[str]) -> float | None:
    if "O2" not in gases:
        return None
    number, oxygen = r"(?<![a-z\d])(\d{1,3}(?:[.,]\d+)?)", r"(?<![a-z])(?:o2|oxygen)"
    pair = re.search(rf"{number} ?[/:] ?{number}", text)
    if pair and len(gases) == 2:
        parts = [float(part.replace(",", ".")) for part in pair.groups()]
        oxygen_first = re.search(rf"{oxygen} ?[/:+]", text)
        return round(100 * parts[0 if oxygen_first else 1] / (sum(parts) or 1), 1)
    share = re.search(rf"{number} ?(?:vol\.? ?)?% ?{oxygen}", text) or re.search(
        rf"{oxygen}[ :=(]*{number} ?%", text
    )
    return float(share[1].replace(",", ".")) if share else None
