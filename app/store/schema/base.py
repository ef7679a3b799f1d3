"""Column shapes that many tables share."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import CheckConstraint, Column, Double, ForeignKey, Integer, MetaData, Table, Text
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
    items = [i for part in parts for i in ([part] if isinstance(part, SchemaItem) else part)]
    return Table(name, metadata, *items, info={"append_only": append_only}, **options)


def identity() -> Column[int]:
    """Writers take turns, so each numbers its own rows and no sequence can fall behind."""
    return Column("id", Integer, primary_key=True, autoincrement=False)


def required(name: str, type_: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, type_, nullable=False, **options)


def refers(name: str, target: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{target}.id"), nullable=nullable, **options)


def number(name: str, low: float, high: float, *, nullable: bool = True) -> list[SchemaItem]:
    """Define a bounded number column.

    The upper bound also keeps out NaN, which PostgreSQL holds to be above every number.
    """
    return [
        Column(name, Double, nullable=nullable),
        CheckConstraint(f"{name} BETWEEN {low:g} AND {high:g}", name=name),
    ]


def one_of(name: str, words: Sequence[str], *, nullable: bool = False) -> list[SchemaItem]:
    # Comparisons, not IN: SQLite builds an index of an IN list again for each row inserted.
    allowed = " OR ".join(f"{name} = '{word}'" for word in words)
    return [Column(name, Text, nullable=nullable), CheckConstraint(allowed, name=name)]
