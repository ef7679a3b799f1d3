"""Store a table's readings and recipes as one change: all of them, or none."""

from dataclasses import asdict, dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from app.intake.records import Fault, Table, as_notice
from app.notices import Notice
from app.services.recording.accuracy_pairs import pair_with_predictions
from app.services.recording.intent import FaultyRowsError, Intent, Receipt, shortened
from app.services.recording.outliers import odd_labels, surprises
from app.services.recording.recipes import RecipeAmendments, add_recipes, reconcile_recipes
from app.services.recording.reconcile import Amendments, reconcile
from app.store import log
from app.store.readings import add_readings, ids_for
from app.store.record_kinds import LABEL, RECIPE, TABLE_READINGS, Kind
from app.store.schema.measurements import samples


@dataclass(frozen=True)
class Upload:
    """Where a change came from. A form has a name, but no file."""

    name: str
    content: bytes | None = None


@dataclass
class Draft:
    """What a change will write."""

    labels: Amendments
    readings: list[Amendments]
    recipes: RecipeAmendments

    @property
    def faults(self) -> list[Fault]:
        parts: list[Amendments | RecipeAmendments] = [self.labels, *self.readings, self.recipes]
        return [fault for part in parts for fault in part.faults]


def record_table(
    connection: Connection,
    table: Table,
    upload: Upload,
    intent: Intent,
    *,
    force: bool = False,
) -> Receipt:
    """With `force` there is a change even if the table adds nothing, for the caller to add to."""
    receipt = Receipt(
        upload.name, columns=table.columns, notices=list(map(as_notice, table.notices))
    )
    receipt.skipped = list(table.faults)
    named = table.groups["samples"]
    # Release 0.1.0 marked simulated samples by their source alone, and its exports still do.
    by_source = named["source"].isin(["simulated", "Simulated"])
    groups = table.groups | {"samples": named.assign(simulated=named["simulated"] | by_source)}
    while (draft := _draft(connection, groups, upload, intent)).faults:
        receipt.skipped += [_under_its_header(fault, table) for fault in draft.faults]
        if not intent.skip_bad:
            break
        groups, dropped = _without(groups, draft)
        receipt.skipped += dropped
    if receipt.skipped and not intent.skip_bad:
        raise FaultyRowsError(upload.name, receipt.skipped)
    _count(draft, receipt)
    receipt.notices += _notices(connection, draft, groups["samples"])
    new_file = upload.content is not None and not log.find_file(connection, upload.content)
    if receipt.added.total() or new_file or force:
        columns_read = [asdict(column) for column in table.columns] if upload.content else None
        receipt.change_id = open_import(connection, upload, intent, columns_read=columns_read)
        _write(connection, draft, receipt.change_id)
    return receipt


def open_import(connection: Connection, upload: Upload, intent: Intent, **more: object) -> int:
    file_id = None if upload.content is None else log.keep_file(connection, upload.content)
    return log.open_change(
        connection, intent.action, intent.author, file_id=file_id, file_name=upload.name, **more
    )


def _draft(
    connection: Connection, groups: dict[str, pd.DataFrame], upload: Upload, intent: Intent
) -> Draft:
    named = groups["samples"]
    ids = log.known_ids(connection, samples, named["sample"].tolist())
    labels, *readings = (
        reconcile(connection, kind, frame, ids, intent, upload.name)
        for kind, frame in ((LABEL, named), *((k, groups[k.name]) for k in TABLE_READINGS))
    )
    # A retracted sample that is still in the daily sheet stays retracted.
    if gone := {reading["sample"] for part in readings for reading in part.withdrawn}:
        back = {sample for part in readings for sample in part.new["sample"]}
        if not labels.superseded:
            labels.new = labels.new[~labels.new["sample"].isin(gone - back)]
    brought = labels.new["material"].fillna(labels.new["sample"]) if len(groups["recipes"]) else ()
    recipes = reconcile_recipes(connection, groups["recipes"], set(brought), intent)
    return Draft(labels, readings, recipes)


def _under_its_header(fault: Fault, table: Table) -> Fault:
    headers = (
        c.header for c in table.columns if (c.sheet, c.read_as) == (fault.sheet, fault.header)
    )
    return replace(fault, header=next(headers, fault.header) if fault.header else None)


def _without(
    groups: dict[str, pd.DataFrame], draft: Draft
) -> tuple[dict[str, pd.DataFrame], list[Fault]]:
    """The groups without the faulty rows, and the rows that had to go with those."""
    places = {(fault.sheet, fault.row) for fault in draft.faults}

    def at(frame: pd.DataFrame, wanted: set[tuple[str, int | None]]) -> pd.Series:
        rows = zip(frame["sheet"], frame["row"], strict=True)
        return pd.Series([place in wanted for place in rows], frame.index, dtype=bool)

    named, recipes = groups["samples"], groups["recipes"]
    mislabelled = named["sample"][at(named, {(f.sheet, f.row) for f in draft.labels.faults})]
    going = {
        kind.name: at(frame, places) | frame["sample"].isin(mislabelled)
        for kind in TABLE_READINGS
        for frame in [groups[kind.name]]
    }
    going["samples"] = named["sample"].isin(mislabelled)
    by_recipe = at(recipes, places).groupby([recipes["blend"], recipes["valid_from"]], dropna=False)
    going["recipes"] = by_recipe.transform("any").astype(bool)
    dragged = {
        place
        for name, rows in going.items()
        for place in zip(groups[name]["sheet"][rows], groups[name]["row"][rows], strict=True)
    }
    problem = "Skipped with another row of the same sample or recipe."
    kept = {name: frame[~going[name]] for name, frame in groups.items()}
    return kept, [Fault(sheet, row, None, problem) for sheet, row in sorted(dragged - places)]


def _count(draft: Draft, receipt: Receipt) -> None:
    parts = [draft.labels, *draft.readings]
    receipt.added.update({part.kind.name: len(part.new) for part in parts})
    receipt.added[RECIPE.name] = len(draft.recipes.new)
    receipt.superseded = sum(len(p.superseded) for p in parts) + len(draft.recipes.superseded)
    receipt.known = sum(part.known for part in draft.readings) + draft.recipes.known


def _notices(connection: Connection, draft: Draft, named: pd.DataFrame) -> list[Notice]:
    suspect, withdrawn = [], []
    for part in draft.readings:
        held = part.new[part.new["suspicion"].notna()]
        suspect += [
            f'Sample "{sample}" is held out of training until confirmed (ashcast confirm). {why}'
            for sample, why in zip(held["sample"], held["suspicion"], strict=True)
        ]
        withdrawn += [
            f'Row {row["row"]}: this {part.kind.noun} of "{row["sample"]}" was withdrawn earlier,'
            " and stays so. To bring it back, use --correct --reason."
            for row in part.withdrawn
        ]
    unusual = surprises(connection, draft.readings, named)
    odd = odd_labels(connection, draft.labels.new)
    kinds = (suspect, withdrawn, unusual, odd, draft.recipes.notices)
    return [notice for kind in kinds for notice in shortened(list(map(as_notice, kind)))]


def _write(connection: Connection, draft: Draft, change_id: int) -> None:
    parts = [draft.labels, *draft.readings]
    names = [name for part in parts for name in part.new["sample"].tolist()]
    sample_ids = ids_for(connection, samples, names, change_id=change_id)
    changed: list[Kind] = []
    for part in parts:
        log.mark(connection, part.kind, part.superseded, "retracted_in", change_id)
        if len(part.new):
            add_readings(connection, part.kind, part.new, sample_ids, change_id)
        # A new sample's label changes no model until it has a reading.
        if part.superseded or (len(part.new) and part.kind is not LABEL):
            changed.append(part.kind)
    if draft.recipes.new:
        log.mark(connection, RECIPE, draft.recipes.superseded, "retracted_in", change_id)
        add_recipes(connection, draft.recipes.new, change_id)
        changed.append(RECIPE)
    log.note_effects(connection, change_id, changed)
    pair_with_predictions(connection, change_id, changed)
