import signal
import sys
from functools import partial

import pytest
from pandas.testing import assert_series_equal
from support.example_models import Dice

import tickwise as tw


@pytest.mark.parametrize("jobs", [1, 2])
def test_salvage_returns_finished_runs_after_run_error(jobs):
    expected_totals = tw.sweep(Dice(), {"sides": [4]}, reps=7, seed=2)["total"]

    with pytest.raises(tw.RunError, match="rep=7") as raised:
        tw.sweep(Dice(failing_rep=7), {"sides": [4]}, reps=10, seed=2, jobs=jobs)

    assert tw.salvage() is raised.value.runs
    assert_series_equal(tw.salvage()["total"].iloc[:7], expected_totals)


def test_salvage_returns_finished_runs_after_keyboard_interrupt():
    finished_seeds = []

    def interrupt_sixth_run(seed):
        if len(finished_seeds) == 5:
            raise KeyboardInterrupt
        finished_seeds.append(seed)
        return {"received_seed": seed}

    with pytest.raises(KeyboardInterrupt):
        tw.sweep(interrupt_sixth_run, reps=100)

    assert tw.salvage()["received_seed"].tolist() == finished_seeds


def fail_at_size_three(seed, size, fail):
    if size == 3:
        fail()
    return size


@pytest.mark.parametrize("jobs", [1, 2])
def test_sweep_raises_run_error_when_replication_exits(jobs):
    with pytest.raises(tw.RunError, match=r"size=3, seed=0, rep=0 failed: it called sys.exit\(\)") as error:
        tw.sweep(partial(fail_at_size_three, fail=sys.exit), {"size": [1, 2, 3]}, jobs=jobs)

    assert error.value.runs["value"].tolist() == [1, 2]


def test_sweep_keeps_finished_runs_on_sigterm(tmp_path):
    function = partial(fail_at_size_three, fail=lambda: signal.raise_signal(signal.SIGTERM))

    with pytest.raises(SystemExit) as error:
        tw.sweep(function, {"size": [1, 2, 3]}, store=tmp_path)

    assert error.value.code == 143
    assert tw.salvage()["value"].tolist() == tw.load(tmp_path)["value"].tolist() == [1, 2]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_salvage_does_not_return_runs_of_earlier_study():
    for sizes in ([1, 2, 3], [3]):
        with pytest.raises(tw.RunError):
            tw.sweep(partial(fail_at_size_three, fail=sys.exit), {"size": sizes})

    with pytest.raises(tw.InputError, match="had finished no run"):
        tw.salvage()


def test_salvage_returns_runs_of_best_when_its_analysis_fails():
    with pytest.raises(tw.InputError, match="cots"):
        tw.best(lambda seed, size: {"cost": size}, {"size": [7, 8]}, "cots", within=1)

    assert tw.salvage()["cost"].tolist() == [7]
