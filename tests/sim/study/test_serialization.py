import importlib
import random
import sys

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from support.scripts import execute_as_main

import tickwise as tw

GLOBAL_RNG_SCRIPT = """
from {module_name} import random, seed as set_seed

def simulate(seed):
    set_seed(seed)
    return random()
"""
MODULE_CONSTANT_SCRIPT = """
import functools
import wash_script

@functools.cache
def double(value):
    return 2 * value

def simulate(seed, bays):
    wash_script.BAY_COUNT = bays
    return double(wash_script.simulate(seed))
"""


def test_workers_run_current_code_when_module_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text("import callee\ndef simulate(seed): return callee.get_value()")

    for expected_value in (1, 22):
        (tmp_path / "callee.py").write_text(f"def get_value(): return {expected_value}")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("callee"))

        runs = tw.sweep(importlib.import_module("caller").simulate, reps=4, jobs=2)

        assert set(runs["value"]) == {expected_value}


def test_workers_see_assignment_to_constant_of_imported_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "wash_script.py").write_text("BAY_COUNT = 1\ndef simulate(seed): return BAY_COUNT")
    simulate = execute_as_main(MODULE_CONSTANT_SCRIPT)["simulate"]

    runs = tw.sweep(simulate, {"bays": [1, 2, 3]}, jobs=2)

    assert runs["value"].tolist() == [2, 4, 6]


@pytest.mark.parametrize("module_name", ["random", "numpy.random"])
def test_workers_match_serial_sweep_when_script_seeds_global_rng(module_name, tmp_path):
    script = execute_as_main(GLOBAL_RNG_SCRIPT.format(module_name=module_name))
    expected_runs = tw.sweep(script["simulate"], reps=20)

    for reps in (10, 20):
        script["random"]()  # The store must not treat a new generator state as edited code.
        runs = tw.sweep(script["simulate"], reps=reps, jobs=2, store=tmp_path)

    assert_frame_equal(runs, expected_runs, check_exact=True)


@pytest.mark.filterwarnings("ignore:a numpy generator is shared")
@pytest.mark.parametrize("rng", [random.Random(1), np.random.default_rng(1), np.random.RandomState(1)])
def test_sweep_rejects_generator_that_runs_share(rng):
    with pytest.raises(tw.InputError, match="runs must repeat"):
        tw.sweep(lambda seed: rng.random(), reps=20, jobs=2)
