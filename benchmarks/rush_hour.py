"""Rush Hour: correctness on known optima, speed against a plain Python A*, and large boards.

python -m benchmarks.rush_hour [SECONDS]     the time limit for the 12x12 board; 60 by default
"""

import csv
import pickle
import sys
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import process_time

import numpy as np

from tickwise.models import Puzzle, RushHour
from tickwise.models.rush_hour import check, plan

from .timing import measure_in_subprocess, measure_min_cpu_times, print_timings
from .yardsticks import rush_hour as baseline

CORPUS_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "rush_hour"
FOGLEMAN_PATH = CORPUS_DIRECTORY / "fogleman" / "rush_18k.txt"
MOVE_METRICS = ("steps", "slides")
SUBPROCESS_SETUP = """
import pickle
from pathlib import Path
from tickwise.models import RushHour
RushHour(puzzle="XX.A ...A .... ....").run()
"""


def get_solution_length(puzzle, count):
    """Return the length of the planner's solution after checking it, or None if there is no solution."""
    solution = plan(puzzle, count).solution
    return None if solution is None else len(check(puzzle, solution))


def verify_known_optima():
    with (CORPUS_DIRECTORY / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    for count in MOVE_METRICS:
        match_count = 0
        for row in rows:
            expected_length = int(row[count]) if row[count] else None
            match_count += get_solution_length(row["board"], count) == expected_length
        print(f"expected.csv, in {count}: {match_count} of {len(rows)} match and replay", flush=True)


def verify_fogleman_database():
    start_time = process_time()
    expected_lengths = [int(line.split()[0]) for line in FOGLEMAN_PATH.read_text().splitlines()]
    lengths = [get_solution_length(puzzle, "slides") for puzzle in Puzzle.read_all(FOGLEMAN_PATH)]
    match_count = sum(length == expected for length, expected in zip(lengths, expected_lengths))
    seconds = process_time() - start_time
    print(f"Fogleman, in slides: {match_count} of {len(expected_lengths)} match and replay ({seconds:.0f} s)")


def sample_fogleman_puzzles(puzzle_count):
    """Select puzzles without walls, with evenly spaced slide counts."""
    rows = [line.split() for line in FOGLEMAN_PATH.read_text().splitlines() if "x" not in line]
    puzzles = []
    for target_slide_count in np.linspace(int(rows[0][0]), int(rows[-1][0]), puzzle_count):
        nearest_row = min(rows, key=lambda row: abs(int(row[0]) - target_slide_count))
        rows.remove(nearest_row)
        puzzles.append(Puzzle.parse(nearest_row[1]))
    return puzzles


def run_tickwise(puzzles):
    return [RushHour(puzzle=puzzle).run().metrics["moves"] for puzzle in puzzles]


def run_baseline(states):
    return [baseline.solve(state) for state in states]


def compare_with_baseline(title, puzzles):
    boards = [str(puzzle).replace("\n", "") for puzzle in puzzles]
    states = [baseline.cars(board) for board in boards]
    step_counts = run_baseline(states)
    assert run_tickwise(puzzles) == step_counts
    implementations = {
        "Tickwise": partial(run_tickwise, puzzles),
        "Tickwise, from text": partial(run_tickwise, boards),
        "baseline": partial(run_baseline, states),
    }
    print_timings(
        f"{title}, {min(step_counts)} to {max(step_counts)} steps; per puzzle (target 45x)",
        measure_min_cpu_times(implementations, rounds=3),
        per=len(puzzles),
    )


def measure_isolated_run(label, **parameters):
    """Print the time and memory of one run. It uses a subprocess, so that the peak memory is the run's."""
    with NamedTemporaryFile() as file:
        plan_expression = f"RushHour(**{parameters!r}).run().state.plan"
        statement = f"Path({file.name!r}).write_bytes(pickle.dumps({plan_expression}))"
        seconds, megabytes = measure_in_subprocess(SUBPROCESS_SETUP, statement)
        result = pickle.load(file)
    move_count = len(check(parameters["puzzle"], result.solution))
    optimality = "optimal" if result.optimal else f"lower bound {result.lower_bound}"
    print(
        f"  {label:<28} {seconds:>6.2f} s {megabytes:>5.0f} MB  {move_count} moves, {optimality}", flush=True
    )


def measure_large_boards(puzzles_9x9, puzzle_12x12, seconds):
    print("9x9, exact search (target 5 s and 1 GB)", flush=True)
    for puzzle in puzzles_9x9:
        for count in MOVE_METRICS:
            measure_isolated_run(f"{puzzle.name}, {count}", puzzle=str(puzzle), count=count)
    print(f"12x12, within {seconds:g} s and 4 GB, in steps", flush=True)
    measure_isolated_run(puzzle_12x12.name, puzzle=str(puzzle_12x12), seconds=seconds, memory=3600)


def generate_puzzle(difficulty, size):
    return Puzzle.generate(difficulty, size=size, seed=difficulty).with_name(f"random, {difficulty} steps")


def main(seconds=60):
    puzzles_6x6 = [generate_puzzle(difficulty, size=6) for difficulty in range(5, 45)]
    compare_with_baseline("40 random 6x6 puzzles", puzzles_6x6)
    if not CORPUS_DIRECTORY.is_dir():
        puzzles_9x9 = [generate_puzzle(difficulty, size=9) for difficulty in (15, 20, 25)]
        measure_large_boards(puzzles_9x9, generate_puzzle(20, size=12), seconds)
        return
    compare_with_baseline("40 of Fogleman's puzzles", sample_fogleman_puzzles(40))
    verify_known_optima()
    verify_fogleman_database()
    puzzles_9x9 = [Puzzle.read(path) for path in sorted(CORPUS_DIRECTORY.glob("uva/*9x9*.csv"))]
    measure_large_boards(puzzles_9x9, Puzzle.read(CORPUS_DIRECTORY / "uva" / "Rushhour12x12_7.csv"), seconds)
    print("  The best published solution has 152 steps.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
