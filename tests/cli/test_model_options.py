"""The conversion of option text to the values of a model's fields."""

from pathlib import Path

import pandas as pd
import pytest

from tickwise.models import Board


@pytest.mark.parametrize(
    ("command_line", "expected_text"),
    [("bank --jockey", "jockey=True"), ("cat-and-mouse --no-break-loops", "break_loops=False")],
)
def test_boolean_flag_sets_field_without_value(run_cli, command_line, expected_text):
    assert expected_text in run_cli(command_line)


def test_sweep_accepts_booleans_and_none(run_cli):
    run_cli("bank --jockey false true --room none 5 --out runs.parquet")

    runs = pd.read_parquet("runs.parquet")
    assert runs["jockey"].tolist() == [False, False, True, True]
    assert runs["room"].tolist() == ["None", "5", "None", "5"]


def test_sweep_orders_parameters_as_on_command_line(run_cli):
    run_cli("bank --line shared random --windows 4 5 --out runs.csv")

    assert pd.read_csv("runs.csv").columns[:2].tolist() == ["line", "windows"]


def test_callable_field_accepts_function_from_file(run_cli):
    Path("mice.py").write_text("def choose_first(view):\n    return view.options[0]\n")

    assert "choose_first" in run_cli("cat-and-mouse --mouse greedy mice.py:choose_first --reps 3")


def test_file_with_several_boards_gives_one_escaped_row_per_board(run_cli):
    boards = [Board.random(seed=seed) for seed in range(4)]
    Path("=cmd().in").write_text("4\n" + "\n".join(map(str, boards)))
    expected_labels = [f"'=cmd().in:{board_number}" for board_number in (1, 2, 3, 4)]

    run_cli("cat-and-mouse --board =cmd().in --contest --out answers.csv")

    assert pd.read_csv("answers.csv")["board"].tolist() == expected_labels


def test_directory_is_read_with_reader_options_from_command_line(run_cli):
    Path("boards").mkdir()
    for column in (0, 1):
        Path(f"boards/{column}.csv").write_text(f"car,orientation,col,row,length\nX,H,{column},2,2\n")

    run_cli("rush-hour --puzzle boards --size 5 --origin 0 --out runs.csv")

    assert pd.read_csv("runs.csv")["moves"].tolist() == [3, 2]
