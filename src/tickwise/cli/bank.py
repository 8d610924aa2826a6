"""The commands of the bank model: `fit`, `breakdown` and `theory`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..analysis.bank.breakdown import by_class, by_period, plot_breakdown
from ..analysis.bank.fit_check import DEFAULT_CHECK_REPS, format_check_heading, plot_fit_check
from ..analysis.bank.fitting import fit
from ..analysis.bank.theory import theory
from ..analysis.summary import select_metric_summary, summarize
from ..models.bank import Bank
from ..models.scenario_files import encode_scenario
from ..sim.study.sweep import sweep
from .input_files import add_input_files
from .model_command import ModelSelection
from .options import JobsOption, MetricOption, PlotOption, SeedOption, TablePath
from .output import print_sanitized, print_table
from .output_files import declare_outputs, write_bytes, write_figure, write_runs, write_table
from .preflight import run_replication

StringListOption = Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())]
PeriodOption = Annotated[
    float | None, Parameter(help="The period length in minutes; by default that of the bank's schedules.")
]
TableOutOption = Annotated[TablePath, Parameter(help="Write the table (.csv, .tsv, .parquet).")]


def fit_bank(
    log: Path,
    /,
    *,
    arrival: str = "arrival",
    duration: str = "duration",
    unit: str = "min",
    start: str | None = None,
    end: str | None = None,
    date: str | None = None,
    wait: str | None = None,
    outcome: str | None = None,
    served: StringListOption = None,
    abandoned: StringListOption = None,
    days: StringListOption = None,
    hours: str | None = None,
    every: float | None = None,
    count: str | None = None,
    empty_days: Literal["open", "closed"] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_format: str | None = None,
    gaps: bool = False,
    windows: str | None = None,
    reps: int = DEFAULT_CHECK_REPS,
    seed: SeedOption = 0,
    save: Path | None = None,
    plot: PlotOption = None,
    set_aside: TablePath = None,
) -> None:
    """Fit a bank to a log of several days.

    Parameters
    ----------
    log
        A CSV, TSV or Excel file with one row per customer, or per interval with --count.
    arrival
        The column of arrival times: times of day, timestamps or numbers.
    duration
        The column of service times.
    unit
        The unit of the log's numbers: s, min or h.
        "mm:ss" or "h:mm" reads durations with two fields, such as 3:17.
    start
        The column of service start times. With --end, it replaces --duration and --wait.
    end
        The column of departure times.
    date
        The column of dates, if the arrival times have none.
    wait
        The column of waiting times.
    outcome
        The column that distinguishes served customers from those who abandoned.
    served
        The values of --outcome for served customers.
    abandoned
        The values of --outcome for customers who abandoned.
    days
        Keep only these days: mon, sun-thu, weekdays, 2026-03-02.
    hours
        Keep only arrivals within these hours: 07:00-22:00.
    every
        The period length in minutes; by default 60, or what the log's intervals or sessions require.
    count
        The column of arrivals per row, in a report with one row per interval; 1 if each row is a customer.
    empty_days
        Whether the days without arrivals were open or closed, if the counts do not show it.
    sheet
        The sheet of a workbook, or all.
    decimal
        The decimal separator, if the numbers are ambiguous.
    dayfirst
        Whether 01/02 is 1 February, if the dates are ambiguous.
    time_format
        The format of the times, if ambiguous: a strptime format such as %H.%M, or excel, or number.
        "hours" reads hours of the day, and "12h" reads 12-hour times without am or pm.
    gaps
        Read --arrival as the time since the previous arrival.
    windows
        The windows that were open, for the check: a number or a schedule. By default they are inferred.
    reps
        The number of days to simulate for the check.
    save
        Write the fitted bank to this TOML file, for --scenario.
    set_aside
        Write the rows that were fully or partly excluded from the fit.
    """
    add_input_files(log)
    declare_outputs(save=save, plot=plot, set_aside=set_aside)
    result = fit(
        log,
        arrival,
        duration,
        unit,
        start=start,
        end=end,
        date=date,
        wait=wait,
        outcome=outcome,
        served=served,
        abandoned=abandoned,
        days=days,
        hours=hours,
        count=count,
        empty_days=empty_days,
        every=every,
        sheet=sheet,
        decimal=decimal,
        dayfirst=dayfirst,
        time_format=time_format,
        gaps=gaps,
    )
    print_sanitized(f"{result}\n")
    if len(result.services):
        print_table(result.services.rename_axis("service"))
    if save:
        write_bytes(encode_scenario(result.bank), save)
    if set_aside:
        write_table(result.set_aside, set_aside)
    plot_functions: list[Callable[..., object]] = [result.plot_rates]
    if len(result.durations):
        plot_functions.append(result.plot_services)
    if windows is not None or result.arrivals["wait"].notna().any():
        check_table = result.check(windows, reps=reps, seed=seed)
        print_sanitized(f"\n{format_check_heading(check_table)}")
        print_table(check_table.dropna(subset="observed"))
        metrics = check_table.index.unique("metric")
        plot_functions += [partial(plot_fit_check, check_table, metric) for metric in metrics]
    if plot:
        write_figure(plot, *plot_functions)


def report_breakdown(
    selection: ModelSelection,
    *,
    group_by: Annotated[
        Literal["period", "class"], Parameter(name="--by", help="How to group the customers.")
    ] = "period",
    every: PeriodOption = None,
    reps: Annotated[int, Parameter(help="The number of days to pool.")] = 200,
    seed: SeedOption = 0,
    jobs: JobsOption = 1,
    out: TableOutOption = None,
    plot: PlotOption = None,
    metric: MetricOption = None,
) -> None:
    """Report a bank's metrics by period or by customer class."""
    bank = require_single_bank(selection, "breakdown")
    compute_breakdown = partial(by_period, every=every) if group_by == "period" else by_class
    if metric is not None:  # rejects an unknown name after one run
        select_metric_summary(compute_breakdown(run_replication(bank, seed, rep=0, until=None)), metric)
    table = compute_breakdown(bank, reps=reps, seed=seed, jobs=jobs)
    if out:
        write_table(table, out)
    print_table(table if metric is None else select_metric_summary(table, metric))
    if plot:
        write_figure(plot, partial(plot_breakdown, table, metric or "wait"))


def compare_with_theory(
    selection: ModelSelection,
    *,
    reps: Annotated[int, Parameter(help="The number of days to simulate for the comparison.")] = 20,
    seed: SeedOption = 0,
    jobs: JobsOption = 1,
) -> None:
    """Compare a simulated bank with exact queueing theory."""
    bank = require_single_bank(selection, "theory")
    exact_metrics = theory(bank)
    print_sanitized(
        f"{exact_metrics.name} in the long run, beside {reps} simulated days of {bank.close:g} minutes"
    )
    runs = sweep(bank, reps=reps, seed=seed, jobs=jobs)
    write_runs(runs)
    simulated_metrics = summarize(runs).drop(columns="n")
    print_table(exact_metrics.to_frame("exact").join(simulated_metrics))


def require_single_bank(selection: ModelSelection, command_name: str) -> Bank:
    """Return the selected bank, or raise `InputError` if the options select several."""
    bank = selection.require_single_model(command_name)
    assert isinstance(bank, Bank)
    return bank
