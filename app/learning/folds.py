"""Which rows are held out together."""

import numpy as np

from app.arrays import Ints, Names

FOLDS = 5


def grouped_folds(*groupings: Names) -> list[tuple[Ints, Ints]]:
    """(train, test) rows, by the first grouping that can fill five folds.

    Give the coarsest first: sources, materials, samples. A grouping in which one group holds
    most rows is passed over, as its fold would train on next to nothing.
    """
    from sklearn.model_selection import GroupKFold  # Slow to import, and predicting needs none.

    for groups in groupings:
        sizes = np.unique(groups, return_counts=True)[1]
        if len(sizes) >= FOLDS and sizes.max() <= 0.6 * len(groups):
            return list(GroupKFold(FOLDS).split(groups, groups=groups))
    return []
