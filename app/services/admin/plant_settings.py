"""Show and change the settings that the database keeps."""

import logging
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from app.errors import NotFoundError, RefusedError
from app.notices import Message, Notice
from app.readable import suggestion
from app.settings import (
    BEAR_ON_PREDICTIONS,
    PLANT_SETTINGS,
    Settings,
    parse_setting,
    setting_text,
    variable_of,
)
from app.store import log
from app.store.database import Database
from app.store.freshness import mark_outdated, served_materials
from app.store.log import Author
from app.store.lookup import sources
from app.store.prediction_queries import Row
from app.store.record_kinds import READINGS
from app.store.schema.predictions import batches
from app.store.settings import settings_in_force, store_setting, stored_settings
from app.store.sql import last_id
from app.vocabulary import MODELS

SETTING_CHANGED = Message("setting_changed", 'The setting {name} is now "{new}", and was "{old}".')
VARIABLE_COMES_BACK = Message(
    "variable_comes_back",
    "{variable} has set this before, or is set here. Remove it wherever ashcast starts, or it"
    " will set {name} back.",
)


def listed(connection: Connection, given: Settings) -> list[Row]:
    """Return each of the plant's settings with its last change, and any variable that differs."""
    plant, stored = settings_in_force(connection, given.machine_only()), stored_settings(connection)
    differing = [name for name in given.overridden if given.text_of(name) != plant.text_of(name)]
    return [
        {"setting": name, "value": plant.text_of(name)}
        | {key: getattr(stored.get(name), key, None) for key in ("made_at", "made_by", "reason")}
        | {"meaning": meaning, "warning": _overridden(given, name) if name in differing else None}
        for name, meaning in PLANT_SETTINGS.items()
    ]


def _overridden(given: Settings, name: str) -> str:
    return (
        f'{variable_of(name)} is "{given.text_of(name)}" here. Commands use that, and those that'
        " publish predictions store it."
    )


def change(
    database: Database, given: Settings, texts: Mapping[str, str], author: Author
) -> list[Notice]:
    """Store new values, all or none, and return what changed. A blank restores the default."""
    for name in texts.keys() - PLANT_SETTINGS.keys():
        raise NotFoundError(
            f'The database keeps no setting "{name}".{suggestion(name, list(PLANT_SETTINGS))}'
            f" It keeps {', '.join(PLANT_SETTINGS)}."
        )
    clean = {n: setting_text(parse_setting(n, t)) if t else None for n, t in texts.items()}
    with database.writing() as connection:
        if (lab := clean.get("reference_lab")) and lab not in (known := sources(connection)):
            raise RefusedError(f'No measurement is from "{lab}".{suggestion(lab, known)}')
        last = stored_settings(connection)
        changed = _store(connection, clean, author, from_variable=False)
    return [*changed.values()] + [
        VARIABLE_COMES_BACK(variable=variable_of(name), name=name)
        for name in changed
        if (name in last and last[name].from_variable)
        or (name in given.overridden and given.text_of(name) != clean[name])
    ]


def adopt_variables(database: Database, given: Settings) -> Settings:
    """Store the plant's settings that this process was given, and return the others.

    Whatever publishes predictions calls this as it starts. From then on it follows the database,
    so a process that lacks the variable cannot switch the plant back.
    """
    for name in given.overridden:
        with database.reading() as connection:
            if _stored_text(connection, name) == given.text_of(name):
                continue
        author = Author("ashcast", f"{variable_of(name)} was set")
        with database.writing() as connection:
            mattered = _stored_text(connection, name) or _bears_on_predictions(connection, [name])
            changed = _store(connection, {name: given.text_of(name)}, author, from_variable=True)
        if changed and mattered:
            logging.getLogger(__name__).warning("%s. %s", author.reason, changed[name])
    return given.machine_only()


def _stored_text(connection: Connection, name: str) -> str | None:
    return getattr(stored_settings(connection).get(name), "value", None)


def _bears_on_predictions(connection: Connection, names: Iterable[str]) -> bool:
    return bool(set(names) & set(BEAR_ON_PREDICTIONS) and last_id(connection, batches))


def _store(
    connection: Connection, texts: Mapping[str, str | None], author: Author, *, from_variable: bool
) -> dict[str, Notice]:
    defaults = Settings.model_construct()
    old = settings_in_force(connection, defaults)
    for name, text in texts.items():
        if text != _stored_text(connection, name):
            store_setting(connection, name, text, author, from_variable=from_variable)
    new = settings_in_force(connection, defaults)
    changed = {
        name: SETTING_CHANGED(name=name, new=new.text_of(name), old=old.text_of(name))
        for name in texts
        if new.text_of(name) != old.text_of(name)
    }
    if _bears_on_predictions(connection, changed):
        # As a change in the log, it makes the predictions stale until the jobs have taken it up.
        why = " ".join([*map(str, changed.values()), author.reason or ""]).strip()
        change_id = log.open_change(connection, "setting", Author(author.name, why))
        log.note_effects(connection, change_id, READINGS)
        mark_outdated(connection, change_id, served_materials(connection), MODELS)
    return changed
