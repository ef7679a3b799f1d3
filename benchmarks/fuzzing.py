"""Run damaged inputs through a reader, each under a cap on CPU time. Runs on Linux."""

import resource
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable

Case = tuple[str, Callable[[], str]]
"""What to print if it fails, and the reading, which names its outcome or raises."""


def run_cases(cases: Iterable[Case], most_cpu_s: float) -> None:
    """Prints the outcomes, and exits with 1 if any case raised or ran out of time."""

    def out_of_time(*_: object) -> None:
        # Not an Exception, which a reader would take for a damaged file.
        raise SystemExit(f"A case took more than {most_cpu_s} s of CPU time.")

    signal.signal(signal.SIGPROF, out_of_time)
    outcomes: Counter[str] = Counter()
    slowest_s = 0.0
    for label, read in cases:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, most_cpu_s)
        try:
            outcomes[read()] += 1
        except (Exception, SystemExit):
            outcomes["failed"] += 1
            print(f"{label}\n{traceback.format_exc(-3)[-900:]}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        slowest_s = max(slowest_s, time.process_time() - start)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    counted = f"{outcomes.total()} cases: {dict(outcomes)}"
    print(f"{counted}; slowest {slowest_s:.2f} s CPU; peak {peak_mb:.0f} MB")
    sys.exit(bool(outcomes["failed"]))
