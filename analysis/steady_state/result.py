"""The result of `steady_state`."""

from dataclasses import dataclass
from math import nan


@dataclass(frozen=True)
class SteadyStateResult:
    """The result of `steady_state`: a long-run mean and its confidence interval.

    Attributes
    ----------
    steady
        Whether the observations support an interval. If not, `mean`, `low`, `high` and `warm_up` are NaN.
    mean
        Mean of the observations after the warm-up.
    low, high
        Bounds of the confidence interval, which can be asymmetric.
    n
        Number of observations after the warm-up, in all runs.
    warm_up
        Number of discarded observations per run or, for a level, the discarded simulation time. It counts
        from the start of the observation window.
    reason
        Why there is no interval, or why it is less precise than `within`. Otherwise empty.
    reached
        Whether there is an interval that is as precise as `within`, if that was given.
    run_count
        Number of runs behind the result.
    run_length
        Mean simulation time of those runs. NaN if `source` is a series of numbers.

    Examples
    --------
    >>> import tickwise as tw
    >>> result = tw.steady_state(range(1000))
    >>> result.steady, result.reason
    (False, 'the values drift to the end, from 99.5 in the first fifth to 900 in the last. ...')
    """

    steady: bool
    mean: float = nan
    low: float = nan
    high: float = nan
    n: int = 0
    warm_up: float = nan
    reason: str = ""
    reached: bool = False
    run_count: int = 1
    run_length: float = nan

    def __repr__(self) -> str:
        if not self.steady:
            return f"No steady state: {self.reason}"
        text = f"{self.mean:.6g} ({self.low:.6g} to {self.high:.6g}), from {self.n:,} values"
        if self.run_count > 1:
            text += f" in {self.run_count} runs of length {self.run_length:,.7g},"
        text += f" after a warm-up of {self.warm_up:,.7g}"
        return f"{text}; less precise than asked: {self.reason}" if self.reason else text
