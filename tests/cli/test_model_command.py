"""The options that every model command has besides the model's fields."""

from pathlib import Path

import pytest

COLLIDING_MODEL_SOURCE = """
import counter

class Shop(counter.Counter):
    jobs: int = 0
    confidence: float = 0
"""


def test_option_gets_prefix_when_model_has_field_of_same_name(run_cli):
    Path("shop.py").write_text(COLLIDING_MODEL_SOURCE)

    assert "Shop(jobs=7)" in run_cli("run shop.py --jobs 7 --study-jobs 1")


def test_shared_study_option_gets_prefix_when_model_has_field_of_same_name(run_cli):
    Path("shop.py").write_text(COLLIDING_MODEL_SOURCE)

    assert "80%" in run_cli("estimate shop.py --within 100 --confidence 7 --study-confidence 0.8")


def test_command_line_overrides_saved_scenario(run_cli):
    expected_stdout = run_cli("bank --rate schedule([20,40]) --windows 3")
    run_cli("bank --rate schedule([20,40]) --windows 9 --save bank.toml")

    assert run_cli("bank --scenario bank.toml --windows 3") == expected_stdout


def test_scenario_is_rejected_when_it_describes_another_model(run_cli, run_failing_cli):
    run_cli("bank --windows 9 --save bank.toml")

    stderr = run_failing_cli("cat-and-mouse --scenario bank.toml")

    assert "Bank" in stderr
    assert "CatAndMouse" in stderr


@pytest.mark.parametrize(("command", "expected"), [("cat-and-mouse", True), ("bank", False)])
def test_watch_option_exists_only_when_model_defines_sketch(run_cli, command, expected):
    assert ("--watch" in run_cli(f"{command} --help")) == expected
