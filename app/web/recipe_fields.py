"""The fields that the pages for trying, planning and saving a recipe share."""

from app.digests import sha256_of
from app.errors import NotFoundError
from app.services.limits.limit import Limit
from app.services.limits.subject import MODEL_OF
from app.services.planning.liquidus_map import liquidus_map
from app.services.planning.request import (
    MOST_MATERIALS,
)
from app.services.reports.dashboard import Card
from app.vocabulary import FEED_UNITS
from app.web.charts.blends import liquidus_chart
from app.web.charts.figure import Chart
from app.web.display.labels import figure
from app.web.limit_fields import typed_limit
from app.web.page_request import FieldError, Visit
from app.web.rendering import url

MOST_TYPED_LIMITS = 16
PLANNED = [*(name for name, model in MODEL_OF.items() if model != "trend"), *FEED_UNITS]


def saving_fields(visit: Visit, shares: dict[str, float], card: Card | None) -> dict[str, object]:
    """Return the hidden fields that carry a recipe, its limits and the numbers shown."""
    if card is None:
        return {}
    recipe = numbered("material", list(shares)) | numbered("share", list(shares.values()))
    return (
        {"basis": typed_basis(visit), "shown": fingerprint(card)}
        | recipe
        | limit_fields(typed_limits(visit))
    )


def fingerprint(card: Card) -> str:
    """Return a digest of the numbers that a card shows."""
    shown = [
        (
            row["quantity"],
            row["stale"],
            *(figure(row[n], row["unit"]) for n in ("value", "low", "high")),
        )
        for row in card.rows
        if row["temperature_c"] is None and row["quantity"] in MODEL_OF and row["value"] is not None
    ]
    return sha256_of(shown)[:16]


def typed_limits(visit: Visit) -> list[Limit]:
    """Return the limits of the form."""
    typed = (typed_limit(visit, f".{number}") for number in range(MOST_TYPED_LIMITS))
    return list(dict.fromkeys(filter(None, typed)))


def limit_fields(limits: list[Limit]) -> dict[str, object]:
    """Return the fields that hold these limits."""
    return (
        numbered("quantity", [limit.quantity for limit in limits])
        | numbered("at", [limit.temperature_c for limit in limits])
        | numbered("relation", [limit.relation for limit in limits])
        | numbered("bound", [f"{limit.bound:.12g}" for limit in limits])
    )


def start_from(visit: Visit, blend: str) -> None:
    """Fill an empty form with a blend's recipe and limits: the one named, or the first."""
    if "basis" in visit.form:
        return
    with visit.database.reading() as connection:
        board = visit.site.board(connection)
    blend = blend or next((name for name in board.materials if name in board.lab.blends), "")
    if not blend:
        return
    if (recipe := board.lab.recipe(blend)) is None:
        raise NotFoundError(f'There is no blend "{blend}".')
    limits: list[Limit] = [
        verdict.limit
        for verdict in board.verdicts.get(blend, ())
        if verdict.limit.quantity in PLANNED
    ]
    visit.fill(
        {"basis": recipe.basis}
        | numbered("material", list(recipe.components))
        | numbered("share", [round(100 * share, 2) for share in recipe.shares.tolist()])
        | limit_fields(limits)
    )


def numbered(name: str, values: list) -> dict[str, object]:
    """Return the fields name.0, name.1 and so on."""
    return {f"{name}.{number}": value for number, value in enumerate(values)}


def trial_address(visit: Visit, shares: dict) -> str:
    """Return the address at which these shares are tried."""
    fields = numbered("material", list(shares)) | numbered("share", list(shares.values()))
    fields |= limit_fields(typed_limits(visit))
    if rate := visit.typed("heating_rate_c_min"):
        fields["heating_rate_c_min"] = rate
    return url("/what-if", basis=typed_basis(visit), **fields)


def n_rows(visit: Visit, name: str, most: int, fewest: int) -> int:
    """Return how many rows to show, with a spare one."""
    used = [number for number in range(most) if visit.typed(f"{name}.{number}")]
    return min(most, max(fewest, max(used, default=0) + 2))


def typed_basis(visit: Visit) -> str:
    """Return the basis of the shares."""
    return visit.typed("basis", "fuel")


def typed_materials(visit: Visit) -> dict[int, str]:
    """Return the materials named, by their rows."""
    named: dict[int, str] = {}
    for number in range(MOST_MATERIALS):
        if (name := visit.name(f"material.{number}")) in named.values():
            raise FieldError(f"material.{number}", "This material is already in the list.")
        if name:
            named[number] = name
    return named


def typed_shares(visit: Visit) -> dict[str, float]:
    """Return the share of each material, in per cent."""
    return {name: visit.number(f"share.{n}") or 0 for n, name in typed_materials(visit).items()}


def liquidus_charts(visit: Visit, shares: dict[str, float]) -> list[Chart]:
    """Return the liquidus map, if there are three materials."""
    if len(shares) != 3:
        return []
    materials, basis = tuple(shares), typed_basis(visit)
    found = visit.site.until_next_model(
        ("liquidus", materials, basis),
        lambda: liquidus_map(visit.site.predictor(), materials, basis),
    )
    return [liquidus_chart(found, shares)] if len(found.liquidus_c) else []
