"""Resuming a store after changes that no digest of the code covers, and after an upgrade of Tickwise."""

import os
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal
from support.released_studies import RELEASED_STUDIES
from support.stores import read_chunk_files

import tickwise as tw
from tickwise.sim.study import store_manifest, store_replay

RELEASED_STORES = Path(__file__).parents[2] / "data/stores_0_1"


def read_environment(seed, x):
    """Depend on an environment variable, which stands for a library, only where it names `x`."""
    return seed + (os.environ.get("CHANGED_X") == str(x))


def read_without_repeating(seed):
    return {"token": os.urandom(4).hex()}


read_without_repeating.is_repeatable = False


@pytest.mark.parametrize("reps", [1, 2, 3])
@pytest.mark.parametrize("changed_x", range(4))
def test_sweep_rejects_store_when_one_scenario_gives_other_numbers(tmp_path, monkeypatch, changed_x, reps):
    tw.sweep(read_environment, {"x": range(4)}, reps=2, store=tmp_path)
    expected_files = read_chunk_files(tmp_path)
    monkeypatch.setenv("CHANGED_X", str(changed_x))

    with pytest.raises(tw.InputError, match=f"x={changed_x}.*when replayed"):
        tw.sweep(read_environment, {"x": range(4)}, reps=reps, store=tmp_path)

    assert read_chunk_files(tmp_path) == expected_files


def test_sweep_replays_stored_scenario_when_all_points_are_new(tmp_path, monkeypatch):
    tw.sweep(read_environment, {"x": [1]}, store=tmp_path)
    monkeypatch.setenv("CHANGED_X", "1")

    with pytest.raises(tw.InputError, match=r"x=1,.*when replayed"):
        tw.sweep(read_environment, {"x": [2]}, store=tmp_path)


@pytest.mark.parametrize(("replay_seconds", "expected_count"), [(0, 1), (60, 12)])
def test_sweep_replays_one_run_per_scenario_within_time_limit(
    tmp_path, monkeypatch, replay_seconds, expected_count
):
    monkeypatch.setattr(store_replay, "REPLAY_SECONDS", replay_seconds)
    calls = []

    def record_call(seed, x, y):
        calls.append((x, y))
        return seed

    tw.sweep(record_call, {"x": range(6), "y": range(2)}, reps=5, store=tmp_path)
    calls.clear()

    tw.sweep(record_call, {"x": range(6), "y": range(2)}, reps=5, store=tmp_path)

    assert len(calls) == len(set(calls)) == expected_count
    assert expected_count == 1 or len({x for x, _ in calls[:7]}) == 6


def test_store_resumes_when_function_is_not_repeatable(tmp_path):
    expected_runs = tw.sweep(read_without_repeating, reps=2, store=tmp_path)

    runs = tw.sweep(read_without_repeating, reps=3, store=tmp_path)

    assert_frame_equal(runs.head(2), expected_runs)


def test_sweep_replays_repeatable_scenario_when_first_scenario_is_not(tmp_path, monkeypatch):
    class PartlyRepeatable(tw.Model):
        x: int

        @property
        def is_repeatable(self):
            return self.x > 0

        def process(self, env, run):
            pass

        def measure(self, run):
            return {"value": read_environment(0, self.x)}

    tw.sweep(PartlyRepeatable, {"x": [0, 1]}, store=tmp_path)
    monkeypatch.setenv("CHANGED_X", "1")

    with pytest.raises(tw.InputError, match="when replayed"):
        tw.sweep(PartlyRepeatable, {"x": [0, 1]}, store=tmp_path)


def test_store_accepts_new_point_when_no_stored_scenario_can_be_rebuilt(tmp_path):
    for x in ((1, 2), (3, 4)):
        tw.sweep(read_environment, {"x": [x]}, store=tmp_path)

    assert len(tw.load(tmp_path)) == 2


def test_new_library_version_is_rejected_only_when_runs_cannot_be_replayed(tmp_path, monkeypatch):
    tw.sweep(read_without_repeating, store=tmp_path / "unrepeatable")
    tw.sweep(read_environment, {"x": [1]}, store=tmp_path / "repeatable")
    monkeypatch.setattr(store_manifest, "version", lambda package: "99")

    tw.sweep(read_environment, {"x": [1]}, reps=2, store=tmp_path / "repeatable")
    with pytest.raises(tw.InputError, match=r"version of simpy must be .*, got 99"):
        tw.sweep(read_without_repeating, reps=2, store=tmp_path / "unrepeatable")


@pytest.mark.parametrize("name", [name for name in RELEASED_STUDIES if name != "user_model_with_until"])
def test_released_store_resumes(tmp_path, name):
    store_directory = (RELEASED_STORES / name).copy(tmp_path / name)
    expected_runs = tw.sweep(**RELEASED_STUDIES[name], reps=3)

    runs = tw.sweep(**RELEASED_STUDIES[name], reps=3, store=store_directory)

    assert_frame_equal(runs, expected_runs)
    assert_frame_equal(tw.load(store_directory), expected_runs)


def test_released_store_is_rejected_when_numbers_have_changed(tmp_path):
    store_directory = (RELEASED_STORES / "user_model_with_until").copy(tmp_path / "store")

    with pytest.raises(tw.InputError, match="end=3 at first, and 10 when replayed"):
        tw.sweep(**RELEASED_STUDIES["user_model_with_until"], reps=3, store=store_directory)

    assert tw.load(store_directory)["end"].tolist() == [3, 3]
