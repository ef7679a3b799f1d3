"""What an axis title or a legend label says: the kind of curve, its unit and any multiplier."""

import re

from app.digitizer.result import RATE_UNITS

_DEGREES_C = r"(?:[°o0º˚'\"*]|deg(?:rees?)?\.?)?c(?:el(?:sius)?)?"
_PER_UNITS = (
    ("min", "min(?:ute)?s?"),
    ("s", "s(?:ec(?:ond)?s?)?"),
    ("h", "h(?:ou)?r?s?"),
    ("degC", _DEGREES_C),
    ("degF", "(?:°|deg)f"),
    ("K", "°?k(?:elvin)?"),
)
_OTHER = re.compile(
    r"heat|dsc|dta|\bion|current|flow|intensity|signal|[mμu]w|[μu]v|w/g|m/z|absorb|pressure"
    r"|exo|endo|energy|2nd|second *deriv|d2|热流"
    r"|molecular|molar|viscos|modul|shrink|expansion|strain|stress|constant|transmit|concentr|ppm"
)
_RATE = re.compile(
    r"dr?tg|deriv|\brate|\bmlr|d[(\[]?[mwaαx%][^/]{0,8}/ ?d[(]?t|d(?:mass|weight|tg)|速率|微分"
    r"|^\S{2,3} ?/? ?dt$"  # A stacked fraction reads as two lines.
)
_MASS = re.compile(
    r"\btga?\b|mass|weight|\bwt|\bm ?/ ?m|\bw ?/ ?w|residu|conver|^[αa]\b|alpha|^[mw]\b"
    r"|gewicht|\bmasa|\bpeso|poids|质量|重量|失重|热重|^(?:%|mg)$"
)
_TEMPERATURE = re.compile(r"temp|^t\b|温度")


_HEATING_RATE = rf"(?<![\d.,])(\d+(?:[.,]\d+)?) ?(?:°?k|{_DEGREES_C}) ?(?:/ ?min|[·. ]?min ?\^?-1)"


def _without_rate(title: str) -> str:
    """The "at 10 °C/min" in a title is a condition of the run, and not the axis's unit."""
    return re.sub(
        rf"(?:heating rate\D{{0,4}})?{_HEATING_RATE}", "", _plain(title).replace("° ", "°")
    )


def _plain(title: str) -> str:
    return re.sub("[−–—]", "-", title.lower()).replace("_", " ")


def x_unit_of(title: str) -> str | None:
    """Return the unit of temperature or time that ends a title."""
    text = _without_rate(title).rstrip(" ()[]}.,@").removesuffix(" at").rstrip(" )]}.")
    if re.search(r"^1(?:000)? ?/", text):
        return None
    for unit, pattern in _PER_UNITS:
        if re.search(rf"(?<![a-z])(?:{pattern})$", text.replace("° ", "°")):
            return unit
    return "degC" if re.search("° ?c", text) else None


def kind_of(title: str) -> str | None:
    """Return what a y title shows: TG, DTG, other, or None if it is not understood."""
    text = _without_rate(title)
    if _OTHER.search(text) and not re.search("dtg", text):
        return "other"
    if _RATE.search(text) or (_per_unit(text) and not _TEMPERATURE.search(text)):
        return "DTG"
    if _MASS.search(text):
        return "TG"
    return "other" if _TEMPERATURE.search(text) else None


def is_conversion(title: str) -> bool:
    """Tell whether an axis shows the share of the total loss, which hides the residue."""
    return bool(re.search(r"conver|α|alpha|^a\b|\bd[ax] ?/", _plain(title)))


def y_unit_of(title: str, kind: str | None, x_unit: str | None) -> str | None:
    """Return the unit in a y title, if it is one that the kind of curve can have."""
    text = _without_rate(title)
    if kind == "other":
        return x_unit_of(title) if _TEMPERATURE.search(text) else None
    masses = (("%", "%|percent"), ("mg", r"\bmg"), ("ug", r"\b[μu]g"), ("g", r"[(\[/] ?g\b"))
    mass = next((unit for unit, pattern in masses if re.search(pattern, text)), None)
    if kind != "DTG":
        return mass
    if re.search(r"mg ?/ ?mg|g ?/ ?g", text):
        mass = None
    per = _per_unit(text)
    if per is None and mass and re.search("/ ?dT", title) and x_unit in ("degC", "K"):
        per = x_unit
    unit = f"{mass or 1}/{per}"
    return unit if unit in RATE_UNITS else None


def _per_unit(text: str) -> str | None:
    """None if a title names two. The flow of gas in "DTG (%/s), 50 mL/min" is not one."""
    text = re.sub(r"\d ?(?:ml|cm3|l) ?(?:/ ?min|[·. ]?min ?\^?-1)", "", text)
    units = [
        unit
        for unit, pattern in _PER_UNITS
        if re.search(
            rf"(?:/|per) ?\(?(?:{pattern})(?![a-z])|(?:(?<![a-z])|(?<=g))(?:{pattern}) ?\^?-1", text
        )
    ]
    return units[0] if len(units) == 1 else None


def multiplier_of(text: str) -> tuple[float, float] | None:
    """Return the factor and offset of a note such as 1e-3, ×10⁻³ or +9.9e1 at an axis's end."""
    note = re.sub(r"[ ^]", "", _plain(text)).replace("l", "1")
    match = re.fullmatch(
        r"(?:(?:1e|[x×*·]?10(?=-)|[x×*·]10)(-?\d\d?))?(?:([-+]\d(?:\.\d+)?e-?\d\d?))?", note
    )
    if not match or not note:
        return None
    return 10.0 ** int(match[1] or 0), float(match[2] or 0)


def power_in(title: str) -> int | None:
    """Return the exponent of a power of ten in a title, as in "DTG (10⁻³ %/s)"."""
    match = re.search(r"(?:[x×*·] ?10|\b10(?= ?\^?-)|\b1e) ?\^?(-?[1-9])(?!\d)", _plain(title))
    return int(match[1]) if match else None


def heating_rate_in(label: str) -> float | None:
    """Return the rate in °C/min in a legend label such as "10 K/min"."""
    match = re.search(_HEATING_RATE, _plain(label).replace("° ", "°"))
    return float(match[1].replace(",", ".")) if match else None


def kind_in_label(label: str) -> str | None:
    """Return the quantity that a legend label names. Stricter than a title: "A" is a specimen."""
    text = _plain(label)
    if re.fullmatch(r"t|temp\w*\.?(?: .*)?", text) or re.search(r"\b(?:dsc|dta|heat flow)\b", text):
        return "other"
    if re.search(r"\bdtga?\b|\bderiv|\bd[mw] ?/ ?dt", text):
        return "DTG"
    return "TG" if re.search(r"\b(?:tga?|weight|mass)\b", text) else None


def specimen_in(label: str) -> str | None:
    """Return a legend label without its words for the quantity: "Coal (DTG)" names Coal."""
    if kind_in_label(label) is None:
        return label
    quantity = r"d?tga?|(?:first |1st )?deriv\w*\.?|d[mw] ?/ ?dt|norm\w*\.?|weight|mass|loss|curve"
    unit = r"[(\[/] ?(?:wt\.? ?)?(?:%|mg)[^)\]]*[)\]]?"
    rest = re.sub(rf"(?i)(?<![a-z0-9])(?:{quantity})(?![a-z0-9])|{unit}", "", label)
    return re.sub(r"\(\s*\)|\[\s*\]", "", rest).strip(" -_:,/") or None
