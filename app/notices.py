"""Warnings and errors as data: a code and arguments, which each front end puts into words.

A module declares each `Message` that it can give as a constant, and calls it with the arguments:

    NO_ANALYSIS = Message("no_analysis", '"{material}" has no ash analysis.')
    NO_ANALYSIS(material="coal")

Code asks for a notice's message or severity, and never reads its sentence.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any, ClassVar, Literal

FrontEnd = Literal["command", "page", "api"]
Spell = Callable[[Any], object]


def _as_it_is(argument: object) -> object:
    return argument


class Severity(IntEnum):
    """What a warning on a prediction means for a decision."""

    NOTE = 0
    """No cause for caution. It is shown as a note, and not as a warning."""
    CAUTION = 1
    """The interval allows for it."""
    EXTRAPOLATION = 2
    """The model has seen nothing like it. A plan also offers its best recipe without this."""
    UNRELIABLE = 3
    """The number may not describe what is being fed, so no limit on it is `within`."""


@dataclass(frozen=True, eq=False)
class Message:
    """One kind of warning or error. Its texts are templates for `str.format`."""

    code: str
    """Public: SQL and JSON give it beside the text."""
    text: str
    """For the command line and SQL, and for the front ends that have no text of their own."""
    severity: Severity = Severity.CAUTION
    page: str | None = None
    api: str | None = None

    def __call__(self, **arguments: Any) -> "Notice":
        """Return the notice with these arguments: texts, numbers, times or other notices."""
        return Notice(self, tuple(arguments.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.code, self.text) == (other.code, other.text)

    def __hash__(self) -> int:
        return hash(self.code)


@dataclass(frozen=True)
class Notice:
    """A message with its arguments."""

    message: Message
    arguments: tuple[tuple[str, Any], ...] = ()

    @property
    def code(self) -> str:
        return self.message.code

    def argument(self, name: str) -> Any:
        """Return one of the arguments."""
        return dict(self.arguments)[name]

    def worded(self, front_end: FrontEnd = "command", spell: Spell = _as_it_is) -> str:
        """Return the sentence for a front end, which may `spell` arguments in its own way."""
        own = {"command": None, "page": self.message.page, "api": self.message.api}[front_end]
        arguments = {
            name: value.worded(front_end, spell)
            if isinstance(value, Notice | Notices)
            else spell(value)
            for name, value in self.arguments
        }
        return (self.message.text if own is None else own).format(**arguments)

    def at(self, place: str) -> "Notice":
        """Return the same notice, beginning with the file, row or field that it concerns."""
        return Message(self.code, "{place}: {problem}")(place=place, problem=self)

    def __str__(self) -> str:
        return self.worded()


class Notices:
    """The distinct notices on one number, in order. NumPy holds one as a single object."""

    __slots__ = ("_hash", "_items")

    _items: tuple[Notice, ...]
    _hash: int
    _empty: ClassVar["Notices | None"] = None

    def __new__(cls, *notices: Notice) -> "Notices":
        """There is one empty instance, so that arrays can be searched for it by identity."""
        if not notices and cls._empty is not None:
            return cls._empty
        made = super().__new__(cls)
        made._items = tuple(dict.fromkeys(notices))
        made._hash = hash(made._items)
        if not notices:
            cls._empty = made
        return made

    @classmethod
    def of(cls, parts: Iterable["Notice | Notices"]) -> "Notices":
        """Return all the parts together."""
        return reduce(cls.__add__, parts, cls())

    def __add__(self, other: "Notice | Notices") -> "Notices":
        if isinstance(other, Notice):
            return Notices(*self._items, other)
        if self._items and other._items:
            return Notices(*self._items, *other._items)
        return self if self._items else other

    def __iter__(self) -> Iterator[Notice]:
        return iter(self._items)

    def __contains__(self, message: Message) -> bool:
        return any(notice.message == message for notice in self._items)

    def __bool__(self) -> bool:
        return bool(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notices) and self._items == other._items

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Notices, self._items

    def __repr__(self) -> str:
        return f"Notices({self.worded()!r})"

    def __str__(self) -> str:
        return self.worded()

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(notice.code for notice in self._items))

    def to_json(self) -> list[list[Any]]:
        """Return each notice's code, severity and sentences, which outlast its message."""
        return [
            [n.code, int(n.message.severity), n.worded(), n.worded("page")] for n in self._items
        ]

    @classmethod
    def from_json(cls, stored: Iterable[list[Any]]) -> "Notices":
        """Return the notices that `to_json` gave."""
        return cls(
            *(
                Message(code, "{text}", Severity(severity), page="{page}")(text=text, page=page)
                for code, severity, text, page in stored
            )
        )

    def at_least(self, severity: Severity) -> "Notices":
        """Return those that are this severe or more."""
        return Notices(*(each for each in self._items if each.message.severity >= severity))

    def below(self, severity: Severity) -> "Notices":
        """Return those that are less severe than this."""
        return Notices(*(each for each in self._items if each.message.severity < severity))

    def worded(self, front_end: FrontEnd = "command", spell: Spell = _as_it_is) -> str:
        """Return the sentences for a front end, as one text."""
        return " ".join(filter(None, (notice.worded(front_end, spell) for notice in self._items)))


NONE = Notices()


class WordedText(str):
    """The sentences of some notices, for a row or a result. It keeps them for other front ends."""

    notices: Notices

    @classmethod
    def of(cls, notices: Notice | Notices) -> "WordedText":
        """Return the notices as the command line and SQL word them."""
        text = cls(notices.worded())
        text.notices = NONE + notices
        return text


def as_text(value: object) -> WordedText:
    """Return a value as text that a front end can still spell in its own way."""
    return WordedText.of(Message("", "{value}")(value=value))


def notices_in(text: str | Notice | Notices | None) -> Notices:
    """Return the notices behind a text. One that was stored without any counts as one."""
    if isinstance(text, Notice | Notices):
        return NONE + text
    if isinstance(text, WordedText):
        return text.notices
    return Notices(Message("", "{sentence}")(sentence=text)) if text else NONE
