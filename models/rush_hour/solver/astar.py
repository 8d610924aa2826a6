"""A* search. Between short kernel calls, Python grows the tables and handles signals."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from math import inf

import numpy as np

from .budget import SearchBudget
from .expansion import BUCKET_QUEUE_DTYPE, FIXED_MOVE, expand_nodes, trace_path
from .hash_table import KEY, NULL_NODE, SLOTS_PER_NODE, Nodes, get_bytes_per_state, rehash_slots
from .heuristics import NO_PATTERN, ZERO, PatternDatabase
from .packed_board import MAX_MOVE_COUNT, FixedMoves, IndexedMoves, PuzzleArrays

INITIAL_CAPACITY = 8192
MAX_STATE_COUNT = 2**30

# These two limit the duration of one compiled call, during which Python cannot raise KeyboardInterrupt.
WORK_PER_KERNEL_CALL = 3_000_000  # the work per state is about the square of the number of cars
RESIZE_CHUNK_ROWS = 2**21


class SearchStatus(Enum):
    """The reason why a search stopped."""

    SOLVED = auto()
    QUEUE_EMPTY = auto()
    MEMORY_LIMIT = auto()
    BUDGET_EXHAUSTED = auto()
    UPPER_BOUND_REACHED = auto()


class AStarSearch:
    """One search over the moves of `cars`. The other cars are absent, or are obstacles in `fixed_moves`."""

    def __init__(
        self,
        arrays: PuzzleArrays,
        cars: Sequence[int],
        heuristic_id: int = ZERO,
        pattern: PatternDatabase = NO_PATTERN,
        fixed_moves: FixedMoves | None = None,
    ) -> None:
        self.cars = cars
        self.pattern = pattern
        self.fixed_moves = fixed_moves or arrays.walls
        self.board = arrays.pack_board(cars)
        self.word_count = int(self.board["word_count"])
        if len(self.fixed_moves.required_free_cells):
            self.word_count += 1  # the last key word is the stage
        self.start_keys = self.board["key"][None, : self.word_count].copy()
        self.queue = np.zeros(1, BUCKET_QUEUE_DTYPE)[0]
        self.queue["heuristic_id"] = heuristic_id
        self.queue["node_count"] = NULL_NODE + 1
        self.nodes = np.empty((0, KEY + self.word_count), np.uint32)
        self.slots = np.empty(0, np.int64)

    def run(
        self,
        budget: SearchBudget,
        max_states: int = MAX_STATE_COUNT,
        stop_at_goal: bool = True,
        upper_bound: float = inf,
    ) -> SearchStatus:
        """Search from `start_keys`, storing at most `max_states` nodes, until `lower_bound >= upper_bound`.

        If `stop_at_goal` is false, enumerate all reachable positions.
        """
        available_bytes = budget.max_bytes - self.pattern.nodes.nbytes - self.pattern.slots.nbytes
        max_states = min(max_states, int(available_bytes) // get_bytes_per_state(self.word_count))
        queue = self.queue
        start_keys = self.start_keys
        while queue["lower_bound"] < upper_bound:
            if budget.is_exhausted:
                return SearchStatus.BUDGET_EXHAUSTED
            required_capacity = int(queue["node_count"]) + len(start_keys) + MAX_MOVE_COUNT
            if not self._ensure_capacity(required_capacity, max_states):
                return SearchStatus.MEMORY_LIMIT
            batch_size = int(min(WORK_PER_KERNEL_CALL // len(self.cars) ** 2, budget.remaining_states))
            budget.expanded_count += expand_nodes(
                self.board,
                queue,
                self.nodes,
                self.slots,
                *self.pattern,
                *self.fixed_moves,
                start_keys,
                batch_size,
                stop_at_goal,
            )
            start_keys = start_keys[:0]
            if queue["goal_node"]:
                return SearchStatus.SOLVED
            if not queue["open_count"]:
                return SearchStatus.QUEUE_EMPTY
        return SearchStatus.UPPER_BOUND_REACHED

    @property
    def lower_bound(self) -> int:
        """The proven lower bound on the length of a solution."""
        return int(self.queue["lower_bound"])

    @property
    def generated_nodes(self) -> Nodes:
        """The nodes in order of generation."""
        return self.nodes[NULL_NODE + 1 : self.queue["node_count"]]

    def reconstruct_moves(self) -> IndexedMoves:
        """Return the moves of a solved search. A fixed move has `FIXED_MOVE` as its car."""
        moves = trace_path(self.board, self.nodes, self.queue["goal_node"]).tolist()
        return [(car if car == FIXED_MOVE else self.cars[car], distance) for car, distance in moves]

    def _ensure_capacity(self, required_capacity: int, max_capacity: int) -> bool:
        """Grow the tables to at least `required_capacity` nodes, and return whether that succeeded."""
        if required_capacity <= len(self.nodes):
            return True
        if required_capacity > max_capacity:
            return False
        # With capacities of max_capacity / 2**k, old and new tables together never exceed the final size.
        capacity = max_capacity
        while capacity // 2 >= max(required_capacity, INITIAL_CAPACITY):
            capacity //= 2
        try:
            nodes = np.empty((capacity, KEY + self.word_count), np.uint32)
            for chunk in _iterate_chunks(len(self.nodes)):
                nodes[chunk] = self.nodes[chunk]
            self.nodes = nodes
            slots = np.zeros(SLOTS_PER_NODE * capacity, np.int64)
        except MemoryError:
            return False
        for chunk in _iterate_chunks(len(self.slots)):
            rehash_slots(self.slots[chunk], slots)
        self.slots = slots
        return True


def _iterate_chunks(row_count: int) -> Iterator[slice]:
    for start in range(0, row_count, RESIZE_CHUNK_ROWS):
        yield slice(start, min(start + RESIZE_CHUNK_ROWS, row_count))
