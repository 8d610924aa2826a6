"""Metrics by period and by class."""

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Bank

REFERENCE_BANK = Bank(
    rate=tw.Schedule([30, 70, 45]),
    close=180,
    busyness=tw.Gamma(1, 0.25),
    service=tw.LogNormal(4, 3),
    patience=tw.Exponential(9),
    windows=3,
    line="shared",
)
BANK_WITH_CLASSES = REFERENCE_BANK.replace(
    opens=540, classes=[{"name": "a", "share": 0.2}, {"name": "b", "share": 0.8, "priority": 1}]
)


@pytest.fixture(scope="module")
def runs():
    return [BANK_WITH_CLASSES.run(rep=rep) for rep in range(20)]


@pytest.fixture(scope="module")
def customers(runs):
    return pd.concat([run["customers"] for run in runs])


def test_by_period_labels_periods_with_time_of_day(runs):
    assert tw.by_period(runs).index.unique("period").tolist() == ["09:00", "10:00", "11:00"]


def test_by_period_pools_arrivals_of_all_days(runs, customers):
    is_in_time = (customers["outcome"] == "served") & (customers["wait"] <= 5)
    expected_levels = is_in_time.groupby(customers["arrival"] // 60).mean()

    service_levels = tw.by_period(runs).xs("service_level", level="metric")["mean"]

    assert service_levels.tolist() == pytest.approx(expected_levels.tolist())


def test_by_period_counts_customers_served_after_close():
    run = Bank().run()

    counts = tw.by_period(run).xs("customers", level="metric")["mean"]

    assert counts.sum() == len(run["customers"])


def test_by_period_gives_same_table_for_bank_and_its_runs(runs):
    pd.testing.assert_frame_equal(tw.by_period(BANK_WITH_CLASSES, reps=len(runs)), tw.by_period(runs))


def test_by_period_interval_covers_true_service_level():
    row_key = ("01:00", "service_level")
    true_level = tw.by_period(REFERENCE_BANK, reps=1000, seed=99).loc[row_key, "mean"]

    rows = [tw.by_period(REFERENCE_BANK, reps=25, seed=seed).loc[row_key] for seed in range(40)]

    assert sum(row["low"] <= true_level <= row["high"] for row in rows) >= 34


@pytest.mark.parametrize(
    ("every", "expected_message"),
    [(0, "every must be at least 0.001, got 0"), (0.1, "every must give at most 2,000 periods, got 0.1")],
)
def test_by_period_rejects_invalid_every(every, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.by_period(Bank(), every)


def test_by_period_rejects_empty_run_list():
    with pytest.raises(tw.InputError, match=r"days must .* at least one run, got \[\]"):
        tw.by_period([])


def test_by_period_rejects_runs_of_different_banks():
    with pytest.raises(tw.InputError, match="days must be runs of one Bank"):
        tw.by_period([Bank(windows=4).run(), Bank(windows=5).run()])


def test_by_period_rejects_run_that_occurs_twice():
    with pytest.raises(tw.InputError, match="got seed=0, rep=0 2 times"):
        tw.by_period([Bank(close=20).run(), Bank(close=20).run()])


def test_by_period_gives_zero_width_when_no_random_number_is_drawn():
    bank = Bank(gap=5, service=25, close=120)

    for table in (tw.by_period(bank, reps=2), tw.by_period(bank.run())):
        assert table["low"].tolist() == table["mean"].tolist() == table["high"].tolist()


def test_by_class_pools_arrivals_of_all_days(runs, customers):
    expected_waits = customers.groupby("class")["wait"].mean()

    waits = tw.by_class(runs).xs("wait", level="metric")["mean"]

    assert waits.to_dict() == pytest.approx(expected_waits.to_dict())


def test_by_class_rejects_bank_without_classes():
    with pytest.raises(tw.InputError, match="requires a bank with classes"):
        tw.by_class(Bank())


def test_plot_breakdown_draws_one_bar_per_period(runs):
    table = tw.by_period(runs)
    expected_heights = table.xs("abandoned", level="metric")["mean"].tolist()

    ax = tw.plot_breakdown(table, "abandoned")

    assert len(ax.patches) == 3
    assert [bar.get_height() for bar in ax.patches] == expected_heights


def test_plot_breakdown_rejects_other_table(customers):
    with pytest.raises(tw.InputError, match="table must be a result of by_period or by_class"):
        tw.plot_breakdown(customers)
