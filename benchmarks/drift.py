"""Simulated years of a plant whose sludge shifts in month seven, through the whole service.

    python -m benchmarks.drift [YEARS]

The sludge's ash is analysed and melted twice a week. It shifts in one of two ways: its lime
changes, which the analysis shows; or it melts lower for a cause that no analysis shows.
Then twice as many plants whose lab is replaced after twelve samples by one that reads 60 °C lower.
"""

import sys
from contextlib import closing
from datetime import date, timedelta
from tempfile import TemporaryDirectory

from app.settings import Settings
from app.store.database import Database
from app.vocabulary import MELTING_POINTS
from jobs.demo.materials import ASHES
from jobs.demo.simulation import SimulatedLab, identity, table
from jobs.supervisor import run_due
from tests.support.importing import record
from tests.support.models import only_models

_SAMPLES, _FIRST_SHIFTED = 104, 52
# The sludge's ash after the shift, and the °C added to each of its melting points.
_SHIFTS = {
    "CaO from 3.9% to 9%": (ASHES["BL ash"] | {"CaO": 9.0}, 0),
    "40 °C lower, same analysis": (ASHES["BL ash"], -40),
}


def year(shift: str, seed: int) -> tuple[int, int | None]:
    """The false alarms, and how many shifted samples it took to raise a true one."""
    lab, settings, false_alarms = SimulatedLab(seed), Settings(workers=1), 0
    with TemporaryDirectory() as folder, closing(Database(f"{folder}/plant.db")) as database:
        for number in range(_SAMPLES):
            shifted = number >= _FIRST_SHIFTED
            usual, offset_c = _SHIFTS[shift] if shifted else (ASHES["BL ash"], 0)
            ash = lab.lot_of(usual)
            points = lab.melting_points(ash)
            points |= {point: points[point] + offset_c for point in MELTING_POINTS}
            day = date(2026, 1, 1) + timedelta(days=3.5 * number)
            record(database, [table("lab.csv", [identity("sludge", day) | ash | points])])
            run_due(database, settings)
            with database.reading() as connection:
                alarms = connection.exec_driver_sql(
                    "SELECT count(*) FROM drift_history"
                ).scalar_one()
            if shifted and alarms > false_alarms:
                return false_alarms, number - _FIRST_SHIFTED + 1
            false_alarms = alarms
    return false_alarms, None


def lab_switch(seed: int) -> tuple[int, list[str]]:
    """How many of the new lab's samples it took to raise an alarm, and whom that names."""
    lab, rows = SimulatedLab(seed), []
    with TemporaryDirectory() as folder, closing(Database(f"{folder}/plant.db")) as database:
        for number in range(-11, 13):
            ash, source = lab.lot_of(ASHES["BL ash"]), "new lab" if number > 0 else "old lab"
            points = lab.melting_points(ash)
            points |= {point: points[point] - 60 * (number > 0) for point in MELTING_POINTS}
            day = date(2026, 6, 1) + timedelta(days=3.5 * number)
            rows.append(identity("sludge", day) | ash | points | {"source": source})
            if number >= 0:
                record(database, [table("lab.csv", rows)])
                run_due(database, Settings(workers=1), lanes=["update"])
                with database.reading() as connection:
                    named = "SELECT coalesce(source, material) FROM drift_history"
                    if blamed := list(connection.exec_driver_sql(named).scalars()):
                        break
    return number, blamed


# No viscosity is measured, so that model can raise no alarm.
@only_models("melting", "trend")
def main(years: int) -> None:
    """Print how soon the alarms came."""
    for place, name in enumerate(_SHIFTS):
        results = [year(name, 100 * place + n) for n in range(years)]
        false, delays = zip(*results, strict=True)
        print(
            f"{name} (simulated): samples to the alarm {delays}; false alarms {false}", flush=True
        )
    print("Another lab (simulated):", *map(lab_switch, range(2 * years)))


if __name__ == "__main__":
    main(int((sys.argv[1:] or [5])[0]))
