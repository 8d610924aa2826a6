"""Classification of modules: user code, as opposed to Python, installed libraries and Tickwise."""

import os
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

PACKAGE_NAME = __name__.partition(".")[0]
_INSTALLATION_DIRECTORY_NAMES = ("site-packages", "dist-packages")


def is_user_module(module_name: str | None) -> bool:
    """Return whether the module `module_name` is user code."""
    top_level_name = str(module_name).partition(".")[0]
    if top_level_name in ("__main__", PACKAGE_NAME):
        return top_level_name == "__main__"
    namespace = getattr(sys.modules.get(str(module_name)), "__dict__", {})
    location = namespace.get("__file__") or next(iter(namespace.get("__path__") or ()), None)
    return _is_user_file(str(location)) if location else top_level_name not in sys.stdlib_module_names


def list_user_modules() -> dict[str, ModuleType]:
    """Return the imported user modules and packages that are written in Python, except the main script."""
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType
        and name == vars(module).get("__name__") != "__main__"
        and _is_python_source(vars(module))
        and is_user_module(name)
    }


def _is_python_source(namespace: dict[str, object]) -> bool:
    file_name = namespace.get("__file__")
    return str(file_name).endswith(".py") if file_name else bool(namespace.get("__path__"))


def import_user_module(module_name: str) -> ModuleType | None:
    """Import the module `module_name` if it is user code, and otherwise return None."""
    with suppress(Exception):  # the run reports a failing import
        spec = find_spec(module_name.partition(".")[0])
        if spec and spec.name != PACKAGE_NAME:
            location = spec.origin or "".join(spec.submodule_search_locations or ())
            if _is_user_file(location):
                return import_module(module_name)
    return None


@cache
def _is_user_file(file_name: str) -> bool:
    if not Path(file_name).is_absolute():  # such as "built-in"
        return False
    # A symbolic link can lead to a library directory (Homebrew), or out of one (Nix, uv).
    paths = {Path(file_name), Path(os.path.realpath(file_name))}
    directories = _find_library_directories(tuple(map(str, sys.path)))
    return all(directories.isdisjoint(path.parents) for path in paths)


@cache
def _find_library_directories(search_path: tuple[str, ...]) -> frozenset[Path]:
    """Find the directories of the standard library and of installed packages, also with links resolved."""
    directories = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    directories += [Path(os.__file__).parent, Path(sys.base_exec_prefix, "DLLs")]
    directories += [path for path in map(Path, search_path) if path.name in _INSTALLATION_DIRECTORY_NAMES]
    return frozenset([*directories, *(directory.resolve() for directory in directories)])
