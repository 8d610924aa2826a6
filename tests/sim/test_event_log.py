"""The event log of a run."""

import pytest
from support.example_models import Dice
from support.monitored_models import Network, Scripted

from tickwise.models import Bank


def list_events(run, entity_id):
    rows = run.get_event_log().query("entity_id == @entity_id")
    return list(zip(rows["event"], rows["time"]))


@pytest.mark.parametrize("model", [Bank(), Dice()], ids=repr)
def test_event_log_has_columns_of_vidigi(model):
    assert list(model.run().get_event_log()) == ["entity_id", "event_type", "event", "time", "resource_id"]


def test_event_log_orders_simultaneous_events_of_entity_causally():
    run = Scripted(resources={"b": {}, "a": {}}, entities=[(1, [("a", 0), ("b", 2), ("a", 0)])]).run()
    visit_a = ["a_queue", "a_start", "a_end"]

    assert list_events(run, 0) == [
        *((event, 1) for event in ["arrival", *visit_a, "b_queue", "b_start"]),
        *((event, 3) for event in ["b_end", *visit_a, "depart"]),
    ]


def test_event_log_records_resumption_after_preemption():
    entities = [(0, [("a", 5, 1)]), (2, [("a", 1, 0)])]
    run = Scripted(resources={"a": {"preemptive": True}}, entities=entities).run()

    assert list_events(run, 0)[3:] == [
        ("a_end", 2),
        ("a_queue", 2),
        ("a_start", 3),
        ("a_end", 6),
        ("depart", 6),
    ]


def test_event_log_records_abandonment():
    run = Scripted(resources={"a": {"capacity": 0}}, entities=[(1, [("a", 5, 0, 2)])]).run()

    assert list_events(run, 0) == [("arrival", 1), ("a_queue", 1), ("a_abandon", 3), ("depart", 3)]


def test_event_log_has_no_departure_when_service_is_unfinished():
    run = Scripted(resources={"a": {}}, entities=[(0, [("a", 1), ("a", 5)])]).run(until=3)

    assert list_events(run, 0)[-1] == ("a_start", 1)


@pytest.mark.parametrize("model", [Network(routes=[["a", "b"]], capacity=2), Bank(patience=9)], ids=repr)
def test_event_log_releases_server_before_next_use(model):
    log = model.run().get_event_log()
    uses = log.dropna(subset="resource_id")

    assert log["time"].is_monotonic_increasing
    assert uses["resource_id"].min() == 1
    for _, rows in uses.groupby([uses["event"].str.rpartition("_")[0], "resource_id"]):
        assert rows["event_type"].tolist() == ["resource_use", "resource_use_end"] * (len(rows) // 2)


def test_event_log_of_bank_matches_customers_table():
    run = Bank(patience=9, room=7).run()
    customers = run["customers"]

    times = run.get_event_log().pivot(index="entity_id", columns="event", values="time")

    assert times["window_start"].fillna(-1).tolist() == customers["start"].fillna(-1).tolist()
    assert times["depart"].tolist() == customers["end"].fillna(customers["arrival"]).tolist()
