"""The database that release 0.1.0 wrote, on either engine."""

import lzma
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import JSON, MetaData

from app.store.database import Database
from app.store.engines import parse_url, sqlite_path
from tests.support.needs import ROOT


def _unpacked(name):
    return lzma.decompress((ROOT / "tests" / "data" / name).read_bytes())


def write_format_0001(url):
    """Fill an empty database, and leave it as that release would."""
    if path := sqlite_path(parse_url(url)):
        path.write_bytes(_unpacked("format_0001.db.xz"))
        return
    with TemporaryDirectory() as folder:
        write_format_0001(file := str(Path(folder, "old.db")))
        with (
            closing(Database(file, prepare=False)) as source,
            closing(Database(url, prepare=False)) as target,
            source.reading() as old,
            target.writing() as new,
        ):
            new.connection.execute(_unpacked("format_0001.postgresql.sql.xz").decode())
            new.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
            (tables := MetaData()).reflect(old)
            for table in tables.sorted_tables:
                for column in table.c:
                    if isinstance(column.type, JSON):
                        column.type.none_as_null = True
                if rows := old.execute(table.select()).mappings().all():
                    new.execute(table.insert(), [dict(row) for row in rows])
