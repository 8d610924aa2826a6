"""The processes, strategies and solver against independent results: the oracle and the corpus."""

import csv
from itertools import product
from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpus import CORPUS, needs_corpus
from support.oracles import cat_and_mouse as oracle

import tickwise as tw
from tickwise.models import Board, CatAndMouse

HEADING_NAMES = ["north", "east", "south", "west"]
CORPUS_DIRECTORY = CORPUS / "cat_and_mouse"
SIGHTS = st.sampled_from([0, 1, 2, 3, None])
TURNS = st.sampled_from(["right", "left"])


@st.composite
def generate_boards(draw, max_side_length):
    """Generate rectangular boards, on which an animal may be unreachable or have no open neighbour."""
    height = draw(st.integers(1, max_side_length))
    width = draw(st.integers(2, max_side_length))
    rng = draw(st.randoms(use_true_random=True))
    cat, mouse = rng.sample(list(product(range(height), range(width))), 2)
    matrix = [
        [(row, column) not in (cat, mouse) and rng.random() < 0.3 for column in range(width)]
        for row in range(height)
    ]
    return Board(matrix, cat, mouse)


def get_positions(run):
    def get_pose(move, animal):
        cell = move[f"{animal}_row"], move[f"{animal}_column"]
        return cell, HEADING_NAMES.index(move[f"{animal}_heading"])

    return [(get_pose(move, "cat"), get_pose(move, "mouse")) for move in run["moves"].to_dict("records")]


def get_capture_tick(run):
    return run.metrics["ticks"] if run.metrics["caught"] else inf


@settings(max_examples=200)
@given(
    board=generate_boards(max_side_length=9),
    sight=SIGHTS,
    cat=st.sampled_from(["bfs", "blind"]),
    mouse=st.sampled_from(["greedy", "blind"]),
    turn=TURNS,
    break_loops=st.booleans(),
)
def test_moves_match_oracle(**params):
    expected_positions = oracle.simulate_chase(**params, horizon=80)

    run = CatAndMouse(**params, horizon=80).run()

    assert get_positions(run) == expected_positions


@settings(max_examples=120)
@given(generate_boards(max_side_length=5), SIGHTS, TURNS)
def test_survival_matches_value_iteration(board, sight, turn):
    expected_ticks = oracle.compute_ticks_to_capture(board, sight, turn, "omniscient") - 1

    assert board.survival(sight, turn) == expected_ticks


@settings(max_examples=120)
@given(generate_boards(max_side_length=5), SIGHTS, TURNS)
def test_optimal_mouse_survives_bfs_cat_as_long_as_value_iteration(board, sight, turn):
    expected_tick = oracle.compute_ticks_to_capture(board, sight, turn, "bfs")

    run = CatAndMouse(board=board, sight=sight, turn=turn, break_loops=False, horizon=400).run()

    assert get_capture_tick(run) == expected_tick


@settings(max_examples=120)
@given(generate_boards(max_side_length=5), SIGHTS, TURNS)
def test_optimal_cat_captures_no_later_than_value_iteration(board, sight, turn):
    model = CatAndMouse(board=board, sight=sight, turn=turn, cat="optimal", break_loops=False, horizon=400)
    max_tick = oracle.compute_ticks_to_capture(board, sight, turn, "forcing")

    for mouse in ("optimal", "greedy"):
        assert get_capture_tick(model.replace(mouse=mouse).run()) <= max_tick


@needs_corpus
def test_capture_ticks_and_survival_match_corpus():
    with (CORPUS_DIRECTORY / "expected.csv").open() as file:
        _header, *rows = csv.reader(file)
    assert len(rows) == 100

    for text, *fields in rows:
        expected_ticks = [float(field or inf) for field in fields]
        board = Board.parse(text)

        contest_tick = get_capture_tick(CatAndMouse(board=board, contest=True).run())
        greedy_tick = get_capture_tick(CatAndMouse(board=board, mouse="greedy", break_loops=False).run())
        survival_ticks = [board.survival(sight) for sight in (2, 3, None)]

        assert [contest_tick, greedy_tick, *survival_ticks] == expected_ticks


@needs_corpus
def test_contest_samples_match_published_answer():
    boards = Board.read_all(CORPUS_DIRECTORY / "contest")

    runs = tw.sweep(CatAndMouse(contest=True), {"board": boards})

    assert runs["ticks"].tolist() == [49, 49, 49]


@needs_corpus
def test_sweep_runs_every_corpus_map():
    boards = Board.read_all(CORPUS_DIRECTORY / "maps")

    runs = tw.sweep(CatAndMouse(), {"board": boards}, reps=3)

    assert len(runs) == 5 * 3
