"""What a command costs, in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# A child starts with its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
run = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall_s, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
cost = used.ru_utime + used.ru_stime, wall_s, used.ru_maxrss / 1e3
print(json.dumps([*cost, run.returncode, run.stdout, run.stderr]))
"""


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float
    code: int
    output: str
    messages: str


def cost_of(command: Sequence[str], folder: Path | None = None) -> Cost:
    report = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *command], cwd=folder)
    return Cost(*json.loads(report))
