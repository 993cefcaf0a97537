"""Names for the types of array, and of offsets, that the modules pass around."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
#: A start and an exclusive end.
Offsets = tuple[int, int]
