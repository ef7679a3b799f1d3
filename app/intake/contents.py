"""All that one file holds: a lab's tables, TG runs and the plots on a PDF's pages."""

from dataclasses import dataclass, field
from pathlib import PurePath

from app.errors import RefusedError, faults_at
from app.intake import size_limits
from app.intake.formats.sniff import is_pdf, refuse_foreign
from app.intake.formats.unsure_names import unsure_name
from app.intake.formats.workbook import is_workbook, read_workbook
from app.intake.records import Table, TgRun
from app.intake.tables.layout.find import holds_table
from app.intake.tables.options import TableOptions
from app.intake.tables.read import NoTableError, read_table
from app.intake.tg.archive import read_archive
from app.intake.tg.own_format import is_run_file, read_run_file
from app.intake.tg.read import (
    ExportedRun,
    TgOptions,
    is_tg_export,
    is_tg_sheet,
    read_tg_runs,
    read_tg_sheets,
)
from app.intake.worker import within_caps


@dataclass(frozen=True)
class Contents:
    table: Table | None = None
    runs: list[ExportedRun] = field(default_factory=list)
    exported: list[tuple[str, TgRun]] = field(default_factory=list)
    """Runs in ashcast's own format, with their samples."""
    plots: dict[str, bytes] = field(default_factory=dict)
    """PNG pictures, by a name for each."""


def read_contents(name: str, data: bytes, table: TableOptions, tg: TgOptions) -> Contents:
    """Read a file that is no picture."""
    return within_caps(name, [data, *(tg.blank or ())[1:]], _read, name, data, table, tg)


def _read(name: str, data: bytes, table: TableOptions, tg: TgOptions) -> Contents:
    if exported := [read_run_file(name, data)] if is_run_file(data) else read_archive(name, data):
        return Contents(exported=exported)
    if is_pdf(data):
        return _read_pdf(name, data, table)
    if not is_workbook(data):
        if is_tg_export(name, data, table.encoding):
            return Contents(runs=_read_runs(name, data, table, tg))
        return Contents(read_table(name, data, table))
    with faults_at(name):
        refuse_foreign(data, name)
        sheets = read_workbook(data)
    others = {title: rows for title, rows in sheets.items() if not is_tg_sheet(rows)}
    if len(others) == len(sheets):
        return Contents(read_table(name, data, table, sheets))
    tables = {title: rows for title, rows in others.items() if holds_table(rows, table)}
    runs = read_tg_sheets(name, {t: rows for t, rows in sheets.items() if t not in tables}, tg)
    return Contents(read_table(name, data, table, tables) if tables else None, runs)


def _read_runs(name: str, data: bytes, table: TableOptions, tg: TgOptions) -> list[ExportedRun]:
    """Runs that stand side by side take their samples' names from the file's text."""
    runs = read_tg_runs(name, data, tg)
    new = [run.name for run in runs if not (run.name.isascii() or run.name in table.stored_names)]
    if new and not tg.encoding and (doubt := unsure_name(data, new, (), ())):
        raise RefusedError(doubt.at(name))
    return runs


def _read_pdf(name: str, data: bytes, options: TableOptions) -> Contents:
    from app.digitizer.page.pdf import plot_pictures

    with faults_at(name):
        figures = plot_pictures(data, size_limits.check_page_count)
    stem = PurePath(name).stem
    plots = {f"{stem} page {page} plot {n}.png": png for n, (page, png) in enumerate(figures, 1)}
    try:
        return Contents(read_table(name, data, options), plots=plots)
    except NoTableError:
        if plots:
            return Contents(plots=plots)
        raise
