"""A recipe in tonnes: feed rates, stocks, the slag made and the cost of a day."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from app.arrays import Floats
from app.ash.melt import slag_yield
from app.errors import RefusedError
from app.intake.names import clean_name
from app.notice_arrays import flagged
from app.services.evidence.figures import figure_of
from app.services.lab.feeds import Feeds
from app.services.limits.limit import Limit
from app.services.limits.subject import Subject
from app.services.models.values import plain

FEED_RATE = "feed_t_h"
_MW_OF_MJ_KG_AT_1_T_H = 1000 / 3600
_AMOUNT = r"\s*(\d+(?:\.\d+)?|\.\d+)?\s*"
_STOCK, _FEEDER = (
    re.compile(rf"(.+)={_AMOUNT}", re.S),
    re.compile(rf"(.+)={_AMOUNT}\.\.{_AMOUNT}", re.S),
)


@dataclass(frozen=True)
class RateLimit(Limit):
    """A bound on one material's feed rate, from its feeder or its stock."""

    material: str

    @property
    def subject(self) -> Subject:
        return Subject(f'{FEED_RATE} of "{self.material}"')

    @property
    def unit(self) -> str:
        return "t/h"

    @property
    def if_used(self) -> bool:
        """A feeder that stands still keeps its least rate."""
        return self.sign < 0


@dataclass(frozen=True)
class Operation:
    """How much the plant feeds, and what it has to feed it from."""

    throughput_t_h: float | None = None
    heat_input_mw: float | None = None
    """By the net heating value."""
    stocks_t: Mapping[str, float] = field(default_factory=dict)
    feeders_t_h: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that each feeds while it runs."""
    days: float | None = None
    """How long the stocks must last."""

    @classmethod
    def parse(
        cls,
        throughput_t_h: float | None,
        heat_input_mw: float | None,
        stocks: Sequence[str],
        feeders: Sequence[str],
        days: float | None,
    ) -> Self:
        """Read stocks written NAME=TONNES, and feeders written NAME=LOW..HIGH."""
        stocks_t, feeders_t_h = {}, {}
        for text in stocks:
            if not (match := _STOCK.fullmatch(text)) or not match[2]:
                raise RefusedError(f'"{text}" is no stock. Write it in tonnes, like "coal=1200".')
            stocks_t[clean_name(match[1])] = float(match[2])
        for text in feeders:
            if not (match := _FEEDER.fullmatch(text)):
                raise RefusedError(f'"{text}" is no feeder. Write it in t/h, like "coal=2..12".')
            feeders_t_h[clean_name(match[1])] = float(match[2] or 0), float(match[3] or "inf")
        return cls(throughput_t_h, heat_input_mw, stocks_t, feeders_t_h, days)

    def __post_init__(self) -> None:
        if self.throughput_t_h is not None and self.heat_input_mw is not None:
            raise RefusedError("Give a throughput or a heat input. Each fixes the other.")
        amounts = (self.throughput_t_h, self.heat_input_mw, self.days)
        if any(amount is not None and not 0 < amount < 1e9 for amount in amounts):
            raise RefusedError("A throughput, a heat input and a number of days must be above 0.")
        if not self and (self.stocks_t or self.feeders_t_h or self.days):
            raise RefusedError("Stocks and feeders need a throughput or a heat input.")
        if self.days and not self.stocks_t:
            raise RefusedError("Give the stocks that are to last so many days.")
        for name, stock_t in self.stocks_t.items():
            if not 0 <= stock_t < math.inf:
                raise RefusedError(f'The stock of "{name}" must be 0 tonnes or more.')
        for name, (low, high) in self.feeders_t_h.items():
            if not 0 <= low <= high:
                raise RefusedError(
                    f'Give the feeder of "{name}" rates from 0, the lower one first.'
                )

    def __bool__(self) -> bool:
        return bool(self.throughput_t_h or self.heat_input_mw)

    @property
    def limits(self) -> list[RateLimit]:
        """The bounds on the feed rates. An empty stock bounds its material without any days."""
        most = {name: high for name, (_, high) in self.feeders_t_h.items()}
        for name, stock_t in self.stocks_t.items():
            if self.days or not stock_t:
                most[name] = min(most.get(name, math.inf), stock_t / (24 * (self.days or 1)))
        least = {name: low for name, (low, _) in self.feeders_t_h.items() if low}
        return [
            RateLimit(FEED_RATE, None, relation, float(f"{bound:.6g}"), name)
            for relation, bounds in (("<=", most), (">=", least))
            for name, bound in bounds.items()
            if bound < math.inf
        ]

    def rates_t_h(self, feeds: Feeds) -> Floats:
        """Return (n, k) feed rates; NaN where a figure lacks, or the feed gives no heat."""
        if self.throughput_t_h:
            return self.throughput_t_h * feeds.fed_shares
        mw_per_t_h = _MW_OF_MJ_KG_AT_1_T_H * figure_of(feeds.streams, "lhv_mj_kg")
        total = (self.heat_input_mw or np.nan) / np.where(mw_per_t_h > 0, mw_per_t_h, np.nan)
        return total[:, None] * feeds.fed_shares


@dataclass(frozen=True)
class MaterialFlow:
    material: str
    feed_t_h: float | None
    stock_lasts_days: float | None
    """None where no stock was given, or none is used."""


@dataclass(frozen=True)
class Tonnage:
    """None is a figure that the analyses do not give."""

    throughput_t_h: float | None
    heat_input_mw: float | None
    ash_t_h: float | None
    slag_t_h: float | None
    """If all the ash melts: without what leaves as gas, such as CO2, SO3 and chlorides."""
    cost_per_day: float | None
    stocks_last_days: float | None
    """Until the first one runs out."""
    materials: list[MaterialFlow]


def tonnage(operation: Operation, feeds: Feeds) -> Tonnage:
    """Return the flows of one recipe."""
    (rates,), streams = operation.rates_t_h(feeds), feeds.streams
    stocks_t = np.array([operation.stocks_t.get(name, np.nan) for name in feeds.materials])
    days, total = stocks_t / (24 * np.where(rates > 0, rates, np.nan)), rates.sum()
    ash_t_h = total * streams.ash_pct / 100
    figures = (
        [total],
        total * _MW_OF_MJ_KG_AT_1_T_H * figure_of(streams, "lhv_mj_kg"),
        ash_t_h,
        ash_t_h * np.where(flagged(streams.lacks), np.nan, slag_yield(streams.ashes)),
        24 * total * streams.price_per_t,
        [np.fmin.reduce(days)],
    )
    throughput, heat, ash, slag, cost, lasts = plain(np.concatenate(figures))
    flows = zip(feeds.materials, plain(rates), plain(days), strict=True)
    return Tonnage(
        throughput, heat, ash, slag, cost, lasts, [MaterialFlow(*flow) for flow in flows]
    )
