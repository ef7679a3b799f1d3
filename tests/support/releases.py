"""A later release of ashcast, as far as its migrations go."""

import shutil
from pathlib import Path

from app.store.engines import stored_revision

_SCRIPT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{revision}", "{before}"

def upgrade():
    with op.batch_alter_table("samples", recreate="{recreate}") as batch:
        batch.add_column(sa.Column("added_{revision}", sa.Text))
    {then}
"""


def add_migration(folder, database, then="pass"):
    """It rebuilds a parent table, which on SQLite can lose children and triggers.

    Returns the folder of the scripts.
    """
    scripts = folder / "later"
    shutil.copytree(Path(__file__).parents[2] / "migrations", scripts, dirs_exist_ok=True)
    with database.reading() as connection:
        before = stored_revision(connection)
    revision, recreate = max(int(before) + 1, 9000), "always" if database.path else "auto"
    script = _SCRIPT.format(revision=revision, before=before, recreate=recreate, then=then)
    (scripts / "versions" / f"r{revision}.py").write_text(script)
    return str(scripts)
