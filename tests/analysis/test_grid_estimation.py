import pandas as pd
import pytest
from support.example_models import Dice, sample_normal
from support.queue_models import SingleQueue, compute_transient_mm1_wait

import tickwise as tw
from tickwise.models import Bank

SERVICE_GRID = {"service": [tw.Exponential(0.5), tw.Exponential(0.9)]}
EXPECTED_WAITS = [compute_transient_mm1_wait(mean, 40) for mean in (0.5, 0.9)]


def test_estimate_grid_runs_each_scenario_only_until_it_is_precise():
    table = tw.estimate_grid(sample_normal, {"sd": [1, 3]}, within=0.1)

    assert table["n"].tolist() == pytest.approx([(1.96 * sd / 0.1) ** 2 for sd in (1, 3)], rel=0.25)
    assert (table["high"] - table["mean"] <= 0.1).all()


def test_estimate_grid_matches_estimate():
    expected = tw.estimate(Bank(windows=5, close=60), "wait", within=0.1)

    row = tw.estimate_grid(Bank(close=60), {"windows": [4, 5]}, "wait", within=0.1).loc[5, "wait"]

    assert row.tolist() == pytest.approx([expected.mean, expected.low, expected.high, expected.n])


def test_estimate_grid_has_format_of_summarize():
    model, grid, metrics = Bank(close=30), {"windows": [2, 1], "line": ["shared"]}, ["wait", "time_in_bank"]
    expected_table = tw.summarize(tw.sweep(model, grid, reps=30)[metrics])

    table = tw.estimate_grid(model, grid, metrics, within="20%")

    pd.testing.assert_index_equal(table.index, expected_table.index)
    assert (table.dtypes.to_dict(), table.attrs) == (expected_table.dtypes.to_dict(), expected_table.attrs)
    assert tw.plot(table).has_data()


def test_estimate_grid_covers_exact_difference_from_baseline():
    table = tw.estimate_grid(
        SingleQueue(),
        SERVICE_GRID,
        "desk.wait",
        within=0.05,
        baseline={"service": tw.Exponential(0.5)},
        confidence=0.99,
    )

    [(mean, low, high, run_count)] = table.to_numpy()
    assert low < EXPECTED_WAITS[1] - EXPECTED_WAITS[0] < high <= mean + 0.05
    assert run_count < 2000  # plain differences need about 9,000
    assert table.attrs["baseline"] == "service=exponential(0.5)"


def test_estimate_grid_takes_named_scenarios_and_a_tolerance_for_each_metric():
    def sample_pair(seed, mean=0):
        return {"first": sample_normal(seed, mean)["x"], "second": 10 * sample_normal(seed, mean)["x"]}

    scenarios = {"base": {}, "raised": {"mean": 5}}

    table = tw.estimate_grid(sample_pair, scenarios=scenarios, within={"first": 1, "second": 1})

    assert table.index.tolist() == [(name, metric) for name in scenarios for metric in ("first", "second")]
    assert table["n"].tolist() == pytest.approx([384] * 4, rel=0.3)


def test_estimate_grid_needs_more_runs_for_simultaneous_intervals():
    table = tw.estimate_grid(sample_normal, {"mean": range(10)}, within=0.1, simultaneous=True)

    assert table["n"].mean() == pytest.approx((2.807 / 0.1) ** 2, rel=0.15)


def test_estimate_grid_is_independent_of_jobs():
    arguments = SingleQueue(job_count=10), SERVICE_GRID, "desk.wait"

    expected_table = tw.estimate_grid(*arguments, within=0.05)

    pd.testing.assert_frame_equal(tw.estimate_grid(*arguments, within=0.05, jobs=2), expected_table)


def test_estimate_grid_marks_row_that_stops_at_max_reps():
    with pytest.warns(UserWarning, match="1 of the table's rows .* sd=9: the interval is wider"):
        table = tw.estimate_grid(sample_normal, {"sd": [1, 9]}, within=0.2, max_reps=300)

    assert table["reason"].tolist() == ["", "stopped at max_reps"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"metric": []}, "metric must be a name or a non-empty list"),
        ({"metric": ["score", "scor"]}, "'scor'"),
        ({"metric": "score", "within": {"scor": 1}}, "within: .*'scor'"),
        ({"baseline": "sides=4"}, "baseline must be a dict"),
        ({"baseline": {"sides": 5}}, "sides: .*5"),
        (
            {"grid": [{"sides": 4}, {"sides": 6}, {"sides": 6, "bonus": 1}], "baseline": {"sides": 4}},
            "pair every",
        ),
    ],
)
def test_estimate_grid_rejects_invalid_argument(options, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.estimate_grid(Dice(), **{"grid": {"sides": [4, 6]}, "within": 1} | options)
