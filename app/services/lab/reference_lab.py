"""The lab on whose scale predictions are given."""

from collections import defaultdict

from sqlalchemy import Connection

from app.store import sources
from app.store.record_kinds import MELTING, VISCOSITY, Kind

_ESTABLISHED_SAMPLES = 10


def reference_labs(connection: Connection, chosen: str | None, at: int) -> dict[str, str]:
    """Return the reference lab for each kind of reading that has a scale.

    It is the one chosen, if that has made such readings. Otherwise it is the first lab to have
    measured ten samples, so that the scale does not move when another takes over, or else the one
    with the most. Readings that name no source count as one lab's.
    """
    found = {
        kind.name: chosen
        if chosen is not None and sources.has_source(connection, kind, chosen, at)
        else _established(connection, kind, at)
        for kind in (MELTING, VISCOSITY)
    }
    return {kind: source for kind, source in found.items() if source is not None}


def _established(connection: Connection, kind: Kind, at: int) -> str | None:
    samples, leader, most = defaultdict[str, set[int]](set), None, 0
    for sample, source in sources.in_order(connection, kind, at):
        samples[source].add(sample)
        if len(samples[source]) > most:
            leader, most = source, len(samples[source])
        if most == _ESTABLISHED_SAMPLES:
            break
    return leader
