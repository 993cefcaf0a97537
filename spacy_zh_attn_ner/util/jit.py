"""How our loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    jit = partial(njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # Nowhere to write the cache, as in a read-only container.
        return cast(Function, jit()(function))
