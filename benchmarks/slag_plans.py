"""How long plans take on a new database: python -m benchmarks.slag_plans [DATA_FOLDER]"""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from app.cli.output import Format, print_rows
from app.intake.tables.options import TableOptions
from app.services.limits.limit import Limit
from app.services.planning.liquidus_map import liquidus_map
from app.services.planning.planner import plan
from app.services.planning.request import Objective, PlanRequest, Use
from app.services.planning.what_if import what_if
from app.services.predicting.predictor import Predictor, read_predictor
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from benchmarks.viscosity_speed import timed
from tests.support.needs import SHARED_DATA

MATERIALS = ["fly ash", "BL ash", "cullet", "sand", "limestone", "borax"]
LIMITS = ("ft_c<=1350", "tap_c<=1400", "viscosity_pa_s@1300<=25")


def main(folder: Path) -> None:
    table = Upload("materials.csv", (folder / "cases/plant/raw_materials.csv").read_bytes())
    with TemporaryDirectory() as place, closing(Database(str(Path(place, "a.db")))) as database:
        import_file(database, table, FileOptions(TableOptions()), Intent(Author("benchmark")))
        time_plans(read_predictor(database, Settings.model_construct()))


def time_plans(predictor: Predictor) -> None:
    uses, cheapest = tuple(map(Use, MATERIALS)), Objective.parse("cost", 1, MATERIALS)
    plans = {
        text: partial(plan, predictor, PlanRequest(uses, (Limit.parse(text),), "fuel", cheapest))
        for text in LIMITS
    }
    for text, work in plans.items():  # This also loads what a first plan imports.
        found = work()
        print(text, found.shares_pct if found.feasible else "is not feasible")
    rows = [timed(f"cheapest of six materials, {text}", work) for text, work in plans.items()]
    recipe = dict(zip(MATERIALS, (30, 50, 20), strict=False))
    rows.append(timed("one tried recipe", partial(what_if, predictor, recipe), 10))
    rows.append(timed("a liquidus map", partial(liquidus_map, predictor, tuple(recipe), "fuel"), 3))
    print_rows(rows, Format.table)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
