"""Long-run means of queues and other stationary processes."""

from .estimation import steady_state
from .result import SteadyStateResult

__all__ = ["SteadyStateResult", "steady_state"]
