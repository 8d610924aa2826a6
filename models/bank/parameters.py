"""The interface through which the simulation reads a `Bank`, so that it need not import model.py."""

from typing import Literal, Protocol

from ...sim.schedule import Schedule
from .customers import SamplingParameters


class BankParameters(SamplingParameters, Protocol):
    """The parameters of `Bank`, which documents them. A `log` is passed on as a `CustomerSample`."""

    windows: int | Schedule
    line: Literal["shortest", "shared", "random"]
    ties: Literal["arrivals_first", "departures_first"]
    room: int | None
    jockey: bool
    target_wait: float
    warm_up: float
    opens: float
