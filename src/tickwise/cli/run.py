"""The commands `run` and `load`, and the reports of a single run and of a sweep."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from cyclopts import Parameter

from ..analysis.grid_estimation import estimate_study
from ..analysis.plots import animation
from ..analysis.plots import sweep as sweep_plots
from ..analysis.precision import DEFAULT_MAX_REPS
from ..analysis.runs_frame import get_baseline, resolve_metric
from ..analysis.summary import compare as compare_runs
from ..analysis.summary import summarize
from ..sim.errors import InputError
from ..sim.run import Run
from ..sim.study.store import load
from ..sim.study.store_chunks import CHUNK_GLOB
from ..sim.study.study import Study
from ..sim.study.sweep import sweep
from .cluster import connect_to_cluster
from .input_files import add_input_files
from .model_command import ModelSelection
from .options import (
    AnimationPath,
    FigurePath,
    JobsOption,
    MaxRepsOption,
    MetricOption,
    OutOption,
    PlotOption,
    SchedulerOption,
    SeedOption,
    TablePath,
    UntilOption,
)
from .output import print_sanitized, print_table
from .output_files import declare_outputs, write_figure, write_output, write_runs, write_table
from .preflight import parse_baseline, run_replication, validate_with_trial_run
from .watch import watch_run


def run_model(
    selection: ModelSelection,
    *,
    reps: Annotated[int, Parameter(help="The number of replications of each scenario.")] = 1,
    within: Annotated[
        str | None, Parameter(help="Instead of --reps, run each scenario to this half-width: 0.2, or 2%.")
    ] = None,
    max_reps: MaxRepsOption = DEFAULT_MAX_REPS,
    seed: SeedOption = 0,
    rep: Annotated[int, Parameter(help="Replay this replication of a sweep.")] = 0,
    until: UntilOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    store: Annotated[
        Path | None, Parameter(help="Save finished runs in this directory, and resume from it.")
    ] = None,
    out: OutOption = None,
    plot: PlotOption = None,
    metric: MetricOption = None,
    compare: Annotated[
        str | None, Parameter(help="Print paired differences from this baseline: line=shared.")
    ] = None,
    simultaneous: Annotated[
        bool, Parameter(help="Make the intervals of --compare or --within hold together.", negative=())
    ] = False,
    table: Annotated[TablePath, Parameter(help="Write a single run's first table.")] = None,
    trace: Annotated[TablePath, Parameter(help="Write a single run's event log.")] = None,
    picture: Annotated[FigurePath, Parameter(help="Write a picture of a single run.")] = None,
    at: Annotated[float | None, Parameter(help="The time of the picture; by default the end.")] = None,
    animate: Annotated[AnimationPath, Parameter(help="Write a single run as a .gif.")] = None,
    watch: Annotated[bool, Parameter(help="Play a single run in the terminal.", negative=())] = False,
    pace: Annotated[float, Parameter(help="Seconds per tick under --watch.")] = 1,
) -> None:
    """Run a model once, or sweep it."""
    model, grid = selection.model, selection.grid
    baseline = parse_baseline(compare, selection)
    if simultaneous and not (baseline or within):
        raise InputError("--simultaneous requires --compare or --within, got neither")
    is_sweep = grid or reps != 1 or store or scheduler or within is not None
    if is_sweep:
        _reject_single_run_options(
            rep=rep, table=table, trace=trace, picture=picture, animate=animate, watch=watch
        )

    if within is not None:
        if reps != 1 or store:
            raise InputError(f"--within chooses the runs itself, got {'--store' if store else '--reps'} too")
        with connect_to_cluster(scheduler) as client:
            validate_with_trial_run(model, None, seed, until)
            summary, runs = estimate_study(
                Study(model, grid, seed=seed, until=until, jobs=jobs, client=client),
                metric,
                within=within,
                baseline=baseline or None,
                simultaneous=simultaneous,
                max_reps=max_reps,
            )
            write_runs(runs, out)
        _report_summary(summary, plot)
        return

    if is_sweep:
        if store:
            add_input_files(list(store.expanduser().glob(CHUNK_GLOB)))
        with connect_to_cluster(scheduler) as client:
            if not store:
                validate_with_trial_run(model, metric, seed, until)
            runs = sweep(model, grid, reps, seed, jobs, until=until, store=store, client=client)
            if store:  # Earlier, a trial run that changes a global would count as an edit of the code.
                validate_with_trial_run(model, None, seed, until)
            write_runs(runs, out)
        _report_sweep(runs, plot, metric, baseline, simultaneous)
        return

    run = watch_run(model, seed, rep, until, pace) if watch else run_replication(model, seed, rep, until)
    if metric:
        resolve_metric(pd.DataFrame([run.metrics]), metric)
    if out:
        write_runs(pd.DataFrame([run.metrics], index=pd.Index([rep], name="rep")), out)
    report_run(
        run,
        table_path=table,
        trace_path=trace,
        picture_path=picture or plot,
        picture_time=at,
        animation_path=animate,
    )


def report_store(
    directory: Path, /, *, out: OutOption = None, plot: PlotOption = None, metric: MetricOption = None
) -> None:
    """Summarise the runs in a store.

    Parameters
    ----------
    directory
        The directory that was passed to --store.
    """
    runs = load(directory)
    declare_outputs(out=out, plot=plot)
    if out:
        write_table(runs, out)
    _report_sweep(runs, plot, metric, baseline={}, simultaneous=False)


def report_run(
    run: Run,
    *,
    table_path: Path | None = None,
    trace_path: Path | None = None,
    picture_path: Path | None = None,
    picture_time: float | None = None,
    animation_path: Path | None = None,
) -> None:
    """Print the metrics and the model's report of `run`, and write the requested files."""
    *metric_lines, _table_names_line = repr(run).splitlines()
    print_sanitized("\n".join([*metric_lines, run.model.report(run)]).rstrip())
    if table_path:
        if not run.tables:
            raise InputError("--table requires a run that records a table, but this run recorded none")
        write_table(run[run.tables[0]], table_path)
    if trace_path:
        if not run.get_history().has_monitors:
            raise InputError(
                "--trace requires a model that calls run.add_resource or run.start_arrivals, "
                f"got {type(run.model).__name__}, which calls neither"
            )
        write_table(run.get_event_log(), trace_path)
    if picture_path:
        drawing = animation.create_drawing(run)
        write_figure(picture_path, partial(drawing.draw_picture, picture_time), size=drawing.figure_size)
    if animation_path:
        write_output(animation_path, animation.animate(run).save)


def _reject_single_run_options(**option_values: object) -> None:
    for name, value in option_values.items():
        if value:
            raise InputError(
                f"--{name} requires a single run, got a sweep "
                "(several values of a parameter, --reps, --within, --store or --scheduler)"
            )


def _report_sweep(
    runs: pd.DataFrame,
    plot_path: Path | None,
    metric: str | None,
    baseline: dict[str, Any],
    simultaneous: bool,
) -> None:
    if baseline:
        _report_summary(compare_runs(runs, metric, simultaneous=simultaneous, **baseline), plot_path)
    elif runs.index.get_level_values("rep").max() > 0:
        _report_summary(summarize(runs, metric), plot_path)
    else:
        summary = summarize(runs, metric)
        print_table(runs.droplevel("rep") if runs.index.nlevels > 1 else runs)
        _write_plot(summary, plot_path)


def _report_summary(summary: pd.DataFrame, plot_path: Path | None) -> None:
    if baseline_label := get_baseline(summary):
        print_sanitized(f"Each scenario minus {baseline_label}, paired by replication:")
    print_table(summary)
    _write_plot(summary, plot_path)


def _write_plot(summary: pd.DataFrame, plot_path: Path | None) -> None:
    if plot_path:
        write_figure(plot_path, partial(sweep_plots.plot, summary))
