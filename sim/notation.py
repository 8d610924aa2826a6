"""Text notation of parameter values, such as "exponential(15)". The text is parsed, never evaluated."""

import ast
from collections.abc import Callable
from math import inf
from typing import Any, Self

from pydantic_core import CoreSchema, core_schema

from .errors import InputError
from .formatting import truncate_repr

_PARSE_ERRORS = (SyntaxError, ValueError, TypeError, MemoryError, RecursionError)
_INFINITY_NAMES = ("inf", "math.inf", "np.inf")


class SerializableValue:
    """An immutable parameter value that can be parsed from text and written to a scenario file."""

    @classmethod
    def of(cls, value: Any) -> Self:
        """Convert `value` to an instance of this class.

        Parameters
        ----------
        value
            An instance, or its serialized form.
        """
        raise NotImplementedError

    def serialize(self) -> Any:
        """Return the text or plain data from which `of` restores this value."""
        return str(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.of)


class _InfinityTransformer(ast.NodeTransformer):
    """Replaces the names of infinity, which has no literal, with a constant."""

    def visit_Name(self, node: ast.expr) -> ast.expr:
        return ast.Constant(inf) if ast.unparse(node) in _INFINITY_NAMES else node

    visit_Attribute = visit_Name


def _parse_expression(text: str) -> ast.expr:
    tree = ast.parse(text.strip(), mode="eval")
    return _InfinityTransformer().visit(tree.body) if "inf" in text else tree.body


def parse_literal(text: str) -> Any:
    """Parse a Python literal, such as a number, a list or a dict."""
    try:
        return ast.literal_eval(_parse_expression(text))
    except _PARSE_ERRORS:
        raise InputError(f"expected a number, list or dict, got {truncate_repr(text)}") from None


def parse_call(text: str, example: str) -> tuple[str, list[Any], dict[str, Any]]:
    """Parse a call with literal arguments into its lower-case name, positional and keyword arguments.

    >>> parse_call("Schedule([3, 4], every=30)", example="schedule([1, 2])")
    ('schedule', [[3, 4]], {'every': 30})
    """
    try:
        call = _parse_expression(text)
        if isinstance(call, ast.Call):
            args = [ast.literal_eval(arg) for arg in call.args]
            kwargs = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            return ast.unparse(call.func).lower().removeprefix("tw."), args, kwargs
    except _PARSE_ERRORS:
        pass
    raise InputError(f"expected text such as {example}, got {truncate_repr(text)}")


def evaluate_call[T](text: str, example: str, get_constructor: Callable[[str], Callable[..., T]]) -> T:
    """Parse a call, and pass its arguments to the constructor that `get_constructor(name)` returns."""
    name, args, kwargs = parse_call(text, example)
    constructor = get_constructor(name)
    try:
        return constructor(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"invalid arguments in {truncate_repr(text)}: {error}") from None
