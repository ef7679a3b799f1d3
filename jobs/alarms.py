"""Keep the alarms up to date, and send their messages."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from app.services.alarms.receivers import Receiver, receivers_of
from app.services.alarms.sending import send_news
from app.services.alarms.updating import update_alarms
from app.settings import Settings
from app.store.database import Database
from app.store.watermarks import marks

log = logging.getLogger(__name__)

# Time alone makes predictions stale, and jobs stuck.
_LOOK_AGAIN_S = 15
_FIRST_RETRY_S, _LONGEST_RETRY_S = 2.0, 60.0


@dataclass
class _Memory:
    """What spares a service work between one look and the next. Losing it loses nothing."""

    looked_at: object = None
    receivers: list[Receiver] | None = None
    retries: dict[Receiver, tuple[float, float]] = field(default_factory=dict)
    """When each failing receiver is tried next, and after what pause."""


_memories: WeakKeyDictionary[Database, _Memory] = WeakKeyDictionary()


def watch_alarms(database: Database, settings: Settings) -> list[str]:
    """Update the alarms if anything is new, and return a line for each change."""
    memory = _memories.setdefault(database, _Memory())
    with database.reading() as connection:
        state = marks(connection), time.monotonic() // _LOOK_AGAIN_S
    lines = update_alarms(database) if state != memory.looked_at else []
    memory.looked_at = state
    return lines


def send_alarms(database: Database, settings: Settings) -> Iterator[str]:
    """Send each receiver its news, side by side, and pause before trying a failed one again."""
    memory = _memories.setdefault(database, _Memory())
    if memory.receivers is None:
        memory.receivers = receivers_of(settings)
    due = [r for r in memory.receivers if memory.retries.get(r, (0, 0))[0] <= time.monotonic()]
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(partial(send_news, database), due))
    for receiver, sent in zip(due, outcomes, strict=True):
        pause_s = memory.retries.pop(receiver, (0, 0))[1]
        if sent:
            yield f"sent to {receiver.title}"
        elif sent is False:
            longer_s = min(2 * pause_s or _FIRST_RETRY_S, _LONGEST_RETRY_S)
            memory.retries[receiver] = time.monotonic() + longer_s, longer_s
            if not pause_s:
                yield f"could not be sent to {receiver.title}, and will be tried again"
