"""The simulation model and its command."""

from math import isnan
from pathlib import Path

import pytest
import simpy
from PIL import Image
from support.oracles import rush_hour as reference

import tickwise as tw
from tickwise.cli import main
from tickwise.models import RushHour
from tickwise.models.rush_hour import SearchLimitError
from tickwise.sim.errors import InputError

LEVELS_PATH = Path(__file__).parents[3] / "examples" / "rush_hour_levels.txt"
EXERCISE_MODEL = RushHour(puzzle=reference.EXERCISE_CARS)
UNSOLVABLE_PUZZLE = "XX.A ...A ...A ...A"
SIGN_BY_DIRECTION = {"left": -1, "up": -1, "right": 1, "down": 1}


def test_moves_table_has_row_per_move():
    expected_rows = [[3, "B", "down", 3], [7, "X", "right", 4]]

    table = EXERCISE_MODEL.replace(count="slides").run()["moves"]

    assert list(table) == ["time", "car", "direction", "distance"]
    assert table.to_numpy().tolist() == expected_rows


@pytest.mark.parametrize(("count", "expected_move_count"), [("steps", 93), ("slides", 49)])
def test_run_executes_optimal_solution_at_one_cell_per_tick(count, expected_move_count):
    run = RushHour(puzzle=reference.HARDEST_BOARD, count=count).run()

    table = run["moves"]
    signed_distances = table.direction.map(SIGN_BY_DIRECTION) * table.distance
    assert reference.is_valid_solution(reference.HARDEST_BOARD, zip(table.car, signed_distances))
    assert run.metrics["moves"] == len(table) == expected_move_count
    assert table.time.tolist() == table.distance.cumsum().tolist()
    assert run.end == table.distance.sum()


def test_run_returns_result_when_puzzle_is_unsolvable():
    run = RushHour(puzzle=UNSOLVABLE_PUZZLE).run()

    assert isnan(run.metrics["moves"])
    assert not run.metrics["solvable"]
    assert run["moves"].empty


def test_run_raises_when_budget_is_exhausted_without_solution():
    with pytest.raises(SearchLimitError, match="no solution was found within the budget"):
        RushHour(puzzle=reference.HARDEST_BOARD, budget=10).run()


def test_start_records_relative_times_when_initial_time_is_nonzero():
    env = simpy.Environment(100)
    run = EXERCISE_MODEL.start(env)

    env.run(103.5)
    assert run["moves"].time.tolist() == [1, 2, 3]

    env.run()
    assert run["moves"].equals(EXERCISE_MODEL.run()["moves"])


def test_sweep_generates_same_puzzles_for_every_scenario():
    runs = tw.sweep(RushHour(), {"heuristic": ["zero", "two-level"]}, reps=6)

    assert runs.solvable.all()
    assert runs.moves["zero"].tolist() == runs.moves["two-level"].tolist()
    assert runs.moves.nunique() > 1


def test_run_generates_puzzle_with_requested_difficulty():
    assert RushHour(difficulty=9, count="slides").run().metrics["moves"] == 9


@pytest.mark.parametrize(
    ("moves", "budget", "expected_text", "expected_optimal"),
    [
        ([("B", 3), ("X", 4)], None, "takes 7 steps, which is the fewest", True),
        ([("X", 1), ("A", 1), ("B", 3), ("X", 3)], None, "takes 8 steps, but 7 would do", False),
        ([("B", 3), ("X", 4)], 1, "takes 7 steps. It is not proven optimal", False),
    ],
)
def test_report_states_optimality_of_user_solution(moves, budget, expected_text, expected_optimal):
    run = EXERCISE_MODEL.replace(solution=moves, budget=budget).run()

    assert expected_text in run.model.report(run)
    assert run.metrics["optimal"] == expected_optimal


@pytest.mark.parametrize(
    ("parameters", "expected_message"),
    [
        ({"solution": [("X", 4)]}, "solution requires puzzle"),
        ({"puzzle": UNSOLVABLE_PUZZLE, "difficulty": 3}, "difficulty must be None when puzzle is set, got 3"),
        ({"puzzle": UNSOLVABLE_PUZZLE, "size": 6}, r"size must equal the size of puzzle \(4\), got 6"),
        ({"size": 17}, "size"),
    ],
)
def test_model_rejects_invalid_parameters(parameters, expected_message):
    with pytest.raises(InputError, match=expected_message):
        RushHour(**parameters)


def test_command_prints_report_and_writes_animation(tmp_path, capsys):
    animation_path = tmp_path / "solution.gif"

    exit_status = main(["rush-hour", "--puzzle", "XX.A ...A .... ....", "--animate", str(animation_path)])

    assert exit_status == 0
    assert "3 steps, which is the fewest" in capsys.readouterr().out
    with Image.open(animation_path) as image:
        assert image.n_frames > 3


def test_command_prints_row_per_puzzle(capsys):
    expected_rows = [[str(level), str(10 * level)] for level in range(1, 7)]

    exit_status = main(["rush-hour", "--puzzle", str(LEVELS_PATH)])

    lines = capsys.readouterr().out.splitlines()
    assert exit_status == 0
    assert [line.split()[1:3] for line in lines if line.startswith("Level")] == expected_rows


def test_command_passes_size_to_amsterdam_parser(tmp_path, capsys):
    path = tmp_path / "board.csv"
    path.write_text("car,orientation,col,row,length\nA,V,1,1,2\nX,H,1,4,2\n")

    exit_status = main(["rush-hour", "--puzzle", str(path), "--size", "8"])

    assert exit_status == 0
    assert "1. X right 6" in capsys.readouterr().out
