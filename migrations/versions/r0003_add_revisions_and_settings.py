"""Add a version's revision, lasting holds and the plant's settings, and free the model names."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_NAME_A_MODEL = (
    "batches", "change_effects", "contest_requests", "contests", "current_sets", "drift_alarms",
    "live_log", "model_versions", "prediction_sets",
)  # fmt: skip
_SERVICE_REASONS = (
    "'new data', 'new data for the held method', 'contest', 'first fit', 'too little data',"
    " 'no data left'"
)


def upgrade() -> None:
    for table, column in [("changes", "action"), *((name, "model") for name in _NAME_A_MODEL)]:
        with op.batch_alter_table(table) as batch:
            batch.drop_constraint(op.f(f"ck_{table}_{column}"), type_="check")
    op.add_column("contests", sa.Column("fingerprint", sa.Text))
    with op.batch_alter_table("model_versions") as batch:
        batch.add_column(sa.Column("revision", sa.Integer, nullable=False, server_default="0"))
        batch.add_column(sa.Column("release", sa.Text, nullable=False, server_default="0.1.0"))
        batch.add_column(sa.Column("prior_sha256", sa.Text))
        batch.add_column(sa.Column("refit_of", sa.Integer))
        name = op.f("fk_model_versions_refit_of")
        batch.create_foreign_key(name, "model_versions", ["refit_of"], ["id"])
    with op.batch_alter_table("live_log") as batch:
        batch.add_column(sa.Column("held_method", sa.Text))
        batch.add_column(sa.Column("chosen", sa.Boolean, nullable=False, server_default=sa.false()))
        batch.add_column(sa.Column("restores_id", sa.Integer))
        name = op.f("fk_live_log_restores_id")
        batch.create_foreign_key(name, "live_log", ["restores_id"], ["id"])
    op.execute(
        "UPDATE live_log SET held_method ="
        " (SELECT method FROM model_versions v WHERE v.id = version_id) WHERE held = 'method'"
    )
    op.execute(
        "UPDATE live_log SET chosen = true"
        f" WHERE made_by <> 'ashcast' OR reason NOT IN ({_SERVICE_REASONS})"
    )
    _create_settings()


def _create_settings() -> None:
    settings = op.create_table(
        "plant_settings",
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("from_variable", sa.Boolean, nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("made_by", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plant_settings")),
    )
    # A refit's token ends with the atmosphere and the seed that it ran under.
    last = "SELECT token FROM job_runs WHERE substr(job, 1, 7) = 'update ' ORDER BY id DESC LIMIT 1"
    atmosphere, seed = (op.get_bind().scalar(sa.text(last)) or "reducing 0").split()[-2:]
    found = [("atmosphere", atmosphere, "reducing"), ("seed", seed, "0")]
    origin = {"from_variable": True, "made_at": datetime.now(UTC), "made_by": "ashcast"}
    origin["reason"] = "as the last job before the upgrade had it"
    rows = [{"name": name, "value": value} for name, value, usual in found if value != usual]
    if rows:
        op.bulk_insert(settings, [row | origin | {"id": n} for n, row in enumerate(rows, 1)])
