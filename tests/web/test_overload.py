from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from app.web import application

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
