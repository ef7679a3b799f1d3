"""The views that the plant and analysts read. Every upgrade drops and recreates them."""

from sqlalchemy import TableClause

from app.ash.index_classes import CLASS_COLUMNS, CLASSES
from app.notices import Message, Severity
from app.store.packed_decimal import unpacking
from app.store.views import (
    current_predictions,
    current_verdicts,
    latest_predictions,
    latest_verdicts,
)
from app.vocabulary import ACTIVATION_ENERGY, AGE, RATIO_COLUMNS, RATIOS

STALE_AFTER_MIN = 15
STUCK_AFTER_S = 90
"""A running job that has been silent so long counts as failing."""
FAILING = Message(
    "job_failing",
    "The job that updates this prediction is failing: see ashcast status.",
    Severity.UNRELIABLE,
    page="The job that updates this prediction is failing: see Jobs, under Models.",
)
STALE = Message(
    "stale",
    "Stale: newer measurements are waiting. Check that the ashcast jobs are running.",
    Severity.UNRELIABLE,
)
OUTDATED = Message(
    "outdated",
    "Out of date: a newer record of this material, or of one in it, waits for the next refit.",
    Severity.UNRELIABLE,
)
EXPIRED = Message(
    "expired",
    "Out of date: since this was predicted, another recipe has come into force or an analysis has"
    " grown too old.",
    Severity.UNRELIABLE,
)
UNCHECKED = Message("unchecked", "No prediction shows that this limit holds.")
STALENESS = {message.code: message for message in (FAILING, STALE, OUTDATED, EXPIRED)}

_SQLITE = {
    # It has no statistics, and would scan all past predictions to find the current ones.
    "join_in_order": "CROSS JOIN",
    "points": "LEFT JOIN json_each({}) AS c",
    "real": "CAST(json_extract(c.value, '$[{}]') AS REAL)",
    "position": "c.key",
    "hexadecimal": "NULLIF(hex({}), '')",
    "ago": "datetime('now', '-{} seconds')",
    "now": "strftime('%Y-%m-%d %H:%M:%f', 'now')",
}
_POSTGRESQL = {
    "join_in_order": "JOIN",
    "points": "LEFT JOIN LATERAL jsonb_array_elements(CAST({} AS jsonb))"
    " WITH ORDINALITY AS c(value, number) ON true",
    "real": "CAST(c.value ->> {} AS double precision)",
    "position": "c.number - 1",
    "hexadecimal": "upper(encode({}, 'hex'))",
    "ago": "now() - interval '{} seconds'",
    "now": "now()",
}


def view_queries(dialect: str) -> dict[str, str]:
    """Return each view's query, after those that it reads."""
    sql = _SQLITE if dialect == "sqlite" else _POSTGRESQL
    staleness = f"""
        CASE WHEN h.failing THEN '{FAILING.code}' WHEN h.stale THEN '{STALE.code}'
            WHEN f.outdated_by IS NOT NULL THEN '{OUTDATED.code}'
            WHEN f.valid_until <= {sql["now"]} THEN '{EXPIRED.code}' END"""
    current = f"""current_sets n
        {sql["join_in_order"]} prediction_sets s ON s.id = n.set_id
        LEFT JOIN model_health h ON h.model = n.model
        LEFT JOIN freshness f ON f.material_id = n.material_id AND f.model = n.model"""
    more = f"p.codes, p.notices, {staleness} AS staleness"
    stored = _predictions(sql, current, more, "n.material_id")
    return {
        # LIMIT keeps SQLite from working this out again for each prediction that joins it.
        "model_health": f"""
            SELECT substr(j.job, 8) AS model,
                j.failures > 0 OR EXISTS (
                    SELECT 1 FROM job_runs r WHERE r.status = 'running' AND r.job = j.job
                        AND r.heartbeat_at < {sql["ago"].format(STUCK_AFTER_S)}
                ) AS failing,
                COALESCE((
                    SELECT c.made_at < {sql["ago"].format(60 * STALE_AFTER_MIN)}
                    FROM change_effects e JOIN changes c ON c.id = e.change_id
                    WHERE e.model = substr(j.job, 8) AND e.change_id > j.log_position
                    ORDER BY e.change_id LIMIT 1
                ), false) AS stale
            FROM job_states j WHERE substr(j.job, 1, 7) = 'update ' LIMIT 100""",
        "prediction_points": _points(sql),
        "prediction_history": _predictions(
            sql, "prediction_sets s", "s.live, s.batch_id AS batch, p.codes AS warning_codes"
        ),
        "current_predictions": _as_served(current_predictions, f"{stored} WHERE n.live"),
        "current_verdicts": _as_served(current_verdicts, _verdicts(current, staleness)),
        "latest_predictions": _public(latest_predictions, current_predictions),
        "latest_verdicts": _public(latest_verdicts, current_verdicts),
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
            SELECT m.name AS material, d.model, d.raised_at, d.finding, d.source, d.offset_c
            FROM drift_alarms d LEFT JOIN materials m ON m.id = d.material_id""",
        "alarm_history": """
            SELECT a.id AS alarm, a.kind, a.level, a.subject, w.text AS message, w.codes,
                a.opened_at, a.closed_at, a.acknowledged_at, a.acknowledged_by, a.reason, a.limit_id
            FROM alarms a JOIN messages w ON w.id = a.message_id""",
        "open_alarms": "SELECT * FROM alarm_history WHERE closed_at IS NULL",
        "prediction_accuracy": " UNION ALL ".join(
            _accuracy(table) for table in ("melting_tests", "viscosity_points", "tg_runs")
        ),
    }


def _verdicts(current: str, staleness: str) -> str:
    """Every limit in force has a row, even before anything has been predicted for it."""
    return f"""
        SELECT m.name AS material, l.id AS limit_id, l.quantity, l.temperature_c, l.relation,
            l.bound, j.atmosphere, j.gas, j.heating_rate_c_min, j.sampled_at,
            COALESCE(j.status, 'may_break') AS limit_status, j.value, j.low, j.high, j.margin,
            CASE WHEN j.status IS NULL THEN '{UNCHECKED.text}' ELSE j.text END AS warning,
            CASE WHEN j.status IS NULL THEN '{UNCHECKED.code}' ELSE j.codes END AS codes,
            j.notices, j.staleness
        FROM material_limits l
        JOIN materials m ON m.id = l.material_id
        LEFT JOIN (
            SELECT n.material_id, x.atmosphere, x.gas, x.heating_rate_c_min, x.sampled_at,
                k.*, w.text, w.codes, w.notices, {staleness} AS staleness
            FROM {current}
            JOIN prediction_contexts x ON x.id = s.context_id
            JOIN verdicts k ON k.set_id = n.set_id
            LEFT JOIN messages w ON w.id = k.reason_id
            WHERE n.live
        ) j ON j.material_id = l.material_id AND j.quantity = l.quantity
            AND COALESCE(j.temperature_c, 0) = COALESCE(l.temperature_c, 0)
            AND j.relation = l.relation AND j.bound = l.bound
        WHERE l.retracted_in IS NULL AND l.quantity <> '{AGE}'"""


def _as_served(view: TableClause, stored: str) -> str:
    """What is out of date says so first, and is never `within`."""
    cases = " ".join(f"WHEN '{code}' THEN '{each.text}'" for code, each in STALENESS.items())
    derived = {
        "warning": _after(f"CASE staleness {cases} END", "warning"),
        "warning_codes": _after("staleness", "codes"),
        "stale": "staleness IS NOT NULL",
        "limit_status": "CASE WHEN staleness IS NOT NULL AND limit_status = 'within'"
        " THEN 'may_break' ELSE limit_status END",
    }
    columns = (f"{derived.get(name, name)} AS {name}" for name in view.c.keys())  # noqa: SIM118
    return f"SELECT {', '.join(columns)} FROM ({stored}) stored"


def _public(view: TableClause, source: TableClause) -> str:
    return f"SELECT {', '.join(view.c.keys())} FROM {source.name}"


def _after(first: str, text: str) -> str:
    return f"COALESCE({first} || ' ' || {text}, {first}, {text})"


def _points(sql: dict[str, str]) -> str:
    """Each stored value or point of a curve, in its own unit and with its whole warning."""
    numbers = (
        f"COALESCE(p.{name}, {sql['real'].format(place)}) / l.scale AS {name}"
        for place, name in enumerate(("value", "low", "high"))
    )
    curve = unpacking(sql["hexadecimal"].format("u.points"))
    both_lists = "substr(w.notices, 1, length(w.notices) - 1) || ',' || substr(o.notices, 2)"
    return f"""
        SELECT s.id AS set_id, p.position, l.quantity, l.unit, g.along,
            {", ".join(numbers)}, t.text AS note,
            COALESCE(g.limit_status, l.limit_status) AS limit_status,
            {_after("w.text", "o.text")} AS warning, {_after("w.codes", "o.codes")} AS codes,
            COALESCE({both_lists}, w.notices, o.notices) AS notices
        FROM prediction_sets s
        LEFT JOIN messages w ON w.id = s.warning_id
        {sql["join_in_order"]} predictions p ON p.set_id = s.id
        JOIN prediction_labels l ON l.id = p.label_id
        LEFT JOIN messages t ON t.id = l.note_id
        LEFT JOIN curves u ON u.id = p.curve_id
        {sql["points"].format(curve)}
        LEFT JOIN grid_points g ON g.grid_id = u.grid_id AND g.position = {sql["position"]}
        LEFT JOIN messages o ON o.id = COALESCE(g.warning_id, p.warning_id)"""


def _predictions(
    sql: dict[str, str], sets: str, more: str, material_id: str = "s.material_id"
) -> str:
    return f"""
        SELECT m.name AS material, x.sample, x.sampled_at, p.quantity,
            CASE WHEN p.quantity <> '{ACTIVATION_ENERGY}' THEN p.along END AS temperature_c,
            x.atmosphere, x.heating_rate_c_min, p.value, p.low, p.high,
            p.unit, s.model, v.method, s.version_id AS model_version, p.warning,
            b.predicted_at, x.gas, p.note, p.limit_status,
            {", ".join(map(_ratio, RATIO_COLUMNS[:6]))}, {more},
            CASE WHEN p.quantity = '{ACTIVATION_ENERGY}' THEN p.along END AS conversion,
            {", ".join(map(_ratio, RATIO_COLUMNS[6:]))},
            {", ".join(_class_of(index) for index in CLASSES)}
        FROM {sets}
        JOIN materials m ON m.id = {material_id}
        JOIN batches b ON b.id = s.batch_id
        JOIN prediction_contexts x ON x.id = s.context_id
        LEFT JOIN model_versions v ON v.id = s.version_id
        {sql["join_in_order"]} prediction_points p ON p.set_id = s.id"""


def _ratio(name: str) -> str:
    return f"x.{name}" if name in RATIOS else f"s.{name}"


def _class_of(index: str) -> str:
    borders, words = CLASSES[index]
    pairs = zip((0, *borders), words, strict=True)
    cases = [f"WHEN {_ratio(index)} >= {border} THEN '{word}'" for border, word in pairs]
    return f"CASE {' '.join(reversed(cases))} END AS {CLASS_COLUMNS[index]}"


def _accuracy(readings: str) -> str:
    """An over-range reading is a bound: it has no error, and is missed only from below.

    The plus signs keep SQLite from pairing each of a material's sets with each of its samples.
    """
    return f"""
        SELECT m.name AS material, t.sample, x.name AS measured_sample, k.quantity,
            k.temperature_c, t.atmosphere, t.heating_rate_c_min, k.value, k.low, k.high,
            k.measured, k.over_range,
            CASE WHEN NOT k.over_range THEN k.value - k.measured END AS error,
            k.measured <= k.high AND (k.measured >= k.low OR k.over_range) AS covered,
            k.unit, s.model, v.method, s.version_id AS model_version, b.predicted_at,
            c.made_at AS measured_at, l.sampled_at AS measured_sampled_at, k.id AS check_id,
            COALESCE(r.source, l.source) AS measured_source
        FROM prediction_checks k
        JOIN {readings} r ON r.id = k.{readings.removesuffix("s")}_id
        JOIN prediction_sets s ON s.id = k.set_id
        JOIN prediction_contexts t ON t.id = s.context_id
        LEFT JOIN renamed_materials n ON n.material_id = s.material_id
        JOIN sample_labels l ON l.sample_id = r.sample_id AND l.retracted_in IS NULL
            AND +l.material_id = +COALESCE(n.now_id, s.material_id)
        JOIN samples x ON x.id = r.sample_id
        JOIN changes c ON c.id = COALESCE(r.entered_in, r.change_id)
        JOIN materials m ON m.id = l.material_id
        JOIN batches b ON b.id = s.batch_id
        JOIN model_versions v ON v.id = s.version_id
        WHERE r.retracted_in IS NULL AND (r.suspicion IS NULL OR r.confirmed_in IS NOT NULL)"""
