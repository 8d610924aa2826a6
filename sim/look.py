"""Colours and axes helpers shared by all plots.

The colours are Okabe and Ito's palette, which is distinguishable with colour vision deficiency.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

__all__ = ["BLUE", "RED", "chart", "heading", "legend"]

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY_BLUE = "#56B4E9"
YELLOW = "#F0E442"
TEXT_COLOUR = "#222222"
GREY = "#8A8A8A"
LIGHT_GREY = "#E6E6E6"

SERIES_COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY_BLUE, TEXT_COLOUR)
MARKERS = "osD^vPX*"
LINE_STYLES = ("-", "--", "-.", ":")
COLOUR_MAP = "cividis"
FIGURE_SIZE = (7.0, 4.2)
MAX_ANNOTATED_SIDE = 16
RGB_LUMA_WEIGHTS = (0.3, 0.59, 0.11)


def get_or_create_axes(ax: Axes | None = None, size: tuple[float, float] = FIGURE_SIZE) -> Axes:
    """Return `ax` or, if it is None, the axes of a new figure of `size` inches."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt  # Deferred: the import takes half a second.

    _, new_axes = plt.subplots(figsize=size, layout="constrained")
    return new_axes


def chart(ax: Axes, x: str, y: str, title: str = "") -> Axes:
    """Label the axes and apply Tickwise's chart style: a horizontal grid, and no top or right spine.

    Parameters
    ----------
    ax
        The axes to style.
    x, y
        Axis labels. They are shown literally, not as mathtext.
    title
        Title above the axes.

    Returns
    -------
    matplotlib.axes.Axes
        `ax`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from tickwise.sim import look
    >>> ax = look.chart(Figure().add_subplot(), "windows", "wait (min)")
    >>> ax.get_ylabel()
    'wait (min)'
    """
    ax.set(xlabel=escape_mathtext(x), ylabel=escape_mathtext(y), axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=LIGHT_GREY)
    return heading(ax, title)


def heading(ax: Axes, title: str) -> Axes:
    """Set a left-aligned title.

    Parameters
    ----------
    ax
        The axes to title.
    title
        The text. It is shown literally, not as mathtext.

    Returns
    -------
    matplotlib.axes.Axes
        `ax`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from tickwise.sim import look
    >>> look.heading(Figure().add_subplot(), "Queue length").get_title("left")
    'Queue length'
    """
    ax.set_title(escape_mathtext(title), loc="left", fontsize=11)
    return ax


def legend(ax: Axes, **options: Any) -> None:
    """Add a legend to the right of the axes, where it covers no data.

    Parameters
    ----------
    ax
        The axes with the labelled artists.
    **options
        Further arguments of `matplotlib.axes.Axes.legend`, such as `title` or `labels`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from tickwise.sim import look
    >>> ax = Figure().add_subplot()
    >>> lines = ax.plot([3, 2, 1], color=look.BLUE, label="shared")
    >>> look.legend(ax, title="line")
    >>> ax.get_legend().texts[0].get_text()
    'shared'
    """
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), alignment="left", **options)


def annotate_cells(image: AxesImage) -> None:
    """Write each cell's value in a contrasting colour, unless the image has too many cells for that."""
    values: np.ma.MaskedArray = np.ma.masked_invalid(np.ma.asarray(image.get_array()))
    side_length = max(values.shape)
    if side_length > MAX_ANNOTATED_SIDE:
        return
    font_size = 9 if side_length < 10 else 7
    brightness = image.to_rgba(values)[..., :3] @ RGB_LUMA_WEIGHTS
    for row, column in np.argwhere(~np.ma.getmaskarray(values)):
        value = values[row, column]
        text = f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
        colour = TEXT_COLOUR if brightness[row, column] > 0.5 else "white"
        image.axes.text(column, row, text, color=colour, ha="center", va="center", size=font_size)


def escape_mathtext(text: object) -> str:
    """Escape `text` so that matplotlib does not parse it as a formula."""
    return str(text).replace("$", r"\$")
