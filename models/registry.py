"""The table of built-in models. A model's package is imported only when the model is requested."""

from importlib import import_module
from typing import Any, NamedTuple

from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name
from ..sim.model import Model


class BuiltInModel(NamedTuple):
    """What is known about a built-in model without importing it."""

    class_name: str
    description: str
    other_exported_names: tuple[str, ...]
    """The names besides `class_name` that `tickwise.models` exports from the model's package."""
    has_migration: bool = False
    """Whether the package has a module `migration`, because its defaults differ from scenario format 1's."""


BUILT_IN_MODELS = {
    "bank": BuiltInModel(
        class_name="Bank",
        description="Customers queue at the windows of a bank.",
        other_exported_names=("CustomerClass", "InputUncertainty", "Log"),
        has_migration=True,
    ),
    "cat_and_mouse": BuiltInModel(
        class_name="CatAndMouse",
        description="A cat chases a mouse across a board with obstacles.",
        other_exported_names=("Board",),
    ),
    "micromouse": BuiltInModel(
        class_name="Micromouse",
        description="A robot explores a maze, proves the best path and runs it.",
        other_exported_names=("Maze", "MmsSolver", "Motion"),
    ),
    "rush_hour": BuiltInModel(
        class_name="RushHour",
        description="Cars make way for the red one, in as few moves as possible.",
        other_exported_names=("Puzzle",),
    ),
}
"""The built-in models by package name. The command line has one command for each."""

PACKAGE_BY_EXPORTED_NAME = {
    name: package
    for package, entry in BUILT_IN_MODELS.items()
    for name in (entry.class_name, *entry.other_exported_names)
}


def get_built_in_model(name: str) -> type[Model]:
    """Import the built-in model with this class name or command name."""
    for package, entry in BUILT_IN_MODELS.items():
        if normalize_model_name(name) == normalize_model_name(package):
            model_class: type[Model] = getattr(import_module(f".{package}", __package__), entry.class_name)
            return model_class
    command_names = [package.replace("_", "-") for package in BUILT_IN_MODELS]
    raise InputError(format_unknown_name("built-in model", name, command_names))


def migrate_format_1(model_class: type[Model], parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that give a scenario file of format 1 its original meaning."""
    for package, entry in BUILT_IN_MODELS.items():
        if entry.has_migration and issubclass(model_class, get_built_in_model(package)):
            parameters = import_module(f".{package}.migration", __package__).migrate_format_1(parameters)
    return parameters


def normalize_model_name(name: str) -> str:
    """Map the spellings of a model name ("RushHour", "rush-hour", "rush_hour") to one string."""
    return name.lower().replace("-", "").replace("_", "")
