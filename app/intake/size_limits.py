"""The sizes past which a file is refused."""

from app.errors import RefusedError

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_MARKUP_BYTES = 20_000_000
MAX_SHEETS = 1_000
MAX_PAGES = 200
MAX_ROWS = 500_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000
MAX_FAULTS = 100_000
MAX_NAME_CHARACTERS = 200
MAX_READING_MB = 1_500
MAX_READING_S = 90


def check_file_size(data: bytes) -> None:
    """Refuse a file past the limit. Its true size is not known, as it is read no further."""
    _check(len(data) / 1e6, MAX_FILE_BYTES // 10**6, "MB")


def check_unpacked_size(size_bytes: int) -> None:
    """Refuse a workbook that unpacks to too much."""
    _check(size_bytes / 1e6, MAX_UNPACKED_BYTES // 10**6, "MB once unpacked")


def check_markup_size(size_bytes: int) -> None:
    """Refuse a part of a workbook that has too much beside its cells."""
    things = "MB of formats, names and other things that are no cells"
    _check(size_bytes / 1e6, MAX_MARKUP_BYTES // 10**6, things, "Save its tables as CSV.")


def check_sheet_count(sheets: int) -> None:
    """Refuse a file with too many sheets or tables."""
    _check(sheets, MAX_SHEETS, "sheets or tables")


def check_page_count(pages: int) -> None:
    """Refuse a PDF with too many pages."""
    _check(pages, MAX_PAGES, "pages")


def check_table_size(rows: int, columns: int) -> None:
    """Refuse a sheet with too many rows, columns or cells."""
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    check_cell_count(rows * columns)


def check_cell_count(cells: int) -> None:
    """Refuse a file with too many cells."""
    _check(cells, MAX_CELLS, "cells")


def _check(
    count: float, limit: int, things: str, advice: str = "Split it into smaller files."
) -> None:
    if count > limit:
        raise RefusedError(
            f"The file has more than {limit:,} {things}, which is the limit. {advice}"
        )
