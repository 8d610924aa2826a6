import pytest
from pandas.testing import assert_frame_equal
from support.example_models import Dice

import tickwise as tw


def test_sweep_is_independent_of_batch_size(monkeypatch):
    expected_runs = tw.sweep(Dice(), {"sides": [2, 6]}, reps=30)
    monkeypatch.setattr("tickwise.sim.study.batch.MAX_BATCH_SECONDS", 0)

    assert_frame_equal(tw.sweep(Dice(), {"sides": [2, 6]}, reps=30), expected_runs, check_exact=True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_run_error_identifies_failed_replication(jobs):
    expected_message = r"sides=4, seed=2, rep=7 failed: ZeroDivisionError.*example_models.py"

    with pytest.raises(tw.RunError, match=expected_message) as raised:
        tw.sweep(Dice(failing_rep=7), {"sides": [4]}, reps=10, seed=2, jobs=jobs)

    assert (raised.value.params, raised.value.seed, raised.value.rep) == ({"sides": 4}, 2, 7)
