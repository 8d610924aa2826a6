import re
from itertools import batched

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

import tickwise as tw
from tickwise.models import Board, CatAndMouse

BOARD = Board([[0, 0, 1], [1, 0, 0]], cat=(0, 0), mouse=(1, 2))
CONTEST_BOARD_TEXTS = [str(Board.random(seed=seed)) for seed in range(3)]
MAP_HEADER = "type octile\nheight 2\nwidth 3\nmap\n"
MAP_TEXT = MAP_HEADER + ".G@\nTS.\n"
FUZZ_ALPHABET = ".*CMF@/ \n12ß"
PARSE_ERROR_PATTERN = r"line \d+(, column \d+)?: |contains no board|expected one board"


@st.composite
def generate_texts_with_boards(draw):
    """Generate a valid text in any plain notation, with the board that it describes."""
    height = draw(st.integers(1, 4))
    width = draw(st.integers(2, 5))
    cell_count = height * width
    cat_index, mouse_index, *_ = draw(st.permutations(range(cell_count)))
    symbols = draw(st.lists(st.sampled_from("..*#"), min_size=cell_count, max_size=cell_count))
    symbols[cat_index], symbols[mouse_index] = draw(st.sampled_from(["CM", "cm", "FC"]))
    rows = list(batched(symbols, width, strict=True))

    cell_separator = draw(st.sampled_from(["", " "]))
    row_separator = draw(st.sampled_from(["\n", "\r\n", "\n\n", "/", " / "]))
    text = row_separator.join(cell_separator.join(row) for row in rows)
    matrix = [[symbol in "*#" for symbol in row] for row in rows]
    return text, Board(matrix, divmod(cat_index, width), divmod(mouse_index, width))


@st.composite
def generate_mutated_texts(draw):
    """Insert, delete or replace at most one character of a valid text."""
    text = draw(st.just(MAP_TEXT) | generate_texts_with_boards().map(lambda pair: pair[0]))
    start = draw(st.integers(0, len(text)))
    end = start + draw(st.integers(0, 1))
    return text[:start] + draw(st.text(FUZZ_ALPHABET, max_size=1)) + text[end:]


def assert_board_runs(board):
    assert 1 <= CatAndMouse(board=board, horizon=5).run().metrics["ticks"] <= 5


def assert_text_runs_or_raises_parse_error(text):
    """Check either outcome. `pytest --hypothesis-show-statistics` shows how often each occurs."""
    try:
        board = Board.parse(text)
    except tw.InputError as error:
        event("rejected")
        assert re.match(PARSE_ERROR_PATTERN, str(error))
    else:
        event("accepted")
        assert Board.parse(str(board)) == board
        assert_board_runs(board)


@pytest.mark.parametrize(
    "text",
    ["C.*\n*.M", "c.#/#.m", "\nC.*  \r\n\r\n*.M\r\n\r\n", " C . * \n * . M", "F.*\n*.C", "C.* / *.M /"],
)
def test_parse_accepts_every_notation(text):
    assert Board.parse(text) == BOARD


def test_parse_reads_moving_ai_map_without_animals():
    board = Board.parse(MAP_TEXT)

    assert board.matrix.tolist() == BOARD.matrix.tolist()
    assert board.cat is None


@given(generate_texts_with_boards())
def test_parse_returns_runnable_board_when_text_is_valid(text_with_board):
    text, expected_board = text_with_board

    board = Board.parse(text)

    assert board == expected_board
    assert_board_runs(board)


@settings(max_examples=200)
@given(generate_mutated_texts())
def test_parse_returns_runnable_board_or_locates_error_when_text_is_mutated(text):
    assert_text_runs_or_raises_parse_error(text)


@given(
    st.text(FUZZ_ALPHABET, max_size=25) | st.text("@.\n 2", max_size=12).map(lambda rows: MAP_HEADER + rows)
)
def test_parse_returns_runnable_board_or_locates_error_when_text_is_random(text):
    assert_text_runs_or_raises_parse_error(text)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        pytest.param("C..\n.M", "line 2, column 3: row must have 3 cells .* got 2", id="short row"),
        pytest.param("C../..M.", "line 1, column 8: row must have 3 cells .* got 4", id="long row"),
        pytest.param("C..\n\n.xM", "line 3, column 2: unknown character 'X'", id="unknown character"),
        pytest.param("C..\n...", "line 1, column 1: .* one mouse .* got none", id="no mouse"),
        pytest.param(
            "C.M\n..c", "line 2, column 3: .* one cat .* another at line 1, column 1", id="two cats"
        ),
        pytest.param("C.M\n..F", "line 2, column 3: 'F' is valid only", id="mixed formats"),
        pytest.param("2\n" + CONTEST_BOARD_TEXTS[0], "requires 20 rows .* got 10", id="board count"),
        pytest.param(MAP_TEXT.replace("2", "3"), "must be 3x3 .* got 2x3", id="map shape"),
        pytest.param(MAP_TEXT.replace("G", "?"), "line 5, column 2: unknown character", id="map character"),
        pytest.param(MAP_HEADER, "no board rows", id="map without rows"),
        pytest.param("CM" + "." * 3000, "at most 2048 cells per side, got 1x3002", id="too wide"),
        pytest.param("", "no board", id="empty"),
    ],
)
def test_parse_reports_location_and_cause_when_text_is_malformed(text, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        Board.parse(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("header", "board_separator"), [("3\n", "\n"), ("3\n\n", "\n\n"), ("", "\n\n")])
def test_read_all_names_boards_by_position_in_file(tmp_path, header, board_separator, encoding):
    path = tmp_path / "cases.in"
    path.write_text(header + board_separator.join(CONTEST_BOARD_TEXTS), encoding)

    boards = Board.read_all(path)

    assert [str(board) for board in boards] == CONTEST_BOARD_TEXTS
    assert [board.name for board in boards] == ["cases.in:1", "cases.in:2", "cases.in:3"]
    with pytest.raises(tw.InputError, match=r"got 3\. Use Board\.read_all"):
        Board.read(path)


def test_read_all_sorts_directory_and_skips_hidden_files_and_unknown_suffixes(tmp_path):
    (tmp_path / "a").mkdir()
    for name, text in {"b.txt": "CM", "a/z.MAP": MAP_TEXT, "notes.md": "?", ".hidden.txt": "?"}.items():
        (tmp_path / name).write_text(text)

    boards = Board.read_all(tmp_path)

    assert [board.name for board in boards] == ["a/z.MAP", "b.txt"]


def test_read_raises_when_file_is_missing(tmp_path):
    with pytest.raises(tw.InputError, match=r"absent\.txt: cannot be read"):
        Board.read(tmp_path / "absent.txt")
