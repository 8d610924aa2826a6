import pytest
from support.example_models import CarWash, Dice
from support.stores import read_chunk_files

import tickwise as tw
from tickwise.models import Bank


@pytest.mark.parametrize(
    ("changed_arguments", "expected_message"),
    [
        ({"seed": 1}, "seed must be 0, got 1"),
        ({"until": 5}, "until must be None, got 5"),
        ({"model": Dice(failing_rep=99)}, "failing_rep has changed"),
        ({"grid": {"failing_rep": [98, 99]}}, "swept parameters must be"),
        ({"model": CarWash(), "grid": None}, "model must be Dice, got CarWash"),
    ],
)
def test_sweep_rejects_store_of_different_study_without_writing(
    tmp_path, changed_arguments, expected_message
):
    arguments = {"model": Dice(), "grid": {"sides": [6, 4], "bonus": [0.5, 1]}, "store": tmp_path}
    tw.sweep(**arguments, reps=2)
    expected_files = read_chunk_files(tmp_path)

    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(**(arguments | changed_arguments), reps=3)

    assert read_chunk_files(tmp_path) == expected_files


def test_sweep_rejects_store_when_content_of_swept_file_changed(tmp_path):
    log_path = tmp_path / "day.csv"
    log_path.write_text("arrival,duration\n0,5\n")
    tw.sweep(Bank(), {"log": [log_path]}, store=tmp_path / "store")
    log_path.write_text("arrival,duration\n0,6\n")

    with pytest.raises(tw.InputError, match="other values"):
        tw.sweep(Bank(), {"log": [log_path]}, store=tmp_path / "store")


def test_load_rejects_chunks_of_different_studies(tmp_path):
    tw.sweep(Dice(), seed=0, store=tmp_path / "first")
    tw.sweep(Dice(), seed=1, store=tmp_path / "second")
    for chunk_path in (tmp_path / "second").glob("*.parquet"):
        chunk_path.move_into(tmp_path / "first")

    with pytest.raises(tw.InputError, match="different studies"):
        tw.load(tmp_path / "first")


@pytest.mark.parametrize(("first", "second"), [(3, tw.Constant(3)), ("3", 3.0)])
def test_store_has_one_point_when_equal_values_have_different_labels(tmp_path, first, second):
    tw.sweep(Bank(close=30), {"service": [first]}, store=tmp_path)

    tw.sweep(Bank(close=30), {"service": [second]}, reps=2, store=tmp_path)

    assert len(tw.load(tmp_path)) == 2
