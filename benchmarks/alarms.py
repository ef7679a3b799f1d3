"""How long an alarm takes from the measurement to a webhook, on a simulated plant.

python -m benchmarks.alarms [SERVICES]
"""

import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from app.intake.tables.options import TableOptions
from app.services.limits.limit import Limit
from app.services.limits.standing import set_limits
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from jobs.due import request_nightly_contests
from jobs.supervisor import run_due
from tests.support.machines import services
from tests.support.plant import COAL, WASTE, as_csv
from tests.support.receivers import webhook

_BLENDS, _DELIVERIES = 30, 6
_REFRACTORY = COAL | {"Al2O3": 42, "CaO": 1, "Fe2O3": 1}
_LIMITS = [Limit.parse("ft_c<=1420"), Limit.parse("t25_c<=1550")]


def _record(database: Database, text: str) -> None:
    upload = Upload("lab.csv", text.encode())
    import_file(database, upload, FileOptions(TableOptions()), Intent(Author("lab")))


def _stock(database: Database) -> None:
    _record(database, as_csv({"sample": "coal"} | COAL, {"sample": "waste"} | WASTE))
    rows = (
        {"blend": f"mix {number}", "component": name, "share_pct": share, "basis": "ash"}
        for number in range(1, _BLENDS + 1)
        for name, share in (("coal", number), ("waste", 100 - number))
    )
    _record(database, as_csv(*rows))
    for number in range(1, _BLENDS + 1):
        set_limits(database, f"mix {number}", _LIMITS, Author("plant"))
    request_nightly_contests(database, Settings(workers=1))
    run_due(database, Settings(workers=1))


def main(n_services: int) -> None:
    """Deliver bad and good waste in turn, and time each message."""
    with (
        TemporaryDirectory() as folder,
        closing(Database(str(Path(folder) / "plant.db"))) as database,
        webhook() as hook,
    ):
        _stock(database)
        delays_s = []
        with services(database, n_services, {"ASHCAST_NOTIFY": hook.url}):
            for number in range(_DELIVERIES):
                time.sleep(5)
                ash, told = WASTE if number % 2 else _REFRACTORY, len(hook.messages)
                start = time.monotonic()
                _record(database, as_csv({"sample": f"lot {number}", "material": "waste"} | ash))
                while len(hook.messages) == told and time.monotonic() < start + 120:
                    time.sleep(0.05)
                delays_s.append(hook.messages[told]["arrived"] - start)
                print(f"{delays_s[-1]:5.1f} s  {hook.messages[told]['title']}", flush=True)
    print(f"Median {median(delays_s):.1f} s, longest {max(delays_s):.1f} s.")
    print(f"{len(hook.messages)} messages for {_DELIVERIES} deliveries.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
