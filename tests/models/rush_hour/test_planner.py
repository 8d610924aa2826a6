"""The planner, compared with breadth-first search and known optima, and at its limits."""

import csv
import random
import signal
import tracemalloc
from functools import cache
from math import inf
from typing import NamedTuple

import pytest
from support.corpus import CORPUS, needs_corpus
from support.oracles import rush_hour as reference
from support.oracles.rush_hour import HARDEST_BOARD

from tickwise.models import Puzzle
from tickwise.models.rush_hour import SearchLimitError, check, lower_bound, plan, planner
from tickwise.models.rush_hour.solver import astar, random_walk
from tickwise.models.rush_hour.solver import budget as budget_module
from tickwise.sim.errors import InputError

HEURISTICS = ["zero", "distance", "blockers", "two-level", "pattern"]  # from weakest to strongest
SMALL_BOARDS = [
    reference.generate_board(random.Random(seed), size=4 + seed % 3, occupancy=0.72) for seed in range(90)
]

parametrize_move_metric = pytest.mark.parametrize("count", ["steps", "slides"])
get_reference_distances = cache(reference.compute_goal_distances)


class KernelCall(NamedTuple):
    car_count: int
    state_count: int


def get_reference_optimum(board, count):
    return get_reference_distances(board, count).get(board, inf)


def generate_dense_board(size, seed, occupancy=0.7):
    return reference.generate_board(random.Random(seed), size, occupancy).replace("#", ".")


@pytest.fixture
def kernel_calls(monkeypatch):
    """Compile the kernels, then record each completed call of the A* kernel and the random walk kernel."""
    plan(HARDEST_BOARD, seconds=1)
    calls = []
    expand_nodes = astar.expand_nodes
    run_random_walk = random_walk._run_random_walk

    def record_expansion(board, *args):
        expanded_count = expand_nodes(board, *args)
        calls.append(KernelCall(int(board["car_count"]), expanded_count))
        return expanded_count

    def record_walk(board, *args):
        move_count, iteration_count = run_random_walk(board, *args)
        calls.append(KernelCall(int(board["car_count"]), iteration_count))
        return move_count, iteration_count

    monkeypatch.setattr(astar, "expand_nodes", record_expansion)
    monkeypatch.setattr(random_walk, "_run_random_walk", record_walk)
    return calls


def assert_kernel_calls_are_short(kernel_calls):
    """Assert a limit on the work per call, because deadlines and signals are handled only between calls."""
    assert kernel_calls
    assert max(call.car_count * call.state_count for call in kernel_calls) <= 5_000_000


@parametrize_move_metric
@pytest.mark.parametrize("heuristic", ["auto", *HEURISTICS])
def test_plan_matches_breadth_first_search(heuristic, count):
    assert {get_reference_optimum(board, count) < inf for board in SMALL_BOARDS} == {True, False}
    for board in SMALL_BOARDS:
        expected_length = get_reference_optimum(board, count)

        result = plan(board, count, heuristic)

        assert result.lower_bound == expected_length, board
        assert result.optimal == (expected_length < inf)
        assert result.solution is None or reference.is_valid_solution(board, result.solution)


@parametrize_move_metric
def test_lower_bound_is_admissible_and_increases_with_heuristic_strength(count):
    totals = [0] * len(HEURISTICS)
    for start_board in [*SMALL_BOARDS, HARDEST_BOARD]:
        distances = list(get_reference_distances(start_board, count).items())
        for board, distance in random.Random(0).sample(distances, min(len(distances), 12)):
            bounds = [lower_bound(board, count, heuristic) for heuristic in HEURISTICS]
            assert [*bounds, distance] == sorted([*bounds, distance]), board
            totals = [total + bound for total, bound in zip(totals, bounds)]
    assert len(set(totals)) == len(HEURISTICS)


@pytest.mark.parametrize(("count", "red_car_move_count"), [("steps", 14), ("slides", 1)])
def test_plan_is_optimal_when_blockers_exceed_choice_buffer(count, red_car_move_count):
    blockers = [(f"b{column}", 6 + column % 2, column, 2, "V") for column in range(2, 16)]

    result = plan(Puzzle([("X", 7, 0, 2, "H"), *blockers], 16), count, "two-level")

    assert len(result.solution) == len(blockers) + red_car_move_count


def test_reference_enumerates_all_states_of_hardest_board():
    assert len(get_reference_distances(HARDEST_BOARD, "steps")) == 24_132


@pytest.mark.parametrize(("count", "expected_length"), [("steps", 93), ("slides", 49)])
def test_plan_solves_hardest_board(count, expected_length):
    assert len(plan(HARDEST_BOARD, count).solution) == expected_length


def test_plan_in_slides_does_not_minimize_steps():
    assert any(
        plan(board, "slides").solution.steps > get_reference_optimum(board, "steps")
        for board in SMALL_BOARDS
        if get_reference_optimum(board, "steps") < inf
    )


def test_plan_expands_fewer_states_with_stronger_heuristic():
    board = "AABB.CC DDEFHGG ..EFHI. XX.FHI. JK.LLMN JK..OMN J...OPP"

    expanded_counts = [plan(board, heuristic=heuristic).expanded for heuristic in HEURISTICS[:-1]]

    assert expanded_counts == sorted(set(expanded_counts), reverse=True)


@pytest.mark.parametrize("heuristic", ["pattern", "auto"])
def test_plan_succeeds_with_pattern_database_when_two_level_exceeds_memory(heuristic):
    board = generate_dense_board(9, seed=11, occupancy=0.75)
    with pytest.raises(SearchLimitError, match="memory limit") as exc_info:
        plan(board, heuristic="two-level", memory=16)

    result = plan(board, heuristic=heuristic, memory=16)

    assert exc_info.value.lower_bound <= result.lower_bound == len(result.solution)
    assert reference.is_valid_solution(board, result.solution)


@parametrize_move_metric
@pytest.mark.parametrize("budget", [300, 3000, 30_000])
def test_plan_returns_valid_bounds_when_budget_is_set(budget, count):
    for board in [*SMALL_BOARDS, HARDEST_BOARD]:
        optimum = get_reference_optimum(board, count)
        if optimum == inf:
            continue
        try:
            result = plan(board, count, budget=budget)
        except SearchLimitError as error:
            assert error.lower_bound <= optimum
            continue
        assert result.expanded <= budget
        assert result.lower_bound <= optimum <= len(result.solution)
        assert reference.is_valid_solution(board, result.solution)


@parametrize_move_metric
@pytest.mark.parametrize(
    "board",
    [generate_dense_board(12, seed=5, occupancy=0.72), generate_dense_board(16, seed=1)],
    ids=["12x12", "16x16"],
)
def test_plan_returns_reproducible_solution_when_budget_is_too_small_for_exact_search(board, count):
    result = plan(board, count, budget=100_000)

    assert reference.is_valid_solution(board, result.solution)
    assert lower_bound(board, count) <= result.lower_bound < len(result.solution)
    assert not result.optimal
    assert plan(board, count, budget=100_000) == result


def test_plan_stops_at_deadline_when_seconds_is_set(kernel_calls, monkeypatch):
    def get_fake_time():
        """Advance by one second per kernel call."""
        return 1000 + len(kernel_calls)

    monkeypatch.setattr(planner, "monotonic", get_fake_time)
    monkeypatch.setattr(budget_module, "monotonic", get_fake_time)
    board = generate_dense_board(16, seed=1)

    result = plan(board, seconds=60)

    assert len(kernel_calls) == 60
    assert_kernel_calls_are_short(kernel_calls)
    assert reference.is_valid_solution(board, result.solution)


def test_plan_raises_with_lower_bound_at_memory_limit():
    board = generate_dense_board(16, seed=0)
    plan(HARDEST_BOARD, heuristic="pattern")  # excludes compilation from the traced memory

    tracemalloc.start()
    try:
        with pytest.raises(SearchLimitError, match=r"memory limit of 16 MB.* at least \d+ steps") as exc_info:
            plan(board, memory=16)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert exc_info.value.lower_bound >= lower_bound(board)
    assert peak_bytes < 1.5 * 16 * 2**20  # tracemalloc also counts pages that are never written


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="requires signal.setitimer")
@pytest.mark.parametrize("options", [{"heuristic": "two-level"}, {"seconds": 30}])
def test_plan_raises_keyboard_interrupt_during_search(options, kernel_calls):
    board = generate_dense_board(16, seed=5)
    previous_handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            plan(board, "slides", **options)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)

    assert_kernel_calls_are_short(kernel_calls)


@pytest.mark.parametrize(
    ("name", "value"),
    [("count", "moves"), ("heuristic", "best"), ("memory", 0), ("budget", 0.5), ("seconds", -1)],
)
def test_plan_names_invalid_option_and_value(name, value):
    with pytest.raises(InputError, match=f"{name}.*{value}"):
        plan(HARDEST_BOARD, **{name: value})


@needs_corpus
@parametrize_move_metric
def test_plan_matches_known_optima(count):
    with (CORPUS / "rush_hour" / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        result = plan(row["board"], count)

        assert result.lower_bound == float(row[count] or inf), row["name"]
        if result.solution is not None:
            assert result.optimal
            assert reference.is_valid_solution(row["board"], result.solution)


@needs_corpus
def test_plan_matches_sample_of_fogleman_database():
    lines = (CORPUS / "rush_hour" / "fogleman" / "rush_18k.txt").read_text().splitlines()
    for line in lines[::20]:
        expected_slide_count = int(line.split()[0])

        assert len(check(line, plan(line, "slides").solution)) == expected_slide_count
