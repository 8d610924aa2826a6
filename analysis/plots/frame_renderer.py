"""Rendering of animation frames to images.

Ticks and legends take most of a frame's rendering time but rarely change. They are therefore rendered to a
transparent overlay, which is cached and composited over each frame.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from PIL.Image import Image, alpha_composite, fromarray

from ...sim import look

DOTS_PER_INCH = 90


def render_frames(
    draw: Callable[[Axes, float], None], times: Sequence[float], size: tuple[float, float] = look.FIGURE_SIZE
) -> Iterator[Image]:
    """Yield the image that `draw(ax, time)` produces for each of `times`."""
    figure = Figure(size, DOTS_PER_INCH, layout="constrained")
    canvas: Any = FigureCanvasAgg(figure)  # Its methods have no type annotations.
    ax = figure.add_subplot()
    # Freeze the layout of the last frame, which has the most content, so that the axes do not move.
    draw(ax, times[-1])
    figure.draw_without_rendering()
    figure.set_layout_engine("none")

    cached_key = None
    for time in times:
        _clear_data_artists(ax)
        draw(ax, time)
        overlay_artists = _get_overlay_artists(ax)
        _set_visibility(overlay_artists, False)
        canvas.draw()
        data_image = fromarray(np.array(canvas.buffer_rgba()))
        _set_visibility(overlay_artists, True)

        overlay_key = [_get_overlay_cache_key(artist) for artist in overlay_artists]
        if overlay_key != cached_key:
            canvas.renderer.clear()
            for artist in overlay_artists:
                artist.draw(canvas.renderer)
            overlay_image = fromarray(np.array(canvas.buffer_rgba()))
            cached_key = overlay_key
        yield alpha_composite(data_image, overlay_image).convert("RGB")


def _get_overlay_artists(ax: Axes) -> list[Axis | Legend]:
    """Return the visible x and y axes of `ax` and of its insets, and its legend."""
    artists: list[Axis | Legend] = []
    for panel in (ax, *ax.child_axes):
        if isinstance(panel, Axes) and panel.axison:
            artists += [panel.xaxis, panel.yaxis]
    legend = ax.get_legend()
    if legend is not None:
        artists.append(legend)
    return [artist for artist in artists if artist.get_visible()]


def _get_overlay_cache_key(artist: Axis | Legend) -> list[object]:
    if isinstance(artist, Legend):
        return [text.get_text() for text in (artist.get_title(), *artist.get_texts())]
    ticks = list(artist.get_majorticklocs())
    tick_labels = artist.get_major_formatter().format_ticks(ticks)
    return [artist.axes.bbox.bounds, *artist.get_view_interval(), artist.get_label_text(), ticks, tick_labels]


def _set_visibility(artists: Sequence[Artist], is_visible: bool) -> None:
    for artist in artists:
        artist.set_visible(is_visible)


def _clear_data_artists(ax: Axes) -> None:
    """Remove the previous frame. `ax.clear()` would also rebuild the ticks, doubling the time per frame."""
    for extra_axes in ax.figure.axes[1:]:  # Colour bars and twin axes.
        extra_axes.remove()
    artists = [*ax.lines, *ax.patches, *ax.collections, *ax.images, *ax.texts, *ax.artists, *ax.tables]
    for artist in (*artists, *ax.child_axes, ax.get_legend()):
        if artist is not None:
            artist.remove()
    ax.containers.clear()
    ax.relim()
    ax.set(prop_cycle=None, xlim=(0, 1), ylim=(0, 1), autoscale_on=True)
