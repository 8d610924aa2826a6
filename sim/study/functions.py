"""Plain functions as models: which parameter receives the seed, and the call of one replication."""

import inspect
from collections.abc import Callable, Container
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..formatting import make_index_label
from ..global_random import seed_global_generators
from ..isolation import copy_mutable_values
from ..metrics import Metrics, normalize_metrics
from ..streams import derive_function_seed


class SeedParameter(NamedTuple):
    name: str
    is_positional: bool


def find_seed_parameter(
    function: Callable[..., Any], signature: inspect.Signature, supplied_names: Container[str]
) -> SeedParameter | None:
    """Find the parameter that receives the seed, or None if the function has none.

    It is the one named `seed`, or else a first parameter named like `random_seed` or `_`.
    """
    label = make_index_label(function)
    if isinstance(function, partial) and "seed" in function.keywords:
        raise InputError(f"{label}: seed must not be fixed, because every replication needs another")
    parameters = list(signature.parameters.values())
    first = parameters[0] if parameters else None
    candidates = [
        parameter
        for parameter in parameters
        if parameter.name not in supplied_names and _is_named_like_seed(parameter.name)
    ]
    if "seed" in signature.parameters:
        parameter = signature.parameters["seed"]
    elif first is not None and (candidates == [first] or first.name == "_"):
        parameter = first
    elif candidates:
        raise InputError(
            f"{label}: the parameter that receives the seed must be named seed, got {candidates[0].name!r}"
        )
    elif first is not None and first.kind is first.VAR_POSITIONAL:  # a wrapper that forwards its arguments
        if parameters[-1].kind is not first.VAR_KEYWORD:
            raise InputError(
                f"{label}: the parameter that receives the seed must be named seed, got *{first.name}. "
                "In a decorator, forward **kwargs too."
            )
        return SeedParameter("seed", is_positional=False)
    else:
        return None
    is_first_positional = parameter is first and parameter.kind is not parameter.KEYWORD_ONLY
    return SeedParameter(parameter.name, is_first_positional)


def _is_named_like_seed(name: str) -> bool:
    return name.lower().endswith("seed") or name == "random_state"


def get_default_arguments(signature: inspect.Signature) -> dict[str, Any]:
    """Return the defaults that can be passed by keyword, which include the keywords of a `partial`."""
    return {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty and parameter.kind is not parameter.POSITIONAL_ONLY
    }


def accepts_keyword(signature: inspect.Signature, name: str) -> bool:
    parameters = signature.parameters
    return name in parameters or any(item.kind is item.VAR_KEYWORD for item in parameters.values())


def call_function(
    function: Callable[..., Any],
    seed_parameter: SeedParameter | None,
    defaults: dict[str, Any],
    params: dict[str, Any],
    seed: int,
    rep: int,
) -> Metrics:
    """Run one replication of a plain function. A scalar result becomes the metric `value`."""
    args, kwargs = [], params | copy_mutable_values(defaults | params)
    if seed_parameter is not None and seed_parameter.is_positional:
        args.append(derive_function_seed(seed, rep))
    elif seed_parameter is not None:
        kwargs[seed_parameter.name] = derive_function_seed(seed, rep)
    with seed_global_generators(seed, rep):
        result = function(*args, **kwargs)
    is_scalar = isinstance(result, (float, Real, np.bool))
    return normalize_metrics({"value": result} if is_scalar else result, params)
