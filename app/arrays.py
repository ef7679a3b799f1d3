"""Short names for the array types that cross module borders."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Names = NDArray[np.str_]
Scalar = TypeVar("Scalar", bound=np.generic)
