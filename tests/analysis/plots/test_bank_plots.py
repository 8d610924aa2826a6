"""Plots of one run of the bank."""

import numpy as np
import pytest
from support.bank_runs import replay_customers
from support.example_models import Dice

import tickwise as tw
from tickwise.analysis.plots import timeline
from tickwise.models import Bank


@pytest.fixture(scope="module")
def run():
    """Three customers, who are served at one window during minutes 0-4, 4-6 and 6-9."""
    return replay_customers([(0, 4), (1, 2), (2, 3)], windows=1)


@pytest.fixture(scope="module")
def congested_run():
    return Bank(patience=40, room=14).run()


@pytest.fixture(scope="module")
def empty_run():
    return Bank(rate=0).run()


def test_plot_timeline_draws_services_coloured_by_wait(run):
    bars = tw.plot_timeline(run).collections[0]

    assert [tuple(path.get_extents().intervalx) for path in bars.get_paths()] == [(0, 4), (4, 6), (6, 9)]
    assert bars.get_array().tolist() == [0, 3, 4]


def test_plot_timeline_truncates_when_services_exceed_limit(run, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_BAR_COUNT", 2)

    ax = tw.plot_timeline(run)

    assert len(ax.collections[0].get_paths()) == 2
    assert ax.get_title("left") == "The first 2 of 3 services"


def test_plot_queue_draws_queue_length_after_each_event(run):
    times, queue_lengths = tw.plot_queue(run).lines[0].get_data()

    assert list(zip(times, queue_lengths)) == [(0, 0), (1, 1), (2, 2), (4, 1), (6, 0), (9, 0)]


def test_plot_queue_shows_time_of_day_when_opens_is_set():
    ax = tw.plot_queue(Bank(opens=540, close=60).run())

    assert ax.xaxis.get_major_formatter()(90, 0) == "10:30"


def test_plot_waits_uses_integer_bins_when_waits_are_integers(run):
    bars = tw.plot_waits(run).patches

    assert [(bar.get_x(), bar.get_height()) for bar in bars] == [(0, 1), (1, 0), (2, 0), (3, 1), (4, 1)]


@pytest.mark.parametrize("plot_function", [tw.plot_timeline, tw.plot_queue, tw.plot_waits])
def test_plot_rejects_model_instead_of_run(plot_function):
    with pytest.raises(tw.InputError, match=r"run must be .* got Bank\(\)"):
        plot_function(Bank())


def test_plot_timeline_draws_one_bar_per_service(congested_run):
    expected_bar_count = (congested_run["customers"]["outcome"] == "served").sum()

    assert len(tw.plot_timeline(congested_run).collections[0].get_paths()) == expected_bar_count


def test_plot_waits_counts_served_and_abandoned_customers(congested_run):
    expected_count = congested_run["customers"]["outcome"].isin(["served", "abandoned"]).sum()

    assert sum(bar.get_height() for bar in tw.plot_waits(congested_run).patches) == expected_count


def test_plot_queue_integrates_to_total_wait(congested_run):
    times, queue_lengths = tw.plot_queue(congested_run).lines[0].get_data()

    assert queue_lengths[:-1] @ np.diff(times) == pytest.approx(congested_run["customers"]["wait"].sum())


def test_plot_queue_rejects_run_without_resources():
    with pytest.raises(tw.InputError, match="run must have a monitored resource, got a run of Dice"):
        tw.plot_queue(Dice().run())


@pytest.mark.parametrize("plot", [tw.plot_timeline, tw.plot_waits, tw.plot_queue, tw.picture])
def test_plot_renders_with_finite_limits_when_no_customer_arrives(plot, empty_run):
    ax = plot(empty_run)

    ax.figure.canvas.draw()

    assert ax.get_title("left")
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()


def test_plot_timeline_draws_no_bar_when_no_customer_arrives(empty_run):
    assert len(tw.plot_timeline(empty_run).collections[0].get_paths()) == 0


def test_plot_waits_draws_empty_histogram_without_mean_when_no_customer_arrives(empty_run):
    ax = tw.plot_waits(empty_run)

    assert {bar.get_height() for bar in ax.patches} == {0}
    assert len(ax.lines) == 0


def test_plot_queue_stays_at_zero_when_no_customer_arrives(empty_run):
    assert set(tw.plot_queue(empty_run).lines[0].get_ydata()) == {0}


@pytest.mark.parametrize("plot_function", [tw.plot_timeline, tw.plot_queue, tw.plot_waits])
def test_plot_accepts_day_keyword(plot_function, run):
    assert plot_function(day=run).get_xlabel().endswith("(min)")
