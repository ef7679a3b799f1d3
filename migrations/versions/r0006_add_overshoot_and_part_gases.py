"""Keep how far a TG specimen heated itself, and give each atmosphere of a gas its own dtg scope."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# A scope that two atmospheres shared was trained on the later of them in the alphabet. A version's
# first batch shows which there were when it was fitted.
_PUBLISHED = sa.text("""
    SELECT version_id, batch_id, atmosphere, gas FROM prediction_sets
    WHERE model = 'dtg' AND version_id IS NOT NULL ORDER BY batch_id, atmosphere DESC""")
_VERSIONS = sa.text("SELECT id, scope FROM model_versions WHERE model = 'dtg' ORDER BY id")


def upgrade() -> None:
    op.add_column("tg_runs", sa.Column("overshoot_c", sa.Double))
    connection = op.get_bind()
    first: dict[int, tuple[int, str, str]] = {}
    for version, *found in connection.execute(_PUBLISHED):
        first.setdefault(version, tuple(found))
    renamed: dict[str, str] = {}
    for version, old in connection.execute(_VERSIONS).all():
        if version in first:
            renamed[old] = _key(old, *first[version][1:])
        if (new := renamed.get(old, old)) != old:
            names = {"new": new, "id": version}
            connection.execute(
                sa.text("UPDATE model_versions SET scope = :new WHERE id = :id"), names
            )
            connection.execute(
                sa.text("UPDATE live_log SET scope = :new WHERE version_id = :id"), names
            )
    for old, new in renamed.items():
        if new != old:
            for table, which in (("contests", ""), ("live_log", " AND version_id IS NULL")):
                update = (
                    f"UPDATE {table} SET scope = :new WHERE model = 'dtg' AND scope = :old{which}"
                )
                connection.execute(sa.text(update), {"new": new, "old": old})


def _key(old: str, atmosphere: str, gas: str) -> str:
    """The atmosphere now follows the gas, unless it is the gas's usual one."""
    usual = "oxidizing" if re.search(r"\b(air|O2)\b", gas) else "inert"
    if gas == "unknown" or atmosphere in (usual, "reducing"):
        return old
    before, _, rate = old.rpartition(" at ")
    return f"{before} ({atmosphere}) at {rate}"
