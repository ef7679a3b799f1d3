"""The ash and fuel analyses behind a material, a blend or a sample, at any time."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from app.arrays import Floats, Ints
from app.ash.blending import Streams, blend, masses
from app.ash.certificates import reconciled
from app.ash.composition import Ashes, by_oxide
from app.ash.fuel import FED_FIGURES, first_known
from app.ash.inert import completed
from app.notice_arrays import filled, flagged
from app.notices import Message, Notices
from app.services.lab.fuel_figures import fuel_by_sample
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import LATEST, UNDATED, Timeline, Times
from app.store.record_kinds import ASH
from app.store.schema.measurements import ASH_COLUMNS
from app.vocabulary import FLUXES, OPTIONAL_IN_ASH, OXIDES

NO_ANALYSIS = Message("no_ash_analysis", '"{material}" has no ash analysis.')
_FUEL_FIGURES = (
    "moisture_pct", "ash_pct", "dry_ash_pct", "dry_sulfur_pct", "dry_chlorine_pct", "dry_hhv_mj_kg",
    "price_per_t",
)  # fmt: skip
_MOST_LOTS = 12


@dataclass(frozen=True)
class Origin:
    """The analysis behind a prediction; for a blend, its components', dated by the oldest."""

    sample: str = ""
    sampled_at: int = UNDATED


class Analyses:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._analysed, ashes, loi_pct, hidden_pct = _ash_by_sample(lab)
        # Row -1 of each stands for a material with no analysis.
        self._ashes = Ashes.stack([ashes, Ashes.of({})])
        self._loi_pct = np.append(loi_pct, np.nan)
        self._hidden_pct = np.vstack([hidden_pct, np.zeros(len(OPTIONAL_IN_ASH))])
        self._usable = _usable(self._analysed, ashes)
        self._ash_timeline = _timeline(self.usable)
        self._origins = self._analysed[["sample", "sampled_at"]].to_numpy()
        fuel = fuel_by_sample(lab)
        self._fuel_timeline = _timeline(fuel)
        self._fuel = {name: np.append(fuel[name].to_numpy(), np.nan) for name in _FUEL_FIGURES}
        self._fuel["as_fed"] = np.vstack(
            [fuel[list(FED_FIGURES)], np.full(len(FED_FIGURES), np.nan)]
        )
        self.fuel = fuel

    @property
    def usable(self) -> pd.DataFrame:
        """The samples whose analyses can be predicted from."""
        return self._analysed.iloc[self._usable]

    def of_materials(self, names: Any, times: Times | None = None) -> Streams:
        """Return the streams of materials, as they stood at each time or stand now."""
        return self._streams(np.asarray(names, dtype=object), times, {})

    def _streams(
        self, names: NDArray[np.object_], times: Times | None, mixed: dict[Any, Streams]
    ) -> Streams:
        """Mix each component once, however many nested blends hold it. `mixed` keeps them."""
        recipe_rows = self.lab.recipe_history.rows(names, times)
        groups = pd.Series(recipe_rows).groupby(recipe_rows).indices
        if not groups.keys() - {-1}:
            return self._plain(names, times)
        parts = []
        for recipe_row, rows in groups.items():
            when = None if times is None else times[rows]
            if recipe_row == -1:
                parts.append(self._plain(names[rows], when))
                continue
            recipe = self.lab.recipes[recipe_row]  # type: ignore[call-overload]
            moments, back = (
                (None, np.zeros_like(rows))
                if when is None
                else np.unique(when, return_inverse=True)
            )
            components = []
            for name in recipe.components:
                if (key := (name, None if moments is None else moments.tobytes())) not in mixed:
                    repeated = np.full(back.max() + 1, name, dtype=object)
                    mixed[key] = self._streams(repeated, moments, mixed)
                components.append(mixed[key][back])
            shares = np.tile(recipe.shares, (len(rows), 1))
            parts.append(blend(recipe.blend, components, shares, recipe.basis))
        return Streams.stack(parts)[np.argsort(np.concatenate(list(groups.values())))]

    def of_samples(self, sample_ids: Ints) -> tuple[Ashes, NDArray[np.bool_]]:
        """Return the ashes of those samples that have one, and which those are.

        A blend's sample with no analysis of its own takes the recipe in force on its date.
        """
        distinct, back = np.unique(sample_ids, return_inverse=True)
        rows = self._analysed.index.get_indexer(pd.Index(distinct))
        samples = self.lab.samples.loc[distinct]
        mixed = np.flatnonzero((rows < 0) & samples["material"].isin(self.lab.blends).to_numpy())
        mixes = self.of_materials(
            samples["material"].to_numpy()[mixed], samples["known_at"].to_numpy()[mixed]
        )
        rows[mixed] = np.where(~flagged(mixes.lacks), len(self._ashes) + np.arange(len(mixed)), -1)
        found = rows[back] >= 0
        return Ashes.stack([self._ashes, mixes.ashes])[rows[back][found]], found

    def when_sampled(self, samples: pd.DataFrame) -> Ashes:
        """Return what was predicted from when each sample was taken, or its own analysis."""
        names = samples["material"].to_numpy()
        ashes = self.of_materials(names, samples["known_at"].to_numpy()).ashes
        own = self.usable.index.get_indexer(pd.Index(samples["sample_id"]))
        is_own = (own >= 0) & ~samples["material"].isin(self.lab.blends).to_numpy()
        rows = np.where(is_own, len(ashes) + np.cumsum(is_own) - 1, np.arange(len(ashes)))
        return Ashes.stack([ashes, self._ashes[self._usable[own[is_own]]]])[rows]

    def lots(self, material: str) -> Streams:
        """Return a plain material as each of its last samples found it, the oldest first."""
        ranks, rows = [], []
        for samples, every in (
            (self.usable, self._usable),
            (self.fuel, np.arange(len(self.fuel))),
        ):
            own = np.flatnonzero(samples["material"] == material)
            own = own[np.argsort(samples["rank"].to_numpy()[own])]
            ranks.append(samples["rank"].to_numpy()[own])
            rows.append(np.append(every[own], -1))
        last = np.union1d(*ranks)[-_MOST_LOTS:]
        ash, fuel = (
            own[(np.searchsorted(rank, last, "right") - 1).clip(0)]
            for rank, own in zip(ranks, rows, strict=True)
        )
        return self._of_rows(np.full(len(last), material, object), ash, fuel)

    def unused(self, materials: Collection[str]) -> tuple[pd.DataFrame, Ashes]:
        """Return the latest analyses that no prediction starts from, and their samples.

        They are a blend's own newest, and the partial ones that follow a material's last whole.
        """
        samples = self._analysed.assign(row=np.arange(len(self._analysed))).sort_values("rank")
        samples = samples[samples["material"].isin(materials)]
        newest = ~samples["material"].duplicated(keep="last")
        last_whole = samples["material"].map(self.usable.groupby("material")["rank"].max())
        samples = samples[
            newest.where(samples["material"].isin(self.lab.blends), samples["rank"] > last_whole)
        ]
        return samples, self._ashes[samples["row"].to_numpy()]

    def makeups(self, materials: Sequence[str]) -> list[dict[str, float]]:
        """Return the part of each material's ash that comes through each of its parts."""
        blends = [name for name in materials if name in self.lab.blends]
        parts = list({part for name in blends for part in self.lab.parts(name)})
        streams, row_of = self.of_materials(parts), {part: row for row, part in enumerate(parts)}

        @cache
        def makeup(name: str) -> dict[str, float]:
            found = {name: 1.0}
            if recipe := self.lab.recipe(name):
                components = [streams[[row_of[each]]] for each in recipe.components]
                (shares,) = ash_shares(components, recipe.shares[None], recipe.basis)
                for component, share in zip(recipe.components, shares.tolist(), strict=True):
                    for part, held in makeup(component).items():
                        found[part] = found.get(part, 0) + share * held
            return found

        return [makeup(name) for name in materials]

    def origins(self, mixes: Sequence[Sequence[str]]) -> list[Origin]:
        """Return the analyses behind each set of materials."""
        parts = [
            dict.fromkeys(
                p for name in mix for p in self.lab.parts(name) if p not in self.lab.blends
            )
            for mix in mixes
        ]
        names = np.array(list({part for each in parts for part in each}), dtype=object)
        rows = self._ash_rows(names, np.full(len(names), LATEST))
        own = {
            n: Origin(*self._origins[row]) for n, row in zip(names, rows, strict=True) if row >= 0
        }
        return [joined_origin([own[part] for part in each if part in own]) for each in parts]

    def _ash_rows(self, names: NDArray[np.object_], times: Times) -> Ints:
        return np.append(self._usable, -1)[self._ash_timeline.at(names, times)]

    def _plain(self, names: NDArray[np.object_], times: Times | None) -> Streams:
        times = np.full(len(names), LATEST) if times is None else times
        return self._of_rows(
            names, self._ash_rows(names, times), self._fuel_timeline.at(names, times)
        )

    def _of_rows(self, names: NDArray[np.object_], rows: Ints, fuel_rows: Ints) -> Streams:
        lacks = filled(len(names))
        lacks[rows < 0] = [Notices(NO_ANALYSIS(material=name)) for name in names[rows < 0]]
        figures = {name: values[fuel_rows] for name, values in self._fuel.items()}
        streams = Streams(
            names, self._ashes[rows], lacks, hidden_pct=self._hidden_pct[rows], **figures
        )
        return completed(reconciled(streams, self._loi_pct[rows]))


def ash_shares(components: Sequence[Streams], shares: Floats, basis: str) -> Floats:
    """Return (n, k) parts of each mix's ash; all 0 where the basis cannot be converted."""
    ash = masses(components, shares, basis).ash
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(ash / ash.sum(axis=1, keepdims=True))


def joined_origin(parts: list[Origin]) -> Origin:
    """Return the origin of a mix of these."""
    parts = [part for part in parts if part.sample]
    dates = [part.sampled_at for part in parts if part.sampled_at != UNDATED]
    return Origin(" + ".join(part.sample for part in parts), min(dates, default=UNDATED))


def with_moisture(stream: Streams, moisture_pct: float) -> Streams:
    """Return the stream, with this moisture where the lab gave none."""
    moisture = first_known(stream.moisture_pct, np.array(moisture_pct))
    ash_pct = first_known(stream.ash_pct, stream.dry_ash_pct * (1 - moisture / 100))
    return replace(stream, moisture_pct=moisture, ash_pct=ash_pct)


def _timeline(samples: pd.DataFrame) -> Timeline:
    return Timeline(samples["material"], samples["known_at"].to_numpy(), samples["rank"].to_numpy())


def _ash_by_sample(lab: Lab) -> tuple[pd.DataFrame, Ashes, Floats, Floats]:
    """Return the analysed samples, their ashes, their LOI, and `Streams.hidden_pct`.

    Replicates are averaged, and a value below detection counts as half the limit.
    """
    frame = lab.readings[ASH.name]
    frame = frame[frame["sample_id"].isin(lab.samples.index)]
    values = {name: frame[name].to_numpy(float, copy=True) for name in ASH_COLUMNS}
    for text, rows in frame.groupby("other_oxides").indices.items():
        for name, wt_pct in json.loads(str(text)).items():
            if name not in values:
                values[name] = np.full(len(frame), np.nan)
            values[name][rows] = wt_pct
    for text, rows in frame.groupby("marks").indices.items():
        for name, mark in json.loads(str(text)).items():
            if mark == "<":
                values[name][rows] /= 2
    # Iron given as FeO alone in one replicate and as Fe2O3 alone in another is the same iron.
    has_iron = np.isfinite(values["Fe2O3"]) | np.isfinite(values["FeO"])
    for name in ("Fe2O3", "FeO"):
        values[name] = np.where(has_iron, np.nan_to_num(values[name]), np.nan)
    means = pd.DataFrame(values).groupby(frame["sample_id"].to_numpy()).mean()
    # Chlorine or a loss on ignition completes an analysis, but is none by itself.
    means = means[means[[*OXIDES, *FLUXES]].notna().any(axis=1)]
    ashes = Ashes.from_columns(means)
    # An analysis that totals 100 may have been scaled to 100, so it still leaves some room.
    hidden_pct = (
        means[list(OPTIONAL_IN_ASH)].isna().to_numpy() * ashes.unreported_pct.clip(1)[:, None]
    )
    return lab.samples.loc[means.index], ashes, means["LOI"].to_numpy(), hidden_pct


def _usable(samples: pd.DataFrame, ashes: Ashes) -> Ints:
    """The analyses with all main oxides; for a material that has none such, all of its own."""
    measured = by_oxide(ashes.measured)
    whole = np.all([measured[oxide] for oxide in ("SiO2", "Al2O3", "CaO", "Fe2O3")], axis=0)
    return np.flatnonzero(whole | ~samples["material"].isin(samples["material"][whole]).to_numpy())
