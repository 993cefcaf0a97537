"""The decorator that compiles our loops with numba."""

from collections.abc import Callable
from functools import partial
from typing import cast

from numba import njit


def compiled[Function: Callable](function: Function) -> Function:
    jit = partial(njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # Nowhere to write the cache, as in a read-only container.
        return cast(Function, jit()(function))
