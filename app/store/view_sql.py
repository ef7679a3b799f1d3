"""The views that the plant and analysts read. Every upgrade drops and recreates them."""

from app.vocabulary import RATIOS

STALE_AFTER_MIN = 15
STALE = "Stale: newer measurements are waiting. Check that the ashcast jobs are running."
FAILING = "The job that updates this prediction is failing: see ashcast status."

_SQLITE = {
    "points": "LEFT JOIN json_each(p.curve) AS c",
    "real": "CAST(json_extract(c.value, '$[{}]') AS REAL)",
    "integer": "json_extract(c.value, '$[{}]')",
    "text": "json_extract(c.value, '$[{}]')",
    "long_ago": f"datetime('now', '-{STALE_AFTER_MIN} minutes')",
}
_POSTGRESQL = {
    "points": "LEFT JOIN LATERAL jsonb_array_elements(CAST(p.curve AS jsonb)) AS c(value) ON true",
    "real": "CAST(c.value ->> {} AS double precision)",
    "integer": "CAST(c.value ->> {} AS integer)",
    "text": "c.value ->> {}",
    "long_ago": f"now() - interval '{STALE_AFTER_MIN} minutes'",
}


def view_queries(dialect: str) -> dict[str, str]:
    """Each view's query, after those that it reads."""
    sql = _SQLITE if dialect == "sqlite" else _POSTGRESQL
    stale = f"""
        CASE WHEN h.failing THEN '{FAILING}' WHEN h.stale THEN '{STALE}' END"""
    return {
        # LIMIT keeps SQLite from working this out again for each prediction that joins it.
        "model_health": f"""
            SELECT substr(j.job, 8) AS model, j.failures > 0 AS failing,
                COALESCE((
                    SELECT c.made_at < {sql["long_ago"]}
                    FROM change_effects e JOIN changes c ON c.id = e.change_id
                    WHERE e.model = substr(j.job, 8) AND e.change_id > j.log_position
                    ORDER BY e.change_id LIMIT 1
                ), false) AS stale
            FROM job_states j WHERE substr(j.job, 1, 7) = 'update ' LIMIT 100""",
        "prediction_history": _predictions(
            sql, "prediction_sets s", "w.text", "s.live, s.batch_id AS batch"
        ),
        "latest_predictions": _predictions(
            sql,
            """current_sets n
            JOIN prediction_sets s ON s.id = n.set_id
            LEFT JOIN model_health h ON h.model = n.model""",
            f"COALESCE({stale} || ' ' || w.text, {stale}, w.text)",
            "COALESCE(h.failing OR h.stale, false) AS stale",
            material_id="n.material_id",
        )
        + " WHERE n.live",
        "model_history": """
            SELECT v.model, v.scope, v.method, v.id AS model_version, v.trained_at, v.n_samples,
                v.metric, v.score,
                COALESCE(v.id = (
                    SELECT l.version_id FROM live_log l
                    WHERE l.model = v.model AND l.scope = v.scope ORDER BY l.id DESC LIMIT 1
                ), false) AS live,
                v.seed, v.log_position, v.revision, v.release, v.prior_sha256, v.refit_of
            FROM model_versions v""",
        "contest_results": """
            SELECT c.id AS contest, c.model, c.scope, c.held_at, c.n_samples, e.method, e.outcome,
                c.metric, e.score, e.method = c.winner AS winner, e.remark
            FROM contests c JOIN contest_entries e ON e.contest_id = c.id""",
        "drift_history": """
            SELECT m.name AS material, d.model, d.raised_at, d.finding
            FROM drift_alarms d JOIN materials m ON m.id = d.material_id""",
        "prediction_accuracy": " UNION ALL ".join(
            _accuracy(table) for table in ("melting_tests", "viscosity_points", "tg_runs")
        ),
    }


def _predictions(
    sql: dict[str, str], sets: str, warning: str, more: str, material_id: str = "s.material_id"
) -> str:
    temperature, value, low, high = (sql["real"].format(index) for index in range(4))
    return f"""
        SELECT m.name AS material, s.sample, s.sampled_at, p.quantity,
            {temperature} AS temperature_c, s.atmosphere, s.heating_rate_c_min,
            COALESCE(p.value, {value}) AS value,
            COALESCE(p.low, {low}) AS low,
            COALESCE(p.high, {high}) AS high,
            p.unit, s.model, v.method, s.version_id AS model_version, {warning} AS warning,
            b.predicted_at, s.gas, t.text AS note,
            COALESCE({sql["text"].format(5)}, p.limit_status) AS limit_status,
            {", ".join(f"s.{ratio}" for ratio in RATIOS)}, {more}
        FROM {sets}
        JOIN materials m ON m.id = {material_id}
        JOIN batches b ON b.id = s.batch_id
        LEFT JOIN model_versions v ON v.id = s.version_id
        JOIN predictions p ON p.set_id = s.id
        LEFT JOIN messages t ON t.id = p.note_id
        {sql["points"]}
        LEFT JOIN messages w ON w.id = COALESCE({sql["integer"].format(4)}, p.warning_id)"""


def _accuracy(readings: str) -> str:
    """An over-range reading is a bound: it has no error, and is missed only from below.

    The plus signs keep SQLite from pairing each of a material's sets with each of its samples.
    """
    return f"""
        SELECT m.name AS material, s.sample, x.name AS measured_sample, k.quantity,
            k.temperature_c, s.atmosphere, s.heating_rate_c_min, k.value, k.low, k.high,
            k.measured, k.over_range,
            CASE WHEN NOT k.over_range THEN k.value - k.measured END AS error,
            k.measured <= k.high AND (k.measured >= k.low OR k.over_range) AS covered,
            k.unit, s.model, v.method, s.version_id AS model_version, b.predicted_at,
            c.made_at AS measured_at, l.sampled_at AS measured_sampled_at, k.id AS check_id
        FROM prediction_checks k
        JOIN {readings} r ON r.id = k.{readings.removesuffix("s")}_id
        JOIN prediction_sets s ON s.id = k.set_id
        JOIN sample_labels l ON l.sample_id = r.sample_id AND l.retracted_in IS NULL
            AND +l.material_id = +s.material_id
        JOIN samples x ON x.id = r.sample_id
        JOIN changes c ON c.id = r.change_id
        JOIN materials m ON m.id = s.material_id
        JOIN batches b ON b.id = s.batch_id
        JOIN model_versions v ON v.id = s.version_id
        WHERE r.retracted_in IS NULL AND (r.suspicion IS NULL OR r.confirmed_in IS NOT NULL)"""
