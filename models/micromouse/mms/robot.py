"""The simulated robot that executes a solver's requests."""

from collections import deque
from collections.abc import Generator, Iterable
from math import sqrt

import simpy

from ....sim.run import Run
from ..lattice import BEARINGS, OPEN, Cell, get_bearing_offsets, get_cell, get_lattice_index
from ..maze import Maze
from ..motion import Motion
from .annotations import Annotations
from .history import CRASH_EVENT, MOVE_EVENT, RESET_EVENT, TURN_EVENT, History
from .protocol import ACK_RESPONSE, CRASH_RESPONSE, FALSE_RESPONSE, TRUE_RESPONSE
from .scoring import Stats

type TimedResponse = Generator[simpy.Event, None, bytes]
"""A generator that yields the SimPy events to wait for, and then returns the response."""

BEARING_COUNT = len(BEARINGS)
NORTH_BEARING = 0
MAX_RESET_POLL_COUNT = 10
"""A solver that sends `wasReset` more often than this without moving is assumed to wait for a reset."""


class Robot:
    """A robot on the half-cell lattice, with one method per operation of the protocol.

    A method returns the response, a `TimedResponse` if the operation can take simulated time, or None if
    the operation has no response. An `angle` is relative to the bearing, in clockwise multiples of 45°.
    """

    def __init__(self, run: Run, maze: Maze, motion: Motion, reset_times: Iterable[float]) -> None:
        self.maze = maze
        self.stats = Stats()
        self.annotations = Annotations()
        self.history = History(run, maze)
        self.crash_count = 0

        self._run = run
        self._motion = motion
        self._bearing_offsets: list[int] = get_bearing_offsets(maze.lattice_row_count).tolist()
        self._start_index = get_lattice_index(maze.start, maze.lattice_row_count)
        self._lattice_index = self._start_index
        self._bearing = NORTH_BEARING
        self._reset_times = deque(sorted(reset_times))
        self._reset_poll_count = 0

    # Sensing and motion

    def sense_wall(self, angle: int, half_steps: int) -> bytes:
        """Report whether a wall or a post lies within `half_steps` in the direction `angle`."""
        offset = self._bearing_offsets[(self._bearing + angle) % BEARING_COUNT]
        free_count = self._count_free_half_steps(offset, half_steps)
        self.history.record_sensed_edges(self._lattice_index, offset, min(free_count + 1, half_steps))
        return TRUE_RESPONSE if free_count < half_steps else FALSE_RESPONSE

    def move_forward(self, half_steps: int) -> TimedResponse:
        """Advance by `half_steps`, or up to an obstacle. Any movement adds the full distance."""
        offset = self._bearing_offsets[self._bearing]
        free_count = self._count_free_half_steps(offset, half_steps)
        can_move = free_count > 0
        if can_move:
            if get_cell(self._lattice_index, self.maze.lattice_row_count) == self.maze.start:
                self.stats.start_run()
            self.stats.add_move(half_steps)
            yield self._run.env.timeout(self._compute_move_seconds(free_count))

        self.history.record_sensed_edges(self._lattice_index, offset, min(free_count + 1, half_steps))
        for _ in range(free_count):
            self.history.record_half_step(self._lattice_index, self._lattice_index + offset)
            self._lattice_index += offset
        if can_move:
            self._update_run_status()

        if can_move and free_count == half_steps:
            self._record_event(MOVE_EVENT)
            return ACK_RESPONSE
        self.crash_count += 1
        self._record_event(CRASH_EVENT)
        return CRASH_RESPONSE

    def turn_by_angle(self, angle: int) -> TimedResponse:
        """Rotate by `angle`."""
        self.stats.add_turn()
        quarter_turn_count = abs(angle) / 2
        yield self._run.env.timeout(quarter_turn_count * self._motion.turn)
        self._bearing = (self._bearing + angle) % BEARING_COUNT
        self._update_run_status()
        self._record_event(TURN_EVENT)
        return ACK_RESPONSE

    # Resets

    def poll_reset(self) -> TimedResponse:
        """Report whether a reset is pending. If the solver is busy-waiting, advance to the next reset."""
        self._reset_poll_count += 1
        is_busy_waiting = self._reset_poll_count > MAX_RESET_POLL_COUNT
        if is_busy_waiting and self._reset_times and not self._is_reset_pending():
            yield self._run.env.timeout(self._reset_times[0] - self._run.now)
            self._reset_times[0] = self._run.now  # rounding may have left `now` slightly too early
        return TRUE_RESPONSE if self._is_reset_pending() else FALSE_RESPONSE

    def acknowledge_reset(self) -> bytes:
        """Return to the initial pose immediately, even if no reset is pending."""
        while self._is_reset_pending():
            self._reset_times.popleft()
        self._lattice_index = self._start_index
        self._bearing = NORTH_BEARING
        self.stats.add_reset()
        self._record_event(RESET_EVENT)
        return ACK_RESPONSE

    # Annotations. A cell outside the maze is ignored.

    def set_colour(self, cell: Cell, colour_code: str | None) -> None:
        """Set the colour of `cell`, or remove it if `colour_code` is None."""
        if self._is_inside_maze(cell):
            self.annotations.colours.set_value(self._run.now, cell, colour_code)

    def set_text(self, cell: Cell, text: str | None) -> None:
        """Set the text of `cell`, or remove it if `text` is None."""
        if self._is_inside_maze(cell):
            self.annotations.texts.set_value(self._run.now, cell, text)

    def set_wall(self, cell: Cell, heading: int, is_present: bool) -> None:
        """Draw or erase the wall between `cell` and its neighbour in the direction `heading`."""
        if self._is_inside_maze(cell):
            centre_index = get_lattice_index(cell, self.maze.lattice_row_count)
            edge_index = centre_index + self._bearing_offsets[2 * heading]
            self.annotations.walls.set_value(self._run.now, edge_index, True if is_present else None)

    def clear_colours(self) -> None:
        """Remove the colours of all cells."""
        self.annotations.colours.clear_values(self._run.now)

    def clear_texts(self) -> None:
        """Remove the texts of all cells."""
        self.annotations.texts.clear_values(self._run.now)

    def _count_free_half_steps(self, offset: int, max_count: int) -> int:
        lattice = self.maze.lattice_bytes
        next_index = self._lattice_index + offset
        free_count = 0
        while free_count < max_count and lattice[next_index] == OPEN:
            next_index += offset
            free_count += 1
        return free_count

    def _compute_move_seconds(self, half_steps: int) -> float:
        is_diagonal = self._bearing % 2 == 1
        half_steps_per_cell_length = sqrt(2) if is_diagonal else 2
        return half_steps * self._motion.search_seconds_per_cell / half_steps_per_cell_length

    def _update_run_status(self) -> None:
        """Finish or abandon the scored run if a move or a turn has ended in a goal or the start cell."""
        cell = get_cell(self._lattice_index, self.maze.lattice_row_count)
        if cell in self.maze.goals:
            self.stats.finish_run()
        elif cell == self.maze.start:
            self.stats.abandon_run()

    def _record_event(self, event: int) -> None:
        self._reset_poll_count = 0
        self.history.record_event(event, self._lattice_index, self._bearing, self.stats.is_solved)

    def _is_reset_pending(self) -> bool:
        return bool(self._reset_times) and self._reset_times[0] <= self._run.now

    def _is_inside_maze(self, cell: Cell) -> bool:
        x, y = cell
        return 0 <= x < self.maze.width and 0 <= y < self.maze.height
