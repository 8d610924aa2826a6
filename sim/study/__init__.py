"""Execution of many replications: scenarios, batches, back ends and stores."""
