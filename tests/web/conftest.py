import shutil
from contextlib import ExitStack, closing

import pytest
from argon2 import PasswordHasher, profiles

from app.intake.tables.options import TableOptions
from app.services.admin import accounts
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from jobs.supervisor import run_due
from tests.support.plant import COAL, WASTE, as_csv, series
from tests.web.visitors import PASSWORD, Visitor, serving

SAND = COAL | {"SiO2": 62, "Al2O3": 15, "CaO": 8}


def stock(database):
    """Three fuels, a blend of two of them, a line's slag with a trend, and a few TG runs."""
    lab, fuel = SimulatedLab(0), {"moisture_pct": 5, "ash_pct": 20, "source": "simulated"}
    ashes = {"coal": COAL, "waste": WASTE, "sand": SAND}
    mixed = [
        {"blend": "mix", "component": n, "share_pct": s} for n, s in (("coal", 70), ("waste", 30))
    ]
    tables = [
        as_csv(*({"sample": name} | ash | fuel for name, ash in ashes.items())),
        as_csv(*({"sample": "waste"} | point for point in lab.viscosities(WASTE))),
        series("slag", [1190, 1200, 1250, 1200]),
        as_csv(*mixed),
    ]
    uploads = [Upload(f"table {n}.csv", text.encode()) for n, text in enumerate(tables)]
    for name, share in (("coal", 0), ("waste", 1), ("mix", 0.3)):
        uploads.append(lab.tg_run(name, [(COAL_STEPS, 1 - share), (SLUDGE_STEPS, share)]))
    for upload in uploads:
        options = TableOptions(atmosphere=None if "table" in upload.name else "air")
        import_file(database, upload, FileOptions(options), Intent(Author("lab")))
    results = run_due(database, Settings(workers=1), lanes=("update",))
    assert all(result.status == "succeeded" for _, result in results), results


@pytest.fixture(scope="session")
def stocked_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "stocked.db"
    with closing(Database(str(path))) as database:
        stock(database)
    return path


@pytest.fixture
def stocked(stocked_file, tmp_path, plant_on):
    with closing(Database(str(shutil.copy(stocked_file, tmp_path / "stocked.db")))) as database:
        yield plant_on(database)


@pytest.fixture
def serve():
    """Serves a plant, and returns the address."""
    with ExitStack() as stack:

        def start(plant, **settings):
            changed = plant.settings.model_copy(update=settings)
            return stack.enter_context(serving(plant.database, changed))

        yield start


@pytest.fixture
def visitor_at():
    with ExitStack() as stack:
        yield lambda url, **options: stack.enter_context(Visitor(url, **options))


@pytest.fixture
def web(stocked, serve, visitor_at):
    return visitor_at(serve(stocked))


@pytest.fixture
def add_users(monkeypatch):
    """One for each role, named after it."""
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))

    def add(plant):
        for role in accounts.ROLES:
            accounts.add_user(plant.database, role, PASSWORD, [role])

    return add
