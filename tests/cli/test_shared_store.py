"""A store that the command line and Python both extend."""

from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from support.scripts import execute_as_main

import tickwise as tw
from tickwise.models import Bank

SHOP_SOURCE = """
def simulate_shop(crew=1, seed=0, mode="7", price=2):
    return seed % 7 + crew * price + len(mode)
"""

# The model on the command line, its options, and the same study in Python.
STUDIES = {
    "built-in": ("bank", "--close 30 --service 3 4.5", lambda _: (Bank(close=30), {"service": [3, 4.5]})),
    "other order": (
        "bank",
        "--close 20 30 --windows 1 2",
        lambda _: (Bank(), {"windows": [1, 2], "close": [20, 30]}),
    ),
    "single value": ("bank", "--close 30 --service 3", lambda _: (Bank(), {"close": [30], "service": [3]})),
    "model in file": (
        "counter.py",
        "--start-value 1 2",
        lambda code: (code["Counter"](), {"start_value": [1, 2]}),
    ),
    "function": (
        "shop.py:simulate_shop",
        "--crew 1 2",
        lambda code: (code["simulate_shop"], {"crew": [1, 2]}),
    ),
    "fixed arguments": (
        "shop.py:simulate_shop",
        "--crew 1 2 --mode fast --price 2",
        lambda code: (partial(code["simulate_shop"], mode="fast"), {"crew": [1, 2]}),
    ),
    "function with single values": (
        "shop.py:simulate_shop",
        "--crew 1 --mode fast",
        lambda code: (code["simulate_shop"], {"crew": [1], "mode": ["fast"]}),
    ),
}


@pytest.fixture(autouse=True)
def user_code(working_directory):
    Path("shop.py").write_text(SHOP_SOURCE)
    return execute_as_main(Path("counter.py").read_text() + SHOP_SOURCE)


@pytest.mark.parametrize("is_python_first", [True, False])
@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_command_line_and_python_extend_one_store(run_cli, user_code, study, is_python_first):
    reference, options, build_arguments = study
    model, grid = build_arguments(user_code)
    expected_runs = tw.sweep(model, grid, reps=4)
    if is_python_first:
        tw.sweep(model, grid, reps=2, store="store")

    run_cli(f"run {reference} {options} --reps 3 --store store")
    runs = tw.sweep(model, grid, reps=4, store="store")

    pd.testing.assert_frame_equal(runs, expected_runs)
    assert len(pd.read_parquet("store")) == len(tw.load("store")) == len(expected_runs)


def test_single_value_adds_point_to_store(run_cli):
    tw.sweep(Bank(close=30), {"service": [3, 4]}, store="store")

    run_cli("bank --close 30 --service 5 --store store")

    pd.testing.assert_frame_equal(tw.load("store"), tw.sweep(Bank(close=30), {"service": [3, 4, 5]}))


def test_run_rejects_store_when_fixed_argument_differs(run_failing_cli, user_code):
    tw.sweep(partial(user_code["simulate_shop"], price=3), {"crew": [1, 2]}, store="store")

    stderr = run_failing_cli("run shop.py:simulate_shop --crew 1 2 --store store")

    assert "price has changed from 3 to its default" in stderr


@pytest.mark.parametrize("options", ["", "--reps 2"])
def test_run_rejects_until_for_function(run_failing_cli, options):
    assert "until must be None" in run_failing_cli(f"run shop.py:simulate_shop --until 100 {options}")
