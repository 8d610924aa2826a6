from math import inf, nan

import matplotlib.pyplot as plt
import pytest
from support.summaries import build_factorial, build_summary

import tickwise as tw

CAVEAT_COLUMNS = {
    "low": [0, nan, 2, nan],
    "high": [3, nan, 5, nan],
    "n": [30, 30, 18, 0],
    "missing": [0, 0, 12, 30],
    "reason": ["", "too skewed", "", "no values"],
}
MEANS = [1, 2, 3, nan]


def get_marker_positions(ax):
    return {item.get_gid(): item.get_offsets().tolist() for item in ax.collections if item.get_gid()}


def test_plot_marks_rows_with_caveats():
    ax = tw.plot(build_summary({"x": [10, 20, 30, 40]}, MEANS, **CAVEAT_COLUMNS))

    assert get_marker_positions(ax) == {
        "no interval": [[20, 2]],
        "partial mean": [[30, 3]],
        "no mean": [[40, 0]],
    }
    assert ax.get_xlim()[1] > 40


def test_heatmap_marks_cells_with_caveats():
    ax = tw.heatmap(build_summary(build_factorial(a=[1, 2], b=[1, 2]), MEANS, **CAVEAT_COLUMNS))

    cells = {caveat: (round(x), round(y)) for caveat, [(x, y)] in get_marker_positions(ax).items()}
    assert cells == {"no interval": (0, 1), "partial mean": (1, 0), "no mean": (1, 1)}


@pytest.mark.parametrize("plot_table", [tw.plot, lambda table, ax: tw.plot_breakdown(table, "cost", ax=ax)])
@pytest.mark.parametrize("layout", ["constrained", None])
def test_footnote_explains_caveats_inside_figure(plot_table, layout):
    figure, ax = plt.subplots(layout=layout)

    plot_table(
        build_summary({"class": [f"customers of class {name}" for name in "abcd"]}, MEANS, **CAVEAT_COLUMNS),
        ax=ax,
    )
    figure.draw_without_rendering()

    [footnote] = ax.texts
    assert footnote.get_text().splitlines() == [
        "✕ No interval: too skewed",
        "◯ Mean of only the runs that have a value (18 of 30)",
        "▽ No finite mean: no values",
    ]
    assert min(footnote.get_window_extent().p0) >= 0


def test_plot_explains_infinite_mean():
    assert tw.plot(build_summary({"x": [1, 2]}, [1, inf])).texts[0].get_text() == "▽ No finite mean"


@pytest.mark.parametrize("columns", [{}, {"low": nan, "high": nan, "n": 1}])
def test_plot_marks_nothing_when_rows_are_ordinary_or_single_runs(columns):
    ax = tw.plot(build_summary({"x": [1, 2]}, [1, 2], **columns))

    assert not get_marker_positions(ax)
    assert not ax.texts


def test_plot_draws_asymmetric_intervals():
    ax = tw.plot(build_summary({"x": [1, 2]}, [10, 20], low=[9, 20 + 1e-12]))

    [bars] = ax.containers[0].lines[2]
    assert [segment[:, 1].tolist() for segment in bars.get_segments()] == [[9, 12], [20, 22]]


@pytest.mark.parametrize(
    ("attrs", "expected_ending"),
    [
        ({}, "95% interval"),
        ({"confidence": 0.999}, "99.9% interval"),
        ({"confidence": 0.9, "simultaneous": True}, "simultaneous 90% intervals"),
    ],
)
def test_plot_caption_states_run_counts_and_confidence(attrs, expected_ending):
    summary = build_summary({"x": [1, 2]}, [1, 2], n=[200, 1500])
    summary.attrs = attrs

    assert tw.plot(summary).get_title("left") == f"Mean of 200 to 1,500 runs, with {expected_ending}"
