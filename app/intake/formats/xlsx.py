"""The old name of `workbook`, for as long as the TG reader imports it."""

from app.intake.formats.workbook import is_workbook, read_workbook

__all__ = ["is_workbook", "read_workbook"]
