"""A workbook in Excel's old binary format. xlrd shows its number formats, which calamine hides."""

import io
from collections.abc import Iterator
from typing import Any

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import RawSheet
from app.intake.formats.number_formats import as_shown
from app.intake.formats.sniff import PASSWORD


def sheets_of(data: bytes) -> Iterator[RawSheet]:
    """Yield each sheet with its values."""
    book = _opened(data)
    size_limits.check_sheet_count(book.nsheets)
    for number in range(book.nsheets):
        sheet = book.sheet_by_index(number)
        width = max(map(sheet.row_len, range(sheet.nrows)), default=0)
        size_limits.check_table_size(sheet.nrows, width)
        rows = [[_value(book, cell) for cell in row] for row in sheet.get_rows()]
        rows = [row + [""] * (width - len(row)) for row in rows]
        yield RawSheet(sheet.name, rows, sheet.merged_cells)


def counts_days_from_1904(data: bytes) -> bool:
    """Return whether the workbook's serial dates start in 1904."""
    return bool(_opened(data).datemode)


def _opened(data: bytes) -> Any:
    import xlrd

    try:
        return xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # instruments' software writes a faulty index
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):  # xlrd has no class for it
            raise RefusedError(PASSWORD) from None
        raise


def _value(book: Any, cell: Any) -> Any:
    import xlrd

    if cell.ctype == xlrd.XL_CELL_NUMBER:
        number_format = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return as_shown(cell.value, (number_format and number_format.format_str) or "")
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 1e6:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return moment.time() if cell.value < 1 else moment
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[cell.value]
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
