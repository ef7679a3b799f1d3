"""A titled table, as `ashcast reproduce` prints it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    title: str
    rows: list[dict[str, str | float | None]]
    note: str = ""
