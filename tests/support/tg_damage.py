"""Damage TG exports at random, and see what the reader makes of them."""

import json
import random
import warnings

import numpy as np

from app.errors import RefusedError
from app.intake.tg.inspection import inspect_export
from app.intake.tg.read import is_tg_export, read_tg_run
from tests.support.tg_exports import EXPORTS, workbook

_INSERTS = [
    *(bytes([each]) for each in b'\n\r\t ,;.-"|e0\x00\xb0%:'),
    b"nan", b"inf", b"1e308", b"-1e9", b"1e-320", b"Temp", b"Time (s)", b"Weight (mg)",
    b"[step]\n", b"StartOfData\n", b"Sample Mass: 0 mg\n", b"0 K/min", b"00:00:00",
]  # fmt: skip


def mutated(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 5))):
        # Half of the damage falls on the start, where the headers are.
        at = rng.randrange(1 + min(len(data), rng.choice((600, len(data)))))
        size, insert = rng.choice((1, 3, 40, 3000)), rng.choice(_INSERTS)
        lines = data.split(b"\n")
        match rng.randrange(9):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + data[at + size :]
            case 2:
                data = data[:at] + insert * size + data[at:]
            case 3:
                data = data[:at] + rng.randbytes(size) + data[at + size :]
            case 4:
                data = data[:at] + data[at : at + size] * 30 + data[at:]
            case 5:
                data = data.replace(data[at : at + 1] or b" ", insert, rng.choice((1, 50, 5000)))
            case 6:
                data = b"\n".join(lines[:size] + lines[size :: rng.choice((-1, 7, 30))])
            case 7:
                data = b"\n".join(lines[:size] + rng.sample(lines, min(len(lines), 300)))
            case 8:
                data = data[:at] + data[rng.randrange(1 + len(data)) :]
    return data


def outcome(data: bytes) -> str:
    """Either "read" or "refused". Anything else raises, even a warning from NumPy."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        is_tg_export("file", data, None)
        try:
            json.dumps(inspect_export("file", data), allow_nan=False)
        except RefusedError:
            return "refused"
        ramp = read_tg_run("file", data).ramp
    assert len(ramp.temperature_c) > 1 and (np.diff(ramp.temperature_c) > 0).all()
    assert np.isfinite(ramp.mass_pct).all()
    return "read"


def simulated_files() -> list[bytes]:
    return [*(e.data() for e in EXPORTS.values()), workbook({"a": EXPORTS["hitachi"].text(60)})]
