"""A deterministic measure of work, for tests of growth and of termination."""

import sys
from math import inf


def count_calls(function, max_count=inf):
    """Return the number of Python and C calls that `function()` makes, and its result."""
    call_count = 0

    def count_call(frame, event, argument):
        nonlocal call_count
        call_count += event in ("call", "c_call")
        if call_count > max_count:
            raise AssertionError(f"the function must return within {max_count} calls")

    previous_profiler = sys.getprofile()
    sys.setprofile(count_call)
    try:
        result = function()
    finally:
        sys.setprofile(previous_profiler)
    return call_count, result


def call_with_limit(function, max_count=300_000):
    """Return `function()`. An infinite loop raises an `AssertionError` after `max_count` calls."""
    return count_calls(function, max_count)[1]
