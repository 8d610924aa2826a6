"""The metrics of one run."""

import numpy as np
from support.bank_runs import replay_customers

import tickwise as tw
from tickwise.models import Bank


def test_metrics_match_worked_example():
    expected_metrics = {
        "wait": 3 / 4,
        "time_in_bank": 13 / 4,
        "customers": 4,
        "max_wait": 2,
        "queue_length": 3 / 7,
        "utilisation": 10 / 14,
        "last_exit": 17,
        "abandoned": 0,
        "balked": 0,
        "service_level": 1,
    }

    run = replay_customers([(10, 4), (11, 2), (12, 3), (12, 1)], windows=2)

    assert run.metrics == expected_metrics


def test_metrics_exclude_warm_up_arrivals():
    expected = {"customers": 2, "wait": 4.5, "abandoned": 0.5, "service_level": 0.5, "queue_length": 1}

    run = replay_customers([(0, 9), (1, 1), (5, 1)], windows=1, patience=5, warm_up=1)

    assert {name: run.metrics[name] for name in expected} == expected


def test_metrics_include_unfinished_visits_when_run_is_stopped():
    expected = {"wait": 3, "utilisation": 1, "last_exit": 7}

    run = replay_customers([(0, 5), (1, 5), (2, 5), (9, 1)], windows=1, until=7)

    assert {name: run.metrics[name] for name in expected} == expected


def test_service_level_includes_customers_served_after_close():
    run = Bank().run()

    assert (run["customers"]["end"] > 480).sum() > 20
    assert run.metrics["service_level"] == (run["customers"]["wait"] <= 5).mean()


def test_wait_is_nan_when_no_customer_arrives():
    metrics = Bank(rate=0).run().metrics

    assert metrics["customers"] == 0
    assert np.isnan(metrics["wait"])


def test_utilisation_counts_overtime_as_open_time():
    run = replay_customers([(0, 20), (0, 15)], windows=tw.Schedule([2, 1], every=10))

    assert run.metrics["utilisation"] == 1
