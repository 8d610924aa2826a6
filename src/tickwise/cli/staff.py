"""The `staff` command."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..analysis.bank.shifts import parse_shifts
from ..analysis.bank.staffing import staff
from ..models.scenario_files import encode_scenario
from ..sim.errors import InputError
from .bank import PeriodOption, StringListOption, TableOutOption, require_single_bank
from .cluster import connect_to_cluster
from .model_command import ModelSelection
from .options import JobsOption, PlotOption, SchedulerOption, SeedOption, TablePath
from .output import print_sanitized
from .output_files import reject_replaced_inputs, write_bytes, write_figure, write_table


def plan_staffing(
    selection: ModelSelection,
    *,
    share: Annotated[
        float, Parameter(help="The proportion of each period's arrivals to serve within --target-wait.")
    ] = 0.8,
    every: PeriodOption = None,
    max_windows: Annotated[int | None, Parameter(help="The maximum number of open windows.")] = None,
    shrinkage: Annotated[
        float, Parameter(help="The proportion of paid time that is unavailable for service, such as 0.3.")
    ] = 0,
    shifts: Annotated[
        StringListOption,
        Parameter(
            help="The allowed shifts, each with an optional cost: 09:00-13:00 09:00-17:00=150. "
            "Or a CSV or Excel file with the columns start, length (minutes) or end, and optionally cost."
        ),
    ] = None,
    seed: SeedOption = 0,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    plan: Annotated[
        Path | None, Parameter(help="Write the bank with its planned windows to this TOML file.")
    ] = None,
    out: TableOutOption = None,
    roster: Annotated[
        TablePath, Parameter(help="Write the number of people on each shift (.csv, .tsv, .parquet).")
    ] = None,
    plot: PlotOption = None,
) -> None:
    """Find a bank's cheapest schedule that meets a service target."""
    bank = require_single_bank(selection, "staff")
    if roster and not shifts:
        raise InputError(f"--roster requires --shifts, got only --roster {roster}")
    allowed_shifts = None if shifts is None else [shift for text in shifts for shift in parse_shifts(text)]
    reject_replaced_inputs()
    with connect_to_cluster(scheduler) as client:
        result = staff(
            bank,
            share,
            seed,
            jobs,
            every=every,
            max_windows=max_windows,
            shrinkage=shrinkage,
            shifts=allowed_shifts,
            client=client,
        )
    if plan:
        write_bytes(encode_scenario(result.bank), plan)
    if out:
        write_table(result.service_level, out)
    if roster and result.shifts is not None:
        write_table(result.shifts, roster)
    print_sanitized(result)
    if plot:
        write_figure(plot, result.plot, result.plot_service_level)
