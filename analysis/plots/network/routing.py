"""The paths of the edges between positioned nodes, and the positions of their labels."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....sim.arrays import FloatArray
from .flows import Edge, FlowGraph

LOOP_HEIGHT = 0.26
RETURN_PORT_OFFSET = 0.22
ARROWHEAD_LENGTH = 0.1
MAX_CURVE_HEIGHT = 1.5
"""An edge from a source or to the exit that climbs further joins a vertical line, with others of its kind."""
EXIT_LINE_OFFSET, SOURCE_LINE_OFFSET = 0.12, 0.26
LABEL_SIZE = (0.32, 0.14)
CURVE_STEPS = np.linspace(0, 1, 17)
LABEL_STEP_INDICES = [9, 7, 11, 5, 12, 4]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Slot(NamedTuple):
    """The position of a node or a lane: its column's horizontal extent, and its vertical centre."""

    left: float
    right: float
    y: float


class Link(NamedTuple):
    """The part of an edge between two adjacent columns. Each end is a node or a lane."""

    left: Hashable
    right: Hashable
    is_return: bool


class Route(NamedTuple):
    points: FloatArray
    """A polyline from the tail to the head."""
    label_position: FloatArray | None
    """None if the edge carries the whole outflow of its tail, or if no position is free."""
    is_return: bool


type WrapPaths = dict[Link, tuple[float, float, float]]
"""For a link between bands: the x of its right turn, the y of its way back, and the x of its left turn."""


def list_links(edge: Edge, chain: list[Hashable]) -> list[Link]:
    return [Link(left, right, chain[0] != edge[0]) for left, right in pairwise(chain)]


def route_edges(
    graph: FlowGraph,
    chains: dict[Edge, list[Hashable]],
    slots: dict[Hashable, Slot],
    boxes: list[Box],
    wrap_paths: WrapPaths,
) -> dict[Edge, Route]:
    """Route each edge along its chain. Larger flows choose the position of their label first."""
    routes = {}
    label_positions = np.empty((0, 2))
    for edge, count in graph.counts.items():
        if edge in chains:
            links = list_links(edge, chains[edge])
            is_return = links[0].is_return
            points, candidates = _route_links(graph, edge, links, slots, boxes, wrap_paths)
        else:
            is_return = True
            points, candidates = _route_loop(boxes[edge[0]])
        is_apart = abs(candidates[:, None] - label_positions) >= LABEL_SIZE
        is_free = np.all(np.any(is_apart, axis=2), axis=1)
        label_position = None
        if count < graph.outflows[edge[0]] and is_free.any():
            label_position = candidates[is_free.argmax()]
            label_positions = np.vstack([label_positions, label_position])
        routes[edge] = Route(points, label_position, is_return)
    return routes


def _route_links(
    graph: FlowGraph,
    edge: Edge,
    links: list[Link],
    slots: dict[Hashable, Slot],
    boxes: list[Box],
    wrap_paths: WrapPaths,
) -> tuple[FloatArray, FloatArray]:
    """Return the polyline of an edge, and the candidate positions of its label."""
    is_return, is_from_source = links[0].is_return, graph.is_source(edge[0])

    def get_port_y(item: Hashable) -> float:
        return slots[item].y + (RETURN_PORT_OFFSET if is_return and isinstance(item, int) else 0)

    segments, candidates = [], []
    for link in links:
        start_x, end_x = slots[link.left].right, slots[link.right].left
        start_y, end_y = get_port_y(link.left), get_port_y(link.right)
        if link in wrap_paths:
            right, y, left = wrap_paths[link]
            xs, ys = [start_x, right, right, left, left, end_x], [start_y, start_y, y, y, end_y, end_y]
            segments.append(np.column_stack([xs, ys]))
            candidates.append(np.linspace((right, y), (left, y), len(CURVE_STEPS))[LABEL_STEP_INDICES])
        elif abs(end_y - start_y) > MAX_CURVE_HEIGHT and (is_from_source or edge[1] == graph.exit_node):
            x = start_x + (SOURCE_LINE_OFFSET if is_from_source else EXIT_LINE_OFFSET)
            segments.append(np.array([(start_x, start_y), (x, start_y), (x, end_y), (end_x, end_y)]))
            source_label_position = (x + end_x - ARROWHEAD_LENGTH) / 2, end_y
            candidates.append(np.array([source_label_position if is_from_source else (x + 0.06, start_y)]))
        else:
            curve_xs = start_x + (end_x - start_x - ARROWHEAD_LENGTH) * CURVE_STEPS
            curve_ys = start_y + (end_y - start_y) * CURVE_STEPS**2 * (3 - 2 * CURVE_STEPS)
            segments.append(np.column_stack([curve_xs + ARROWHEAD_LENGTH * is_return, curve_ys]))
            candidates.append(segments[-1][LABEL_STEP_INDICES])
    left_box, right_box = (boxes[node] for node in (edge[::-1] if is_return else edge))
    first_point = left_box.left + left_box.width, get_port_y(links[0].left)
    points = np.vstack([first_point, *segments, (right_box.left, get_port_y(links[-1].right))])
    points = points[np.append(True, (abs(np.diff(points, axis=0)) > 1e-9).any(axis=1))]
    # The label goes on a link that no other edge shares.
    return points[::-1] if is_return else points, candidates[-1 if is_return or is_from_source else 0]


def _route_loop(box: Box) -> tuple[FloatArray, FloatArray]:
    angles = np.pi * CURVE_STEPS
    xs = box.left + box.width / 2 + 0.35 * np.cos(angles)
    ys = box.top - ARROWHEAD_LENGTH - (LOOP_HEIGHT - ARROWHEAD_LENGTH) * np.sin(angles)
    arc = np.column_stack([xs, ys])
    return np.vstack([(xs[0], box.top), arc, (xs[-1], box.top)]), arc[[len(arc) // 2]]
