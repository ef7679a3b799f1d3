import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event, select

from app.notices import Message, Notices, notices_in
from app.services.reports.status import status
from app.store import messages, parameters
from app.store.forecast import Forecast, Point, Quantity
from app.store.prediction_queries import served_by_material
from app.store.publishing import publications, publish
from app.store.schema.measurements import materials
from app.store.sql import add
from app.vocabulary import STATUSES
from tests.support.plant import COAL, as_csv, melted_ashes, series

_NOTICES = [Message(code, "{n}.")(n=f"{code} {n}") for code in "abc" for n in (1, 2)]
_WARNINGS = st.lists(st.sampled_from(_NOTICES), max_size=3).map(lambda own: Notices(*own))
_POWERS = st.sampled_from([-11, -4, -2, 0, 12])
_NUMBERS = st.builds(lambda n, power: float(f"{n}e{power}"), st.integers(-99999, 99999), _POWERS)


@st.composite
def quantities(draw, name):
    along = draw(st.just([None]) | st.lists(st.integers(1, 9), min_size=1, unique=True).map(sorted))
    shared, points = draw(_WARNINGS), []
    for at in along:
        low, value, high = sorted(draw(st.tuples(_NUMBERS, _NUMBERS, _NUMBERS)))
        warning = shared + draw(_WARNINGS)
        numbers = [None] * 3 if warning and draw(st.booleans()) else [value, low, high]
        points.append(Point(at, *numbers, warning, draw(st.sampled_from([None, *STATUSES]))))
    unit = draw(st.sampled_from(["°C", "Pa·s", "%"]))
    return Quantity(name, unit, points, draw(st.sampled_from(["", "A note."])))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.tuples(quantities("ft_c"), quantities("viscosity_pa_s")))
def test_the_views_give_back_every_number_and_warning_that_was_published(database, published):
    with database.writing() as connection:
        if not connection.scalar(select(materials.c.id)):
            add(connection, materials, name="coal")
        offered = publications([Forecast("coal", list(published))], ["coal"], live=True)
        publish(connection, "melting", offered, 0)
        rows = served_by_material(connection, ["coal"])["coal"]
    columns = ("quantity", "unit", "note", *Point._fields[:4], "limit_status", "warning_codes")
    found = {tuple(map(row.get, columns)): notices_in(row["warning"]).to_json() for row in rows}
    codes = {p: " ".join(p.warning.codes) or None for q in published for p in q.points}
    expected = {
        (q.name, q.unit, q.note or None, *p[:4], p.limit_status, codes[p]): p.warning.to_json()
        for q in published
        for p in q.points
    }
    assert found == expected and len(rows) == len(expected)


def test_a_refit_that_adds_a_row_stores_little_and_reads_back_exactly(database):
    rows = np.random.default_rng(0).normal(size=(1040, 5))
    sets, ids = [{"rows": rows[:n], "name": np.array("x")} for n in range(1000, 1040)], [None]
    with database.writing() as connection:
        for arrays in sets:
            ids.append(parameters.keep(connection, parameters.pack(arrays)[0], lambda: ids[-1]))
        for arrays, number in zip(sets, ids[1:], strict=True):
            np.testing.assert_equal(parameters.load(connection, number), arrays)
        size = connection.exec_driver_sql("SELECT sum(length(npz)) FROM parameter_sets").scalar()
    assert size < 4 * rows.nbytes


@given(st.lists(st.tuples(st.text(max_size=9), st.none() | st.text(max_size=9)), min_size=1))
def test_stored_notices_keep_their_codes_and_wordings(wordings):
    notices = Notices(
        *(
            Message(f"c{n}", "{a}", page=None if page is None else "{b}")(a=text, b=page)
            for n, (text, page) in enumerate(wordings)
        )
    )
    row = messages._row(notices)
    for text in (row["text"], f"Stale. {row['text']}"):
        assert messages.stored_notices(text, row["notices"]).to_json() == notices.to_json()


def test_a_curve_that_a_refit_leaves_alone_is_stored_once(sqlite_plant):
    plant = sqlite_plant
    for day in ("2026-01-01", "2026-01-02"):
        plant.record(as_csv({"sample": day, "material": "coal"} | COAL))
        plant.run()
    stored = plant.sql(
        "SELECT count(*), count(DISTINCT curve_id) FROM predictions"
        " JOIN prediction_labels l ON l.id = label_id WHERE quantity = 'solid_pct'"
    )
    assert stored == [(2, 1)]
    solids = "SELECT temperature_c, value FROM prediction_history WHERE quantity = 'solid_pct'"
    first, second = (plant.sql(f"{solids} AND sample = '2026-01-0{n}'") for n in (1, 2))
    assert first == second and len(first) > 5


def test_the_papers_method_skips_slight_growth_but_not_a_retraction(sqlite_plant):
    plant = sqlite_plant

    def sizes_fitted():
        plant.run()
        query = "SELECT n_samples FROM model_history WHERE method = 'network_8'"
        return [n for (n,) in plant.sql(f"{query} ORDER BY model_version")]

    plant.record(melted_ashes(110))
    assert sizes_fitted() == [110]
    plant.record(melted_ashes(1, seed=1))
    assert sizes_fitted() == [110]
    assert plant.count("prediction_history", "material = 's1-0' AND method = 'network_8'") == 4
    plant.do("retract", "s0-5", "--reason", "spilt")
    assert sizes_fitted() == [110, 110]


def test_what_is_served_now_is_found_without_a_scan_of_the_history(sqlite_plant):
    sqlite_plant.record(series("slag", [1200, 1210, 1220, 1230]))
    sqlite_plant.run()
    asked = [(f"SELECT * FROM {view}", ()) for view in ("latest_predictions", "latest_verdicts")]
    with sqlite_plant.database.reading() as connection:
        event.listen(connection, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
        status(connection)
        plans = [
            connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {q}", v).all() for q, v in asked[:]
        ]
    scanned = {step[3].split()[1] for plan in plans for step in plan if step[3].startswith("SCAN")}
    assert "n" in scanned
    assert scanned.isdisjoint({"predictions", "p", "prediction_sets", "s"})
