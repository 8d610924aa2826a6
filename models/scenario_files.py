"""Saving and loading a model's parameters as a TOML scenario file."""

import tomllib
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from ..sim.atomic_write import write_atomically
from ..sim.errors import InputError
from ..sim.fingerprint.equivalence import are_equivalent
from ..sim.formatting import truncate_repr
from ..sim.model import Model
from ..sim.notation import SerializableValue
from ..sim.parameters import Parameters
from .readers.text import MEGABYTE, FilePath, decode_text, prefix_input_errors, read_bounded_bytes
from .registry import get_built_in_model, migrate_format_1, normalize_model_name

SCENARIO_FORMAT_VERSION = 2
TOP_LEVEL_KEYS = {"format", "model", "parameters"}
MAX_FILE_BYTES = 200 * MEGABYTE


def save_scenario(model: Model, path: FilePath) -> None:
    """Write a model's explicitly set parameters to a TOML file.

    A log, board, maze or puzzle is embedded, so the file is self-contained.

    Parameters
    ----------
    model
        The model to save. Parameters left at their defaults are omitted.
    path
        The file to create or overwrite.

    Raises
    ------
    InputError
        If a parameter cannot be written and read back as an equivalent value, such as a function or a
        user-defined distribution. The file is then left unchanged.

    Examples
    --------
    >>> from pathlib import Path
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> tw.save_scenario(Bank(windows=3), "three_windows.toml")
    >>> print(Path("three_windows.toml").read_text(), end="")
    format = 2
    model = "Bank"
    <BLANKLINE>
    [parameters]
    windows = 3
    """
    write_atomically(path, encode_scenario(model))


def encode_scenario(model: Model) -> bytes:
    """Return the content of a scenario file, or raise `InputError` if it would not restore `model`."""
    import tomli_w

    parameters = {}
    for name, value in model.get_explicit_params().items():
        with prefix_input_errors(f"{name} cannot be saved"):
            parameters[name] = _convert_to_toml(value)
    document = {"format": SCENARIO_FORMAT_VERSION, "model": type(model).__name__, "parameters": parameters}
    text = tomli_w.dumps(document, multiline_strings=True)
    with prefix_input_errors(f"{type(model).__name__} cannot be saved"):
        data = _encode_text(text)
        restored_model = _restore_model(type(model), text)
    for name, value in model.get_explicit_params().items():
        restored_value = getattr(restored_model, name)
        if not are_equivalent(value, restored_value):
            raise InputError(
                f"{name} cannot be saved: {_describe_value(value)} would be read back as a different value, "
                f"{_describe_value(restored_value)}"
            )
    return data


def load_scenario(path: FilePath, model: type[Model] | None = None) -> Model:
    """Create a model from a TOML scenario file.

    Parameters
    ----------
    path
        A file in the format that `save_scenario` writes. A file of format 1, or without a `format` key, keeps
        the defaults of that format.
    model
        The model class. Required unless the model is built in, because a file cannot name code to import.

    Returns
    -------
    Model
        The model with the file's parameters.

    Raises
    ------
    InputError
        If the file is unreadable or malformed, names another model, or has an invalid parameter.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> tw.save_scenario(Bank(windows=3), "three_windows.toml")
    >>> tw.load_scenario("three_windows.toml")
    Bank(windows=3)
    """
    model_class, parameters = parse_scenario_file(path, model)
    with prefix_input_errors(path):
        return model_class(**parameters)


def parse_scenario_file(
    path: FilePath, model_class: type[Model] | None = None
) -> tuple[type[Model], dict[str, Any]]:
    """Return the model class and the unvalidated parameters of a scenario file."""
    with prefix_input_errors(path):
        document = parse_toml(decode_text(read_bounded_bytes(path, MAX_FILE_BYTES)))
        _validate_document(document)
        model_name = str(document.get("model", model_class.__name__ if model_class else ""))
        model_class = model_class or get_built_in_model(model_name)
        if normalize_model_name(model_name) != normalize_model_name(model_class.__name__):
            raise InputError(f"describes a {model_name}, expected a {model_class.__name__}")
    parameters = document.get("parameters", {})
    if document.get("format", 1) == 1:
        parameters = migrate_format_1(model_class, parameters)
    return model_class, parameters


def _encode_text(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"text must be valid Unicode: {error}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"a scenario file must have at most {MAX_FILE_BYTES:,} bytes, got {len(data):,}")
    return data


def _restore_model(model_class: type[Model], text: str) -> Model:
    try:
        return model_class(**tomllib.loads(text)["parameters"])
    except Exception as error:  # a user's validator can raise anything
        raise InputError(f"the file could not be read back ({error})") from error


def _describe_value(value: object) -> str:
    return f"{truncate_repr(value)} (type {type(value).__name__})"


def parse_toml(text: str) -> dict[str, Any]:
    """Parse a TOML document, or raise `InputError`."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}") from None


def _validate_document(document: dict[str, Any]) -> None:
    if not document:
        raise InputError("is empty")
    unknown_keys = document.keys() - TOP_LEVEL_KEYS
    if unknown_keys:
        raise InputError(
            f"unknown top-level key {min(unknown_keys)!r}. Put model parameters in the [parameters] table."
        )
    format_version = document.get("format", 1)
    if format_version not in range(1, SCENARIO_FORMAT_VERSION + 1):
        raise InputError(
            f"format must be from 1 to {SCENARIO_FORMAT_VERSION} in this release, got {format_version!r}"
        )
    parameters = document.get("parameters", {})
    if not isinstance(parameters, dict):
        raise InputError(f"parameters must be a [parameters] table, got {truncate_repr(parameters)}")


def _convert_to_key(key: object) -> str:
    return str(key.value if isinstance(key, Enum) else key)


def _convert_to_toml(value: object) -> object:
    match value:
        case None:
            return "none"
        case SerializableValue():
            return value.serialize()
        case Enum():
            return _convert_to_toml(value.value)
        case Parameters():
            return _convert_to_toml(value.get_explicit_params())
        case Mapping():
            return {_convert_to_key(key): _convert_to_toml(item) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [_convert_to_toml(item) for item in value]
        case Path():
            return str(value)
        case bool() | int() | float() | str():
            return value
    raise InputError(f"{truncate_repr(value)} has no TOML representation")
