import pandas as pd

from app.store import in_force, log
from app.store.record_kinds import MELTING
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
