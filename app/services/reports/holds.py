"""What people hold, and what an upgrade has left to do, in words."""

from collections.abc import Iterator

from sqlalchemy import Connection

from app.notices import Message, Notice
from app.store.live_log import holds, is_outdated


def _hold(code: str, text: str) -> Message:
    return Message(code, text + " See ashcast release.", page=text, api=text)


VERSION_HELD = _hold("version_held", "Version {version} is held, and learns from no new data.")
REFIT_HELD = _hold(
    "refit_held",
    "Version {version} is held, and learns from no new data. It is version {first}, refitted by"
    " newer code to the same data, so its numbers may differ.",
)
METHOD_HELD = _hold("method_held", "{method} is held.")
HELD_METHOD_WAITS = _hold(
    "held_method_waits",
    "{method} is held, but cannot be fitted at present. Until it can, {stand_in} serves.",
)
OUTDATED = Message(
    "outdated_versions",
    "Its predictions are from before an upgrade or a new prior. The next run refits it.",
)


def hold_notices(connection: Connection, model: str) -> Iterator[tuple[str, Notice]]:
    """Yield each notice with its scope."""
    if is_outdated(connection, model):
        yield "", OUTDATED()
    for hold in holds(connection, model):
        if hold.held == "version":
            message = REFIT_HELD if hold.refit_of else VERSION_HELD
            yield hold.scope, message(version=hold.version_id, first=hold.refit_of)
        else:
            message = METHOD_HELD if hold.method == hold.held_method else HELD_METHOD_WAITS
            yield hold.scope, message(method=hold.held_method, stand_in=hold.method or "nothing")
