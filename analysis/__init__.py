"""Statistics and plots of simulation results."""
