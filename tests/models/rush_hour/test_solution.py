"""Solutions and the checker."""

import random

import pytest
from support.oracles import rush_hour as reference

from tickwise.models.rush_hour import IllegalMoveError, Solution, check
from tickwise.sim.errors import InputError

BOARD = "A..B.. A..B.. XX.B.. ...... ...... ....#."
MOVES = [("B", 2), ("B", 1), ("X", 4)]


def test_solution_counts_moves_steps_and_slides():
    solution = check(BOARD, MOVES)

    assert (len(solution), solution.steps, solution.slides) == (3, 7, 2)


def test_solution_counts_direction_change_as_new_slide():
    assert Solution.of([("B", 2), ("B", -1)]).slides == 2


def test_convert_to_metric_splits_moves_into_unit_steps():
    expected_steps = [("B", 1)] * 3 + [("X", 1)] * 4

    assert list(Solution.of(MOVES).convert_to_metric("steps")) == expected_steps


def test_solution_round_trips_through_file(tmp_path):
    path = tmp_path / "solution.csv"
    solution = Solution.of([*MOVES, (",", -1), ('"', 1)])

    solution.save(path)

    assert Solution.read(path) == solution


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["car,move\nB,2\nB,+1\nX,4", "Title\r\n\r\nMove ; Car\r\n2,0;B\r\n1;B\r\n4 ; X\r\n;\r\n"]
)
def test_check_accepts_csv_dialects(tmp_path, text, encoding):
    path = tmp_path / "solution.csv"
    path.write_text(text, encoding)

    assert list(check(BOARD, path)) == MOVES


@pytest.mark.parametrize(
    ("row", "expected_reason"),
    [
        ("X,4", "car X cannot go 4 right, as it hits car B"),
        ("A,-1", "car A cannot go 1 up, as it hits the edge"),
        ("B,999999999", "car B cannot go 999999999 down, as it hits the edge"),
        ("Q,1", "unknown car 'Q'"),
        ("B,0", "car B must move"),
    ],
)
def test_check_reports_first_illegal_move(row, expected_reason):
    with pytest.raises(
        IllegalMoveError, match=rf"move 2 \(line 3\) is illegal: {expected_reason}"
    ) as exc_info:
        check(BOARD, f"car,move\nB,1\n{row}\nZ,9\n")

    assert exc_info.value.number == 2


@pytest.mark.parametrize(
    ("solution", "expected_message"),
    [
        ([("B", 3), ("X", 3)], "X must end at the exit, got a remaining distance of 1"),
        ([("B", 1.5)], r"a move must be \(id, signed distance\)"),
        ("car,move\nB,far\n", "line 2: move must be an integer, got 'far'"),
        ("B,3\nX,4\n", "no header"),
    ],
)
def test_check_rejects_incomplete_or_malformed_solution(solution, expected_message):
    with pytest.raises(InputError, match=expected_message):
        check(BOARD, solution)


def generate_moves_until_illegal(board, rng):
    """Generate random moves, of which only the last is illegal according to the reference."""
    car_ids = reference.list_car_ids(board)
    moves = []
    while True:
        move = rng.choice(car_ids), rng.choice([-3, -2, -1, 1, 2, 3])
        next_board = reference.apply_move(board, *move)
        if next_board is not None:
            board = next_board
            moves.append(move)
        elif rng.random() < 0.05:
            return [*moves, move]


@pytest.mark.parametrize("seed", range(40))
def test_check_finds_same_illegal_move_as_reference(seed):
    rng = random.Random(seed)
    board = reference.generate_board(rng, 6, occupancy=0.4)
    moves = generate_moves_until_illegal(board, rng)

    with pytest.raises(IllegalMoveError, match="is illegal") as exc_info:
        check(board, [*moves, *moves])

    assert exc_info.value.number == len(moves)
