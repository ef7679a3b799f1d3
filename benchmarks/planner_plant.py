"""A plant to plan for, and random problems on it.

The ash analyses and melting tests are public measurements. The fuels' ash contents, prices and TG
runs are simulated.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from app.intake.tables.options import TableOptions
from app.learning.simplex_search.lattice import WHOLE
from app.services.planning.evaluate import Evaluator
from app.services.planning.request import PlanRequest
from app.services.predicting.predictor import Predictor, read_predictor
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.services.training.refit import Choice, refit_now
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from app.vocabulary import OXIDES
from jobs.demo.simulation import SimulatedLab, table

SETTINGS = Settings.model_construct(workers=1)
AUTHOR = Author("benchmark", "to plan with each method")
FUELS = [f"fuel {number}" for number in range(24)]
FLUXES = {
    "limestone": {"SiO2": 2.0, "Al2O3": 0.5, "Fe2O3": 0.5, "CaO": 95.0, "MgO": 2.0},
    "sand": {"SiO2": 97.0, "Al2O3": 2.0, "Fe2O3": 0.5, "CaO": 0.5, "MgO": 0.0},
}
_OF_ASH = (
    "ft_c<=", "it_c>=", "viscosity_pa_s@1400<=", "viscosity_pa_s@1500>=", "t25_c<=", "basicity<=",
    "base_acid_ratio>=", "silica_ratio<=",
)  # fmt: skip
_OF_FUEL = ("burnout_c<=", "ignition_c>=", "peak_rate_pct_min>=")


def store(database: Database, uploads: Iterable[Upload], atmosphere: str | None = None) -> None:
    for upload in uploads:
        options = FileOptions(TableOptions(atmosphere=atmosphere))
        import_file(database, upload, options, Intent(AUTHOR))


def public_ashes(folder: Path) -> pd.DataFrame:
    ashes = pd.read_csv(folder / "fusion.csv").filter(items=OXIDES).dropna()
    return ashes[ashes.sum(axis=1).between(95, 102)]


def build_plant(database: Database, folder: Path, seed: int, melting_method: str) -> Predictor:
    rng, lab = np.random.default_rng(seed), SimulatedLab(seed)
    ashes = public_ashes(folder).sample(len(FUELS), random_state=seed).to_dict("records")
    ash_pct = rng.uniform(4, 50, len(FUELS)).round(1)
    rows = [
        {"sample": name, "moisture_pct": 3.0, "ash_pct": pct, "sulfur_pct": rng.uniform(0.2, 2)}
        | {"price_per_t": round(rng.uniform(5, 120)), **{str(k): v for k, v in ash.items()}}
        for name, pct, ash in zip(FUELS, ash_pct, ashes, strict=True)
    ]
    rows += [
        dict.fromkeys(rows[0], 0.0) | {"sample": name, "ash_pct": 60.0, "price_per_t": 40} | ash
        for name, ash in FLUXES.items()
    ]
    store(database, [Upload("fusion.csv", (folder / "fusion.csv").read_bytes())])
    store(database, [table("fuels.csv", rows)])
    for name, burns_pct in zip(FUELS, 97 - ash_pct, strict=True):
        early = rng.uniform(0.2, 0.7)
        steps = [
            (3.0, 80.0, 15.0),
            (burns_pct * early, rng.uniform(290, 400), rng.uniform(18, 30)),
            (burns_pct * (1 - early), rng.uniform(460, 600), rng.uniform(22, 40)),
        ]
        store(database, [lab.tg_run(name, [(steps, 1.0)])], "air")
    refit_now(database, "melting", SETTINGS, {"": Choice(AUTHOR, method=melting_method)})
    return read_predictor(database, SETTINGS)


def random_problem(predictor: Predictor, materials: int, rng: np.random.Generator) -> PlanRequest:
    """Two to four limits that one random recipe just meets, so that a plan exists.

    Over eight materials, they are on melting and tapping.
    """
    burns = rng.random() < 0.25 and materials <= 8
    names = rng.choice(FUELS, materials, replace=False).tolist()
    if not burns and rng.random() < 0.5:
        names[-1] = rng.choice(list(FLUXES))
    witness = rng.dirichlet(np.ones(materials))
    reach = rng.uniform(10, 150, (2, materials))
    low, high = np.clip(100 * witness + reach * [[-1], [1]], 0, 100).round()
    use = [f"{name}:{a:g}..{b:g}" for name, a, b in zip(names, low, high, strict=True)]
    kinds = rng.choice(_OF_ASH, rng.integers(2, 5) - burns, replace=False).tolist()
    kinds += [rng.choice(_OF_FUEL)] if burns else []
    kinds = ["ft_c<=", "tap_c<="] if materials > 8 else kinds
    aims = [(names[0], None), (names[0], None), (None, "cost"), (None, "ht_c")]
    basis, aim = str(rng.choice(["fuel", "ash"])), aims[rng.integers(len(aims))]
    draft = PlanRequest.parse(
        use, [f"{kind}{1000 if '_c' in kind else 1}" for kind in kinds], basis, *aim
    )
    checks = Evaluator(predictor, draft)(
        draft.lattice.nearest(witness[None] * WHOLE) / WHOLE
    ).checks
    tested = np.array([each.worst[0] for each in checks])
    easing = [1 + 0.01 * limit.sign for limit in draft.limits]
    limits = [
        f"{kind}{bound:.4g}"
        for kind, bound in zip(kinds, tested * easing, strict=True)
        if np.isfinite(bound)
    ]
    return PlanRequest.parse(use, limits, basis, *aim)
