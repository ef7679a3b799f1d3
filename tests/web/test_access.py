import io
import re
import signal
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy.exc import DBAPIError

from app.errors import RefusedError
from app.services.admin import accounts
from app.store.schema.access import access_tokens
from app.store.triggers import create_guards, drop_guards
from app.web.application import create_app
from app.web.server import Server
from tests.support.needs import ROOT
from tests.support.witnesses import wait_until
from tests.web.visitors import PASSWORD, Page

MELTING = {"sample": "s", "ft_c": "1250"}
OPEN_TO_ALL = {"/login", "/health", "/static/{name}"}


@pytest.fixture
def lab(sqlite_plant):
    return sqlite_plant


@pytest.fixture
def guarded(lab, add_users, serve, visitor_at):
    add_users(lab)
    return visitor_at(serve(lab))


def test_other_machines_get_no_pages_without_accounts(lab):
    with pytest.raises(RefusedError, match="needs accounts"):
        Server(lab.database, lab.settings, "0.0.0.0", 0)
    proxied = lab.settings.model_copy(update={"allowed_hosts": "ash.example"})
    with pytest.raises(RefusedError, match="needs accounts"):
        Server(lab.database, proxied, "127.0.0.1", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_status_points_out_password_hashes_that_everyone_can_read(lab, add_users):
    add_users(lab)
    for mode, is_shown in ((0o644, True), (0o660, False)):
        lab.database.path.chmod(mode)
        assert any(found["subject"] == "database" for found in lab.ask("status")) == is_shown


def test_a_proxy_gets_no_pages_without_accounts(lab, serve, visitor_at):
    assert (
        visitor_at(serve(lab), headers={"X-Forwarded-For": "192.0.2.1"}).get("/").status_code == 403
    )


def test_a_port_in_use_is_refused(lab, serve):
    with pytest.raises(RefusedError, match="already in use"):
        Server(lab.database, lab.settings, "127.0.0.1", int(serve(lab).rpartition(":")[2]))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_service_stops_cleanly(lab, visitor_at, stop):
    command = [sys.executable, "-m", "jobs", "serve", "--port", "0", "--db", lab.database.address]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as service:
        try:
            url = re.search(r"http://\S+", service.stderr.readline())[0]
            assert visitor_at(url).get("/health").status_code == 200
            service.send_signal(stop)
            assert "Stopped." in service.communicate(timeout=60)[1]
        finally:
            service.kill()
    assert service.returncode == 0


def test_only_known_host_names_are_served(lab, add_users, serve, visitor_at):
    def served(web, *hosts):
        return [web.get("/health", headers={"Host": host}).status_code == 200 for host in hosts]

    local = visitor_at(serve(lab))
    assert all(served(local, "localhost:1", "127.0.0.1", "[::1]:8000"))
    assert not any(served(local, "ash.example", "localhost.example", "192.0.2.1", "[", ""))
    add_users(lab)
    proxied = visitor_at(serve(lab, allowed_hosts="Ash.example, other"))
    assert served(proxied, "ash.example", "other:443", "third.example") == [True, True, False]


def test_a_form_from_another_site_changes_nothing(lab, serve, visitor_at):
    web = visitor_at(serve(lab))
    token = {"form_token": web.open("/lab/add/melting").value("form_token")}
    for data, headers in (
        ({}, {}),
        ({"form_token": "guessed é"}, {}),
        (token, {"Origin": "http://127.0.0.1:1"}),
        (token, {"Sec-Fetch-Site": "same-site"}),
    ):
        assert web.post("/lab/add/melting", data=MELTING | data, headers=headers).status_code == 403
    as_text = {"content": '{"rows": [{"sample": "s", "ft_c": 1250}]}'}
    assert web.post("/api/measurements", **as_text).status_code in (415, 422)
    assert lab.count("changes") == 0
    assert web.post("/lab/add/melting", data=MELTING | token).status_code == 200
    assert "frame-ancestors 'none'" in web.get("/").headers["content-security-policy"]


def test_a_request_past_the_size_limit_is_refused(lab, serve, visitor_at):
    web = visitor_at(serve(lab, upload_limit_mb=0.01))
    page = web.upload(b"sample,ft_c\n" + b"s,1200\n" * 2000)
    assert (page.status, "0.01 MB" in page.text) == (413, True)
    unannounced = {
        "content": iter([b" " * 8000] * 2),
        "headers": {"Content-Type": "application/json"},
    }
    assert web.post("/api/measurements", **unannounced).status_code == 413


def test_no_address_answers_a_stranger(lab, guarded):
    token = {"form_token": guarded.open("/login").value("form_token")}
    routes = list(iter_route_contexts(create_app(lab.database, lab.settings).routes))
    assert len(routes) > 50
    for route in routes:
        if route.path not in {*OPEN_TO_ALL, "/openapi.json"}:
            path, (method, *_) = re.sub(r"{\w+}", "1", route.path), route.methods
            body = {"json": {}} if path.startswith("/api/") else {"data": token}
            answer = guarded.request(method, path, **body)
            assert answer.status_code == 401 or answer.url.path == "/login", route.path


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("lab", {"/lab/samples", "/lab/add/melting", "/lab/suspects", "/api/measurements"}),
        ("plant", {"/material?name=x", "/what-if", "/api/blends"}),
        ("analyst", {"/lab/samples", "/models/downloads/versions", "/models"}),
    ],
)
def test_each_role_may_do_its_own_work_only(guarded, role, allowed):
    token = {"form_token": guarded.log_in(role).value("form_token")}
    answers = {path: guarded.get(path) for path in ("/lab/samples", "/models/downloads/versions")}
    for path in ("/lab/add/melting", "/lab/suspects", "/material?name=x", "/what-if", "/models"):
        answers[path] = guarded.post(path, data=token)
    answers |= {path: guarded.post(path, json={}) for path in ("/api/measurements", "/api/blends")}
    assert {path for path, answer in answers.items() if answer.status_code != 403} == allowed


def test_a_login_leads_on_and_the_trail_names_the_user(plant, add_users, serve, visitor_at):
    add_users(plant)
    web = visitor_at(serve(plant))
    form = web.press("/lab/add/melting", "Log in", {"name": "lab", "password": PASSWORD})
    page = web.press(form, "Save", MELTING)
    assert plant.sql("SELECT made_by FROM changes") == [("lab",)]
    session = dict(web.cookies)
    web.press(page, "Log out")
    assert visitor_at(web.base_url, cookies=session).get("/").url.path == "/login"


def test_logging_out_works_while_the_database_is_busy(lab, guarded, visitor_at):
    page = guarded.log_in("lab")
    copied = visitor_at(guarded.base_url, cookies=dict(guarded.cookies))
    with lab.database.writing():
        assert guarded.press(page, "Log out").url.path == "/login"
        assert guarded.get("/").url.path == "/login"
    wait_until(lambda: copied.get("/").url.path == "/login", 20)


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "https://other.example"])
def test_a_login_never_leads_to_another_site(guarded, target):
    guarded.log_in("lab")
    answer = guarded.get("/login", params={"next": target}, follow_redirects=False)
    assert answer.headers["location"] == "/"


def test_guesses_at_a_password_are_limited(guarded):
    assert [guarded.log_in("lab", "wrong").status for _ in range(6)] == [401] * 5 + [429]
    assert guarded.log_in("lab").status == 429
    assert guarded.log_in("nobody").status == 401
    assert guarded.log_in("plant").status == 200


def test_behind_tls_the_session_cookie_is_secure(guarded):
    data = {
        "form_token": guarded.open("/login").value("form_token"),
        "name": "lab",
        "password": PASSWORD,
    }
    answer = guarded.post(
        "/login", data=data, headers={"X-Forwarded-Proto": "https"}, follow_redirects=False
    )
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))


def test_a_session_in_use_goes_on_and_one_that_ended_loses_nothing_typed(lab, guarded):
    def end_in(**span):
        with lab.database.writing() as connection:
            moment = datetime.now(UTC) + timedelta(**span)
            connection.execute(access_tokens.update().values(expires_at=moment))

    guarded.log_in("lab")
    end_in(hours=1)
    form = guarded.open("/lab/add/melting")
    assert lab.count("access_tokens", "expires_at > datetime('now', '+11 hours')") == 1
    end_in(seconds=-1)
    kept = guarded.press(form, "Save", MELTING)
    assert (kept.status, lab.count("changes")) == (401, 0)
    guarded.log_in("lab")
    guarded.press(kept, "2. Send it again")
    assert lab.sql("SELECT ft_c FROM melting_tests") == [(1250,)]


def test_a_new_password_ends_other_sessions(guarded, visitor_at):
    other = visitor_at(guarded.base_url)
    other.log_in("lab")
    guarded.log_in("lab")
    new = {"current": "wrong", "password": "a longer secret", "again": "a longer secret"}
    assert "current" in guarded.press("/account", "Change password", new).faults
    assert (
        "is changed"
        in guarded.press("/account", "Change password", new | {"current": PASSWORD}).text
    )
    assert other.get("/").url.path == "/login"
    assert other.log_in("lab", "a longer secret").status == 200


def test_a_token_works_until_it_is_revoked_or_its_user_disabled(lab, guarded, visitor_at):
    def status(token):
        headers = {"Authorization": f"Bearer {token}"}
        return visitor_at(guarded.base_url, headers=headers).get("/api/versions").status_code

    guarded.log_in("lab")
    own = re.search(r"ashcast_\w{64}", guarded.press("/account", "Make a token").text)[0]
    other = lab.do("users", "token", "plant", "--days", 1).out.strip()
    assert [
        status(own),
        status(other),
        status("x"),
        status(guarded.cookies["ashcast_session"]),
    ] == [200, 200, 401, 401]
    assert own not in guarded.open("/account").html + str(lab.sql("SELECT * FROM access_tokens"))
    number = lab.ask("users", "tokens")[1]["token"]
    data = {"revoke": number, "form_token": guarded.open("/account").value("form_token")}
    assert "There is no token" in Page(guarded.post("/account", data=data)).text
    guarded.press("/account", "Revoke")
    lab.do("users", "disable", "plant")
    assert [status(own), status(other)] == [401, 401]


def test_the_users_command_stores_only_a_hash(lab, monkeypatch):
    def add(name, password):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        return lab.attempt("users", "add", name, "--role", "plant", "--role", "lab")

    assert "at least 10" in add("ana", "short").err
    assert add("ana", PASSWORD).code == 0
    assert "already a user" in add("Ana", PASSWORD).err
    assert lab.sql("SELECT password_hash FROM users")[0][0].startswith("$argon2id$")
    assert accounts.password_is_right(lab.database, "ana", PASSWORD)
    lab.do("users", "roles", "ana", "--role", "analyst")
    assert [(row["name"], row["roles"]) for row in lab.ask("users", "list")] == [("ana", "analyst")]


def test_the_documented_sql_account_reads_the_views_only_and_outlives_an_upgrade(
    postgresql_database,
):
    role, database = f"plant_{uuid.uuid4().hex}", postgresql_database
    (script,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/access.md").read_text(), re.DOTALL)
    # Roles belong to the whole server, so all of this is rolled back.
    with database.engine.connect() as connection:
        run = connection.exec_driver_sql
        owner = run("SELECT current_user").scalar_one()
        run(script.replace("plant_reader", role).replace("ROLE ashcast", f'ROLE "{owner}"'))
        drop_guards(connection)
        create_guards(connection)
        run(f"GRANT {role} TO current_user; SET LOCAL ROLE {role}")
        assert run("SELECT count(*) FROM latest_predictions").scalar_one() == 0
        for statement in ("SELECT * FROM users", "SELECT * FROM files", "DELETE FROM current_sets"):
            with pytest.raises(DBAPIError, match="permission denied"), connection.begin_nested():
                run(statement)
