import importlib
import os
import sys

import pytest

import tickwise as tw


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_module(source):
        path = tmp_path / "costs.py"
        path.write_text(source)
        importlib.invalidate_caches()
        return path

    yield write_module
    sys.modules.pop("costs", None)


def read_rate_with_statement(seed):
    import costs

    return costs.RATE


def read_rate_by_name(seed):
    try:
        return importlib.import_module("costs").RATE
    except ImportError:
        return -1


def collect_rates(function):
    return set(tw.sweep(function, reps=4, jobs=2)["value"])


@pytest.mark.parametrize("function", [read_rate_with_statement, read_rate_by_name])
def test_workers_see_edit_only_after_reload(function, write_module):
    write_module("RATE = 1")
    module = importlib.import_module("costs")
    write_module("RATE = 22")
    assert collect_rates(function) == {1}

    importlib.reload(module)

    assert collect_rates(function) == {22}


def test_workers_read_current_file_when_study_has_not_imported_module(write_module):
    for expected_rate in (1, 22):
        write_module(f"RATE = {expected_rate}")

        assert collect_rates(read_rate_by_name) == {expected_rate}


def test_workers_import_file_when_unedited_module_cannot_be_pickled(write_module):
    os.utime(write_module("import threading\nLOCK = threading.Lock()\nRATE = 3"), (0, 0))

    assert collect_rates(read_rate_with_statement) == {3}


def test_sweep_raises_when_edited_module_cannot_be_pickled(write_module):
    write_module("import threading\nLOCK = threading.Lock()\nRATE = 3")

    with pytest.raises(tw.TickwiseError, match=r"module 'costs' may differ from its file.*lock"):
        collect_rates(read_rate_with_statement)
