"""Variance reduction with state-weighted control variates."""
