"""What each material's recent tests say against its prediction."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy  # It loads its parts at their first use, and most questions need none.
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints
from app.learning.intervals import Z90
from app.notice_arrays import Warnings, filled, joined, where
from app.notices import Message, Severity

RETESTS = 2
"""So many later readings overrule one."""
# In distances from the value to its interval's end. One honest reading in a hundred lies further.
_FAR = 1.6
# In wt% of the ash. Analyses that are nearer than the first differ only by their errors, and a
# reading is carried over as it is. From the second on, it moves as the prediction does.
_SAME_ASH_PCT = (1.0, 3.0)
# Between these, a reading says less and less of today's ash.
_OTHER_ASH_PCT = (5.0, 15.0)
_LEAST_STEADY_TESTS = 3
_WEIGHT_OF_REPEATABILITY = 3
# A reading so many repeatabilities from the others, which retests have overruled, is no scatter.
_STRAY = 4.0
_CLEARLY_NARROWER = 0.8

CONTRADICTED = Message(
    "contradicted",
    'Sample "{sample}" of "{material}" was measured far from its prediction, and this allows for'
    " it. Check that reading, and test the ash again.",
)
IN_DOUBT = Message(
    "contradicted_elsewhere",
    'Sample "{sample}" of "{material}" was measured far from its prediction. This was not measured,'
    " and may be as far off.",
    Severity.UNRELIABLE,
)
LAB_OR_MATERIAL = Message(
    "lab_or_material",
    'Sample "{sample}" of "{material}" was tested by a lab whose offset is not confirmed. The'
    " material may have changed instead, and the interval allows for both. Send one sample to both"
    " labs.",
)


@dataclass(frozen=True)
class Tests:
    """t tests, each material's oldest first, of q subjects. NaN is no bound."""

    owner: Ints
    """(t,): the material's row."""
    names: NDArray[np.object_]
    """(t, 2): the material and the sample."""
    at_least: Floats
    at_most: Floats
    """(t, q): as they were read."""
    lab_offsets: Floats
    """(3, t, q): the likely, the possible and the certain offset of the lab that read them."""
    change: Floats
    """(t, q): how far the prediction has moved from the tested ash to today's."""
    distance_pct: Floats
    """(t,): between those ashes."""
    analysed: Bools
    """(t,): the tested sample has an analysis of its own."""


@dataclass(frozen=True)
class Corrections:
    """For m materials and q subjects, with one more column that is empty."""

    shifts: Floats
    """(3, m, q): of the value, the interval's low end and its high end."""
    narrowings: Floats
    """The same, where steady readings say more than the model."""
    at_least: Floats
    at_most: Floats
    """(m, q): from the newest reading."""
    contradicted: Warnings
    in_doubt: Warnings


def corrections_of(tests: Tests, today: Floats, repeatability: float) -> Corrections:
    """Compare tests with (3, m, q) values, lows and highs.

    The value follows the labs' likely offsets, and the interval holds the possible ones too. A
    reading is past a limit unless an offset that is certain brings it back.
    """
    found = _compared(tests, tests.lab_offsets[0], today, repeatability)
    if (tests.lab_offsets == tests.lab_offsets[0]).all():
        return found
    other, sure = (_compared(tests, each, today, repeatability) for each in tests.lab_offsets[1:])
    shifts = _enclosing(found.shifts, other.shifts)
    own = found.shifts + found.narrowings
    total = _enclosing(own, other.shifts + other.narrowings)
    widened = abs(total - own).max(axis=0) > repeatability
    contradicted = found.contradicted.copy()
    for row in np.flatnonzero(widened.any(axis=1)):
        unsure = (tests.owner == row) & np.ptp(tests.lab_offsets, axis=0).any(axis=1)
        material, sample = tests.names[np.flatnonzero(unsure)[-1]]
        notice = LAB_OR_MATERIAL(material=material, sample=sample)
        contradicted[row] = joined(contradicted[row], where(widened[row], notice))
    return Corrections(
        shifts,
        total - shifts,
        np.fmax(found.at_least, sure.at_least),
        np.fmin(found.at_most, sure.at_most),
        contradicted,
        joined(found.in_doubt, other.in_doubt),
    )


def _enclosing(shifts: Floats, others: Floats) -> Floats:
    """Return the first shift of the value, with the wider of the two at each end."""
    return np.array([shifts[0], np.minimum(shifts[1], others[1]), np.maximum(shifts[2], others[2])])


def _compared(tests: Tests, offsets: Floats, today: Floats, repeatability: float) -> Corrections:
    """Return the corrections, if the labs read too high by these (t, q) offsets."""
    tests = replace(tests, at_least=tests.at_least - offsets, at_most=tests.at_most - offsets)
    at_least, at_most, relevance = _carried_over(tests, today[0][tests.owner])
    exact = (tests.at_least == tests.at_most) & (relevance > 0)
    followed = (
        pd.DataFrame(exact[::-1]).groupby(tests.owner[::-1]).cumsum().to_numpy()[::-1] - exact
    )
    stands, newest = followed < RETESTS, followed == 0
    readings = np.where(exact, at_least, np.nan)
    usual = pd.DataFrame(readings).groupby(tests.owner).transform("median").to_numpy()
    is_stray = ~stands & (abs(readings - usual) > _STRAY * repeatability)
    steady = _steady(tests, np.where(is_stray, np.nan, readings), today, repeatability)
    value, low, high = steady[:, tests.owner]
    residual, far = _residuals(steady[:, tests.owner], at_least, at_most, stands * relevance)
    with np.errstate(invalid="ignore"):
        reach_low = np.nan_to_num(value + residual - low)
        reach_high = np.nan_to_num(value + residual - high)
        # A reading outside the interval has an error of its own, so the truth may lie further out.
        error = np.nan_to_num(Z90 * repeatability)
        reach_low += reach_low.clip(-error, 0)
        reach_high += reach_high.clip(0, error)
        settled = np.pad(np.nan_to_num(steady - today), [(0, 0), (0, 0), (0, 1)])

    def each(combine: np.ufunc, numbers: Floats, start: float) -> Floats:
        combined = np.full((today.shape[1], today.shape[2] + 1), start, float)
        combine.at(combined[:, :-1], tests.owner, numbers)
        return combined

    followed_value = np.where(far & newest, residual, 0)
    # A reading beyond the furnace's range may be beyond it by any amount.
    unbounded = np.isnan(at_most) & (residual > 0)
    shifts = np.array(
        [
            each(np.maximum, followed_value, 0) + each(np.minimum, followed_value, 0),
            each(np.minimum, np.where(far, residual, reach_low), 0),
            each(np.maximum, np.where(far | unbounded, residual, reach_high), 0),
        ]
    )
    # Where steady readings lie off the model's value, every feed that holds the material moves.
    level = np.array([settled[0], np.minimum(settled[0], 0), np.maximum(settled[0], 0)])
    far |= _residuals(today[:, tests.owner], at_least, at_most, newest * relevance)[1]
    contradicted, in_doubt = filled((2, *shifts[0].shape))
    for test in np.flatnonzero(far.any(axis=1)):
        row, named = (
            tests.owner[test],
            dict(zip(("material", "sample"), tests.names[test], strict=True)),
        )
        unread = ~(exact | far)[test] & newest[test]
        contradicted[row, :-1] = joined(
            contradicted[row, :-1], where(far[test], CONTRADICTED(**named))
        )
        in_doubt[row, :-1] = joined(in_doubt[row, :-1], where(unread, IN_DOUBT(**named)))
    current = newest & (relevance == 1)
    return Corrections(
        shifts + level,
        settled - level,
        each(np.fmax, np.where(current, at_least, np.nan), np.nan),
        each(np.fmin, np.where(current, at_most, np.nan), np.nan),
        contradicted,
        in_doubt,
    )


def _residuals(
    predicted: Floats, at_least: Floats, at_most: Floats, weight: Floats
) -> tuple[Floats, Bools]:
    """Return how far each reading lies from its prediction, and whether that is far."""
    value, low, high = predicted
    residual = weight * np.nan_to_num(np.fmin(np.fmax(value, at_least), at_most) - value)
    return residual, (residual > _FAR * (high - value)) | (residual < _FAR * (low - value))


def _carried_over(tests: Tests, value: Floats) -> tuple[Floats, Floats, Floats]:
    """Return what each test would read on today's ash, and (t, 1) how far it still applies."""
    distance_pct = tests.distance_pct[:, None]
    change = tests.change * np.interp(distance_pct, _SAME_ASH_PCT, (0, 1))
    # A sample with no analysis may already have been of the ash that was analysed next.
    read = np.fmax(tests.at_least, tests.at_most)
    explained = ~tests.analysed[:, None] & (abs(read - value) < abs(read + change - value))
    change = np.where(explained, 0, change)
    relevance = np.interp(distance_pct, _OTHER_ASH_PCT, (1, 0))
    return tests.at_least + change, tests.at_most + change, relevance


def _steady(tests: Tests, readings: Floats, today: Floats, repeatability: float) -> Floats:
    """Return the predictions, or the readings' own mean and scatter where those say more.

    They do if they are tighter, or if their mean is outside the prediction's interval. Their
    interval is Student's for one more reading, with the repeatability as a prior.
    """
    alike = tests.distance_pct <= _OTHER_ASH_PCT[0]
    by_material = pd.DataFrame(readings[alike]).groupby(tests.owner[alike])
    count, mean, variance = (
        each.reindex(range(today.shape[1])).to_numpy()
        for each in (by_material.count(), by_material.mean(), by_material.var())
    )
    freedom = count - 1 + _WEIGHT_OF_REPEATABILITY
    pooled = ((count - 1) * variance + _WEIGHT_OF_REPEATABILITY * repeatability**2) / freedom
    reach = scipy.special.stdtrit(freedom, 0.95) * np.sqrt(pooled * (1 + 1 / np.maximum(count, 1)))
    with np.errstate(invalid="ignore"):
        tighter = 2 * reach < _CLEARLY_NARROWER * (today[2] - today[1])
        apart = (mean < today[1]) | (mean > today[2])
    telling = (tighter | apart & np.isfinite(reach)) & (count >= _LEAST_STEADY_TESTS)
    return np.where(telling, [mean, mean - reach, mean + reach], today)
