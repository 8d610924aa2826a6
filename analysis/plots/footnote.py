"""Explanatory text below a plot. This module imports matplotlib, so import it late."""

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from ...sim import look
from .axes import POINTS_PER_INCH, has_layout_engine, wrap_text

FONT_SIZE = 8
OFFSET_POINTS = (0, -5)
LINE_HEIGHT_POINTS = 13
MAX_RESERVED_FRACTION = 0.4


class Footnote(Annotation):
    """Text for which a layout engine reserves height only, so that it can extend below several panels."""

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        extent = self.get_window_extent(renderer)
        return Bbox.from_bounds(extent.x0, extent.y0, 1, extent.height)


def add_footnote(ax: Axes, notes: list[str], width: float) -> None:
    """Write `notes` below the x label of `ax`, after any earlier ones, in lines of `width` points."""
    footnote = next((text for text in ax.texts if isinstance(text, Footnote)), None)
    if footnote is None:
        anchors = ax.yaxis.label, ax.xaxis.label
        footnote = Footnote("", (0, 0), OFFSET_POINTS, anchors, "offset points", va="top", size=FONT_SIZE)
        ax.add_artist(footnote).set_clip_on(False)
        if not has_layout_engine(ax):  # The default margin has space for one line of tick labels.
            pixels = max((label.get_window_extent().height for label in ax.get_xticklabels()), default=0)
            _reserve_height(ax, max(0, pixels * POINTS_PER_INCH / ax.figure.dpi - LINE_HEIGHT_POINTS))
    for note in notes:
        text = look.escape_mathtext(wrap_text(note, width, FONT_SIZE))
        if text not in footnote.get_text():
            footnote.set_text(f"{footnote.get_text()}\n{text}".lstrip())
            if not has_layout_engine(ax):
                _reserve_height(ax, LINE_HEIGHT_POINTS * len(text.splitlines()))


def _reserve_height(ax: Axes, points: float) -> None:
    """Raise the lower edge of `ax`, and of the panels in its row, as a layout engine would."""
    position = ax.get_position()
    fraction = points / POINTS_PER_INCH * ax.figure.dpi / ax.figure.bbox.height
    shift = min(fraction, MAX_RESERVED_FRACTION * position.height)
    for panel in ax.get_shared_y_axes().get_siblings(ax):
        left, bottom, width, height = panel.get_position().bounds
        if bottom == position.y0:
            panel.set_position((left, bottom + shift, width, height - shift))
            panel.set_in_layout(True)  # set_position excludes the axes from a later tight_layout.
