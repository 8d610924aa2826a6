"""How well a log determines the parameters that were fitted to it."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...sim.parameters import Parameters


class InputUncertainty(Parameters):
    """Record the sampling errors of a fitted bank. `fit` sets them, and `staff` plans for them.

    They do not affect a run. All errors and standard deviations are relative to the mean.

    Parameters
    ----------
    day_count
        The number of days in the log.
    daily_sd
        The standard deviation of the daily arrival counts.
    poisson_sd
        The part of `daily_sd` that Poisson arrivals would give on equally busy days.
    every
        The length of the periods of `rate_errors` and `service_errors`, in minutes.
    rate_errors
        The standard error of each period's arrival rate, without the part that is common to whole days.
    service_errors
        The standard error of each period's mean service time, or one error that all periods share.

    Raises
    ------
    InputError
        If a value is missing or negative.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.fit("calls.csv").bank.uncertainty.day_count
    1
    """

    day_count: PositiveInt
    daily_sd: NonNegativeFloat
    poisson_sd: NonNegativeFloat
    every: PositiveFloat
    rate_errors: tuple[NonNegativeFloat, ...] = Field(min_length=1)
    service_errors: tuple[NonNegativeFloat, ...] = Field(min_length=1)
