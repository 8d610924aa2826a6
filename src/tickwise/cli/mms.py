"""The command `mms`, which scores a solver written for the mms simulator."""

from typing import Annotated, Any, Literal

import pandas as pd
from cyclopts import Parameter

from ..models.micromouse import Maze, MmsSolver
from ..sim.errors import InputError
from ..sim.study.sweep import sweep
from .input_files import add_input_files
from .options import AnimationPath, FigurePath, JobsOption, OutOption, UntilOption
from .output import print_sanitized, print_table
from .output_files import declare_outputs, write_runs
from .run import report_run

SUMMARY_COLUMNS = ["score", "solved", "distance", "turns", "crashes", "time", "ended"]


def score_solver(
    mazes: str,
    /,
    *command: str,
    out: OutOption = None,
    goal: Literal["centre", "marked"] = "centre",
    timeout: float = 10,
    reset: Annotated[list[float] | None, Parameter(negative=())] = None,
    motion: str = "Motion()",
    until: UntilOption = None,
    jobs: JobsOption = 1,
    picture: FigurePath = None,
    animate: AnimationPath = None,
) -> None:
    """Score a micromouse solver written for mms: tickwise mms MAZES [OPTIONS] -- COMMAND...

    Parameters
    ----------
    mazes
        A maze file, or a directory of maze files.
    command
        After --, the solver and its arguments. It is run without a shell, once for each maze.
    goal
        The centre, as in mms, or the cells that the file marks with G.
    timeout
        The wall-clock time limit for each maze, in seconds.
    reset
        Press Reset at this simulation time. May be repeated.
    motion
        The speed and the turn time, such as "Motion(turn=0.2)", or "classic".
    picture
        Write a picture of the run, for a single maze.
    animate
        Write the run as a .gif, for a single maze.
    """
    if not command:
        raise InputError(f"mms requires COMMAND after --, as in: tickwise mms {mazes} -- python solver.py")
    # The model converts these values to the types of its fields.
    raw_params: dict[str, Any] = {"command": command, "resets": reset or (), "motion": motion}
    solver = MmsSolver(goal=goal, timeout=timeout, **raw_params)
    loaded_mazes = Maze.read_all(mazes)
    add_input_files(command)
    declare_outputs(out=out, picture=picture, animate=animate)

    if len(loaded_mazes) == 1:
        [maze] = loaded_mazes
        run = solver.replace(maze=maze).run(until=until)
        if out:
            write_runs(pd.DataFrame([run.metrics], index=pd.Index([maze.name], name="maze")), out)
        report_run(run, picture_path=picture, animation_path=animate)
        return

    if picture or animate:
        raise InputError(f"--picture and --animate require a single maze, got {len(loaded_mazes)} in {mazes}")
    runs = sweep(solver, {"maze": loaded_mazes}, jobs=jobs, until=until).droplevel("rep")
    write_runs(runs, out)
    _print_scores(runs)


def _print_scores(runs: pd.DataFrame) -> None:
    """Print one row per maze, the totals, and one example of each abnormal termination."""
    print_table(runs[SUMMARY_COLUMNS])
    solved_runs = runs[runs["solved"]]
    totals = f"Solved {len(solved_runs)} of {len(runs)} mazes"
    if len(solved_runs) > 0:
        totals += f", with a mean score of {solved_runs['score'].mean():.1f}"
    print_sanitized(f"\n{totals}.")
    runs_with_detail = runs[runs["detail"] != ""]
    for end_reason, rows in runs_with_detail.groupby("ended", sort=False):
        print_sanitized(f"{end_reason} on {len(rows)}, such as: {rows['detail'].iloc[0]}")
