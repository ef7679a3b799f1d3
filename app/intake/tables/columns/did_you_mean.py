"""Headers that stop an import until the user says what they mean."""

import difflib
import re
from dataclasses import replace

from app.ash.composition import OTHER_OXIDES
from app.intake.formats.grid import is_value
from app.intake.tables.advice import MAP
from app.intake.tables.columns.by_neighbours import ELEMENT_AMONG_OXIDES
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers import spellings, units
from app.intake.tables.headers.formulas import ELEMENTS, FLUORIDES, TOTAL_IRON
from app.intake.tables.headers.parse import (
    LONGEST_HEADER,
    MEANINGS,
    MOST_WORDS,
    Meaning,
    key_of,
    qualified,
    read_header,
    spans,
    with_unit_of,
    words_of,
)
from app.notices import Message, Notice
from app.vocabulary import MELTING_POINTS, OXIDES

# Words that make a header something derived from a known column, and not that column.
_DERIVED = re.compile(
    r"ratio|index|factor|err|error|sd|std|stdev|rsd|dev|uncertainty|lld|lod|limit|kcps|intensity"
    r"|min|max|calc|calculated|pred|predicted|model|range|diff|delta|method|note|notes|free|eq"
    r"|error\ds|sigma|unc|unit|units|q|qualifier|basis"
)
_FORMULA = re.compile(r"(si|al|fe|ca|mg|ti|na|k|mn|p(?=\d|o\d)|s(?=o\d))\d?o\d?")
# Short names with a character doubled or two swapped, such as MgOO and SOi2.
_SCRAMBLED = {
    (key_of(name)[0], frozenset(key_of(name))): name for name in (*OXIDES, *MELTING_POINTS)
} | {("t", frozenset(key_of(name))): name for name in MELTING_POINTS}


def resembled(header: str) -> Meaning | None:
    """Return the column that an unknown header was probably meant to be."""
    words = words_of(header[:LONGEST_HEADER])[:MOST_WORDS]
    if any(_DERIVED.fullmatch(word) for word in words[1:]) and "rate" not in words:
        return None
    name = _with_strange_words(header, words) or _misspelled(words)
    return with_unit_of(Meaning(name, clean=True), header) if name else None


def _with_strange_words(header: str, words: tuple[str, ...]) -> str | None:
    """Such as "SiO2 (vol%)" or "FT by camera"."""
    known = [m for m, _, _ in spans(words) if m.quantity.dimension and not m.doubtful]
    known = [meaning for meaning in known if meaning.name not in ELEMENTS]
    names = {meaning.name for meaning in known}
    if len(names & set(spellings.ASH_NAMES)) > 1:
        return None
    for meaning in known:
        if meaning.quantity.group in ("ash", "melting") or meaning.name == "viscosity_pa_s":
            return meaning.name
    bare = read_header(re.split(r"[(\[/,]", header)[0])
    return bare.name if bare and bare.quantity.dimension and not bare.doubtful else None


def _misspelled(words: tuple[str, ...]) -> str | None:
    for length in range(len(words), 0, -1):
        key = "".join(words[:length])
        formula = _FORMULA.fullmatch(re.sub(r"^a[1i]", "al", key).replace("0", "o"))
        if formula:
            same = [o for o in OXIDES if re.match(rf"{formula[1]}\d?o", o.casefold())]
            return "FeO" if formula[0] == "feo" else same[0]
        name = _SCRAMBLED.get((key[0], frozenset(key)))
        if name and len(key) <= len(key_of(name)) + 1:
            return name
        if len(key) < 5 or key in MEANINGS:
            continue
        if key == "totaliron":  # as which oxide, only the lab knows
            return TOTAL_IRON
        rivals = [
            known
            for known, found in MEANINGS.items()
            if known[0] == key[0] and not found[0].doubtful and not known.startswith("total")
        ]
        for close in difflib.get_close_matches(key, rivals, n=1, cutoff=0.83):
            meaning = MEANINGS[close][0]
            if abs(len(close) - len(key)) < 3 and qualified(meaning, words[length:]):
                return meaning.name
    return None


_RARE = (
    "simulated",
    "recorded_at",
    "review",
    "tcv_c",
    *spellings.FLUXES,
    *OTHER_OXIDES,
    *ELEMENTS,
    *FLUORIDES,
)


MISSPELT = Message(
    "misspelt_header",
    "this is {what}. Did you mean {column}{taken_as}? If so, {accept}; if not, convert the values"
    " or {ignore}.",
)
NO_VISCOSITY_UNIT = Message(
    "no_viscosity_unit",
    "the unit is not stated, and a poise is a tenth of a Pa·s. Add it to the header, or {how},"
    " with (P) or (cP) if need be.",
)
ELEMENT_OR_OXIDE = Message(
    "element_or_oxide",
    "this is an element, and the analysis has no {oxide}. If the values are {oxide}, {as_oxide};"
    " if they are the element, {as_element}; to leave them out, {ignore}.",
)


def unclear_headers(columns: TableColumns) -> list[tuple[TableColumn, str, Notice]]:
    """Return the columns that stop the import, each with its suggestion and its message."""
    found: list[tuple[TableColumn, str, Notice]] = []
    present = {column.used.slot for column in columns.used()}
    for column in columns.all:
        if column.remark == ELEMENT_AMONG_OXIDES:
            found += _in_place_of_oxide(column, columns)
        if column.meaning or column.remark or not column.cells.filled.any():
            continue
        for pattern, remark in spellings.NOT_STORED.items():
            column.remark += remark * bool(re.search(pattern, key_of(column.header)))
        if column.remark:
            continue
        meant = resembled(column.header)
        if meant is None or meant.name in ("sample", "time", "record", *_RARE):
            continue
        if meant.quantity.dimension and column.holds() != "numbers":
            continue
        if meant.name == "temperature_c" and not columns.named("viscosity_pa_s") and not found:
            continue
        if meant.slot in present:
            column.remark = f"like {meant.name}, which another column gives"
            continue
        what = (
            "no oxide in wt% that ashcast knows"
            if meant.quantity.group == "ash"
            else "no known column"
        )
        suggestion = meant.spelling()
        problem = MISSPELT(
            what=what,
            column=suggestion,
            taken_as=_taken_as(meant),
            accept=MAP(header=column.header, column=suggestion),
            ignore=MAP(header=column.header, column="ignore"),
        )
        found.append((column, suggestion, problem))
    for column in columns.named("viscosity_pa_s"):
        if not column.used.states_unit and not _cells_state_units(column):
            suggestion = replace(column.used, unit=units.VISCOSITY.stored).spelling()
            problem = NO_VISCOSITY_UNIT(how=MAP(header=column.header, column=suggestion))
            found.append((column, suggestion, problem))
    return found


def _taken_as(meant: Meaning) -> str:
    """The unit and basis that a mapping would assume, where the header may have named others."""
    group, dimension = meant.quantity.group, meant.quantity.dimension
    if group not in ("fuel", "recipes") or not dimension:
        return ""
    unit = (meant.unit or dimension.stored).name
    unit = {"%": "by mass", "per t": "per metric tonne", "per kg": unit}.get(unit, f"in {unit}")
    basis = (meant.basis or "as_received").replace("_", " ")
    return f", read {unit} and {basis}"


def _in_place_of_oxide(
    column: TableColumn, columns: TableColumns
) -> list[tuple[TableColumn, str, Notice]]:
    """An analysis that gives Fe or K and none of their oxides would silently lack them."""
    element, oxides = read_header(column.header), [c.used.name for c in columns.of_group("ash")]
    assert element is not None
    own = re.compile(rf"T?{element.name}(?:\d?O.*)?")
    oxide, header = next(filter(own.fullmatch, OXIDES), None), column.header
    if (
        oxide is None
        or len(set(oxides) & set(OXIDES)) < 2
        or element.basis
        or re.search("ppm|mgkg", key_of(f"{header} {column.heading.below}"))
        or any(map(own.fullmatch, oxides))
        or column.holds() != "numbers"
    ):
        return []
    as_element = element.name.replace("Fe", "TFe")
    problem = ELEMENT_OR_OXIDE(
        oxide=oxide,
        as_oxide=MAP(header=header, column=oxide),
        as_element=MAP(header=header, column=as_element),
        ignore=MAP(header=header, column="ignore"),
    )
    return [(column, as_element if element.name == "Fe" else oxide, problem)]


def _cells_state_units(column: TableColumn) -> bool:
    values = [text.strip() for text in column.cells.as_text() if is_value(text)]
    return all(text[-1].isalpha() for text in values)
