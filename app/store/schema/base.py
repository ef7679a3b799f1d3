"""Column shapes that many tables share."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

Parts = SchemaItem | Sequence[SchemaItem]


def table(name: str, *parts: Parts, append_only: bool = True, **options: Any) -> Table:
    """Define a table. Triggers refuse updates and deletes in one that is append-only."""
    items = [i for part in parts for i in ([part] if isinstance(part, SchemaItem) else part)]
    return Table(name, metadata, *items, info={"append_only": append_only}, **options)


def identity() -> Column[int]:
    """Define the id. Writers take turns and number their own rows, so no sequence falls behind."""
    return Column("id", Integer, primary_key=True, autoincrement=False)


def required(name: str, type_: Any = Text, **options: Any) -> Column[Any]:
    """Define a column that is never empty."""
    return Column(name, type_, nullable=False, **options)


def refers(name: str, target: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    """Define a column that holds the id of a row of the target."""
    return Column(name, Integer, ForeignKey(f"{target}.id"), nullable=nullable, **options)


def index_among(
    name: str | None, column: Column[Any] | str, rows: str, *, unique: bool = False
) -> Index:
    """Define an index of the rows that meet an SQL condition.

    Its migration gives the condition to PostgreSQL too. To do so here would import that dialect.
    """
    return Index(name, column, unique=unique, sqlite_where=text(rows))


def unique_among(name: str, column: str, rows: str) -> Index:
    """Define an index that keeps a column unique among the rows that meet an SQL condition."""
    return index_among(name, column, rows, unique=True)


def number(name: str, low: float, high: float, *, nullable: bool = True) -> list[SchemaItem]:
    """Define a bounded number column.

    The upper bound also keeps out NaN, which PostgreSQL holds to be above every number.
    """
    return [
        Column(name, Double, nullable=nullable),
        CheckConstraint(f"{name} BETWEEN {low:g} AND {high:g}", name=name),
    ]


def one_of(name: str, words: Sequence[str], *, nullable: bool = False) -> list[SchemaItem]:
    """Define a text column that holds one of these words."""
    # Comparisons, not IN: SQLite builds an index of an IN list again for each row inserted.
    allowed = " OR ".join(f"{name} = '{word}'" for word in words)
    return [Column(name, Text, nullable=nullable), CheckConstraint(allowed, name=name)]
