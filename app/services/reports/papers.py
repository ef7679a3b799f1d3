"""Rerun a paper's comparison on the database's data, and rebuild a shipped prior."""

import io
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from app.ash.composition import Ashes
from app.errors import RefusedError
from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_liquidus
from app.learning.method import Parameters, Progress
from app.learning.report import Report
from app.phases.build import fit_model
from app.services.evidence.records import SIMULATED
from app.services.models.binding import WHOLE
from app.services.models.registry import binding_of
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.services.recording.tables import Upload
from app.services.training.scopes import read_scene
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author

_PAPERS = {"melting": "app.melting.paper", "viscosity": "app.viscosity.paper", "dtg": "app.thermal"}


def reproduce(
    database: Database, paper: str, settings: Settings, progress: Progress
) -> list[Report]:
    """Run a paper's protocol; for dtg, once for each set of fuels that has a measured blend."""
    datasets, simulated = _datasets(database, paper, settings)
    if paper == "dtg":
        datasets = {scope: data for scope, data in datasets.items() if data.blends}
        if not datasets:
            raise RefusedError(
                "No blend has been measured. Import TG runs of a blend and of its components,"
                " in one gas and at one heating rate, and the blend's recipe."
            )
    compare = import_module(f"{_PAPERS[paper]}.reproduce").reproduce
    return [
        replace(
            report,
            title=f"{report.title} ({scope})" if scope else report.title,
            note=f"{SIMULATED()} {report.note}".strip() if simulated else report.note,
        )
        for scope, data in datasets.items()
        for report in compare(data, settings.seed, progress)
    ]


def rebuild_prior(
    model: str, tables: list[Upload], settings: Settings, progress: Progress
) -> bytes:
    """Return the content of the model's prior.npz, fitted to tables such as the lab imports."""
    packed = io.BytesIO()
    if model == "phases":
        arrays = _phase_prior(tables, settings, progress)
    else:
        arrays = _model_prior(model, tables, settings, progress)
    np.savez_compressed(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def _phase_prior(tables: list[Upload], settings: Settings, progress: Progress) -> Parameters:
    ashes, liquidus_c, source = zip(
        *(read_liquidus(table.content or b"") for table in tables), strict=True
    )
    melts = Ashes.stack(ashes), np.concatenate(liquidus_c), np.concatenate(source)
    return fit_model(*melts, settings.seed, progress).parameters()


def _model_prior(
    model: str, tables: list[Upload], settings: Settings, progress: Progress
) -> Parameters:
    with TemporaryDirectory() as folder, closing(Database(str(Path(folder, "a.db")))) as database:
        for table in tables:
            import_file(database, table, FileOptions(TableOptions()), Intent(Author("prior")))
        data = _datasets(database, model, settings)[0][WHOLE]
    build = import_module(f"app.{model}.prior.build").build_prior
    return build(data, settings.seed, progress)


def _datasets(database: Database, model: str, settings: Settings) -> tuple[dict[str, Any], bool]:
    binding = binding_of(model)
    with database.reading() as connection:
        scene = read_scene(database, connection, binding, settings.atmosphere)
    return dict(binding.datasets(scene)), scene.lab.simulated
