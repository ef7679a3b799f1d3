"""What the user can tell the table reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class TableOptions:
    encoding: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """A header to a clean column name, with a unit if needed ("it_c (F)"), or to "ignore"."""
    stored_names: frozenset[str] = frozenset()
    """Those of samples and materials that are not ASCII. They help to tell the encoding."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    atmosphere: str | None = None
    """This and the next three stand in for blank cells and absent columns."""
    material: str | None = None
    source: str | None = None
    sample: str | None = None
    simulated: bool = False
    """Marks every sample of the file."""
    time_zone: str = "UTC"
    """For dates that state none."""
    for_prediction: bool = False
    """Rows need no sample name, and a temperature needs no viscosity."""
