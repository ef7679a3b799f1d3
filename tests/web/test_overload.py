import signal
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from app.store.engines import LOCK_WAIT_S
from app.store.errors import BusyError
from app.web import application
from app.web.server import Server

ROW = {"sample": "a", "ft_c": 1200}


def test_waiting_writers_are_told_to_try_again_and_readers_go_on(
    plant, serve, visitor_at, monkeypatch
):
    monkeypatch.setattr(application, "_WRITER_WAIT_S", 60)
    web = visitor_at(serve(plant))
    with ThreadPoolExecutor(45) as pool, plant.database.writing():
        posts = [
            pool.submit(web.post, "/api/measurements", json={"rows": [ROW]}) for _ in range(45)
        ]
        assert next(as_completed(posts)).result().status_code == 503
        assert [web.get(path).status_code for path in ("/", "/health")] == [200, 200]
        assert not all(post.done() for post in posts)
        plant.database.stop_waiting()
        answers = [post.result() for post in posts]
    assert {(a.json()["errors"][0]["code"], a.headers["retry-after"]) for a in answers} == {
        ("busy", "5")
    }
    assert web.post("/api/measurements", json={"rows": [ROW]}).status_code == 200


def test_a_signal_to_stop_ends_the_writers_wait(sqlite_plant):
    server = Server(sqlite_plant.database, sqlite_plant.settings, "127.0.0.1", 0)
    server._uvicorn.handle_exit(signal.SIGTERM, None)
    server.run()
    started = time.monotonic()
    with sqlite_plant.database.writing(), pytest.raises(BusyError), sqlite_plant.database.writing():
        pass
    assert time.monotonic() - started < LOCK_WAIT_S / 2


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"rows": [1] * 400_000}, 413),
        ({"rows": [1] * 20_001}, 422),
        ({"rows": [1] * 5000}, 422),
        ({"rows": [ROW]} | {f"k{n}": 1 for n in range(5000)}, 422),
        ({"rows": [ROW | {"ft_c": -1}] * 500}, 422),
    ],
)
def test_a_huge_faulty_request_gets_a_short_answer(sqlite_plant, serve, visitor_at, body, status):
    answer = visitor_at(serve(sqlite_plant)).post("/api/measurements", json=body)
    assert answer.status_code == status and len(answer.content) < 30_000
