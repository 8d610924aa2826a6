"""The arrival and customer processes, against reference simulations and known results."""

import numpy as np
import pytest
import simpy
from support.bank_runs import TIE_RULES, replay_customers
from support.corpus import CORPUS, needs_corpus
from support.oracles.bank import simulate_with_event_list, simulate_with_time_steps

import tickwise as tw
from tickwise.models import Bank


@pytest.mark.parametrize("ties", TIE_RULES)
@pytest.mark.parametrize("simulate_reference", [simulate_with_event_list, simulate_with_time_steps])
def test_departures_match_reference_simulation(simulate_reference, ties):
    for rep in range(30):
        window_count = 1 + rep % 7
        bank = Bank(windows=window_count, ties=ties, gap=tw.Integers(rep % 2, 5), close=240)

        customers = bank.run(rep=rep)["customers"]

        durations = (customers["end"] - customers["start"]).tolist()
        expected_departures = simulate_reference(customers["arrival"].tolist(), durations, window_count, ties)
        assert customers["end"].tolist() == expected_departures


@pytest.mark.parametrize(
    ("window_count", "ties", "expected_mean", "half_width"),
    [
        (4, "arrivals_first", 87.08, 0.2),
        (4, "departures_first", 86.71, 0.2),
        (6, "arrivals_first", 20.00, 0.1),
        (6, "departures_first", 19.33, 0.1),
    ],
)
def test_time_in_bank_matches_known_mean(window_count, ties, expected_mean, half_width):
    estimate = tw.estimate(Bank(windows=window_count, ties=ties), "time_in_bank", within=half_width)

    assert estimate.mean == pytest.approx(expected_mean, abs=1.5 * half_width)


@pytest.mark.parametrize("time_scale", [1, 0.1, 1 / 60])
@pytest.mark.parametrize(("ties", "expected_window"), [("arrivals_first", 1), ("departures_first", 0)])
def test_ties_orders_simultaneous_events_at_any_time_scale(ties, expected_window, time_scale):
    run = replay_customers(np.array([(1, 2), (3, 1)]) * time_scale, windows=2, ties=ties)

    assert run["customers"]["window"].tolist() == [0, expected_window]


def test_customer_balks_when_room_is_full():
    rows = [(0, 5), (0, 6), (1, 1), (6, 1), (7, 1)]

    run = replay_customers(rows, windows=1, patience=5, room=2, target_wait=4)

    assert run["customers"]["outcome"].tolist() == ["served", "served", "balked", "served", "balked"]


def test_each_customer_is_simpy_process_that_requests_simpy_resource(monkeypatch):
    requesting_processes = []
    original_request = tw.Resource.request

    def record_request(resource, *args):
        assert isinstance(resource, simpy.Resource)
        requesting_processes.append(resource.env.active_process)
        return original_request(resource, *args)

    monkeypatch.setattr(tw.Resource, "request", record_request)

    assert Bank().run().metrics["customers"] == len(set(requesting_processes))
    assert all(isinstance(process, simpy.Process) for process in requesting_processes)


@needs_corpus
@pytest.mark.parametrize(("ties", "expected_total"), [("arrivals_first", 6443), ("departures_first", 6387)])
def test_replay_matches_known_total_time_of_classic_day(ties, expected_total):
    run = Bank(log=CORPUS / "queues/classic_day.csv", ties=ties).run()

    assert run["customers"]["time_in_bank"].sum() == expected_total


@needs_corpus
def test_replay_matches_known_waits_of_call_centre_day():
    bank = Bank(log=CORPUS / "queues/anonymous_bank_monday.csv", line="shared")

    runs = tw.sweep(bank, {"windows": [6, 8]})

    assert runs["wait"].tolist() == pytest.approx([0.667114, 0.037667], abs=1e-6)
    assert runs["customers"].tolist() == [1350, 1350]
