"""The fields of a model as command-line options, and the text of those options as field values."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import EnumType
from itertools import pairwise
from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from ..models.readers.file_value import FileBackedValue
from ..sim.distributions import Distribution
from ..sim.errors import InputError
from ..sim.model import Model
from ..sim.notation import parse_literal
from ..sim.parameters import iterate_annotation_types
from .dotted_options import parse_part_value
from .model_help import get_field_descriptions
from .model_loader import load_function

type FieldTexts = dict[str, list[str]]
"""The unparsed values on the command line, by field name."""

FIELD_GROUP = Group("Parameters (several values make a sweep; --name.part sets a part of one)", sort_key=0)


def build_field_options(model_class: type[Model]) -> list[inspect.Parameter]:
    """Build one option for each field. Each takes a list of strings, which the model validates later."""
    descriptions = get_field_descriptions(model_class)
    return [
        _build_field_option(name, field, descriptions.get(name, ""))
        for name, field in model_class.model_fields.items()
    ]


def expand_boolean_flags(tokens: Sequence[str], model_class: type[Model]) -> list[str]:
    """Rewrite a bare `--jockey` as `--jockey True`, and `--no-jockey` as `--jockey False`."""
    expanded_tokens = []
    for token, next_token in pairwise([*tokens, "--"]):
        option_name = token.removeprefix("--").removeprefix("no-")
        field = model_class.model_fields.get(option_name.replace("-", "_"))
        is_bare_option = option_name != token and next_token.startswith("-")
        if is_bare_option and field and bool in iterate_annotation_types(field.annotation):
            is_enabled = token == f"--{option_name}"
            expanded_tokens += [f"--{option_name}", str(is_enabled)]
        else:
            expanded_tokens.append(token)
    return expanded_tokens


def sort_by_token_order(field_texts: FieldTexts, tokens: Sequence[str]) -> FieldTexts:
    """Order the fields as on the command line, because the first swept field is the x axis of a plot."""
    option_names = [token.lstrip("-").removeprefix("no-").partition("=")[0] for token in tokens]
    field_names = [option_name.replace("-", "_") for option_name in option_names]
    return {name: field_texts[name] for name in [*field_names, *field_texts] if name in field_texts}


def parse_field_values(model_class: type[Model], name: str, field_texts: FieldTexts) -> list[Any]:
    """Resolve the files, functions and choices among the values of field `name`. Other text is unchanged."""
    texts = field_texts[name]
    if not texts:
        raise InputError(f"{_format_option_name(name)} requires at least one value, got none")
    if "." in name:
        return list(map(parse_part_value, texts))
    annotation_types = list(iterate_annotation_types(model_class.model_fields[name].annotation))
    for annotation_type in annotation_types:
        if isinstance(annotation_type, type) and issubclass(annotation_type, FileBackedValue):
            return _load_file_backed_values(annotation_type, texts, field_texts)
    if Callable in annotation_types:
        return [load_function(text) if ".py:" in text else text for text in texts]
    if Distribution in annotation_types:  # A number is then labelled as a number, as it is from Python.
        return [_parse_number_or_text(text) for text in texts]
    choices = _get_choices_by_lowercase_name(annotation_types)
    return [choices.get(text.lower(), text) for text in texts]


def _parse_number_or_text(text: str) -> object:
    with suppress(InputError):
        value = parse_literal(text)
        if type(value) in (int, float):
            return value
    return text


def _format_option_name(field_name: str) -> str:
    return "--" + field_name.replace("_", "-")


def _build_field_option(name: str, field: FieldInfo, description: str) -> inspect.Parameter:
    option = Parameter(
        name=[_format_option_name(name)],
        consume_multiple=True,
        negative=(),
        json_list=False,
        help=_format_field_help(field, description),
        group=FIELD_GROUP,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[list[str] | None, option]
    )


def _format_field_help(field: FieldInfo, description: str) -> str:
    parts = [description] if description else []
    choices = [value for value in iterate_annotation_types(field.annotation) if isinstance(value, str)]
    if choices:
        parts.append(f"[{', '.join(choices)}]")
    if not field.is_required() and field.default_factory is None and field.default not in (None, ()):
        parts.append(f"[default: {field.default}]")
    return " ".join(parts)


def _load_file_backed_values(
    value_class: type[FileBackedValue], texts: list[str], field_texts: FieldTexts
) -> list[FileBackedValue | None]:
    """Load every board, maze or puzzle that `texts` specify. A file or a directory may contain many."""
    reader_options = {
        name: parse_literal(field_texts[name][0])
        for name in value_class.reader_option_names
        if field_texts.get(name)
    }
    values: list[FileBackedValue | None] = []
    for text in texts:
        if text.lower() == "none":
            values.append(None)
        else:
            values.extend(value_class.load_all(text, **reader_options))
    return values


def _get_choices_by_lowercase_name(annotation_types: list[Any]) -> dict[str, Any]:
    """Map each spelling of the `Literal` values and enum members in an annotation to its value."""
    choices: dict[str, Any] = {
        str(literal).lower(): literal for literal in annotation_types if isinstance(literal, str | int)
    }
    enum_classes: list[Any] = [value for value in annotation_types if isinstance(value, EnumType)]
    for enum_class in enum_classes:
        for member in enum_class:
            choices[str(member.value).lower()] = member
            choices[member.name.lower()] = member
    return choices
