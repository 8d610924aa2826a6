"""The request loop between a solver and its robot, and the status with which it ends."""

from collections.abc import Callable
from time import monotonic
from typing import Literal

from simpy.events import ProcessGenerator

from ..trajectory import Trajectory
from .command import Command
from .protocol import Operation, encode_response, parse_request
from .robot import Robot, TimedResponse
from .solver_process import OutputLimitError, SolverProcess

type Status = Literal[
    "running", "exited", "died", "timeout", "silent", "unknown command", "flooded", "stopped"
]
type RequestHandler = Callable[..., bytes | TimedResponse | None]

MAX_UNANSWERED_LINE_COUNT = 100_000
"""The limit on consecutive lines without a response, in addition to `DRAWING_LINES_PER_CELL` per cell."""
DRAWING_LINES_PER_CELL = 20
MAX_QUOTE_LENGTH = 200


class Session:
    """One execution of a solver on one maze. A failure of the solver sets `status` instead of raising.

    Attributes
    ----------
    status, status_detail
        The `ended` and `detail` metrics.
    command_count, unknown_command_count
        The numbers of valid lines, and of unknown or malformed lines.
    """

    def __init__(self, robot: Robot, command: Command, timeout: float) -> None:
        self.robot = robot
        self.status: Status = "running"
        self.status_detail = ""
        self.command_count = 0
        self.unknown_command_count = 0

        self._command = command
        self._timeout = timeout
        self._solver: SolverProcess | None = None
        self._last_unknown_command = ""
        self._has_unknown_command_since_response = False

    @property
    def log_lines(self) -> list[str]:
        """The last lines that the solver wrote to stderr."""
        return self._solver.stderr_tail.splitlines() if self._solver else []

    def build_trajectory(self) -> Trajectory:
        """Build the robot's trajectory up to the current time. The plots of `MazeModel` call this."""
        return self.robot.history.build_trajectory()

    def run_solver(self) -> ProcessGenerator:
        """Start the solver and serve its requests until it exits or exceeds a limit."""
        solver = SolverProcess(self._command, self._timeout)
        self._solver = solver
        try:
            yield from self._serve_requests(solver)
            solver.terminate_processes()
            self._set_status_after_exit(solver)
        except OutputLimitError as error:
            self._set_status("flooded", str(error))
        except TimeoutError:
            self._set_status_after_timeout(solver)
        finally:
            self.stop_solver()

    def stop_solver(self) -> None:
        """Terminate the solver and its descendants. Idempotent."""
        if self._solver:
            self._solver.terminate_processes()
        if self.status == "running":
            self._set_status("stopped", "the clock was stopped")

    def _serve_requests(self, solver: SolverProcess) -> ProcessGenerator:
        handlers = _build_handlers(self.robot)
        cell_count = self.robot.maze.width * self.robot.maze.height
        max_unanswered_count = MAX_UNANSWERED_LINE_COUNT + DRAWING_LINES_PER_CELL * cell_count
        unanswered_count = 0
        for line in solver.read_lines():
            response = None
            if request := parse_request(line):
                operation, arguments = request
                self.command_count += 1
                response = handlers[operation](*arguments)
            elif line.strip():
                self._record_unknown_command(line)

            if response is None:
                unanswered_count += 1
                if unanswered_count > max_unanswered_count:
                    raise OutputLimitError(
                        f"printed more than {max_unanswered_count:,} lines in a row that ask for nothing"
                    )
                continue
            if not isinstance(response, bytes):
                response = yield from _run_with_paused_deadline(response, solver)
            solver.pending_responses += response
            unanswered_count = 0
            self._has_unknown_command_since_response = False

    def _record_unknown_command(self, line: bytes) -> None:
        self.unknown_command_count += 1
        self._last_unknown_command = line.decode(errors="replace")
        self._has_unknown_command_since_response = True

    def _set_status_after_exit(self, solver: SolverProcess) -> None:
        if solver.exit_code == 0:
            self._set_status("exited")
            return
        details = [f"exit code {solver.exit_code}"]
        last_stderr_line = solver.stderr_tail.strip().rpartition("\n")[2]
        if last_stderr_line:
            details.append(f"said {_quote_text(last_stderr_line)}")
        self._set_status("died", *details)

    def _set_status_after_timeout(self, solver: SolverProcess) -> None:
        idle_seconds = monotonic() - solver.last_output_time
        if idle_seconds < self._timeout / 2:
            self._set_status("timeout", f"still running after {self._timeout:g} s")
        elif self._has_unknown_command_since_response:
            self._set_status("unknown command", "waited for an answer")
        else:
            self._set_status("silent", "printed no more commands; does it flush stdout?")

    def _set_status(self, status: Status, *details: str) -> None:
        if self._last_unknown_command:
            details = (f"sent the unknown command {_quote_text(self._last_unknown_command)}", *details)
        self.status = status
        self.status_detail = "; ".join(details)


def _build_handlers(robot: Robot) -> dict[Operation, RequestHandler]:
    return {
        Operation.GET_WIDTH: lambda: encode_response(robot.maze.width),
        Operation.GET_HEIGHT: lambda: encode_response(robot.maze.height),
        Operation.GET_STAT: lambda name: encode_response(robot.stats.format_stat(name)),
        Operation.SENSE_WALL: robot.sense_wall,
        Operation.MOVE_FORWARD: robot.move_forward,
        Operation.TURN: robot.turn_by_angle,
        Operation.POLL_RESET: robot.poll_reset,
        Operation.ACKNOWLEDGE_RESET: robot.acknowledge_reset,
        Operation.SET_COLOUR: robot.set_colour,
        Operation.SET_TEXT: robot.set_text,
        Operation.SET_WALL: robot.set_wall,
        Operation.CLEAR_COLOURS: robot.clear_colours,
        Operation.CLEAR_TEXTS: robot.clear_texts,
    }


def _run_with_paused_deadline(timed_response: TimedResponse, solver: SolverProcess) -> TimedResponse:
    """Run `timed_response`, excluding from the timeout the time of other models in the same environment."""
    try:
        while True:
            event = next(timed_response)
            pause_start_time = monotonic()
            yield event
            solver.extend_deadline(monotonic() - pause_start_time)
    except StopIteration as stop:
        response: bytes = stop.value
        return response


def _quote_text(text: str) -> str:
    return repr(text[:MAX_QUOTE_LENGTH])
