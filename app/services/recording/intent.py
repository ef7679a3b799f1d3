"""What a person means by an import, and what came of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from app.errors import RefusedError
from app.intake.records import ColumnReading, Fault
from app.notices import FrontEnd, Message, Notice
from app.readable import counted
from app.services.recording.compare import as_typed
from app.services.recording.entries import LogEntry
from app.store.log import Author
from app.store.record_kinds import KINDS, Kind

NO_REASON = Message(
    "no_reason",
    "Say why, with --reason. The reason is kept with the change.",
    page="Say why. The reason is kept with the change.",
    api='Say why, with "reason". The reason is kept with the change.',
)
NOT_USED = Message("columns_not_used", "Not used, but kept with the file: {headers}.")
NOTHING_STORED = Message("nothing_stored", "Nothing from {file} was stored.")
REPLACES = Message("replaces", '"{owner}", {noun}: {values}.')
MORE = Message("more_like_these", "And {count:,} more like these.")

MOST_LISTED = 20
_MOST_FAULTS = 1000


@dataclass(frozen=True)
class Intent:
    author: Author
    correct: bool = False
    """A changed value supersedes the stored one."""
    replicate: bool = False
    """A changed value is one more reading of the same sample."""
    skip_bad: bool = False
    dry_run: bool = False
    restore: frozenset[str] = frozenset()
    """The samples and blends whose withdrawn values are wanted back."""

    def __post_init__(self) -> None:
        if self.correct and self.replicate:
            raise RefusedError("A value is a correction or a replicate. Choose one.")
        if self.correct:
            require_reason(self.author)

    @property
    def action(self) -> str:
        return "correct" if self.correct else "import"


def require_reason(author: Author) -> None:
    """Refuse a change that gives no reason."""
    if not (author.reason or "").strip():
        raise RefusedError(NO_REASON())


@dataclass(frozen=True)
class Replacement:
    """Stored values that a change replaces or clears, as the lab would type them."""

    kind: Kind
    owner: str
    before: dict[str, str]
    after: dict[str, str]

    @classmethod
    def of(cls, old: LogEntry, new: LogEntry | None) -> Self:
        """Build from a record and the one that takes its place."""
        before, after = as_typed(old.facts), as_typed(new.facts) if new else {}
        changed = [name for name in before if before[name] != after.get(name)]
        return cls(
            old.kind, old.owner, *({n: t[n] for n in changed if n in t} for t in (before, after))
        )

    def notice(self) -> Notice:
        """Return it as a sentence."""
        pairs = (f"{n} {v} → {self.after.get(n, 'blank')}" for n, v in self.before.items())
        return REPLACES(owner=self.owner, noun=self.kind.noun, values=", ".join(pairs) or "all")


@dataclass
class Receipt:
    file_name: str
    change_id: int | None = None
    """The import's number; None if nothing was stored."""
    added: Counter[str] = field(default_factory=Counter)
    """By kind, those that supersede another included."""
    superseded: int = 0
    known: int = 0
    """Records that were already stored."""
    replaced: list[Replacement] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)
    """The samples and blends of which the file repeats something that was withdrawn."""
    notices: list[Notice] = field(default_factory=list)
    columns: list[ColumnReading] = field(default_factory=list)
    skipped: list[Fault] = field(default_factory=list)
    rejected_rows: bytes | None = None
    """The skipped rows as a CSV file, to fix and import again."""
    dry_run: bool = False

    def summary(self) -> str:
        """Return the file's name and `outcome`, with the number of its import."""
        number = f" (import {self.change_id})" if self.change_id else ""
        return f"{self.file_name}: {self.outcome()}{number}."

    def outcome(self, *, on_page: bool = False) -> str:
        """Return in a few words what was stored or, `on_page`, what a preview says after "It"."""
        added = [counted(n, KINDS[k].noun, KINDS[k].plural) for k, n in self.added.items() if n]
        verb = "would store" if self.dry_run else "stored"
        parts = [
            f"{verb} {', '.join(added)}" if added else "holds " * on_page + "nothing new",
            f"{self.superseded:,} superseded" if self.superseded else "",
            f"{self.known:,} already stored" if self.known else "",
            counted(len({(f.sheet, f.row) for f in self.skipped}), "row")
            + (" faulty" if on_page else " skipped")
            if self.skipped
            else "",
        ]
        return "; ".join(filter(None, parts))

    def remarks(self, front_end: FrontEnd = "command") -> list[str]:
        """Return all that the person should read after the summary."""
        return [notice.worded(front_end) for notice in self.all_notices(front_end)]

    def all_notices(self, front_end: FrontEnd) -> list[Notice]:
        """Return the remarks before they are worded."""
        unused = unused_headers(self.columns)
        notices = [NOT_USED(headers=unused)] if unused else []
        if front_end == "command":
            notices += shortened([each.notice() for each in self.replaced], _MOST_FAULTS)
        return [*notices, *self.notices, *described(self.skipped, self.file_name)]


class FaultyRowsError(RefusedError):
    """Rows that keep a file out. A form shows each fault beside its field."""

    def __init__(self, file_name: str, faults: list[Fault]) -> None:
        super().__init__(*described(faults, file_name), NOTHING_STORED(file=file_name))
        self.row_faults = faults


def unused_headers(columns: list[ColumnReading]) -> str:
    """Return the headers of the columns that were not read, as a list in words."""
    return ", ".join(dict.fromkeys(f'"{c.header}"' for c in columns if c.read_as is None))


def described(faults: list[Fault], file_name: str) -> list[Notice]:
    """Return the faults in the order of their rows, each with its place."""
    ordered = sorted(faults, key=lambda fault: (fault.sheet, fault.row or 0))
    return shortened([fault.notice(file_name) for fault in ordered], _MOST_FAULTS)


def shortened(notices: list[Notice], most: int = MOST_LISTED) -> list[Notice]:
    """Return the first few, and how many more there are."""
    rest = len(notices) - most
    return [*notices[:most], MORE(count=rest)] if rest > 0 else notices
