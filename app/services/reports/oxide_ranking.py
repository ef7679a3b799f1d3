"""The oxides as GM(0,N) ranks them on the lab's own melting tests."""

from collections import Counter
from dataclasses import dataclass

from app.melting.features import oxides_pct
from app.melting.paper.grey import WINDOW, gm0n_weights, scale_free_weights
from app.melting.paper.methods import PAPER_OXIDES, ranked
from app.services.models.binding import WHOLE, Scene
from app.services.models.registry import binding_of
from app.vocabulary import MELTING_POINTS


@dataclass(frozen=True)
class GreyRanking:
    n_readings: int
    atmosphere: str
    raw: list[tuple[str, float]]
    """Each oxide with the paper's weight, in °C for one wt%."""
    scale_free: list[tuple[str, float]]
    """In °C for one standard deviation of the oxide."""


def grey_ranking(scene: Scene, point: str) -> GreyRanking | None:
    """Rank the oxides, in the atmosphere with the most readings. Return None with too few."""
    data, column = (
        binding_of("melting").datasets(scene)[WHOLE].usable(),
        MELTING_POINTS.index(point),
    )
    data = data[data.exact()[:, column]]
    atmosphere, count = max(Counter(data.atmosphere).items(), key=lambda n: n[1], default=("", 0))
    if count < WINDOW:
        return None
    data = data[data.atmosphere == atmosphere]
    readings, oxides = data.points_c[:, column], oxides_pct(data.ashes, PAPER_OXIDES)
    raw, scale_free = (
        [(PAPER_OXIDES[place], float(weights[place])) for place in ranked(weights)]
        for weights in (gm0n_weights(readings, oxides), scale_free_weights(readings, oxides))
    )
    return GreyRanking(count, str(atmosphere), raw, scale_free)
