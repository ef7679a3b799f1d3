"""Build the phase model from a table of liquidus temperatures."""

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.learning.method import Progress, no_progress
from app.phases.fitting import Form, Melts, fit_system, source_weights
from app.phases.invariants import INVARIANT_POINTS, InvariantPoint
from app.phases.model import PhaseModel

_CONVEX = Form(kappa=0.98, concave_ridges=0, has_pairs=False)
_FREE = Form(kappa=0.0, concave_ridges=16, has_pairs=True)
_FORMS = (_CONVEX, _FREE, _FREE, _FREE)
_STEPS = 2000


def fit_model(
    melts: Ashes,
    liquidus_c: Floats,
    source: Names,
    seed: int = 0,
    progress: Progress = no_progress,
    invariants: tuple[InvariantPoint, ...] = INVARIANT_POINTS,
) -> PhaseModel:
    """Fit the model. It is blind to any melt or invariant point that is left out."""
    data = Melts.of(melts, liquidus_c, source_weights(source))
    systems = []
    for number, form in enumerate(_FORMS):
        systems.append(fit_system(data, form, seed + number, _STEPS, invariants))
        progress("thermodynamic systems", number + 1, len(_FORMS))
    return PhaseModel(tuple(systems))
