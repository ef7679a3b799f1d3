from app.ash.composition import Ashes
from app.vocabulary import OXIDES


def ash(**pct):
    """Return a whole analysis: what is not named was measured as 0."""
    return Ashes.of(dict.fromkeys(OXIDES, 0.0) | pct)
