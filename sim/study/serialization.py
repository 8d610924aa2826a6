"""Pickling of batches and user code, for execution in another process."""

import io
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from ..errors import TickwiseError
from ..fingerprint.digest import find_user_modules
from ..fingerprint.user_modules import is_user_module, list_user_modules
from .batch import ReplicationRange, RunSettings
from .worker_imports import ModuleCopies

_MODULE_LOCATION_ATTRIBUTES = ("__package__", "__path__", "__file__")
_LRU_CACHE_TYPE = type(cache(len))
_SHARED_GENERATOR_WARNING = (
    "a numpy generator is shared between runs, so each worker gets an unseeded one; for results that repeat, "
    "make it from the run's seed"
)
_IMPORT_TIME = time.time()


class BatchSerializer:
    """Pickles batches with the user's code, and with the whole user modules that their runs import."""

    def __init__(self, tasks: Iterable[ReplicationRange], settings: RunSettings) -> None:
        find_user_modules(task.scenario for task in tasks)  # imports those that are imported in functions
        self._settings = settings
        self._user_modules = list_user_modules()
        self._module_copies: ModuleCopies = dict.fromkeys(self._user_modules)

    def serialize_batches(self, batches: Iterable[list[ReplicationRange]]) -> list[bytes]:
        """Pickle the tasks, settings and module copies of each batch."""
        with _pickle_modules_by_value(self._user_modules.values()):
            return [_serialize_value((tasks, self._settings, self._module_copies)) for tasks in batches]

    def include_module(self, name: str) -> None:
        """Send the module `name` with later batches. If it cannot be pickled, workers import its file."""
        if self._module_copies.get(name, True):  # another batch has required it too
            return
        module = self._user_modules[name]
        try:
            with _pickle_modules_by_value(self._user_modules.values()):
                _serialize_value(module)
        except TickwiseError as error:
            path = Path(module.__file__ or "")
            if not path.is_file() or path.stat().st_mtime > _IMPORT_TIME:
                raise TickwiseError(f"module {name!r} may differ from its file, and {error}") from error
            del self._module_copies[name]
        else:
            self._module_copies[name] = module


@contextmanager
def _pickle_modules_by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Send the user's code itself: a worker may lack the file, or hold an older version of it."""
    added = [
        module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _serialize_value(value: object) -> bytes:
    file = io.BytesIO()
    try:
        _UserCodePickler(file).dump(value)
    except Exception as error:  # each type has its own way to refuse
        raise TickwiseError(f"the model cannot be sent to other processes ({error}); use jobs=1") from error
    return file.getvalue()


class _UserCodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles a script so that it behaves in a worker as it does here."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        # Cloudpickle would separate a module from its functions' globals, and so lose `script.BAYS = 2`.
        self._module_stubs: dict[int, ModuleType] = {}
        for module in filter(None, map(sys.modules.get, cloudpickle.list_registry_pickle_by_value())):
            self._module_stubs[id(module)] = stub = ModuleType(module.__name__)
            vars(stub).update(
                (name, value) for name, value in vars(module).items() if name in _MODULE_LOCATION_ATTRIBUTES
            )
            self.globals_ref[id(vars(module))] = _DeferredCall(vars, stub)

    def reducer_override(self, value: Any) -> Any:
        if stub := self._module_stubs.get(id(value)):
            content = {name: member for name, member in vars(value).items() if name != "__builtins__"}
            return _return_argument, (stub,), content
        if type(value) is _LRU_CACHE_TYPE and is_user_module(
            value.__module__
        ):  # a worker cannot import it by name
            return _rebuild_lru_cache, (value.__wrapped__, value.cache_parameters())
        # A generator's state is never copied, or every batch would draw the same numbers.
        for module in (random, np.random):
            if value is module.shuffle.__self__:  # reached by `from random import expovariate`, say
                return _get_global_rng, (module.__name__,)
        if isinstance(value, np.random.Generator):
            warnings.warn(_SHARED_GENERATOR_WARNING, stacklevel=1)
            return np.random.default_rng, ()
        if type(value) in (random.Random, np.random.RandomState):
            return type(value), ()
        return super().reducer_override(value)


class _DeferredCall:
    """Unpickles as `function(argument)`."""

    def __init__(self, function: Callable[[Any], Any], argument: object) -> None:
        self._call = function, (argument,)

    def __reduce__(self) -> Any:
        return self._call


def _return_argument[T](value: T) -> T:
    return value


def _rebuild_lru_cache(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _get_global_rng(module: str) -> object:
    return sys.modules[module].shuffle.__self__
