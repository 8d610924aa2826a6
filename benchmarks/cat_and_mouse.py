"""Benchmark the chase against plain SimPy and Mesa, time the solver, and measure the capture rates."""

from pathlib import Path

import tickwise as tw
from tickwise.models import Board, CatAndMouse

from .peers import mesa_chase
from .timing import measure_in_subprocess, measure_min_cpu_times, print_timings
from .yardsticks import chase as simpy_chase

RUN_COUNT = 1000
MAP_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "cat_and_mouse" / "maps"
STRATEGY_PAIRS = [
    ("blind", "blind"),
    ("bfs", "blind"),
    ("bfs", "greedy"),
    ("bfs", "optimal"),
    ("optimal", "greedy"),
    ("optimal", "optimal"),
]


def measure_capture_rate(**params):
    return tw.sweep(CatAndMouse(**params), reps=RUN_COUNT, progress=False)["caught"].mean()


def measure_baseline_capture_rate(simulate_chase, boards):
    return sum(simulate_chase(rows) is not None for rows in boards) / len(boards)


def compare_implementations():
    """Time each implementation on the same boards. Only Tickwise's time includes generating them."""
    model = CatAndMouse(mouse="greedy", break_loops=False)
    boards = [str(model.run(rep=rep).state.board).splitlines() for rep in range(RUN_COUNT)]
    implementations = {
        "Tickwise": lambda: measure_capture_rate(mouse="greedy", break_loops=False),
        "plain SimPy": lambda: measure_baseline_capture_rate(simpy_chase.episode, boards),
        "Mesa": lambda: measure_baseline_capture_rate(mesa_chase.run_episode, boards),
        "Tickwise, with loop breaker": lambda: measure_capture_rate(mouse="greedy"),
        "Tickwise, optimal mouse": measure_capture_rate,
    }
    print_timings(
        "BFS cat against greedy mouse, a new 10x10 board each run",
        measure_min_cpu_times(implementations),
        per=RUN_COUNT,
    )
    print("  caught:", ", ".join(f"{measure_rate():.1%}" for measure_rate in implementations.values()))


def measure_large_boards():
    """Print time and memory. Most cases use many starts, because the solver runs only on first sight."""
    setup = "import tickwise as tw; from tickwise.models import *; CatAndMouse(cat='optimal').run(); "
    statements = {
        "64x64, 200 starts": "tw.sweep(CatAndMouse(board=Board(Board.random(64).matrix)), reps=200)",
        "64x64, sight=None": "CatAndMouse(size=64, sight=None).run()",
        "64x64, sight=None, 100 boards": "tw.sweep(CatAndMouse(size=64, sight=None), reps=100)",
        "512x512, greedy mouse": "CatAndMouse(size=512, mouse='greedy', sight=None).run()",
    }
    for path in sorted(MAP_DIRECTORY.glob("*.map")):
        mouse = "optimal" if max(Board.read(path).matrix.shape) <= 64 else "greedy"
        model_source = f"CatAndMouse(board={str(path)!r}, mouse={mouse!r})"
        statements[f"{path.name}, {mouse}, 200 starts"] = f"tw.sweep({model_source}, reps=200)"
    for name, statement in statements.items():
        seconds, megabytes = measure_in_subprocess(setup, statement)
        print(f"{name:<44} {seconds:6.2f} s {megabytes:6.0f} MB", flush=True)


def print_capture_rates():
    scenarios = [
        {"cat": cat, "mouse": mouse, "break_loops": break_loops}
        for cat, mouse in STRATEGY_PAIRS
        for break_loops in (False, True)
    ]
    runs = tw.sweep(CatAndMouse(), scenarios, reps=10_000, jobs=-1, progress=False)
    percentages = 100 * tw.summarize(runs, "caught")["mean"]
    print("Caught within 200 ticks, in percent of 10,000 boards")
    print(percentages.droplevel("metric").unstack("break_loops").round(1))


def main():
    compare_implementations()
    measure_large_boards()
    print_capture_rates()


if __name__ == "__main__":
    main()
