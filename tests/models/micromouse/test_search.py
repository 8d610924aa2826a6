"""The `Micromouse` model: its searches, timing, tables, plots and command."""

import csv
from itertools import groupby
from math import inf, isnan

import pandas as pd
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from support.corpus import CORPUS, needs_corpus
from support.oracles.micromouse import ReferenceMaze, generate_maze_text

import tickwise as tw
from tickwise.cli import main
from tickwise.models import Maze, Micromouse, Motion
from tickwise.models.micromouse import best_path, plot_maze, plot_paths, plot_step_map, plot_trail
from tickwise.models.micromouse.searches import SEARCHES_BY_NAME

SEEDS = st.integers(0, 10**6)
CONTEST_LIKE_MAZES = st.builds(Maze.generate, st.integers(5, 10), seed=SEEDS)
MAZES = SEEDS.map(generate_maze_text).map(Maze.parse) | CONTEST_LIKE_MAZES
FLOOD_PARAMETERS = st.sampled_from([{}, {"cost": "cells"}, {"diagonals": True}, {"motion": "classic"}])
SEARCH_PARAMETERS = FLOOD_PARAMETERS | st.sampled_from([{"search": "left_wall"}, {"search": "right_wall"}])
ONE_TURN_MAZE = """\
+---+---+
|     G |
+   +---+
| S |   |
+---+---+"""
GENERATED_MAZE = Maze.generate(seed=3)


@pytest.fixture(scope="module")
def orthogonal_run():
    return Micromouse(maze=GENERATED_MAZE).run()


@pytest.fixture(scope="module")
def diagonal_run():
    return Micromouse(maze=GENERATED_MAZE, diagonals=True).run()


def replace_nan_with_inf(value):
    return inf if isnan(value) else value


def get_legend_labels(ax):
    """Return the legend labels after "start" and "goal", each truncated at its colon."""
    return [text.get_text().partition(":")[0] for text in ax.get_legend().get_texts()][2:]


def search_random_walk(mouse):
    while not mouse.in_goal:
        yield mouse.rng.choice([heading for heading in range(4) if mouse.is_open(heading)])
    yield from mouse.prove()


def test_built_in_searches_have_documented_names():
    assert list(SEARCHES_BY_NAME) == ["flood", "left_wall", "right_wall"]


@given(MAZES)
def test_flood_search_finds_optimal_path_of_true_maze(maze):
    reference = ReferenceMaze(maze)
    expected_move_count = reference.compute_min_move_count()
    expected_seconds = reference.compute_min_run_time(Motion())
    expected_diagonal_seconds = reference.compute_min_diagonal_run_time(Motion())

    time_metrics = Micromouse(maze=maze).run().metrics
    cell_metrics = Micromouse(maze=maze, cost="cells").run().metrics
    diagonal_metrics = Micromouse(maze=maze, diagonals=True).run().metrics

    assert time_metrics["solved"] == (expected_move_count < inf)
    assert replace_nan_with_inf(cell_metrics["path_cells"]) == expected_move_count
    assert replace_nan_with_inf(time_metrics["fast_run"]) == pytest.approx(expected_seconds)
    assert replace_nan_with_inf(diagonal_metrics["fast_run"]) == pytest.approx(expected_diagonal_seconds)


@given(SEEDS, st.booleans(), st.floats(0.06, 2), st.floats(100, 20_000))
def test_flood_search_matches_best_path_for_any_motion(seed, diagonals, turn, acceleration):
    maze = Maze.generate(24, 17, seed)
    motion = Motion(turn=turn, turn_90=turn, acceleration=acceleration)
    expected_seconds = best_path(maze, motion=motion, diagonals=diagonals).seconds

    run = Micromouse(maze=maze, motion=motion, diagonals=diagonals).run()

    assert run.metrics["fast_run"] == pytest.approx(expected_seconds)


def test_flood_search_matches_best_path_when_maze_has_maximum_size():
    maze = Maze.parse(str(Maze.generate(256)))

    assert Micromouse(maze=maze).run().metrics["fast_run"] == pytest.approx(best_path(maze).seconds)


@given(MAZES, SEARCH_PARAMETERS)
def test_mouse_never_crosses_wall(maze, parameters):
    run = Micromouse(maze=maze, **parameters).run()

    assert ReferenceMaze(maze).is_valid_path([maze.start, *run["moves"]["cell"]])


@given(MAZES, SEARCH_PARAMETERS)
def test_search_is_independent_of_unsensed_walls(maze, parameters):
    expected_run = Micromouse(maze=maze, **parameters).run()
    visited_cells = {maze.start, *expected_run["moves"].query("phase != 'fast'")["cell"]}
    unvisited_cells = set(ReferenceMaze(maze).cells) - visited_cells
    modified_maze = maze
    for x, y in unvisited_cells:
        for side, neighbour in {"north": (x, y + 1), "east": (x + 1, y)}.items():
            if neighbour in unvisited_cells:
                modified_maze = modified_maze.with_wall((x, y), side, not maze.wall((x, y), side))

    run = Micromouse(maze=modified_maze, **parameters).run()

    pd.testing.assert_frame_equal(run["moves"], expected_run["moves"])
    pd.testing.assert_frame_equal(run["walls"], expected_run["walls"])


def test_run_adds_cell_and_turn_times():
    cell_seconds, turn_seconds = 90 / 420, 0.287
    search_time = 4 * cell_seconds + 4 * turn_seconds  # A right turn, a reversal and a left turn.
    expected_times = [
        cell_seconds,
        2 * cell_seconds + turn_seconds,
        3 * cell_seconds + 3 * turn_seconds,
        search_time,
        search_time + turn_seconds,
        search_time + 2 * turn_seconds,
    ]
    expected_metrics = {
        "cells": 4,
        "solved": True,
        "search_time": search_time,
        "explored": 0.75,
        "path_cells": 2,
        "fast_run": 0.574,
    }

    run = Micromouse(maze=ONE_TURN_MAZE).run()

    assert run["moves"]["time"].tolist() == pytest.approx(expected_times)
    assert run["moves"]["phase"].tolist() == ["goal", "goal", "home", "home", "fast", "fast"]
    assert run["moves"]["heading"].tolist() == ["north", "east", "west", "south", "north", "east"]
    assert run.end == pytest.approx(expected_times[-1])
    assert run.metrics == pytest.approx(expected_metrics)


def test_moves_table_lists_phases_in_order(orthogonal_run):
    moves = orthogonal_run["moves"]

    assert [phase for phase, _ in groupby(moves["phase"])] == ["goal", "prove", "home", "fast"]
    assert moves.query("phase == 'home'")["cell"].iloc[-1] == GENERATED_MAZE.start


def test_tables_are_consistent_with_metrics(orthogonal_run):
    metrics = orthogonal_run.metrics

    assert (orthogonal_run["moves"]["phase"] != "fast").sum() == metrics["cells"]
    assert orthogonal_run["motions"]["seconds"].sum() == pytest.approx(metrics["fast_run"])


def test_walls_table_records_edge_at_first_visit_to_adjacent_cell(orthogonal_run):
    first_visit_times = orthogonal_run["moves"].groupby("cell")["time"].min().to_dict()
    first_visit_times[GENERATED_MAZE.start] = 0

    assert len(orthogonal_run["walls"]) > 0
    for time, (x, y), side, present in orthogonal_run["walls"].itertuples(index=False):
        neighbour = (x, y + 1) if side == "north" else (x + 1, y)
        expected_time = min(first_visit_times.get(cell, inf) for cell in ((x, y), neighbour))
        assert time == expected_time
        assert present == GENERATED_MAZE.wall((x, y), side)


def test_run_returns_partial_results_when_stopped_by_until():
    complete_run = Micromouse().run()
    time_in_search = 20
    time_in_fast_run = complete_run.metrics["search_time"] + 3

    for until in (time_in_search, time_in_fast_run):
        partial_run = Micromouse().run(until=until)
        expected_moves = complete_run["moves"].query(f"time <= {until}")
        pd.testing.assert_frame_equal(partial_run["moves"], expected_moves)
        assert isnan(partial_run.metrics["fast_run"])


def test_start_gives_same_metrics_when_two_models_share_environment():
    env = simpy.Environment(initial_time=5)
    models = [Micromouse(), Micromouse(size=8, diagonals=True)]

    runs = [model.start(env, seed=2) for model in models]
    env.run()

    for model, run in zip(models, runs):
        assert run.metrics == pytest.approx(model.run(seed=2).metrics)


@pytest.mark.parametrize(("search", "expected_move_count"), [("left_wall", 12), ("right_wall", 4)])
def test_wall_follower_reaches_goal_on_border(search, expected_move_count):
    maze = Maze.empty(5).with_marks(goals=[(4, 0)])

    moves = Micromouse(maze=maze, search=search).run()["moves"]

    assert (moves["phase"] == "goal").sum() == expected_move_count


def test_wall_follower_stops_after_one_cycle_when_goal_is_detached():
    metrics = Micromouse(maze=Maze.empty(5), search="left_wall").run().metrics

    assert (metrics["solved"], metrics["cells"]) == (False, 16)


def test_mouse_rng_is_determined_by_run_seed():
    model = Micromouse(size=6, search=search_random_walk)

    assert model.run(seed=1).metrics == model.run(seed=1).metrics


def test_mouse_prove_finds_optimal_path_when_called_by_user_search():
    expected_seconds = Micromouse(size=6).run(seed=1).metrics["fast_run"]

    run = Micromouse(size=6, search=search_random_walk).run(seed=1)

    assert run.metrics["fast_run"] == expected_seconds


def test_mouse_map_contains_only_sensed_walls():
    expected_drawing = "+---+---+\n|   . G |\n+   + . +\n| S |   |\n+---+---+"
    drawings = []

    def record_map(mouse):
        drawings.append(str(mouse.map))
        return []

    Micromouse(maze=ONE_TURN_MAZE, search=record_map).run()

    assert drawings == [expected_drawing]


@pytest.mark.parametrize(
    ("search", "expected_message"),
    [
        (lambda mouse: ["east"], r"got 'east', which is a wall of cell \(0, 0\)"),
        (lambda mouse: [7], "heading must be .* got 7"),
        (lambda mouse: "north", "search must yield headings"),
        (lambda mouse: list(mouse.go_to()), "yield from"),
        (lambda mouse: mouse.go_to([(9, 9)]), r"targets must be a cell .* got \(9, 9\)"),
    ],
)
def test_run_raises_when_user_search_is_invalid(search, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        Micromouse(maze=ONE_TURN_MAZE, search=search).run()


def test_plot_maze_labels_unknown_walls(diagonal_run):
    assert get_legend_labels(plot_maze(diagonal_run.state.mouse.map)) == ["unknown wall"]


def test_plot_paths_labels_each_path():
    expected_labels = ["fewest cells", "fastest", "with diagonals"]

    assert get_legend_labels(plot_paths(GENERATED_MAZE, diagonals=True)) == expected_labels


def test_plot_trail_shows_only_selected_phase(diagonal_run):
    assert get_legend_labels(plot_trail(diagonal_run, "home")) == ["wall not seen", "home"]


def test_plot_step_map_annotates_reachable_cells():
    expected_annotations = {(0, 0): "2", (0, 1): "1", (1, 1): "0"}

    ax = plot_step_map(ONE_TURN_MAZE)

    assert {text.get_position(): text.get_text() for text in ax.texts} == expected_annotations


def test_picture_shows_all_phases(diagonal_run):
    expected_labels = ["to the goal", "exploring on", "home", "fast run"]

    assert get_legend_labels(tw.picture(diagonal_run))[1:] == expected_labels


def test_animate_saves_gif(diagonal_run, tmp_path):
    tw.animate(diagonal_run, frames=3).save(tmp_path / "search.gif")

    assert (tmp_path / "search.gif").read_bytes().startswith(b"GIF")


def test_command_writes_one_row_per_maze_in_directory(tmp_path):
    for file_name in ("a.txt", "b.num"):
        Maze.generate(8).write(tmp_path / file_name)
    Maze.parse(ONE_TURN_MAZE).with_wall((0, 0), "north").write(tmp_path / "unsolvable.txt")
    output_path = tmp_path / "rows.csv"
    expected_solved = {"a.txt": True, "b.num": True, "unsolvable.txt": False}

    exit_status = main(["micromouse", "--maze", str(tmp_path), "--out", str(output_path)])

    assert exit_status == 0
    assert pd.read_csv(output_path, index_col="maze")["solved"].to_dict() == expected_solved


def test_command_reports_location_when_maze_file_is_invalid(tmp_path, capsys):
    (tmp_path / "complete.txt").write_text(ONE_TURN_MAZE)
    (tmp_path / "truncated.txt").write_text(ONE_TURN_MAZE[:-3])

    exit_status = main(["micromouse", "--maze", str(tmp_path)])

    assert exit_status == 2
    assert "truncated.txt: line 5" in capsys.readouterr().err


@needs_corpus
def test_flood_search_matches_expected_results_of_contest_mazes():
    move_count = reference_move_count = 0
    for row in csv.DictReader((CORPUS / "mazes" / "expected.csv").read_text().splitlines()):
        maze = Maze.read(CORPUS / "mazes" / row["file"])
        expected_seconds = pytest.approx(float(row["fast_run"] or inf), abs=0.001)
        expected_path_cells = float(row["shortest"] or inf)

        time_metrics = Micromouse(maze=maze, cost="time").run().metrics
        cell_metrics = Micromouse(maze=maze, cost="cells").run().metrics

        assert time_metrics["solved"] == bool(row["shortest"]), row
        assert replace_nan_with_inf(time_metrics["fast_run"]) == expected_seconds, row
        assert replace_nan_with_inf(cell_metrics["path_cells"]) == expected_path_cells, row
        if row["reference_cells"]:
            move_count += time_metrics["cells"]
            reference_move_count += int(row["reference_cells"])
    assert 0 < move_count <= 1.07 * reference_move_count
