"""Store a table's readings and recipes as one change: all of them, or none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.errors import RefusedError
from app.intake.records import Fault, Table, as_notice
from app.notices import Message, Notice
from app.services.recording import outliers
from app.services.recording.bulk_rows import BulkRows
from app.services.recording.entries import LogEntry, Step
from app.services.recording.intent import (
    FaultyRowsError,
    Intent,
    Receipt,
    Replacement,
    shortened,
)
from app.services.recording.names import new_names
from app.services.recording.recipes import (
    EARLIER_RECIPE,
    Written,
    structural_faults,
    written_recipes,
)
from app.services.recording.reconcile import STAYS_WITHDRAWN
from app.services.recording.replay import Log, Owners, as_kept, request_for
from app.services.recording.samples import NOTHING_TO_COMPLETE, OTHER_LABEL
from app.services.recording.writing import attempt, next_change
from app.store import log, log_rows
from app.store.log_rows import Change
from app.store.record_kinds import LABEL, READINGS, RECIPE, TABLE_READINGS, TG, Kind

DRAGGED = Message("skipped_with_another", "Skipped with another row of the same sample or recipe.")
_HELD = 'Sample "{sample}" is held out of training until confirmed'
HELD_OUT = Message(
    "suspect",
    _HELD + " (ashcast confirm). {why}",
    page=_HELD + ", under Suspects. {why}",
    api=_HELD + ". {why}",
)

GROUPS = {"samples": LABEL, **{kind.name: kind for kind in TABLE_READINGS}}
"""The kind of record in each of a table's groups, but for the recipes."""


@dataclass(frozen=True)
class Upload:
    """Where a change came from. A form has a name, but no file."""

    name: str
    content: bytes | None = None


@dataclass(frozen=True)
class Attached:
    """What comes with a table that is not in its groups."""

    runs: Sequence[dict[str, Any]] = ()
    """Rows of TG runs, of the table's samples."""
    curves: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    misread: Sequence[LogEntry] = ()
    picture: int | None = None
    """The picture that the runs were read from."""
    follows: int | None = None
    """The import of that picture."""
    request: Mapping[str, Any] = field(default_factory=dict)
    """More to keep of what was asked for."""


def record_table(
    connection: Connection,
    table: Table,
    upload: Upload,
    intent: Intent,
    *,
    force: bool = False,
    attached: Attached | None = None,
) -> Receipt:
    """Store a table. With `force` there is a change even if it adds nothing."""
    receipt = Receipt(upload.name, columns=table.columns, skipped=list(table.faults))
    named, attached = table.groups["samples"], attached or Attached()
    # Release 0.1.0 marked simulated samples by their source alone, and its exports still do.
    by_source = named["source"].isin(["simulated", "Simulated"])
    groups = table.groups | {"samples": named.assign(simulated=named["simulated"] | by_source)}
    history = Log(connection)
    change = next_change(connection, intent.action, upload.name)._replace(follows=attached.follows)
    while faults := (draft := _Draft(history, change, groups, intent, attached)).outcome.faults:
        if attached.runs:
            raise FaultyRowsError(upload.name, [replace(fault, row=None) for fault in faults])
        receipt.skipped += [_under_its_header(fault, table) for fault in faults]
        if not intent.skip_bad:
            break
        groups, dropped = _without(groups, faults)
        receipt.skipped += dropped
    if receipt.skipped and not intent.skip_bad:
        raise FaultyRowsError(upload.name, receipt.skipped)
    draft.report(receipt)
    receipt.notices[:0] = map(as_notice, table.notices)
    does_something = bool(receipt.added.total() or receipt.superseded)
    lone = [notice for notice in receipt.notices if notice.message == NOTHING_TO_COMPLETE]
    if lone and not (does_something or receipt.known or receipt.skipped):
        raise RefusedError(*(notice.at(upload.name) for notice in lone))
    new_file = upload.content is not None and not log.find_file(connection, upload.content)
    if does_something or new_file or force:
        columns = map(asdict, table.columns) if upload.content else ()
        columns_read = [{key: text for key, text in each.items() if text} for each in columns]
        receipt.change_id = open_import(
            connection, upload, intent, columns_read=columns_read or None,
            subjects=log_rows.subjects(draft.subjects()), follows=attached.follows,
        )  # fmt: skip
        draft.write(receipt.change_id)
    return receipt


def open_import(connection: Connection, upload: Upload, intent: Intent, **more: object) -> int:
    """Open the change of an import, keep its file, and return its number."""
    file_id = None if upload.content is None else log.keep_file(connection, upload.content)
    return log.open_change(
        connection, intent.action, intent.author, file_id=file_id, file_name=upload.name, **more
    )


def entries_of(kind: Kind, frame: pd.DataFrame, change: Change) -> Iterator[LogEntry]:
    """Yield the entries of a group's rows."""
    names = [{"sample": "owner"}.get(name, name) for name in frame.columns]
    for cells in zip(*(column.tolist() for _, column in frame.items()), strict=True):
        yield LogEntry.of(kind, dict(zip(names, cells, strict=True)), change)


class _Draft:
    """What storing a table would do."""

    def __init__(
        self,
        history: Log,
        change: Change,
        groups: dict[str, pd.DataFrame],
        intent: Intent,
        attached: Attached,
    ) -> None:
        self._connection, self._attached = history.connection, attached
        others = [*(row["owner"] for row in attached.runs), *(e.owner for e in attached.misread)]
        bulk = self._bulk = BulkRows(history, {k: groups[g] for g, k in GROUPS.items()}, others)
        recipes = written_recipes(groups["recipes"], ["blend", "valid_from"])
        offered = [
            *(e for kind, frame in bulk.compared.items() for e in entries_of(kind, frame, change)),
            *(LogEntry.of(TG, row, change) for row in attached.runs),
            *(LogEntry.of(RECIPE, recipe.columns(), change) for recipe in recipes),
        ]
        restore = intent.restore | self._asked_for_alone(intent, recipes)
        self._step = Step(
            change, offered, intent.replicate, restore, list(attached.misread), attached.picture
        )
        compared = bulk.to_compare | log_rows.samples_of_picture(self._connection, attached.picture)
        scope = Owners(frozenset(compared), plant=bool(recipes or attached.picture))
        self.difference, self.outcome, records = attempt(history, self._step, scope)
        self._check_nesting(recipes, [entry for entry in records if entry.kind is RECIPE])

    def _asked_for_alone(self, intent: Intent, recipes: list[Written]) -> set[str]:
        """A correction that holds one reading, curve or recipe asks for that very one."""
        if not (intent.correct or intent.replicate):
            return set()
        owners = [*self._bulk.frames[LABEL]["sample"][:2], *(recipe.blend for recipe in recipes)]
        kinds = sum(len(self._bulk.frames[kind]) > 0 for kind in TABLE_READINGS)
        return set(owners) if len(owners) == 1 and kinds <= 1 else set()

    def _check_nesting(self, offered: list[Written], standing: list[LogEntry]) -> None:
        rows = {(recipe.rows[0]["sheet"], recipe.rows[0]["row"]): recipe.rows for recipe in offered}
        new = [entry for entry in self.difference.written if entry.kind is RECIPE]
        if new:
            self.outcome.faults += structural_faults(
                self._connection,
                [Written.of(entry, rows[entry.sheet, entry.row]) for entry in new],
                [Written.of(entry, []) for entry in standing if entry not in new],
                set(self._added(LABEL)["material"]),
            )

    def _added(self, kind: Kind) -> pd.DataFrame:
        """Return the rows that would be written."""
        rows = [entry.columns() for entry in self.difference.written if entry.kind is kind]
        frame = self._bulk.new[kind]
        if kind is LABEL:
            frame = frame.assign(material=frame["material"].fillna(frame["sample"]))
        if not rows:
            return frame
        columns = ["sample", *kind.columns, *(["suspicion"] if kind is not LABEL else [])]
        more = pd.DataFrame(rows, dtype=object).rename(columns={"owner": "sample"})[columns]
        return pd.concat([frame[columns], more.astype(frame[columns].dtypes.to_dict())])

    def subjects(self) -> list[str]:
        """Return the samples and blends that the table changes or, if none, that it names."""
        added = chain.from_iterable(frame["sample"].tolist() for frame in self._bulk.new.values())
        return (
            list(dict.fromkeys([*added, *self.difference.subjects]))
            or self._bulk.frames[LABEL]["sample"].tolist()
        )

    def report(self, receipt: Receipt) -> None:
        """Fill in what the table adds and replaces, and what its sender should know."""
        written = self.difference.written
        counts = Counter(entry.kind for entry in written)
        counts.update({kind: len(frame) for kind, frame in self._bulk.new.items()})
        receipt.added.update({kind.name: counts[kind] for kind in (LABEL, *READINGS, RECIPE)})
        receipt.superseded = len(self.difference.ended)
        receipt.known = self.outcome.known + self._bulk.known
        receipt.replaced = [Replacement.of(*pair) for pair in self.outcome.replaced]
        added = {kind: self._added(kind) for kind in self._bulk.frames}
        suspects = [
            *(e for k in TABLE_READINGS for e in _suspects(self._bulk.new[k])),
            *((entry.owner, entry.suspicion) for entry in written if entry.is_suspect),
        ]
        by_code: dict[str, list[Notice]] = {}
        for notice in dict.fromkeys(self.outcome.notices):
            by_code.setdefault(notice.code, []).append(notice)
        held_back = (n for m in (STAYS_WITHDRAWN, EARLIER_RECIPE) for n in by_code.get(m.code, ()))
        receipt.held_back = list(dict.fromkeys(notice.argument("owner") for notice in held_back))
        blends = [entry.owner for entry in written if entry.kind is RECIPE]
        for notices in (
            [HELD_OUT(sample=sample, why=why) for sample, why in dict.fromkeys(suspects)],
            *by_code.values(),
            outliers.surprises(self._connection, added, self._bulk.frames[LABEL]),
            outliers.misdated(self._connection, added[LABEL]),
            new_names(self._connection, added[LABEL], blends),
        ):
            receipt.notices += shortened(notices)

    def write(self, change_id: int) -> None:
        """Store the rows, and what was asked for."""
        connection, offered = (
            self._connection,
            self._bulk.write(change_id, corrects=self._step.corrects),
        )
        for kind in (TG, RECIPE):
            offered[kind.name] = [as_kept(e) for e in self._step.offered if e.kind is kind]
        request = request_for(self._step, offered) | dict(self._attached.request)
        log_rows.keep_request(connection, change_id, request)
        fresh = [kind for kind in TABLE_READINGS if len(self._bulk.new[kind])]
        self.difference.write(connection, change_id, self._attached.curves, fresh)


def _suspects(frame: pd.DataFrame) -> Iterator[tuple[str, str | None]]:
    held = frame[frame["suspicion"].notna()]
    return zip(held["sample"], held["suspicion"], strict=True)


def _under_its_header(fault: Fault, table: Table) -> Fault:
    headers = (
        c.header for c in table.columns if (c.sheet, c.read_as) == (fault.sheet, fault.header)
    )
    return replace(fault, header=next(headers, fault.header) if fault.header else None)


def _without(
    groups: dict[str, pd.DataFrame], faults: list[Fault]
) -> tuple[dict[str, pd.DataFrame], list[Fault]]:
    """Return the groups without the faulty rows, and the rows that had to go with those."""
    places = {(fault.sheet, fault.row) for fault in faults}

    def at(frame: pd.DataFrame, wanted: set[tuple[str, int | None]]) -> pd.Series:
        rows = zip(frame["sheet"], frame["row"], strict=True)
        return pd.Series([place in wanted for place in rows], frame.index, dtype=bool)

    named, recipes = groups["samples"], groups["recipes"]
    of_labels = {(f.sheet, f.row) for f in faults if as_notice(f.problem).message == OTHER_LABEL}
    mislabelled = named["sample"][at(named, of_labels)]
    going = {
        kind.name: at(frame, places) | frame["sample"].isin(mislabelled)
        for kind in TABLE_READINGS
        for frame in [groups[kind.name]]
    }
    left = {name for k, rows in going.items() for name in groups[k]["sample"][rows]}
    staying = {name for k, rows in going.items() for name in groups[k]["sample"][~rows]}
    going["samples"] = named["sample"].isin({*mislabelled, *(left - staying)})
    by_recipe = at(recipes, places).groupby([recipes["blend"], recipes["valid_from"]], dropna=False)
    going["recipes"] = by_recipe.transform("any").astype(bool)
    dragged = {
        place
        for name, rows in going.items()
        for place in zip(groups[name]["sheet"][rows], groups[name]["row"][rows], strict=True)
    }
    kept = {name: frame[~going[name]] for name, frame in groups.items()}
    return kept, [Fault(sheet, row, None, DRAGGED()) for sheet, row in sorted(dragged - places)]
