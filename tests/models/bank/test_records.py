"""The `customers` table."""

from support.bank_runs import replay_customers


def test_table_matches_worked_example():
    expected_columns = {
        "arrival": [10, 11, 12, 12],
        "window": [0, 1, 0, 1],
        "start": [10, 11, 14, 13],
        "end": [14, 13, 17, 14],
        "wait": [0, 0, 2, 1],
        "time_in_bank": [4, 2, 5, 2],
        "outcome": ["served"] * 4,
    }

    run = replay_customers([(10, 4), (11, 2), (12, 3), (12, 1)], windows=2)

    assert run["customers"].to_dict("list") == expected_columns


def test_table_includes_warm_up_arrivals_and_waits_until_abandonment():
    run = replay_customers([(0, 9), (1, 1), (5, 1)], windows=1, patience=5, warm_up=1)

    assert run["customers"]["wait"].tolist() == [0, 5, 4]


def test_table_includes_unfinished_visits_when_run_is_stopped():
    run = replay_customers([(0, 5), (1, 5), (2, 5), (9, 1)], windows=1, until=7)

    assert run["customers"]["outcome"].tolist() == ["served", "in service", "waiting"]
