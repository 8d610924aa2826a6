"""Seeding of the global generators of `random` and `numpy.random`, so that an unmodified script repeats."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Literal

import numpy as np

from .streams import derive_function_seed

_scope: ContextVar[Literal["user", "batch", "run"]] = ContextVar("global_random_scope", default="user")
"""Whose state the global generators hold."""


def derive_global_seed(seed: int, rep: int) -> int:
    """Derive the seed of the global generators. They must differ from a function's `random.Random(seed)`."""
    return derive_function_seed(seed, rep) ^ 0x5BD1E995


@contextmanager
def preserve_global_state() -> Iterator[None]:
    """Restore the global generators after the block. That is slow, so a batch does it only once."""
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)
    try:
        with _scope.set("batch"):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def seed_global_generators(seed: int, rep: int) -> Iterator[None]:
    """Seed the global generators for a replication. A run inside another continues that run's streams."""
    scope = _scope.get()
    with preserve_global_state() if scope == "user" else nullcontext(), _scope.set("run"):
        if scope != "run":
            global_seed = derive_global_seed(seed, rep)
            random.seed(global_seed)
            np.random.seed(global_seed)
        yield
