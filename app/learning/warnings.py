"""Warnings for many subjects at once."""

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools

Sentences = NDArray[np.object_]


def where(applies: Bools, sentence: str) -> Sentences:
    """The sentence where it applies, and "" elsewhere."""
    sentences = np.full(applies.shape, "", dtype=object)
    sentences[applies] = sentence
    return sentences


_join = np.frompyfunc(lambda a, b: f"{a} {b}" if a and b else a or b, 2, 1)


def joined(first: Sentences, *others: Sentences | str) -> Sentences:
    """Join sentences element by element, with NumPy's broadcasting."""
    for other in others:
        first = np.asarray(_join(first, other), dtype=object)
    return first
