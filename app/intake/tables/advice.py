"""How a user settles a doubt, in the words of each front end. Messages take these as arguments."""

from app.errors import RefusedError
from app.notices import Message, Notice

MAP = Message("map", 'pass --map "{header}={column}"', page='read "{header}" as "{column}"')
GIVE = Message("give", "pass --{option}", page='fill in "{field}"')
DECIMAL_MARK = Message(
    "decimal_mark",
    'Say which mark is the decimal one, with --decimal "." or --decimal ",".',
    page='Say which mark is the decimal one, under "Decimal mark".',
    api="Send it as a JSON number.",
)
DATE_ORDER = Message(
    "date_order",
    "Pass --date-order dmy or --date-order mdy",
    page='Choose the "Order of dates"',
    api="Write it like 2026-03-14",
)
BAD_OPTION = Message("bad_option", "--{option}: {problem}", page='"{field}": {problem}')


def give(option: str) -> Notice:
    """Return the advice to state the sample, the material or the like for the whole file."""
    return GIVE(option=option, field=option.capitalize())


def bad_option(option: str, problem: object) -> RefusedError:
    """Return the error for an option whose value cannot be read."""
    return RefusedError(BAD_OPTION(option=option, field=option.capitalize(), problem=str(problem)))


class UnclearHeadersError(RefusedError):
    """Headers that are unknown, mistyped or without a unit. A mapping lets the import go on."""

    def __init__(self, *faults: str | Notice, suggestions: dict[str, str] | None = None) -> None:
        super().__init__(*faults)
        self.suggestions = suggestions or {}
        """From each header to the column that it probably is, as `TableOptions.mapping` takes it;
        to "" where nothing suggests itself."""

    @property
    def headers(self) -> list[str]:
        return list(self.suggestions)
