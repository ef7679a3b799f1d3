"""Write last month's report into the folder of ASHCAST_REPORTS, unless it is there."""

from collections.abc import Iterator
from pathlib import Path

from app.files import write_whole
from app.services.reports.periods import ReportPeriod
from app.settings import Settings
from app.store import job_log
from app.store.database import Database
from app.store.errors import describe
from app.store.settings import settings_in_force

_JOB = "monthly report"


def write_monthly_report(database: Database, settings: Settings) -> Iterator[str]:
    """Write the report if it is due. A failure is recorded as a job's, and so opens an alarm."""
    with database.reading() as connection:
        period = ReportPeriod.parse("", "", "", settings_in_force(connection, settings).time_zone)
        has_failed = job_log.state_of(connection, _JOB) is not None
    try:
        if settings.reports and not (path := settings.reports / period.file_name).exists():
            _write(database, settings, period, path)
            yield f"Wrote {path}."
    except Exception as error:  # The other jobs go on.
        with database.writing() as connection:
            job_log.record_failure(connection, _JOB, "", describe(error))
        yield describe(error)
    else:
        if has_failed:
            with database.writing() as connection:
                job_log.forget_failures(connection, _JOB)


def _write(database: Database, settings: Settings, period: ReportPeriod, path: Path) -> None:
    from app.services.predicting.predictor import read_predictor
    from app.web.printed.documents import report_html

    path.parent.mkdir(parents=True, exist_ok=True)
    html = report_html(read_predictor(database, settings), period)
    write_whole(path, [html.encode()], overwrite=True)
