"""Put a reading that was pieced together through the checks that a typed one gets."""

from app.errors import RefusedError
from app.intake.options import TableOptions
from app.intake.table import read_rows
from app.services.recording.facts import Reading, facts_of, written
from app.store.kinds import LABEL, Kind


def as_typed(kind: Kind, reading: Reading) -> dict[str, str]:
    return {name: written(fact) for name, fact in facts_of(kind, reading).items()}


def impossible(kind: Kind, reading: Reading) -> str:
    """What is wrong with it, or ""."""
    if kind is LABEL:
        return ""
    try:
        table = read_rows([{"sample": "x", **as_typed(kind, reading)}], TableOptions(decimal="."))
    except RefusedError as error:
        return str(error)
    return " ".join(fault.problem for fault in table.faults)
