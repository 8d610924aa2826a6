"""Dijkstra's algorithm over motions: the minimum cost of reaching each state.

Without diagonals, a state is the lattice index of a cell centre. With diagonals it includes a pose:

    state = lattice_index << 2 | pose        bearing = 2 * pose at a centre, 2 * pose + 1 at an edge

No heap is needed. Every motion costs at least `min_motion_cost`, so all frontier states within that margin of
the cheapest have their final cost, and are expanded as one batch in any order.

    queue:  | expanded | current batch | frontier |
                      head            tail   reached_count

A state is reached only at a cost below its entry in `upper_bounds`, which may be infinite. On entry, `costs`
equals `upper_bounds` and `parents` is NO_STATE, except for the states that the previous search left in
`queue[:reached_count]`. `lattice` is flat; see lattice.py for its indices and for `blocking_threshold`.
"""

import numpy as np
from numpy.typing import NDArray

from ...sim.arrays import FloatArray, IntArray
from ..grid.jit import jit_cached, jit_no_refcount
from .lattice import Lattice

type Costs = FloatArray
type States = NDArray[np.int32]

NO_STATE = -1
POSE_BITS = 2
POSE_COUNT = 1 << POSE_BITS
COST_TOLERANCE = 1e-10

# A row `turns[bearing, turn_index]` has the index offsets of the half-steps, zero-padded, then the end pose.
MAX_TURN_HALF_STEPS = 4
END_POSE_COLUMN = MAX_TURN_HALF_STEPS


@jit_no_refcount
def run_dijkstra_orthogonal(
    lattice: Lattice, blocking_threshold: int, offsets: IntArray, straight_costs: Costs,
    upper_bounds: Costs, costs: Costs, parents: States, queue: States,
    reached_count: int, sources: IntArray, stop_index: int,
) -> int:  # fmt: skip
    """Search from `sources` until the cost of `stop_index` is final. Return the number of states reached."""
    min_motion_cost = straight_costs[1]
    min_marginal_cost = _get_min_marginal_cost(straight_costs)
    reached_count = _initialize_search(sources, reached_count, upper_bounds, costs, parents, queue)
    head = 0
    while head < reached_count:
        tail = _settle_next_batch(head, reached_count, min_motion_cost, costs, queue)
        for queue_index in range(head, tail):
            centre = queue[queue_index]
            if centre == stop_index:
                return reached_count
            for bearing in range(0, 8, 2):
                offset = offsets[bearing]
                if lattice[centre + offset] < blocking_threshold:
                    reached_count = _relax_straight_moves(
                        lattice, blocking_threshold, centre, 0, offset, 2 * offset,
                        straight_costs, min_marginal_cost, reached_count, costs, parents, queue,
                    )  # fmt: skip
        head = tail
    return reached_count


@jit_cached
def run_dijkstra_diagonal(
    lattice: Lattice, blocking_threshold: int, offsets: IntArray,
    segment_costs: Costs, turns: IntArray, turn_costs: Costs,
    upper_bounds: Costs, costs: Costs, parents: States, queue: States,
    reached_count: int, sources: IntArray, stop_index: int,
) -> int:  # fmt: skip
    """Search like `run_dijkstra_orthogonal`, over states with poses and with diagonals and turns."""
    straight_costs, diagonal_costs = segment_costs[0], segment_costs[1]
    min_motion_cost = min(straight_costs[1], diagonal_costs[1], turn_costs.min())
    straight_marginal_cost = _get_min_marginal_cost(straight_costs)
    diagonal_marginal_cost = _get_min_marginal_cost(diagonal_costs)
    reached_count = _initialize_search(sources, reached_count, upper_bounds, costs, parents, queue)
    head = 0
    while head < reached_count:
        tail = _settle_next_batch(head, reached_count, min_motion_cost, costs, queue)
        for queue_index in range(head, tail):
            state = queue[queue_index]
            index, bearing = state >> POSE_BITS, _decode_bearing(state)
            if index == stop_index:
                return reached_count
            offset = offsets[bearing]
            if lattice[index + offset] >= blocking_threshold:  # Every motion begins with this half-step.
                continue
            if bearing % 2:
                reached_count = _relax_straight_moves(
                    lattice, blocking_threshold, state, POSE_BITS, offset, offset,
                    diagonal_costs, diagonal_marginal_cost, reached_count, costs, parents, queue,
                )  # fmt: skip
            else:
                reached_count = _relax_straight_moves(
                    lattice, blocking_threshold, state, POSE_BITS, offset, 2 * offset,
                    straight_costs, straight_marginal_cost, reached_count, costs, parents, queue,
                )  # fmt: skip
            for turn_index in range(turns.shape[1]):
                end_state = _get_turn_end_state(
                    lattice, blocking_threshold, index, turns, bearing, turn_index
                )
                cost = costs[state] + turn_costs[bearing, turn_index]
                if end_state != NO_STATE and cost < costs[end_state]:
                    reached_count = _update_state_cost(
                        end_state, state, cost, reached_count, costs, parents, queue
                    )
        head = tail
    return reached_count


@jit_cached
def reconstruct_path(
    lattice: Lattice, blocking_threshold: int, row_count: int, turns: IntArray, pose_bits: int,
    costs: Costs, parents: States, start_states: IntArray, motion_boundaries: IntArray,
) -> IntArray:  # fmt: skip
    """Return the lattice indices from the cheapest of `start_states` to its source, or an empty array.

    Write to `motion_boundaries` the positions in that path at which a motion begins or ends.
    """
    state = NO_STATE
    for start_state in start_states:
        if parents[start_state] != NO_STATE and (state == NO_STATE or costs[start_state] < costs[state]):
            state = start_state
    if state == NO_STATE:
        return np.empty(0, np.int64)
    path = [state >> pose_bits]
    motion_count = 0
    motion_boundaries[0] = 0
    while parents[state] != state:
        parent = int(parents[state])
        index, parent_index = state >> pose_bits, parent >> pose_bits
        bearing = _decode_bearing(parent)
        for turn_index in range(turns.shape[1]):
            if (
                _get_turn_end_state(lattice, blocking_threshold, parent_index, turns, bearing, turn_index)
                == state
            ):
                for column in range(MAX_TURN_HALF_STEPS - 1, -1, -1):
                    if turns[bearing, turn_index, column]:
                        index -= turns[bearing, turn_index, column]
                        path.append(index)
        # If no turn matched, the motion is a straight or a diagonal.
        dx = np.sign(parent_index // row_count - index // row_count)
        dy = np.sign(parent_index % row_count - index % row_count)
        while index != parent_index:
            index += dx * row_count + dy
            path.append(index)
        motion_count += 1
        motion_boundaries[motion_count] = len(path) - 1
        state = parent
    return np.array(path)


@jit_no_refcount
def _initialize_search(
    sources: IntArray, reached_count: int, upper_bounds: Costs, costs: Costs, parents: States, queue: States
) -> int:
    """Reset the states of the previous search, enqueue `sources` and return their count."""
    for queue_index in range(reached_count):
        state = queue[queue_index]
        costs[state] = upper_bounds[state]
        parents[state] = NO_STATE
    for queue_index in range(len(sources)):
        source = sources[queue_index]
        queue[queue_index] = source
        costs[source] = 0
        parents[source] = source
    return len(sources)


@jit_no_refcount
def _settle_next_batch(
    head: int, reached_count: int, min_motion_cost: float, costs: Costs, queue: States
) -> int:
    """Partition the frontier so that the states with a final cost come first, and return where they end."""
    min_cost = np.inf
    for queue_index in range(head, reached_count):
        min_cost = min(min_cost, costs[queue[queue_index]])
    tail = head
    for queue_index in range(head, reached_count):
        state = queue[queue_index]
        # An unconditional swap is faster than a branch.
        queue[queue_index], queue[tail] = queue[tail], state
        tail += costs[state] <= min_cost + min_motion_cost
    return tail


@jit_no_refcount
def _relax_straight_moves(
    lattice: Lattice, blocking_threshold: int, state: int, pose_bits: int, offset: int, stride: int,
    costs_by_length: Costs, min_marginal_cost: float,
    reached_count: int, costs: Costs, parents: States, queue: States,
) -> int:  # fmt: skip
    """Relax the straights or diagonals of every length from `state`, and return the new `reached_count`.

    The scan continues past a state that it does not improve, because a longer segment is faster per cell. It
    stops only at a state that it would not improve even at top speed throughout.
    """
    start_cost = costs[state]
    end_state = int(state)
    length = 0
    while lattice[(end_state >> pose_bits) + offset] < blocking_threshold:
        end_state += stride << pose_bits
        length += 1
        cost = start_cost + costs_by_length[length]
        if cost < costs[end_state] - COST_TOLERANCE:
            reached_count = _update_state_cost(end_state, state, cost, reached_count, costs, parents, queue)
        elif start_cost + length * min_marginal_cost >= costs[end_state] - COST_TOLERANCE:
            break
    return reached_count


@jit_no_refcount
def _update_state_cost(
    state: int, parent: int, cost: float, reached_count: int, costs: Costs, parents: States, queue: States
) -> int:
    """Set the cost and parent of `state`, enqueue it if it is new, and return the new `reached_count`."""
    queue[reached_count] = state
    is_new = parents[state] == NO_STATE
    costs[state] = cost
    parents[state] = parent
    return reached_count + int(is_new)


@jit_no_refcount
def _get_turn_end_state(
    lattice: Lattice, blocking_threshold: int, index: int, turns: IntArray, bearing: int, turn_index: int
) -> int:
    """Return the state in which a turn from `index` ends, or NO_STATE if it is blocked."""
    for column in range(MAX_TURN_HALF_STEPS):
        index += turns[bearing, turn_index, column]
        if lattice[index] >= blocking_threshold:
            return NO_STATE
    return int(index << POSE_BITS | turns[bearing, turn_index, END_POSE_COLUMN])


@jit_no_refcount
def _decode_bearing(state: int) -> int:
    pose = state & (POSE_COUNT - 1)
    is_edge = state >> POSE_BITS & 1
    return 2 * pose + is_edge


@jit_no_refcount
def _get_min_marginal_cost(costs_by_length: Costs) -> float:
    """Return the minimum cost of extending a segment by one unit of length."""
    return float(costs_by_length[-1] - costs_by_length[-2])
