"""The parsers of puzzle and solution files."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpus import CORPUS, needs_corpus
from support.oracles import rush_hour as reference

from tickwise.models import Puzzle
from tickwise.models.rush_hour import Car, Solution, check, plan
from tickwise.sim.errors import InputError

# One puzzle in each format.
PUZZLE = Puzzle(reference.EXERCISE_CARS)
GRID = "A..B..\nA..B..\nXX.B..\n......\n......\n......\n"
FOGLEMAN_LINE = "02 BooCooBooCooAAoCoooooooooooooooooooo 62\n"
PRINCETON_TEXT = "Jam-1\n6\n0 2 h 2\n0 0 v 2\n3 0 v 3\n.\n"
AMSTERDAM_CSV = "car,orientation,col,row,length\nA,V,1,1,2\nB,V,4,1,3\nX,H,1,3,2\n"
ZERO_BASED_CSV = "car,orientation,col,row,length\nA,V,0,1,2\nB,V,3,2,3\nX,H,0,2,2\n"
SOLUTION_CSV = "car,move\nB,3\nX,4\n"

AMBIGUOUS_CSV_TEMPLATE = "car,orientation,col,row,length\nA,V,4,3,2\nX,H,1,{red_car_row},2\n"
MUTATION_ALPHABET = 'XABox.#,;" \n\r\t-0129hv\0²٣'


def get_car_geometries(puzzle):
    return [car[1:] for car in puzzle.cars]


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        PRINCETON_TEXT,
        GRID.replace("\n", ""),
        GRID.replace("\n", " "),
        GRID.replace("\n", "  \r\n\r\n "),
        " ".join(GRID),
        "\t".join(GRID),
        "\ufeff" + GRID,
        PRINCETON_TEXT.upper(),
    ],
)
def test_parse_returns_same_puzzle_for_every_layout(text):
    assert Puzzle.parse(text) == PUZZLE


@pytest.mark.parametrize("title", ["Level 1", "Puzzle", "LEVEL 12", "7", "#7", "My first big jam ever"])
def test_parse_uses_title_as_name(title):
    puzzle = Puzzle.parse(f"{title}\n{GRID}")

    assert (puzzle, puzzle.name) == (PUZZLE, title)


@pytest.mark.parametrize("top_row", ["Abcd", "1234"])
def test_parse_all_keeps_top_row_when_it_resembles_title(top_row):
    puzzles = Puzzle.parse_all(f"{top_row}\n{top_row}\nXX..\n....\n" * 2)

    assert [len(puzzle.cars) for puzzle in puzzles] == [5, 5]


@pytest.mark.parametrize("text", [FOGLEMAN_LINE, FOGLEMAN_LINE.split()[1], FOGLEMAN_LINE.replace("o", ".")])
def test_parse_reads_car_a_as_red_in_fogleman_format(text):
    assert get_car_geometries(Puzzle.parse(text)) == get_car_geometries(PUZZLE)


def test_parse_reads_lower_case_x_as_wall_in_fogleman_format():
    assert Puzzle.parse("01 xxooAAoooooooooo 3").walls == {(0, 0), (0, 1)}


def test_parse_reads_upper_case_o_as_car():
    assert Puzzle.parse("OOO.XX.......AA.").cars[2] == Car("O", 0, 0, 3, "H")


@pytest.mark.parametrize("line_count", [2, 3, 16, 17])
@pytest.mark.parametrize(
    "line", ["01 ooooAAoooooooooo 3", "ooooAAoooooooooo", "01 " + "AA".center(64, "o")[1:] + "o"]
)
def test_parse_all_does_not_merge_single_line_boards_into_grid(line, line_count):
    assert len(Puzzle.parse_all(f"{line}\n" * line_count)) == line_count


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        AMSTERDAM_CSV,
        AMSTERDAM_CSV.replace(",", ";").replace("\n", "\r\n"),
        AMSTERDAM_CSV.replace(",", "\t").title(),
        AMSTERDAM_CSV.replace(",", " , "),
        AMSTERDAM_CSV.replace(",2\n", ",2.0\n") + ",,,,\n",
        "Board of week 1\n\n" + AMSTERDAM_CSV,
        "row,length,car,col,orientation\n1,2,A,1,v\n1,3,B,4,vertical\n3,2,x,1,h\n",
    ],
)
def test_read_accepts_amsterdam_csv_dialects(tmp_path, text, encoding):
    path = tmp_path / "Rushhour6x6_1.csv"
    path.write_text(text, encoding)

    assert Puzzle.read(path) == PUZZLE


def test_read_requires_size_when_csv_file_name_has_none(tmp_path):
    path = tmp_path / "board.csv"
    path.write_text(AMSTERDAM_CSV)

    assert Puzzle.read(path, size=9).size == 9
    with pytest.raises(InputError, match="size is required"):
        Puzzle.read(path)


def test_parse_reads_zero_based_csv_when_origin_is_zero():
    assert Puzzle.parse(ZERO_BASED_CSV, size=6, origin=0) == PUZZLE


def test_parse_suggests_origin_when_csv_is_zero_based():
    with pytest.raises(InputError, match="pass origin=0"):
        Puzzle.parse(ZERO_BASED_CSV, size=6)


def test_parse_raises_when_origin_is_ambiguous():
    with pytest.raises(InputError, match="origin is ambiguous"):
        Puzzle.parse(AMBIGUOUS_CSV_TEMPLATE.format(red_car_row=2), size=6)


def test_parse_warns_when_origin_is_ambiguous_and_red_car_is_in_standard_row():
    with pytest.warns(UserWarning, match="origin is ambiguous"):
        Puzzle.parse(AMBIGUOUS_CSV_TEMPLATE.format(red_car_row=3), size=6)


def test_read_all_sorts_directory_and_skips_solutions(tmp_path):
    text_by_path = {
        "b6x6.csv": AMSTERDAM_CSV,
        "a.txt": FOGLEMAN_LINE * 2,
        "more/jams.txt": PRINCETON_TEXT * 2,
        "answer.csv": SOLUTION_CSV,
    }
    (tmp_path / "more").mkdir()
    for relative_path, text in text_by_path.items():
        (tmp_path / relative_path).write_text(text)
    expected_names = ["a.txt:1", "a.txt:2", "b6x6.csv", "more/jams.txt:Jam-1", "more/jams.txt:Jam-1"]

    assert [puzzle.name for puzzle in Puzzle.read_all(tmp_path)] == expected_names


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("XX.. .AA. ..A. ....", "car A must be straight"),
        ("XX.. AA.. .... ..AA", "car A must be contiguous"),
        ("XX.. .A.. .... ....", "car A: length must be at least 2, got 1"),
        (GRID.replace("X", "Z"), "no red car"),
        (GRID.replace("XX.B..", "XX.B."), "line 3: must have 6 cells like line 1, got 5"),
        (GRID[:-7], "5 rows of 6"),
        ("XX".ljust(17**2, "."), "from 3 to 16, got 17"),
        (FOGLEMAN_LINE + FOGLEMAN_LINE.replace("ooo ", "oo ") + FOGLEMAN_LINE, "line 2: .* of length 35"),
        (PRINCETON_TEXT[:-2], r"must end with the line '\.'"),
        (PRINCETON_TEXT.replace("3 0 v", "3 0 d"), "line 5: expected a car"),
        (GRID * 2, "expected one puzzle, got 2"),
        (AMSTERDAM_CSV.replace("length", "length,id"), "column 'car' once, got it 2 times"),
    ],
)
def test_puzzle_of_rejects_malformed_text(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Puzzle.of(text)


@pytest.mark.parametrize("line_ending", ["\n", "\r"])
@pytest.mark.parametrize("text", [GRID, AMSTERDAM_CSV], ids=["grid", "csv"])
def test_parse_rejects_too_many_lines(text, line_ending):
    with pytest.raises(InputError, match=r"must have at most [\d,]+ (lines|rows), got 2,000,00\d"):
        Puzzle.parse(text + line_ending * 2_000_000, size=6)


@st.composite
def mutate_text(draw, texts):
    """Replace one to three short substrings of one of `texts`."""
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.integers(0, 3))
        text = text[:start] + draw(st.text(MUTATION_ALPHABET, max_size=3)) + text[stop:]
    return text


def generate_single_mutations(text):
    """Yield every text that differs from `text` by one deleted, inserted or replaced character."""
    for index in range(len(text)):
        yield text[:index] + text[index + 1 :]
        for character in MUTATION_ALPHABET:
            yield text[:index] + character + text[index:]
            yield text[:index] + character + text[index + 1 :]


def parse_or_reject(value_class, text, **options):
    """Return the values in `text`, or [] on `InputError`. Any other exception fails the test."""
    try:
        return value_class.parse_all(text, **options)
    except InputError:
        return []


def is_accepted_by_check(solution):
    try:
        check(PUZZLE, solution)
    except InputError:
        return False
    return True


def assert_puzzle_is_usable(puzzle):
    assert Puzzle(puzzle.cars, puzzle.size, puzzle.walls) == puzzle
    solution = plan(puzzle, memory=8).solution
    assert solution is None or check(puzzle, solution) is solution


PUZZLE_TEXTS = [GRID, FOGLEMAN_LINE * 3, PRINCETON_TEXT, AMSTERDAM_CSV, " ".join(GRID)]
ignore_origin_warning = pytest.mark.filterwarnings("ignore:counting from 1")


@ignore_origin_warning
@pytest.mark.parametrize("text", PUZZLE_TEXTS, ids=["grid", "fogleman", "princeton", "csv", "spaced-grid"])
def test_parse_all_returns_usable_puzzles_when_one_character_is_mutated(text):
    mutated_texts = random.Random(0).sample(list(generate_single_mutations(text)), 500)

    results = [parse_or_reject(Puzzle, mutated_text, size=6) for mutated_text in mutated_texts]

    assert 15 <= sum(map(bool, results)) < len(results)
    changed_puzzles = {puzzle for puzzles in results for puzzle in puzzles} - {PUZZLE}
    assert changed_puzzles
    for puzzle in changed_puzzles:
        assert_puzzle_is_usable(puzzle)


def test_check_matches_reference_when_one_character_of_solution_is_mutated():
    board = reference.flatten_board(PUZZLE)
    outcomes = []

    for text in generate_single_mutations(SOLUTION_CSV):
        for solution in parse_or_reject(Solution, text):
            is_accepted = is_accepted_by_check(solution)
            assert is_accepted == reference.is_valid_solution(board, solution), text
            outcomes.append(is_accepted)

    assert outcomes.count(True) >= 30
    assert outcomes.count(False) >= 30


@ignore_origin_warning
@settings(max_examples=400)
@given(mutate_text(PUZZLE_TEXTS), mutate_text([SOLUTION_CSV]))
def test_parse_all_raises_only_input_error_when_substrings_are_mutated(puzzle_text, solution_text):
    for puzzle in parse_or_reject(Puzzle, puzzle_text, size=6):
        assert_puzzle_is_usable(puzzle)
    for solution in parse_or_reject(Solution, solution_text):
        assert not is_accepted_by_check(solution) or solution.steps >= 7


@needs_corpus
def test_read_all_reads_amsterdam_corpus():
    puzzles = Puzzle.read_all(CORPUS / "rush_hour" / "uva")

    assert [puzzle.size for puzzle in puzzles] == [12, 6, 6, 6, 9, 9, 9]


@needs_corpus
def test_read_all_reads_aveiro_levels():
    puzzles = Puzzle.read_all(CORPUS / "rush_hour" / "aveiro" / "levels.txt")

    assert len(puzzles) == 57
    assert {puzzle.size for puzzle in puzzles} == {4, 6, 8}


@needs_corpus
def test_check_accepts_published_12x12_solution():
    directory = CORPUS / "rush_hour" / "uva"

    solution = check(directory / "Rushhour12x12_7.csv", directory / "solution_12x12_7.csv")

    assert (solution.steps, solution.slides) == (152, 97)
