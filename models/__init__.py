"""The built-in models. Each is imported on first access, so that using `Bank` does not import numba."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .registry import PACKAGE_BY_EXPORTED_NAME

if TYPE_CHECKING:
    from .bank import Bank, CustomerClass, InputUncertainty, Log
    from .cat_and_mouse import Board, CatAndMouse
    from .micromouse import Maze, Micromouse, MmsSolver, Motion
    from .rush_hour import Puzzle, RushHour

# Type checkers and the API reference read these literal names. A test compares them with the registry.
__all__ = [
    "Bank",
    "Board",
    "CatAndMouse",
    "CustomerClass",
    "InputUncertainty",
    "Log",
    "Maze",
    "Micromouse",
    "MmsSolver",
    "Motion",
    "Puzzle",
    "RushHour",
]


def __getattr__(name: str) -> Any:
    if name not in PACKAGE_BY_EXPORTED_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{PACKAGE_BY_EXPORTED_NAME[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
