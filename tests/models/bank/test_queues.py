"""Queue selection, priorities, jockeying and shift changes."""

import pandas as pd
import pytest
from support.bank_runs import PRIORITY_CLASSES, count_active_intervals, replay_customers
from support.corpus import CORPUS, needs_corpus

import tickwise as tw
from tickwise.models import Bank


def test_shared_queue_takes_lowest_free_window():
    run = replay_customers([(0, 2), (0, 9), (2, 7), (3, 1), (3, 1)], windows=2, line="shared")

    assert run["customers"]["window"].tolist() == [0, 1, 0, 0, 1]


def test_shared_queue_does_not_exceed_schedule_at_shift_changes():
    customers = Bank(windows=tw.Schedule([6] * 8), rate=200, line="shared").run()["customers"]

    busy_counts = count_active_intervals(customers["start"].to_numpy(), customers["start"], customers["end"])

    assert busy_counts.max() == 6


def test_shortest_queue_counts_customer_in_service():
    run = replay_customers([(0, 9), (1, 9)], windows=2)

    assert run["customers"]["window"].tolist() == [0, 1]


def test_random_queue_is_selected_uniformly():
    windows = Bank(line="random", close=30_000, service=1).run()["customers"]["window"]

    assert windows.value_counts(normalize=True).tolist() == pytest.approx([0.25] * 4, abs=0.02)


def test_customers_requeue_in_arrival_order_when_window_closes():
    rows = [(0, 20), (0, 20), (0, 20), (1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (6, 1)]

    customers = replay_customers(rows, windows=tw.Schedule([3, 2], every=10))["customers"]

    assert customers["window"].tolist() == [0, 1, 2, 0, 1, 0, 0, 1, 1]
    assert customers["start"].tolist() == [0, 0, 0, 20, 20, 22, 21, 21, 22]


def test_customers_are_redistributed_when_windows_reopen():
    windows = tw.Schedule([2, 0, 2], every=10)

    customers = replay_customers([(11, 5), (12, 5), (13, 5)], windows=windows)["customers"]

    assert customers["window"].tolist() == [0, 1, 0]
    assert customers["start"].tolist() == [20, 20, 25]


def test_priority_reorders_queue_without_preemption():
    log = pd.DataFrame({"arrival": [0, 1, 2], "duration": 5, "class": ["standard", "standard", "express"]})

    run = Bank(log=log, windows=1, classes=PRIORITY_CLASSES).run()

    assert run["customers"]["start"].tolist() == [0, 10, 5]


def test_jockeying_moves_last_customer_of_nearest_longer_queue():
    rows = [(0, 50), (0, 3), (0, 50), (1, 50), (1, 3), (1, 50)]

    customers = replay_customers(rows, windows=3, jockey=True)["customers"]

    assert customers.loc[3, ["window", "start"]].tolist() == [1, 6]


@needs_corpus
@pytest.mark.parametrize(
    ("window_count", "expected_wait", "expected_max_wait"),
    [(4, 63.2229, 156.363), (5, 2.48149, 21.8873), (6, 0.763756, 16.5103), (7, 0.176180, 6.97122)],
)
def test_jockeying_matches_published_waits(window_count, expected_wait, expected_max_wait):
    log_path = CORPUS / f"queues/jockeying_{window_count}_tellers.csv"

    metrics = Bank(log=log_path, windows=window_count, jockey=True).run().metrics

    assert metrics["wait"] == pytest.approx(expected_wait, rel=1e-5)
    assert metrics["max_wait"] == pytest.approx(expected_max_wait, rel=1e-5)
