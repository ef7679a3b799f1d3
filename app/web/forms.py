"""The lab's forms: their fields, and the way from what was typed to rows and back to faults."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from app.intake.fields import read_fields
from app.intake.formats.numbers import decimal_marks_shown
from app.intake.records import Table, as_notice
from app.intake.tables.values.cells import AMBIGUOUS_NUMBER
from app.services.recording.intent import MOST_LISTED, FaultyRowsError, Intent, Receipt
from app.store.log import Author
from app.vocabulary import ATMOSPHERES, FLUXES, FUEL_VALUES, MELTING_POINTS, MOISTURE_BASES, OXIDES
from app.web.display.labels import BASES, MEANINGS, for_page, label, sensible, unit_of
from app.web.page_request import FieldError, Visit
from app.web.state import FlashMessage

_MOST_ROWS = 500
_NO_COMMA = "Write it with no comma."


@dataclass(frozen=True)
class Field:
    name: str
    kind: str = "number"
    """number, text, date, time, material or sample. The last two offer known names."""
    hint: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    required: bool = False
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or label(self.name)

    @property
    def unit(self) -> str:
        return unit_of(self.name)


@dataclass(frozen=True)
class LabForm:
    title: str
    about: str
    subject: tuple[Field, ...]
    values: tuple[Field, ...]
    columns: tuple[Field, ...] = ()
    """Of a grid with a row for each point or component."""
    help: str = ""
    totalled: bool = False


def _choices(words: tuple[str, ...]) -> dict[str, str]:
    return {word: label(word) for word in words}


SAMPLE = Field("sample", "sample", "A known sample's name adds to it.", required=True)
LABEL_FIELDS = (
    Field("material", "material", "If blank, a new sample is its own material."),
    Field("sampled_at", "date"),
    Field("time", "time", title="Time of day"),
    Field("source", "text", "The lab or campaign."),
)
SIMULATED = Field("simulated", choices={"no": "No, measured", "yes": "Yes"})
_IDENTITY = (SAMPLE, *LABEL_FIELDS)
_ATMOSPHERE = Field("atmosphere", choices=_choices(ATMOSPHERES))
FORMS = {
    "melting": LabForm(
        "Melting test",
        "The four ash fusion temperatures.",
        _IDENTITY,
        (_ATMOSPHERE, *(Field(p, hint=MEANINGS[p].capitalize()) for p in MELTING_POINTS)),
        help="Write >1500 for a point that the furnace did not reach.",
    ),
    "ash": LabForm(
        "Ash analysis",
        "Oxides, fluorine, chlorine and loss on ignition.",
        _IDENTITY,
        tuple(Field(name) for name in (*OXIDES, *FLUXES, "Cl", "LOI")),
        help="Leave blank what was not measured. Write <0.01 or n.d. below the detection limit.",
        totalled=True,
    ),
    "fuel": LabForm(
        "Fuel analysis",
        "Proximate and ultimate analysis, heating value and price.",
        _IDENTITY,
        (
            Field(
                "moisture_basis", choices={"": "Choose…"} | _choices(MOISTURE_BASES), required=True
            ),
            *(Field(name) for name in FUEL_VALUES),
        ),
        help="Give all values on one basis. For another basis, save the form again.",
    ),
    "viscosity": LabForm(
        "Viscosity curve",
        "A slag's viscosity at several temperatures.",
        _IDENTITY,
        (_ATMOSPHERE, Field("cooling_rate_c_min"), Field("tcv_c", hint="If it was measured.")),
        (Field("temperature_c"), Field("viscosity_pa_s")),
        help="You can paste two columns from a spreadsheet into the first cell.",
    ),
    "recipe": LabForm(
        "Recipe",
        "The shares of the materials in a blend.",
        (
            Field("blend", "material", required=True),
            Field("valid_from", "date", "If blank, from now."),
        ),
        (Field("basis", choices={k: v.capitalize() for k, v in BASES.items()}, title="Shares by"),),
        (Field("component", "material"), Field("share_pct")),
        help="The shares total 100%. You can paste two columns into the first cell.",
        totalled=True,
    ),
}


def typed_values(visit: Visit, fields: tuple[Field, ...], suffix: str = "") -> dict[str, str]:
    """Return what was typed into the fields."""
    for each in fields:
        if each.required and not visit.typed(each.name):
            raise FieldError(each.name, "Fill this in.")
    return {each.name: visit.typed(each.name + suffix) for each in fields}


def grid_rows(visit: Visit, form: LabForm) -> list[int]:
    """Return the numbers of the grid's rows that hold anything."""
    return [
        number
        for number in range(_MOST_ROWS if form.columns else 0)
        if any(typed_values(visit, form.columns, f".{number}").values())
    ]


def typed_rows(visit: Visit, form: LabForm) -> list[dict[str, str]]:
    """Return the form's fields, once for each row of its grid."""
    shared = typed_values(visit, form.subject + form.values)
    measured = [each for each in form.values if not each.choices]
    if form.columns and not grid_rows(visit, form) and not shared.get("tcv_c"):
        raise FieldError(f"{form.columns[0].name}.0", "Fill in at least one row.")
    if not form.columns and not any(shared[each.name] for each in measured):
        raise FieldError(measured[0].name, "Fill in at least one value.")
    grid = (typed_values(visit, form.columns, f".{number}") for number in grid_rows(visit, form))
    return [shared | row for row in grid] or [shared]


@contextmanager
def faults_beside_fields(visit: Visit, form: LabForm) -> Iterator[None]:
    """End the block at a refusal, and put each fault beside its field."""
    with visit.refusals():
        try:
            yield
        except FaultyRowsError as error:
            numbers = grid_rows(visit, form)
            for fault in error.row_faults:
                name, notice = fault.header, as_notice(fault.problem)
                visit.codes.add(notice.code)
                if notice.message == AMBIGUOUS_NUMBER:
                    notice = AMBIGUOUS_NUMBER(**dict(notice.arguments) | {"how": _NO_COMMA})
                problem = for_page(notice)
                problem = problem[:1].upper() + problem[1:]
                if fault.row and numbers and name in {column.name for column in form.columns}:
                    name = f"{name}.{numbers[fault.row - 1]}"
                if name and name in visit.form:
                    visit.field_faults.setdefault(name, problem)
                elif problem not in visit.faults:
                    visit.faults.append(problem)


def read_typed(
    visit: Visit, form: LabForm, rows: list[dict[str, str]], *, as_stored: bool = False
) -> Table:
    """Return the checked records. A point is a decimal one, unless a number has a comma."""
    numeric = {each.name for each in form.values + form.columns if each.kind == "number"}
    texts = [text for row in rows for name, text in row.items() if name in numeric]
    shown = decimal_marks_shown(texts) if "," in "".join(texts) else ["."]
    mark = shown[0] if len(shown) == 1 else None
    return read_fields(rows, visit.site.settings.time_zone, mark, as_stored=as_stored)


def typed_intent(visit: Visit, *, dry_run: bool = False) -> Intent:
    """Return what the person means by saving. A preview needs no reason yet."""
    correct = visit.typed("conflict") == "correct"
    return Intent(
        Author("preview", "preview") if dry_run else visit.author(needs_reason=correct),
        correct=correct,
        replicate=visit.typed("conflict") == "replicate",
        skip_bad=bool(visit.typed("skip_bad")),
        dry_run=dry_run,
        restore=frozenset(visit.chosen("restore")),
    )


def notice_of(receipt: Receipt, link: tuple[str, str] | None = None) -> FlashMessage:
    """Return what came of storing, for the page that follows."""
    replaced = [
        f'"{each.owner}": {label(name)} {sensible(before, name)} → {after or "blank"}.'
        for each in receipt.replaced[:MOST_LISTED]
        for name, before in each.before.items()
        for after in [sensible(each.after.get(name, ""), name)]
    ]
    remarks = map(for_page, receipt.all_notices("page"))
    return FlashMessage(receipt.summary(), (*replaced, *remarks), link)
