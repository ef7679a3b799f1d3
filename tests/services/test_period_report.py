"""A report's figures, against a month that is worked out by hand."""

from datetime import UTC, datetime

import pytest
import time_machine

from app.services.predicting.predictor import read_predictor
from app.services.reports.period_report import read_period_report
from app.services.reports.periods import ReportPeriod
from jobs.monthly_report import write_monthly_report
from tests.support.plant import WASTE, as_csv

ASH = WASTE | {"SO3": 1, "P2O5": 0.9, "MnO": 0.1}


def on(month, day):
    return time_machine.travel(datetime(2025, month, day, tzinfo=UTC))


def melted(name, date, ft_c):
    return {"sample": name, "material": "slag", "sampled_at": f"2025-{date}", "ft_c": ft_c}


def test_a_month_counts_time_by_verdict_and_samples_by_their_dates(sqlite_plant):
    plant = sqlite_plant
    with on(5, 20):
        plant.record(as_csv(*(melted(n, f"05-1{n}", 1230 + n) | ASH for n in range(5))))
        plant.do("limit", "slag", "ft_c<=1320", "age_days<=400")
        plant.run()
    with on(6, 10):
        plant.record(as_csv(melted("hot", "06-09", 1400)))
        plant.run(), plant.do("alarms")
    with on(6, 13):
        plant.do("acknowledge", 1, "--reason", "the cone slipped")
        plant.do("rename", "material", "slag", "line 1", "--reason", "tidier")
        plant.run()
    with on(6, 25):
        plant.record(as_csv(melted("unheeded", "06-24", 1232)))
    with on(7, 3):
        plant.run()
        plant.record(as_csv(melted("late", "06-30", 1238), melted("July's", "07-01", 1235)))
        plant.run()
        settings = plant.settings.model_copy(update={"reports": plant.folder / "reports"})
        assert [len(list(write_monthly_report(plant.database, settings))) for _ in "12"] == [1, 0]
        june = ReportPeriod.parse("", "", "", UTC)
        report = read_period_report(read_predictor(plant.database, plant.settings), june)
    (limit,) = report.limits
    shares = [limit.share_pct(status) for status in ("within", "breaks", "unknown")]
    assert limit.material == "line 1" and shares == pytest.approx([70, 10, 20], abs=0.1)
    (trend,) = report.trends
    assert (trend.means["ft_c"], trend.changes["ft_c"]) == pytest.approx((1290, 58))
    assert set(report.checks["measured_sample"]) == {"hot", "unheeded", "late"}
    assert report.usual_answer.total_seconds() == pytest.approx(3 * 86400, abs=600)
    assert "June 2025" in (settings.reports / "ashcast-report-2025-06.html").read_text("utf-8")


def test_the_command_reports_on_an_empty_plant_and_overwrites_nothing(plant):
    plant.do("report", "--month", "2024-02", "-o", "a.html")
    assert "No limit was in force" in (plant.folder / "a.html").read_text("utf-8")
    assert "exists already" in plant.refused("report", "-o", "a.html")
    assert "before the first" in plant.refused(
        "report", "--from", "2024-03-02", "--to", "2024-03-01"
    )
