"""Digests of parameter values and of user code, for change detection."""
