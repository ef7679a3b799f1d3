"""A limit as a row of fields: what, at which temperature, on which side, and its value."""

from app.errors import RefusedError
from app.services.limits.limit import Limit
from app.services.limits.subject import MODEL_OF
from app.vocabulary import AGE, CURVES, FEED_UNITS
from app.web.display.labels import label, unit_of
from app.web.page_request import FieldError, Visit


def quantity_choices(names: list[str]) -> dict[str, str]:
    """Return each quantity's label, with its unit."""
    return {name: ", ".join(filter(None, [label(name), unit_of(name)])) for name in names}


LIMITED = quantity_choices([*MODEL_OF, *FEED_UNITS, AGE])


def typed_limit(visit: Visit, suffix: str) -> Limit | None:
    """None if its value is blank."""
    if (bound := visit.number(f"bound{suffix}")) is None:
        return None
    subject = visit.typed(f"quantity{suffix}")
    if subject in CURVES:
        if (temperature_c := visit.number(f"at{suffix}")) is None:
            raise FieldError(f"at{suffix}", "This is a curve. Say at which temperature.")
        subject += f"@{temperature_c!r}"
    try:
        return Limit.parse(f"{subject}{visit.typed(f'relation{suffix}')}{bound!r}")
    except RefusedError as error:
        raise FieldError(f"bound{suffix}", str(error)) from None
