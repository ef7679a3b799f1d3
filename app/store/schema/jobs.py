"""Which work is done, running or waiting."""

from sqlalchemy import Column, Index, Integer, Text, UniqueConstraint

from app.store.schema.base import identity, one_of, required, table, unique_among
from app.store.utc import UtcTime

job_runs = table(
    "job_runs",
    identity(),
    required("job"),
    # What the job was due for. It is due again when this changes.
    required("token"),
    required("log_position", Integer),
    one_of("status", ("running", "succeeded", "failed", "interrupted")),
    required("host"),
    required("pid", Integer),
    required("started_at", UtcTime),
    required("heartbeat_at", UtcTime),
    Column("finished_at", UtcTime),
    Column("outcome", Text),
    unique_among("uq_job_runs_running", "job", "status = 'running'"),
    append_only=False,
)

job_states = table(
    "job_states",
    Column("job", Text, primary_key=True),
    # The token and log position of the last success.
    required("token"),
    required("log_position", Integer),
    required("failures", Integer),
    Column("failed_token", Text),
    Column("retry_at", UtcTime),
    Column("error", Text),
    append_only=False,
)

contest_requests = table(
    "contest_requests",
    identity(),
    required("model"),
    # Which scopes: those never scored or since doubled, those with new data, or all.
    one_of("scopes", ("grown", "changed", "all")),
    # A night or a drift is asked for once, however many processes notice it.
    Column("occasion", Text),
    required("requested_at", UtcTime),
    required("reason"),
    UniqueConstraint("model", "occasion"),
    Index(None, "model", "id"),
)
