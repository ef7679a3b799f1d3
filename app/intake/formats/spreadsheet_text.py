"""Users' text in a CSV file that a spreadsheet will open."""

import re

# Apostrophes before the sign are guarded too, so that removing one always restores the text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_spreadsheet_text(cell: str) -> str:
    """Undo `as_spreadsheet_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
