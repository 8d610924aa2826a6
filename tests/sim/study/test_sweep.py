import numpy as np
import pytest
from support.example_models import Dice

import tickwise as tw


def test_sweep_returns_one_row_per_run_in_grid_order():
    expected_index = [(sides, bonus, rep) for sides in (8, 6) for bonus in (0, 1) for rep in range(6)]

    runs = tw.sweep(Dice(), {"sides": [8, 6], "bonus": np.arange(2)}, reps=6)

    assert runs.index.names == ["sides", "bonus", "rep"]
    assert runs.index.tolist() == expected_index
    assert len(runs.loc[8]) == 12


def test_sweep_matches_replay_of_single_run():
    expected_total = Dice(sides=6, bonus=1).run(seed=4, rep=5).metrics["total"]

    runs = tw.sweep(Dice(), {"sides": [8, 6], "bonus": [0, 1]}, reps=6, seed=4)

    assert runs.loc[(6, 1, 5), "total"] == expected_total


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"reps": 0}, "reps must be an integer of at least 1, got 0"),
        ({"reps": 10**12}, "at most 100,000,000 runs"),
        ({"seed": -1}, "seed must be an integer of at least 0, got -1"),
        ({"jobs": 0}, "jobs .*must be an integer of at least 1, got 0"),
    ],
)
def test_sweep_rejects_invalid_argument(arguments, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(Dice(), **arguments)
