"""The exception classes."""

import pandas as pd


class TickwiseError(Exception):
    """Base class of the errors whose message is self-contained; the command line prints no traceback.

    Examples
    --------
    >>> import tickwise as tw
    >>> issubclass(tw.InputError, tw.TickwiseError), issubclass(tw.RunError, tw.TickwiseError)
    (True, True)
    """


class InputError(TickwiseError, ValueError):
    """An invalid parameter, argument or file. The message names the parameter or the file location.

    Examples
    --------
    >>> import tickwise as tw
    >>> try:
    ...     tw.Schedule([1, 2], every=0)
    ... except tw.InputError as error:
    ...     print(error)
    Schedule: every must be greater than 0, got 0
    """


class TableLookupError(TickwiseError, KeyError):
    """A run has no table or column of the requested name."""

    __str__ = Exception.__str__  # KeyError would quote the message


class StoreError(TickwiseError, OSError):
    """A store cannot be written."""


class RunError(TickwiseError, RuntimeError):
    """A replication of a study raised an exception. The message contains the call that replays it.

    Attributes
    ----------
    params
        The swept parameter values of the failed replication.
    seed
        The seed of the study.
    rep
        The index of the failed replication.
    runs
        The replications that finished before the failure, in the format of `sweep`.

    Examples
    --------
    >>> import tickwise as tw
    >>> def divide(seed, divisor):
    ...     return 1 / divisor
    >>> try:
    ...     tw.sweep(divide, {"divisor": [1, 0]})
    ... except tw.RunError as error:
    ...     print(error.params, error.rep, len(error.runs))
    {'divisor': 0} 0 1
    """

    params: dict[str, object]
    seed: int
    rep: int
    runs: pd.DataFrame
