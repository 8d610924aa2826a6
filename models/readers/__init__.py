"""Readers of input files. They do not depend on any model."""
