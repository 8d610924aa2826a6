"""Dotted names, such as `service.mean`, which address a part of a nested parameter value."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from .distributions import Distribution
from .errors import InputError
from .formatting import format_unknown_name, truncate_repr
from .nested_parts import Parts, split_value
from .schedule import Schedule

MAX_LISTED_NAME_COUNT = 30


class Resolution(NamedTuple):
    """The result of `resolve_dotted_names`."""

    params: dict[str, Any]
    """The new value of each parameter that a dotted name changes."""
    assigned_values: dict[str, Any]
    """The validated value of those parameters and of each dotted name, before its own parts changed."""


def get_root_name(name: str) -> str:
    """Return the parameter that `name` belongs to."""
    return name.partition(".")[0]


def is_part_of(name: str, parent_name: str) -> bool:
    """Return whether `name` addresses a part of `parent_name`, at any depth."""
    return name.startswith(f"{parent_name}.")


def resolve_dotted_names(
    changes: Mapping[str, Any],
    get_parameter: Callable[[str], Any],
    validate_parameter: Callable[[str, Any], Any] = lambda _name, value: value,
) -> Resolution:
    """Apply the dotted names among `changes` to the values that `get_parameter` returns.

    The changes to one parameter take effect together, because `low` may be valid only with the new `high`.
    Only a name that is a part of another waits for that one to be validated, which may parse text.
    """
    dotted_names = [name for name in changes if "." in name]
    stages: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    for name in dotted_names:
        parent_count = sum(is_part_of(name, other_name) for other_name in dotted_names)
        stages[parent_count, get_root_name(name)][name] = changes[name]
    params = {root: get_parameter(root) for _, root in stages}
    assigned_values = dict(params)
    for (_, root), stage in sorted(stages.items()):
        params[root] = validate_parameter(root, _replace_parts(params[root], root, stage))
        for name, raw_value in stage.items():
            assigned_values[name] = raw_value
            with suppress(InputError):  # the change may have renamed the item
                assigned_values[name] = get_named_value(params, name)
    return Resolution(params, assigned_values)


def get_named_value(params: Mapping[str, Any], name: str) -> Any:
    """Return the parameter or the part that `name` addresses, or raise `InputError`."""
    if name in params:
        return params[name]
    prefix = get_root_name(name)
    if prefix not in params:
        raise InputError(format_unknown_name("parameter", prefix, params))
    value = params[prefix]
    while prefix != name:
        parts = split_value(value)
        key, prefix = _find_part(value, parts, prefix, name)
        value = parts.values[key]
    return value


def omit_parts(value: Any, prefix: str, names: Iterable[str]) -> Any:
    """Describe `value`, whose name is `prefix`, without those of its parts that `names` address."""
    names = [name for name in names if is_part_of(name, prefix)]
    if not names:
        return value
    parts = split_value(value)
    remaining = dict(parts.values)
    for part_name, key in _get_keys_by_spelling(parts).items():
        if f"{prefix}.{part_name}" in names:
            remaining.pop(key, None)
        elif key in remaining:
            remaining[key] = omit_parts(remaining[key], f"{prefix}.{part_name}", names)
    return {"type": getattr(parts.kind, "__name__", parts.kind), "parts": remaining}


def _replace_parts(value: Any, prefix: str, changes: Mapping[str, Any]) -> Any:
    """Return a copy of `value`, whose name is `prefix`. No name in `changes` is a part of another."""
    parts = split_value(value)
    changes_by_key: dict[Hashable, dict[str, Any]] = defaultdict(dict)
    prefixes: dict[Hashable, str] = {}
    for name, new_value in changes.items():
        key, part_prefix = _find_part(value, parts, prefix, name)
        if prefixes.setdefault(key, part_prefix) != part_prefix:
            raise InputError(f"a part must have one name, got both {prefixes[key]} and {part_prefix}")
        changes_by_key[key][name] = new_value
    nested_values = {
        key: _replace_parts(parts.values[key], part_prefix, changes_by_key[key])
        for key, part_prefix in prefixes.items()
        if part_prefix not in changes
    }
    try:
        new_values = {
            key: _parse_like(parts.values[key], changes[name])
            for key, name in prefixes.items()
            if name in changes
        }
        return parts.rebuild(nested_values | new_values)
    except (InputError, ValueError, TypeError) as error:
        reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        assignments = ", ".join(f"{name}={truncate_repr(item)}" for name, item in changes.items())
        raise InputError(f"cannot set {assignments}: {reason}") from None


def _parse_like(old_value: Any, new_value: Any) -> Any:
    """Parse the notation of a distribution or a schedule, which a plain dict or list would keep as text."""
    if isinstance(new_value, str) and "(" in new_value:
        for cls in (Distribution, Schedule):
            if isinstance(old_value, cls):
                return cls.of(new_value)
    return new_value


def _get_keys_by_spelling(parts: Parts) -> dict[str, Hashable]:
    """Add the spelling with underscores, to which the command line converts hyphens."""
    keys = parts.get_keys_by_name()
    return {name.replace("-", "_"): key for name, key in keys.items()} | keys


def _find_part(value: Any, parts: Parts, prefix: str, name: str) -> tuple[Hashable, str]:
    """Return the key and the dotted name of the part of `value` that `name` is, or is a part of."""
    keys = _get_keys_by_spelling(parts)
    path = name.removeprefix(f"{prefix}.")
    part_name = path
    while part_name not in keys and "." in part_name:  # a dict key may contain dots
        part_name = part_name.rpartition(".")[0]
    if part_name in keys:
        return keys[part_name], f"{prefix}.{part_name}"
    if not keys:
        raise InputError(f"{name} requires {prefix} to have parts, got {prefix}={truncate_repr(value)}")
    valid_names = list(parts.get_keys_by_name())
    if len(valid_names) > MAX_LISTED_NAME_COUNT:
        valid_names[MAX_LISTED_NAME_COUNT - 2 : -1] = ["..."]
    reason = format_unknown_name("part", part_name, valid_names)
    raise InputError(f"{name}: {reason} ({prefix} is {truncate_repr(value)})")
