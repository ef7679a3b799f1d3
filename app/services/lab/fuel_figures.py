"""Each sample's fuel figures as fed, from whichever moisture bases the lab gave."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.fuel import (
    FED_FIGURES,
    dry_net_value,
    first_known,
    gross_less_net,
    net_value_with,
    on_dry_basis,
)
from app.services.lab.snapshot import Lab
from app.store.record_kinds import FUEL
from app.vocabulary import FUEL_VALUES, MOISTURE_BASES

_HEATS = ("hhv_mj_kg", "lhv_mj_kg")


def stating(analyses: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the fuel analyses that give a figure. Either heating value gives the other."""
    return analyses[analyses[list(_HEATS) if column in _HEATS else [column]].notna().any(axis=1)]


def fuel_by_sample(lab: Lab) -> pd.DataFrame:
    """Return each sample's figures, with those that it lacks carried on from earlier ones."""
    frame = lab.labelled(FUEL)
    samples = lab.samples.loc[frame["sample_id"].unique()]
    figures = list(FUEL_VALUES)
    means = {
        basis: frame[frame["moisture_basis"] == basis]
        .groupby("sample_id")[figures]
        .mean()
        .reindex(samples.index)
        for basis in MOISTURE_BASES
    }
    given = {f: {basis: means[basis][f].to_numpy() for basis in MOISTURE_BASES} for f in figures}
    moisture, ash, price = given["moisture_pct"], given["ash_pct"], given["price_per_t"]

    carried = _carrying_on(samples["material"])

    # Moisture that stands beside dry figures can only be that of the fuel as received.
    on_dry_row = np.where(moisture["dry"] > 0, moisture["dry"], np.nan)
    moisture["as_received"] = carried(first_known(moisture["as_received"], on_dry_row))
    dry_ash = carried(on_dry_basis(ash, moisture, np.nan))
    fed_ash = first_known(ash["as_received"], dry_ash * (1 - moisture["as_received"] / 100))
    # A price holds until the next. One per dry tonne follows the moisture.
    is_priced = np.isfinite(first_known(*price.values()))
    is_dry = carried(np.where(is_priced, np.isnan(price["as_received"]), np.nan)) == 1
    stated = first_known(price["as_received"], on_dry_basis(price, moisture, dry_ash))
    price_per_t = carried(np.where(is_priced, np.nan_to_num(stated, nan=np.inf), np.nan))
    price_per_t = price_per_t * np.where(is_dry, 1 - moisture["as_received"] / 100, 1)
    dry = _dry_figures(given, dry_ash, carried)
    water = moisture["as_received"]
    as_fed: dict[str, Floats] = {name: values * (1 - water / 100) for name, values in dry.items()}
    as_fed["lhv_mj_kg"] = net_value_with(dry["lhv_mj_kg"], water)
    # A heating value must not outlive a newer one of the other kind.
    has_heat = np.isfinite(first_known(*(each for name in _HEATS for each in given[name].values())))
    for name in FED_FIGURES:
        own = first_known(given[name]["as_received"], as_fed[name])
        as_fed[name] = first_known(
            carried(np.where(has_heat & (name in _HEATS) & np.isnan(own), np.inf, own))
        )
    return samples.assign(
        moisture_pct=water,
        ash_pct=carried(fed_ash),
        dry_ash_pct=dry_ash,
        price_per_t=first_known(price_per_t),
        **{f"dry_{name}": dry[name] for name in FED_FIGURES},
        **as_fed,
    )


def _carrying_on(owners: pd.Series) -> Callable[[Floats], Floats]:
    """Return the function that fills each gap in a column with its owner's last value."""
    codes = pd.factorize(owners)[0]
    order = np.argsort(codes, kind="stable")
    is_first, back = np.diff(codes[order], prepend=-1) != 0, np.argsort(order)

    def carried(values: Floats) -> Floats:
        values = np.asarray(values, float)[order]
        given = np.where(is_first | ~np.isnan(values), np.arange(len(values)), 0)
        return values[np.maximum.accumulate(given)[back]]

    return carried


def _dry_figures(
    given: Mapping[str, Mapping[str, Floats]], dry_ash: Floats, carried: Callable[[Floats], Floats]
) -> dict[str, Floats]:
    """Return the figures of the dry matter. Each heating value follows from the other."""
    moisture = given["moisture_pct"]
    own = {name: on_dry_basis(given[name], moisture, dry_ash) for name in FED_FIGURES}
    gross, net = own["hhv_mj_kg"], dry_net_value(given["lhv_mj_kg"], moisture, dry_ash)
    dry = {name: carried(values) for name, values in own.items()}
    by_analysis = gross_less_net(dry["hydrogen_pct"], dry["oxygen_pct"], dry["nitrogen_pct"])
    apart = first_known(gross - net, by_analysis, carried(gross - net))
    is_given = np.isfinite(gross) | np.isfinite(net)
    for name, values in (
        ("hhv_mj_kg", first_known(gross, net + apart)),
        ("lhv_mj_kg", first_known(net, gross - apart)),
    ):
        dry[name] = first_known(carried(np.where(is_given & np.isnan(values), np.inf, values)))
    return dry
