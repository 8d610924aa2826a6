"""The `Maze` value, its three file formats and the generator."""

import pickle
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.corpus import CORPUS, needs_corpus
from support.oracles.micromouse import ReferenceMaze, generate_maze_text

from tickwise import InputError
from tickwise.models import Maze, Micromouse

DRAWING = """\
+---+---+---+
|     G |   |
+   +---+   +
| S | G     |
+---+---+---+"""
NUM_TEXT = "0 0 0 1 1 1\n0 1 1 0 0 1\n1 0 1 0 1 1\n1 1 1 1 1 0\n2 0 0 1 1 0\n2 1 1 1 0 1\n"
MAZE = Maze.parse(DRAWING)
SEEDS = st.integers(0, 10**6)
HEADING_NAMES = ("north", "east", "south", "west")
FILE_FORMATS = ("drawn", "num", "binary")

FUZZ_MAZE = Maze.generate(3)
FUZZ_INNER_WALLS = [((x, y), "north") for x in range(3) for y in range(2)]
FUZZ_INNER_WALLS += [((x, y), "east") for x in range(2) for y in range(3)]


def toggle_encoded_wall(data, file_format, cell, side):
    """Add or remove the north or east wall of `cell` in the file content of a 3x3 maze."""
    x, y = cell
    if file_format == "drawn":
        line_length = len("+---+---+---+\n")
        north_west_post = 2 * (2 - y) * line_length + 4 * x
        if side == "north":
            span = slice(north_west_post + 1, north_west_post + 4)
            data[span] = b"---" if data[span].isspace() else b"   "
        else:
            data[north_west_post + line_length + 4] ^= ord("|") ^ ord(" ")
        return
    # The other formats store the wall twice: once for each adjacent cell.
    neighbour, opposite_side = ((x, y + 1), "south") if side == "north" else ((x + 1, y), "west")
    for (x, y), heading_name in ((cell, side), (neighbour, opposite_side)):
        cell_index, heading = 3 * x + y, HEADING_NAMES.index(heading_name)
        if file_format == "binary":
            data[cell_index] ^= 1 << heading
        else:
            data[cell_index * len("x y n e s w\n") + len("x y ") + 2 * heading] ^= ord("0") ^ ord("1")


def corrupt_bytes(data, rng):
    """Return `data` with up to two consecutive bytes replaced by up to two random bytes."""
    start = rng.integers(len(data))
    end = start + rng.integers(3)
    replacement = rng.choice(list(data + b".\xff"), rng.integers(3)).tolist()
    return data[:start] + bytes(replacement) + data[end:]


def is_solved_by_search(maze):
    return Micromouse(maze=maze).run().metrics["solved"]


def is_solvable(maze):
    return ReferenceMaze(maze).compute_min_move_count() < inf


def test_parse_reads_drawing_with_north_at_top():
    expected_walls = [True, True, True, False]

    assert (MAZE.width, MAZE.height, MAZE.start, MAZE.goals) == (3, 2, (0, 0), {(1, 0), (1, 1)})
    assert [MAZE.wall((1, 1), heading) for heading in HEADING_NAMES] == expected_walls


def test_str_returns_drawing():
    assert str(MAZE) == DRAWING


def test_num_format_has_columns_x_y_north_east_south_west():
    assert Maze.parse(NUM_TEXT) == MAZE
    assert MAZE.to_bytes("num").decode() == NUM_TEXT


def test_binary_format_is_column_major_with_north_in_lowest_bit():
    expected_bytes = bytes([14, 9, 14, 3])

    assert Maze.empty(2).with_wall((0, 0), "east").to_bytes("binary") == expected_bytes


@pytest.mark.parametrize(
    "text",
    [
        DRAWING.replace("+", "o"),
        DRAWING.replace("S", " ").replace("G", " "),
        DRAWING.lower(),
        DRAWING.replace(" ", "\N{NO-BREAK SPACE}"),
        DRAWING.replace("\n", "  \r\n\r\n"),
        f"The 2nd final\n\n{DRAWING}\n\nBest time: 7.2 s\n",
        "+-+-+-+\n|   | |\n+ +-+ +\n| |   |\n+-+-+-+",
        "+--+--+--+\n|     |  |\n+  +--+  +\n|  |     |\n+--+--+--+",
        "+ . + . + . +\n|       |   .\n+   +---+   +\n|   |       .\n+---+---+---+",
        "x;y;n;e;s;w\n" + NUM_TEXT.replace(" ", ";"),
        "".join(reversed(NUM_TEXT.splitlines(keepends=True))),
    ],
)
def test_parse_accepts_format_variants(text):
    assert Maze.parse(text) == MAZE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [DRAWING, NUM_TEXT])
def test_read_detects_format_and_encoding_from_content(tmp_path, text, encoding):
    path = tmp_path / "a.maz"
    path.write_text(f"Finale à Paris\n{text}", encoding, newline="\r\n")

    assert Maze.read(path) == MAZE


@given(SEEDS)
def test_write_round_trips_in_each_format(tmp_path_factory, seed):
    directory = tmp_path_factory.mktemp("formats")
    marked_maze = Maze.parse(generate_maze_text(seed))
    partial_map = Micromouse(maze=marked_maze).run().state.mouse.map
    unmarked_maze = Maze.from_lattice(marked_maze.lattice)
    expected_mazes = {"a.txt": partial_map, "b.num": unmarked_maze}
    if unmarked_maze.width == unmarked_maze.height:
        expected_mazes["c.maz"] = unmarked_maze

    for file_name, maze in expected_mazes.items():
        maze.write(directory / file_name)

    assert {maze.name: maze for maze in Maze.read_all(directory)} == expected_mazes


@pytest.mark.parametrize(
    ("maze", "file_name", "expected_message"),
    [
        (Maze.empty(4).with_wall((0, 0), "east", None), "a.num", "form='num' cannot store unknown walls"),
        (Maze.empty(4).with_marks(goals=[(3, 3)]), "a.maz", "form='binary' cannot store goals"),
        (Maze.empty(4).with_marks(start=(3, 3)), "a.num", "form='num' cannot store a start"),
        (MAZE, "a.maz", "requires a square maze, got 3x2"),
    ],
)
def test_write_raises_when_format_cannot_represent_maze(tmp_path, maze, file_name, expected_message):
    with pytest.raises(InputError, match=expected_message):
        maze.write(tmp_path / file_name)
    assert not (tmp_path / file_name).exists()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (DRAWING.replace("+   +---+", "+   +- -+"), "line 3, column 6: expected a wall, a gap or a dot"),
        (DRAWING.replace("| S |", "| S #"), "line 4, column 5: .* got '#'"),
        (DRAWING.replace("G     |", "G    |"), "line 4: expected 13 characters .* got 12"),
        (DRAWING.replace("+---+---+---+", "+---+   +---+"), "line 1, column 6: expected a border wall"),
        (DRAWING.replace("G |", "S |"), "line 4: .* a second S"),
        (DRAWING.replace("G |", "X |"), "line 2, column 6: a cell marker must be S or G"),
        (DRAWING.rpartition("\n")[0], "line 4: the drawing is truncated"),
        (DRAWING.partition("\n")[2], "line 1: a row of cells must follow a border"),
        (
            NUM_TEXT.replace("1 0 1 0 1 1", "1 0 1 0 1 0"),
            r"line 3: .* no west wall, but cell \(0, 0\) \(line 1",
        ),
        (NUM_TEXT.replace("0 0 0 1 1 1", "0 0 0 1 0 1"), "line 1: .* the border must be closed"),
        (NUM_TEXT.replace("1 1 1 1 1 0\n", ""), r"no line defines cell \(1, 1\)"),
        (NUM_TEXT + "2 1 1 1 0 1", "line 7: .* already defined on line 6"),
        (NUM_TEXT + "2 2 1 1", "line 7: expected x, y"),
        ("0 0 1 1 1 2", "line 1: a wall flag must be 0 or 1, got 2"),
        ("999999999 0 1 1 1 1", "at most 256, got 1000000000x1"),
        ("+-" * 257 + "+\n" + "| " * 257 + "|\n" + "+-" * 257 + "+", "at most 256, got 257x1"),
        ("\x0f" * 257**2, "at most 256, got 257x257"),
        ("\x0e\x09\x06\x03", r"byte 2: cell \(1, 0\) has no west wall, but cell \(0, 0\)"),
        ("\x0f\x0f\x0f", "a binary maze must be square, .* got 3 bytes"),
        ("a\n" * 400_000, "at most 300,000 lines"),
        ("", "found no maze"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_read_all_reports_location_when_file_is_invalid(tmp_path, content, expected_message):
    MAZE.write(tmp_path / "valid.txt")
    (tmp_path / "invalid.txt").write_bytes(content.encode())

    with pytest.raises(InputError, match=f"invalid.txt: .*{expected_message}"):
        Maze.read_all(tmp_path)


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_read_returns_runnable_maze_when_wall_bytes_are_mutated(tmp_path, file_format):
    rng = np.random.default_rng(0)
    path = tmp_path / "mutated.maz"
    solved_values = set()
    for _ in range(30):
        data = bytearray(FUZZ_MAZE.to_bytes(file_format))
        expected_maze = FUZZ_MAZE
        for wall_index in rng.choice(len(FUZZ_INNER_WALLS), rng.integers(1, 5), replace=False):
            cell, side = FUZZ_INNER_WALLS[wall_index]
            toggle_encoded_wall(data, file_format, cell, side)
            expected_maze = expected_maze.with_wall(cell, side, not expected_maze.wall(cell, side))
        path.write_bytes(data)

        maze = Maze.read(path)
        is_solved = is_solved_by_search(maze)

        assert maze == expected_maze
        assert is_solved == is_solvable(expected_maze)
        solved_values.add(is_solved)
    assert solved_values == {False, True}


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_read_names_file_or_returns_runnable_maze_when_bytes_are_corrupted(tmp_path, file_format):
    rng = np.random.default_rng(0)
    path = tmp_path / "corrupted.maz"
    error_messages, mazes = [], []

    for _ in range(150):
        path.write_bytes(corrupt_bytes(FUZZ_MAZE.to_bytes(file_format), rng))
        try:
            mazes.append(Maze.read(path))
        except InputError as error:
            error_messages.append(str(error))

    assert error_messages
    assert [message for message in error_messages if not message.startswith(f"{path}: ")] == []
    assert mazes
    assert list(map(is_solved_by_search, mazes)) == list(map(is_solvable, mazes))


@pytest.mark.parametrize(
    ("create_maze", "expected_message"),
    [
        (lambda: MAZE.with_wall((0, 0), "west", False), "present must be True .* part of the border"),
        (lambda: MAZE.with_wall((3, 0), "west"), r"cell must be a cell .* 3x2 maze, got \(3, 0\)"),
        (lambda: MAZE.with_wall((0, 0), "up"), "heading must be .* got 'up'"),
        (lambda: MAZE.with_marks(goals=[]), "goals must be a list of one or more cells"),
        (lambda: Maze(1, 1, bytes(9), (0, 0), [(0, 0)]), "1x1 maze with a closed border"),
        (lambda: Maze.load_all("mistyped/directory"), "mistyped/directory: cannot be read"),
        (lambda: Maze.generate(257), "at most 256, got 257x257"),
        (lambda: Maze.generate(2), "width must be .*at least 3"),
    ],
)
def test_maze_raises_when_argument_is_invalid(create_maze, expected_message):
    with pytest.raises(InputError, match=expected_message):
        create_maze()


def test_maze_equality_ignores_name_and_identity():
    assert len({MAZE, MAZE.with_name("renamed"), pickle.loads(pickle.dumps(MAZE))}) == 1


def test_maze_equality_depends_on_walls():
    assert MAZE.with_wall((0, 0), "north") != MAZE


@given(st.integers(6, 17), st.integers(6, 17), SEEDS)
def test_generate_follows_contest_rules(width, height, seed):
    maze = Maze.generate(width, height, seed)
    reference = ReferenceMaze(maze)
    # Each opening inside the goal is counted from both sides, and there is one entrance.
    expected_goal_exit_count = {1: 0, 2: 2, 4: 8}[len(maze.goals)] + 1
    goal_loop_count = 1 if len(maze.goals) == 4 else 0

    goal_exit_count = sum(not maze.wall(goal, heading) for goal in maze.goals for heading in HEADING_NAMES)
    opening_count = sum(not maze.wall(cell, side) for cell in reference.cells for side in ("north", "east"))
    loop_count = opening_count - (width * height - 1)

    assert len(reference.compute_move_counts([(0, 0)])) == width * height
    assert [maze.wall((0, 0), heading) for heading in range(4)] == [False, True, True, True]
    assert goal_exit_count == expected_goal_exit_count
    assert loop_count > goal_loop_count
    assert not Micromouse(maze=maze, search="left_wall").run().metrics["solved"]


@needs_corpus
def test_read_returns_same_contest_maze_from_three_formats():
    file_names = ["mms/example1.num", "kerikun11/16MM2018CX.maze", "maze_tool/binary/us02.maz"]

    assert len({Maze.read(CORPUS / "mazes" / file_name) for file_name in file_names}) == 1
