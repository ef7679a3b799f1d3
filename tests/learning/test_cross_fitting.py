import numpy as np

from app.ash.composition import Ashes
from app.learning.cross_fitting import Groups, votes

ASHES = Ashes.of(*({"SiO2": 40 + n, "Al2O3": 20, "CaO": 40 - n} for n in range(24)))
SOURCE = np.repeat(list("abcdefgh"), 3)


def test_a_source_stays_whole_and_the_groups_are_of_like_size():
    group = Groups.deal(ASHES, SOURCE, 4).of(ASHES)
    assert (np.ptp(group.reshape(8, 3), axis=1) == 0).all()
    assert np.bincount(group).tolist() == [6, 6, 6, 6]


def test_only_a_known_ash_that_is_held_out_is_left_to_its_blind_member():
    groups = Groups.from_parameters(Groups.deal(ASHES, SOURCE, 4).to_parameters())
    with_boron = Ashes.of({"SiO2": 40, "Al2O3": 20, "CaO": 40, "B2O3": 5})
    known, new = group = groups.of(Ashes.stack([ASHES[:1], with_boron]))
    assert new == -1
    assert votes(group, 4, held_out=True).T.tolist() == [np.eye(4)[known].tolist(), [0.25] * 4]
    assert (votes(group, 4, held_out=False) == 0.25).all()
