"""Digests of values and of user code, which detect edits.

Code is read from live objects, not from files: a class defined in a notebook has no file, and a file may
have been edited since its import. Comments, docstrings and line numbers are ignored. Stores contain these
digests, so the descriptions that are hashed are part of the store format. To cover more code, enqueue it
under a new name: a store compares only the names that it has recorded.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from copyreg import dispatch_table
from functools import cache, cached_property
from hashlib import sha256
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ..distributions import Categorical, ScipyDistribution, ScipyRandomVariable
from ..distributions.scipy_interop import format_random_variable, is_random_variable
from .bytecode import collect_referenced_names, iterate_operands, normalize_bytecode
from .user_modules import PACKAGE_NAME, import_user_module, is_user_module

_QUANTILES = np.linspace(0, 1, 101)
_PRIMITIVE_TYPES = (type(None), bool, int, float, complex, str, bytes)
_BUILT_IN_TYPES = (*_PRIMITIVE_TYPES, list, tuple, dict, set, frozenset)
_DESCRIPTOR_ATTRIBUTES = {
    property: "fget",
    cached_property: "func",
    staticmethod: "__func__",
    classmethod: "__func__",
}
_IGNORED_ATTRIBUTE_PREFIXES = ("__pydantic", "_abc", "__annot", "__dataclass", "model_config")
_VARIABLE_PREFIX = "variable "
_CACHED_FUNCTION_TYPE = type(cache(len))


def compute_digest(value: object) -> str:
    """Compute a digest of `value` and of all user code that it can reach."""
    visitor = _ObjectGraphVisitor()
    description = visitor.describe_value(value)
    return _hash_description([description, sorted(visitor.collect_digests().items())])


def compute_code_digests(target: object, lookup_names: Set[str] = frozenset()) -> dict[str, str]:
    """Compute a digest for each user function, class and global variable that `target` can reach.

    The package that defines `target` counts as user code even if it is installed. `lookup_names` are strings
    that the code receives, and may look up in `globals()` or in a module.
    """
    package_name = str(getattr(target, "__module__", None)).partition(".")[0]
    is_library = package_name == PACKAGE_NAME or package_name in sys.stdlib_module_names
    visitor = _ObjectGraphVisitor(target_package=None if is_library else package_name)
    description = visitor.describe_value(target)
    digests = {"the subject": _hash_description(description)} | visitor.collect_digests()
    for prefix, namespace in visitor.namespaces.items():
        for name in namespace.keys() & lookup_names:  # separately, so that no other digest depends on them
            digests[f"{prefix}[{name!r}]"] = compute_digest(namespace[name])
    return digests


def find_user_modules(values: Iterable[object]) -> set[ModuleType]:
    """Find the importable user modules that `values` can reach."""
    names = _visit_code(values).module_names
    return {sys.modules[name] for name in names if name in sys.modules and name != "__main__"}


def clear_function_caches(values: Iterable[object]) -> None:
    """Empty the `functools` caches of the user functions that `values` can reach."""
    for function in _visit_code(values).cached_functions:
        function.cache_clear()


def _visit_code(values: Iterable[object]) -> _ObjectGraphVisitor:
    visitor = _ObjectGraphVisitor(includes_data=False)
    for value in values:
        visitor.describe_value(value)
    visitor.collect_digests()
    return visitor


def _hash_description(description: object) -> str:
    return sha256(repr(description).encode(errors="replace")).hexdigest()[:20]


class _ObjectGraphVisitor:
    """Describes values as nested lists. User code appears in them by name, and gets a separate digest."""

    def __init__(self, includes_data: bool = True, target_package: str | None = None) -> None:
        self.module_names: set[str] = set()
        self.cached_functions: list[Any] = []
        self._referenced_names: set[str] = set()
        self._target_package = target_package
        self._current_name = ""
        self._includes_data = includes_data
        self._pending: list[tuple[str, Any]] = []
        self._visited: dict[tuple[str, int], Any] = {}  # holds the objects, so that no ID is reused
        self._ancestor_ids: set[int] = set()
        self.namespaces: dict[str, dict[str, Any]] = {}  # those in which any referenced name may be read

    def collect_digests(self) -> dict[str, str]:
        """Compute the digests of the code and variables visited so far, and of all that they reach."""
        digests_by_name: dict[str, list[str]] = {}
        while self._pending:
            name, value = self._pending.pop()
            self._current_name = name.removeprefix(_VARIABLE_PREFIX)
            if name.startswith(_VARIABLE_PREFIX):
                description = self.describe_value(value)
            elif isinstance(value, FunctionType):
                description = self._describe_function(value)
            else:
                description = self._describe_class(value)
            digests_by_name.setdefault(name, []).append(_hash_description(description))
            if not self._pending:
                self._enqueue_namespace_members()
        return {name: _hash_description(digests) for name, digests in digests_by_name.items()}

    def describe_value(self, value: Any) -> Any:
        if type(value) in _PRIMITIVE_TYPES:
            return value
        if isinstance(value, _BUILT_IN_TYPES) and type(value) not in _BUILT_IN_TYPES:
            self._enqueue_subclass_state(value)
        if isinstance(value, _PRIMITIVE_TYPES):
            return value
        if isinstance(value, ModuleType):
            if self._is_tracked_module(value.__name__):
                self.module_names.add(value.__name__)
                self.namespaces[value.__name__] = vars(value)
            return value.__name__
        if isinstance(value, FunctionType | type):
            if is_user_module(value.__module__):
                self.module_names.add(value.__module__)
                return self._enqueue_object(value.__qualname__, value)
            if self._is_tracked_module(value.__module__):
                self._enqueue_object(value.__qualname__, value)
            cells = getattr(value, "__closure__", None) if "<locals>" in value.__qualname__ else None
            closure = self._describe_children(value, _iterate_cell_contents(cells))
            return [value.__module__, value.__qualname__, closure]
        if isinstance(value, set | frozenset):
            return sorted(map(repr, self._describe_children(value, value)))
        return self._describe_children(value, self._get_children(value))

    def _is_tracked_module(self, module_name: str) -> bool:
        return is_user_module(module_name) or str(module_name).partition(".")[0] == self._target_package

    def _enqueue_subclass_state(self, value: object) -> None:
        """Enqueue what a subclass of a built-in type, such as a NamedTuple, has besides its content."""
        if self._is_tracked_module(type(value).__module__):
            self.describe_value(type(value))
            self._enqueue_attributes(self._current_name, value)
        if isinstance(value, defaultdict):
            name = f"{_VARIABLE_PREFIX}{self._current_name}.default_factory"
            self._enqueue_object(name, value.default_factory)

    def _enqueue_attributes(self, owner_name: str, owner: object) -> None:
        for name, value in (_get_static_attribute(owner, "__dict__") or {}).items():
            if not name.startswith("__"):
                self._enqueue_object(f"{_VARIABLE_PREFIX}{owner_name}.{name}", value)

    def _describe_children(self, parent: object, children: Iterable[Any]) -> list[Any]:
        if id(parent) in self._ancestor_ids:
            return ["itself"]
        self._ancestor_ids.add(id(parent))
        try:
            return [self.describe_value(child) for child in children]
        finally:
            self._ancestor_ids.remove(id(parent))

    def _get_children(self, value: Any) -> Iterable[Any]:
        if isinstance(value, list | tuple):
            return value
        if isinstance(value, dict):
            return value.items()
        if isinstance(value, random.Random | np.random.RandomState):
            return [type(value)]  # runs reseed these, so their state is not a setting
        if isinstance(value, BaseModel):
            return type(value), dict(value), value.__pydantic_private__
        if isinstance(value, ScipyDistribution):
            return [value.frozen]
        if isinstance(value, ScipyRandomVariable):
            return [value.variable]
        if is_random_variable(value):
            return _get_random_variable_parts(value)
        if type(value) is Categorical:  # a label can be any object, which its text does not identify
            return Categorical, value.labels, value.weights
        if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
            return [pd.DataFrame(value).to_csv()] if self._includes_data else []
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [value.shape, str(value.dtype), self._includes_data and sha256(value.tobytes()).digest()]
        if type(value) is _CACHED_FUNCTION_TYPE and is_user_module(value.__module__):
            self.cached_functions.append(value)
        wrapped_function = _get_wrapped_function(value)
        if wrapped_function:
            return [wrapped_function]
        if (type(value).__module__ or "").startswith(f"{PACKAGE_NAME}.") and hasattr(value, "serialize"):
            return type(value), value.serialize() if self._includes_data else None  # without its caches
        if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen scipy.stats distribution
            return value.dist.name, value.args, value.kwds, self._includes_data and value.ppf(_QUANTILES)
        return _get_pickle_state(value)

    def _enqueue_object(self, name: str, value: object) -> str:
        if (name, id(value)) not in self._visited:
            self._visited[name, id(value)] = value
            self._pending.append((name, value))
        return name

    def _describe_class(self, cls: type) -> list[Any]:
        description: list[Any] = [self.describe_value(cls.__bases__)]
        if issubclass(cls, BaseModel):
            for name, field in sorted((cls.model_fields | cls.__private_attributes__).items()):
                description.append(self.describe_value([name, field.default, field.default_factory]))
        for name, member in sorted(vars(cls).items()):
            if name.startswith(_IGNORED_ATTRIBUTE_PREFIXES):
                continue
            if isinstance(member, property):
                for role, accessor in (("setter", member.fset), ("deleter", member.fdel)):
                    if isinstance(accessor, FunctionType):
                        self._enqueue_object(f"{cls.__qualname__}.{name}.{role}", accessor)
            if isinstance(member, (FunctionType, type, *_DESCRIPTOR_ATTRIBUTES)):
                description.append([name, self.describe_value(member)])
            elif not name.startswith("__"):
                description.append(
                    self._enqueue_object(f"{_VARIABLE_PREFIX}{cls.__qualname__}.{name}", member)
                )
        return description

    def _describe_function(self, function: FunctionType) -> list[Any]:
        code, scope = function.__code__, function.__globals__
        self._referenced_names |= collect_referenced_names(code)
        global_names = iterate_operands(code, "LOAD_GLOBAL", "LOAD_NAME")
        variables = {name: scope[name] for name in global_names if name in scope}
        variables.update(zip(code.co_freevars, _iterate_cell_contents(function.__closure__)))
        for name, value in variables.items():
            self._enqueue_object(f"{_VARIABLE_PREFIX}{name}", value)
        self._enqueue_attributes(function.__qualname__, function)
        if "globals" in code.co_names or "eval" in code.co_names:
            self.namespaces["globals()"] = scope
            default_values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            self._referenced_names.update(value for value in default_values if isinstance(value, str))
        for module_name in iterate_operands(code, "IMPORT_NAME"):
            self.describe_value(import_user_module(module_name))
        defaults = self.describe_value([function.__defaults__, function.__kwdefaults__])
        return [normalize_bytecode(code), defaults]

    def _enqueue_namespace_members(self) -> None:
        """Enqueue the attributes that any function names, since a module can be passed as an argument."""
        for prefix, namespace in sorted(self.namespaces.items()):
            for name in sorted(namespace.keys() & self._referenced_names):
                if not name.startswith("__"):
                    self._enqueue_object(f"{_VARIABLE_PREFIX}{prefix}.{name}", namespace[name])


def _get_random_variable_parts(variable: Any) -> list[Any]:
    """Return what defines a scipy random variable. Its pickled state includes caches, which change."""
    operands = [*filter(is_random_variable, vars(variable).values()), *getattr(variable, "components", ())]
    # `make_distribution` copies the methods of the user's object to a new class.
    owners = [
        getattr(member, "__self__", member) for member in vars(type(variable)).values() if callable(member)
    ]
    user_code = [owner for owner in owners if is_user_module(getattr(owner, "__module__", "builtins"))]
    weights = getattr(variable, "weights", None)  # the text rounds them
    return [type(variable), format_random_variable(variable), operands, weights, user_code]


def _get_wrapped_function(value: object) -> Any:
    """Return the function inside a descriptor, a decorator or a numba dispatcher, or None."""
    attribute_name = _DESCRIPTOR_ATTRIBUTES.get(type(value), "__wrapped__")
    return _get_static_attribute(value, attribute_name) or _get_static_attribute(value, "py_func")


def _get_static_attribute(value: object, name: str) -> Any:
    try:
        return object.__getattribute__(value, name)  # bypasses __getattr__, which can return anything
    except AttributeError:
        return None


def _get_pickle_state(value: object) -> list[Any]:
    try:
        reducer = dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in parts]
    except Exception:  # a lock or an open file has no state to compare
        return [type(value)]


def _iterate_cell_contents(cells: tuple[CellType, ...] | None) -> Iterator[Any]:
    for cell in cells or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the variable is not yet assigned
            yield None
