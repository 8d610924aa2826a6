"""Loading of the model or function that a command line names, which may be in the user's own file."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model

from ..models.registry import get_built_in_model
from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name
from ..sim.model import Model
from ..sim.notation import parse_literal
from ..sim.study.function_model import FunctionModel
from ..sim.study.functions import find_seed_parameter


def load_model_class(reference: str) -> type[Model]:
    """Load a built-in model by name, FILE.py:Class, FILE.py:function, or the only model in FILE.py."""
    if ".py:" in reference:
        file_name, _, member_name = reference.rpartition(":")
    else:
        file_name, member_name = reference, ""
    if not file_name.endswith(".py"):
        return get_built_in_model(reference)

    module = _import_file(Path(file_name))
    functions = dict(inspect.getmembers(module, inspect.isfunction))
    if member_name in functions:
        return _wrap_function_as_model(functions[member_name])

    model_classes: dict[str, type[Model]] = dict(inspect.getmembers(module, _is_model_class))
    local_classes = [cls for cls in model_classes.values() if cls.__module__ == module.__name__]
    if member_name in model_classes:
        model_class = model_classes[member_name]
    elif not member_name and len(local_classes) == 1:
        model_class = local_classes[0]
    else:
        reason = format_unknown_name("model or function", member_name, [*model_classes, *functions])
        raise InputError(f"{file_name}: {reason}")
    model_class.model_rebuild()  # Resolves forward references, which the options need.
    return model_class


def load_function(reference: str) -> Callable[..., Any]:
    """Load FILE.py:function."""
    file_name, _, function_name = reference.rpartition(":")
    module = _import_file(Path(file_name))
    functions = dict(inspect.getmembers(module, inspect.isfunction))
    if function_name not in functions:
        raise InputError(f"{file_name}: {format_unknown_name('function', function_name, functions)}")
    return functions[function_name]


def _is_model_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Model)


def _wrap_function_as_model(function: Callable[..., Any]) -> type[Model]:
    signature = inspect.signature(function)
    seed_parameter = find_seed_parameter(function, signature, supplied_names=())
    seed_name = seed_parameter and seed_parameter.name
    fields: dict[str, Any] = {}
    for parameter in signature.parameters.values():
        is_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if is_keyword and parameter.name != seed_name:
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[parameter.name] = (
                Annotated[Any, BeforeValidator(_parse_literal_or_text)],
                Field(default, validate_default=False),
            )
    model_class = create_model(
        function.__name__,
        __base__=FunctionModel,
        __doc__=function.__doc__,
        __module__=function.__module__,
        **fields,
    )
    model_class.function = function
    return model_class


def _parse_literal_or_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        return parse_literal(value)
    except InputError:
        return value


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    module_name = f"{path.stem}_" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[module_name] = module
    sys.path.insert(0, str(path.resolve().parent))  # As `python FILE` does, so sibling modules import.
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line_numbers = [frame.lineno for frame in frames if frame.filename == spec.origin]
        location = f"{path}, line {line_numbers[-1]}" if line_numbers else str(path)
        raise InputError(f"{location}: {type(error).__name__}: {error}") from None
    return module
