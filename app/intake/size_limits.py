"""The sizes past which a file is refused."""

from app.errors import RefusedError

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_STYLES_BYTES = 20_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000
MAX_FAULTS = 100_000
MAX_NAME_CHARACTERS = 200


def check_file_size(data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise RefusedError(
            f"The file has {len(data) / 1e6:.1f} MB, and the limit is"
            f" {MAX_FILE_BYTES / 1e6:.0f} MB. Split it into smaller files."
        )


def check_table_size(rows: int, columns: int) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    check_cell_count(rows * columns)


def check_cell_count(cells: int) -> None:
    _check(cells, MAX_CELLS, "cells")


def _check(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise RefusedError(
            f"The file has more than {limit:,} {things}, which is the limit."
            " Split it into smaller files."
        )
