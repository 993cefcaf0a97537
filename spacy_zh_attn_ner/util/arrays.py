"""Names for the types of array, and of offsets, that the modules pass around."""

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Singles = NDArray[np.float32]
type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
#: A start and an exclusive end.
type Offsets = tuple[int, int]
