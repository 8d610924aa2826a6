"""The command `table`: one table from every run, its pooled quantiles and its profile over time."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import pandas as pd
from cyclopts import Parameter

from ..analysis.intervals import DEFAULT_CONFIDENCE, validate_confidence
from ..analysis.plots.profile import plot_by_time
from ..analysis.tables.collection import DEFAULT_MAX_ROW_COUNT, collect_table
from ..analysis.tables.profiles import summarize_by_time
from ..analysis.tables.quantiles import DEFAULT_QUANTILE, estimate_quantile, validate_quantile
from ..analysis.tables.rows_frame import resolve_column, resolve_time_column
from ..sim.errors import InputError, RunError
from ..sim.validation import validate_positive_number
from .cluster import connect_to_cluster
from .model_command import ModelSelection
from .options import (
    ConfidenceOption,
    FigurePath,
    JobsOption,
    SchedulerOption,
    SeedOption,
    TablePath,
    UntilOption,
)
from .output import print_sanitized, print_table
from .output_files import write_figure, write_table
from .preflight import validate_with_trial_run

PREVIEW_ROW_COUNT = 10


@dataclass(frozen=True, kw_only=True)
class StatisticOptions:
    """The options that select the statistics of the collected rows."""

    column: Annotated[str | None, Parameter(help="The column for --quantile and --every.")] = None
    quantile: Annotated[
        list[float] | None,
        Parameter(help="Print these pooled quantiles: 0.5 0.95.", consume_multiple=True, negative=()),
    ] = None
    every: Annotated[float | None, Parameter(help="Print the mean in each period of this length.")] = None
    time: Annotated[str | None, Parameter(help="The column that assigns a row to a period.")] = None
    confidence: ConfidenceOption = DEFAULT_CONFIDENCE
    plot: Annotated[FigurePath, Parameter(help="Write a figure of the means by period.")] = None


def report_table(
    selection: ModelSelection,
    *,
    table: Annotated[str, Parameter(help="A resource, an arrival source, another table, or a level.")],
    reps: Annotated[int, Parameter(help="The number of replications of each scenario.")] = 1,
    out: Annotated[TablePath, Parameter(help="Write the rows (.csv, .tsv, .parquet).")] = None,
    statistics: StatisticOptions,
    max_rows: Annotated[int, Parameter(help="The maximum number of rows.")] = DEFAULT_MAX_ROW_COUNT,
    seed: SeedOption = 0,
    until: UntilOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
) -> None:
    """Collect a table from every run, with pooled quantiles and means by period."""
    _validate_options(statistics)
    with connect_to_cluster(scheduler) as client:
        validate_with_trial_run(selection.model, None, seed, until)
        collect_rows = partial(collect_table, selection.model, table, seed=seed, until=until, client=client)
        if statistics.column is not None:
            _validate_columns(collect_rows, statistics)
        rows = collect_rows(selection.grid, reps, jobs=jobs, max_rows=max_rows)
    if out:
        write_table(rows, out)
    print_sanitized(f"{table}: {len(rows):,} rows")
    if statistics.column is not None:
        _report_statistics(rows, statistics.column, statistics)
    elif not out:
        print_table(rows.head(PREVIEW_ROW_COUNT))


def _validate_options(options: StatisticOptions) -> None:
    validate_confidence(options.confidence)
    for quantile in options.quantile or ():
        validate_quantile(quantile)
    if options.every is not None:
        validate_positive_number("every", options.every)
    elif options.plot or options.time:
        raise InputError(f"--{'plot' if options.plot else 'time'} requires --every, got none")
    if options.column is None and (options.quantile or options.every):
        raise InputError(f"--{'quantile' if options.quantile else 'every'} requires --column, got none")


def _validate_columns(collect_rows: partial[pd.DataFrame], options: StatisticOptions) -> None:
    """Reject an unknown column after one run, unless that run has no rows to show the columns."""
    try:
        rows = collect_rows(progress=False)
    except InputError, RunError:  # the study reports it, or finds the table in a later run
        return
    if len(rows) and options.column is not None:
        resolve_column(rows, options.column)
        if options.every is not None:
            resolve_time_column(rows, options.time)


def _report_statistics(rows: pd.DataFrame, column: str, options: StatisticOptions) -> None:
    default_quantiles = [] if options.every else [DEFAULT_QUANTILE]
    for quantile in options.quantile or default_quantiles:
        print_sanitized(f"\nThe {quantile:g} quantile of {column}, over all rows:")
        print_table(estimate_quantile(rows, column, quantile, confidence=options.confidence))
    if options.every is not None:
        profile = summarize_by_time(
            rows, column, options.every, time=options.time, confidence=options.confidence
        )
        print_sanitized(f"\nThe mean of {column} in periods of {options.every:g}:")
        print_table(profile)
        if options.plot:
            write_figure(options.plot, partial(plot_by_time, profile))
