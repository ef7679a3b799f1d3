"""Numbers as packed decimal: their JSON at two characters a byte. SQL can unpack it."""

import json
from collections.abc import Sequence

# What the hexadecimal digits above 9 stand for, in the order of packing.
_SYMBOLS = {"A": "],[", "B": ",", "C": ".", "D": "-", "E": "e", "F": "null"}
_PADDING = "A"


def pack(points: Sequence[Sequence[float | None]]) -> bytes:
    """Return one or more lists of finite numbers, packed."""
    text = json.dumps(points, separators=(",", ":"), allow_nan=False)
    text = text.replace(".0,", ",").replace(".0]", "]").replace("+", "")[2:-2]
    for digit, symbol in _SYMBOLS.items():
        text = text.replace(symbol, digit)
    return bytes.fromhex(text + _PADDING * (len(text) % 2))


def unpacking(hexadecimal: str) -> str:
    """Return SQL that gives the JSON, from SQL that gives the bytes in upper-case hexadecimal."""
    text = f"rtrim({hexadecimal}, '{_PADDING}')"
    for digit, symbol in _SYMBOLS.items():
        text = f"replace({text}, '{digit}', '{symbol}')"
    return f"'[[' || {text} || ']]'"
