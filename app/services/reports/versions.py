"""Look into stored versions: what each is, and what it predicts now."""

from dataclasses import dataclass
from importlib import import_module

from sqlalchemy import Connection, select

from app.errors import RefusedError
from app.notices import Notice
from app.services.lab.timeline import as_date
from app.services.models.registry import binding_of
from app.services.predicting.forecasts import forecast_rows, forecasts_for
from app.services.training.scopes import read_scene
from app.settings import Settings
from app.store import parameters
from app.store.database import Database
from app.store.prediction_queries import Row, fetch, in_order
from app.store.versions import Version, load_version, other_revision, version_row
from app.store.views import model_history

_RANK_OXIDES = ("melting", "viscosity")
_MORE_FACTS = ("data_up_to", "data_digest", "plant_atmosphere", "interval_scale")
_SAME_PREDICTION = ("material", "quantity", "temperature_c", "gas", "heating_rate_c_min", "unit")


@dataclass(frozen=True)
class Description:
    facts: Row
    """Its row of `model_history`, its settings, and the data that it saw."""
    version: Version | None
    """None for one of another revision, which cannot be evaluated."""
    importances: dict[str, float]
    """By oxide, largest first. They total 1."""
    other_revision: Notice | None


def describe(connection: Connection, number: int) -> Description:
    """Return what is on record of a version of any revision."""
    row = version_row(connection, number)
    (facts,) = fetch(connection, select(model_history).filter_by(model_version=number))
    summaries = {method.name: method.summary for method in binding_of(row.model).model.methods}
    own = parameters.load(connection, row.parameters_id)
    facts |= {
        "summary": summaries.get(row.method, "A method of an earlier release"),
        **{name: getattr(row, name) for name in _MORE_FACTS},
        "uses_prior": row.prior_id is not None,
        "n_parameters": sum(array.size for array in own.values()),
    }
    if notice := other_revision(row):
        return Description(facts, None, {}, notice)
    version, shares = load_version(connection, number), {}
    if version.model in _RANK_OXIDES:
        shares = import_module(f"app.{version.model}.model").oxide_importances(version.fitted)
    return Description(facts, version, dict(sorted(shares.items(), key=lambda i: -i[1])), None)


def predict_again(
    database: Database, number: int, settings: Settings, materials: list[str] | None = None
) -> list[Row]:
    """Return what the version says of these materials, or of all, from their newest analyses."""
    with database.reading() as connection:
        binding = binding_of(version_row(connection, number).model)
        version = load_version(connection, number)
        scene = read_scene(
            database, connection, binding, settings.atmosphere, reference_lab=settings.reference_lab
        )
    names = sorted(materials or scene.lab.materials)
    forecasts = forecasts_for(binding, scene, names, {version.scope: version}.get, {})
    moment = as_date(scene.lab.now)
    return in_order([row for f in forecasts if f.version for row in forecast_rows(f, moment)])


def compare(
    database: Database, numbers: tuple[int, int], settings: Settings, materials: list[str] | None
) -> list[Row]:
    """Return the single values that both versions predict, side by side."""
    with database.reading() as connection:
        scopes = {(r.model, r.scope) for r in (version_row(connection, n) for n in numbers)}
    if len(scopes) > 1:
        raise RefusedError(f"Versions {numbers[0]} and {numbers[1]} predict different things.")
    first, second = (
        {
            tuple(row[name] for name in _SAME_PREDICTION): row["value"]
            for row in predict_again(database, number, settings, materials)
            if row["value"] is not None and row["temperature_c"] is None
        }
        for number in numbers
    )
    return [
        dict(zip(_SAME_PREDICTION, key, strict=True))
        | {"first": value, "second": second[key], "change": float(f"{second[key] - value:.6g}")}
        for key, value in first.items()
        if key in second
    ]
