"""A material's activation energies, and its burning at a rate or temperature of one's choice."""

from fastapi import APIRouter, Response

from app.notices import Notices, notices_in
from app.services.predicting.kinetics import (
    Kinetics,
    checked_temperature,
    kinetics_of,
    rows_at_rate,
)
from app.store.prediction_queries import Row
from app.web.charts.kinetics import METHOD_NAMES, energy_chart, rate_charts
from app.web.page_request import Anyone

router = APIRouter()


@router.get("/kinetics")
def kinetics(visit: Anyone, name: str) -> Response:
    """Show a material's activation energies and its curves at each rate."""
    predictor = visit.site.predictor().about([name])
    predictor.feeds([name])
    found, predicted, held_c = [], [], None
    with visit.refusals():
        found = kinetics_of(predictor, name)
        if (rate := visit.number("heating_rate_c_min")) is not None:
            predicted = rows_at_rate(predictor, name, rate)
        held_c = checked_temperature(visit.number("temperature_c"))
    by_gas = [_section(each, predicted, held_c) for each in found]
    return visit.page("kinetics", material=name, by_gas=by_gas, method_names=METHOD_NAMES)


def _section(found: Kinetics, predicted: list[Row], held_c: float | None) -> Row:
    energies = found.energy_rows()
    predicted = [row for row in predicted if (row["atmosphere"], row["gas"]) == found.gas[:2]]
    values = [row for row in predicted if row["temperature_c"] is None]
    held = [] if held_c is None else found.held_rows(held_c)
    return {
        "gas": found.gas.gas_name,
        "samples": found.samples,
        "charts": [energy_chart(found, energies), *rate_charts(found, predicted)],
        "stages": [row for row in energies if row["stage"]],
        "predicted": values,
        "held": held,
        "warnings": {
            name: [notice.worded("page") for notice in _notices(rows)]
            for name, rows in (("energies", energies), ("predicted", values), ("held", held))
        },
    }


def _notices(rows: list[Row]) -> Notices:
    return Notices.of(notices_in(row["warning"]) for row in rows)
