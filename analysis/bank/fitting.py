"""Estimation of a `Bank`'s parameters from a log of several days."""

from collections.abc import Iterator

import pandas as pd

from ...models.bank import Bank
from ...models.readers.arrival_logs import LogFormat, LogReader
from ...models.readers.dates import StringOrStrings, format_day
from ...models.readers.tables import open_table
from ...models.readers.text import FilePath
from ...models.readers.time_columns import MINUTES_PER_DAY
from ...sim.errors import InputError
from ...sim.schedule import Schedule
from ...sim.validation import validate_finite_number
from .arrival_counts import MAX_LISTED_DAY_COUNT, describe_observed_time, fit_arrival_rates, fit_busyness
from .fit_check import format_observed_means
from .fit_result import BankFitResult
from .load_errors import estimate_uncertainty
from .log_cleaning import CleaningOptions, clean_log
from .observation import count_arrivals
from .observed_days import EMPTY_DAY_OPTIONS
from .patience_fitting import fit_patience
from .report_cleaning import clean_report
from .service_fitting import fit_service
from .staffing import compute_erlang_c_staffing

__all__ = ["BankFitResult", "fit"]

INITIAL_SERVICE_LEVEL = 0.8
"""The target for which Erlang C computes the windows of the fitted bank."""

# Thresholds of the diagnostics.
UNIT_WARNING_MINUTES = 60
MAX_MISSING_SERVICE_FRACTION = 0.02
MIN_RELATIVE_DAILY_COUNT = 0.5
MIN_RELATIVE_DAY_LENGTH = 0.6


def fit(
    log: FilePath | pd.DataFrame,
    arrival: str = "arrival",
    duration: str = "duration",
    unit: str = "min",
    *,
    start: str | None = None,
    end: str | None = None,
    date: str | None = None,
    wait: str | None = None,
    outcome: str | None = None,
    served: StringOrStrings = None,
    abandoned: StringOrStrings = None,
    days: StringOrStrings = None,
    hours: str | None = None,
    every: float | None = None,
    count: str | int | None = None,
    empty_days: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_format: str | None = None,
    gaps: bool = False,
) -> BankFitResult:
    """Fit a bank's arrival rates, daily busyness, service times and patience to a log.

    Parameters
    ----------
    log
        CSV, TSV or Excel file, or DataFrame, with one row per customer, or per interval if `count` is set.
        Column names are case-insensitive.
    arrival
        Column of arrival times: numbers, clock times or timestamps.
    duration
        Column of service times: numbers or h:mm:ss.
    unit
        Unit of all numeric times: "s", "min", "h", "d" or "ms".
        "mm:ss" or "h:mm" reads durations with two fields, such as 3:17.
    start, end
        Columns of the times at which service started and the customer left. Set both to replace `duration`
        and `wait`.
    date
        Column of dates, for arrivals without one. Defaults to the column "date", if it exists.
    wait
        Column of waiting times. Defaults to the column "wait", if it exists.
    outcome
        Column of outcome labels. Defaults to the column "outcome", if it exists; without one, all customers
        count as served.
    served, abandoned
        Label or labels in `outcome` for served and for abandoning customers. Default to common ones, such as
        "served" and "abandoned". Rows labelled "balked" or "blocked" count as arrivals only. Rows with any
        other label are excluded and reported.
    days
        Days to keep, such as "2026-03-02", "mon", "mon-fri" or "weekend", or a list of these.
    hours
        Range of arrival times to keep, such as "07:00-22:00".
    every
        Length of a period in minutes, from 1 to 1440. Defaults to the interval of a report, else to 60, or
        to 30 or 15 if the log's sessions start and end between the hours.
    count
        Column of arrival counts, for a report with one row per interval. `arrival` is then the interval's
        start or a label such as "09:00-09:30", and `duration` its mean service time. The value 1 states that
        each row is one customer, for a log that resembles a report.
    empty_days
        Whether the days without arrivals were "open" or "closed". Required if the counts do not show it.
    sheet
        Name of the workbook sheet, or "all" to concatenate the sheets. Required if several match.
    decimal
        Decimal separator, "." or ",". Required if the numbers are ambiguous.
    dayfirst
        Whether 01/02 is 1 February. Required if the dates are ambiguous.
    time_format
        Format of the arrival, start and end times: a `strptime` format such as "%H.%M" or "%H%M", "excel"
        for serial dates and day fractions, "unix", or "number" (in `unit`). Required if ambiguous.
        "hours" reads hours of the day, and "12h" reads 12-hour times without am or pm.
    gaps
        Whether `arrival` contains the time since the previous arrival.

    Returns
    -------
    BankFitResult
        The fitted `bank`, the statistics from which it was estimated, and the excluded rows.

    Raises
    ------
    InputError
        If the log is unreadable or ambiguous, most of a column is invalid, fewer than 10 service times are
        valid, or customers abandoned and the log has no waiting times.

    Notes
    -----
    `rate` is each period's arrival count over the time for which it was observed, per hour. A stretch without
    arrivals that is too long to be chance, such as a holiday or a Saturday afternoon, is not observed time.
    `busyness` is a gamma factor with mean 1 that accounts for the variance of the daily counts in excess of
    the Poisson variance.

    For `service`, exponential, lognormal and gamma distributions are fitted by moments and ranked by BIC.
    The empirical distribution replaces the best one if its Kolmogorov-Smirnov statistic exceeds both 0.05 and
    the asymptotic critical value at the 1% level.

    If the periods' mean service times differ at the 1% level, `service_factor` holds their ratios to the
    pooled mean, shrunk towards 1, and `service` is fitted to the times divided by it.

    `patience` is exponential, with the maximum likelihood mean under right censoring. If that does not fit,
    it is the Kaplan-Meier estimate with an exponential tail.

    Examples
    --------
    >>> import tickwise as tw
    >>> result = tw.fit(
    ...     "branch_log.csv", arrival="ticket_time", duration="service_s", unit="s",
    ...     wait="wait_s", outcome="result", served="done", abandoned="left",
    ... )
    >>> result.rates.index.tolist()
    ['09:00', '10:00', '11:00', '12:00']
    >>> result.services.index[0]
    'LogNormal'
    """
    if every is not None and not 1 <= validate_finite_number("every", every) <= MINUTES_PER_DAY:
        raise InputError(f"every must be from 1 to {MINUTES_PER_DAY} minutes, got {every}")
    if empty_days not in (None, *EMPTY_DAY_OPTIONS):
        raise InputError(f"empty_days must be 'open' or 'closed', got {empty_days!r}")
    count_columns = [] if count in (None, 1, "1") else [str(count)]
    customer_options = {
        "start": start,
        "wait": wait,
        "outcome": outcome,
        "served": served,
        "abandoned": abandoned,
        "gaps": gaps,
    }
    conflicting_names = [name for name, value in customer_options.items() if count_columns and value]
    if conflicting_names:
        raise InputError(f"{conflicting_names[0]} requires one row per customer, got count={count!r}")
    log_format = LogFormat(
        arrival=arrival,
        duration=duration,
        unit=unit,
        start=start,
        end=end,
        date=date,
        decimal=decimal,
        dayfirst=dayfirst,
        time_format=time_format,
        gaps=gaps,
    )
    with open_table(log, [*log_format.required_columns, *count_columns], sheet) as table:
        wait_column = table.resolve_optional_column(wait, default="wait")
        outcome_column = table.resolve_optional_column(outcome, default="outcome")
        options = CleaningOptions(wait_column, outcome_column, served, abandoned, days, hours)
        if count_columns:
            cleaned_log = clean_report(table, log_format, count_columns[0], options)
        else:
            reader = LogReader(table, log_format, extra_time_columns=[wait_column] if wait_column else [])
            cleaned_log = clean_log(reader, options, rejects_reports=count is None)
        arrivals = cleaned_log.arrivals
        arrival_counts = count_arrivals(cleaned_log, every, hours, empty_days)
        every = arrival_counts.every
        rates = fit_arrival_rates(arrival_counts)
        service_fit = fit_service(arrivals, arrival_counts.opening_minute, len(rates), every)
        patience_fit = fit_patience(arrivals)

    bank = Bank(
        rate=Schedule(rates.tolist(), every),
        opens=arrival_counts.opening_minute,
        busyness=fit_busyness(arrival_counts),
        service=service_fit.distribution,
        service_factor=service_fit.factor,
        patience=patience_fit.distribution,
        line="shared",
        uncertainty=estimate_uncertainty(
            arrival_counts.counts, arrival_counts.observed_minutes, every, service_fit.relative_errors
        ),
    )
    close = arrival_counts.closing_minute - arrival_counts.opening_minute
    if close != bank.close:  # otherwise it stays implicit, and follows a rate that the user replaces
        bank = bank.replace(close=close)
    window_counts = compute_erlang_c_staffing(bank, INITIAL_SERVICE_LEVEL, every)
    return BankFitResult(
        bank=bank.replace(windows=Schedule(window_counts, every)),
        rates=rates,
        days=arrival_counts.daily_counts,
        services=service_fit.ranking,
        durations=service_fit.durations,
        arrivals=arrivals,
        set_aside=cleaned_log.issues,
        notes=(
            *describe_observed_time(arrival_counts),
            *service_fit.notes,
            *patience_fit.notes,
            *_generate_diagnostics(arrivals, has_outcomes=bool(outcome_column or count_columns)),
        ),
    )


def _generate_diagnostics(arrivals: pd.DataFrame, has_outcomes: bool) -> Iterator[str]:
    """Yield the observed statistics for validating the model, and warnings about probable input errors."""
    waits, durations = arrivals["wait"], arrivals["duration"]
    if waits.notna().any():
        yield format_observed_means(arrivals)
    if arrivals["day"].nunique() == 1:
        yield "All rows count as one day. If they are several, name the column of their dates as date."
    outlier_days = _find_outlier_days(arrivals)
    if outlier_days:
        listed_days = ", ".join(map(format_day, outlier_days[:MAX_LISTED_DAY_COUNT]))
        yield (
            f"Far quieter or shorter than the rest: {listed_days}. "
            "If such days have a plan of their own, choose the others with days."
        )
    if durations.mean() > UNIT_WARNING_MINUTES:
        yield (
            f"Services take over {UNIT_WARNING_MINUTES} minutes. If the log counts seconds, give the unit s."
        )
    if not has_outcomes and durations.isna().mean() > MAX_MISSING_SERVICE_FRACTION:
        yield "Many have no service time. If they gave up, name the columns outcome and wait."


def _find_outlier_days(arrivals: pd.DataFrame) -> list[float]:
    """Find the days whose arrival count or length is far below the median."""
    minutes_by_day = arrivals.groupby("day")["minute"]
    counts = arrivals.groupby("day")["count"].sum() if "count" in arrivals else minutes_by_day.size()
    day_lengths = minutes_by_day.quantile(0.95) - minutes_by_day.quantile(0.05)
    has_low_count = counts.astype(float) < MIN_RELATIVE_DAILY_COUNT * counts.median()
    is_short = day_lengths < MIN_RELATIVE_DAY_LENGTH * day_lengths.median()
    return counts.index[has_low_count | is_short].tolist()
