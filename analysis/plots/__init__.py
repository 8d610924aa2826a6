"""Plots and animations that apply to any model."""
