"""The micromouse: its accuracy, its speed relative to the baseline implementation, and the diagonal planner.

Run as `python -m benchmarks.micromouse`. It uses the contest mazes in ../shared/corpus if they exist.
"""

import csv
from functools import partial
from pathlib import Path
from statistics import fmean

import tickwise as tw
from tickwise.models import Maze, Micromouse
from tickwise.models.micromouse import best_path, step_map, time_map

from .timing import measure_min_cpu_times, print_timings
from .yardsticks import micromouse as baseline

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "mazes"
FINAL_PATTERNS_BY_SIZE = {16: "16MM*CX.maze", 32: "32MM*HX.maze"}
DIAGONAL_OPTIMA = {"16MM2018CX": 11.243, "16MM2019CX": 9.831, "32MM2019HX": 24.310, "32MM2023HX": 15.626}
REPEAT_COUNT = 20
"""The Tickwise runs per measurement. One run is too short to time."""
FRAME_COUNT = 40


def load_contest_mazes(size):
    """Load the solvable All-Japan finals of side length `size`, or generate mazes if there is no corpus."""
    if not CORPUS.is_dir():
        return [Maze.generate(size, seed=seed) for seed in range(8)]
    paths = sorted((CORPUS / "kerikun11").glob(FINAL_PATTERNS_BY_SIZE[size]))
    return [maze for maze in map(Maze.read, paths) if best_path(maze)]


def report_accuracy():
    with (CORPUS / "expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    correct_count = move_count = reference_move_count = 0
    for row in rows:
        maze = Maze.read(CORPUS / row["file"])
        time_metrics = Micromouse(maze=maze, cost="time").run().metrics
        cell_metrics = Micromouse(maze=maze, cost="cells").run().metrics
        if row["shortest"]:
            is_fastest = abs(time_metrics["fast_run"] - float(row["fast_run"])) < 0.001
            is_correct = is_fastest and cell_metrics["path_cells"] == int(row["shortest"])
        else:
            is_correct = not time_metrics["solved"] and not cell_metrics["solved"]
        correct_count += is_correct
        if row["reference_cells"]:
            move_count += time_metrics["cells"]
            reference_move_count += int(row["reference_cells"])
    print(f"Correct on {correct_count} of {len(rows)} corpus mazes")
    print(
        f"Cells travelled: {move_count:,} against {reference_move_count:,}, "
        f"a ratio of {move_count / reference_move_count:.3f} (target: 1.07)"
    )
    for maze_name, expected_seconds in DIAGONAL_OPTIMA.items():
        run = Micromouse(maze=CORPUS / "kerikun11" / f"{maze_name}.maze", diagonals=True).run()
        seconds = run.metrics["fast_run"]
        print(f"With diagonals, {maze_name}: {seconds:.3f} s (known optimum: {expected_seconds:.3f})")


def compare_with_baseline(size, target_speedup, rounds):
    mazes = load_contest_mazes(size)
    baseline_inputs = [baseline.read(str(maze)) for maze in mazes]

    def run_tickwise(**parameters):
        return [Micromouse(maze=maze, **parameters).run().metrics for maze in mazes * REPEAT_COUNT]

    def run_baseline():
        return [baseline.search(*arguments) for arguments in baseline_inputs]

    # Load the compiled kernels before timing.
    run_tickwise(diagonals=True)
    run_tickwise()
    implementations = {
        "tickwise": run_tickwise,
        "tickwise, with diagonals": partial(run_tickwise, diagonals=True),
        "baseline": run_baseline,
    }
    seconds_by_name = measure_min_cpu_times(implementations, rounds)
    seconds_by_name["baseline"] *= REPEAT_COUNT
    maze_source = "finals" if CORPUS.is_dir() else "generated mazes"
    title = (
        f"A whole run at {size}x{size}, on {len(mazes)} {maze_source} "
        f"(target on the finals: {target_speedup}x)"
    )
    print_timings(title, seconds_by_name, per=len(mazes) * REPEAT_COUNT)


def benchmark_diagonal_planner():
    def plan_repeatedly(maze):
        return [best_path(maze, diagonals=True).seconds for _ in range(REPEAT_COUNT)]

    mazes = [*load_contest_mazes(32), Maze.empty(32).with_marks(goals=[(31, 31)])]
    tasks = {index: partial(plan_repeatedly, maze) for index, maze in enumerate(mazes)}
    *contest_seconds, empty_maze_seconds = measure_min_cpu_times(tasks).values()
    summary = {"mean": fmean(contest_seconds), "worst": max(contest_seconds), "no walls": empty_maze_seconds}
    print("A diagonal plan at 32x32, with its motions (target: 1 ms)")
    for name, seconds in summary.items():
        print(f"  {name:<28} {1000 * seconds / REPEAT_COUNT:>11.3f} ms")


def benchmark_maze_operations(size):
    maze = Maze.generate(size)
    drawing = str(maze)
    num_text = maze.to_bytes("num").decode()
    model = Micromouse(maze=maze)

    def build_tables():
        run = model.run()
        return [run[table_name] for table_name in run.tables]

    tasks = {
        "search": lambda: model.run().metrics,
        "search, with diagonals": lambda: model.replace(diagonals=True).run().metrics,
        "search, with its tables": build_tables,
        "generate": lambda: Maze.generate(size),
        "parse the drawn format": lambda: Maze.parse(drawing),
        "parse the num format": lambda: Maze.parse(num_text),
        "step map": lambda: step_map(maze),
        "time map": lambda: time_map(maze),
        "diagonal plan": lambda: best_path(maze, diagonals=True),
    }
    print_timings(f"One generated maze of {size}x{size}", measure_min_cpu_times(tasks, rounds=2))


def benchmark_animation():
    run = Micromouse().run()
    tasks = {"16x16": lambda: tw.animate(run, FRAME_COUNT)._repr_html_()}
    print_timings("A frame of an animation", measure_min_cpu_times(tasks, rounds=2), per=FRAME_COUNT)


def main():
    if CORPUS.is_dir():
        report_accuracy()
    compare_with_baseline(16, target_speedup=60, rounds=5)
    compare_with_baseline(32, target_speedup=180, rounds=1)
    benchmark_diagonal_planner()
    for size in (16, 64, 256):
        benchmark_maze_operations(size)
    benchmark_animation()


if __name__ == "__main__":
    main()
