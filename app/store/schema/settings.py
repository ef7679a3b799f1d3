"""The settings that belong to the plant. The last row of each name is in force."""

from sqlalchemy import Boolean, Column, Text

from app.store.schema.base import identity, required, table
from app.store.utc import UtcTime

plant_settings = table(
    "plant_settings",
    identity(),
    required("name"),
    # Null goes back to the default.
    Column("value", Text),
    required("from_variable", Boolean),
    required("made_at", UtcTime),
    required("made_by"),
    Column("reason", Text),
)
