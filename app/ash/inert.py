"""The fuel figures of a material that is all ash, which no lab measures."""

from dataclasses import replace

import numpy as np

from app.ash.blending import Streams
from app.ash.fuel import FED_FIGURES, first_known, net_value_with
from app.vocabulary import OPTIONAL_IN_ASH, OXIDES

_ALL_ASH_PCT = 99.5
_SULFUR_IN_SO3 = 32.06 / 80.06


def completed(streams: Streams) -> Streams:
    """Fill in what was not given: nothing burns, and the sulfur and chlorine are the ash's."""
    inert = np.fmax(streams.dry_ash_pct, streams.ash_pct) >= _ALL_ASH_PCT
    if not inert.any():
        return streams
    ashes, none = streams.ashes, np.zeros(len(streams))
    moisture_pct = first_known(
        streams.moisture_pct, np.where(streams.ash_pct >= _ALL_ASH_PCT, 0, np.nan)
    )
    has_chlorine = (streams.hidden_pct[:, OPTIONAL_IN_ASH.index("Cl")] == 0) & ashes.measured.any(
        axis=1
    )
    implied = dict.fromkeys(FED_FIGURES, none) | {
        "sulfur_pct": np.where(
            ashes.measured[:, OXIDES.index("SO3")], _SULFUR_IN_SO3 * ashes.column("SO3"), np.nan
        ),
        "chlorine_pct": np.where(has_chlorine, ashes.column("Cl"), np.nan),
    }
    implied = {name: dry * (1 - moisture_pct / 100) for name, dry in implied.items()}
    implied["lhv_mj_kg"] = net_value_with(none, moisture_pct)
    as_fed = first_known(
        streams.as_fed, np.where(inert[:, None], np.column_stack(list(implied.values())), np.nan)
    )
    return replace(streams, moisture_pct=moisture_pct, as_fed=as_fed)
