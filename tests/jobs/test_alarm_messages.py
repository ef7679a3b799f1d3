"""Each change of an alarm reaches each receiver once."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pydantic import SecretStr

from app.services.limits.limit import Limit
from app.services.limits.standing import set_limits
from app.services.training.refit import refit_now
from app.store.database import Database
from app.store.log import Author
from jobs.alarms import send_alarms, watch_alarms
from jobs.inbox import Inbox
from tests.support.plant import COAL, WASTE, as_csv
from tests.support.receivers import SECRET, mail_server, webhook

RISING = as_csv(
    *({"sample": "<a>", "temperature_c": t, "viscosity_pa_s": t - 1397} for t in (1400, 1450))
)


@pytest.fixture
def hook():
    with webhook() as served:
        yield served


def service_looks(plant, *urls):
    """As a service does that has only just started."""
    settings = plant.settings.model_copy(update={"notify": SecretStr(" ".join(urls))})
    with closing(Database(plant.database.address)) as database:
        return [*watch_alarms(database, settings), *send_alarms(database, settings)]


def test_several_services_send_one_message_for_each_change(plant, hook):
    with mail_server() as mail, ThreadPoolExecutor() as pool:

        def all_look():
            list(pool.map(lambda _: service_looks(plant, hook.url, mail.url), range(3)))

        plant.record(RISING)
        all_look(), all_look()
        plant.do("acknowledge", 1, "--by", "Ana", "--reason", "asked the lab")
        all_look()
        plant.do("retract", "<a>", "--reason", "columns swapped")
        all_look()
    titles = [f"ashcast: 1 alarm {event}: <a>" for event in ("opened", "acknowledged", "closed")]
    assert [each["title"] for each in hook.messages] == titles
    assert [each["Subject"] for each in mail.messages] == titles
    assert 'by Ana ("asked the lab")' in mail.messages[1].get_body(["plain"]).get_content()
    assert mail.messages[0].get_body(["html"]) is None


def test_a_message_waits_for_its_receiver_and_no_secret_shows(sqlite_plant, hook, caplog):
    plant, urls = sqlite_plant, (hook.url, f"nonsense://{SECRET}")
    caplog.set_level(logging.DEBUG)
    plant.record(RISING)
    hook.is_down = True
    said = service_looks(plant, *urls) + service_looks(plant, *urls)
    shown = plant.do("alarms").err
    assert "address 1 of ASHCAST_NOTIFY (JSON)" in shown and "no valid Apprise URL" in shown
    hook.is_down = False
    said += service_looks(plant, *urls) + service_looks(plant, *urls)
    assert len(hook.messages) == 1 and "address 1" not in plant.do("alarms").err
    seen = f"{said} {shown} {caplog.text} {plant.sql('SELECT * FROM alarm_receivers')}"
    assert SECRET not in seen and "127.0.0.1" not in seen


def test_a_delivery_that_breaks_thirty_blends_makes_one_message(sqlite_plant, hook):
    plant, blends = sqlite_plant, [f"mix {number}" for number in range(30)]
    plant.record(as_csv({"sample": "coal"} | COAL, {"sample": "waste"} | WASTE))
    shares = [
        (b, c, s) for n, b in enumerate(blends) for c, s in (("coal", n + 1), ("waste", 99 - n))
    ]
    plant.record(
        "blend,component,share_pct,basis\n" + "".join(f"{b},{c},{s},ash\n" for b, c, s in shares)
    )
    for blend in blends:
        limits = [Limit.parse("ft_c<=1420"), Limit.parse("t25_c<=1550")]
        set_limits(plant.database, blend, limits, Author("plant"))
    service_looks(plant, hook.url)
    plant.run()
    service_looks(plant, hook.url)
    assert not hook.messages
    plant.record(
        as_csv({"sample": "bad", "material": "waste"} | COAL | {"Al2O3": 42, "CaO": 1, "Fe2O3": 1})
    )
    for model in ("melting", "viscosity"):
        service_looks(plant, hook.url)
        refit_now(plant.database, model, plant.settings)
    service_looks(plant, hook.url)
    (message,) = hook.messages
    assert message["title"].startswith("ashcast: 60 alarms opened: mix ")


def test_a_rejected_file_is_an_alarm_until_it_is_mended_or_acknowledged(sqlite_plant, monkeypatch):
    plant, folder = sqlite_plant, sqlite_plant.folder / "inbox"
    folder.mkdir()
    monkeypatch.setattr("jobs.inbox.QUIET_S", 0)

    def dropped(ft_c):
        (folder / "lab.csv").write_text(as_csv({"sample": "a", "ht_c": 1200, "ft_c": ft_c}))
        inbox = Inbox(folder, plant.database, plant.settings)
        inbox.look(), inbox.take()
        return plant.ask("alarms")

    (alarm,) = dropped(1100)
    assert (alarm["kind"], alarm["subject"]) == ("inbox", "lab.csv")
    plant.do("acknowledge", alarm["alarm"], "--reason", "told the lab")
    assert not plant.ask("alarms")
    assert len(dropped(1150)) == 1 and not dropped(1250)
