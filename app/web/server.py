"""The pages on a socket."""

import asyncio
import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from types import FrameType

import uvicorn

from app.errors import RefusedError
from app.services.admin.accounts import has_accounts
from app.settings import Settings
from app.store.database import Database
from app.web.application import create_app

log = logging.getLogger(__name__)

_TICK_S = 1.0
_GRACE_S = 5


class Server:
    def __init__(self, database: Database, settings: Settings, host: str, port: int) -> None:
        family, address = _resolve(host, port)
        exposed = not ip_address(address[0]).is_loopback
        if exposed or settings.host_names:
            with database.reading() as connection:
                if not has_accounts(connection):
                    asked = f"--host {host}" if exposed else "ASHCAST_ALLOWED_HOSTS"
                    raise RefusedError(
                        f"{asked} opens the pages to other machines, which needs accounts."
                        " Add one with: ashcast users add NAME --role analyst"
                    )
        self._uvicorn = _Uvicorn(
            uvicorn.Config(
                create_app(database, settings, host=host, exposed=exposed),
                log_config=None,
                access_log=False,
                server_header=False,
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=_GRACE_S,
            ),
            on_signal=database.stop_waiting,
        )
        try:
            self._socket = socket.create_server(address, family=family)
        except OSError as error:
            raise RefusedError(
                f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}."
                " Choose another with --port."
            ) from error
        # asyncio sets this only on sockets of its own. Without it, an answer can wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        log.info("The pages are at %s (Ctrl-C stops them).", self.url)

    def run(self) -> None:
        """Serve until SIGTERM, Ctrl-C or `stop`."""
        # Else each full collection walks all that the libraries loaded, for a tenth of a second.
        gc.freeze()
        with self._socket:
            self._uvicorn.run(sockets=[self._socket])

    def stop(self) -> None:
        """Stop serving."""
        self._uvicorn.stop()


class _Uvicorn(uvicorn.Server):
    _wake: Callable[[], object] | None = None

    def __init__(self, config: uvicorn.Config, on_signal: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_signal = on_signal

    async def main_loop(self) -> None:
        """Uvicorn's own ten ticks a second would be most of what an idle service costs."""
        woken = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _TICK_S)
        self._wake = None

    def stop(self) -> None:
        self.should_exit = True
        if wake := self._wake:
            wake()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn's own raises the signal again afterwards, but a stop that was asked for is no
        failure."""
        self.force_exit = self.should_exit
        self._on_signal()  # So waiting writers are answered before the time for that is over.
        self.stop()


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise RefusedError(
            f'--host "{host}" names no address. Give one of this machine\'s, or 0.0.0.0 for all.'
        ) from error
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address
