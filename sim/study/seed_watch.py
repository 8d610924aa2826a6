"""Detection of code that seeds a generator with a constant, which would make all replications equal."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..fingerprint.user_modules import PACKAGE_NAME, is_user_module
from ..formatting import truncate_repr
from ..streams import StreamSeed

_TOOL_ID = 4  # sys.monitoring assigns 0, 1, 2 and 5 to debuggers and profilers
_NUMPY_SEED_FUNCTIONS = {
    id(getattr(np.random, name))
    for name in ("seed", "default_rng", "RandomState", "SeedSequence", "PCG64", "MT19937", "Philox", "SFC64")
}
_GLOBAL_GENERATOR = random.seed.__self__  # type: ignore[attr-defined]
_SEED_METHOD_CODE = random.Random.seed.__code__


class SeedCall(NamedTuple):
    location: str | None
    """The line of the user's code that caused the call, or None if Tickwise made it."""
    seed_text: str
    is_global: bool


class _GlobalSeeding(NamedTuple):
    location: str | None
    seed: Any


@contextmanager
def watch_seed_calls() -> Iterator[set[SeedCall]]:
    """Collect the calls inside the block that seed a generator of `random` or `numpy.random`.

    A global generator contributes only its last seed, and only if a sample was then drawn from it.
    """
    calls: set[SeedCall] = set()
    last_seedings: dict[ModuleType, _GlobalSeeding] = {}
    monitoring, events = sys.monitoring, sys.monitoring.events
    if monitoring.get_tool(_TOOL_ID) is not None:  # a study inside a watched run, or another tool
        yield calls
        return

    def add_call(frame: FrameType, seed: object, global_module: ModuleType | None) -> None:
        if isinstance(seed, np.random.Generator) or seed is None or seed is monitoring.MISSING:
            return
        location = _find_user_location(frame, is_stream=isinstance(seed, StreamSeed))
        if global_module is None:
            calls.add(SeedCall(location, truncate_repr(seed), is_global=False))
        else:
            last_seedings[global_module] = _GlobalSeeding(location, seed)

    def handle_call(_code: CodeType, _offset: int, function: object, first_argument: object) -> object:
        if id(function) not in _NUMPY_SEED_FUNCTIONS:
            return monitoring.DISABLE  # for this call site, so the run keeps its speed
        add_call(sys._getframe(1), first_argument, np.random if function is np.random.seed else None)
        return None

    def handle_seed_method(_code: CodeType, _offset: int) -> None:
        frame = sys._getframe(1)
        add_call(frame, frame.f_locals["a"], random if frame.f_locals["self"] is _GLOBAL_GENERATOR else None)

    monitoring.use_tool_id(_TOOL_ID, PACKAGE_NAME)
    try:
        monitoring.register_callback(_TOOL_ID, events.CALL, handle_call)
        monitoring.register_callback(_TOOL_ID, events.PY_START, handle_seed_method)
        monitoring.set_local_events(_TOOL_ID, _SEED_METHOD_CODE, events.PY_START)
        monitoring.set_events(_TOOL_ID, events.CALL)
        yield calls
    finally:
        monitoring.free_tool_id(_TOOL_ID)
    for module, (location, seed) in last_seedings.items():
        if _has_sampled(module, seed):
            calls.add(SeedCall(location, truncate_repr(seed), is_global=True))


def _has_sampled(module: ModuleType, seed: Any) -> bool:
    """Return whether the global generator of `module` has left the state that `seed` gave it."""
    if module is random:
        return random.getstate() != random.Random(seed).getstate()
    initial_state = np.random.RandomState(seed).get_state()
    return not all(map(np.array_equal, np.random.get_state(), initial_state, strict=False))


def _find_user_location(frame: FrameType | None, is_stream: bool) -> str | None:
    """Find the calling line of user code. For a stream, that may be a line that calls `Model.run`."""
    while frame is not None:
        module_name = str(frame.f_globals.get("__name__"))
        if module_name.startswith(str(__package__) if is_stream else f"{PACKAGE_NAME}."):
            return None
        if is_user_module(module_name):
            return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"
        frame = frame.f_back
    return None


def find_constant_seed(
    first_calls: set[SeedCall], second_calls: set[SeedCall], have_equal_metrics: bool
) -> SeedCall | None:
    """Find a call that makes two replications share their random numbers.

    A private generator with a constant seed may build fixed input, such as a map. It is a fault only if
    nothing else differs between the replications.
    """
    are_identical = have_equal_metrics and first_calls == second_calls
    constant_calls = sorted(call for call in first_calls & second_calls if call.location)
    return next((call for call in constant_calls if call.is_global or are_identical), None)
