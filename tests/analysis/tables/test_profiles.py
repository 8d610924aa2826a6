import numpy as np
import pytest
from scipy import stats
from support.table_models import SingleServer, build_rows

import tickwise as tw
from tickwise.models import Bank


def test_summarize_by_time_equals_mean_of_pooled_rows():
    rows = tw.collect_table(SingleServer(warm_up=15), "server", {"load": [0.9, 0.5]}, reps=20)
    expected = rows.groupby(["load", rows["request_time"] // 10 * 10])["wait"].mean().to_dict()

    assert tw.summarize_by_time(rows, "wait", every=10)["mean"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("centre", [-5, 0, 5])
def test_summarize_by_time_takes_interval_over_runs(centre):
    deviations = np.random.default_rng(0).normal(size=20)
    run_means = centre + np.concatenate([deviations, -deviations])
    expected = stats.ttest_1samp(run_means, 0).confidence_interval(0.9)
    rows = build_rows(run_means[:, None].repeat(30, 1), time=0)

    [period] = tw.summarize_by_time(rows, "x", every=1, confidence=0.9).itertuples()

    assert (period.low, period.high) == pytest.approx(expected, abs=0.03)


def test_summarize_by_time_weights_level_by_time():
    model = SingleServer(load=0.8, warm_up=5)
    levels = [model.run(0, rep, until=28).level("size") for rep in range(10)]
    spans = [(5, 10), (10, 20), (20, 28)]
    expected = [np.mean([level.mean(*span) for level in levels]) for span in spans]

    profile = tw.summarize_by_time(tw.collect_table(model, "size", reps=10, until=28), "size", every=10)

    assert profile["mean"].tolist() == pytest.approx(expected)


def test_summarize_by_time_counts_runs_that_reach_period_of_level():
    end_times = np.array([SingleServer().run(0, rep).end for rep in range(20)])

    profile = tw.summarize_by_time(tw.collect_table(SingleServer, "size", reps=20), "value", every=1)

    assert profile["n"].tolist() == [(end_times > start).sum() for start in profile.index]
    assert (profile["missing"] == 20 - profile["n"]).all()


def test_summarize_by_time_keeps_durations_of_filtered_level():
    rows = tw.collect_table(SingleServer(warm_up=20, close=1020), "size", reps=20, until=1000)

    [period] = tw.summarize_by_time(rows[rows["value"] > 0], "value", every=1000).itertuples()

    assert period.low < 2 < period.high < 2.2  # an M/M/1 queue that is not empty holds 1 / (1 - load)
    with pytest.raises(tw.InputError, match="must keep the column 'level_duration'"):
        tw.summarize_by_time(rows[["time", "value"]], "value", every=1000)


def test_summarize_by_time_lists_empty_periods_and_rounds_boundaries():
    rows = build_rows([[1, 2], [3, 4]], time=[0.1, 0.3, 0.1, 0.3])

    profile = tw.summarize_by_time(rows, "x", every=0.1)

    assert profile["mean"].fillna(-1).to_dict() == {0.1: 2, 0.2: -1, 0.3: 3}
    assert profile.loc[0.2, "reason"] == "no values"


def test_summarize_by_time_gives_positive_width_to_share_of_zero():
    [period] = tw.summarize_by_time(build_rows(np.zeros((20, 5), bool), time=0), "x", 1).itertuples()

    assert period.low == 0 < period.high < 1


@pytest.mark.parametrize("values", [[[1, 2, 3]], np.zeros((20, 5))])
def test_summarize_by_time_gives_reason_when_runs_show_no_variation(values):
    [period] = tw.summarize_by_time(build_rows(values, time=0), "x", 1).itertuples()

    assert np.isnan([period.low, period.high]).all()
    assert period.reason


def test_summarize_by_time_allows_for_censored_waits():
    model = SingleServer(load=0.8, close=60)
    expected = tw.summarize_by_time(tw.collect_table(model, "server", reps=100), "wait", every=60).iloc[0]
    rows = tw.collect_table(model, "server", reps=100, until=60)

    period = tw.summarize_by_time(rows, "wait", every=60).iloc[0]

    assert period["mean"] < expected["mean"] < expected["high"] < period["high"]
    assert "censored" in tw.summarize_by_time(rows, "wait", every=5)["reason"].iloc[-1]


def test_summarize_by_time_uses_requested_time_column():
    rows = build_rows([[1]], time=0, arrival=25)

    assert tw.summarize_by_time(rows, "x", 10, time="arrival").index.tolist() == [20]


@pytest.mark.parametrize(
    ("time_columns", "every", "message"),
    [
        ({"time": 0, "arrival": 1}, 1, "time must select one of the columns time, arrival"),
        ({"service_time": 0}, 1, "time must name the column"),
        ({"time": np.nan}, 1, "rows must contain a row with a time"),
        ({"time": 0}, 0, "every must be greater than 0"),
        ({"time": [0, 1]}, 1e-9, "every must give at most 10,000 periods"),
    ],
)
def test_summarize_by_time_rejects_invalid_input(time_columns, every, message):
    with pytest.raises(tw.InputError, match=message):
        tw.summarize_by_time(build_rows([[1, 2]], **time_columns), "x", every)


def test_plot_by_time_draws_each_scenario_with_units():
    rows = tw.collect_table(SingleServer, "size", {"load": [0.5, 0.8]}, reps=10, until=40)
    profile = tw.summarize_by_time(rows, "value", every=20)

    for ax in (tw.plot_by_time(profile), tw.plot_by_time(rows, "value", every=20)):
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("time (min)", "size (jobs)")
        assert [text.get_text() for text in ax.get_legend().texts] == ["0.5", "0.8"]
        assert ax.lines[1].get_xydata().T.tolist() == [[10, 30], profile.loc[0.8, "mean"].tolist()]
        assert ax.collections[1].get_paths()[0].vertices[:, 1].max() == profile.loc[0.8, "high"].max()


def test_plot_by_time_shows_time_of_day():
    ax = tw.plot_by_time(tw.collect_table(Bank(opens=540), "customers", reps=5), "wait", every=60)

    assert ax.xaxis.get_major_formatter()(60) == "10:00"


def test_plot_by_time_rejects_argument_that_contradicts_summary():
    profile = tw.summarize_by_time(build_rows([[1], [2]], time=0), "x", every=10)

    with pytest.raises(tw.InputError, match="every must be 10"):
        tw.plot_by_time(profile, every=5)
