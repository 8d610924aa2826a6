"""The host for mms solvers: the time for a directory of mazes, and the throughput in commands per second.

Run as `python -m benchmarks.mms`. It uses the contest mazes in ../shared/corpus if that directory exists.
"""

import sys
from pathlib import Path
from time import perf_counter, process_time

import tickwise as tw
from tickwise.models import Maze, MmsSolver

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
CORPUS_DIRECTORY = PROJECT_DIRECTORY.parent / "shared" / "corpus" / "mazes"
FLOOD_FILL_SCRIPT = PROJECT_DIRECTORY / "examples" / "mms_flood_fill.py"
GENERATED_MAZE_COUNT = 140
FIXED_SEQUENCE_SOLVER_SOURCE = """
for command in 10_000 * ["wallLeft", "wallFront", "wallRight", "moveForward", "turnLeft", "turnLeft"]:
    print(command, flush=True)
    input()
"""
"""A solver that waits for each response but computes nothing."""


def load_mazes():
    if CORPUS_DIRECTORY.is_dir():
        return Maze.read_all(CORPUS_DIRECTORY)
    return [Maze.generate(32 if seed % 5 == 0 else 16, seed=seed) for seed in range(GENERATED_MAZE_COUNT)]


def measure_throughput(title, solver, mazes):
    wall_start_time = perf_counter()
    cpu_start_time = process_time()
    runs = tw.sweep(solver, {"maze": mazes}, progress=False)
    wall_seconds = perf_counter() - wall_start_time
    cpu_seconds = process_time() - cpu_start_time

    command_count = runs["commands"].sum()
    solved_count = runs["solved"].sum()
    print(title)
    print(f"  {wall_seconds:.1f} s for {command_count:,} commands; {solved_count} of {len(runs)} solved")
    print(f"  ended: {runs['ended'].value_counts().to_dict()}")
    print(f"  {command_count / cpu_seconds:,.0f} commands per second of host CPU time (target: 20,000)")
    print(f"  {command_count / wall_seconds:,.0f} per second of wall-clock time, including the solver")


def main():
    mazes = load_mazes()
    flood_fill = MmsSolver(command=[sys.executable, FLOOD_FILL_SCRIPT])
    flood_fill.run().metrics  # noqa: B018 - loads the compiled planners before the measurement
    measure_throughput(f"Flood fill on {len(mazes)} mazes (target: 60 s)", flood_fill, mazes)
    fixed_sequence = MmsSolver(command=[sys.executable, "-c", FIXED_SEQUENCE_SOLVER_SOURCE])
    measure_throughput("A fixed sequence of commands", fixed_sequence, [Maze.empty(16)])


if __name__ == "__main__":
    main()
