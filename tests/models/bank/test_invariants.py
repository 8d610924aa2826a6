"""Properties that hold for every combination of the bank's features."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.bank_runs import PRIORITY_CLASSES, TIE_RULES, count_active_intervals

import tickwise as tw
from tickwise.models import Bank

CLOSE_MINUTE = 90
SHIFT_MINUTES = 15
MAX_SHIFT_COUNT = 8

FEATURE_PARAMS = st.fixed_dictionaries(
    {
        "close": st.just(CLOSE_MINUTE),
        "line": st.sampled_from(["shortest", "shared", "random"]),
        "ties": st.sampled_from(TIE_RULES),
        "service": st.sampled_from([tw.Integers(1, 12), tw.LogNormal(6, 5)]),
        "patience": st.sampled_from([None, 0, tw.Integers(1, 15), tw.Exponential(8)]),
        "room": st.sampled_from([None, 2, 9]),
        "jockey": st.booleans(),
        "classes": st.sampled_from([(), PRIORITY_CLASSES]),
    }
)
ARRIVAL_PARAMS = st.sampled_from(
    [{"gap": tw.Integers(0, 3)}, {"rate": tw.Schedule([60, 0, 90], every=30), "busyness": tw.Gamma(1, 0.3)}]
)
WINDOW_SCHEDULES = st.builds(
    lambda earlier_counts, last_count: tw.Schedule([*earlier_counts, last_count], SHIFT_MINUTES),
    st.lists(st.integers(0, 4), max_size=MAX_SHIFT_COUNT - 1),
    st.integers(1, 4),
)
SEEDS = st.integers(0, 99)


def select_served(run):
    return run["customers"][run["customers"]["outcome"] == "served"]


def assert_every_arrival_has_one_outcome(run, expected_arrivals):
    table = run["customers"]
    is_served = table["outcome"] == "served"
    assert table["arrival"].equals(expected_arrivals)
    assert set(table["outcome"]) <= {"served", "abandoned", "balked"}
    assert table["start"].notna().equals(is_served)
    assert run.metrics["abandoned"] + run.metrics["balked"] + is_served.mean() == pytest.approx(1)


def assert_services_respect_window_schedule(run):
    served = select_served(run)
    scheduled_counts = served["start"].map(run.model.windows.at)
    assert (served["window"] < scheduled_counts).all()
    for _, services in served.sort_values(["start", "end"]).groupby("window"):
        assert (services["start"].to_numpy()[1:] >= services["end"].to_numpy()[:-1]).all()
    if run.model.line == "shared":
        busy_counts = count_active_intervals(served["start"].to_numpy(), served["start"], served["end"])
        has_positive_duration = served["end"] > served["start"]
        assert (busy_counts <= scheduled_counts)[has_positive_duration].all()


def assert_occupancy_is_consistent(run):
    """Check Little's law, `room` and work conservation against counts taken between events."""
    bank, metrics = run.model, run.metrics
    served = select_served(run)
    entered = run["customers"][run["customers"]["outcome"] != "balked"]
    shift_starts = SHIFT_MINUTES * np.arange(MAX_SHIFT_COUNT)
    times = np.unique([*shift_starts, *entered["arrival"], *entered["end"], *served["start"]])
    times = times[times <= metrics["last_exit"]]
    midpoints = (times[1:] + times[:-1]) / 2
    dequeue_times = entered["start"].fillna(entered["end"])
    waiting_counts = count_active_intervals(midpoints, entered["arrival"], dequeue_times)
    busy_counts = count_active_intervals(midpoints, served["start"], served["end"])

    queue_length_integral = waiting_counts @ np.diff(times)
    assert queue_length_integral == pytest.approx(metrics["queue_length"] * metrics["last_exit"])
    assert queue_length_integral == pytest.approx(metrics["wait"] * len(entered))
    assert (waiting_counts + busy_counts <= (bank.room or np.inf)).all()
    if bank.line == "shared":
        scheduled_counts = [bank.windows.at(time) for time in midpoints]
        assert (busy_counts >= scheduled_counts)[waiting_counts > 0].all()
    assert not metrics["utilisation"] > 1 + 1e-9  # NaN if the open time is 0.


@settings(max_examples=250)
@given(FEATURE_PARAMS, ARRIVAL_PARAMS, WINDOW_SCHEDULES, SEEDS)
def test_run_satisfies_invariants(feature_params, arrival_params, windows, seed):
    expected_arrivals = Bank(close=CLOSE_MINUTE, **arrival_params).run(seed)["customers"]["arrival"]

    run = Bank(**feature_params, **arrival_params, windows=windows).run(seed)

    assert_every_arrival_has_one_outcome(run, expected_arrivals)
    assert_services_respect_window_schedule(run)
    assert_occupancy_is_consistent(run)


@given(FEATURE_PARAMS, st.integers(1, 4), SEEDS)
def test_constant_schedule_is_equivalent_to_number(feature_params, window_count, seed):
    expected = Bank(**feature_params, windows=window_count, rate=50).run(seed)
    windows = tw.Schedule([window_count] * 5, every=20)
    rate = tw.Schedule([50] * 3, every=25)

    run = Bank(**feature_params, windows=windows, rate=rate).run(seed)

    pd.testing.assert_frame_equal(run["customers"], expected["customers"])
    assert run.metrics == pytest.approx(expected.metrics, nan_ok=True)
