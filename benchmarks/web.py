"""How fast the pages and the API answer, and how soon a form reaches the plant's page.

    python -m benchmarks.web [reads|forms|idle]

All data is simulated. The service runs as `ashcast serve`, with accounts, on loopback.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import func, select

from app.services.admin import accounts
from app.settings import Settings
from app.store.contest_requests import ask_for_contests
from app.store.database import Database
from app.store.schema.jobs import job_runs
from app.store.schema.measurements import samples
from app.web.auth import SESSION_COOKIE
from benchmarks.web_plants import few_materials, many_materials, serving
from jobs.demo.deliveries import LINE
from jobs.demo.story import new_demo_database, tell_story
from jobs.due import due_tasks
from tests.support.browser import launch_chromium

_ROUNDS, _CHANGES, _FORMS = 10, 3, 10
_IDLE_S = 60
Timing = tuple[str, float]


def addresses(turn: int) -> list[str]:
    """Every page that only reads, and every reading of the API. Each turn asks for other names."""
    material, blend = f"material {turn % 50:02}", f"blend {turn % 30:02}"
    return [
        "/", f"/?show=all&page={turn + 2}", f"/?q={turn}",
        f"/material?name={material}", f"/material?name={blend}",
        f"/what-if?blend={blend}", f"/what-if/plan?blend={blend}",
        "/lab", "/lab/add/ash", "/lab/upload", f"/lab/samples?page={turn + 1}",
        f"/lab/samples?q={turn}", f"/lab/sample?name=S0000-000-{turn % 50:02}",
        "/lab/suspects", "/lab/pictures", "/lab/changes",
        "/models", "/models/model?model=melting", "/models/scopes?model=trend",
        f"/models/version?number={turn + 1}", "/models/contests", "/models/accuracy",
        "/models/insights", f"/models/past?material={blend}&at=2100-01-01T00:00", "/models/jobs",
        "/health", "/api/status", "/api/predictions/latest", "/api/versions", "/api/accuracy",
        f"/api/predictions/latest?material={blend}&curves=true",
        f"/api/predictions/history?material={material}",
    ]  # fmt: skip


def _timed(client: httpx.Client, address: str) -> Timing:
    start = time.perf_counter()
    client.get(address).raise_for_status()
    return address, 1000 * (time.perf_counter() - start)


def _cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def _report(title: str, service: psutil.Process, timings: Iterator[Timing]) -> None:
    before, timed = _cpu_s(service), list(timings)
    cpu_ms = 1000 * (_cpu_s(service) - before) / len(timed)
    median, p95 = np.percentile([ms for _, ms in timed], (50, 95))
    address, most = max(timed, key=lambda timing: timing[1])
    print(
        f"  {title}: {len(timed)} requests, median {median:.0f} ms, 95th percentile {p95:.0f} ms,"
        f" CPU {cpu_ms:.0f} ms each, slowest {most:.0f} ms ({address}),"
        f" load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def _contest_runs(database: Database) -> bool:
    running = select(job_runs.c.job).filter_by(status="running")
    with database.reading() as connection:
        return any(job.startswith("contest") for job in connection.scalars(running))


def _wait_until(is_so: Callable[[], bool]) -> None:
    while not is_so():
        time.sleep(0.2)


def _settle(database: Database) -> None:
    def is_idle() -> bool:
        with database.reading() as connection:
            return not due_tasks(connection, Settings())

    time.sleep(2)
    _wait_until(is_idle)


@contextmanager
def _logged_in(database: Database) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    password = os.urandom(12).hex()
    accounts.add_user(database, f"benchmark {password[:4]}", password, accounts.ROLES)
    session = accounts.open_session(database, f"benchmark {password[:4]}", timedelta(days=1))
    with serving(database) as (url, service):
        cookies = {SESSION_COOKIE: session}
        with httpx.Client(base_url=url, cookies=cookies, timeout=120, trust_env=False) as client:
            yield client, service


def measure_reads(database: Database) -> None:
    with _logged_in(database) as (client, service):
        for address in addresses(0):
            _timed(client, address)

        def during_contests() -> Iterator[Timing]:
            for address in (a for turn in range(_ROUNDS) for a in addresses(turn)):
                if not _contest_runs(database):
                    ask_for_contests(database, "benchmark")
                    _wait_until(lambda: _contest_runs(database))
                yield _timed(client, address)

        def after_changes() -> Iterator[Timing]:
            for turn in range(_CHANGES):
                row = {"sample": os.urandom(6).hex(), "material": "material 07", "ft_c": 1230}
                client.post("/api/measurements", json={"rows": [row]}).raise_for_status()
                yield from (_timed(client, address) for address in addresses(turn))

        _report("while a contest runs", service, during_contests())
        _settle(database)
        turns = range(_ROUNDS, 2 * _ROUNDS)
        _report("at rest", service, (_timed(client, a) for t in turns for a in addresses(t)))
        _report("each page just after a new measurement", service, after_changes())


def reads(folder: Path) -> None:
    for build in (few_materials, many_materials):
        with closing(Database(str(folder / f"{build.__name__}.db"))) as database:
            build(database)
            with database.reading() as connection:
                count = connection.scalar(select(func.count()).select_from(samples))
            print(f"{build.__name__}, {count:,} samples", flush=True)
            measure_reads(database)


@contextmanager
def _demo(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    with closing(new_demo_database(folder)) as database:
        with redirect_stdout(None):
            tell_story(database)
        with serving(database) as served:
            _settle(database)
            yield served


def forms(folder: Path) -> None:
    """From the press on Save until another browser's open page predicts from the new sample."""
    with _demo(folder) as (url, _), sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        lab, plant = (browser.new_page(base_url=url) for _ in range(2))
        plant.goto(f"/?q={LINE}")
        numbers, seconds = plant.locator("section.melting dl"), []
        for turn in range(_FORMS):
            before = numbers.text_content() or ""
            lab.goto("/lab/add/ash")
            oxides = {"SiO2": 36 + turn, "CaO": 30 - turn, "Al2O3": 12, "Fe2O3": 5, "MgO": 2}
            fields = {"sample": f"form {turn}", "material": LINE, "Na2O": 5, "K2O": 5} | oxides
            for name, value in fields.items():
                lab.fill(f"#{name}", str(value))
            start = time.perf_counter()
            lab.get_by_role("button", name="Save").click()
            while numbers.text_content() == before and time.perf_counter() - start < 60:
                time.sleep(0.05)
            seconds.append(time.perf_counter() - start)
            expect(plant.get_by_text("up to date")).to_be_visible(timeout=60_000)
    print(
        f"Form to plant's page, {_FORMS} times: median {np.median(seconds):.1f} s,"
        f" longest {max(seconds):.1f} s, load {os.getloadavg()[0]:.1f}"
    )


def idle(folder: Path) -> None:
    with _demo(folder) as (_, service):
        time.sleep(5)
        family = [service, *service.children(recursive=True)]
        before = sum(map(_cpu_s, family))
        time.sleep(_IDLE_S)
        print(f"Idle: {(sum(map(_cpu_s, family)) - before) / _IDLE_S:.2%} of a core")


if __name__ == "__main__":
    parts = {"reads": reads, "forms": forms, "idle": idle}
    for part in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
