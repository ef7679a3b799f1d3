"""The moisture basis or recipe basis that a lab's words name."""

import re

# For each basis: phrases that name it anywhere; short forms that do in brackets, alone or before
# "basis"; and words that do only in a header or a cell.
_MOISTURE = {
    "as_received": (
        "as received|as recd|wet basis|anlieferungszustand|收到基"
        "|sur brut|base húmeda|stan roboczy",
        "ar arb wb",
        "anl asrec asfed asfired wet gar nar roh an os original originalsubstanz",
    ),
    "air_dried": (
        "air dried|air dry|as determined|lufttrocken|stan analityczny|空气干燥基|空干基",
        "ad adb",
        "asanalysed asanalyzed gad lftr",
    ),
    "dry": (
        "dry basis|dry matter|moisture free|wasserfrei|sur sec|base seca|stan suchy|干燥基|干基",
        "dry db",
        "d dm drymass ds drysolids drysubstance mf wf dw dryweight drywt ovendry ovendried ts tm"
        " tr trockensubstanz trockenmasse anhydrous",
    ),
    "dry_ash_free": (
        "dry ash free|dry and ash free|moisture and ash free|moisture ash free|daf|干燥无灰基",
        "maf waf",
        "dafb",
    ),
}
MOISTURE_BASES = {
    key: basis
    for basis, (phrases, *words) in _MOISTURE.items()
    for key in (*phrases.replace(" ", "").split("|"), *" ".join(words).split())
}
"""By spelling, in lower case and without spaces."""
RECIPE_BASES = {
    **dict.fromkeys(("fuel", "asfed", "asfired", "asreceived", "ar", "wet", "mass"), "fuel"),
    **dict.fromkeys(("dry", "db", "drymass", "drymatter"), "dry"),
    "ash": "ash",
}

_PHRASES = "|".join(phrases for phrases, _, _ in _MOISTURE.values()).replace(" ", "[ ,_&-]{0,3}")
_SHORT = "|".join(short for _, short, _ in _MOISTURE.values()).replace(" ", "|")
_IN_TEXT = re.compile(
    # "The results relate to the sample as received" is a lab's disclaimer, and names no basis.
    rf"(?:relate|apply|refer)\w* [^\n]*as.received|(?<![a-z])({_PHRASES})(?![a-z])"
    rf"|(?:^|[(\[\t]|% ?)({_SHORT})(?=[)\]\t]|$)|\b({_SHORT})(?= basis)"
    r"|\bon (?:an? )?(arb?|adb|db|dm|dw|maf)\b",
    re.MULTILINE,
)


# Beside a unit, as in "(wt%, ad)", "MJ/kg DM" and "w_daf/%", any spelling names a basis.
# "20% DM" is a share of dairy manure.
_UNIT = r"(?<!\d)(?<!\d )(?:(?:wt|mass) ?)?(?<!\dwt)(?<!\d wt)%"
_UNIT += r"|(?:[mk]j|kcal|btu|mg|g)/(?:kg|g|lb)"
_AFTER_UNIT = re.compile(
    rf"(?:{_UNIT})\)?[ ,;(]*(?:(?:on|in|of|wt) )?([a-z ]{{1,20}}?)(?: basis)?(?= ?[)\]\t,;:]|$)",
    re.MULTILINE,
)
_BEFORE_UNIT = re.compile(
    rf"(?:[(\[]|(?<![a-z])[wω][_(]?)([a-z]{{1,4}})\)?[ ,;/]*(?:{_UNIT})"
    rf"|[ ,]({_SHORT})[ ,;/]*(?:{_UNIT})"
)
_DRY_MASS = re.compile(
    r"(?:\bon (?:an? )?|\()(?:oven[ -])?(dry|oven.dried)"
    r" (?:weight|wt|mass|substance|solids|samples?)\b"
    rf"|(?:{_UNIT}) ?(?:of |in )?(dry) (?:weight|wt|mass|substance|solids|fuel|coal|biomass|sludge)"
)
_OTHER_BASIS = re.compile(r"(?i)\bd?\.?m\.?m\.?f\b|mineral.matter.free|equilibrated")


def names_other_basis(text: str) -> bool:
    """Return whether the words name a basis that is not stored, such as mineral-matter-free."""
    return bool(_OTHER_BASIS.search(text))


def moisture_bases_named(text: str) -> tuple[str, ...]:
    """Return each basis that a title or a note names. The text is in lower case."""
    text = text.replace(".", "")
    found = _IN_TEXT.findall(text)
    text = _IN_TEXT.sub("\t", text)
    found += _DRY_MASS.findall(text)
    found += [*_AFTER_UNIT.findall(text), *_BEFORE_UNIT.findall(text)]
    named = {MOISTURE_BASES.get(re.sub(r"[ ,_&-]", "", "".join(words))) for words in found}
    return tuple(basis for basis in _MOISTURE if basis in named)


def recipe_bases_named(text: str) -> tuple[str, ...]:
    """Return each basis of shares that a title or a note names. The text is in lower case."""
    named = ("ash",) * bool(re.search(r"\bash basis", text))
    return named + ("dry",) * ("dry" in moisture_bases_named(text))
