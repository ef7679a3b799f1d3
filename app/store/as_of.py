"""Which predictions were live at a past moment."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, func, select

from app.store.schema.measurements import materials
from app.store.schema.predictions import batches, prediction_sets
from app.store.sql import chunks
from app.vocabulary import MODELS


def live_batches_at(
    connection: Connection, moment: datetime, names: Sequence[str] = ()
) -> list[tuple[str, int, Sequence[str]]]:
    """Each model and batch, with the materials for which it was the last live one."""
    sets = prediction_sets.c
    last = connection.scalar(select(func.max(batches.c.id)).where(batches.c.predicted_at <= moment))
    found = defaultdict(list)
    for model in MODELS:
        newest = select(func.max(sets.batch_id)).where(
            sets.material_id == materials.c.id,
            sets.model == model,
            sets.live == True,  # noqa: E712
            sets.batch_id <= (last or 0),
        )
        query = select(materials.c.name, newest.scalar_subquery())
        for name, batch in connection.execute(
            query.where(materials.c.name.in_(names)) if names else query
        ):
            if batch:
                found[model, batch].append(name)
    return [(*key, chunk) for key, listed in found.items() for chunk in chunks(listed)]
