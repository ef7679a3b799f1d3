"""Withdraw records, or confirm suspect ones. Each is a change with who, when and why."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, select, union

from app.errors import RefusedError
from app.readable import counted
from app.services.recording.accuracy_pairs import pair_with_predictions
from app.services.recording.intent import require_reason
from app.services.recording.recipes import structural_faults, written_recipes
from app.store import log
from app.store.bulk import read_frame
from app.store.database import Database
from app.store.lookup import material_id, sample_id
from app.store.readings import select_recipes
from app.store.record_kinds import KINDS, LABEL, PICTURE, READINGS, RECIPE, TG, Kind
from app.store.schema import measurements as m
from app.store.sql import add, among

Selection = dict[Kind, list[int]]
_REFERENCE = re.compile(rf"({'|'.join(name for name in KINDS if name != 'label')}):(\d{{1,9}})")


def retract(
    database: Database, targets: Sequence[str], author: log.Author, kind: str | None = None
) -> str:
    """Each target is a record such as melting:17, a sample, or a blend (for its recipes)."""
    require_reason(author)
    with database.writing() as connection:
        selection = _select(connection, targets, kind)
        change_id = log.open_change(connection, "retract", author)
        withdraw(connection, selection, change_id)
    return f"Retracted {_listed(selection)} (change {change_id})."


def confirm(
    database: Database, targets: Sequence[str], author: log.Author, kind: str | None = None
) -> str:
    with database.writing() as connection:
        selection = {
            chosen: _ids(connection, chosen, chosen.table.c.id.in_(ids), ~log.trusted(chosen.table))
            for chosen, ids in _select(connection, targets, kind).items()
            if chosen in READINGS
        }
        if not any(selection.values()):
            raise RefusedError("Nothing there waits for confirmation. See ashcast suspects.")
        change_id = log.open_change(connection, "confirm", author)
        for chosen, ids in selection.items():
            log.mark(connection, chosen, ids, "confirmed_in", change_id)
        log.note_effects(connection, change_id, [k for k, ids in selection.items() if ids])
    return f"Confirmed {_listed(selection)} (change {change_id})."


def undo_import(database: Database, which: str, author: log.Author) -> str:
    """Withdraw what an import stored, and bring back what it had superseded."""
    require_reason(author)
    with database.writing() as connection:
        undone = _import_number(connection, which)
        selection = {k: _ids(connection, k, k.table.c.change_id == undone) for k in KINDS.values()}
        labels = selection.pop(LABEL)
        if not any(selection.values()) and not labels:
            raise RefusedError(f"Nothing that import {undone} stored is still in force.")
        change_id = log.open_change(connection, "undo", author)
        # A later file may rely on a sample's label, so it goes only if an earlier one returns.
        selection[LABEL] = [row["id"] for row in _replacers(connection, LABEL, labels, undone)]
        earlier = {
            kind: _superseded(connection, kind, ids, undone) for kind, ids in selection.items()
        }
        withdraw(connection, selection, change_id, tidy=False)
        restored = sum(
            _restore(connection, kind, rows, change_id) for kind, rows in earlier.items()
        )
        unused = _labels_without_readings(connection, m.sample_labels.c.change_id == undone)
        log.mark(connection, LABEL, unused, "retracted_in", change_id)
        selection[LABEL] += unused
        _refuse_cycles(connection, change_id)
        pair_with_predictions(connection, change_id, [k for k, rows in earlier.items() if rows])
    again = f" {counted(restored, 'earlier record')} returned." if restored else ""
    return f"Retracted {_listed(selection)} of import {undone} (change {change_id}).{again}"


def withdraw(
    connection: Connection, selection: Selection, change_id: int, *, tidy: bool = True
) -> None:
    """A picture takes its runs with it and, with `tidy`, a sample's last reading its label."""
    if pictures := selection.get(PICTURE):
        runs = _ids(connection, TG, m.tg_runs.c.image_id.in_(pictures))
        selection[TG] = sorted({*selection.get(TG, ()), *runs})
    for kind, ids in selection.items():
        log.mark(connection, kind, ids, "retracted_in", change_id)
    log.note_effects(connection, change_id, [kind for kind, ids in selection.items() if ids])
    if tidy:
        touched = union(
            *(
                select(k.table.c.sample_id).where(k.table.c.retracted_in == change_id)
                for k in READINGS
            )
        )
        emptied = _labels_without_readings(connection, m.sample_labels.c.sample_id.in_(touched))
        log.mark(connection, LABEL, emptied, "retracted_in", change_id)


def _select(connection: Connection, targets: Sequence[str], only: str | None) -> Selection:
    kinds = (*READINGS, RECIPE)
    if only and only not in (names := [kind.name for kind in kinds]):
        raise RefusedError(f'"{only}" is no kind of record. Choose from {", ".join(names)}.')
    selection: Selection = {}
    for target in targets:
        found = _find(connection, target, [k for k in kinds if only in (None, k.name)])
        if not any(found.values()):
            raise RefusedError(f'Nothing is in force for "{target}". See ashcast log.')
        for kind, ids in found.items():
            selection[kind] = sorted({*selection.get(kind, ()), *ids})
    return selection


def _find(connection: Connection, target: str, kinds: list[Kind]) -> Selection:
    if match := _REFERENCE.fullmatch(target):
        kind = KINDS[match[1]]
        return {kind: _ids(connection, kind, kind.table.c.id == int(match[2]))}
    is_sample = "\0" in target or log.known_ids(connection, m.samples, [target])
    if kinds == [RECIPE] or (not is_sample and log.known_ids(connection, m.materials, [target])):
        blend_id = material_id(connection, target)
        return {
            k: _ids(connection, k, m.recipes.c.blend_id == blend_id) for k in kinds if k is RECIPE
        }
    owner = sample_id(connection, target)
    return {k: _ids(connection, k, k.table.c.sample_id == owner) for k in kinds if k is not RECIPE}


def _ids(connection: Connection, kind: Kind, *conditions: ColumnElement[bool]) -> list[int]:
    table = kind.table
    return list(connection.scalars(select(table.c.id).where(log.in_force(table), *conditions)))


def _labels_without_readings(connection: Connection, which: ColumnElement[bool]) -> list[int]:
    measured = (select(k.table.c.sample_id).where(log.in_force(k.table)) for k in READINGS)
    unmeasured = (
        ~q.where(q.selected_columns[0] == m.sample_labels.c.sample_id).exists() for q in measured
    )
    return _ids(connection, LABEL, which, *unmeasured)


def _import_number(connection: Connection, which: str) -> int:
    imports = select(m.changes.c.id).where(m.changes.c.action.in_(["import", "correct"]))
    is_number = re.fullmatch(r"\d{1,9}", which)
    chosen = m.changes.c.id == int(which) if is_number else m.changes.c.file_name == which
    found = list(connection.scalars(imports.where(chosen).order_by(m.changes.c.id)))
    if len(found) != 1:
        several = f"Imports {', '.join(map(str, found))} all read {which}. Give the number."
        raise RefusedError(several if found else f'There is no import "{which}". See ashcast log.')
    return found[0]


def _owner(kind: Kind) -> str:
    return "blend_id" if kind is RECIPE else "sample_id"


def _replacers(connection: Connection, kind: Kind, ids: list[int], change_id: int) -> list[Mapping]:
    """Those of the records whose sample or blend had another superseded by the change."""
    table = kind.table
    owners = select(table.c[_owner(kind)]).where(table.c.retracted_in == change_id)
    query = select(table.c.id, table.c[_owner(kind)]).where(table.c[_owner(kind)].in_(owners))
    return [row._mapping for row in among(connection, query, table.c.id, ids)]


def _superseded(
    connection: Connection, kind: Kind, ids: list[int], change_id: int
) -> list[Mapping]:
    if _owner(kind) not in kind.table.c:
        return []
    owners = {row[_owner(kind)] for row in _replacers(connection, kind, ids, change_id)}
    query = kind.table.select().where(kind.table.c.retracted_in == change_id)
    return [row._mapping for row in among(connection, query, kind.table.c[_owner(kind)], owners)]


def _restore(connection: Connection, kind: Kind, rows: list[Mapping], change_id: int) -> int:
    for row in rows:
        values = {name: value for name, value in row.items() if name != "id"}
        new_id = add(
            connection, kind.table, **values | {"change_id": change_id, "retracted_in": None}
        )
        if kind is RECIPE:
            parts = m.recipe_components.select().where(m.recipe_components.c.recipe_id == row["id"])
            copies = [dict(part, recipe_id=new_id) for part in connection.execute(parts).mappings()]
            connection.execute(m.recipe_components.insert(), copies)
    return len(rows)


def _refuse_cycles(connection: Connection, change_id: int) -> None:
    frame = read_frame(connection, select_recipes().where(log.in_force(m.recipes)))
    recipes = written_recipes(frame.assign(sheet="", row=0), ["id"])
    returned = [recipe for recipe in recipes if recipe.rows[0]["change_id"] == change_id]
    if faults := structural_faults(connection, returned, recipes, set(frame["component"])):
        raise RefusedError(f"The earlier recipe cannot return. {faults[0].problem}")


def _listed(selection: Selection) -> str:
    counts = Counter({kind: len(ids) for kind, ids in selection.items()})
    return ", ".join(counted(n, kind.noun, kind.plural) for kind, n in counts.items() if n)
