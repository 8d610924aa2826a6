"""Analyses of the bank model: breakdowns, fitting, staffing, exact theory and plots."""
