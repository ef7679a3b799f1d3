"""Damage TG exports at random: python -m benchmarks.dtg_fuzz [DATA_FOLDER [SECONDS]]

The reader must give numbers that JSON can hold, or refuse. Runs on Linux and macOS.
"""

import random
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path

from tests.support.needs import SHARED_DATA
from tests.support.tg_damage import mutated, outcome, simulated_files

_MOST_BYTES, _MOST_SECONDS_A_FILE = 2_500_000_000, 10


def main(folder: Path, seconds: float) -> None:
    import faulthandler
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    files = simulated_files() + [p.read_bytes() for p in sorted((folder / "instruments").iterdir())]
    outcomes: Counter[str] = Counter()
    slowest, started = 0.0, time.process_time()
    for seed in count():
        if (before := time.process_time()) > started + seconds:
            break
        faulthandler.dump_traceback_later(_MOST_SECONDS_A_FILE, exit=True)
        try:
            outcomes[outcome(mutated(files[seed % len(files)], random.Random(seed)))] += 1
        except Exception as error:
            outcomes["crashed"] += 1
            print(f"Seed {seed}: {error!r}")
        slowest = max(slowest, time.process_time() - before)
    faulthandler.cancel_dump_traceback_later()
    print(f"{outcomes.total()} files: {dict(outcomes)}. The slowest took {slowest:.2f} s of CPU.")
    sys.exit(outcomes["crashed"] > 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA, float((sys.argv[2:] or ["300"])[0]))
