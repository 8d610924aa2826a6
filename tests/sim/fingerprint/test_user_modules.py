import sys
import sysconfig
from pathlib import Path
from types import ModuleType

import pytest

from tickwise.sim.fingerprint.user_modules import is_user_module


@pytest.fixture
def classify_file(monkeypatch):
    def classify_file(path):
        module = ModuleType("example")
        module.__file__ = str(path)
        monkeypatch.setitem(sys.modules, "example", module)
        return is_user_module("example")

    return classify_file


@pytest.mark.parametrize("module_name", ["random", "sys", "math", "numpy.random", "tickwise.sim"])
def test_is_user_module_rejects_library(module_name):
    assert not is_user_module(module_name)


@pytest.mark.parametrize("directory_name", ["my-packages", "site-packages-old", "site-packages/project"])
def test_is_user_module_accepts_path_that_resembles_installation(
    directory_name, classify_file, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path / directory_name)

    assert classify_file(tmp_path / directory_name / "example.py")


def test_is_user_module_rejects_package_of_another_environment(classify_file, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site-packages")

    assert not classify_file(tmp_path / "site-packages" / "example.py")


def test_is_user_module_rejects_standard_library_behind_symbolic_link(classify_file, tmp_path):
    (tmp_path / "opt").symlink_to(Path(sysconfig.get_path("stdlib")))

    assert not classify_file(tmp_path / "opt" / "random.py")
