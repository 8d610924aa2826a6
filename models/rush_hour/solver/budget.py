"""The resource limits that all searches for one puzzle share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from time import monotonic

DEFAULT_MEMORY_MB = 1024


@dataclass
class SearchBudget:
    """Limits on memory, expanded states and `time.monotonic()`, and the number of states expanded so far."""

    max_bytes: float
    max_expanded: float = inf
    deadline: float = inf
    expanded_count: int = 0

    @property
    def remaining_states(self) -> float:
        """The number of states that may still be expanded."""
        return self.max_expanded - self.expanded_count

    @property
    def is_exhausted(self) -> bool:
        """Whether the state limit or the deadline has been reached."""
        return self.expanded_count + 1 > self.max_expanded or monotonic() >= self.deadline

    @contextmanager
    def limit_to_fraction(self, fraction: float) -> Iterator[None]:
        """Limit the block to `fraction` of the remaining states and the remaining time."""
        max_expanded, deadline = self.max_expanded, self.deadline
        now = monotonic()
        self.max_expanded = self.expanded_count + fraction * self.remaining_states
        self.deadline = now + fraction * (deadline - now)
        yield
        self.max_expanded, self.deadline = max_expanded, deadline
