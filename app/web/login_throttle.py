"""A limit on guesses at passwords."""

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

WINDOW_MIN = 15
# The tight limit is for one name from one address, so that a stranger's few guesses do not
# shut out the account's owner.
_OF_PAIR, _OF_ADDRESS, _OF_NAME = (RateLimitItemPerMinute(n, WINDOW_MIN) for n in (5, 50, 100))


class LoginAttempts:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def allow(self, name: str, address: str) -> bool:
        """Counts the attempt before its password is checked, so parallel guesses gain nothing."""
        return (
            self._limiter.test(_OF_ADDRESS, address)
            and self._limiter.test(_OF_NAME, name)
            and self._limiter.hit(_OF_PAIR, address, name)
        )

    def failed(self, name: str, address: str) -> None:
        """Count a failed login."""
        self._limiter.hit(_OF_ADDRESS, address)
        self._limiter.hit(_OF_NAME, name)

    def succeeded(self, name: str, address: str) -> None:
        """Forget the failures of this name from this address."""
        self._limiter.clear(_OF_PAIR, address, name)
