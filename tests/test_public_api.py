"""Every public function and class has a signature and a NumPy-style docstring."""

import inspect
import re
from importlib import import_module
from importlib.metadata import version

import pytest

import tickwise as tw
from tickwise.models.registry import BUILT_IN_MODELS

PUBLIC_MODULES = [
    "tickwise",
    "tickwise.models",
    "tickwise.sim.look",
    *(f"tickwise.models.{package}" for package in BUILT_IN_MODELS),
]
SECTION_PATTERN = r"^{}\n-+\n(.*?)(?=^[A-Z][\w ]+\n-+$|\Z)"


def is_defined_in_tickwise(value):
    return (inspect.isclass(value) or inspect.isroutine(value)) and value.__module__.startswith("tickwise")


def find_exported_objects():
    modules = map(import_module, PUBLIC_MODULES)
    values = (getattr(module, name) for module in modules for name in module.__all__)
    return list(dict.fromkeys(filter(is_defined_in_tickwise, values)))


def find_public_methods(classes):
    """Find the methods that the classes define or inherit from Tickwise, each implementation once."""
    members = (
        member
        for cls in classes
        for name, member in inspect.getmembers_static(cls)
        if not name.startswith(("_", "model_"))
    )
    functions = (getattr(member, "__func__", member) for member in members)
    return list(dict.fromkeys(filter(is_defined_in_tickwise, filter(inspect.isfunction, functions))))


def get_section(documented_object, title):
    docstring = inspect.getdoc(documented_object) or ""
    match = re.search(SECTION_PATTERN.format(title), docstring, re.MULTILINE | re.DOTALL)
    return match[1] if match else ""


def get_documented_parameter_names(documented_object):
    text = get_section(documented_object, "Parameters") + get_section(documented_object, "Attributes")
    entries = re.findall(r"^\S[^:\n]*", text, re.MULTILINE)
    return {name for entry in entries for name in re.findall(r"\w+", entry)}


def format_test_id(value):
    return f"{value.__module__.removeprefix('tickwise.')}.{value.__qualname__}"


EXPORTED_OBJECTS = find_exported_objects()
PUBLIC_METHODS = find_public_methods(filter(inspect.isclass, EXPORTED_OBJECTS))


@pytest.mark.parametrize("value", EXPORTED_OBJECTS + PUBLIC_METHODS, ids=format_test_id)
def test_docstring_describes_every_parameter(value):
    has_builtin_constructor = inspect.isclass(value) and issubclass(value, Exception)
    parameters = {} if has_builtin_constructor else inspect.signature(value).parameters
    expected_names = parameters.keys() - {"self", "cls"}
    if inspect.isclass(value) and hasattr(value, "model_fields"):
        expected_names = value.model_fields.keys()

    assert inspect.getdoc(value)
    assert expected_names - get_documented_parameter_names(value) == set()


@pytest.mark.parametrize("value", EXPORTED_OBJECTS, ids=format_test_id)
def test_docstring_has_example(value):
    assert "Examples\n" in value.__doc__
    assert ">>> " in get_section(value, "Examples")


def test_version_matches_package_metadata():
    assert tw.__version__ == version("tickwise")
