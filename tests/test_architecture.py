"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import simpy
from support.source_tree import Import, SourceModule, find_cycle, find_imports, is_in_package, parse_modules

from tickwise.models.registry import BUILT_IN_MODELS

LIBRARY_LAYERS = ["tickwise.sim", "tickwise.models", "tickwise.analysis"]
LAYERS = [*LIBRARY_LAYERS, "tickwise", "tickwise.cli", "tickwise.__main__"]
"""A module may import from its own layer and from earlier ones."""

SIMPY_ADAPTER_MODULE = "tickwise.sim.environment"
PRIVATE_NAME_PATTERN = re.compile(r"_[a-z]\w*")

MODULES = parse_modules()
IMPORTS = find_imports(MODULES)


def get_layer_index(module_name):
    enclosing_layers = [layer for layer in LAYERS if is_in_package(module_name, layer)]
    return LAYERS.index(max(enclosing_layers, key=len))


def find_importers(package):
    """Find the modules outside `package` that import from it."""
    importers = {importer for importer, target, _ in IMPORTS if is_in_package(target, package)}
    return {importer for importer in importers if not is_in_package(importer, package)}


def is_library_module(module):
    """Return whether `module` is in a library layer, and is not a script that runs in another process."""
    conditions = [ast.unparse(node.test) for node in module.tree.body if isinstance(node, ast.If)]
    is_script = "__name__ == '__main__'" in conditions
    return LAYERS[get_layer_index(module.name)] in LIBRARY_LAYERS and not is_script


def get_member_name(node):
    """Return the name that `node` accesses, defines or assigns, or an empty string."""
    match node:
        case ast.Attribute(attr=name) | ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
            return name
    return ""


def find_simpy_private_names():
    names = set()
    for path in Path(simpy.__file__).parent.rglob("*.py"):
        names.update(map(get_member_name, ast.walk(ast.parse(path.read_text(encoding="utf-8")))))
    return set(filter(PRIVATE_NAME_PATTERN.fullmatch, names))


def is_simpy_subclass(module, statement):
    if not isinstance(statement, ast.ClassDef) or not statement.bases:
        return False
    cls = getattr(import_module(module.name), statement.name)
    return any(is_in_package(base_class.__module__, "simpy") for base_class in cls.__mro__)


def find_used_names(module, private_names):
    """Find the `private_names` that `module` uses, apart from the members of classes unrelated to SimPy."""
    used_names = set()
    for statement in module.tree.body:
        for node in ast.walk(statement):
            name = get_member_name(node)
            if name not in private_names:
                continue
            is_other_object = isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self"
            if is_other_object or is_simpy_subclass(module, statement):
                used_names.add(name)
    return used_names


def test_find_imports_resolves_relative_lazy_and_nested_imports():
    source = (
        "from . import errors\n"
        "if TYPE_CHECKING:\n    from .run import Run\n"
        "def load():\n    from ..models import Bank\n"
    )
    name = "tickwise.sim.example"
    modules = MODULES | {name: SourceModule(name, "tickwise.sim", ast.parse(source))}
    expected_imports = {
        Import(name, "tickwise.sim.errors", is_type_checking_only=False),
        Import(name, "tickwise.sim.run", is_type_checking_only=True),
        Import(name, "tickwise.models.bank", is_type_checking_only=False),
    }

    assert set(find_imports(modules)) - set(IMPORTS) == expected_imports


def test_find_cycle_returns_modules_of_cycle():
    imports = [Import(importer, target, False) for importer, target in ["ab", "bc", "cb"]]

    assert set(find_cycle(imports)) == {"b", "c"}


def test_module_imports_no_later_layer():
    violations = [
        (importer, target)
        for importer, target, _ in IMPORTS
        if get_layer_index(target) > get_layer_index(importer)
    ]

    assert len(IMPORTS) > 100
    assert violations == []


def test_registry_lists_every_model_package():
    model_modules = [name for name in MODULES if re.fullmatch(r"tickwise\.models\.\w+\.model", name)]

    assert {name.split(".")[2] for name in model_modules} == set(BUILT_IN_MODELS)


@pytest.mark.parametrize("model", BUILT_IN_MODELS)
def test_model_is_not_imported_by_other_model_or_shared_code(model):
    importers = find_importers(f"tickwise.models.{model}")

    assert {name for name in importers if name.startswith("tickwise.models.")} == set()


@pytest.mark.parametrize("model", BUILT_IN_MODELS)
def test_model_is_not_imported_by_generic_analysis(model):
    model_analysis_package = f"tickwise.analysis.{model}"
    importers = find_importers(f"tickwise.models.{model}") | find_importers(model_analysis_package)
    analysis_importers = {name for name in importers if is_in_package(name, "tickwise.analysis")}

    assert {name for name in analysis_importers if not is_in_package(name, model_analysis_package)} == set()


def test_runtime_imports_have_no_cycle():
    runtime_imports = [entry for entry in IMPORTS if not entry.is_type_checking_only]

    assert find_cycle(runtime_imports) == []


@pytest.mark.parametrize("model", BUILT_IN_MODELS)
def test_model_imports_have_no_cycle_when_type_checking(model):
    model_imports = [entry for entry in IMPORTS if is_in_package(entry.importer, f"tickwise.models.{model}")]

    assert find_cycle(model_imports) == []


def test_library_code_does_not_print():
    locations = [
        (module.name, node.lineno)
        for module in filter(is_library_module, MODULES.values())
        for node in ast.walk(module.tree)
        if isinstance(node, ast.Name) and node.id == "print"
    ]

    assert locations == []


def test_simpy_private_names_are_confined_to_one_module():
    private_names = find_simpy_private_names()

    names_by_module = {name: find_used_names(module, private_names) for name, module in MODULES.items()}

    assert names_by_module.pop(SIMPY_ADAPTER_MODULE) >= {"_queue", "_ok", "_resume"}
    assert {module_name: names for module_name, names in names_by_module.items() if names} == {}


@pytest.mark.parametrize("tokens", [["bank"], ["--help"]], ids=" ".join)
def test_command_line_starts_without_slow_imports(tokens):
    code = f"import sys, tickwise.cli; tickwise.cli.main({tokens}); print(*sys.modules)"

    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    loaded_modules = set(process.stdout.split())
    assert "simpy" in loaded_modules
    assert loaded_modules & {"numba", "matplotlib", "scipy", "joblib", "distributed"} == set()
