"""Numba decorators and integer casts for the just-in-time (JIT) compiled planners."""

import logging
from collections.abc import Callable
from typing import Any, SupportsInt, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

logger = logging.getLogger(__name__)

to_int64 = cast("Callable[[SupportsInt], int]", np.int64)
"""Cast to int64. Passing a literal or a narrower integer would compile another overload of the callee."""
to_uint64 = cast("Callable[[SupportsInt], int]", np.uint64)
"""Cast to uint64. Numba omits the negative-index check for an unsigned index."""


def jit_cached[F: Callable[..., Any]](function: F, **options: bool) -> F:
    """Compile `function` on its first call, and cache the machine code if a cache directory is writable.

    A kernel has no bounds checks, so its callers validate indices. Numba invalidates the cache only when
    the file that defines the kernel changes: after editing a kernel that another file calls, delete the
    `__pycache__` directories under models/.
    """
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache directory is writable
        dispatcher = numba.njit(**options)(function)
    return cast("F", dispatcher)


def jit_no_refcount[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel without reference counting, which makes calls faster. It must not allocate."""
    return jit_cached(function, _nrt=False)


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Inline a function that does not allocate into its compiled callers. Python callers interpret it."""
    return cast("F", register_jitable(_nrt=False, forceinline=True)(function))


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """Log one warning when the first Tickwise kernel is compiled, to explain the delay."""

    should_notify = True

    def on_start(self, compilation: event.Event) -> None:
        if self.should_notify and compilation.data["dispatcher"].py_func.__module__.startswith("tickwise."):
            self.should_notify = False
            logger.warning("compiling a planner, which is needed only once")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())
