from math import log

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from support.table_models import SingleServer, build_rows

import tickwise as tw
from tickwise.models import Bank


@pytest.fixture(scope="module")
def waits():
    return tw.collect_table(SingleServer(load=0.7, warm_up=100, close=1100), "server", reps=100)


def test_estimate_quantile_agrees_with_mm1_theory(waits):
    # P(wait > t) = load * exp(-(service rate - arrival rate) * t)
    expected = log(0.7 / 0.05) / (1 / 0.7 - 1)

    [result] = tw.estimate_quantile(waits, "wait").itertuples()

    assert result.n == 100
    assert result.value == np.quantile(waits["wait"], 0.95, method="inverted_cdf")
    assert 0.85 * expected < result.low < expected < result.high < 1.15 * expected


def test_estimate_quantile_is_zero_inside_atom_at_zero(waits):
    assert tw.estimate_quantile(waits, "wait", 0.2).iloc[0].tolist() == [0, 0, 0, 100]


def test_estimate_quantile_weights_level_by_time():
    rows = tw.collect_table(SingleServer(warm_up=20, close=520), "size", reps=30)

    # P(size <= k) = 1 - 0.5 ** (k + 1), whereas only a quarter of the rows have size 0.
    assert tw.estimate_quantile(rows, "size", 0.4).iloc[0].tolist() == [0, 0, 0, 30]
    assert tw.estimate_quantile(rows, "value", 0.82).iloc[0].tolist() == [2, 2, 2, 30]


@pytest.mark.parametrize("copy_count", [1, 50])
def test_estimate_quantile_matches_order_statistics_of_independent_runs(copy_count):
    values = np.random.default_rng(1).normal(size=2000)
    expected = stats.quantile_test(values, p=0.9).confidence_interval()

    [result] = tw.estimate_quantile(build_rows(values[:, None].repeat(copy_count, 1)), "x", 0.9).itertuples()

    assert (result.low, result.high) == pytest.approx(expected, abs=0.02)


def test_estimate_quantile_spans_both_values_at_step_of_distribution():
    values = np.random.default_rng(2).integers(0, 4, (40, 25))

    [result] = tw.estimate_quantile(build_rows(values), "x", 0.5).itertuples()

    assert (result.low, result.high) == (1, 2)


@pytest.mark.parametrize("shape", [(1, 1000), (3, 1000), (30, 1)])
def test_estimate_quantile_gives_reason_when_runs_are_few(shape):
    [result] = tw.estimate_quantile(build_rows(np.random.default_rng(3).random(shape)), "x").itertuples()

    assert result.value > 0.8
    assert np.isnan([result.low, result.high]).all()
    assert "runs" in result.reason


def test_statistics_of_model_without_randomness_are_exact():
    rows = tw.collect_table(Bank(windows=1, gap=1, service=2, close=9), "customers")  # waits of 0 to 9

    assert tw.estimate_quantile(rows, "wait", 0.75).iloc[0].tolist() == [7, 7, 7, 1]
    assert tw.summarize_by_time(rows, "wait", every=5).iloc[1].tolist() == [7, 7, 7, 1]


def test_estimate_quantile_requires_more_runs_when_rows_are_correlated():
    rng = np.random.default_rng(4)
    independent_values = rng.normal(size=(10, 1000))
    correlated_values = independent_values + 3 * rng.normal(size=(10, 1))

    [result] = tw.estimate_quantile(build_rows(independent_values), "x").itertuples()

    assert result.low < stats.norm.ppf(0.95) < result.high
    assert "too few runs" in tw.estimate_quantile(build_rows(correlated_values), "x")["reason"].item()


def test_estimate_quantile_covers_complete_waits_when_some_are_censored():
    model = SingleServer(load=0.9, close=100)
    expected = tw.estimate_quantile(tw.collect_table(model, "server", reps=100), "wait", 0.8).iloc[0]
    rows = tw.collect_table(model, "server", reps=100, until=100)

    result = tw.estimate_quantile(rows, "wait", 0.8).iloc[0]

    assert result["censored_rows"] == (rows["outcome"] == "waiting").sum()
    assert result["value"] < expected["value"]
    assert result["high"] >= expected["high"]


@pytest.mark.parametrize(
    ("model", "table", "column"),
    [
        (SingleServer(load=2), "server", "wait"),
        (SingleServer(load=2), "job", "time_in_system"),
        (Bank(windows=2), "customers", "wait"),
    ],
)
def test_estimate_quantile_gives_reason_when_tail_is_censored(model, table, column):
    rows = tw.collect_table(model, table, reps=50, until=50)

    assert "censored" in tw.estimate_quantile(rows, column)["reason"].item()


@pytest.mark.parametrize("table", ["server", "size"])
def test_statistics_accept_rows_read_from_files(table, tmp_path):
    rows = tw.collect_table(SingleServer, table, {"load": [0.6, 0.5]}, reps=20)
    column = "wait" if table == "server" else "value"
    rows.to_csv(tmp_path / "rows.csv")
    rows.reset_index().to_csv(tmp_path / "numbered.csv")
    rows.to_parquet(tmp_path / "rows.parquet")

    for copy in [*map(pd.read_csv, tmp_path.glob("*.csv")), pd.read_parquet(tmp_path / "rows.parquet")]:
        assert_frame_equal(tw.estimate_quantile(copy, column), tw.estimate_quantile(rows, column))
        assert_frame_equal(tw.summarize_by_time(copy, column, 20), tw.summarize_by_time(rows, column, 20))


@pytest.mark.parametrize(
    ("rows", "column", "quantile", "message"),
    [
        (build_rows([[1]]), "x", 95, "quantile must be between 0 and 1"),
        (build_rows([[1]]), "y", 0.5, "unknown numeric column 'y'"),
        (build_rows([["a"]]), "x", 0.5, "unknown numeric column 'x'"),
        (build_rows([[np.inf]]), "x", 0.5, "must be finite"),
        (pd.DataFrame({"x": [1]}), "x", 0.5, "must have a 'rep'"),
        ([1, 2], "x", 0.5, "rows must be a DataFrame"),
    ],
)
def test_estimate_quantile_rejects_invalid_input(rows, column, quantile, message):
    with pytest.raises(tw.InputError, match=message):
        tw.estimate_quantile(rows, column, quantile)
