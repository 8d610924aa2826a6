"""A layered layout of a flow graph (Sugiyama's method), in inches, with y increasing downwards.

A node goes in a column to the right of its predecessors. An edge reserves a lane in each column that it
skips, so it crosses no node. Too many columns wrap into bands, like lines of text.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from math import ceil
from statistics import fmean

import numpy as np

from ....sim.arrays import FloatArray
from .flows import Edge, FlowGraph
from .routing import LOOP_HEIGHT, Box, Link, Route, Slot, WrapPaths, list_links, route_edges

RESOURCE_SIZE = (1.7, 1.16)
TERMINAL_SIZE = (0.95, 0.62)
COLUMN_GAP = 0.62
TALL_COLUMN_GAP = 0.95
"""The gap in a band that has a column of more than three nodes, whose edges fan out."""
ROW_GAP = 0.16
LANE_HEIGHT = 0.04
LANE_SPACING = 0.12
MARGIN = 0.1
MAX_COLUMN_COUNT = 7
MAX_ROW_COUNT = 5
ORDERING_PASS_COUNT = 4


@dataclass(frozen=True)
class Layout:
    boxes: list[Box]
    routes: dict[Edge, Route]
    bounds: Box


def compute_layout(graph: FlowGraph) -> Layout:
    """Position the nodes and route the edges."""
    column_indices = _assign_columns(graph)
    chains = {edge: _build_chain(graph, edge, column_indices) for edge in graph.counts if edge[0] != edge[1]}
    columns = _order_columns(column_indices, list(chains.values()))
    sizes = [
        RESOURCE_SIZE if node < graph.resource_count else TERMINAL_SIZE for node in range(graph.node_count)
    ]
    links = list(dict.fromkeys(link for edge, chain in chains.items() for link in list_links(edge, chain)))
    slots, wrap_paths = _position_slots(graph, columns, sizes, links)
    boxes = [
        Box((slots[node].left + slots[node].right - width) / 2, slots[node].y - height / 2, width, height)
        for node, (width, height) in enumerate(sizes)
    ]
    routes = route_edges(graph, chains, slots, boxes, wrap_paths)
    corners = [[(left, top), (left + width, top + height)] for left, top, width, height in boxes]
    points = np.concatenate([*corners, *(route.points for route in routes.values())])
    low, high = points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN
    return Layout(boxes, routes, Box(*low, *(high - low)))


def _assign_columns(graph: FlowGraph) -> list[int]:
    """Layer by longest path. An edge that closes a cycle, in a depth-first search, is ignored."""
    successors = defaultdict(list)
    for tail, head in graph.counts:
        successors[tail].append(head)
    predecessors: dict[int, list[int]] = {node: [] for node in range(graph.exit_node)}
    visited_nodes = {graph.exit_node}
    for root in [*range(graph.resource_count, graph.exit_node), *range(graph.resource_count)]:
        stack = {} if root in visited_nodes else {root: iter(successors[root])}
        while stack:
            node = next(reversed(stack))
            visited_nodes.add(node)
            successor = next(stack[node], None)
            if successor is None:
                del stack[node]
            elif successor not in stack and successor != graph.exit_node:
                predecessors[successor].append(node)
                if successor not in visited_nodes:
                    stack[successor] = iter(successors[successor])

    indices = [0] * graph.node_count
    row_counts: Counter[int] = Counter()
    for node in TopologicalSorter(predecessors).static_order():
        if not graph.is_source(node):
            index = max((indices[tail] + 1 for tail in predecessors[node]), default=int(bool(graph.sources)))
            while row_counts[index] == MAX_ROW_COUNT:
                index += 1
            row_counts[index] += 1
            indices[node] = index
    if graph.sources:
        indices[graph.exit_node] = max(indices) + 1
    return indices


def _build_chain(graph: FlowGraph, edge: Edge, column_indices: list[int]) -> list[Hashable]:
    """List an edge's left node, its lanes and its right node. A lane is a pair of an owner and a column."""
    left_node, right_node = sorted(edge, key=column_indices.__getitem__)
    owner: Hashable = edge
    if graph.is_source(left_node):  # The edges from one source share their lanes, as do those to the exit.
        owner = left_node
    elif right_node == graph.exit_node:
        owner = right_node
    skipped_indices = range(column_indices[left_node] + 1, column_indices[right_node])
    return [left_node, *((owner, index) for index in skipped_indices), right_node]


def _order_columns(column_indices: list[int], chains: list[list[Hashable]]) -> list[list[Hashable]]:
    """Order each column by the barycentre of its neighbours, to reduce crossings."""
    columns: list[list[Hashable]] = [[] for _ in range(max(column_indices) + 1)]
    indices: dict[Hashable, int] = dict(enumerate(column_indices))
    neighbours = defaultdict(list)
    for chain in chains:
        for left_item, right_item in pairwise(chain):
            indices.setdefault(right_item, indices[left_item] + 1)
            neighbours[left_item, 1].append(right_item)
            neighbours[right_item, -1].append(left_item)
    for item, index in indices.items():
        columns[index].append(item)
    ranks = {item: row - len(column) / 2 for column in columns for row, item in enumerate(column)}
    for direction in [-1, 1] * ORDERING_PASS_COUNT + [-1]:
        for column in columns[::-direction]:
            column.sort(
                key=lambda item: fmean(ranks[other] for other in neighbours[item, direction] or [item])
            )
            ranks.update({item: row - len(column) / 2 for row, item in enumerate(column)})
    return columns


def _position_slots(
    graph: FlowGraph, columns: list[list[Hashable]], sizes: list[tuple[float, float]], links: list[Link]
) -> tuple[dict[Hashable, Slot], WrapPaths]:
    def get_size(item: Hashable) -> tuple[float, float]:
        return sizes[item] if isinstance(item, int) else (0, LANE_HEIGHT)

    def stack_items(column: list[Hashable]) -> tuple[FloatArray, float, float]:
        """Return the centres of the items relative to the column's centre line, and its top and bottom."""
        heights = np.array([get_size(item)[1] for item in column])
        gaps = np.array([ROW_GAP + LOOP_HEIGHT * ((item, item) in graph.counts) for item in column])
        centres = np.cumsum(heights + gaps) - heights / 2
        is_node = [isinstance(item, int) for item in column]
        centres -= centres[is_node].mean()
        return centres, centres[0] - heights[0] / 2 - gaps[0], centres[-1] + heights[-1] / 2 + ROW_GAP

    band_length = ceil(len(columns) / ceil(len(columns) / MAX_COLUMN_COUNT))
    slots: dict[Hashable, Slot] = {}
    wrap_paths: WrapPaths = {}
    top = 0.0
    for first_index in range(0, len(columns), band_length):
        band = columns[first_index : first_index + band_length]
        stacks = [stack_items(column) for column in band]
        centre_y = top - min(column_top for _, column_top, _ in stacks)
        row_count = max(sum(isinstance(item, int) for item in column) for column in band)
        left = 0.0
        for column, (centres, _, _) in zip(band, stacks):
            right = left + max(get_size(item)[0] for item in column)
            slots |= {item: Slot(left, right, centre_y + y) for item, y in zip(column, centres)}
            left = right + (TALL_COLUMN_GAP if row_count > 3 else COLUMN_GAP)
        top = centre_y + max(column_bottom for _, _, column_bottom in stacks)
        for offset, link in enumerate(link for item in band[-1][::-1] for link in links if link.left == item):
            distance = COLUMN_GAP / 2 + offset * LANE_SPACING
            wrap_paths[link] = right + distance, top, -distance
            top += LANE_SPACING
    return slots, wrap_paths
