"""Fit one thermodynamic system to liquidus temperatures, held near the handbooks' constants.

The loss is a Huber loss on the liquidus, plus the negative log of the priors. Its gradient is
written out by hand, and Adam descends it.
"""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from app.arrays import Bools, Floats
from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS, cation_fractions, melt_pct
from app.learning.adam import Adam
from app.phases.invariants import INVARIANT_POINTS, InvariantPoint
from app.phases.liquid import Liquid, softplus_tangent
from app.phases.solids import END_MEMBERS, FORMULA_CATIONS, SOLID_OF_PHASE, SOLIDS
from app.phases.system import ALL_PHASES, Saturation, System, kilokelvin, with_traces

_RIDGES, _GROUPS = 64, 10
_BATCH, _COMPOUNDS_IN_BATCH = 384, 24
_RATE = 0.02
_HUBER_KK = 0.015
# The error in kK that costs one unit of log likelihood. Melts of one source share their errors.
_ERROR_SCALE_KK = 0.2
_HANDBOOK_POINT_WEIGHT = 3.0
# A phase's known saturation counts for less, the further below the liquidus it lies.
_SATURATION_WEIGHT, _NEAR_KK = 0.3, 0.1
# The priors' standard deviations.
_MELTING_STD_KK, _ESTIMATED_MELTING_STD_KK, _LOG_ENTROPY_STD = 0.015, 0.06, 0.17
_RIDGE_DECAY, _HEIGHT_DECAY, _PAIR_DECAY, _GROUP_DECAY = 0.02, 0.1, 0.5, 0.01
_FORMATION_KK, _GAS_CONSTANT = 1.6, 8.314
# Ridges start along acid-base reactions, in the order of `COMPONENTS`.
_BASICITY = np.array([-1, -0.3, -0.2, 0.5, 1, 0.7, -0.4, 1.4, 1.6, -2, 0.6, -0.7, 0, 1.2])

_CATIONS = ALL_PHASES.cations
_PURE = _CATIONS + np.float32(1e-9)
_MELTING_KK = kilokelvin(np.array([member.melting_c for member in END_MEMBERS], np.float32))
_CONGRUENT = np.array([member.congruent for member in END_MEMBERS])
_FUSION_ENTROPY = np.array([member.fusion_entropy for member in END_MEMBERS], np.float32)


@dataclass(frozen=True)
class Melts:
    """Melts whose liquidus is known."""

    x: Floats
    """(n, components): cation fractions."""
    liquidus_kk: Floats
    weight: Floats
    saturation_kk: Floats
    """(n, phases): where each phase saturates, if that is known too; else NaN."""

    @classmethod
    def of(cls, ashes: Ashes, liquidus_c: Floats, weight: Floats) -> Self:
        """Build from analyses, whose iron is taken as it was reported."""
        x = with_traces(cation_fractions(melt_pct(ashes, "unknown")))
        unknown = np.full((len(x), len(SOLID_OF_PHASE)), np.nan, np.float32)
        return cls(x, kilokelvin(liquidus_c).astype(np.float32), weight, unknown)

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Form:
    """Which terms a liquid may use, and how closely the solids' formation energies are kept."""

    kappa: float
    concave_ridges: int
    has_pairs: bool
    formation_weight: float


def fit_system(
    melts: Melts,
    form: Form,
    seed: int,
    steps: int,
    invariants: tuple[InvariantPoint, ...] = INVARIANT_POINTS,
) -> System:
    """Fit the liquid's coefficients and the solids' melting points and entropies."""
    random = np.random.default_rng(seed)
    weights = _Weights(form, melts.x[random.choice(len(melts.x), _RIDGES)], random)
    points, named_row, named_phases = _invariant_melts(invariants)
    pure, melting = with_traces(_CATIONS[_CONGRUENT]), _MELTING_KK[_CONGRUENT]
    importance = np.repeat(
        [_HANDBOOK_POINT_WEIGHT * k for k in (1, len(pure) / _COMPOUNDS_IN_BATCH)]
        + [melts.weight.sum() / _BATCH],
        [len(points.x), _COMPOUNDS_IN_BATCH, _BATCH],
    ).astype(np.float32)
    adam = Adam(weights.flat, memory=0.99)
    batches = random.choice(len(melts.x), (steps, _BATCH), p=melts.weight / melts.weight.sum())
    for step, rows in enumerate(batches):
        left = 1 - step / steps
        compounds = random.choice(len(pure), _COMPOUNDS_IN_BATCH)
        x = np.vstack([points.x, pure[compounds], melts.x[rows]])
        target = np.concatenate([points.liquidus_kk, melting[compounds], melts.liquidus_kk[rows]])
        system = weights.system()
        found = system.saturation(x)

        # The pull is the loss's gradient by each phase's saturation temperature.
        pull = _pull_of_liquidus(found.temperature, target, 0.005 + 0.04 * left**3)
        pull[-_BATCH:] += _pull_of_saturation(
            found.temperature[-_BATCH:], melts.saturation_kk[rows]
        )
        named = np.where(named_phases, found.temperature[named_row], 0)
        pull[named_row, named.argmax(axis=1)] += _huber_slope(named.max(axis=1) - target[named_row])
        by_heat, by_entropy = _through_saturation(found, pull * importance[:, None])
        gradient = weights.gradient(system, x, by_heat, by_entropy)
        adam.step(gradient, _RATE * min(1, (step + 1) / 50) * (left + 0.01))
    return weights.system()


def _pull_of_liquidus(saturation: Floats, liquidus: Floats, softness: float) -> Floats:
    """Share the error among the phases near the top, so that any of them may take over."""
    highest = saturation.max(axis=1)
    pull = np.exp(np.maximum((saturation - highest[:, None]) / softness, -30))
    return pull * (_huber_slope(highest - liquidus) / pull.sum(axis=1))[:, None]


def _pull_of_saturation(saturation: Floats, known: Floats) -> Floats:
    pull, rows = np.zeros_like(saturation), np.isfinite(known[:, 0])
    own, known = saturation[rows], known[rows]
    below = np.maximum(own, known) - known.max(axis=1, keepdims=True)
    nearness = np.exp(np.clip(below / _NEAR_KK, -30, 0))
    pull[rows] = _SATURATION_WEIGHT * nearness * _huber_slope(own - known)
    return pull


def _through_saturation(found: Saturation, pull: Floats) -> tuple[Floats, Floats]:
    """Carry a gradient by the temperatures back to each end-member's heat and entropy."""
    # A phase saturates where heat = T·entropy, both averaged over its end-members.
    heat = found.heat.copy()
    heat[:, : ALL_PHASES.mixed] *= found.shares
    by_heat = pull * found.temperature / ALL_PHASES.totals(heat)
    by_entropy = -by_heat * found.temperature
    shared_out = ALL_PHASES.shared_out
    return shared_out(by_heat, found.shares), shared_out(by_entropy, found.shares)


def _huber_slope(error: Floats) -> Floats:
    return np.clip(error / _HUBER_KK, -1, 1) / _ERROR_SCALE_KK


def _invariant_melts(points: tuple[InvariantPoint, ...]) -> tuple[Melts, list[int], Bools]:
    """Return the melts and, for each solid that a point names, the point's row and the phases."""
    ashes = Ashes.of(*(point.analysis() for point in points))
    melts = Melts.of(ashes, np.array([p.temperature_c for p in points]), np.ones(len(points)))
    rows = [row for row, point in enumerate(points) for _ in point.solids]
    solids = np.array([SOLIDS.index(name) for point in points for name in point.solids], int)
    return melts, rows, solids[:, None] == SOLID_OF_PHASE


def _formation_reactions() -> tuple[Floats, Floats]:
    """Return the reactions from solid oxides whose Gibbs energy is known, and that energy."""
    energy = np.array([member.formation_kj_mol for member in END_MEMBERS])
    energy /= _GAS_CONSTANT * FORMULA_CATIONS.sum(axis=1)
    # The last listing of an oxide is its stable form.
    places = {member.formula: place for place, member in enumerate(END_MEMBERS)}
    sources = [places["CaO 2F" if name == "F" else name] for name in COMPONENTS]
    reactions = np.eye(len(END_MEMBERS))
    reactions[:, sources] -= _CATIONS @ np.linalg.inv(_CATIONS[sources])
    known = np.isfinite(energy)
    return reactions[known].astype(np.float32), energy[known].astype(np.float32)


_REACTIONS, _FORMATION = _formation_reactions()
_FORMATION_STD = 0.1 * np.abs(_FORMATION) + 0.3


class _Weights:
    """The fitted numbers as one vector, each scaled so that one step size suits them all."""

    def __init__(self, form: Form, centres: Floats, random: np.random.Generator) -> None:
        size, members = len(COMPONENTS), len(END_MEMBERS)
        ridges = random.normal(0, 4, centres.shape) + _BASICITY * random.uniform(0, 8, (_RIDGES, 1))
        groups = random.normal(0, 0.6, (size, _GROUPS))
        # Silica starts in one group with the alkalis, and the oxides that unmix from it in another.
        for group, oxides in enumerate(["SiO2 Na2O K2O", "Fe2O3 FeO CaO MgO TiO2 MnO"]):
            groups[np.isin(COMPONENTS, oxides.split()), group] += 4.5
        first_and_scale = [
            (ridges - np.vecdot(ridges, centres)[:, None], 8.0),
            (np.full(_RIDGES, np.log(0.04)), 1.0),
            (np.zeros((size, size)), 6.0 * form.has_pairs),
            (groups, 3.0),
            (np.zeros(members), 0.4),
            (np.zeros(members), 0.12),
        ]
        self._first = [first.astype(np.float32) for first, _ in first_and_scale]
        self._scale = [scale for _, scale in first_and_scale]
        self._ends = np.cumsum([first.size for first in self._first])
        self._sign = np.where(np.arange(_RIDGES) < form.concave_ridges, -1, 1).astype(np.float32)
        self._formation_weight = form.formation_weight
        self._kappa = np.array(form.kappa, np.float32)
        self.flat = np.zeros(self._ends[-1], np.float32)

    def _parts(self) -> list[Floats]:
        moves = np.split(self.flat, self._ends[:-1])
        return [
            first + scale * move.reshape(first.shape)
            for first, scale, move in zip(self._first, self._scale, moves, strict=True)
        ]

    def system(self) -> System:
        """Return the system that the weights now describe."""
        ridges, log_heights, pairs, logits, log_entropy, melting_shift = self._parts()
        groups = np.exp(logits)
        groups /= groups.sum(axis=1, keepdims=True)
        liquid = Liquid(ridges, self._sign * np.exp(log_heights), pairs, groups, self._kappa)
        # An end-member's Gibbs energy is its own liquid's, less s·(Tm − T).
        enthalpy, log_activity = liquid.potentials(_PURE)
        fusion = _FUSION_ENTROPY * np.exp(log_entropy)
        return System(
            liquid,
            np.vecdot(enthalpy, _CATIONS) - fusion * (_MELTING_KK + melting_shift),
            -np.vecdot(log_activity, _CATIONS) - fusion,
        )

    def gradient(self, system: System, x: Floats, by_heat: Floats, by_entropy: Floats) -> Floats:
        """Return the loss's gradient, given that by each heat and entropy of dissolving in x."""
        ridges, log_heights, pairs, logits, log_entropy, melting_shift = self._parts()
        formed = _REACTIONS @ (system.enthalpy - _FORMATION_KK * system.entropy)
        miss = np.clip((formed - _FORMATION) / _FORMATION_STD, -2, 2)
        by_gibbs = self._formation_weight * (miss / _FORMATION_STD) @ _REACTIONS
        by_enthalpy = by_gibbs - by_heat.sum(axis=0)
        by_order = _FORMATION_KK * by_gibbs + by_entropy.sum(axis=0)
        by_ridges, by_log_heights, by_pairs, by_logits = _through_liquid(
            system.liquid,
            np.vstack([x, _PURE]),
            np.vstack([by_heat @ _CATIONS, by_enthalpy[:, None] * _CATIONS]),
            np.vstack([-by_entropy @ _CATIONS, by_order[:, None] * _CATIONS]),
        )
        heights, fusion = np.exp(log_heights), _FUSION_ENTROPY * np.exp(log_entropy)
        by_fusion = by_order - by_enthalpy * (_MELTING_KK + melting_shift)
        melting_std = np.where(_CONGRUENT, _MELTING_STD_KK, _ESTIMATED_MELTING_STD_KK)
        # A ridge is penalised by the curvature that it adds.
        bend = _RIDGE_DECAY / 2 * np.vecdot(ridges, ridges) + _HEIGHT_DECAY
        parts = [
            by_ridges + _RIDGE_DECAY * heights[:, None] * ridges,
            by_log_heights + heights * bend,
            by_pairs + _PAIR_DECAY * pairs,
            by_logits + _GROUP_DECAY * logits,
            by_fusion * fusion + log_entropy / _LOG_ENTROPY_STD**2,
            -by_enthalpy * fusion + melting_shift / melting_std**2,
        ]
        return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def _through_liquid(
    liquid: Liquid, x: Floats, by_enthalpy: Floats, by_activity: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Carry a gradient by `Liquid.potentials` back to ridges, log heights, pairs and logits."""
    along, total = x @ liquid.ridges.T, by_enthalpy.sum(axis=1, keepdims=True)
    slope, intercept = softplus_tangent(along)
    across = by_enthalpy @ liquid.ridges.T
    by_along = liquid.heights * slope * (1 - slope) * (across - total * along)
    by_pairs = x.T @ (by_enthalpy - 0.5 * total * x)
    groups, grouped = liquid.groups, x @ liquid.groups
    by_groups = by_activity.T @ np.log(grouped) + x.T @ (by_activity @ groups / grouped)
    return (
        (liquid.heights * slope).T @ by_enthalpy + by_along.T @ x,
        liquid.heights * (slope * across + total * intercept).sum(axis=0),
        (by_pairs + by_pairs.T) / 2,
        -liquid.kappa * groups * (by_groups - np.vecdot(by_groups, groups)[:, None]),
    )
