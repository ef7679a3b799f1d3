import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.notices import Message, Notices
from app.store import messages, parameters
from tests.support.plant import COAL, as_csv, melted_ashes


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
        "SELECT count(*), count(DISTINCT curve_id) FROM predictions WHERE quantity = 'solid_pct'"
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
