"""The interface between a model, its methods and the service."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats
from app.errors import RefusedError
from app.notice_arrays import Warnings

Data = TypeVar("Data")
Query = TypeVar("Query")

Parameters = dict[str, NDArray[Any]]
"""A fitted method: arrays of numbers or text, never objects, so that it can be stored as npz."""

PRIOR_PREFIX = "prior."
"""Parameters named so are the same in many versions, and are stored once for all of them."""

Progress = Callable[[str, int, int], None]
"""Told what is being done, how many steps are done, and how many there are."""


def no_progress(task: str, done: int, total: int) -> None:
    """Do nothing: the `Progress` of a caller that shows none."""


@dataclass(frozen=True)
class Estimate:
    """A method's raw answer, before the model's physics step."""

    value: Floats
    spread: Floats
    """The method's own idea of its standard deviation. Held-out errors rescale it."""


@dataclass(frozen=True)
class Method(Generic[Data, Query]):
    """One way to fit a model."""

    name: str
    summary: str
    fit: Callable[[Data, int], Parameters]
    """The same data and seed give the same numbers."""
    predict: Callable[[Parameters, Query], Estimate]
    needs: Callable[[Data], str | None]
    """What the lab must measure before this can be fitted, in plain words; None if it can."""


@dataclass(frozen=True)
class Fitted:
    """A fitted method, with all that is needed to predict."""

    method: str
    parameters: Parameters
    interval_scale: float | None = None
    """Spreads to the half-width of a 90% interval. None when there was too little to score."""


@dataclass(frozen=True)
class Fold(Generic[Data]):
    train: Data
    test: Data


@dataclass(frozen=True)
class Errors:
    """How a fitted method did on held-out data, after the physics step."""

    loss: Floats
    """One for each held-out reading or curve, in the model's metric. The score is their mean."""
    in_spreads: Floats
    """|error| / spread, for each held-out value. The interval is calibrated on these."""


@dataclass(frozen=True)
class Predicted:
    """One quantity for the n subjects of a query: (n,), or (n, k) along `temperature_c`.

    NaN stands where no honest number exists, and then the warning gives the reason. Such a gap
    has `low` at +inf if the truth is above every limit, as for a slag that does not flow, or
    `high` at -inf if it is below them all.
    """

    quantity: str
    unit: str
    value: Floats
    low: Floats
    high: Floats
    warning: Warnings
    """(n,), or (n, k) where they differ along a curve."""
    temperature_c: Floats | None = None
    note: NDArray[np.object_] | None = None
    """(n,): information that is no cause for caution, such as a definition."""


@dataclass(frozen=True)
class Model(Generic[Data, Query]):
    """All that the service knows of a model."""

    name: str
    metric: str
    """Lower is better."""
    methods: Sequence[Method[Data, Query]]
    default_method: str
    """Live until a contest finds a better one."""
    paper_method: str
    fit: Callable[[Method[Data, Query], Data, int], Parameters]
    """The method's parameters, with what the model keeps for its warnings."""
    folds: Callable[[Data], Sequence[Fold[Data]]]
    """Empty when there is too little to score."""
    errors: Callable[[Method[Data, Query], Parameters, Data], Errors]
    predict: Callable[[Fitted, Query], list[Predicted]]
    """Through the physics step, with 90% intervals and warnings."""
    n_samples: Callable[[Data], int]

    def method(self, name: str) -> Method[Data, Query]:
        """Return the method of this name."""
        for method in self.methods:
            if method.name == name:
                return method
        known = ", ".join(method.name for method in self.methods)
        raise RefusedError(f'The {self.name} model has no method "{name}". It has: {known}.')
