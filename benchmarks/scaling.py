"""CPU time of each model, reader, table, summary and plot, at a typical size and at ten times that size."""

import io
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd

import tickwise as tw
from tickwise import cli
from tickwise.models import Bank, Board, CatAndMouse, Log, Maze, Micromouse, Puzzle, RushHour

from .timing import measure_min_cpu_times


def make_plot_task(plot_function, data):
    def render_plot():
        plot_function(data).figure.savefig(io.BytesIO(), format="png")
        plt.close("all")

    return render_plot


def make_animation_task(run, frame_count):
    return lambda: tw.animate(run, frame_count).save("animation.gif")


def make_cli_task(command_line):
    def run_command():
        with redirect_stdout(io.StringIO()):
            exit_code = cli.main(command_line.split())
        assert exit_code == 0, f"tickwise {command_line} exited with code {exit_code}"

    return run_command


def write_bank_log(scale):
    """Write log.csv, with about 10,000 rows per unit of `scale`."""
    bank = Bank(rate=125, windows=12, service=tw.LogNormal(5, 4), patience=tw.Exponential(9), line="shared")
    daily_logs = []
    for rep, opening_time in enumerate(pd.date_range("2026-01-05 09:00", periods=10 * scale)):
        customers = bank.run(rep=rep)["customers"]
        arrival_times = opening_time + pd.to_timedelta(customers["arrival"], unit="min").dt.round("s")
        durations = (customers["end"] - customers["start"]).fillna(0)
        daily_logs.append(customers[["wait", "outcome"]].assign(arrival=arrival_times, duration=durations))
    pd.concat(daily_logs).round({"wait": 3, "duration": 3}).to_csv("log.csv", index=False)


def write_grid_files(scale):
    """Write boards.txt, mazes.txt and puzzles.txt, each with 100 entries per unit of `scale`."""
    distinct_puzzles = [Puzzle.generate(seed=seed) for seed in range(20)]
    values_by_file_name = {
        "boards.txt": [Board.random(seed=seed) for seed in range(100 * scale)],
        "mazes.txt": [Maze.generate(seed=seed) for seed in range(100 * scale)],
        "puzzles.txt": distinct_puzzles * (5 * scale),
    }
    for file_name, values in values_by_file_name.items():
        Path(file_name).write_text("\n\n".join(map(str, values)), encoding="utf-8")


def build_bank_tasks(scale):
    reps = 100 * scale
    bank = Bank(windows=6, close=480 * scale)
    run = bank.run()
    grid = {"windows": range(4, 8), "line": ["shortest", "shared"]}
    runs = tw.sweep(Bank(), grid, reps, store="store", progress=False)
    return {
        "a day of 160 customers": lambda: bank.run().metrics,
        "... with its table": lambda: bank.run()["customers"],
        "... a queue plot": make_plot_task(tw.plot_queue, run),
        "... a timeline": make_plot_task(tw.plot_timeline, run),
        "... 10 frames of its animation": make_animation_task(run, 10),
        "a day of 20 windows": lambda: Bank(windows=20 * scale, rate=70 * scale).run().metrics,
        "summarize 800 runs": lambda: tw.summarize(runs),
        "compare them": lambda: tw.compare(runs, line="shared"),
        "plot them": make_plot_task(tw.plot, runs),
        "a heat map of them": make_plot_task(tw.heatmap, runs),
        "load them from a store": lambda: tw.load("store"),
        "by_period over 100 days": lambda: tw.by_period(Bank(), reps=reps),
        "read a log of 10,000 rows": lambda: Log.read("log.csv"),
        "fit it": lambda: tw.fit("log.csv"),
        "tickwise bank --log": make_cli_task("bank --log log.csv --windows 12 --table out.csv"),
        "tickwise bank, 300 runs": make_cli_task(f"bank --windows 4 5 6 --reps {reps} --out out.csv"),
    }


def build_grid_tasks(scale):
    side_scale = scale**0.5  # the cell count grows in proportion to `scale`
    chase = CatAndMouse(size=round(10 * side_scale), horizon=200 * scale)
    micromouse = Micromouse(size=round(16 * side_scale))
    runs = tw.sweep(CatAndMouse(mouse="greedy"), reps=1000 * scale, progress=False)
    return {
        "a chase on 100 cells, 200 ticks": lambda: chase.run().metrics,
        "... with its table": lambda: chase.run()["moves"],
        "... 10 frames of its animation": make_animation_task(chase.run(), 10),
        "survival curve of 1,000 chases": lambda: tw.survival(runs),
        "read 100 boards": lambda: Board.read_all("boards.txt"),
        "tickwise cat-and-mouse on them": make_cli_task("cat-and-mouse --board boards.txt"),
        "a micromouse in 256 cells": lambda: micromouse.run().metrics,
        "... with its table of moves": lambda: micromouse.run()["moves"],
        "... 10 frames of its search": make_animation_task(micromouse.run(), 10),
        "read 100 mazes": lambda: Maze.read_all("mazes.txt"),
        "tickwise micromouse on them": make_cli_task("micromouse --maze mazes.txt"),
        "generate and solve 10 puzzles": lambda: tw.sweep(RushHour(), reps=10 * scale, progress=False),
        "10 frames of a solution": make_animation_task(RushHour().run(), 10 * scale),
        "read 100 puzzles": lambda: Puzzle.read_all("puzzles.txt"),
        "tickwise rush-hour on them": make_cli_task("rush-hour --puzzle puzzles.txt"),
    }


def measure_tasks(scale):
    """Return (name, seconds) pairs. Names repeat between the task groups, so this is not a dict."""
    timings = []
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        write_bank_log(scale)
        write_grid_files(scale)
        for build_tasks in (build_bank_tasks, build_grid_tasks):
            timings += measure_min_cpu_times(build_tasks(scale), rounds=2).items()
    return timings


def main():
    matplotlib.use("agg")
    print(f"{'':<38}{'typical':>12}{'ten times':>13}")
    for (name, typical_seconds), (_, large_seconds) in zip(measure_tasks(scale=1), measure_tasks(scale=10)):
        ratio = large_seconds / typical_seconds
        print(f"{name:<38}{1000 * typical_seconds:>9.1f} ms{1000 * large_seconds:>10.1f} ms{ratio:>7.1f}x")


if __name__ == "__main__":
    main()
