"""Split melts into batches that are quick to work on."""

from collections.abc import Iterator

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import FLUXES
from app.ash.melt import COMPONENTS
from app.phases.system import Phases, phases_of, with_traces

# So many melts' working arrays stay in the processor's cache.
_MOST_ROWS = 512
_OPTIONAL = np.isin(COMPONENTS, FLUXES)


def batches(cations: Floats) -> Iterator[tuple[Ints, Phases, Floats]]:
    """Yield rows, the phases that they can form, and their fractions of those phases' cations.

    Most ashes hold no flux, and are spared the work of a third of the solids.
    """
    kind = (cations[:, _OPTIONAL] > 0) @ 2 ** np.arange(len(FLUXES))
    for each in np.unique(kind):
        alike = np.flatnonzero(kind == each)
        phases = phases_of(tuple(~_OPTIONAL | (cations[alike[0]] > 0)))
        for rows in np.array_split(alike, -(-len(alike) // _MOST_ROWS)):
            yield rows, phases, with_traces(cations[rows][:, phases.components])
