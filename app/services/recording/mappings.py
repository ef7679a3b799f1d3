"""Headers that a user has mapped once, and need not map again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from app.errors import RefusedError
from app.intake.records import Table
from app.intake.tables.headers.parse import key_of, read_header
from app.intake.tables.options import TableOptions
from app.notices import Message
from app.services.recording.compare import says_all_of
from app.services.recording.entries import LogEntry
from app.services.recording.tables import GROUPS, Upload, entries_of
from app.services.recording.writing import next_change
from app.store import log, mappings
from app.store.database import Database
from app.store.lookup import non_ascii_names

BAD_MAPPING = Message("bad_mapping", '"{text}": write a mapping like "K2O3=K2O".')
NO_COLUMN = Message("no_column", '"{column}" is nothing that ashcast stores.')


def parse_mappings(texts: Iterable[str]) -> dict[str, str]:
    """Return the mappings of texts like "HEADER=COLUMN". An empty column forgets the header's."""
    mapping = {}
    for text in texts:
        header, _, column = (part.strip() for part in text.rpartition("="))
        if not header:
            raise RefusedError(BAD_MAPPING(text=text))
        mapping[header] = column
    return mapping


def with_remembered(
    connection: Connection, options: TableOptions, *files: bytes | None
) -> TableOptions:
    """Return the options with the remembered mappings, and any stored names that the files need."""
    mapping = {**mappings.remembered(connection), **altered(connection, options.mapping)}
    mapping = {header: to for header, to in mapping.items() if to}
    is_ascii = all(data.isascii() for data in files if data)
    names = frozenset() if is_ascii else non_ascii_names(connection)
    return replace(options, mapping=mapping, stored_names=names)


def altered(connection: Connection, mapping: Mapping[str, str]) -> dict[str, str]:
    """Return the mappings that differ from what is remembered, under its spelling of a header."""
    known = mappings.remembered(connection)
    spelt = {key_of(header): header for header in known}
    pairs = ((spelt.get(key_of(header), header), to) for header, to in mapping.items())
    return {header: to for header, to in pairs if known.get(header, "") != to}


def change_mappings(database: Database, mapping: Mapping[str, str], author: log.Author) -> str:
    """Change or forget remembered mappings, for the files that are read from now on."""
    for column in filter(None, mapping.values()):
        if column != "ignore" and read_header(column) is None:
            raise RefusedError(NO_COLUMN(column=column))
    with database.writing() as connection:
        if not (new := altered(connection, mapping)):
            return "The mappings are as they were."
        what = ", ".join(f"{header} → {to or 'forgotten'}" for header, to in new.items())
        number = log.open_change(connection, "map", author, file_name=what[:200])
        mappings.remember(connection, new, number)
    return f"{what} (change {number}). Store a file again to have its values read anew."


def misread_values(
    connection: Connection,
    upload: Upload,
    table: Table,
    mapping: Mapping[str, str],
    read_with: Callable[[Mapping[str, str]], Table],
) -> list[LogEntry]:
    """Return what the file gave under the mappings it was last read with, and no longer does."""
    last = mappings.last_import(connection, upload.name, upload.content or b"")
    earlier = [
        mappings.remembered(connection),
        *([mappings.remembered(connection, last)] if last else []),
    ]
    headers = {key_of(column.header) for column in table.columns}
    misread: list[LogEntry] = []
    seen = [{key_of(h): to for h, to in mapping.items() if key_of(h) in headers}]
    for old in earlier:
        if (own := {key_of(h): to for h, to in old.items() if key_of(h) in headers}) not in seen:
            seen.append(own)
            with suppress(RefusedError):
                misread += _no_longer_given(connection, read_with(old), table)
    return misread


def _no_longer_given(connection: Connection, old: Table, new: Table) -> list[LogEntry]:
    change, lost = next_change(connection, "import"), []
    for group, kind in GROUPS.items():
        now = defaultdict(list)
        for entry in entries_of(kind, new.groups[group], change):
            now[entry.owner].append(entry.facts)
        for entry in entries_of(kind, old.groups[group], change):
            conditions = {n: entry.facts[n] for n in kind.conditions if n in entry.facts}
            alike = [facts for facts in now[entry.owner] if says_all_of(facts, conditions)]
            gone = {
                name: fact
                for name, fact in entry.facts.items()
                if name not in conditions and not any(says_all_of(f, {name: fact}) for f in alike)
            }
            lost += [replace(entry, facts=conditions | gone)] if gone else []
    return lost
