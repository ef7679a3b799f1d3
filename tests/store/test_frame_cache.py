import pandas as pd
from sqlalchemy import select

from app.store import in_force, log
from app.store.bulk import read_frame
from app.store.frame_cache import checks_now
from app.store.record_kinds import MELTING
from app.store.views import prediction_accuracy
from tests.support.plant import as_csv, series


def frames(database, at=None):
    with database.reading() as connection:
        at = at or log.position(connection)
        labels = in_force.labels(connection, at).reset_index(drop=True)
        return labels, in_force.trusted_readings(connection, MELTING, at)


def test_a_process_that_keeps_its_frames_finds_what_a_whole_reading_finds(plant):
    dated = as_csv({"sample": "d", "sampled_at": "2026-03-04T05:06:07+08:00", "ft_c": 1300})
    steps = [
        lambda: plant.record(series("coal", [1200, 1210])),
        lambda: plant.do("backup", "early.db"),
        lambda: plant.record(dated),
        lambda: plant.record(series("coal", [1205], 2), "--correct", "--reason", "typo"),
        lambda: plant.do("undo", 3, "--reason", "no typo"),
        lambda: (
            plant.do("restore", "early.db", "--replace"),
            [plant.record(series("peat", [1100], n)) for n in range(5)],
        ),
    ]
    for step in steps:
        step()
        with plant.database.reading() as connection:
            whole = in_force.labels(connection), in_force.trusted_readings(connection, MELTING)
        for kept, read in zip(frames(plant.database), whole, strict=True):
            pd.testing.assert_frame_equal(kept, read.reset_index(drop=True))
    assert frames(plant.database, 1)[1]["ft_c"].tolist() == [1200, 1210]


def test_kept_checks_follow_new_readings_corrections_renames_and_undos(sqlite_plant):
    plant = sqlite_plant
    query = select(*prediction_accuracy.c["check_id", "material", "measured"])
    plant.record(series("coal", [1200, 1210, 1205, 1215]))
    plant.run()
    steps = [
        lambda: plant.record(series("coal", [1220], 5)),
        lambda: plant.record(series("coal", [1230], 6)),
        lambda: plant.record(series("coal", [1225], 6), "--correct", "--reason", "typo"),
        lambda: plant.do("undo", 2, "--reason", "spilt"),
        lambda: plant.do("redo", 2, "--reason", "not spilt"),
        lambda: plant.do("rename", "material", "coal", "lignite", "--reason", "misnamed"),
    ]
    seen = []
    for step in steps:
        step()
        with plant.database.reading() as connection:
            kept, read = checks_now(connection, query), read_frame(connection, query)
        assert sorted(kept.to_numpy().tolist()) == sorted(read.to_numpy().tolist())
        seen.append(set(kept["measured"]))
    assert seen == [{1220}, {1220, 1230}, {1220, 1225}, {1225}, {1220, 1225}, {1220, 1225}]
