import matplotlib.pyplot as plt
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.monitored_models import Network
from support.summaries import build_factorial, build_summary

import tickwise as tw
from tickwise.analysis.plots.labels import format_labels, format_series_labels
from tickwise.models import Bank

LONG_NAMES = [f"the examination room on floor {floor} of the eastern wing of the clinic" for floor in (3, 41)]


def run_network(names):
    return Network(routes=[names], job_count=2).run()


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def plot_series(names):
    return tw.plot(build_summary(build_factorial(x=[1], name=names), range(len(names))), x="x")


def plot_survival_curves(names):
    return tw.plot_survival(pd.DataFrame({"name": names, "rep": 0, "age": 1.0, "failed": True}))


def plot_queue_lengths(names):
    return tw.plot_queue(run_network(names))


LEGEND_PLOTS = [plot_series, plot_survival_curves, plot_queue_lengths]


@given(st.lists(st.text("a1 ,…$\n", max_size=50).map(lambda text: "a" * 30 + text), unique=True))
def test_format_labels_distinguishes_any_strings(values):
    assert len(set(format_labels(values))) == len(values)


@pytest.mark.parametrize(
    ("values", "expected_labels"),
    [
        ([0.1 + 0.2, 0.5], ["0.3", "0.5"]),
        ([1.0000001, 1.0000002], ["1.0000001", "1.0000002"]),
        ([1, "1"], ["1", "'1'"]),
        (["a b", "a  b", ""], ["'a b'", "'a  b'", "''"]),
        (["a", "b", "a"], ["a", "b", "a"]),
    ],
)
def test_format_labels_shows_difference_between_short_values(values, expected_labels):
    assert format_labels(values) == expected_labels


def test_format_labels_keeps_differing_number_within_length_limit():
    first, second = format_labels(LONG_NAMES, max_length=32)

    assert "floor 3 " in first
    assert "floor 41 " in second
    assert max(len(first), len(second)) <= 32


def test_format_series_labels_distinguishes_values_that_contain_separator():
    assert len(set(format_series_labels([("a, b", "c"), ("a", "b, c")]))) == 2


@pytest.mark.parametrize("plot_names", LEGEND_PLOTS)
def test_legend_shows_underscores_and_dollars_literally(plot_names):
    ax = plot_names(["_base", "$\\bad{$"])

    ax.figure.canvas.draw()

    assert get_legend_texts(ax) == ["_base", r"\$\bad{\$"]


@pytest.mark.parametrize("plot_names", LEGEND_PLOTS)
def test_legend_distinguishes_long_names(plot_names):
    assert len(set(get_legend_texts(plot_names(LONG_NAMES)))) == 2


def test_legend_counts_entries_that_do_not_fit():
    ax = plot_survival_curves([f"scenario number {index}" for index in range(60)])

    ax.figure.canvas.draw()

    *shown_texts, last_text = get_legend_texts(ax)
    assert last_text == f"{60 - len(shown_texts)} more"
    assert ax.get_legend().get_window_extent().y0 >= 0


def test_plot_queue_keeps_underscore_label_of_earlier_call():
    run = Bank(close=30).run()
    _, ax = plt.subplots()
    ax.plot([0, 1], label="_hidden")

    tw.plot_queue(run, label="_base", ax=ax)
    tw.plot_queue(run, label="new", ax=ax)

    assert get_legend_texts(ax) == ["_base", "new"]


def test_heatmap_distinguishes_long_tick_labels():
    ax = tw.heatmap(build_summary(build_factorial(a=LONG_NAMES, b=LONG_NAMES), range(4)))

    assert len({label.get_text() for label in ax.get_xticklabels()}) == 2
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 2


def test_plot_labels_every_named_scenario_in_given_order():
    names = [f"plan {index}" for index in range(40, 0, -1)]

    ax = tw.plot(build_summary({"scenario": names}, range(40)))

    assert [label.get_text() for label in ax.get_xticklabels()] == names


def test_picture_distinguishes_resource_names_that_differ_in_middle():
    ax = tw.picture(run_network(LONG_NAMES))

    assert len({text.get_text() for text in ax.texts if text.get_text().startswith("the")}) == 2
