"""A board's obstacles as the arrays that the kernels use, and the sampling of start cells."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...sim.errors import InputError
from ...sim.validation import validate_finite_number, validate_integer
from ..grid.bfs import NO_CELL, UNREACHED, compute_bfs_distances
from ..grid.jit import jit_cached, to_int64
from .rules import Exits, Strides, compute_exit_masks, compute_walk_transitions

MAX_SIDE_LENGTH = 2048


class ObstacleGrid:
    """Obstacles without animals. Hashable, so that equal grids share one cached solution."""

    def __init__(self, blocked: NDArray[np.bool]) -> None:
        self.blocked = blocked
        self.height, self.width = len(blocked), len(blocked[0])
        self.exits = compute_exit_masks(blocked)
        self.strides = np.array([-self.width, 1, self.width, -1])
        self._walk_transitions_by_turn: dict[int, NDArray[np.int32]] = {}

    def get_walk_transitions(self, turn: int) -> NDArray[np.int32]:
        """Return each pose's successor after one tick of walking."""
        if turn not in self._walk_transitions_by_turn:
            self._walk_transitions_by_turn[turn] = compute_walk_transitions(self.exits, self.strides, turn)
        return self._walk_transitions_by_turn[turn]

    def clamp_sight(self, sight: int | None) -> int:
        """Limit `sight` to the longer side of the grid, which is also the value for None."""
        max_sight = max(self.height, self.width)
        return max_sight if sight is None else min(sight, max_sight)

    def sample_start_cells(self, rng: np.random.Generator) -> tuple[int, int]:
        """Sample uniformly from the pairs of connected cells. At least one cell must have an exit."""
        return _sample_connected_pair(*self._components, rng.random(3))

    @cached_property
    def _components(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        return _find_connected_components(self.exits, self.strides)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, ObstacleGrid) and np.array_equal(self.blocked, other.blocked)
        )

    def __hash__(self) -> int:
        return hash(self.blocked.tobytes())

    def __reduce__(self) -> tuple[type[ObstacleGrid], tuple[NDArray[np.bool]]]:
        return ObstacleGrid, (self.blocked,)


def compute_obstacle_count(size: int, obstacles: float) -> int:
    """Validate the parameters of a random board, and return its number of blocked cells."""
    if validate_integer("size", size, minimum=2) > MAX_SIDE_LENGTH:
        raise InputError(f"size must be at most {MAX_SIDE_LENGTH}, got {size}")
    obstacle_count = round(validate_finite_number("obstacles", obstacles) * size * size)
    if not 0 <= obstacle_count <= size * size - 2:
        raise InputError(
            f"obstacles must be a proportion that leaves at least 2 of the {size * size} cells open, "
            f"got {obstacles}"
        )
    return obstacle_count


@jit_cached
def _find_connected_components(exits: Exits, strides: Strides) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Group the cells that have an exit: component `i` is `cells[offsets[i] : offsets[i + 1]]`."""
    cells = np.empty(len(exits), np.int32)
    offsets = np.zeros(len(exits) + 1, np.int64)
    distances = np.full(len(exits), UNREACHED, np.int32)
    component_count = 0
    for cell in range(len(exits)):
        if exits[cell] and distances[cell] == UNREACHED:
            queue = cells[offsets[component_count] :]
            queue[0] = cell
            size = compute_bfs_distances(exits, strides, queue, to_int64(1), to_int64(NO_CELL), distances)
            offsets[component_count + 1] = offsets[component_count] + size
            component_count += 1
    return cells, offsets[: component_count + 1]


@jit_cached
def _sample_connected_pair(
    cells: NDArray[np.int32], offsets: NDArray[np.int64], uniform_samples: NDArray[np.float64]
) -> tuple[int, int]:
    """Select a component in proportion to its number of ordered pairs, then two distinct cells in it."""
    pair_count = 0
    for component in range(len(offsets) - 1):
        size = offsets[component + 1] - offsets[component]
        pair_count += size * (size - 1)

    pair_index = int(uniform_samples[0] * pair_count)
    component, size = -1, 0
    while pair_index >= 0:
        component += 1
        size = offsets[component + 1] - offsets[component]
        pair_index -= size * (size - 1)

    first_index = int(uniform_samples[1] * size)
    second_index = (first_index + 1 + int(uniform_samples[2] * (size - 1))) % size
    return cells[offsets[component] + first_index], cells[offsets[component] + second_index]
