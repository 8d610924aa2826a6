import matplotlib.pyplot as plt
import pytest
from support.example_models import Dice

import tickwise as tw
from tickwise.models import Bank


@pytest.fixture(scope="module")
def runs():
    return tw.sweep(Bank(close=60), {"windows": [6, 4, 5], "line": ["shortest", "shared"]}, reps=5)


def test_plot_draws_on_supplied_axes(runs):
    _, ax = plt.subplots()

    assert tw.plot(runs, ax=ax) is ax


def test_plot_draws_means_in_order_of_x(runs):
    expected_means = [runs.loc[windows, "shared"]["wait"].mean() for windows in (4, 5, 6)]

    ax = tw.plot(runs, "wait", x="windows", hue="line")

    shared_series = ax.containers[1].lines[0]
    assert list(shared_series.get_xdata()) == [4, 5, 6]
    assert list(shared_series.get_ydata()) == pytest.approx(expected_means)


def test_plot_labels_axes_with_units(runs):
    ax = tw.plot(runs, "wait", x="windows", hue="line")

    assert (ax.get_xlabel(), ax.get_ylabel()) == ("windows", "wait (min)")


def test_plot_splits_series_by_remaining_parameter(runs):
    legend = tw.plot(runs, x="line").get_legend()

    assert [text.get_text() for text in legend.texts] == ["6", "4", "5"]


def test_plot_draws_one_series_when_no_parameter_is_swept():
    assert len(tw.plot(tw.sweep(Dice(), reps=3)).containers) == 1


def test_plot_escapes_mathtext_in_tick_labels():
    ax = tw.plot(tw.sweep(lambda seed, name: 1, {"name": ["$\\bad{$", "b"]}, reps=2))

    ax.figure.canvas.draw()

    assert [label.get_text() for label in ax.get_xticklabels()] == [r"\$\bad{\$", "b"]


def test_plot_rejects_unknown_metric(runs):
    with pytest.raises(tw.InputError, match="did you mean 'wait'"):
        tw.plot(runs, "wiat")


def test_heatmap_draws_means(runs):
    expected_mean = runs.loc[4, "shared"]["wait"].mean()

    cells = tw.heatmap(runs, "wait", x="line", y="windows").images[0].get_array()

    assert cells[0, 1] == pytest.approx(expected_mean)


def test_heatmap_rejects_runs_with_one_parameter(runs):
    with pytest.raises(tw.InputError, match=r"exactly two parameters that vary, got \['line'\]"):
        tw.heatmap(runs.loc[6])


def test_heatmap_rejects_same_parameter_on_both_axes(runs):
    with pytest.raises(tw.InputError, match="x and y must be different parameters, got 'line'"):
        tw.heatmap(runs, x="line", y="line")
