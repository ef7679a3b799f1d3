"""Add measurements and recipes."""

from typing import TYPE_CHECKING, Any, Literal

from fastapi import APIRouter
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    create_model,
    model_validator,
)

from app.intake import validate
from app.intake.fields import read_fields
from app.intake.names import clean_name
from app.intake.typed import MEASURED
from app.services.recording.forms import record_typed
from app.services.recording.intent import Intent, Receipt
from app.store.log import Author
from app.vocabulary import ATMOSPHERES, MOISTURE_BASES, RECIPE_BASES
from app.web.api.access import LabCall
from app.web.api.shapes import REFUSALS, Body, Text
from app.web.display.labels import MEANINGS, label, unit_of

router = APIRouter(prefix="/api", tags=["Measurements"], responses=REFUSALS)

_MOST_ROWS = 20_000
_Cell = StrictStr | StrictInt | StrictFloat | None
_DATE = "ISO 8601, such as 2027-03-14 or 2027-03-14T08:30. With no offset, in the plant's zone."
_TEXTS = {
    "sample": "A known name adds to it. If no row has one, the material and date name it.",
    "material": "What it is a sample of. A new sample that names none is a material of its own.",
    "sampled_at": f"When it was taken. {_DATE}",
    "source": "The lab or campaign that measured this row's values.",
    "atmosphere": "Of a melting test, viscosity point or critical temperature. Default: unknown."
    " A gas, such as air or N2, is also taken.",
    "moisture_basis": "Of the row's fuel values. Default: as_received.",
    "blend": "The blend that a recipe's row belongs to. A recipe has a row for each component.",
    "component": "A material of the blend, which must have a sample or a recipe.",
    "basis": "Whether the shares are of mass as fed, dry mass or ash. Default: fuel.",
    "valid_from": f"When the recipe comes into force. Default: now. {_DATE}",
}
_CHOICES = {"atmosphere": ATMOSPHERES, "moisture_basis": MOISTURE_BASES, "basis": RECIPE_BASES}
_BELOW = r"^(<\d+(\.\d+)?|n\.d\.)$", ' Below detection, send "<0.01" or "n.d.".'
_MARKS = {
    "ash": _BELOW,
    "fuel": _BELOW,
    "melting": (r"^>\d+(\.\d+)?$", ' Beyond the furnace\'s range, send ">1500".'),
}
_ASH = {"SiO2": 46.1, "Al2O3": 21.4, "Fe2O3": 9.8, "CaO": 13.2, "MgO": 3.1, "TiO2": 0.9}
_ASH |= {"Na2O": 0.9, "K2O": 1.2, "SO3": 2.6, "P2O5": 0.4}
_LIGNITE = {"sample": "L-101", "material": "lignite", "source": "lab A"}
_EXAMPLES: list[list[dict[str, Any]]] = [
    [
        _LIGNITE | _ASH | {"moisture_basis": "as_received", "moisture_pct": 32, "ash_pct": 9.5},
        _LIGNITE | {"atmosphere": "reducing", "it_c": 1180, "ht_c": 1260, "ft_c": 1290},
        _LIGNITE | {"atmosphere": "reducing", "temperature_c": 1400, "viscosity_pa_s": 14.2},
        {"sample": "lime", "CaO": 96.5, "SiO2": 1.2, "Al2O3": 0.4, "Fe2O3": 0.3, "MgO": 1.1},
        {"sample": "lime", "moisture_basis": "as_received", "moisture_pct": 0.5, "ash_pct": 98},
        {"blend": "fluxed", "basis": "ash", "component": "lignite", "share_pct": 90},
        {"blend": "fluxed", "basis": "ash", "component": "lime", "share_pct": 10},
    ]
]


def _described(about: str, *kinds: dict[str, Any]) -> Any:
    """A field whose value the validator checks, so that a fault names its row and key."""
    allowed: dict[str, Any] = {"anyOf": [*kinds, {"type": "null"}]}
    return _Cell, Field(None, description=about, json_schema_extra=allowed)


def _text(name: str) -> Any:
    choices = {"enum": list(_CHOICES[name])} if name in _CHOICES else {}
    return _described(_TEXTS[name], {"type": "string", **choices})


def _number(group: str, name: str) -> Any:
    low, high = validate.possible(name)
    unit = "wt% of the ash" if group == "ash" else unit_of(name)
    meaning = f" ({MEANINGS[name]})" if name in MEANINGS else ""
    pattern, hint = _MARKS.get(group, ("", ""))
    marked = [{"type": "string", "pattern": pattern}] if pattern else []
    return _described(
        f"{label(name)}{meaning}, {unit}.{hint}",
        {"type": "number", "minimum": low, "maximum": high},
        *marked,
    )


class _Row(BaseModel):
    """Any of a sample's analyses, tests and viscosity points, or one component of a recipe.

    A key may also be spelt as the header of a table, such as "FT (°F)". Any other is refused.
    """

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    __pydantic_extra__: dict[str, _Cell]

    simulated: StrictBool | None = Field(None, description="True marks a sample as not measured.")

    @model_validator(mode="before")
    @classmethod
    def _with_clean_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spelt: dict[str, str] = {}
        for key in given:
            if (first := spelt.setdefault("".join(clean_name(key).split()), key)) != key:
                raise ValueError(f'the keys "{first}" and "{key}" differ only in spaces')
        return {clean_name(key)[:200]: value for key, value in given.items()}


if TYPE_CHECKING:
    MeasurementRow = _Row
else:
    MeasurementRow = create_model(
        "MeasurementRow",
        __base__=_Row,
        __doc__=_Row.__doc__,
        **{name: _text(name) for name in _TEXTS},
        **{name: _number(group, name) for group, names in MEASURED.items() for name in names},
        cooling_rate_c_min=_number("viscosity", "cooling_rate_c_min"),
        share_pct=_number("recipes", "share_pct"),
    )


class Measurements(Body):
    rows: list[MeasurementRow] = Field(
        min_length=1,
        max_length=_MOST_ROWS,
        description="A material is predicted once it has an ash analysis.",
        examples=_EXAMPLES,
    )
    on_conflict: Literal["refuse", "correct", "replicate"] = Field(
        "refuse", description="For a value that differs from one stored. Correcting needs a reason."
    )
    reason: Text | None = None
    dry_run: bool = Field(False, description="Check the rows, and store nothing.")


class Stored(BaseModel):
    change: int | None = Field(description="Its number in the log. Null if nothing was stored.")
    added: dict[str, int] = Field(description="How many records of each kind.")
    superseded: int
    already_stored: int
    notices: list[str]
    notice_codes: list[str] = Field(description="The code of each notice.")

    @classmethod
    def of(cls, receipt: Receipt) -> "Stored":
        """Build from the receipt of a change."""
        return cls(
            change=receipt.change_id,
            added=+receipt.added,
            superseded=receipt.superseded,
            already_stored=receipt.known,
            notices=[notice.worded("api") for notice in receipt.notices],
            notice_codes=[notice.code for notice in receipt.notices],
        )


@router.post("/measurements")
def add_measurements(call: LabCall, body: Measurements) -> Stored:
    """Store all the rows or none. Sending them again adds nothing. Needs the lab role."""
    rows = [row.model_dump(exclude_unset=True) for row in body.rows]
    intent = Intent(
        Author(call.user.name, body.reason),
        correct=body.on_conflict == "correct",
        replicate=body.on_conflict == "replicate",
        dry_run=body.dry_run,
    )
    table = read_fields(rows, call.site.settings.time_zone)
    return Stored.of(record_typed(call.site.database, table, "API", intent))
