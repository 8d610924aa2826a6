"""The tables of many runs: their collection, pooled quantiles, and profiles over time."""
