from math import inf, sqrt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tickwise as tw
from tickwise.models import Board, CatAndMouse


def choose_random_cell(view):
    return view.options[view.rng.integers(len(view.options))]


def choose_nearest_cell_with_noise(view):
    return min(view.options, key=lambda cell: view.distance(cell, view.other) + 3 * view.rng.random())


def choose_farthest_cell(view):
    return max(view.options, key=lambda cell: view.distance(cell, view.other))


@settings(max_examples=100)
@given(
    seed=st.integers(0, 10**6),
    sight=st.sampled_from([1, 2, 3, None]),
    turn=st.sampled_from(["right", "left"]),
)
def test_optimal_mouse_is_caught_only_when_survival_is_finite(seed, sight, turn):
    board = Board.random(7, 0.25, seed)
    is_safe_start = board.survival(sight, turn) == inf

    for cat in ("bfs", "optimal", choose_random_cell, choose_nearest_cell_with_noise):
        run = CatAndMouse(board=board, sight=sight, turn=turn, cat=cat, break_loops=False).run(seed)

        assert not (is_safe_start and run.metrics["caught"])


@pytest.mark.parametrize(
    ("cat", "mouse", "break_loops", "expected_rate"),
    [
        ("blind", "blind", False, 0.285),
        ("bfs", "blind", False, 0.793),
        ("bfs", "greedy", False, 0.224),
        ("bfs", "optimal", False, 0.006),
        ("blind", "blind", True, 0.602),
        ("bfs", "blind", True, 0.936),
        ("bfs", "greedy", True, 0.288),
        ("bfs", "optimal", True, 0.007),
    ],
)
def test_capture_rate_matches_reference(cat, mouse, break_loops, expected_rate):
    rep_count = 1000
    standard_error = sqrt(expected_rate * (1 - expected_rate) / rep_count)

    runs = tw.sweep(CatAndMouse(cat=cat, mouse=mouse, break_loops=break_loops), reps=rep_count)

    assert runs["caught"].mean() == pytest.approx(expected_rate, abs=3.5 * standard_error)


def test_optimal_cat_has_higher_capture_rate_than_bfs_cat():
    runs = tw.sweep(CatAndMouse(), {"mouse": ["optimal", "greedy"], "cat": ["bfs", "optimal"]}, reps=400)

    differences = tw.compare(runs[["caught"]], cat="bfs")

    assert (differences["low"] > 0).all()


def test_greedy_mouse_runs_when_board_exceeds_solver_limit():
    run = CatAndMouse(size=512, mouse="greedy", sight=None, horizon=20).run()

    assert len(run["moves"]) == 21


def test_user_strategy_reproduces_built_in_strategy():
    runs = tw.sweep(CatAndMouse(), {"mouse": ["greedy", choose_farthest_cell]}, reps=30)

    assert runs.loc["choose_farthest_cell"].equals(runs.loc["greedy"])


def test_user_strategy_gets_unique_label_when_named_like_built_in_strategy():
    def greedy(view):
        return choose_farthest_cell(view)

    runs = tw.sweep(CatAndMouse(), {"mouse": ["greedy", greedy]})

    assert runs.index.unique("mouse").tolist() == ["greedy", "greedy #2"]


def test_user_strategy_raises_when_result_is_not_an_option():
    model = CatAndMouse(board="C.M", mouse=lambda view: view.cell)
    expected_message = r"tick 1: strategy <lambda> must return one of view.options .*, got \(0, 2\)"

    with pytest.raises(tw.InputError, match=expected_message):
        model.run()


@pytest.mark.parametrize("attribute_name", ["tick", "rng"])
def test_view_attribute_raises_when_horizon_is_none(attribute_name):
    model = CatAndMouse(board="C.M", contest=True, mouse=lambda view: getattr(view, attribute_name))

    with pytest.raises(tw.InputError, match=f"view.{attribute_name} requires a horizon"):
        model.run()
