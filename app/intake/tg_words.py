"""The words of TG exports, in one language and spelling."""

import re
import unicodedata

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
    """Lower case, with `SampleTemp` and `sample_temp` as two words."""
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z])|_|[ºÂ]", " ", text)
    text = unicodedata.normalize("NFKC", text).casefold()
    return _FOREIGN.sub(lambda found: _IN_ORDER[(found.lastindex or 1) - 1], text)
