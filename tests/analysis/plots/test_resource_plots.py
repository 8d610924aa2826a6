"""The queue, timeline and wait plots of monitored resources."""

from math import inf

import numpy as np
import pytest
from support.monitored_models import Network, Scripted

import tickwise as tw
from tickwise.analysis.plots import queues


@pytest.fixture(scope="module")
def run():
    """The nurse serves during 0-2, is pre-empted during 2-3, resumes during 3-6, and serves during 6-7."""
    resources = {"nurse": {"preemptive": True}, "unused": {"capacity": 0}, "hall": {"capacity": inf}}
    entities = [(0, [("nurse", 5, 1)]), (2, [("nurse", 1, 0)]), (4, [("nurse", 1, 1), ("hall", 1)])]
    return Scripted(resources=resources, entities=entities, observation_start=1).run()


def get_extents(ax, label):
    [collection] = [collection for collection in ax.collections if collection.get_label() == label]
    return [tuple(path.get_extents().extents) for path in collection.get_paths()]


def test_plot_queue_draws_line_for_each_resource(run):
    lines = tw.plot_queue(run).lines

    assert [line.get_label() for line in lines] == ["nurse", "unused", "hall"]
    assert list(zip(*lines[0].get_data())) == [(0, 0), (2, 1), (3, 0), (4, 1), (6, 0), (8, 0)]


def test_plot_queue_shades_warm_up(run):
    [span] = tw.plot_queue(run, "nurse").patches

    assert (span.get_x(), span.get_width()) == (0, 1)


def test_plot_queue_keeps_peak_when_series_is_downsampled(monkeypatch):
    long_run = Network(routes=[["a"]], job_count=500).run()
    expected_values = tw.plot_queue(long_run).lines[0].get_ydata()
    monkeypatch.setattr(queues, "MAX_POINT_COUNT", 40)

    values = tw.plot_queue(long_run).lines[0].get_ydata()

    assert len(values) <= 40
    assert (values.max(), values[-1]) == (expected_values.max(), 0)


@pytest.mark.parametrize(("until", "expected_label"), [(None, "mean 1 h"), (5, "mean 0.5 h")])
def test_plot_waits_covers_observed_requests(run, until, expected_label):
    ax = tw.plot_waits(run.model.run(until=until), resource="nurse")

    assert sum(bar.get_height() for bar in ax.patches) == 2
    assert ax.lines[0].get_label() == expected_label


def test_plot_timeline_marks_preemption(run):
    bars, markers = tw.plot_timeline(run, "nurse").collections

    assert [tuple(path.get_extents().intervalx) for path in bars.get_paths()] == [
        (0, 2),
        (2, 3),
        (3, 6),
        (6, 7),
    ]
    assert markers.get_offsets()[:, 0].tolist() == [2]


def test_plot_timeline_draws_downtime_and_time_off_shift():
    options = {"capacity": tw.Schedule({0: 1, 8: 0}), "time_to_failure": 4, "repair_time": 2}

    ax = tw.plot_timeline(Scripted(resources={"a": options}, entities=[]).run(until=9))

    assert get_extents(ax, "failed") == [(4, -0.4, 6, 0.4)]
    assert get_extents(ax, "off shift") == [(8, -0.5, 9, 0.5)]


@pytest.mark.parametrize("resource", ["unused", "hall"])
@pytest.mark.parametrize("plot", [tw.plot_queue, tw.plot_timeline, tw.plot_waits])
def test_plot_has_finite_limits_when_capacity_is_zero_or_infinite(run, plot, resource):
    assert np.isfinite(plot(run, resource).axis()).all()


@pytest.mark.parametrize(
    ("resource", "expected_message"), [(None, "'nurse', 'unused', 'hall'"), ("nurs", "did you mean 'nurse'")]
)
def test_plot_lists_names_when_resource_is_not_identified(run, resource, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.plot_waits(run, resource)


def test_monitor_metrics_have_units_when_model_has_time_unit(run):
    units = tw.sweep(run.model).attrs["units"]

    assert (units["nurse.wait"], units["nurse.throughput"]) == ("h", "per h")
    assert "per h" in repr(run)
