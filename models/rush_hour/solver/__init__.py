"""The compiled solver. `portfolio` is the entry point, and `packed_board` describes the data layout."""
