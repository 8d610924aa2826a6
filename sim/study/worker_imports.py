"""Imports of user modules in a worker: a run gets the study's copy of a module, and not its file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from ..fingerprint.user_modules import list_user_modules

type ModuleCopies = dict[str, ModuleType | None]
"""The user modules of the study's process by name, with None for those that were not sent."""


class _MissingCopyFinder:
    """A meta path finder that records and fails the import of a module that the study has not sent."""

    def __init__(self, modules: ModuleCopies) -> None:
        self._modules = modules
        self.required_modules: list[str] = []

    def find_spec(self, name: str, _path: object, _target: object = None) -> None:
        if name in self._modules and self._modules[name] is None:
            self.required_modules.append(name)
            raise ImportError(f"module {name!r} has not been sent to this worker")


@contextmanager
def intercept_imports(modules: ModuleCopies) -> Iterator[list[str]]:
    """Make the copies in `modules` importable, and yield a list of the names imported that have no copy."""
    finder = _MissingCopyFinder(modules)
    for name, module in modules.items():
        sys.modules.pop(name, None)
        if module:
            sys.modules[name] = module
    sys.meta_path.insert(0, finder)
    try:
        yield finder.required_modules
    finally:
        sys.meta_path.remove(finder)
        for name in modules:
            sys.modules.pop(name, None)


def unload_user_modules() -> None:
    """Make the next import of each user module read its file again."""
    for name in list_user_modules():
        del sys.modules[name]
