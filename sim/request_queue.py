"""A priority queue of requests that also supports removal in constant time."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Reversible, Sequence
from heapq import heappop, heappush
from itertools import chain, islice
from typing import Any, overload

MAX_SCANNED_LENGTH = 100


class RequestQueue[T](Sequence[T]):
    """Items in ascending order of priority, and in order of insertion within a priority.

    The items are in the deque `fifo`, which the owner may use directly, until one has a priority other than 0
    or is removed from a long queue. From then on `fifo` is None, and each priority has an ordered bucket.
    """

    def __init__(self) -> None:
        self.fifo: deque[T] | None = deque()
        self._buckets: dict[Any, OrderedDict[T, None]] = {}
        self._priorities: list[Any] = []  # a heap; an empty bucket is deleted when it is the first
        self._bucket_item_count = 0

    def push_item(self, item: T, priority: Any, is_first: bool = False) -> None:
        """Insert `item` after the other items of its priority or, if `is_first`, before them."""
        if self.fifo is not None:
            if priority == 0 and not is_first:
                self.fifo.append(item)
                return
            self._move_to_buckets(self.fifo)
        bucket = self._buckets.get(priority)
        if bucket is None:
            heappush(self._priorities, priority)
            bucket = self._buckets[priority] = OrderedDict()
        bucket[item] = None
        if is_first:
            bucket.move_to_end(item, last=False)
        self._bucket_item_count += 1

    def pop_first(self) -> T:
        if self.fifo is not None:
            return self.fifo.popleft()
        self._bucket_item_count -= 1
        return self._get_first_bucket().popitem(last=False)[0]

    def discard_item(self, item: T, priority: Any) -> bool:
        """Remove `item`, and return whether it was in the queue."""
        if self.fifo is not None:
            if len(self.fifo) <= MAX_SCANNED_LENGTH:
                is_present = item in self.fifo
                if is_present:
                    self.fifo.remove(item)
                return is_present
            self._move_to_buckets(self.fifo)
        if item not in self._buckets.get(priority, ()):
            return False
        del self._buckets[priority][item]
        self._bucket_item_count -= 1
        return True

    def _move_to_buckets(self, fifo: deque[T]) -> None:
        self.fifo = None
        for item in fifo:
            self.push_item(item, 0)

    def _get_first_bucket(self) -> OrderedDict[T, None]:
        while not self._buckets[self._priorities[0]]:
            del self._buckets[heappop(self._priorities)]
        return self._buckets[self._priorities[0]]

    def _list_buckets(self) -> Sequence[Reversible[T]]:
        return [self.fifo or [], *(self._buckets[priority] for priority in sorted(self._priorities))]

    def __len__(self) -> int:
        return self._bucket_item_count if self.fifo is None else len(self.fifo)

    def __iter__(self) -> Iterator[T]:
        # A copy, so that the caller can cancel requests while it iterates.
        return iter(list(chain.from_iterable(self._list_buckets())))

    def __reversed__(self) -> Iterator[T]:
        return chain.from_iterable(map(reversed, reversed(self._list_buckets())))

    def __contains__(self, item: object) -> bool:
        return item in (self.fifo or ()) or any(item in bucket for bucket in self._buckets.values())

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if index == 0 and self:
            return next(iter(self.fifo or self._get_first_bucket()))
        if isinstance(index, int) and -len(self) <= index < 0:
            return next(islice(reversed(self), -index - 1, None))
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)  # SimPy's queue is a list

    def __repr__(self) -> str:
        return repr(list(self))
