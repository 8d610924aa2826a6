import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.example_models import Dice

import tickwise as tw
from tickwise.models import Bank

REP_COUNT = 40


@pytest.fixture(scope="module")
def runs():
    return tw.sweep(Dice(), {"sides": [8, 6], "bonus": [0, 1]}, reps=REP_COUNT)


def build_runs(values_by_scenario):
    """Build the runs of a metric `cost`, swept over a parameter `design`."""
    columns = {name: pd.Series(values) for name, values in values_by_scenario.items()}
    return pd.concat(columns, names=["design", "rep"]).to_frame("cost")


def test_summarize_indexes_by_parameters_and_metric(runs):
    assert tw.summarize(runs).index.names == ["sides", "bonus", "metric"]


def test_summarize_matches_scipy_t_interval_when_values_are_symmetric():
    samples = {"long": [1.0, 2, 4, 6, 7], "short": [10.0, 20, 30], "other": [0.0, 3, 4, 5, 8]}
    runs = build_runs(samples).sample(frac=1, random_state=0)

    summary = tw.summarize(runs).droplevel("metric")

    for name, values in samples.items():
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert summary.loc[name].tolist() == pytest.approx([np.mean(values), low, high, len(values)])


def test_summarize_matches_scipy_wilson_interval_when_metric_is_boolean(runs):
    success_count = runs.loc[6, 1]["first_is_one"].sum()
    expected_bounds = stats.binomtest(success_count, REP_COUNT).proportion_ci(method="wilson")

    bounds = tw.summarize(runs).loc[(6, 1, "first_is_one"), ["low", "high"]]

    assert bounds.tolist() == pytest.approx(expected_bounds)


@pytest.mark.parametrize("metric", ["optional_integer", "optional_boolean"])
def test_summarize_counts_missing_values(runs, metric):
    expected_missing_count = runs.loc[8, 0][metric].isna().sum()

    row = tw.summarize(runs).loc[(8, 0, metric)]

    assert row["missing"] == expected_missing_count > 0
    assert row["n"] == REP_COUNT - expected_missing_count


def test_summarize_omits_missing_column_when_all_values_are_present(runs):
    assert list(tw.summarize(runs, "total")) == ["mean", "low", "high", "n"]


def test_summarize_accepts_runs_read_from_csv(runs):
    flat_runs = pd.read_csv(io.StringIO(runs.to_csv()))

    pd.testing.assert_frame_equal(tw.summarize(flat_runs), tw.summarize(runs))


def test_summarize_returns_nan_bounds_when_there_is_one_run():
    summary = tw.summarize(tw.sweep(Dice()), "total")

    assert summary[["low", "high"]].isna().all(axis=None)


def test_summarize_rejects_table_of_one_run():
    customers = Bank().run()["customers"]

    with pytest.raises(tw.InputError, match="independent runs"):
        tw.summarize(customers)


def test_summarize_rejects_confidence_in_percent(runs):
    with pytest.raises(tw.InputError, match=r"confidence must be between 0 and 1.*got 95"):
        tw.summarize(runs, confidence=95)


def test_summarize_gives_reason_when_mean_omits_runs():
    summary = tw.summarize(build_runs({"a": [1, 2, np.nan, 3], "b": [1, 2, 3, 4]}))

    assert summary["reason"].tolist() == ["mean omits 1 of 4 runs", ""]


def test_summarize_gives_reason_and_no_bounds_when_values_are_equal():
    [row] = tw.summarize(build_runs({"a": [100.0] * 30})).itertuples()

    assert (row.mean, row.reason) == (100, "all values equal")
    assert np.isnan([row.low, row.high]).all()


@pytest.mark.parametrize("reps", [1, 3])
def test_summarize_gives_zero_width_when_no_random_number_is_drawn(reps):
    summary = tw.summarize(tw.sweep(Bank(gap=5, service=7, close=30), reps=reps))

    assert summary["low"].tolist() == summary["mean"].tolist() == summary["high"].tolist()


def test_summarize_bounds_share_by_wilson_interval_when_it_is_always_zero():
    expected_bounds = list(stats.binomtest(0, 10).proportion_ci(method="wilson"))

    summary = tw.summarize(tw.sweep(Bank(close=20), reps=10), "balked")

    assert summary.loc["balked", ["low", "high"]].tolist() == pytest.approx(expected_bounds)


def test_summarize_ignores_range_that_another_scenario_contradicts():
    runs = build_runs({"a": [0.0, 0.1, 0.9], "b": [-1.0, 0, 1]})
    runs.attrs["metric_ranges"] = {"cost": [0, None]}

    assert tw.summarize(runs).loc[("a", "cost"), "low"] < 0


@pytest.mark.parametrize("analyse", [tw.summarize, tw.survival, tw.plot])
def test_analysis_rejects_runs_that_occur_twice(runs, analyse):
    with pytest.raises(tw.InputError, match=r"got sides=6, bonus=0\.0, rep=0 more than once"):
        analyse(pd.concat([runs, runs.loc[[6]].head(5)]))


def test_summarize_pools_sweeps_of_different_seeds():
    sweeps = [tw.sweep(Dice(), reps=20, seed=seed)[["first_is_one"]] for seed in (0, 1)]

    assert tw.summarize(pd.concat(sweeps))["n"].tolist() == [40]


def test_summarize_records_confidence_level(runs):
    attrs = tw.summarize(runs, confidence=0.9).attrs

    assert (attrs["confidence"], attrs["simultaneous"]) == (0.9, False)


def test_compare_matches_scipy_paired_interval_when_rows_are_shuffled():
    old, new = [5.0, 90, 2, 40], [6.0, 93, 6, 46]
    expected_bounds = list(stats.ttest_rel(new, old).confidence_interval())
    runs = build_runs({"old": old, "new": new}).sample(frac=1, random_state=0)

    differences = tw.compare(runs, design="old")

    assert differences.loc[("new", "cost"), ["low", "high"]].tolist() == pytest.approx(expected_bounds)


def test_compare_divides_error_rate_among_rows_when_simultaneous():
    samples = {"old": [5.0, 90, 2, 40], "new": [6.0, 93, 6, 46], "other": [1.0, 2, 3, 4]}
    expected_bounds = list(stats.ttest_rel(samples["new"], samples["old"]).confidence_interval(0.975))

    differences = tw.compare(build_runs(samples), design="old", simultaneous=True)

    assert differences.loc[("new", "cost"), ["low", "high"]].tolist() == pytest.approx(expected_bounds)
    assert (differences.attrs["confidence"], differences.attrs["simultaneous"]) == (0.95, True)


def test_compare_reports_scenarios_that_are_part_of_no_pair():
    grid = [{"sides": sides, "bonus": bonus} for sides, bonus in [(6, 0), (8, 0), (6, 1), (8, 2)]]
    expected_reasons = {(8, 0): "", (6, 1): "baseline of no scenario", (8, 2): "no baseline scenario"}

    differences = tw.compare(tw.sweep(Dice(), grid, reps=5), "total", sides=6)

    assert differences.droplevel("metric")["reason"].to_dict() == expected_reasons


def test_compare_rejects_baseline_that_pairs_no_scenarios():
    runs = tw.sweep(Dice(), [{"sides": 6, "bonus": 0}, {"sides": 8, "bonus": 1}], reps=2)

    with pytest.raises(tw.InputError, match="sides=6 must pair at least two scenarios with equal bonus"):
        tw.compare(runs, sides=6)


def test_compare_gives_zero_width_when_no_random_number_is_drawn():
    runs = tw.sweep(Bank(gap=5, close=30), {"service": [7, 9]}, reps=2)

    differences = tw.compare(runs, "time_in_bank", service=7)

    assert differences.iloc[0].tolist() == [2, 2, 2, 2]


def test_compare_omits_baseline_rows(runs):
    assert set(tw.compare(runs, sides=6).index.get_level_values("sides")) == {8}


def test_compare_gives_no_bounds_when_differences_vary_by_rounding_error_only():
    old = np.random.default_rng(0).uniform(0, 1e6, 30)

    [row] = tw.compare(build_runs({"old": old, "new": old + 0.1}), design="old").itertuples()

    assert (row.mean, row.reason) == (pytest.approx(0.1), "all values equal")


def test_compare_returns_positive_width_when_boolean_pairs_are_all_equal(runs):
    row = tw.compare(runs, bonus=0).loc[(6, 1, "first_is_one")]

    assert row["low"] < row["mean"] == 0 < row["high"]


@pytest.mark.parametrize("baseline", [None, tw.Exponential(3), 2], ids=repr)
def test_compare_accepts_baseline_of_any_type(baseline):
    runs = tw.sweep(Bank(close=20), {"patience": [None, tw.Exponential(3), 2]}, reps=3)

    assert len(tw.compare(runs[["wait"]], patience=baseline)) == 2


@pytest.mark.parametrize(
    ("baseline", "expected_message"),
    [
        ({}, "requires a baseline"),
        ({"sides": 7}, "sides: unknown value 7"),
        ({"side": 6}, "did you mean 'sides'"),
        ({"sides": 6, "simultaneous": "no"}, "simultaneous must be True or False, got 'no'"),
    ],
)
def test_compare_rejects_invalid_baseline(runs, baseline, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.compare(runs, **baseline)
