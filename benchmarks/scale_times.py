"""The CPU time of every view, command and page on the database of a simulated plant.

    python -m benchmarks.scale_times DATABASE [views|commands|pages]...

`benchmarks.scale` builds such a database, and calls this. Each part works on a copy.
The jobs of `ashcast run` are timed as it is built.
"""

import gc
import shlex
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count, repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from app.settings import Settings
from app.store.backup import copy_sqlite_file
from app.store.database import Database
from app.web.application import create_app
from benchmarks.processes import cost_of
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from jobs.supervisor import run_due
from tests.support.plant import COAL, as_csv

_ONE = "material = 'blend 10'"
_VIEWS = (
    f"latest_predictions WHERE {_ONE}",
    "latest_predictions WHERE material = 'blend 01'",
    "latest_predictions",
    "latest_verdicts",
    f"prediction_history WHERE {_ONE} AND quantity = 'ft_c'",
    f"prediction_history WHERE {_ONE} AND quantity = 'ft_c' AND model = 'melting'",
    "model_history WHERE live",
    "model_health",
    "contest_results",
    "prediction_accuracy WHERE material = 'material 10'",
    "prediction_accuracy",
    "drift_history",
    "alarm_history",
    "open_alarms",
)
_MONTH = f"{datetime.now(UTC) - timedelta(days=40):%Y-%m}"
_SAMPLE = "S0000-000-10"
_ASKING = (
    "--help",
    "latest",
    "latest --material 'blend 10'",
    "latest --format json",
    "status",
    "predict trial.csv",
    "predict recipe.csv",
    "plan --use 'material 10' --use 'material 11' --use 'material 12' --basis ash"
    " --limit 'ft_c<=1300' --maximize 'material 10'",
    "sweep 'material 10' 'material 11' --basis ash",
    "explain 'blend 10'",
    "kinetics 'blend 01' --heating-rate 10",
    "suggest 'blend 10'",
    "alarms",
    "limit",
    "labs",
    "settings",
    "mappings",
    "methods",
    "suspects",
    "log",
    "pictures list",
    "users list",
    "inspect run.csv",
    "history",
    "history --live",
    "history --jobs",
    "history --contests",
    "history --accuracy",
    "history --as-of 2099-01-01 --material 'blend 10'",
    "history --version 2",
    "import trial.csv --dry-run",
)
# These run once, in this order.
_DOING = (
    f"report --month {_MONTH} -o month.html",
    "report --material 'blend 10' -o sheet.html",
    "export measurements",
    "export predictions",
    "export accuracy",
    "backup backup.db",
    "limit 'blend 10' 'ft_c<=1000'",
    "import trial.csv --material 'material 10'",
    "import run.csv --material 'blend 00'",
    "undo trial.csv --reason benchmark",
    f"rename sample {_SAMPLE} renamed --reason benchmark",
    "retract renamed --reason benchmark",
    "alarms",
    "acknowledge 1 --reason benchmark",
    "rollback melting --reason benchmark",
    "release melting --reason benchmark",
    "settings in_use_days=80",
)
_MIX = "basis=ash&material.0=material+10&material.1=material+11"
_PAGES = (
    "/", "/?show=all", "/?q=10", "/stamp", "/names?of=sample&q=10",
    "/material?name=material+10", "/material?name=blend+10", "/material?name=blend+01",
    "/kinetics?name=blend+01&heating_rate_c_min=10", "/alarms",
    "/what-if?blend=blend+10", f"/what-if?{_MIX}&share.0=50&share.1=50", "/what-if/plan",
    f"/what-if/plan?{_MIX}&quantity.0=ft_c&relation.0=%3C%3D&bound.0=1300&find=1",
    "/what-if/measure?blend=blend+10&find=1",
    "/reports", f"/reports/period?month={_MONTH}", "/reports/sheet?material=blend+10",
    "/lab", "/lab/add/ash", "/lab/upload", "/lab/upload/mappings", "/lab/template", "/lab/samples",
    "/lab/samples?q=10", f"/lab/sample?name={_SAMPLE}", "/lab/material?name=material+10",
    "/lab/suspects", "/lab/pictures", "/lab/changes", "/lab/changes/1", "/lab/changes/1/file",
    "/models", "/models/model?model=melting", "/models/scopes?model=trend",
    "/models/version?number=2", "/models/contests", "/models/accuracy", "/models/insights",
    "/models/insights?point=ft_c", "/models/past?material=blend+10&at=2100-01-01T00:00",
    "/models/jobs", "/models/settings", "/models/downloads", "/models/downloads/predictions",
    "/login", "/api", "/health", "/api/status", "/api/alarms", "/api/versions", "/api/accuracy",
    "/api/predictions/latest", "/api/predictions/latest?material=blend+10&curves=true",
    "/api/predictions/history?material=blend+10", "/api/predictions/explanation?material=blend+10",
)  # fmt: skip
_TRIES = 3


@contextmanager
def _copy_of(path: Path) -> Iterator[Database]:
    """Open a copy, upgraded and with its predictions up to date."""
    with TemporaryDirectory() as folder:
        copy_sqlite_file(path, copy := Path(folder, "plant.db"))
        with closing(Database(str(copy))) as database:
            run_due(database, Settings(workers=1), lanes=["update"])
            yield database


def _cpu_ms(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def _median_ms(work: Callable[[], object]) -> float:
    times_ms = [_cpu_ms(work)]
    while sum(times_ms) < 300 and len(times_ms) < 9:
        times_ms.append(_cpu_ms(work))
    return median(times_ms)


def time_views(database: Database) -> Iterator[str]:
    """Yield a line for each query through the plain driver."""
    with closing(sqlite3.connect(str(database.path))) as plain:
        for view in _VIEWS:
            spent_ms = _median_ms(lambda v=view: plain.execute(f"SELECT * FROM {v}").fetchall())
            yield f"{spent_ms:8.1f} ms  {view}"


def time_commands(database: Database) -> Iterator[str]:
    """Yield a line for each command, as a whole process. One that only asks has three tries."""
    folder = Path(str(database.path)).parent
    (folder / "trial.csv").write_text("sample,SiO2,Al2O3,Fe2O3,CaO\ntrial,45,20,10,20\n")
    parts = ({"blend": "new", "component": f"material {n}", "share_pct": 50} for n in (10, 11))
    (folder / "recipe.csv").write_text(as_csv(*parts))
    run = SimulatedLab(1).tg_run("run", [(COAL_STEPS, 0.9), (SLUDGE_STEPS, 0.1)])
    (folder / run.name).write_bytes(run.content or b"")
    for command, tries in (*zip(_ASKING, repeat(_TRIES)), *zip(_DOING, repeat(1))):
        words = [sys.executable, "-m", "jobs", "--db", database.address, *shlex.split(command)]
        costs = [cost_of(words, folder) for _ in range(tries)]
        cost = sorted(costs, key=lambda each: each.cpu_s)[len(costs) // 2]
        failed = f"  EXIT CODE {cost.code} {cost.messages[-200:]!r}" if cost.code else ""
        yield f"{cost.cpu_s:8.2f} s  {cost.peak_mb:4.0f} MB  ashcast {command}{failed}"


def time_pages(database: Database) -> Iterator[str]:
    """Yield a line for each page: its first view ever, its first after a new sample, and later."""
    gc.set_threshold(500_000, 20, 20)  # As in `ashcast serve`.
    app, numbers = create_app(database, Settings()), count()
    with TestClient(app, "http://127.0.0.1") as client:

        def add_sample() -> None:
            row = {"sample": f"new {next(numbers)}", "material": "material 10", "ft_c": 1250} | COAL
            client.post("/api/measurements", json={"rows": [row]}).raise_for_status()

        yield "   first  new data     later"
        for address in _PAGES:
            view = partial(client.get, address)
            first_ms, answer = _cpu_ms(view), view()
            add_sample()
            times_ms = (first_ms, _cpu_ms(view), _median_ms(view))
            failed = f"  FAILED {answer.status_code}" if answer.is_error else ""
            yield f"{'  '.join(f'{ms:8.0f}' for ms in times_ms)} ms  {address}{failed}"
        yield f"{_median_ms(add_sample):28.0f} ms  POST /api/measurements"


_PARTS = {"views": time_views, "commands": time_commands, "pages": time_pages}


def print_times(path: Path, parts: list[str] | None = None) -> None:
    """Print the times of some parts, or of all."""
    for part in parts or _PARTS:
        with _copy_of(path) as database:
            for line in _PARTS[part](database):
                print(line, flush=True)


if __name__ == "__main__":
    print_times(Path(sys.argv[1]), sys.argv[2:])
