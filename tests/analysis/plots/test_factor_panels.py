import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support.summaries import build_factorial, build_summary

import tickwise as tw

FACTOR_NAMES = ["a", "b", "service.mean", "d", "e", "f"]
SLOPES = np.array([5, -3, 0, 1, 2, 0])
DESIGNS = {
    "two levels": build_factorial(**dict.fromkeys(FACTOR_NAMES, (0, 1))),
    "three levels": build_factorial(**dict.fromkeys(FACTOR_NAMES, (0, 1, 2))),
    "space-filling": pd.DataFrame(np.random.default_rng(0).random((40, 6)), columns=FACTOR_NAMES),
}


def summarize_design(name):
    return build_summary(DESIGNS[name], DESIGNS[name] @ SLOPES)


@pytest.mark.parametrize("name", DESIGNS)
def test_plot_shows_every_scenario_in_one_panel_per_factor(name):
    summary = summarize_design(name)

    figure = tw.plot(summary).figure
    figure.draw_without_rendering()

    assert [panel.get_xlabel() for panel in figure.axes] == FACTOR_NAMES
    for panel in figure.axes:
        assert list(panel.containers[0].lines[0].get_ydata()) == list(summary["mean"])
        assert min(panel.bbox.size) > 1.5 * figure.dpi


def test_plot_draws_main_effects_of_factorial():
    panels = tw.plot(summarize_design("two levels")).figure.axes

    effects = [np.diff(panel.lines[-1].get_ydata()).item() for panel in panels]

    assert effects == pytest.approx(SLOPES)


@pytest.mark.parametrize("point_count", [5, 40])
def test_plot_positions_space_filling_points_at_their_values(point_count):
    panel = tw.plot(summarize_design("space-filling").head(point_count)).figure.axes[1]

    assert list(panel.containers[0].lines[0].get_xdata()) == list(DESIGNS["space-filling"]["b"][:point_count])


def test_plot_keeps_panels_within_supplied_axes():
    figure, (ax, other_ax) = plt.subplots(1, 2, figsize=(14, 5))
    right_edge = ax.get_position().x1

    assert tw.plot(summarize_design("two levels"), ax=ax) is ax

    panels = [panel for panel in figure.axes if panel is not other_ax]
    assert len(panels) == 6
    assert max(panel.get_position().x1 for panel in panels) == pytest.approx(right_edge)


def test_plot_draws_one_panel_with_line_per_hue_when_x_is_given():
    ax = tw.plot(summarize_design("two levels"), x="b", hue="a")

    averages = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert ax.figure.axes == [ax]
    assert averages["0"] == pytest.approx([1.5, -1.5])
    assert averages["1"] == pytest.approx([6.5, 3.5])


def test_plot_names_factors_that_do_not_fit():
    _, ax = plt.subplots(figsize=(4.5, 2))

    tw.plot(summarize_design("two levels"), ax=ax)

    assert "No space for d, e, f" in ax.texts[0].get_text()


def test_plot_uses_colour_bar_when_hue_has_many_numbers():
    ax = tw.plot(build_summary(build_factorial(a=[1, 2], b=range(20)), range(40)))

    assert len(ax.containers) == 20
    assert ax.figure.axes[1].get_ylim() == (0, 19)


def test_heatmap_draws_points_when_design_is_space_filling():
    points = DESIGNS["space-filling"][["a", "b"]]

    collection = tw.heatmap(build_summary(points, range(40))).collections[0]

    assert collection.get_offsets().tolist() == points.to_numpy().tolist()
    assert collection.get_array().tolist() == list(range(40))
