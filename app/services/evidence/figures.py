"""Hold a feed's figures against those measurements of them that no recipe starts from.

They are a blend's own analyses, and the partial ash analyses that follow a material's last whole
one. Such a reading stands until the figure is measured again, or the recipe changes much.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.ash.blending import Streams
from app.ash.composition import EXTRAS, Ashes
from app.ash.fuel import FED_FIGURES, first_known, net_value_with
from app.services.lab.analyses import Analyses
from app.services.lab.feeds import Feeds
from app.services.lab.fuel_figures import stating
from app.services.models.values import Values
from app.store.record_kinds import ASH, FUEL
from app.vocabulary import LIMITED_OXIDES, OXIDES

DRY_IN_RATIOS = ("ash_pct", "sulfur_pct", "chlorine_pct", "hhv_mj_kg")
_SAME_SHARE = 5e-4


def figure_of(streams: Streams, column: str) -> Floats:
    """Return an ash column with all iron as Fe2O3, or a fuel column of the feeds as fed."""
    if column in LIMITED_OXIDES:
        ashes = streams.ashes
        return (ashes.with_total_iron() if column == "Fe2O3" else ashes).column(column)
    if column in FED_FIGURES:
        return streams.as_fed[:, FED_FIGURES.index(column)]
    return getattr(streams, column)


def figure_offsets(analyses: Analyses, column: str) -> dict[str, float]:
    """Return how far each material's standing reading lies above the figure assumed for it."""
    if column in LIMITED_OXIDES:
        return _offsets(analyses, _of_ash(analyses, column), column)
    diluted = {} if column == "moisture_pct" else _by_moisture(analyses, column)
    return diluted | _offsets(analyses, _of_fuel(analyses, column), column)


def _by_moisture(analyses: Analyses, column: str) -> dict[str, float]:
    """Water that the recipe does not explain moves every figure of the blend as fed."""
    if not (more_water := figure_offsets(analyses, "moisture_pct")):
        return {}
    streams = analyses.of_materials(list(more_water))
    figure, water = figure_of(streams, column), streams.moisture_pct
    of_water = net_value_with(np.zeros(1), np.full(1, 100.0)) if column == "lhv_mj_kg" else 0
    offsets = (of_water - figure) * list(more_water.values()) / (100 - water)
    return {n: x for n, x in zip(more_water, offsets.tolist(), strict=True) if np.isfinite(x)}


def _offsets(analyses: Analyses, read: pd.DataFrame, column: str) -> dict[str, float]:
    newest = read.dropna(subset="figure").sort_values("rank").groupby("material").tail(1)
    names, taken = newest["material"].to_numpy(), newest["known_at"].to_numpy()
    is_current = analyses.lab.recipe_history.still_alike(names, taken)
    if not is_current.any():
        return {}
    offsets = newest["figure"].to_numpy() - figure_of(analyses.of_materials(names, taken), column)
    counts = is_current & np.isfinite(offsets)
    return dict(zip(names[counts], offsets[counts].tolist(), strict=True))


def with_readings(
    values: Values,
    feeds: Feeds,
    offsets: Mapping[str, dict[str, float]],
    figure: Callable[[Streams], Floats],
) -> Values:
    """Widen each interval to hold what the readings of the figure's columns make of it."""
    found = {column: _shifts(feeds, column, own) for column, own in offsets.items() if own}
    if not found:
        return values
    as_read = _shifted(feeds.streams, {column: shift for column, (shift, _) in found.items()})
    change = figure(as_read) - figure(feeds.streams)
    shifted = values.value + change[:, None]
    is_read = np.any([is_read for _, is_read in found.values()], axis=0) & (abs(change) > 1e-9)
    reading = np.where(is_read[:, None], shifted, np.nan)
    return replace(
        values,
        low=np.minimum(values.low, shifted),
        high=np.maximum(values.high, shifted),
        read_at_least=reading,
        read_at_most=reading,
    )


def _shifted(streams: Streams, shifts: Mapping[str, Floats]) -> Streams:
    """Return the streams with some columns moved, and their dry figures to match."""

    def moved(numbers: Floats, columns: Sequence[str]) -> Floats:
        return numbers + np.column_stack([shifts.get(c, np.zeros(len(streams))) for c in columns])

    ashes = streams.ashes.with_total_iron()
    read = replace(
        streams,
        ashes=replace(
            ashes, wt_pct=moved(ashes.wt_pct, OXIDES), extras_pct=moved(ashes.extras_pct, EXTRAS)
        ),
        as_fed=moved(streams.as_fed, FED_FIGURES),
        moisture_pct=streams.moisture_pct + shifts.get("moisture_pct", 0),
        ash_pct=streams.ash_pct + shifts.get("ash_pct", 0),
    )
    dry: dict[str, Any] = {
        f"dry_{column}": np.where(
            shifts[column],
            figure_of(read, column) / (1 - read.moisture_pct / 100),
            getattr(streams, f"dry_{column}"),
        )
        for column in DRY_IN_RATIOS
        if column in shifts
    }
    return replace(read, **dry)


def _shifts(feeds: Feeds, column: str, offsets: dict[str, float]) -> tuple[Floats, Bools]:
    """Return how far readings move a column in each feed, and which feeds were themselves read."""
    lab = feeds.analyses.lab

    def mixed(mixes: Feeds) -> Floats:
        shares = mixes.ash_shares if column in LIMITED_OXIDES else mixes.fed_shares
        return np.nan_to_num(np.asarray(shares)) @ [offset(name) for name in mixes.materials]

    @cache
    def offset(name: str) -> float:
        recipe = lab.recipe(name)
        if name in offsets or not recipe or offsets.keys().isdisjoint(lab.parts(name)):
            return offsets.get(name, 0.0)
        components = Feeds.of(feeds.analyses, recipe.components)
        return mixed(components.mixed(recipe.shares[None], recipe.basis))[0]

    shift = np.array([*map(offset, feeds.materials)]) if feeds.shares is None else mixed(feeds)
    is_read = np.zeros(len(feeds), bool)
    for name, own in offsets.items():
        same = _are(feeds, name)
        shift[same], is_read[same] = own, True
    return shift, is_read


def _are(feeds: Feeds, material: str) -> np.ndarray:
    """Return which feeds are the material itself, or a recipe with its very shares."""
    names = pd.Index(feeds.materials)
    if feeds.shares is None:
        return names == material
    same = feeds.shares[:, names == material].sum(axis=1) >= 1 - _SAME_SHARE
    if (recipe := feeds.analyses.lab.recipe(material)) and recipe.basis == feeds.basis:
        own = pd.Series(recipe.shares, recipe.components).reindex(names, fill_value=0).to_numpy()
        same |= np.minimum(feeds.shares, own).sum(axis=1) >= 1 - _SAME_SHARE
    return same


def _of_ash(analyses: Analyses, column: str) -> pd.DataFrame:
    frame, blends = analyses.lab.labelled(ASH), analyses.lab.blends
    last_whole = frame["material"].map(analyses.usable.groupby("material")["rank"].max())
    # A value below detection is no reading.
    frame = frame[
        (frame["material"].isin(blends) | (frame["rank"] > last_whole))
        & frame[column].notna()
        & ~frame["marks"].astype(str).str.contains(f'"{column}"', regex=False)
    ]
    figure = frame[column].to_numpy(float)
    if column == "Fe2O3" and len(frame):
        figure = Ashes.from_columns(frame).with_total_iron().column(column)
    by_sample = frame.assign(figure=figure).groupby(["material", "rank", "known_at"])
    return by_sample["figure"].mean().reset_index()


def _of_fuel(analyses: Analyses, column: str) -> pd.DataFrame:
    """Where a blend's sample has no moisture, its dry figures take that of the recipe."""
    lab, fuel = analyses.lab, analyses.fuel
    stated = stating(lab.labelled(FUEL), column)["sample_id"]
    fuel = fuel[fuel["material"].isin(lab.blends) & fuel.index.isin(stated)]
    figure = fuel[column].to_numpy(float)
    if len(fuel) and column != "moisture_pct":
        water = analyses.of_materials(fuel["material"], fuel["known_at"].to_numpy()).moisture_pct
        dry = fuel[f"dry_{column}"].to_numpy(float)
        wet = net_value_with(dry, water) if column == "lhv_mj_kg" else dry * (1 - water / 100)
        figure = first_known(figure, wet)
    return fuel.assign(figure=figure)
