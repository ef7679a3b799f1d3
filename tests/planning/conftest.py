"""One small works, built once. Its TG runs and melting tests are simulated."""

import shutil
from contextlib import closing

import pytest

from app.intake.tables.options import TableOptions
from app.services.predicting.predictor import read_predictor
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from jobs.supervisor import run_due
from tests.support.plant import COAL, WASTE, as_csv, melted_ashes

SETTINGS = Settings.model_construct(workers=1)


def _material(name, ash, ash_pct, price):
    fuel = {"moisture_pct": 2, "ash_pct": ash_pct, "sulfur_pct": 1, "price_per_t": price}
    return {"sample": name} | dict.fromkeys(COAL, 0) | ash | fuel


@pytest.fixture(scope="session")
def works_file(tmp_path_factory):
    materials = as_csv(
        _material("coal", COAL, 10, 100),
        _material("waste", WASTE, 40, 10),
        _material("sand", {"SiO2": 100}, 98, 30),
        _material("lime: no. 2", {"CaO": 100}, 56, 20),
        _material("wood", WASTE | {"K2O": 8, "CaO": 23}, 2, 60),
        _material("peat", COAL | {"SiO2": 44, "Fe2O3": 14}, 6, 70),
    )
    tables = (
        materials,
        melted_ashes(8),
        "sample,ash_pct\nunanalysed,20\n",
        "blend,component,share_pct\nfeed,coal,80\nfeed,waste,20\n",
    )
    lab = SimulatedLab(0)
    runs = {
        "coal": [(COAL_STEPS, 1)],
        "waste": [(SLUDGE_STEPS, 1)],
        "wood": [(((2, 80, 15), (70, 330, 20), (26, 450, 20)), 1)],
        "peat": [(((2, 80, 15), (50, 350, 25), (42, 470, 30)), 1)],
        "feed": [(COAL_STEPS, 0.8), (SLUDGE_STEPS, 0.2)],
    }
    uploads = [(Upload("lab.csv", table.encode()), None) for table in tables]
    uploads += [(lab.tg_run(name, parts), "air") for name, parts in runs.items()]
    path = tmp_path_factory.mktemp("works") / "works.db"
    with closing(Database(str(path))) as database:
        for upload, gas in uploads:
            options = FileOptions(TableOptions(atmosphere=gas))
            import_file(database, upload, options, Intent(Author("lab")))
        run_due(database, SETTINGS, lanes=("update",))
    return path


@pytest.fixture(scope="session")
def predictor(works_file, tmp_path_factory):
    path = shutil.copy(works_file, tmp_path_factory.mktemp("predictor"))
    with closing(Database(str(path))) as database:
        yield read_predictor(database, SETTINGS)


@pytest.fixture
def works(works_file, plant_on, tmp_path):
    """A copy of its own, to use through the command."""
    with closing(Database(str(shutil.copy(works_file, tmp_path)))) as database:
        yield plant_on(database)
