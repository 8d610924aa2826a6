"""The number of customers at each window, indexed to find the shortest queue without a scan."""


class QueueLengths:
    """The customer counts of the windows, including those in service.

    Bit `i` of `masks[n]` is set if window `i` has more than `n` customers. For the counts 2, 0, 1:

        masks[0] = 0b101
        masks[1] = 0b001
    """

    def __init__(self, window_count: int, customer_count: int) -> None:
        self.counts = [0] * window_count
        self._masks = [0] * (customer_count + 2)
        self._candidate_count = 1
        self._min_count = 0  # a lower bound on the counts of the candidates

    def set_candidate_count(self, window_count: int) -> None:
        """Let `join_shortest` choose among the first `window_count` windows."""
        self._candidate_count = window_count
        self._min_count = min(self.counts[:window_count])

    def add_customer(self, window_index: int) -> None:
        count = self.counts[window_index]
        self._masks[count] |= 1 << window_index
        self.counts[window_index] = count + 1

    def remove_customer(self, window_index: int) -> None:
        self.counts[window_index] = count = self.counts[window_index] - 1
        self._masks[count] ^= 1 << window_index
        if count < self._min_count and window_index < self._candidate_count:
            self._min_count = count

    def join_shortest(self) -> int:
        """Add a customer to the candidate with the fewest, the lowest on a tie, and return its index."""
        while True:
            mask = self._masks[self._min_count]
            new_mask = mask | (mask + 1)  # sets the lowest bit that is 0
            window_index = (new_mask - mask).bit_length() - 1
            if window_index < self._candidate_count:
                self._masks[self._min_count] = new_mask
                self.counts[window_index] += 1
                return window_index
            self._min_count += 1

    def find_nearest(self, window_index: int, min_count: int) -> int | None:
        """Find the nearest other window with at least `min_count` customers; the lower index on a tie."""
        mask = self._masks[min_count - 1]
        lower_mask, upper_mask = mask & ((1 << window_index) - 1), mask >> window_index
        indices = []
        if lower_mask:
            indices.append(lower_mask.bit_length() - 1)
        if upper_mask:
            indices.append(window_index + (upper_mask & -upper_mask).bit_length() - 1)
        return min(indices, key=lambda index: abs(index - window_index)) if indices else None
