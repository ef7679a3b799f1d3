"""The measurement log in memory: its entries, the changes to them, and what those leave."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from app.intake.records import Fault
from app.notices import Notice
from app.services.recording.compare import Facts, columns_of, facts_of
from app.store.log_rows import Change, carried_columns
from app.store.record_kinds import LABEL, READINGS, Kind

Noun = Literal["sample", "material"]
Slot = tuple[Kind, str]
"""A kind of record and its owner."""


@dataclass(frozen=True, eq=False, slots=True)
class LogEntry:
    """One record, stored or offered."""

    kind: Kind
    owner: str
    """Its sample; for a recipe or a limit, its material."""
    facts: Facts
    change: Change
    """The one that gave it these facts. For a label, the one that first named the sample."""
    suspicion: str | None = None
    confirmed_in: int | None = None
    carried: Mapping[str, Any] = field(default_factory=dict)
    """The columns that are never compared."""
    id: int | None = None
    """Of the row that holds it."""
    sheet: str = ""
    row: int | None = None
    lineage: set[object] = field(default_factory=set)
    """The offers that made, repeated, completed or corrected it."""

    @classmethod
    def of(cls, kind: Kind, row: Mapping[str, Any], change: Change) -> Self:
        """Build from a row of the store, of a table or of a kept request."""
        get = row.get
        return cls(
            kind,
            row["owner"],
            facts_of(kind, row),
            change,
            suspicion if isinstance(suspicion := get("suspicion"), str) else None,
            get("confirmed_in"),
            {name: v for name in carried_columns(kind) if (v := get(name)) is not None and v == v},
            get("id"),
            get("sheet", ""),
            get("row"),
        )

    @property
    def slot(self) -> Slot:
        return self.kind, self.owner

    @property
    def is_suspect(self) -> bool:
        return self.suspicion is not None and self.confirmed_in is None

    @property
    def content(self) -> tuple[Any, ...]:
        """Equal for two entries that say the same."""
        return self.kind, self.owner, frozenset(self.facts.items()), self.suspicion

    def columns(self) -> dict[str, Any]:
        """Return the row that `of` would build it from."""
        said = {"owner": self.owner, "suspicion": self.suspicion}
        return columns_of(self.kind, self.facts) | said | dict(self.carried)

    def entered(self, **changed: Any) -> Self:
        """Return an offered entry as a record, which descends from that offer."""
        return replace(self, id=None, lineage={self}, **changed)

    def changed(self, **changed: Any) -> Self:
        """Return the same record with other contents."""
        return replace(self, id=None, **changed)


@dataclass
class Target:
    """A record that a person pointed at. It is found again by its lineage."""

    entry: LogEntry
    lineage: frozenset[object] = frozenset()


@dataclass
class Step:
    """What one change asked for, whatever was in force at the time."""

    change: Change
    offered: list[LogEntry] = field(default_factory=list)
    """To compare with the records in force. A label comes with each sample's readings."""
    replicate: bool = False
    restore: frozenset[str] = frozenset()
    """The samples and blends whose withdrawn values are asked back."""
    misread: list[LogEntry] = field(default_factory=list)
    """Values that the same cells gave under an earlier mapping of their headers."""
    picture: int | None = None
    """The picture whose runs it replaces or withdraws."""
    added: list[LogEntry] = field(default_factory=list)
    """To take as they are."""
    edited: list[tuple[Target, LogEntry]] = field(default_factory=list)
    ended: list[Target] = field(default_factory=list)
    cleared: list[Slot] = field(default_factory=list)
    confirmed: list[Target] = field(default_factory=list)
    renamed: list[tuple[Noun, str, str]] = field(default_factory=list)
    is_from_rows: bool = False
    """It is of format 0001, and must do no more than it did then."""

    @property
    def corrects(self) -> bool:
        return self.change.action == "correct"

    @property
    def targets(self) -> list[Target]:
        return [*self.ended, *self.confirmed, *(target for target, _ in self.edited)]


@dataclass
class Outcome:
    """What a step found, beside what it changed."""

    faults: list[Fault] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    known: int = 0
    replaced: list[tuple[LogEntry, LogEntry | None]] = field(default_factory=list)
    """Records that lost or changed a value, with what took their place."""

    def refuse(self, offered: LogEntry, column: str | None, problem: Notice) -> None:
        """Note why an offered entry is not taken."""
        self.faults.append(Fault(offered.sheet, offered.row, column, problem))


def _by_slot() -> defaultdict[Slot, list[LogEntry]]:
    return defaultdict(list)


@dataclass
class Records:
    """Some owners' records in force, with those that people withdrew on purpose."""

    standing: defaultdict[Slot, list[LogEntry]] = field(default_factory=_by_slot)
    retracted: defaultdict[Slot, list[LogEntry]] = field(default_factory=_by_slot)
    corrected: defaultdict[Slot, list[LogEntry]] = field(default_factory=_by_slot)
    new_names: dict[tuple[Noun, str], str] = field(default_factory=dict)
    """By a former name, which files may go on using."""
    has_moved: bool = False
    """Whether a record may stand under another name than when someone pointed at it."""

    def __iter__(self) -> Iterator[LogEntry]:
        return (entry for entries in list(self.standing.values()) for entry in list(entries))

    def name_now(self, noun: Noun, name: str) -> str:
        """Return what a sample or material is called since any renaming."""
        return self.new_names.get((noun, name), name)

    def note_new_name(self, noun: Noun, old: str, new: str) -> None:
        """Let the old name, and all that led to it, stand for the new one."""
        led = {key: new for key, to in self.new_names.items() if (key[0], to) == (noun, old)}
        self.new_names |= led | {(noun, old): new}
        self.new_names.pop((noun, new), None)

    def label(self, sample: str) -> LogEntry | None:
        """Return the sample's label in force."""
        return next(iter(self.standing.get((LABEL, sample), ())), None)

    def readings(self, sample: str) -> list[LogEntry]:
        """Return the sample's readings in force."""
        return [entry for kind in READINGS for entry in self.standing.get((kind, sample), ())]

    def remember(self, entry: LogEntry, action: str) -> None:
        """Keep a record that a retraction or a correction ended, and a sample's last label."""
        if action == "correct":
            self.corrected[entry.slot].append(entry)
        if action == "retract" or (entry.kind is LABEL and action in ("import", "correct")):
            self.retracted[entry.slot].append(entry)

    def replace(self, old: LogEntry, new: LogEntry | None, action: str = "") -> None:
        """End a record, and put another in its place if there is one."""
        self.standing[old.slot].remove(old)
        self.remember(old, action)
        if new:
            self.standing[new.slot].append(new)
