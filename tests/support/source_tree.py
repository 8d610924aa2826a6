"""The syntax trees of Tickwise's modules and the imports between them, read without running any code."""

import ast
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from tickwise.models.registry import PACKAGE_BY_EXPORTED_NAME

PROJECT_ROOT = Path(__file__).resolve().parents[2]
PACKAGE_DIRECTORIES = {
    "tickwise": PROJECT_ROOT / "src" / "tickwise",
    "tickwise.sim": PROJECT_ROOT / "sim",
    "tickwise.models": PROJECT_ROOT / "models",
    "tickwise.analysis": PROJECT_ROOT / "analysis",
}


class SourceModule(NamedTuple):
    name: str
    package: str
    """The package that relative imports start from."""
    tree: ast.Module


class Import(NamedTuple):
    importer: str
    target: str
    is_type_checking_only: bool


def parse_modules() -> dict[str, SourceModule]:
    """Parse every module of Tickwise, and return them by name."""
    modules = {}
    for root_package, directory in PACKAGE_DIRECTORIES.items():
        for path in sorted(directory.rglob("*.py", recurse_symlinks=False)):
            package = ".".join([root_package, *path.parent.relative_to(directory).parts])
            name = package if path.stem == "__init__" else f"{package}.{path.stem}"
            modules[name] = SourceModule(name, package, ast.parse(path.read_text(encoding="utf-8")))
    return modules


def find_imports(modules: dict[str, SourceModule]) -> list[Import]:
    """List the imports of one of `modules` by another, including those inside functions."""
    imports = []
    for module in modules.values():
        type_checking_nodes = set(_iterate_type_checking_nodes(module.tree))
        for node in ast.walk(module.tree):
            for imported_name in _get_imported_names(node, module.package):
                target = _find_defining_module(imported_name, modules)
                if target in modules and target != module.name:
                    imports.append(Import(module.name, target, node in type_checking_nodes))
    return imports


def find_cycle(imports: Iterable[Import]) -> list[str]:
    """Return the modules of one cycle, in which each imports the next, or an empty list."""
    sorter = TopologicalSorter()
    for importer, target, _ in imports:
        sorter.add(target, importer)
    try:
        sorter.prepare()
    except CycleError as error:
        return error.args[1]
    return []


def is_in_package(module_name: str, package: str) -> bool:
    return module_name == package or module_name.startswith(f"{package}.")


def _iterate_type_checking_nodes(tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
            for statement in node.body:
                yield from ast.walk(statement)


def _get_imported_names(node: ast.AST, package: str) -> list[str]:
    """Return the absolute names of the modules or module attributes that `node` imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base_name = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{base_name}.{alias.name}" for alias in node.names]
    return []


def _find_defining_module(imported_name: str, modules: dict[str, SourceModule]) -> str:
    if imported_name in modules:
        return imported_name
    module_name, _, attribute_name = imported_name.rpartition(".")
    if module_name == "tickwise.models" and attribute_name in PACKAGE_BY_EXPORTED_NAME:  # A lazy export.
        return f"{module_name}.{PACKAGE_BY_EXPORTED_NAME[attribute_name]}"
    return module_name
