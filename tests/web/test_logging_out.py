from app.services.admin import accounts
from tests.web.visitors import PASSWORD


def test_a_browser_keeps_no_page_and_no_new_token(sqlite_plant, serve, visitor_at, add_users):
    add_users(sqlite_plant)
    web = visitor_at(serve(sqlite_plant))
    web.log_in("lab")
    for answer in (web.get("/"), web.submit("/account", "Make a token")):
        assert answer.headers["cache-control"] == "no-store"


def test_a_password_change_can_end_the_users_tokens(sqlite_plant, serve, visitor_at, add_users):
    add_users(sqlite_plant)
    database, web = sqlite_plant.database, visitor_at(serve(sqlite_plant))
    own, other = (accounts.create_token(database, name, "") for name in ("lab", "plant"))
    web.log_in("lab")
    typed = dict.fromkeys(("current", "password", "again"), PASSWORD)
    web.press("/account", "Change password", typed)
    assert accounts.user_of_token(database, own)
    web.press("/account", "Change password", typed | {"tokens": "revoke"})
    assert not accounts.user_of_token(database, own) and accounts.user_of_token(database, other)
