"""Create the schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("predicted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("log_position", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_batches_model"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batches")),
        info={"append_only": True},
    )
    with op.batch_alter_table("batches", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_batches_model_id"), ["model", "id"], unique=False)

    op.create_table(
        "contest_requests",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("occasion", sa.Text(), nullable=True),
        sa.Column("requested_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_contest_requests_model"),
        ),
        sa.CheckConstraint(
            "scopes = 'grown' OR scopes = 'changed' OR scopes = 'all'",
            name=op.f("ck_contest_requests_scopes"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_contest_requests")),
        sa.UniqueConstraint("model", "occasion", name=op.f("uq_contest_requests_model_occasion")),
        info={"append_only": True},
    )
    with op.batch_alter_table("contest_requests", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_contest_requests_model_id"), ["model", "id"], unique=False
        )

    op.create_table(
        "contests",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("held_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("log_position", sa.Integer(), nullable=False),
        sa.Column("data_digest", sa.Text(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("winner", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_contests_model"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_contests")),
        info={"append_only": True},
    )
    with op.batch_alter_table("contests", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_contests_model_id"), ["model", "id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_contests_model_scope_id"), ["model", "scope", "id"], unique=False
        )

    op.create_table(
        "files",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("compression", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.CheckConstraint(
            "compression = 'none' OR compression = 'zlib'", name=op.f("ck_files_compression")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_files")),
        sa.UniqueConstraint("sha256", name=op.f("uq_files_sha256")),
        info={"append_only": True},
    )
    op.create_table(
        "job_runs",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("log_position", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("heartbeat_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "status = 'running' OR status = 'succeeded' OR status = 'failed' OR status = "
            "'interrupted'",
            name=op.f("ck_job_runs_status"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_job_runs")),
        info={"append_only": False},
    )
    with op.batch_alter_table("job_runs", schema=None) as batch_op:
        batch_op.create_index(
            "uq_job_runs_running",
            ["job"],
            unique=True,
            sqlite_where=sa.text("status = 'running'"),
            postgresql_where=sa.text("status = 'running'"),
        )

    op.create_table(
        "job_states",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("log_position", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failed_token", sa.Text(), nullable=True),
        sa.Column("retry_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("job", name=op.f("pk_job_states")),
        info={"append_only": False},
    )
    op.create_table(
        "materials",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_materials")),
        sa.UniqueConstraint("name", name=op.f("uq_materials_name")),
        info={"append_only": True},
    )
    op.create_table(
        "messages",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_messages")),
        sa.UniqueConstraint("sha256", name=op.f("uq_messages_sha256")),
        info={"append_only": True},
    )
    op.create_table(
        "parameter_sets",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("npz", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_parameter_sets")),
        sa.UniqueConstraint("sha256", name=op.f("uq_parameter_sets_sha256")),
        info={"append_only": True},
    )
    op.create_table(
        "users",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("disabled_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_users")),
        sa.UniqueConstraint("name", name=op.f("uq_users_name")),
        info={"append_only": False},
    )
    op.create_table(
        "access_tokens",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_access_tokens_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_access_tokens")),
        sa.UniqueConstraint("sha256", name=op.f("uq_access_tokens_sha256")),
        info={"append_only": False},
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("file_id", sa.Integer(), nullable=True),
        sa.Column("file_name", sa.Text(), nullable=True),
        sa.Column("columns_read", sa.JSON(none_as_null=True), nullable=True),
        sa.CheckConstraint(
            "action = 'import' OR action = 'correct' OR action = 'retract' OR action = 'undo'"
            " OR action = 'confirm' OR action = 'limit'",
            name=op.f("ck_changes_action"),
        ),
        sa.ForeignKeyConstraint(["file_id"], ["files.id"], name=op.f("fk_changes_file_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_changes")),
        info={"append_only": True},
    )
    with op.batch_alter_table("changes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_changes_file_id"), ["file_id"], unique=False)

    op.create_table(
        "contest_entries",
        sa.Column("contest_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("interval_scale", sa.Double(), nullable=True),
        sa.Column("fold_scores", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("remark", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "outcome = 'scored' OR outcome = 'left_early' OR outcome = 'lacks_data' OR "
            "outcome = 'failed'",
            name=op.f("ck_contest_entries_outcome"),
        ),
        sa.CheckConstraint(
            "interval_scale BETWEEN 0 AND 1e+300", name=op.f("ck_contest_entries_interval_scale")
        ),
        sa.CheckConstraint("score BETWEEN 0 AND 1e+300", name=op.f("ck_contest_entries_score")),
        sa.ForeignKeyConstraint(
            ["contest_id"], ["contests.id"], name=op.f("fk_contest_entries_contest_id")
        ),
        sa.PrimaryKeyConstraint("contest_id", "method", name=op.f("pk_contest_entries")),
        info={"append_only": True},
    )
    op.create_table(
        "model_versions",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("trained_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("log_position", sa.Integer(), nullable=False),
        sa.Column("plant_atmosphere", sa.Text(), nullable=False),
        sa.Column("data_digest", sa.Text(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("interval_scale", sa.Double(), nullable=True),
        sa.Column("parameters_id", sa.Integer(), nullable=False),
        sa.Column("prior_id", sa.Integer(), nullable=True),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_model_versions_model"),
        ),
        sa.CheckConstraint(
            "interval_scale BETWEEN 0 AND 1e+300", name=op.f("ck_model_versions_interval_scale")
        ),
        sa.CheckConstraint("score BETWEEN 0 AND 1e+300", name=op.f("ck_model_versions_score")),
        sa.ForeignKeyConstraint(
            ["parameters_id"], ["parameter_sets.id"], name=op.f("fk_model_versions_parameters_id")
        ),
        sa.ForeignKeyConstraint(
            ["prior_id"], ["parameter_sets.id"], name=op.f("fk_model_versions_prior_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_versions")),
        info={"append_only": True},
    )
    with op.batch_alter_table("model_versions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_model_versions_model_data_digest"),
            ["model", "data_digest"],
            unique=False,
        )

    op.create_table(
        "change_effects",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_change_effects_model"),
        ),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_change_effects_change_id")
        ),
        sa.PrimaryKeyConstraint("model", "change_id", name=op.f("pk_change_effects")),
        info={"append_only": True},
    )
    op.create_table(
        "column_mappings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("header", sa.Text(), nullable=False),
        sa.Column("read_as", sa.Text(), nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_column_mappings_change_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_column_mappings")),
        info={"append_only": True},
    )
    op.create_table(
        "live_log",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("held", sa.Text(), nullable=True),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.CheckConstraint("held = 'version' OR held = 'method'", name=op.f("ck_live_log_held")),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_live_log_model"),
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["model_versions.id"], name=op.f("fk_live_log_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_live_log")),
        info={"append_only": True},
    )
    with op.batch_alter_table("live_log", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_live_log_model_id"), ["model", "id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_live_log_model_scope_id"), ["model", "scope", "id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_live_log_version_id"), ["version_id"], unique=False)

    op.create_table(
        "material_limits",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("quantity", sa.Text(), nullable=False),
        sa.Column("temperature_c", sa.Double(), nullable=True),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("bound", sa.Double(), nullable=False),
        sa.CheckConstraint(
            "relation = '<=' OR relation = '>='", name=op.f("ck_material_limits_relation")
        ),
        sa.CheckConstraint("bound BETWEEN -1e+30 AND 1e+30", name=op.f("ck_material_limits_bound")),
        sa.CheckConstraint(
            "temperature_c BETWEEN 0 AND 5000", name=op.f("ck_material_limits_temperature_c")
        ),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_material_limits_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_material_limits_material_id")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_material_limits_retracted_in")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_material_limits")),
        info={"append_only": True},
    )
    with op.batch_alter_table("material_limits", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_material_limits_material_id"), ["material_id"], unique=False
        )

    op.create_table(
        "plot_images",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("sample", sa.Text(), nullable=True),
        sa.Column("material", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("atmosphere", sa.Text(), nullable=True),
        sa.Column("heating_rate_c_min", sa.Double(), nullable=True),
        sa.Column("sampled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("start_temperature_c", sa.Double(), nullable=True),
        sa.Column("hints", sa.JSON(none_as_null=True), nullable=True),
        sa.CheckConstraint(
            "heating_rate_c_min BETWEEN 0.001 AND 100000",
            name=op.f("ck_plot_images_heating_rate_c_min"),
        ),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_plot_images_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_plot_images_confirmed_in")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_plot_images_retracted_in")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plot_images")),
        info={"append_only": True},
    )
    op.create_table(
        "prediction_sets",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("sample", sa.Text(), nullable=True),
        sa.Column("sampled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("atmosphere", sa.Text(), nullable=True),
        sa.Column("gas", sa.Text(), nullable=True),
        sa.Column("heating_rate_c_min", sa.Double(), nullable=True),
        sa.Column("base_acid_ratio", sa.Double(), nullable=True),
        sa.Column("silica_ratio", sa.Double(), nullable=True),
        sa.Column("silica_alumina_ratio", sa.Double(), nullable=True),
        sa.Column("basicity", sa.Double(), nullable=True),
        sa.Column("slagging_index", sa.Double(), nullable=True),
        sa.Column("fouling_index", sa.Double(), nullable=True),
        sa.CheckConstraint(
            "atmosphere = 'reducing' OR atmosphere = 'oxidizing' OR atmosphere = 'inert' OR "
            "atmosphere = 'unknown'",
            name=op.f("ck_prediction_sets_atmosphere"),
        ),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_prediction_sets_model"),
        ),
        sa.CheckConstraint(
            "base_acid_ratio BETWEEN 0 AND 1e+300", name=op.f("ck_prediction_sets_base_acid_ratio")
        ),
        sa.CheckConstraint(
            "basicity BETWEEN 0 AND 1e+300", name=op.f("ck_prediction_sets_basicity")
        ),
        sa.CheckConstraint(
            "fouling_index BETWEEN 0 AND 1e+300", name=op.f("ck_prediction_sets_fouling_index")
        ),
        sa.CheckConstraint(
            "silica_alumina_ratio BETWEEN 0 AND 1e+300",
            name=op.f("ck_prediction_sets_silica_alumina_ratio"),
        ),
        sa.CheckConstraint(
            "silica_ratio BETWEEN 0 AND 1e+300", name=op.f("ck_prediction_sets_silica_ratio")
        ),
        sa.CheckConstraint(
            "slagging_index BETWEEN 0 AND 1e+300", name=op.f("ck_prediction_sets_slagging_index")
        ),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_prediction_sets_batch_id")
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_prediction_sets_material_id")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["model_versions.id"], name=op.f("fk_prediction_sets_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_prediction_sets")),
        info={"append_only": True},
    )
    with op.batch_alter_table("prediction_sets", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_prediction_sets_material_id_model_live_batch_id"),
            ["material_id", "model", "live", "batch_id"],
            unique=False,
        )

    op.create_table(
        "recipes",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("blend_id", sa.Integer(), nullable=False),
        sa.Column("valid_from", sa.DateTime(timezone=True), nullable=True),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "basis = 'fuel' OR basis = 'dry' OR basis = 'ash'", name=op.f("ck_recipes_basis")
        ),
        sa.ForeignKeyConstraint(["blend_id"], ["materials.id"], name=op.f("fk_recipes_blend_id")),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("fk_recipes_change_id")),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_recipes_retracted_in")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recipes")),
        info={"append_only": True},
    )
    with op.batch_alter_table("recipes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_recipes_blend_id"), ["blend_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_recipes_valid_from"), ["valid_from"], unique=False)

    op.create_table(
        "samples",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("fk_samples_change_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_samples")),
        sa.UniqueConstraint("name", name=op.f("uq_samples_name")),
        info={"append_only": True},
    )
    op.create_table(
        "ash_analyses",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("suspicion", sa.Text(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("sio2_pct", sa.Double(), nullable=True),
        sa.Column("al2o3_pct", sa.Double(), nullable=True),
        sa.Column("fe2o3_pct", sa.Double(), nullable=True),
        sa.Column("feo_pct", sa.Double(), nullable=True),
        sa.Column("cao_pct", sa.Double(), nullable=True),
        sa.Column("mgo_pct", sa.Double(), nullable=True),
        sa.Column("tio2_pct", sa.Double(), nullable=True),
        sa.Column("na2o_pct", sa.Double(), nullable=True),
        sa.Column("k2o_pct", sa.Double(), nullable=True),
        sa.Column("so3_pct", sa.Double(), nullable=True),
        sa.Column("p2o5_pct", sa.Double(), nullable=True),
        sa.Column("mno_pct", sa.Double(), nullable=True),
        sa.Column("cl_pct", sa.Double(), nullable=True),
        sa.Column("loi_pct", sa.Double(), nullable=True),
        sa.Column("other_oxides", sa.Text(), nullable=True),
        sa.Column("marks", sa.Text(), nullable=True),
        sa.CheckConstraint("al2o3_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_al2o3_pct")),
        sa.CheckConstraint("cao_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_cao_pct")),
        sa.CheckConstraint("cl_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_cl_pct")),
        sa.CheckConstraint("fe2o3_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_fe2o3_pct")),
        sa.CheckConstraint("feo_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_feo_pct")),
        sa.CheckConstraint("k2o_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_k2o_pct")),
        sa.CheckConstraint("loi_pct BETWEEN -100 AND 120", name=op.f("ck_ash_analyses_loi_pct")),
        sa.CheckConstraint("mgo_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_mgo_pct")),
        sa.CheckConstraint("mno_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_mno_pct")),
        sa.CheckConstraint("na2o_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_na2o_pct")),
        sa.CheckConstraint("p2o5_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_p2o5_pct")),
        sa.CheckConstraint("sio2_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_sio2_pct")),
        sa.CheckConstraint("so3_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_so3_pct")),
        sa.CheckConstraint("tio2_pct BETWEEN 0 AND 120", name=op.f("ck_ash_analyses_tio2_pct")),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_ash_analyses_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_ash_analyses_confirmed_in")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_ash_analyses_retracted_in")
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_ash_analyses_sample_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ash_analyses")),
        info={"append_only": True},
    )
    with op.batch_alter_table("ash_analyses", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ash_analyses_sample_id"), ["sample_id"], unique=False)

    op.create_table(
        "current_sets",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_current_sets_model"),
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_current_sets_material_id")
        ),
        sa.ForeignKeyConstraint(
            ["set_id"], ["prediction_sets.id"], name=op.f("fk_current_sets_set_id")
        ),
        sa.PrimaryKeyConstraint("set_id", name=op.f("pk_current_sets")),
        info={"append_only": False},
    )
    with op.batch_alter_table("current_sets", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_current_sets_material_id_model"), ["material_id", "model"], unique=False
        )

    op.create_table(
        "fuel_analyses",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("suspicion", sa.Text(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("moisture_basis", sa.Text(), nullable=False),
        sa.Column("moisture_pct", sa.Double(), nullable=True),
        sa.Column("ash_pct", sa.Double(), nullable=True),
        sa.Column("volatile_pct", sa.Double(), nullable=True),
        sa.Column("fixed_carbon_pct", sa.Double(), nullable=True),
        sa.Column("carbon_pct", sa.Double(), nullable=True),
        sa.Column("hydrogen_pct", sa.Double(), nullable=True),
        sa.Column("nitrogen_pct", sa.Double(), nullable=True),
        sa.Column("sulfur_pct", sa.Double(), nullable=True),
        sa.Column("oxygen_pct", sa.Double(), nullable=True),
        sa.Column("hhv_mj_kg", sa.Double(), nullable=True),
        sa.Column("lhv_mj_kg", sa.Double(), nullable=True),
        sa.Column("price_per_t", sa.Double(), nullable=True),
        sa.Column("marks", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "moisture_basis = 'as_received' OR moisture_basis = 'air_dried' OR moisture_basis"
            " = 'dry' OR moisture_basis = 'dry_ash_free'",
            name=op.f("ck_fuel_analyses_moisture_basis"),
        ),
        sa.CheckConstraint("ash_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_ash_pct")),
        sa.CheckConstraint(
            "carbon_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_carbon_pct")
        ),
        sa.CheckConstraint(
            "fixed_carbon_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_fixed_carbon_pct")
        ),
        sa.CheckConstraint(
            "hhv_mj_kg BETWEEN -1e+12 AND 1e+12", name=op.f("ck_fuel_analyses_hhv_mj_kg")
        ),
        sa.CheckConstraint(
            "hydrogen_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_hydrogen_pct")
        ),
        sa.CheckConstraint(
            "lhv_mj_kg BETWEEN -1e+12 AND 1e+12", name=op.f("ck_fuel_analyses_lhv_mj_kg")
        ),
        sa.CheckConstraint(
            "moisture_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_moisture_pct")
        ),
        sa.CheckConstraint(
            "nitrogen_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_nitrogen_pct")
        ),
        sa.CheckConstraint(
            "oxygen_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_oxygen_pct")
        ),
        sa.CheckConstraint(
            "price_per_t BETWEEN -1e+12 AND 1e+12", name=op.f("ck_fuel_analyses_price_per_t")
        ),
        sa.CheckConstraint(
            "sulfur_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_sulfur_pct")
        ),
        sa.CheckConstraint(
            "volatile_pct BETWEEN 0 AND 120", name=op.f("ck_fuel_analyses_volatile_pct")
        ),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_fuel_analyses_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_fuel_analyses_confirmed_in")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_fuel_analyses_retracted_in")
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_fuel_analyses_sample_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fuel_analyses")),
        info={"append_only": True},
    )
    with op.batch_alter_table("fuel_analyses", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_fuel_analyses_sample_id"), ["sample_id"], unique=False)

    op.create_table(
        "melting_tests",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("suspicion", sa.Text(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("atmosphere", sa.Text(), nullable=False),
        sa.Column("it_c", sa.Double(), nullable=True),
        sa.Column("st_c", sa.Double(), nullable=True),
        sa.Column("ht_c", sa.Double(), nullable=True),
        sa.Column("ft_c", sa.Double(), nullable=True),
        sa.Column("it_over", sa.Boolean(), nullable=False),
        sa.Column("st_over", sa.Boolean(), nullable=False),
        sa.Column("ht_over", sa.Boolean(), nullable=False),
        sa.Column("ft_over", sa.Boolean(), nullable=False),
        sa.CheckConstraint(
            "atmosphere = 'reducing' OR atmosphere = 'oxidizing' OR atmosphere = 'inert' OR "
            "atmosphere = 'unknown'",
            name=op.f("ck_melting_tests_atmosphere"),
        ),
        sa.CheckConstraint("ft_c BETWEEN 0 AND 5000", name=op.f("ck_melting_tests_ft_c")),
        sa.CheckConstraint("ht_c <= ft_c OR ft_over", name=op.f("ck_melting_tests_ht_c_ft_c")),
        sa.CheckConstraint("ht_c BETWEEN 0 AND 5000", name=op.f("ck_melting_tests_ht_c")),
        sa.CheckConstraint("it_c <= ft_c OR ft_over", name=op.f("ck_melting_tests_it_c_ft_c")),
        sa.CheckConstraint("it_c <= ht_c OR ht_over", name=op.f("ck_melting_tests_it_c_ht_c")),
        sa.CheckConstraint("it_c <= st_c OR st_over", name=op.f("ck_melting_tests_it_c_st_c")),
        sa.CheckConstraint("it_c BETWEEN 0 AND 5000", name=op.f("ck_melting_tests_it_c")),
        sa.CheckConstraint("st_c <= ft_c OR ft_over", name=op.f("ck_melting_tests_st_c_ft_c")),
        sa.CheckConstraint("st_c <= ht_c OR ht_over", name=op.f("ck_melting_tests_st_c_ht_c")),
        sa.CheckConstraint("st_c BETWEEN 0 AND 5000", name=op.f("ck_melting_tests_st_c")),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_melting_tests_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_melting_tests_confirmed_in")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_melting_tests_retracted_in")
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_melting_tests_sample_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_melting_tests")),
        info={"append_only": True},
    )
    with op.batch_alter_table("melting_tests", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_melting_tests_sample_id"), ["sample_id"], unique=False)

    op.create_table(
        "plot_readings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("image_id", sa.Integer(), nullable=False),
        sa.Column("read_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("hints", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("doubts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["plot_images.id"], name=op.f("fk_plot_readings_image_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plot_readings")),
        info={"append_only": True},
    )
    with op.batch_alter_table("plot_readings", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_plot_readings_image_id"), ["image_id"], unique=False)

    op.create_table(
        "predictions",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("quantity", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("curve", sa.Text(), nullable=True),
        sa.Column("warning_id", sa.Integer(), nullable=True),
        sa.Column("note_id", sa.Integer(), nullable=True),
        sa.Column("limit_status", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "limit_status = 'within' OR limit_status = 'may_break' OR limit_status = 'breaks'",
            name=op.f("ck_predictions_limit_status"),
        ),
        sa.CheckConstraint(
            "(value IS NOT NULL AND low IS NOT NULL AND high IS NOT NULL) OR curve IS NOT "
            "NULL OR (value IS NULL AND warning_id IS NOT NULL)",
            name=op.f("ck_predictions_number_or_reason"),
        ),
        sa.CheckConstraint("high BETWEEN -1e+300 AND 1e+300", name=op.f("ck_predictions_high")),
        sa.CheckConstraint("low <= value AND value <= high", name=op.f("ck_predictions_interval")),
        sa.CheckConstraint("low BETWEEN -1e+300 AND 1e+300", name=op.f("ck_predictions_low")),
        sa.CheckConstraint("value BETWEEN -1e+300 AND 1e+300", name=op.f("ck_predictions_value")),
        sa.ForeignKeyConstraint(["note_id"], ["messages.id"], name=op.f("fk_predictions_note_id")),
        sa.ForeignKeyConstraint(
            ["set_id"], ["prediction_sets.id"], name=op.f("fk_predictions_set_id")
        ),
        sa.ForeignKeyConstraint(
            ["warning_id"], ["messages.id"], name=op.f("fk_predictions_warning_id")
        ),
        sa.PrimaryKeyConstraint("set_id", "position", name=op.f("pk_predictions")),
        sqlite_with_rowid=False,
        info={"append_only": True},
    )
    op.create_table(
        "recipe_components",
        sa.Column("recipe_id", sa.Integer(), nullable=False),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("share_pct", sa.Double(), nullable=False),
        sa.CheckConstraint(
            "share_pct BETWEEN 0 AND 101", name=op.f("ck_recipe_components_share_pct")
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_recipe_components_material_id")
        ),
        sa.ForeignKeyConstraint(
            ["recipe_id"], ["recipes.id"], name=op.f("fk_recipe_components_recipe_id")
        ),
        sa.PrimaryKeyConstraint("recipe_id", "material_id", name=op.f("pk_recipe_components")),
        info={"append_only": True},
    )
    op.create_table(
        "sample_labels",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("sampled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_sample_labels_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_sample_labels_material_id")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_sample_labels_retracted_in")
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_sample_labels_sample_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sample_labels")),
        info={"append_only": True},
    )
    with op.batch_alter_table("sample_labels", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_sample_labels_material_id"), ["material_id"], unique=False
        )
        batch_op.create_index(
            "uq_sample_labels_in_force",
            ["sample_id"],
            unique=True,
            sqlite_where=sa.text("retracted_in IS NULL"),
            postgresql_where=sa.text("retracted_in IS NULL"),
        )

    op.create_table(
        "tg_runs",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("suspicion", sa.Text(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("atmosphere", sa.Text(), nullable=False),
        sa.Column("gas", sa.Text(), nullable=False),
        sa.Column("heating_rate_c_min", sa.Double(), nullable=False),
        sa.Column("measured_rate_c_min", sa.Double(), nullable=False),
        sa.Column("stated_rate_c_min", sa.Double(), nullable=True),
        sa.Column("initial_mass_mg", sa.Double(), nullable=True),
        sa.Column("image_id", sa.Integer(), nullable=True),
        sa.Column("curve_sha256", sa.Text(), nullable=False),
        sa.Column("temperature_c", sa.JSON(), nullable=False),
        sa.Column("mass_pct", sa.JSON(), nullable=False),
        sa.CheckConstraint(
            "atmosphere = 'reducing' OR atmosphere = 'oxidizing' OR atmosphere = 'inert' OR "
            "atmosphere = 'unknown'",
            name=op.f("ck_tg_runs_atmosphere"),
        ),
        sa.CheckConstraint(
            "heating_rate_c_min BETWEEN 0.001 AND 100000",
            name=op.f("ck_tg_runs_heating_rate_c_min"),
        ),
        sa.CheckConstraint(
            "initial_mass_mg BETWEEN 0 AND 1e+09", name=op.f("ck_tg_runs_initial_mass_mg")
        ),
        sa.CheckConstraint(
            "measured_rate_c_min BETWEEN 0.001 AND 100000",
            name=op.f("ck_tg_runs_measured_rate_c_min"),
        ),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("fk_tg_runs_change_id")),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_tg_runs_confirmed_in")
        ),
        sa.ForeignKeyConstraint(["image_id"], ["plot_images.id"], name=op.f("fk_tg_runs_image_id")),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_tg_runs_retracted_in")
        ),
        sa.ForeignKeyConstraint(["sample_id"], ["samples.id"], name=op.f("fk_tg_runs_sample_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tg_runs")),
        info={"append_only": True},
    )
    with op.batch_alter_table("tg_runs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tg_runs_curve_sha256"), ["curve_sha256"], unique=False)
        batch_op.create_index(batch_op.f("ix_tg_runs_sample_id"), ["sample_id"], unique=False)

    op.create_table(
        "viscosity_points",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer(), nullable=False),
        sa.Column("retracted_in", sa.Integer(), nullable=True),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("suspicion", sa.Text(), nullable=True),
        sa.Column("confirmed_in", sa.Integer(), nullable=True),
        sa.Column("atmosphere", sa.Text(), nullable=False),
        sa.Column("cooling_rate_c_min", sa.Double(), nullable=True),
        sa.Column("temperature_c", sa.Double(), nullable=False),
        sa.Column("viscosity_pa_s", sa.Double(), nullable=False),
        sa.CheckConstraint(
            "atmosphere = 'reducing' OR atmosphere = 'oxidizing' OR atmosphere = 'inert' OR "
            "atmosphere = 'unknown'",
            name=op.f("ck_viscosity_points_atmosphere"),
        ),
        sa.CheckConstraint(
            "cooling_rate_c_min BETWEEN 0 AND 1e+06",
            name=op.f("ck_viscosity_points_cooling_rate_c_min"),
        ),
        sa.CheckConstraint(
            "temperature_c BETWEEN 0 AND 5000", name=op.f("ck_viscosity_points_temperature_c")
        ),
        sa.CheckConstraint(
            "viscosity_pa_s BETWEEN 1e-12 AND 1e+30",
            name=op.f("ck_viscosity_points_viscosity_pa_s"),
        ),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_viscosity_points_change_id")
        ),
        sa.ForeignKeyConstraint(
            ["confirmed_in"], ["changes.id"], name=op.f("fk_viscosity_points_confirmed_in")
        ),
        sa.ForeignKeyConstraint(
            ["retracted_in"], ["changes.id"], name=op.f("fk_viscosity_points_retracted_in")
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_viscosity_points_sample_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_viscosity_points")),
        info={"append_only": True},
    )
    with op.batch_alter_table("viscosity_points", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_viscosity_points_sample_id"), ["sample_id"], unique=False
        )

    op.create_table(
        "prediction_checks",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("melting_test_id", sa.Integer(), nullable=True),
        sa.Column("viscosity_point_id", sa.Integer(), nullable=True),
        sa.Column("tg_run_id", sa.Integer(), nullable=True),
        sa.Column("quantity", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("temperature_c", sa.Double(), nullable=True),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("measured", sa.Double(), nullable=False),
        sa.Column("over_range", sa.Boolean(), nullable=False),
        sa.CheckConstraint(
            "high BETWEEN -1e+300 AND 1e+300", name=op.f("ck_prediction_checks_high")
        ),
        sa.CheckConstraint("low BETWEEN -1e+300 AND 1e+300", name=op.f("ck_prediction_checks_low")),
        sa.CheckConstraint(
            "measured BETWEEN -1e+300 AND 1e+300", name=op.f("ck_prediction_checks_measured")
        ),
        sa.CheckConstraint(
            "value BETWEEN -1e+300 AND 1e+300", name=op.f("ck_prediction_checks_value")
        ),
        sa.ForeignKeyConstraint(
            ["melting_test_id"],
            ["melting_tests.id"],
            name=op.f("fk_prediction_checks_melting_test_id"),
        ),
        sa.ForeignKeyConstraint(
            ["set_id"], ["prediction_sets.id"], name=op.f("fk_prediction_checks_set_id")
        ),
        sa.ForeignKeyConstraint(
            ["tg_run_id"], ["tg_runs.id"], name=op.f("fk_prediction_checks_tg_run_id")
        ),
        sa.ForeignKeyConstraint(
            ["viscosity_point_id"],
            ["viscosity_points.id"],
            name=op.f("fk_prediction_checks_viscosity_point_id"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_prediction_checks")),
        info={"append_only": True},
    )
    with op.batch_alter_table("prediction_checks", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_prediction_checks_set_id"), ["set_id"], unique=False)

    op.create_table(
        "drift_alarms",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("material_id", sa.Integer(), nullable=False),
        sa.Column("check_id", sa.Integer(), nullable=False),
        sa.Column("raised_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finding", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "model = 'melting' OR model = 'trend' OR model = 'viscosity' OR model = 'dtg'",
            name=op.f("ck_drift_alarms_model"),
        ),
        sa.ForeignKeyConstraint(
            ["check_id"], ["prediction_checks.id"], name=op.f("fk_drift_alarms_check_id")
        ),
        sa.ForeignKeyConstraint(
            ["material_id"], ["materials.id"], name=op.f("fk_drift_alarms_material_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_drift_alarms")),
        info={"append_only": True},
    )
