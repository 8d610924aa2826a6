"""The graph of the moves that entities made between sources, resources and the exit."""

from dataclasses import dataclass

import numpy as np

from ....sim.arrays import IntArray
from ....sim.history import ArrivalHistory, RunHistory
from ....sim.itineraries import Visits, collect_visits, infer_other_arrivals

type Edge = tuple[int, int]

MAX_MINOR_EDGE_COUNT = 12
"""A graph with more minor edges omits them. An edge is major if it is a node's largest inflow or outflow."""
MAJOR_SHARE = 0.3
"""An edge with this share of a node's outflow is major too."""
MAX_MEAN_VISIT_COUNT = 2


@dataclass(frozen=True)
class FlowGraph:
    """The nodes are numbered: first the resources, then the sources, then the exit if there is a source."""

    resource_count: int
    sources: list[tuple[str, ArrivalHistory]]
    counts: dict[Edge, int]
    """The number of moves along each edge to draw, in descending order."""
    outflows: list[int]
    omitted_edge_count: int

    @property
    def exit_node(self) -> int:
        return self.resource_count + len(self.sources)

    @property
    def node_count(self) -> int:
        return self.exit_node + bool(self.sources)

    def is_source(self, node: int) -> bool:
        return self.resource_count <= node < self.exit_node


def build_flow_graph(history: RunHistory) -> FlowGraph:
    """Count the moves of the whole run."""
    visits = collect_visits(history, merge_resumptions=True)
    sources = list(history.arrivals.items())
    others = infer_other_arrivals(history, visits)
    if len(others.entity) and not _is_closed_population(others, visits):
        sources.append(("other" if sources else "start", others))
    resource_count = len(history.resources)
    exit_node = resource_count + len(sources)

    # A stable sort by entity puts each entity's source before its visits, and its exit after them.
    stops = [(rows.entity, resource_count + index) for index, (_, rows) in enumerate(sources)]
    exits = [(rows.entity[~np.isnan(rows.exit_time)], exit_node) for _, rows in sources]
    parts: list[tuple[IntArray, IntArray | int]] = [*stops, (visits.entity, visits.resource_index), *exits]
    entities = np.concatenate([entity for entity, _ in parts])
    nodes = np.concatenate([np.broadcast_to(node, entity.shape) for entity, node in parts])
    nodes = nodes[np.argsort(entities, kind="stable")]
    is_move = np.diff(np.sort(entities)) == 0
    matrix = np.zeros((exit_node + 1, exit_node + 1), np.int64)
    np.add.at(matrix, (nodes[:-1][is_move], nodes[1:][is_move]), 1)

    counts = {(tail, head): int(matrix[tail, head]) for tail, head in np.argwhere(matrix).tolist()}
    edges = sorted(counts, key=lambda edge: -counts[edge])
    outflows = matrix.sum(axis=1).tolist()
    np.fill_diagonal(matrix, 0)
    minor_edges = {
        (tail, head)
        for tail, head in edges
        if head != matrix[tail].argmax()
        and tail != matrix[:, head].argmax()
        and counts[tail, head] < MAJOR_SHARE * outflows[tail]
    }
    omitted_edges = minor_edges if len(minor_edges) > MAX_MINOR_EDGE_COUNT else set()
    drawn_counts = {edge: counts[edge] for edge in edges if edge not in omitted_edges}
    return FlowGraph(resource_count, sources, drawn_counts, outflows, len(omitted_edges))


def _is_closed_population(population: ArrivalHistory, visits: Visits) -> bool:
    """Return whether the entities keep returning, as machines do to a repairer, and so need no source."""
    is_member = np.isin(visits.entity, population.entity)
    pair_ids = visits.entity[is_member] * (visits.resource_index.max() + 1) + visits.resource_index[is_member]
    return len(pair_ids) > MAX_MEAN_VISIT_COUNT * len(np.unique(pair_ids))
