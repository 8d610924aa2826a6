"""Detection of exact runs, which use no random number. One exact replication implies that all are equal."""

import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from types import CodeType, FrameType
from typing import Any

import numpy as np

from ..fingerprint.bytecode import may_read_argument
from ..fingerprint.user_modules import PACKAGE_NAME, is_user_module
from ..global_random import derive_global_seed
from ..model import Model
from ..run import Run
from .functions import SeedParameter
from .scenarios import Scenario

_TOOL_ID = 3  # seed_watch has 4
_SEED_METHOD_CODE = random.Random.seed.__code__
_ENTROPY_METHODS = (random.SystemRandom.getrandbits, random.SystemRandom.random)  # NumPy calls the first
_FORWARDING_PACKAGES = ("random", "secrets", "copy", "numpy")


class ExactnessCheck:
    """Decides whether the run that has just finished was exact. In case of doubt, it was not."""

    def __init__(self) -> None:
        self.has_used_entropy = False
        """Whether user code has created a generator without a seed. The caller resets it before a run."""

    def is_exact(self, scenario: Scenario, run: Run | None, seed: int, rep: int) -> bool:
        """Check the last run of `scenario`. `run` is None for a function. Advances the global generators."""
        if run is None:
            may_depend_on_seed = _may_read_seed(scenario.target, scenario.seed_parameter)
        else:
            overrides_run = type(run.model).run is not Model.run  # an override receives the seed
            may_depend_on_seed = overrides_run or run.streams.has_used_seed()
        if may_depend_on_seed or self.has_used_entropy or not scenario.is_repeatable:
            return False
        if not scenario.has_user_code:  # the global generators were not seeded
            return True
        # This is ten times faster than a comparison of the generators' states.
        return (random.random(), np.random.random()) == _compute_first_samples(derive_global_seed(seed, rep))

    @contextmanager
    def watch_entropy(self) -> Iterator[None]:
        """Keep `has_used_entropy` up to date inside the block."""
        monitoring, event = sys.monitoring, sys.monitoring.events.PY_START
        if monitoring.get_tool(_TOOL_ID) is not None:  # a study inside a run, or another tool
            yield
            return
        monitoring.use_tool_id(_TOOL_ID, PACKAGE_NAME)
        try:
            monitoring.register_callback(_TOOL_ID, event, self._handle_call)
            for code in (_SEED_METHOD_CODE, *(method.__code__ for method in _ENTROPY_METHODS)):
                monitoring.set_local_events(_TOOL_ID, code, event)
            yield
        finally:
            monitoring.free_tool_id(_TOOL_ID)

    def _handle_call(self, code: CodeType, _offset: int) -> None:
        frame = sys._getframe(1)
        if (code is not _SEED_METHOD_CODE or frame.f_locals["a"] is None) and _is_called_by_user(frame):
            self.has_used_entropy = True


def _is_called_by_user(frame: FrameType | None) -> bool:
    """Exclude libraries and imports, which create generators once in each worker, as `tempfile` does."""
    while frame is not None:
        module_name = str(frame.f_globals.get("__name__"))
        if module_name.partition(".")[0] not in _FORWARDING_PACKAGES:
            return frame.f_code.co_name != "<module>" and is_user_module(module_name)
        frame = frame.f_back
    return False


@lru_cache(maxsize=1024)
def _compute_first_samples(global_seed: int) -> tuple[float, float]:
    """Return the first sample of each global generator. This reseeds them, as the next run does again."""
    random.seed(global_seed)
    np.random.seed(global_seed)
    return random.random(), np.random.random()


def _may_read_seed(function: Callable[..., Any] | Model, seed_parameter: SeedParameter | None) -> bool:
    if seed_parameter is None:
        return False
    while isinstance(function, partial):
        function = function.func
    if not inspect.isroutine(function):
        function = type(function).__call__
    code = getattr(function, "__code__", None)
    return code is None or hasattr(function, "__wrapped__") or may_read_argument(code, seed_parameter.name)
