from tickwise.analysis.plots.frame_renderer import render_frames


def draw_labelled_line(ax, time):
    """Draw a line whose data, y ticks and legend all depend on `time`."""
    ax.plot([0, time], label=f"up to {time}")
    ax.legend()


def test_render_frames_is_independent_of_previous_frame():
    images = render_frames(draw_labelled_line, [1, 50, 1, 1])

    first, second, third, fourth = (image.tobytes() for image in images)

    assert first == third == fourth != second
