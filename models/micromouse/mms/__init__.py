"""A headless host for solvers written for the mms micromouse simulator."""

from .model import MmsSolver

__all__ = ["MmsSolver"]
