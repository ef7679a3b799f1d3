"""The addresses in ASHCAST_NOTIFY. They hold secrets, so none leaves this module."""

import hashlib
import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from app.settings import Settings

if TYPE_CHECKING:
    from apprise import Apprise

LONGEST_SENDING_S = 30


@dataclass(frozen=True)
class Receiver:
    number: int
    _address: str = field(repr=False)

    @cached_property
    def digest(self) -> str:
        """A slow hash, since the address may hold a short password."""
        return hashlib.scrypt(self._address.encode(), salt=b"ashcast", n=2**14, r=8, p=1).hex()

    @cached_property
    def _service(self) -> "Apprise":
        from apprise import Apprise, AppriseAsset

        asset = AppriseAsset(app_id="ashcast", app_desc="ashcast", app_url="", async_mode=False)
        service = Apprise(asset=asset)
        service.add([self._address])
        return service

    @property
    def title(self) -> str:
        """How pages and logs name it."""
        kind = self._service[0].service_name if self._service else "no valid Apprise URL"
        return f"address {self.number} of ASHCAST_NOTIFY ({kind})"

    def send(self, title: str, body: str, tone: str) -> bool:
        """Return whether the receiver took the message."""
        return bool(self._service.notify(body, title, tone, "text", timeout=LONGEST_SENDING_S))


def receivers_of(settings: Settings) -> list[Receiver]:
    """Return the receivers, each once."""
    if not settings.notify:
        return []
    from apprise.utils.parse import parse_urls

    # Their warnings quote hosts, recipients and the tokens in a webhook's path.
    logging.getLogger("urllib3").setLevel(logging.CRITICAL + 1)
    logging.getLogger("apprise").disabled = True
    addresses = dict.fromkeys(parse_urls(settings.notify.get_secret_value()))
    return [Receiver(number, address) for number, address in enumerate(addresses, 1)]
