"""What the dtg model learns from, and what it is asked."""

from dataclasses import dataclass

from app.arrays import Floats


@dataclass(frozen=True)
class Ramp:
    """The heating ramp of one TG run, without holds or cooling."""

    temperature_c: Floats
    """Strictly rising."""
    mass_pct: Floats
    """Of the specimen's initial mass."""
    heating_rate_c_min: float
    overshoot_c: float = 0.0
    """How far the specimen's own heat took its sensor above the programme."""


Replicates = tuple[Ramp, ...]


@dataclass(frozen=True)
class MeasuredBlend:
    shares: Floats
    """(k,) mass fractions that total 1, in the order of `BlendData.components`; some may be 0."""
    runs: Replicates
    """At any heating rates."""
    pure: tuple[Replicates, ...]
    """The runs of each component that were in force when this blend was made."""
    several_samples: bool = False
    """Whether its rates were run on separate samples."""


@dataclass(frozen=True)
class BlendData:
    """One set of k components in one gas, to be predicted at one heating rate."""

    components: tuple[str, ...]
    pure: tuple[Replicates, ...]
    """The current runs of each component, at least one each. They may be at other rates."""
    blends: tuple[MeasuredBlend, ...]
    """Every measured blend of two or more of these components."""
    atmosphere: str
    heating_rate_c_min: float
    rate_runs: tuple[Replicates, ...] = ()
    """For each component, runs that show how it answers to the rate. Without them, `pure` does."""
    several_samples: tuple[bool, ...] = ()
    """For each component, whether those rates were run on separate samples."""


@dataclass(frozen=True)
class BlendQuery:
    shares: Floats
    """(n, k) mass fractions; each row totals 1."""
    heating_rate_c_min: float | None = None
    """None is the rate of the version's data."""
