"""How solids stiffen a slag as it cools, from the phase model's equilibria.

The stiffening is log10 of the slag's viscosity over that of the whole melt as a liquid. It is kept
as the temperatures at which it reaches each of `STIFFENING`, so that a lab's readings can move a
curve along the temperature axis, and curves can be blended without a jump.
"""

import numpy as np

from app.arrays import Floats
from app.learning.method import PRIOR_PREFIX, Parameters
from app.phases.cooling import Cooling, cool
from app.phases.model import PhaseModel, shipped_model
from app.viscosity import urbain
from app.viscosity.data import ViscosityQuery
from app.viscosity.inputs import assumed_atmosphere
from app.viscosity.physics import KNOTS_C, interpolate_rows

STIFFENING = np.array([0, 0.1, 0.2, 0.4, 0.7, 1, 1.5, 2, 3])
"""At the first, solids appear. At the last, the slag no longer flows."""
CRITICAL_STIFFENING = 0.4
"""Where nothing was measured, this marks the critical temperature: 10 to 20% of solids."""

# Roscoe (1952): η = η_liquid · (1 − φ / φ_max)^−2.5. Spheres lock at a φ_max of 0.74, and
# crystals sooner; 0.6 is the usual figure for magmas.
_EXPONENT, _MOST_VOLUME_PCT = 2.5, 60.0
_PREFIX = PRIOR_PREFIX + "phases."


def phase_parameters() -> Parameters:
    """Return the shipped phase model, as a version stores it."""
    return {_PREFIX + name: array for name, array in shipped_model().parameters().items()}


def cooled(parameters: Parameters, query: ViscosityQuery) -> Cooling:
    """Cool the slags in equilibrium, by the phase model that a version stores."""
    arrays = {n.removeprefix(_PREFIX): a for n, a in parameters.items() if n.startswith(_PREFIX)}
    atmosphere = assumed_atmosphere(query.ashes, query.atmosphere)
    return cool(query.ashes, atmosphere, PhaseModel.from_parameters(arrays))


def stiffening_c(cooling: Cooling) -> Floats:
    """Return (n, len(STIFFENING)) falling temperatures.

    Solids crowd the liquid, by Roscoe's equation. They also change what is left of it, and
    Urbain's formula, which stays sensible for any composition, says by how much.
    """
    at_c = np.maximum(cooling.temperature_c, KNOTS_C[0])
    remaining = urbain.log_viscosity(cooling.liquid_pct, at_c)
    change = remaining - urbain.log_viscosity(cooling.liquid_pct[:, :1], at_c)
    # On this scale the stiffening is nearly linear in the solids, and 1 where they lock.
    crowding = 1 - (1 - cooling.solid_volume_pct / _MOST_VOLUME_PCT) * 10 ** (-change / _EXPONENT)
    crowding = np.maximum.accumulate(crowding, axis=1) + 1e-9 * np.arange(crowding.shape[1])
    return interpolate_rows(1 - 10 ** (-STIFFENING / _EXPONENT), crowding, cooling.temperature_c)


def stiffening_at(levels_c: Floats, temperature_c: Floats) -> Floats:
    """Return (n, k) stiffening at (k,) or (n, k) temperatures; the last where it does not flow."""
    return interpolate_rows(-temperature_c, -levels_c, STIFFENING)
