"""What the server keeps between requests. All of it may be lost without harm."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class ResultCache:
    """Each subject's last result, until what it was worked out from has moved on."""

    def __init__(self, most: int = 64) -> None:
        self._most = most
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, dict[Hashable, Any]]]
        self._slots = OrderedDict()

    def get(self, subject: Hashable, state: Hashable, work_out: Callable[[], T]) -> T:
        """Return the subject's result for this state, working it out if it is not kept."""
        with self._lock:
            turn, kept = self._slots.setdefault(subject, (threading.Lock(), {}))
            self._slots.move_to_end(subject)
            if len(self._slots) > self._most:
                self._slots.popitem(last=False)
        # Every open page asks at once after a change, and one of them works for all.
        with turn:
            if state not in kept:
                kept.clear()
                kept[state] = work_out()
            return kept[state]


class ExpiringStore(Generic[T]):
    """Things put aside for their owner's next request. The oldest make room."""

    def __init__(self, room: int, lasts_s: float) -> None:
        self._room, self._lasts_s = room, lasts_s
        self._lock = threading.Lock()
        self._items: dict[tuple[str, str], tuple[T, int, float]] = {}

    def put(self, owner: str, item: T, size: int = 1) -> str:
        """Keep an item, and return the ticket that fetches it."""
        ticket = secrets.token_urlsafe(12)
        with self._lock:
            self._make_room(size)
            self._items[owner, ticket] = (item, size, time.monotonic() + self._lasts_s)
        return ticket

    def look(self, owner: str, ticket: str) -> T | None:
        """Return an item that has not expired, and keep it."""
        with self._lock:
            self._make_room(0)
            found = self._items.get((owner, ticket))
        return found[0] if found else None

    def take(self, owner: str, ticket: str) -> T | None:
        """Return an item that has not expired, and forget it."""
        found = self.look(owner, ticket)
        with self._lock:
            self._items.pop((owner, ticket), None)
        return found

    def _make_room(self, wanted: int) -> None:
        used = sum(size for _, size, _ in self._items.values())
        for key, (_, size, until) in list(self._items.items()):
            if used + wanted <= self._room and until > time.monotonic():
                break
            used -= size
            del self._items[key]
