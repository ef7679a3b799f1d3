"""Who may use the pages and the API."""

from sqlalchemy import Column, Text

from app.store.schema.base import identity, refers, required, table
from app.store.utc import UtcTime

users = table(
    "users",
    identity(),
    required("name", unique=True),
    required("password_hash"),
    required("roles"),
    required("created_at", UtcTime),
    Column("disabled_at", UtcTime),
    append_only=False,
)

access_tokens = table(
    "access_tokens",
    identity(),
    refers("user_id", "users"),
    required("purpose"),
    required("sha256", unique=True),
    Column("label", Text),
    required("created_at", UtcTime),
    Column("expires_at", UtcTime),
    append_only=False,
)
