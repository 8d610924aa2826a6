"""The drawing of a run's resources and flows. Data coordinates are inches at the natural figure size."""

from math import ceil, inf, isnan
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyBboxPatch, Patch, Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ....models.readers.time_columns import format_time_of_day
from ....sim import look
from ....sim.history import RunHistory
from ....sim.monitor_metrics import compute_resource_metrics
from ..labels import shorten_texts
from .flows import build_flow_graph
from .layout import compute_layout
from .routing import ARROWHEAD_LENGTH, Box
from .states import BUSY, FAILED, OFF_SHIFT, STATE_NAMES, IntervalCounter, ResourceState, ResourceStates

STATE_STYLES: list[dict[str, Any]] = [
    {"fc": look.BLUE, "ec": look.BLUE},
    {"fc": "white", "ec": look.BLUE},
    {"fc": look.RED, "ec": look.RED},
    {"fc": "#CCCCCC", "ec": "#CCCCCC"},
]
BOX_COLOUR = "#EAEFF5"  # A lighter colour would merge with white in the palette of a GIF.
NOTE_COLOUR = "#555555"
POINTS_PER_INCH = 72
NAME_FONT_SIZE = 9
SHORTENED_NAME_LENGTHS = (32, 24, 16)
DETAIL_FONT_SIZE = 7.5
MIN_FIGURE_WIDTH = 6
FIGURE_PADDING = (0.2, 0.85)
"""The space around the axes, for the title and the legend."""

# Offsets from the top left corner of a resource's box.
PADDING = 0.08
NAME_Y, SYMBOL_Y, COUNT_Y, SUMMARY_Y = 0.19, 0.56, 0.87, 1.04
SERVER_AREA_X, SERVER_AREA_WIDTH, SYMBOL_AREA_HEIGHT = 0.93, 0.69, 0.39
SYMBOL_ROW_COUNT = 3
QUEUE_COLUMN_COUNT = 6
ARROWHEAD = ARROWHEAD_LENGTH * np.array([(0, 0), (-1, 0.5), (-1, -0.5)])


class ScaledText(Text):
    """Literal text whose size follows the scale of the axes, so that it fits its box in any figure."""

    def __init__(self, x: float, y: float, text: str, natural_size: float, **style: Any) -> None:
        super().__init__(
            x, y, text, parse_math=False, usetex=False, **{"ha": "center", "va": "center"} | style
        )
        self._natural_size = natural_size
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        pixels_per_unit = self.get_transform().get_matrix()[0, 0]
        self.set_fontsize(self._natural_size * pixels_per_unit / renderer.points_to_pixels(POINTS_PER_INCH))
        super().draw(renderer)


class NetworkDrawing:
    """Analyses a run once, and then draws its state at any time."""

    def __init__(self, history: RunHistory, title: str, time_unit: str) -> None:
        self._history = history
        self._title = title
        self._time_unit = time_unit
        self._graph = build_flow_graph(history)
        self._layout = compute_layout(self._graph)
        self._resources = [ResourceStates(resource) for resource in history.resources.values()]
        self._sources = [
            IntervalCounter(rows.arrival_time, rows.exit_time) for _, rows in self._graph.sources
        ]
        self._summaries = [self._format_summary(name) for name in history.resources]
        names = [*history.resources, *(name for name, _ in self._graph.sources), "exit"]
        self._names = _fit_names(names, [box.width - PADDING for box in self._layout.boxes])
        bounds = self._layout.bounds
        self.figure_size = (
            max(bounds.width + FIGURE_PADDING[0], MIN_FIGURE_WIDTH),
            bounds.height * max(1, min(1.3, MIN_FIGURE_WIDTH / bounds.width)) + FIGURE_PADDING[1],
        )

    def draw_frame(self, ax: Axes, time: float) -> None:
        """Draw the state at `time`."""
        boxes = self._layout.boxes
        patches: list[Patch] = [_create_box_patch(box) for box in boxes]
        for box, name, resource, summary in zip(boxes, self._names, self._resources, self._summaries):
            state = resource.get_state(time)
            patches += _create_queue_patches(box, state.queue_length) + _create_server_patches(box, state)
            _label_resource(ax, box, name, state, summary)

        counts = [f"{source.count_started(time):,} arrived" for source in self._sources]
        counts.append(f"{sum(source.count_ended(time) for source in self._sources):,} departed")
        first_index = len(self._resources)
        for box, name, count in zip(boxes[first_index:], self._names[first_index:], counts):
            centre_x = box.left + box.width / 2
            _add_text(ax, centre_x, box.top + 0.21, name, NAME_FONT_SIZE, weight="bold", linespacing=1)
            _add_text(ax, centre_x, box.top + 0.47, count, DETAIL_FONT_SIZE * min(1, 14 / len(count)))

        ax.add_collection(PatchCollection(patches, match_original=True, zorder=2), autolim=False)
        self._draw_flows(ax)
        self._draw_legend(ax)
        left, top, width, height = self._layout.bounds
        ax.set(xlim=(left, left + width), ylim=(top + height, top), aspect="equal")
        ax.set_axis_off()
        look.heading(ax, self._format_heading(time))

    def _draw_flows(self, ax: Axes) -> None:
        graph = self._graph
        max_count = max(graph.outflows)
        lines, arrowheads, widths, colours = [], [], [], []
        for edge, (points, label_position, is_return) in self._layout.routes.items():
            count, outflow = graph.counts[edge], graph.outflows[edge[0]]
            cosine, sine = np.sign((points[-1] - points[-2]).round(9))
            arrowheads.append(points[-1] + ARROWHEAD @ [(cosine, sine), (-sine, cosine)])
            lines.append(np.vstack([points[:-1], arrowheads[-1][1:].mean(axis=0)]))
            widths.append(0.7 + 2 * count / max_count)
            colours.append(look.PURPLE if is_return else look.GREY)
            if label_position is not None:
                background = {"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0}
                share = _format_share(count / outflow)
                _add_text(ax, label_position[0], label_position[1], share, bbox=background)
        ax.add_collection(LineCollection(lines, linewidths=widths, colors=colours, zorder=1), autolim=False)
        ax.add_collection(PolyCollection(arrowheads, facecolors=colours, zorder=1), autolim=False)

    def _draw_legend(self, ax: Axes) -> None:
        resources = self._history.resources.values()
        if not resources:
            return
        is_absent = {
            FAILED: not any(len(resource.downtimes) for resource in resources),
            OFF_SHIFT: not any(len(set(resource.capacities)) > 1 for resource in resources),
        }
        handles: list[Any] = [Line2D([], [], marker="o", color=look.ORANGE, linestyle="", label="waiting")]
        for index, (name, style) in enumerate(zip(STATE_NAMES, STATE_STYLES)):
            if not is_absent.get(index):
                handles.append(Patch(label=name, **style))
        if any(route.is_return for route in self._layout.routes.values()):
            handles.append(Line2D([], [], color=look.PURPLE, label="return flow"))
        options: dict[str, Any] = {
            "fontsize": 8,
            "handlelength": 0.9,
            "columnspacing": 1.2,
            "borderaxespad": 0,
        }
        ax.legend(
            handles=handles,
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            ncols=len(handles),
            **options,
        )

    def _format_heading(self, time: float) -> str:
        origin = self._history.labels.time_of_day_origin
        decimal_count = max(0, 3 - len(str(int(self._history.end_time))))
        time_text = f"{time:,.{decimal_count}f}" if self._history.end_time >= 1 else f"{time:.3g}"
        if origin is not None:
            time_text = format_time_of_day(round(origin + time))
        else:
            time_text = f"{time_text} {self._time_unit}" if self._time_unit else f"time {time_text}"
        heading = f"{self._title} at {time_text}"
        if time < self._history.observation_start:
            heading += " (warm-up)"
        if self._graph.omitted_edge_count:
            heading += f"; minor flows not drawn: {self._graph.omitted_edge_count}"
        return heading

    def _format_summary(self, name: str) -> str:
        history = self._history
        metrics = compute_resource_metrics(
            history.resources[name], history.observation_start, history.end_time
        )
        wait = float(metrics["wait"])
        if isnan(wait):
            return "no request observed"
        wait_text = f"{wait:.3g}" if wait < 999 else f"{wait:,.0f}"
        return f"run's mean wait {wait_text} {self._time_unit}".rstrip()


def _add_text(ax: Axes, x: float, y: float, text: str, size: float = DETAIL_FONT_SIZE, **style: Any) -> None:
    ax.add_artist(ScaledText(x, y, text, size, **{"color": look.TEXT_COLOUR, "clip_on": False} | style))


def _label_resource(ax: Axes, box: Box, name: str, state: ResourceState, summary: str) -> None:
    centre_x, y = box.left + box.width / 2, box.top + COUNT_Y
    busy_count = state.state_counts[BUSY]
    capacity_text = "∞" if state.capacity == inf else f"{state.capacity:,.0f}"
    busy_text = f"{busy_count:,}/{capacity_text} busy"
    queue_text = f"{state.queue_length:,} waiting"
    size = DETAIL_FONT_SIZE * min(1, 25 / len(busy_text + queue_text))
    _add_text(ax, centre_x, box.top + NAME_Y, name, NAME_FONT_SIZE, weight="bold", linespacing=1)
    _add_text(ax, box.left + PADDING, y, queue_text, size, ha="left")
    _add_text(ax, box.left + box.width - PADDING, y, busy_text, size, ha="right")
    _add_text(ax, centre_x, box.top + SUMMARY_Y, summary, 7, color=NOTE_COLOUR)
    if state.queue_length > SYMBOL_ROW_COUNT * QUEUE_COLUMN_COUNT:
        _add_text(ax, box.left + PADDING + 0.05, box.top + SYMBOL_Y, "+", 11, color=look.RED, weight="bold")


def _create_box_patch(box: Box) -> Patch:
    style = "round,pad=0,rounding_size=0.07"
    return FancyBboxPatch(box[:2], box.width, box.height, style, fc=BOX_COLOUR, ec=look.GREY, lw=0.8)


def _create_queue_patches(box: Box, queue_length: int) -> list[Patch]:
    """Create a dot for each request, from the servers leftwards. A long queue leaves a column for a plus."""
    pitch = SYMBOL_AREA_HEIGHT / SYMBOL_ROW_COUNT
    max_count = SYMBOL_ROW_COUNT * QUEUE_COLUMN_COUNT
    patches: list[Patch] = []
    for index in range(queue_length if queue_length <= max_count else max_count - SYMBOL_ROW_COUNT):
        column, row = divmod(index, SYMBOL_ROW_COUNT)
        centre = box.left + SERVER_AREA_X - (column + 1) * pitch, box.top + SYMBOL_Y + (0, -1, 1)[row] * pitch
        patches.append(Circle(centre, 0.4 * pitch, fc=look.ORANGE, lw=0))
    return patches


def _create_server_patches(box: Box, state: ResourceState) -> list[Patch]:
    """Create a square for each server or, if they are many, a bar that is divided by state."""
    left, centre_y = box.left + SERVER_AREA_X, box.top + SYMBOL_Y
    patches: list[Patch] = []
    if state.server_states is None:
        counts = state.state_counts if any(state.state_counts) else [0, 1, 0, 0]
        for count, style in zip(counts, STATE_STYLES):
            if count > 0:
                width = SERVER_AREA_WIDTH * count / sum(counts)
                patches.append(Rectangle((left, centre_y - 0.12), width, 0.24, lw=0.8, **style))
                left += width
        return patches
    server_count = len(state.server_states)
    row_count = 1 if server_count <= 3 else ceil(server_count / 4) if server_count > 8 else 2
    column_count = ceil(server_count / row_count)
    pitch = min(SYMBOL_AREA_HEIGHT / row_count, SERVER_AREA_WIDTH / max(3, column_count))
    for server, server_state in enumerate(state.server_states):
        row, column = divmod(server, column_count)
        corner = left + (column + 0.1) * pitch, centre_y + (row - row_count / 2 + 0.1) * pitch
        patches.append(Rectangle(corner, 0.8 * pitch, 0.8 * pitch, lw=0.8, **STATE_STYLES[server_state]))
    return patches


def _format_share(share: float) -> str:
    return "<1%" if share < 0.005 else ">99%" if share >= 0.995 else f"{share:.0%}"


def _fit_names(names: list[str], widths: list[float]) -> list[str]:
    """Fit each name to its width. If different names become equal, keep the parts that differ instead."""
    distinct_names = list(dict.fromkeys(names))
    labels = [_fit_name(name, width) for name, width in zip(names, widths)]
    for max_length in SHORTENED_NAME_LENGTHS:
        if len(set(labels)) >= len(distinct_names):
            break
        short_names = dict(zip(distinct_names, shorten_texts(distinct_names, max_length)))
        labels = [_fit_name(short_names[name], width) for name, width in zip(names, widths)]
    return labels


def _fit_name(name: str, width: float) -> str:
    """Wrap `name` to two lines of `width` inches. A longer one loses its middle, since ends often differ."""
    font = FontProperties(size=NAME_FONT_SIZE, weight="bold")
    name = " ".join(name.split())
    for line_length in range(40, 2, -1):
        lines = wrap(name, line_length)
        if len(lines) > 2:
            lines = [lines[0], "…" + name[1 - line_length :]]
        widths = [text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines]
        if max(widths, default=0) <= width * POINTS_PER_INCH:
            break
    return "\n".join(lines)
