"""Compare a file's readings with those stored: what is new, known, completed or in conflict."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.intake.records import Fault
from app.services.recording.compare import (
    Facts,
    Reading,
    basis_of,
    contradicted,
    differences,
    facts_of,
    impossible,
    merged,
    written,
)
from app.services.recording.intent import Intent
from app.store.bulk import as_frame
from app.store.readings import select_readings
from app.store.record_kinds import FUEL, LABEL, Kind
from app.store.schema.measurements import changes
from app.store.sql import among


@dataclass
class Amendments:
    kind: Kind
    new: pd.DataFrame
    superseded: list[int] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    known: int = 0
    withdrawn: list[Reading] = field(default_factory=list)
    """Rows that were retracted or corrected on purpose, and are still in the file."""

    def refuse(self, reading: Reading, column: str | None, problem: str) -> None:
        self.faults.append(Fault(reading["sheet"], reading["row"], column, problem))


def reconcile(
    connection: Connection,
    kind: Kind,
    offered: pd.DataFrame,
    sample_ids: dict[str, int],
    intent: Intent,
    file_name: str,
) -> Amendments:
    """`sample_ids` has those of the file's samples that exist."""
    if offered.empty or not sample_ids or (stored := _stored(connection, kind, sample_ids)).empty:
        return Amendments(kind, offered)
    offered = offered.reset_index(drop=True)
    if kind is LABEL and not intent.correct:
        # A sample that is a material of its own has named none yet.
        offered, stored = (
            frame.assign(material=frame["material"].mask(frame["material"] == frame["sample"]))
            for frame in (offered, stored)
        )
    standing = stored[stored["action"].isna()]
    same, matched = _identical(kind, offered, standing)
    left = offered[~same]
    seen = left["sample"].isin(stored["sample"])
    amendments = Amendments(kind, left[~seen], known=int(same.sum()))
    on_purpose = stored["action"].isin([] if kind is LABEL else ["retract", "correct"])
    candidates, withdrawn = (
        _by_sample(kind, frame[frame["sample"].isin(left["sample"][seen])])
        for frame in (standing[~matched], stored[on_purpose])
    )
    added = {}
    for sample, rows in _by_sample(kind, left[seen]).items():
        comparison = _Comparison(amendments, intent, file_name, candidates[sample])
        added[sample] = comparison.settle(rows, [facts for _, facts in withdrawn[sample]])
    if kind is FUEL and not intent.replicate:
        changed = [sample for sample in added if added[sample]]
        kept = standing[~standing["id"].isin(amendments.superseded)]
        given, old = (_by_sample(kind, f[f["sample"].isin(changed)]) for f in (offered, kept))
        for name in changed:
            added[name] = _across_bases(amendments, intent, given[name], old[name], added[name])
    replacements = [reading for readings in added.values() for reading in readings]
    if replacements:
        more = pd.DataFrame(
            {c: pd.Series([r[c] for r in replacements], dtype=offered[c].dtype) for c in offered}
        )
        amendments.new = pd.concat([amendments.new, more]).sort_values(
            ["sheet", "row"], kind="stable"
        )
    return amendments


Row = tuple[Reading, Facts]


@dataclass
class _Comparison:
    """One sample's rows that have no identical twin, against its stored readings that have none."""

    amendments: Amendments
    intent: Intent
    file_name: str
    stored: list[Row]

    def settle(self, rows: list[Row], withdrawn: list[Facts]) -> list[Reading]:
        """The readings to add."""
        added: list[Reading] = []
        undecided = []
        for row in rows:
            agreeing = self._take([old for old in self.stored if self._agrees(old, row)], row)
            if agreeing and row[1].keys() <= agreeing[1].keys():
                self.amendments.known += 1
            elif agreeing:
                added += self._supersede(agreeing, row)
            else:
                undecided.append(row)
        insisted = self.intent.correct or self.intent.replicate
        for number, row in enumerate(undecided):
            rivals = _nearest([old for old in self.stored if self._rivals(old, row)], row)
            if not insisted and any(_repeats(facts, row[1]) for facts in withdrawn):
                self.amendments.withdrawn.append(row[0])
            elif self.intent.correct and len(rivals) > self._claims(undecided[number:], rivals):
                ids = [old[0]["id"] for old in rivals]
                problem = which_replicate(self.amendments.kind, row[0]["sample"], ids)
                self.amendments.refuse(row[0], None, problem)
            elif (rival := self._take(rivals, row)) is None:
                added.append(row[0])
            elif self.intent.correct:
                added += self._supersede(rival, row)
            else:
                self._conflict(rival, row)
        return added

    def _claims(self, rows: list[Row], rivals: list[Row]) -> int:
        """How many of the rows could replace one of these."""
        return sum(self._rivals(rivals[0], row) for row in rows) if rivals else 0

    def _agrees(self, old: Row, new: Row) -> bool:
        if differences(old[1], new[1]):
            return False
        if self.intent.replicate and self.amendments.kind is not LABEL:
            return old[1].keys() == new[1].keys()
        # With a condition blank on one side, only shared values show that it is the same test.
        shared = (old[1].keys() & new[1].keys()) - set(self.amendments.kind.conditions)
        return bool(shared) or self._same_conditions(old, new)

    def _rivals(self, old: Row, new: Row) -> bool:
        """Two versions of one reading: the same conditions, or a sheet's condition retyped."""
        kind = self.amendments.kind
        if self.intent.replicate and kind is not LABEL:
            return False
        changed = set(differences(old[1], new[1]))
        same_sheet = old[0]["file_name"] == self.file_name or self.intent.correct
        retyped = same_sheet and old[1].keys() == new[1].keys() and changed <= set(kind.conditions)
        unstated = "atmosphere" in old[1] and "atmosphere" not in new[1]
        return retyped or self._same_conditions(old, new, but="atmosphere" if unstated else "")

    def _same_conditions(self, old: Row, new: Row, but: str = "") -> bool:
        names = set(self.amendments.kind.conditions) - {but}
        given = [facts.keys() & names for facts in (old[1], new[1])]
        return given[0] == given[1] and not names & set(differences(old[1], new[1]))

    def _take(self, candidates: list[Row], new: Row) -> Row | None:
        """The nearest, which no other row can then match."""
        nearest = next(iter(_nearest(candidates, new)), None)
        self.stored = [old for old in self.stored if old is not nearest]
        return nearest

    def _supersede(self, old: Row, new: Row) -> list[Reading]:
        kind = self.amendments.kind
        reading = {**new[0], **merged(kind, old[1], new[1])}
        kept_old_values = bool(old[1].keys() - new[1].keys())
        if kept_old_values and (problem := impossible(kind, reading)):
            problem = f"With the values already stored for this sample: {problem}"
            self.amendments.refuse(new[0], None, problem)
            return []
        if kept_old_values and pd.isna(reading.get("suspicion")) and kind is not LABEL:
            reading["suspicion"] = None if self.intent.correct else old[0]["unconfirmed"]
        self.amendments.superseded.append(old[0]["id"])
        return [reading]

    def _conflict(self, old: Row, new: Row) -> None:
        advice = _advice(self.amendments.kind)
        for name in differences(old[1], new[1]):
            before = written(old[1].get(name)) if name in old[1] else "iron as the other oxide"
            self.amendments.refuse(
                new[0],
                name,
                f"{written(new[1][name])} conflicts with {before}, stored for sample"
                f' "{new[0]["sample"]}" by import {old[0]["change_id"]}. {advice}',
            )


def _across_bases(
    amendments: Amendments, intent: Intent, offered: list[Row], kept: list[Row], new: list[Reading]
) -> list[Reading]:
    """The readings to add, given that a fuel value on one basis rivals the same on another."""
    after = [*kept, *((reading, facts_of(FUEL, reading)) for reading in new)]
    given, in_force = ([facts for _, facts in rows] for rows in (offered, after))
    for reading, facts in after:
        clashes = dict(contradicted(facts, given, in_force))
        if not intent.correct:
            basis = basis_of(facts).replace("_", " ")
            for name, number in clashes.items():
                problem = (
                    f"{written(given[number][name])} does not fit {written(facts[name])} ({basis}),"
                    f' stored for sample "{reading["sample"]}". {_advice(FUEL)}'
                )
                amendments.refuse(offered[number][0], name, problem)
        elif clashes:
            new = [other for other in new if other is not reading]
            amendments.superseded += [reading["id"]] if "id" in reading else []
            rest = {name: fact for name, fact in facts.items() if name not in clashes}
            if rest.keys() - set(FUEL.conditions):
                doubt = reading.get("unconfirmed", reading["suspicion"])
                new.append({**offered[0][0], **merged(FUEL, rest, {}), "suspicion": doubt})
    return new


def _advice(kind: Kind) -> str:
    replicate = "" if kind is LABEL else ", or --replicate if it is a second reading"
    return f"Use --correct --reason to replace it{replicate}."


def which_replicate(kind: Kind, sample: str, ids: list[int]) -> str:
    records = ", ".join(f"{kind.name}:{id_}" for id_ in ids[:10])
    return (
        f'Sample "{sample}" has {len(ids)} {kind.plural} that this could correct ({records}).'
        " Retract the wrong one and add the right one as a replicate."
    )


def _nearest(candidates: list[Row], new: Row) -> list[Row]:
    apart = [len(differences(old[1], new[1])) for old in candidates]
    least = min(apart, default=0)
    return [old for old, count in zip(candidates, apart, strict=True) if count == least]


def _repeats(withdrawn: Facts, new: Facts) -> bool:
    return new.keys() <= withdrawn.keys() and not differences(withdrawn, new)


def _stored(connection: Connection, kind: Kind, sample_ids: dict[str, int]) -> pd.DataFrame:
    """The samples' readings; for one no longer in force, with the `action` that ended it."""
    table, first, last = kind.table, changes.alias(), changes.alias()
    query = (
        select_readings(kind)
        .add_columns(first.c.file_name, last.c.action)
        .join(first, first.c.id == table.c.change_id)
        .outerjoin(last, last.c.id == table.c.retracted_in)
    )
    if kind is not LABEL:
        query = query.add_columns(table.c.suspicion, table.c.confirmed_in)
    frame = as_frame(query, among(connection, query, table.c.sample_id, sample_ids.values()))
    if kind is not LABEL:
        frame["unconfirmed"] = frame["suspicion"].where(frame["confirmed_in"].isna())
    names = {id_: name for name, id_ in sample_ids.items()}
    return frame.assign(sample=frame["sample_id"].map(names)).sort_values("id", ignore_index=True)


def _identical(kind: Kind, offered: pd.DataFrame, stored: pd.DataFrame) -> tuple[Any, Any]:
    """Which rows of each have a twin in the other. Two equal replicates need two twins."""
    columns = ["sample", *kind.columns]
    both = pd.concat([offered[columns], stored[columns]], ignore_index=True)
    content = both.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    keys = [
        part * len(both) + pd.Series(part).groupby(part).cumcount().to_numpy()
        for part in np.split(content, [len(offered)])
    ]
    return np.isin(keys[0], keys[1]), np.isin(keys[1], keys[0])


def _by_sample(kind: Kind, frame: pd.DataFrame) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for reading in frame.to_dict("records"):
        rows[reading["sample"]].append((reading, facts_of(kind, reading)))
    return rows
