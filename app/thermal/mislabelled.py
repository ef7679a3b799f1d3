"""Whether other runs contradict a TG run, as they do when it was given the wrong name."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from app.arrays import Floats
from app.kinetics.rate_series import kas_slope_per_k, shifted
from app.notices import Message, Notice
from app.thermal.characteristics import DRYING_ENDS_C
from app.thermal.curves import STEP_C, dtg, grid_between, tg_on
from app.thermal.data import Ramp
from app.thermal.scores import r_squared

# Root mean squares of the difference in mass. Real replicates differ by up to about 2%.
ALIKE_PCT, APART_PCT, _APART_AT_TWO_RATES_PCT = 2.5, 6.0, 12.0
_OTHER_SHARE, _SAME_SHAPE_R2 = 0.15, 0.85
_TIMES_NEIGHBOURS = 3.0

_UNLIKE_REPLICATE = Message(
    "unlike_replicates",
    "It differs by {apart_pct:.0f}% of the mass from the other runs of {what}. Check its name.",
)
_LIKE_ANOTHER = Message(
    "like_another_material",
    'It looks like "{other}", and not like the earlier runs of "{material}". Check its name.',
)
_OTHER_RECIPE = Message(
    "like_another_recipe",
    "It looks like {found}, and not like its recipe, {recipe}. Check its name and the recipe.",
)
_UNLIKE_NEIGHBOURS = Message(
    "unlike_other_blends",
    "It differs by {apart_pct:.0f}% of the mass from the mix of its components, and their other "
    "blends by about {usual_pct:.0f}%. Check its name.",
)


def _dry_curves(run: Ramp, others: Sequence[Ramp]) -> tuple[Floats, Floats]:
    """The run and (n, T) others after drying, at the run's rate, where all of them reach."""
    firsts, lasts = zip(*(each.temperature_c[[0, -1]] for each in (run, *others)), strict=True)
    grid_c = grid_between(max(*firsts, DRYING_ENDS_C[0] + 40), min(lasts))
    if len(grid_c) * STEP_C < 100:
        return np.zeros(2), np.zeros((len(others), 2))
    slopes = kas_slope_per_k(grid_c)[None]
    ratios = np.log([run.heating_rate_c_min / other.heating_rate_c_min for other in others])
    pairs = zip(others, ratios.round(1), strict=True)
    moved = [
        shifted(grid_c, tg_on(grid_c, other)[None], slopes, ratio)[0] for other, ratio in pairs
    ]
    curves = np.array([tg_on(grid_c, run), *moved])
    curves *= 100 / curves[:, :1].clip(min=1)
    return curves[0], curves[1:]


def _rms(differences: Floats) -> float:
    return float(np.sqrt(np.mean(differences**2)))


def apart_pct(run: Ramp, other: Ramp) -> float:
    """Return how far two runs differ, in % of the dry mass."""
    curve, (moved,) = _dry_curves(run, [other])
    return _rms(curve - moved)


def _differs(run: Ramp, other: Ramp) -> bool:
    same_rate = abs(np.log(run.heating_rate_c_min / other.heating_rate_c_min)) < 0.1
    return apart_pct(run, other) > (APART_PCT if same_rate else _APART_AT_TWO_RATES_PCT)


def unlike_replicates(run: Ramp, replicates: Sequence[Ramp], what: str) -> Notice | None:
    """Return the suspicion of a run that is far from every one of its replicates."""
    if not replicates or not all(_differs(run, other) for other in replicates):
        return None
    return _UNLIKE_REPLICATE(apart_pct=min(apart_pct(run, r) for r in replicates), what=what)


def like_another_material(run: Ramp, material: str, others: Mapping[str, Ramp]) -> Notice | None:
    """Return the suspicion of a run, unlike its material's last, that matches another material."""
    distances = {name: apart_pct(run, other) for name, other in others.items()}
    nearest = min(distances, key=distances.__getitem__, default=None)
    if nearest is None or distances[nearest] > ALIKE_PCT / 2:
        return None
    return _LIKE_ANOTHER(other=nearest, material=material)


def unlike_components(
    run: Ramp, shares: Floats, components: Mapping[str, Ramp], blends: Sequence[tuple[Floats, Ramp]]
) -> Notice | None:
    """Return the suspicion of a blend's run that its components, or their other blends, contradict.

    Fuels may interact strongly, so a distance from the linear mix alone proves nothing.
    """
    from scipy.optimize import nnls

    curve, pure = _dry_curves(run, list(components.values()))
    apart = _rms(curve - shares @ pure)
    if apart < ALIKE_PCT:
        return None
    found, _ = nnls(np.vstack([pure.T, np.full(len(pure), 1e4)]), np.r_[curve, 1e4])
    if (
        np.abs(found - shares).max() > _OTHER_SHARE
        and _rms(curve - found @ pure) < min(ALIKE_PCT, apart / 4)
        and r_squared(dtg(found @ pure, 1.0), dtg(curve, 1.0)) > _SAME_SHAPE_R2
    ):
        return _OTHER_RECIPE(
            found=as_recipe(components, found), recipe=as_recipe(components, shares)
        )
    usual = []
    for own_shares, other in blends:
        own, own_pure = _dry_curves(other, list(components.values()))
        # A blend with less of the minor fuel is expected to interact less.
        scale = max(1, (1 - shares.max()) / max(1 - own_shares.max(), 1e-3))
        usual.append(scale * _rms(own - own_shares @ own_pure))
    if len(usual) > 1 and apart > _TIMES_NEIGHBOURS * np.median(usual) + APART_PCT:
        return _UNLIKE_NEIGHBOURS(apart_pct=apart, usual_pct=np.ceil(np.median(usual)))
    return None


def as_recipe(components: Iterable[str], shares: Floats) -> str:
    """Return shares in words, such as 10% sludge + 90% coal."""
    parts = zip(components, shares, strict=True)
    return " + ".join(f"{share:.0%} {name}" for name, share in parts if share >= 0.005)
