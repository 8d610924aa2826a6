from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.example_models import CarWash, Dice
from support.stores import read_chunk_files

import tickwise as tw
from tickwise.sim.study import store_index
from tickwise.sim.study.store_chunks import read_chunk, write_chunk

FORMAT_1_STORE = Path(__file__).parents[2] / "data/store_format_1"
CORRUPTIONS = {
    "truncated": lambda content: content[:-20],
    "empty": lambda content: b"",
    "overwritten": lambda content: content[:40] + b"??" + content[42:],
}


@pytest.fixture(params=CORRUPTIONS.values(), ids=CORRUPTIONS)
def corrupt_chunk_path(request, tmp_path, one_run_per_chunk):
    """Store four runs in `tmp_path`, and corrupt the chunk of one."""
    tw.sweep(Dice(), reps=4, store=tmp_path)
    path = next(tmp_path.glob("*.parquet"))
    path.write_bytes(request.param(path.read_bytes()))
    return path


def test_chunks_round_trip_labels_of_mixed_types(tmp_path):
    runs = tw.sweep(CarWash(), {"gap": [5, tw.Exponential(4), 4.5]}, reps=2, store=tmp_path)

    assert_frame_equal(tw.load(tmp_path), runs)
    assert len(pd.read_parquet(tmp_path)) == 6


def test_load_warns_and_skips_corrupt_chunk(tmp_path, corrupt_chunk_path):
    with pytest.warns(UserWarning, match=f"{corrupt_chunk_path.name} is damaged"):
        runs = tw.load(tmp_path)

    assert len(runs) == 3


def test_sweep_repeats_runs_of_corrupt_chunk(tmp_path, corrupt_chunk_path):
    expected_runs = tw.sweep(Dice(), reps=4)

    with pytest.warns(UserWarning, match=f"{corrupt_chunk_path.name} is damaged"):
        runs = tw.sweep(Dice(), reps=4, store=tmp_path)

    assert_frame_equal(runs, expected_runs)
    assert_frame_equal(tw.load(tmp_path), expected_runs)


def test_sweep_rejects_newer_format_without_writing(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tickwise.sim.study.store.STORE_FORMAT_VERSION", 99)
        tw.sweep(Dice(), store=tmp_path)
    expected_files = read_chunk_files(tmp_path)

    with pytest.raises(tw.InputError, match="newer"):
        tw.sweep(Dice(), store=tmp_path)

    assert len(expected_files) == 1
    assert read_chunk_files(tmp_path) == expected_files


def test_load_reads_format_1():
    expected_values = {(1, 0): 10, (1, 1): 10, (2, 0): 20, (2, 1): 20}

    assert tw.load(FORMAT_1_STORE)["value"].to_dict() == expected_values


def add_sample(seed, samples, offset):
    return samples[seed % len(samples)] + offset


@pytest.mark.parametrize("is_swept", [True, False])
def test_chunk_size_is_independent_of_parameter_size(tmp_path, is_swept):
    samples = tuple(range(50_000))
    function = add_sample if is_swept else partial(add_sample, samples=samples)
    grid = {"offset": [0, 1]} | ({"samples": [samples]} if is_swept else {})

    runs = tw.sweep(function, grid, store=tmp_path)

    assert sum(map(len, read_chunk_files(tmp_path).values())) < 10_000
    assert_frame_equal(tw.load(tmp_path), runs)


def test_sweep_computes_one_digest_for_value_that_points_share(tmp_path, monkeypatch):
    samples = pd.Series([1.0, 2.0])
    values, compute_digest = [], store_index.compute_digest
    monkeypatch.setattr(
        store_index, "compute_digest", lambda value: values.append(value) or compute_digest(value)
    )

    tw.sweep(add_sample, {"samples": [samples], "offset": range(5)}, store=tmp_path)

    assert sum(value is samples for value in values) == 1


def test_load_reads_chunk_whose_metadata_exceeds_default_limit_of_arrow(tmp_path):
    chunk = read_chunk(next(FORMAT_1_STORE.glob("*.parquet")))
    chunk.manifest["fixed"]["samples"] = {"text": "0" * 76_000_000, "digest": ""}
    write_chunk(tmp_path, chunk)

    runs = tw.load(tmp_path)

    next(tmp_path.glob("*.parquet")).unlink()
    assert_frame_equal(runs, tw.load(FORMAT_1_STORE))
