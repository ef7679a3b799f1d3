"""Short names for a query, and a row, of any columns."""

from typing import Any

from sqlalchemy import Row, Select

Query = Select[*tuple[Any, ...]]
Record = Row[*tuple[Any, ...]]
