"""Do harm to a running ashcast on both engines, and check that nothing is lost or mixed.

    python -m benchmarks.faults [SCENARIO...] [--engine sqlite|postgresql]

Run it as root on Debian, with the packages postgresql and faketime. All data is simulated.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from app.store.database import Database
from tests.support.kills import kill_at_random, start_plant
from tests.support.machines import Clock, PostgreSQL, filled_up, small_disk, under_load
from tests.support.witnesses import Witnesses, wait_until

ENGINES = ("sqlite", "postgresql")
KILLS_PER_ENGINE = 100


@dataclass(frozen=True)
class Site:
    database: Database
    folder: Path
    server: PostgreSQL | None = None
    clock: Clock | None = None


@contextmanager
def new_site(engine: str, *, fake_clock: bool = False) -> Iterator[Site]:
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder, server = Path(name), None
        stack.enter_context(small_disk(folder))
        clock = Clock(folder) if fake_clock else None
        if engine == "postgresql":
            server = PostgreSQL(folder, clock.environment if clock else None)
            server.control("start")
            stack.callback(server.control, "stop", "immediate")
        url = server.url if server else str(folder / "ashcast.db")
        database = stack.enter_context(closing(Database(url)))
        start_plant(database)
        yield Site(database, folder, server, clock)


def kills(site: Site) -> str:
    return f"kills by phase: {dict(kill_at_random(site.database, site.folder, KILLS_PER_ENGINE))}"


def four_services(site: Site) -> str:
    return under_load(site.database, lambda witnesses: time.sleep(60), n_services=4)


def restart(site: Site) -> str:
    def harm(witnesses: Witnesses) -> None:
        assert site.server
        for mode in ("fast", "immediate", "fast"):
            time.sleep(12)
            site.server.control("stop", mode)
            time.sleep(4)
            site.server.control("start")

    return under_load(site.database, harm)


def full_disk(site: Site) -> str:
    def harm(witnesses: Witnesses) -> None:
        time.sleep(10)
        with filled_up(site.folder):
            wait_until(lambda: witnesses.refusals >= 10)
            time.sleep(15)

    return under_load(site.database, harm)


def clock_change(site: Site) -> str:
    def harm(witnesses: Witnesses) -> None:
        for hours in (-1, 25, -30):
            time.sleep(12)
            assert site.clock
            site.clock.set(hours)
        time.sleep(12)

    assert site.clock
    return under_load(site.database, harm, environment=site.clock.environment)


if __name__ == "__main__":
    scenarios = {f.__name__: f for f in (four_services, restart, full_disk, clock_change, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=", ".join(scenarios))
    parser.add_argument("--engine", choices=ENGINES, action="append")
    arguments = parser.parse_args()
    for scenario in (scenarios[name] for name in arguments.names or scenarios):
        for engine in arguments.engine or ENGINES:
            if scenario is restart and engine == "sqlite":
                continue
            with new_site(engine, fake_clock=scenario is clock_change) as made:
                print(f"{scenario.__name__} on {engine}: passed; {scenario(made)}", flush=True)
