"""Every example in the README, the docs and the docstrings runs, and every link has a target."""

import doctest
import pkgutil
import re
import shlex
import shutil
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import tickwise
from tickwise.cli import main
from tickwise.models.registry import BUILT_IN_MODELS

PROJECT_ROOT = Path(__file__).resolve().parents[1]
DOCS_DIRECTORY = PROJECT_ROOT / "docs"
SITE_PAGES = sorted(DOCS_DIRECTORY.rglob("*.md"))
PAGES = [*sorted(PROJECT_ROOT.glob("*.md")), *SITE_PAGES]
MODULE_NAMES = [module.name for module in pkgutil.walk_packages(tickwise.__path__, "tickwise.")]

CODE_BLOCK_PATTERN = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND_PATTERN = re.compile(r"(?:^|\.venv/bin/)tickwise (.*)", re.MULTILINE)
LOCAL_LINK_PATTERN = re.compile(r"\]\((?!https:)([^)#]*)(?:#[^)]*)?\)")
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def format_page_id(page):
    return page.relative_to(PROJECT_ROOT).as_posix()


@pytest.fixture
def examples_directory(tmp_path, monkeypatch):
    """Make a copy of examples/ the working directory."""
    directory = shutil.copytree(PROJECT_ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(directory)
    return directory


def run_doctest_block(source, namespace, page):
    test = doctest.DocTestParser().get_doctest(source, namespace, page.name, str(page), lineno=0)
    results = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(test, clear_globs=False)
    assert results.failed == 0
    namespace.update(test.globs)


def run_tickwise_commands(shell_source):
    for command_line in COMMAND_PATTERN.findall(shell_source.replace("\\\n", "")):
        tokens = shlex.split(command_line, comments=True)
        if "node" in tokens and not shutil.which("node"):
            continue
        tokens = [sys.executable if token == "python" else token for token in tokens]
        assert main(tokens) == 0, command_line


@pytest.mark.parametrize("page", PAGES, ids=format_page_id)
def test_page_examples_run_in_order(page, examples_directory, monkeypatch):
    monkeypatch.syspath_prepend(examples_directory)
    # As in a notebook, the examples share a module that has no source file.
    module = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, module.__name__, module)

    for language, source in CODE_BLOCK_PATTERN.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(source, page.name, "exec"), vars(module))
        elif language == "pycon":
            run_doctest_block(source, vars(module), page)
        elif language == "sh":
            run_tickwise_commands(source)


@pytest.mark.parametrize("page", PAGES, ids=format_page_id)
def test_page_link_targets_exist(page):
    targets = LOCAL_LINK_PATTERN.findall(page.read_text(encoding="utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", SITE_PAGES, ids=format_page_id)
def test_site_page_links_stay_inside_site(page):
    targets = LOCAL_LINK_PATTERN.findall(page.read_text(encoding="utf-8"))
    paths = [(page.parent / target).resolve() for target in targets]

    assert [path for path in paths if not path.is_relative_to(DOCS_DIRECTORY)] == []


@pytest.mark.parametrize("module_name", MODULE_NAMES)
@pytest.mark.usefixtures("examples_directory")
def test_docstring_examples_pass(module_name):
    assert doctest.testmod(import_module(module_name), optionflags=DOCTEST_FLAGS).failed == 0


def test_api_reference_has_page_for_every_public_module():
    expected_modules = {"tickwise", "tickwise.models", "tickwise.sim.look"}
    expected_modules |= {f"tickwise.models.{package}" for package in BUILT_IN_MODELS}

    text = "\n".join(page.read_text(encoding="utf-8") for page in DOCS_DIRECTORY.glob("api/*.md"))

    assert set(re.findall(r"^::: (\S+)", text, re.MULTILINE)) == expected_modules


def test_site_navigation_lists_every_page():
    expected_paths = {page.relative_to(DOCS_DIRECTORY).as_posix() for page in SITE_PAGES}

    configuration = (PROJECT_ROOT / "zensical.toml").read_text(encoding="utf-8")

    assert set(re.findall(r'"([\w/-]+\.md)"', configuration)) == expected_paths
