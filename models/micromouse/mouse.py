"""The interface of a search: the mouse's position and map, without access to the true maze."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...sim.errors import InputError
from ..grid.bfs import UNREACHED
from ..grid.headings import NORTH
from .lattice import UNKNOWN, WALL, Cell, compute_exit_masks, create_lattice, get_cell, get_lattice_index
from .maze import Maze, parse_heading
from .navigation import PATH_BLOCKED, plan_route, plan_route_to_unknown_edge, update_map
from .plan import Plan
from .planner import IncrementalPlanner, Planner, PlanningOptions


class Mouse:
    """Give a search function the position of the mouse and the walls that it has sensed.

    `Micromouse` creates one for each run and passes it to its `search`. The mouse knows the size of the maze,
    the start, the goals, and the four walls of every cell that it has visited.

    Parameters
    ----------
    size
        Width and height of the maze in cells.
    start
        Start cell (x, y).
    goals
        Goal cells.
    planning_options
        The `cost`, `motion` and `diagonals` that define the optimal path.
    get_rng
        Function that returns the search's random generator. It is called only if `rng` is read.

    Attributes
    ----------
    width, height
        Size of the maze in cells.
    heading
        0 for north, 1 for east, 2 for south or 3 for west.

    Examples
    --------
    >>> from tickwise.models import Maze, Micromouse
    >>> def visit_corner_first(mouse):
    ...     yield from mouse.go_to([(0, mouse.height - 1)])
    ...     yield from mouse.go_to()
    >>> run = Micromouse(maze=Maze.empty(3), search=visit_corner_first).run()
    >>> run["moves"]["cell"].tolist()[:4]
    [(0, 1), (0, 2), (1, 2), (1, 1)]
    """

    heading = NORTH

    def __init__(
        self,
        size: tuple[int, int],
        start: Cell,
        goals: frozenset[Cell],
        planning_options: PlanningOptions,
        get_rng: Callable[[], np.random.Generator],
    ) -> None:
        self.width, self.height = size
        self.start = start
        self.goals = goals
        self._planning_options = planning_options
        self._get_rng = get_rng

        self._lattice = create_lattice(*size, UNKNOWN)
        self._flat_lattice = self._lattice.ravel()
        self._row_count = self._lattice.shape[1]
        self._exit_masks = compute_exit_masks(self._lattice, WALL)
        self._exit_view = self._exit_masks.data  # A memoryview is faster to index from Python.
        self.lattice_index = get_lattice_index(start, self._row_count)
        self.goal_indices = frozenset(get_lattice_index(cell, self._row_count) for cell in goals)

        self._route = bytearray(self.width * self.height)
        workspace = np.full((2, self._lattice.size), UNREACHED, np.int32)
        route_arguments = self._flat_lattice, self._row_count, workspace, np.frombuffer(self._route, np.uint8)
        self._plan_route = partial(plan_route, *route_arguments)
        self._plan_route_to_unknown_edge = partial(plan_route_to_unknown_edge, *route_arguments)

    @property
    def cell(self) -> Cell:
        """The current cell (x, y)."""
        return get_cell(self.lattice_index, self._row_count)

    @property
    def in_goal(self) -> bool:
        """Whether the current cell is a goal."""
        return self.lattice_index in self.goal_indices

    @property
    def map(self) -> Maze:
        """The walls sensed so far, as a maze in which all other inner walls are unknown."""
        return Maze.from_lattice(self._lattice, self.start, self.goals)

    @property
    def rng(self) -> np.random.Generator:
        """A random generator that is derived from the seed of the run."""
        return self._get_rng()

    def is_open(self, heading: int | str) -> bool:
        """Return whether the current cell has an exit on `heading`.

        Parameters
        ----------
        heading
            A name such as `"north"`, or 0 to 3 clockwise from north.
        """
        return bool(self._exit_view[self.lattice_index] >> parse_heading(heading) & 1)

    def go_to(self, targets: Iterable[Cell] | None = None) -> Iterator[int]:
        """Move to the nearest target, treating unknown walls as open. Use with `yield from`.

        Parameters
        ----------
        targets
            Cells (x, y) to reach. Defaults to the goals.

        Yields
        ------
        int
            The heading of each move. The moves end early if every target proves unreachable.

        Raises
        ------
        InputError
            If `targets` is empty or outside the maze, or a move is requested before the last is executed.
        """
        cells = self.goals if targets is None else self.map.validate_cells(targets, "targets")
        target_indices = self._get_lattice_indices(cells)
        while move_count := self._plan_route(
            self._exit_masks, self.lattice_index, self.heading, target_indices
        ):
            yield from self._follow_route(move_count)

    def prove(self) -> Iterator[int]:
        """Explore until the optimal path is proved. Use with `yield from`.

        The mouse plans the optimal path with unknown walls treated as open, and visits the unknown edges of
        that path. If the path has none, no other path can be better.

        Yields
        ------
        int
            The heading of each move.
        """
        planner = IncrementalPlanner(self._lattice, WALL, self.start, self.goals, self._planning_options)
        optimistic_path = planner.find_path()
        while optimistic_path is not None:
            move_count = self._plan_route_to_unknown_edge(
                self._exit_masks, self.lattice_index, self.heading, optimistic_path
            )
            if move_count == PATH_BLOCKED:
                optimistic_path = planner.find_path()
            elif move_count:
                yield from self._follow_route(move_count)
            else:
                return

    def go_home(self) -> Iterable[int]:
        """Return the headings of a shortest route to the start, treating unknown walls as closed."""
        known_exit_masks = compute_exit_masks(self._lattice, UNKNOWN)
        start_indices = self._get_lattice_indices([self.start])
        move_count = self._plan_route(known_exit_masks, self.lattice_index, self.heading, start_indices)
        return self._route[:move_count]

    def best_path(self) -> Plan | None:
        """Return the optimal path from the start to a goal over edges known to be open, or None."""
        return Planner(self._lattice, UNKNOWN, self.start, self.goals, self._planning_options).build_plan()

    def record_exits(self, exit_mask: int) -> None:
        """Add the walls of the current cell to the map. The simulation calls this on the first visit.

        Parameters
        ----------
        exit_mask
            A bit mask in which bit `heading` is set if that side is open.
        """
        update_map(self._flat_lattice, self._exit_masks, self._row_count, self.lattice_index, exit_mask)

    def _follow_route(self, move_count: int) -> Iterator[int]:
        """Yield the planned route until a wall blocks it. Until then it remains a shortest route."""
        exit_view = self._exit_view
        for heading in self._route[:move_count]:
            index = self.lattice_index
            if not exit_view[index] >> heading & 1:
                return
            yield heading
            if self.lattice_index == index:
                raise InputError(
                    "search must yield each heading of go_to() or prove() before requesting the next. "
                    "Use `yield from mouse.go_to()`."
                )

    def _get_lattice_indices(self, cells: Iterable[Cell]) -> NDArray[np.int32]:
        return np.array([get_lattice_index(cell, self._row_count) for cell in cells], np.int32)
