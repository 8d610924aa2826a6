"""Legends of users' text that fit beside their axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING, Any

from ...sim import look
from .axes import CHARACTER_WIDTH, get_available_size
from .labels import MAX_LABEL_LENGTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FONT_SIZES = (10, 8, 7)
MAX_WIDTH_FRACTION = 0.5
MAX_HEIGHT_FRACTION = 0.85
# In units of the font size.
ROW_HEIGHT = 1.5
HANDLE_WIDTH = 4


def add_legend(ax: Axes, labels: Iterable[str], parameter_names: Sequence[str] = ()) -> None:
    """Add a legend of the labelled artists of `ax`, titled with `parameter_names`.

    Matplotlib omits a label that begins with "_". Such a label is shown if it is among `labels` or in the
    current legend. Entries that fit neither in a smaller font nor in more columns are counted in a last one.
    """
    from matplotlib.patches import Patch

    current_legend = ax.get_legend()
    current_labels = [text.get_text() for text in current_legend.texts] if current_legend else []
    literal_labels = {*labels, *current_labels} - {""}
    default_handles, _ = ax.get_legend_handles_labels()
    artists: list[Any] = [*ax.lines, *ax.patches, *ax.collections, *ax.containers]
    handles = [
        artist for artist in artists if artist.get_label() in literal_labels or artist in default_handles
    ]
    if not handles:
        return
    title = fill(", ".join(parameter_names), MAX_LABEL_LENGTH)
    label_length = max(len(handle.get_label()) for handle in handles)
    font_size, row_count, column_count = _compute_layout(ax, len(handles), label_length, title)
    capacity = row_count * column_count
    if len(handles) > capacity:
        handles[capacity - 1 :] = [Patch(visible=False, label=f"{len(handles) - capacity + 1:,} more")]
    look.legend(
        ax,
        handles=handles,
        labels=[handle.get_label() for handle in handles],
        title=look.escape_mathtext(title),
        ncols=ceil(len(handles) / row_count),
        columnspacing=1,
        fontsize=font_size,
        title_fontsize=font_size,
    )


def _compute_layout(ax: Axes, entry_count: int, label_length: int, title: str) -> tuple[int, int, int]:
    """Return the largest font size at which the entries fit, and the numbers of rows and columns that fit."""
    width, height = get_available_size(ax)
    for font_size in FONT_SIZES:
        column_width = font_size * (HANDLE_WIDTH + CHARACTER_WIDTH * label_length)
        column_count = int(MAX_WIDTH_FRACTION * width / column_width)
        row_count = int(MAX_HEIGHT_FRACTION * height / (font_size * ROW_HEIGHT)) - len(title.splitlines())
        if column_count >= 1 and entry_count <= row_count:
            break
    return font_size, max(2, row_count), max(1, column_count)
