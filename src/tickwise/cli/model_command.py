"""Commands that take a model: each field is an option, and several values make a sweep.

Such a command is written as an action, `action(selection, *, option, ...)`. Its command line combines the
fields of the model class, the keyword-only parameters of the action, --scenario, --scenarios and --save. A
parameter that is annotated with a dataclass stands for one option per field, which actions can share.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, cast

from cyclopts import App, Group, Parameter

from ..models.scenario_files import encode_scenario, parse_scenario_file
from ..sim.dotted_names import is_part_of
from ..sim.errors import InputError
from ..sim.model import Model
from ..sim.study.grid import combine_scenarios
from .dotted_options import extract_dotted_options
from .input_files import add_input_files
from .model_options import (
    FieldTexts,
    build_field_options,
    expand_boolean_flags,
    parse_field_values,
    sort_by_token_order,
)
from .named_scenarios import read_named_scenarios
from .output_files import declare_outputs, is_same_file, write_bytes

type ModelAction = Callable[..., None]

OPTION_GROUP = Group("Options", sort_key=1)
OPTION_COLLISION_PREFIX = "study_"
"""The prefix of an action's option when the model has a field of the same name."""

WATCH_OPTION_NAMES = ("watch", "pace")
INPUT_PATH_OPTION_NAMES = ("scenario", "scenarios", "store")
"""Every other option of type `Path` is an output file."""


@dataclass(frozen=True)
class ModelSelection:
    """The model that a command line describes, and the fields that have several values."""

    model: Model
    grid: dict[str, list[Any]]

    def require_single_model(self, command_name: str) -> Model:
        """Return the model, or raise InputError if a field has several values."""
        if self.grid:
            raise InputError(
                f"{command_name} requires a single scenario, got several values of {', '.join(self.grid)}"
            )
        return self.model


@dataclass(frozen=True, kw_only=True)
class _ScenarioOptions:
    """The options that every model command has."""

    scenario: Annotated[Path | None, Parameter(help="Start from the parameters in this TOML file.")] = None
    scenarios: Annotated[
        Path | None,
        Parameter(help="Run the named scenarios in this TOML file: one table of parameters each."),
    ] = None
    save: Annotated[Path | None, Parameter(help="Write the parameters to this TOML file.")] = None


def invoke_app(app: App, tokens: Sequence[str]) -> None:
    """Run the command that `tokens` select, and propagate every exception to the caller."""
    app.suppress_keyboard_interrupt = False
    app(tokens, print_error=False, exit_on_error=False, result_action="return_value")


def invoke_model_command(
    action: ModelAction, model_class: type[Model], tokens: Sequence[str], *, title: str, description: str
) -> None:
    """Parse `tokens` and call `action`. `title` and `description` are the heading of --help."""
    if tokens and not tokens[0].startswith("-"):
        raise InputError(
            f"{title} takes no positional argument, got {tokens[0]!r}. "
            f"Put an option such as --scenario before it; see {title} --help"
        )
    options = _collect_options(action, model_class)
    part_texts, declared_tokens = extract_dotted_options(tokens, model_class.model_fields)

    def call_action(**arguments: Any) -> None:
        option_values = {options[name].name: value for name, value in arguments.items() if name in options}
        field_texts = {name: texts for name, texts in arguments.items() if name not in options}
        field_texts = sort_by_token_order(field_texts | part_texts, tokens)
        selection = _select_model(
            model_class, field_texts, option_values.get("scenario"), option_values.get("scenarios")
        )
        add_input_files(selection.model.get_explicit_params())
        _declare_output_options(option_values)
        with _save_selection(selection, option_values.get("save")):
            action(selection, **_bind_options(action, option_values))

    # cyclopts derives the options from the signature of the function.
    parameters = build_field_options(model_class)
    parameters += [option.replace(name=name) for name, option in options.items()]
    call_action.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call_action.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}

    app = App(
        title, help=description, version_flags=[], help_format="plaintext", group_parameters=OPTION_GROUP
    )
    app.default(call_action)
    invoke_app(app, expand_boolean_flags(declared_tokens, model_class))


def _select_model(
    model_class: type[Model], field_texts: FieldTexts, scenario_path: Path | None, scenarios_path: Path | None
) -> ModelSelection:
    field_values = {name: parse_field_values(model_class, name, field_texts) for name in field_texts}
    scenarios = None if scenarios_path is None else read_named_scenarios(scenarios_path)
    scenario_changes = list((scenarios or {}).values())
    add_input_files([field_values, scenario_changes])

    # The part of a value that each scenario replaces must be set after it, even if it has one value.
    swept_names = [name for name, values in field_values.items() if len(values) > 1]
    varying_names = {*swept_names, *chain.from_iterable(scenario_changes)}
    deferred_names = [
        name for name in field_values if any(is_part_of(name, other) for other in varying_names)
    ]
    grid = {name: values for name, values in field_values.items() if name in swept_names + deferred_names}
    first_values = {name: values[0] for name, values in field_values.items() if name not in deferred_names}

    params = _get_required_values(model_class, scenario_changes)
    if scenario_path is not None:
        params |= parse_scenario_file(scenario_path, model_class)[1]
    model = model_class(**model_class.merge_params(params, first_values))
    return ModelSelection(model, cast(dict[str, list[Any]], combine_scenarios(grid, scenarios)))


def _get_required_values(model_class: type[Model], scenario_changes: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the first scenario's value of each required field that all scenarios set."""
    return {
        name: scenario_changes[0][name]
        for name, field in model_class.model_fields.items()
        if field.is_required() and scenario_changes and all(name in changes for changes in scenario_changes)
    }


@contextmanager
def _save_selection(selection: ModelSelection, path: Path | None) -> Iterator[None]:
    """Write a new --save file before the block, and an existing one after it, as a run may read it."""
    if path is None:
        yield
        return
    data = encode_scenario(selection.require_single_model("--save"))
    if path.expanduser().is_file():
        yield
        write_bytes(data, path)
    else:
        write_bytes(data, path)
        yield


def _collect_options(action: ModelAction, model_class: type[Model]) -> dict[str, inspect.Parameter]:
    """Return the options that are not model fields, by their name on the command line."""
    supports_watch = model_class.sketch is not Model.sketch
    options = {}
    for option in [*_iterate_options(action), *_iterate_options(_ScenarioOptions)]:
        if option.name in WATCH_OPTION_NAMES and not supports_watch:
            continue
        if option.name in model_class.model_fields:
            options[OPTION_COLLISION_PREFIX + option.name] = option
        else:
            options[option.name] = option
    return options


def _get_keyword_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [parameter for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def _is_option_dataclass(parameter: inspect.Parameter) -> bool:
    return is_dataclass(parameter.annotation)


def _iterate_options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    """Yield the keyword-only parameters of `function`, with each dataclass replaced by its fields."""
    for parameter in _get_keyword_parameters(function):
        if _is_option_dataclass(parameter):
            yield from _iterate_options(parameter.annotation)
        else:
            yield parameter


def _bind_options(function: Callable[..., Any], option_values: dict[str, Any]) -> dict[str, Any]:
    """Build the keyword arguments of `function` from flat option values: the inverse of _iterate_options."""
    arguments = {}
    for parameter in _get_keyword_parameters(function):
        if _is_option_dataclass(parameter):
            field_values = _bind_options(parameter.annotation, option_values)
            arguments[parameter.name] = parameter.annotation(**field_values)
        elif parameter.name in option_values:
            arguments[parameter.name] = option_values[parameter.name]
    return arguments


def _declare_output_options(option_values: dict[str, Any]) -> None:
    paths = {name: value for name, value in option_values.items() if isinstance(value, Path)}
    updates_scenario = (
        "save" in paths and "scenario" in paths and is_same_file(paths["save"], paths["scenario"])
    )
    output_paths = {name: path for name, path in paths.items() if name not in INPUT_PATH_OPTION_NAMES}
    declare_outputs(updated_path=paths["save"] if updates_scenario else None, **output_paths)
