"""Inspection of compiled code: its normalized instructions, and the names that it references."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

_INTROSPECTION_NAMES = frozenset(
    ["locals", "vars", "eval", "exec", "_getframe", "currentframe", "stack", "f_locals"]
)


def normalize_bytecode(code: CodeType) -> list[Any]:
    """Describe `code` without its comments, docstring and line numbers."""
    instructions = []
    for instruction in dis.get_instructions(code):
        argument = instruction.argval
        if isinstance(argument, CodeType):
            argument = normalize_bytecode(argument)
        elif isinstance(argument, frozenset):
            argument = sorted(map(repr, argument))
        instructions.append((instruction.opname, argument))
    return [code.co_varnames, code.co_argcount, code.co_exceptiontable, instructions]


def collect_referenced_names(code: CodeType) -> set[str]:
    """Collect every name and string constant in `code`; any of them could name an attribute."""
    values = (value for nested in _walk_code_objects(code) for value in (*nested.co_names, *nested.co_consts))
    return {value for value in values if isinstance(value, str)}


def iterate_operands(code: CodeType, *opnames: str) -> Iterator[str]:
    """Yield the operands of the instructions named `opnames`."""
    for nested in _walk_code_objects(code):
        for instruction in dis.get_instructions(nested):
            if instruction.opname in opnames:
                yield instruction.argval


@lru_cache
def may_read_argument(code: CodeType, name: str) -> bool:
    """Return False only if `name` is a parameter of `code` that no instruction can read."""
    parameter_names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if name not in parameter_names or name in code.co_cellvars:
        return True
    if not _INTROSPECTION_NAMES.isdisjoint(code.co_names):
        return True
    return any(name in _get_loaded_locals(instruction) for instruction in dis.get_instructions(code))


def _get_loaded_locals(instruction: dis.Instruction) -> tuple[str, ...]:
    if "LOAD_FAST" not in instruction.opname:
        return ()
    if instruction.opname == "LOAD_FAST_AND_CLEAR":  # a comprehension saves a variable that it shadows
        return ()
    return instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)


def _walk_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code_objects(constant)
